#pragma once

/// @file
/// Graphs that are ready to launch.

#include <utility>

#include "kiln/api.hpp"
#include "kiln/detail/native.hpp"
#include "kiln/graph.hpp"

namespace kiln {

class StreamRef;

namespace detail {
struct GraphExecState;
KILN_API void destroy_graph_exec(GraphExecState* state, CUctx_st* context) noexcept;
}  // namespace detail

/// An instantiated graph that someone else owns, for `StreamRef::launch`. One thread at a time may use it.
class KILN_API GraphExecRef {
 public:
  /// Views a `cudaGraphExec_t` or `CUgraphExec`, which must outlive its use here.
  GraphExecRef(CUgraphExec_st* exec) noexcept : exec_{exec} {}

  /// The `CUgraphExec`.
  CUgraphExec_st* native() const noexcept { return exec_; }
  /// Queues the set-up that the first launch would otherwise do. Throws DriverError.
  void upload(StreamRef stream) const;

 private:
  CUgraphExec_st* exec_;
};

/// The options of a GraphExec.
struct GraphExecOptions {
  /// Each launch first frees what the one before allocated and left. Otherwise such a launch throws DriverError.
  bool free_before_launch = false;
};

/// Owns a graph in the form that can be launched. It may outlive the graph, and its launches may outlive it. A change
/// holds from the next launch on. Its functions throw DriverError. A moved-from one may only be assigned to or
/// destroyed.
///
/// The functions that change one node take a node of the graph that this was made from, which must still live. They
/// throw ArgumentError for a node of another kind, and for empty work. Kernels and host functions that they replace are
/// kept until `update`, or until this is destroyed.
class KILN_API GraphExec : public GraphExecRef {
 public:
  /// Instantiates the graph as it is now. One with a conditional, allocation or free node can have only one GraphExec
  /// at a time.
  explicit GraphExec(GraphRef graph, const GraphExecOptions& options = {});

  /// Takes every node's parameters from a graph of the same shape, such as a new capture of the same calls.
  /// Throws ArgumentError, and changes nothing, if the driver cannot do that in place.
  void update(GraphRef graph);
  /// As `update`, but returns false where that throws ArgumentError.
  bool try_update(GraphRef graph);

  /// Replaces what `GraphRef::add_kernel` gave a node. The node stays as cooperative or programmatic as it was, and
  /// keeps its cluster.
  template <class AnyKernel, class... Arguments>
  void set_kernel(GraphNode node, const AnyKernel& kernel, const LaunchConfig& config, Arguments&&... arguments) {
    detail::with_call([&](const detail::KernelCall& call) { set(node, call, config); }, kernel, arguments...);
  }
  /// Replaces what `GraphRef::add_copy` gave a node. Each side must stay in the same kind of memory.
  template <detail::lasting_memory To, detail::lasting_memory From>
  void set_copy(GraphNode node, To&& to, From&& from) {
    set(node, detail::node_copy(to, from));
  }
  /// Replaces what `GraphRef::add_fill` gave a node.
  template <detail::lasting_memory To>
  void set_fill(GraphNode node, To&& to, const detail::ElementOf<To>& value) {
    set(node, detail::node_fill(to, value));
  }
  /// Replaces the function that `GraphRef::add_host` gave a node.
  template <detail::host_function Function>
  void set_host(GraphNode node, Function&& function) {
    set(node, detail::erase_callable(std::forward<Function>(function)));
  }
  /// Replaces the graph that `GraphRef::add_child` gave a node.
  void set_child(GraphNode node, GraphRef child);
  /// Turns a node of the kind `kernel`, `copy` or `fill` on or off. A disabled node acts as an empty one. @{
  void enable(GraphNode node);
  void disable(GraphNode node);
  /// @}

 private:
  void set(GraphNode node, const detail::KernelCall& call, const LaunchConfig& config);
  void set(GraphNode node, const detail::NodeCopy& copy);
  void set(GraphNode node, const detail::NodeFill& fill);
  void set(GraphNode node, detail::HostFunction function);

  detail::Owned<detail::GraphExecState, detail::destroy_graph_exec> owned_;
};

}  // namespace kiln
