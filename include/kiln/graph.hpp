#pragma once

/// @file
/// Graphs, which describe work once so that it can be launched many times.

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/api.hpp"
#include "kiln/argument_list.hpp"
#include "kiln/detail/host_function.hpp"
#include "kiln/detail/native.hpp"
#include "kiln/device.hpp"
#include "kiln/launch_config.hpp"
#include "kiln/shared/condition.hpp"
#include "kiln/span.hpp"

namespace kiln {

class ConditionalNode;

namespace detail {

class BodyRecorder;

KILN_API void destroy_graph(CUgraph_st* graph, CUctx_st* context) noexcept;

/// A container's or a span's elements, with no gaps between them, but not those of a container that is about to go.
template <class Memory>
concept lasting_memory = requires(Memory& memory) {
  memory.data();
  memory.size();
} && !requires(Memory& memory) {
  memory.stride();
} && (std::is_lvalue_reference_v<Memory> || requires { typename Memory::element_type; });

struct NodeCopy {
  void* to;
  std::size_t to_count;
  const void* from;
  std::size_t from_count;
  std::size_t element_size;
};

template <class To, class From>
NodeCopy node_copy(To& to, From& from) {
  static_assert(std::is_same_v<ElementOf<To>, std::remove_const_t<ElementOf<From>>> &&
                    std::is_trivially_copyable_v<ElementOf<To>>,
                "a copy needs a writable target, and elements of one trivially copyable type");
  return {to.data(), to.size(), from.data(), from.size(), sizeof(ElementOf<To>)};
}

struct NodeFill {
  void* to;
  std::size_t count;
  const void* value;
  std::size_t element_size;
  std::size_t alignment;
};

template <class To, class T>
NodeFill node_fill(To& to, const T& value) {
  return {to.data(), to.size(), std::addressof(value), sizeof(T), alignof(T)};
}

}  // namespace detail

/// What a graph's node does. `host` runs a function on the host, and `child` another graph. `other` is any kind that is
/// not listed.
enum class NodeKind { kernel, copy, fill, host, child, empty, other, conditional, allocation, free };

/// One step of a graph. Cheap to copy, and valid for as long as its Graph lives.
class KILN_API GraphNode {
 public:
  GraphNode() = default;
  /// Views a `cudaGraphNode_t` or `CUgraphNode`.
  GraphNode(CUgraphNode_st* node) noexcept : node_{node} {}

  /// The `CUgraphNode`.
  CUgraphNode_st* native() const noexcept { return node_; }
  /// What the node does. Throws DriverError.
  NodeKind kind() const;
  /// The nodes that this one waits for. Throws DriverError.
  std::vector<GraphNode> dependencies() const;

  friend bool operator==(GraphNode, GraphNode) = default;

 private:
  CUgraphNode_st* node_ = nullptr;
};

/// The nodes that a new one waits for: `{}`, `{first, second}`, a vector or a span.
class Dependencies {
 public:
  Dependencies() = default;
  /// Keeps its own list of the nodes. @{
  Dependencies(std::initializer_list<GraphNode> nodes) : nodes_(nodes) {}
  Dependencies(std::vector<GraphNode> nodes) noexcept : nodes_(std::move(nodes)) {}
  Dependencies(std::span<const GraphNode> nodes) : nodes_(nodes.begin(), nodes.end()) {}
  /// @}

  /// The nodes to wait for.
  std::span<const GraphNode> nodes() const noexcept { return nodes_; }

 private:
  std::vector<GraphNode> nodes_;
};

/// What `GraphRef::add_allocation` adds.
template <class T>
struct AllocationNode {
  GraphNode node;        ///< The nodes that use the memory must wait for this one.
  DeviceSpan<T> memory;  ///< Its address is the same at every launch.
};

/// A graph that someone else owns. Cheap to copy. One thread at a time may use a graph.
///
/// A graph keeps its kernels loaded and its host functions alive. Of memory it holds only the addresses.
/// Its functions throw DriverError. Work with an empty grid or no elements becomes an empty node.
class KILN_API GraphRef {
 public:
  /// Views a `cudaGraph_t` or `CUgraph`, which must outlive its use here. New nodes run in the current context.
  GraphRef(CUgraph_st* graph) noexcept : graph_{graph} {}

  /// The `CUgraph`.
  CUgraph_st* native() const noexcept { return graph_; }
  /// All of the graph's nodes.
  std::vector<GraphNode> nodes() const;
  /// The graph in Graphviz's language, with each node's parameters.
  std::string to_dot() const;

  /// Adds a launch that waits for `after`. It takes, checks and throws as `StreamRef::launch` does.
  template <class AnyKernel, class... Arguments>
  GraphNode add_kernel(const Dependencies& after, const AnyKernel& kernel, const LaunchConfig& config,
                       Arguments&&... arguments) const {
    return detail::with_call([&](const detail::KernelCall& call) { return add(after, call, config); }, kernel,
                             arguments...);
  }

  /// Adds a copy. Each side is a buffer, a span or a container, on the device or the host. Throws ArgumentError unless
  /// they have the same number of elements.
  template <detail::lasting_memory To, detail::lasting_memory From>
  GraphNode add_copy(const Dependencies& after, To&& to, From&& from) const {
    return add(after, detail::node_copy(to, from));
  }

  /// Adds a node that sets every element of device memory. For elements other than aligned ones of 1, 2 or 4 bytes, the
  /// node is a child.
  template <detail::lasting_memory To>
  GraphNode add_fill(const Dependencies& after, To&& to, const detail::ElementOf<To>& value) const {
    return add(after, detail::node_fill(to, value));
  }

  /// Adds a node that runs `function` at each launch, under the rules of `StreamRef::call_host`.
  template <detail::host_function Function>
  GraphNode add_host(const Dependencies& after, Function&& function) const {
    return add(after, detail::erase_callable(std::forward<Function>(function)));
  }

  /// Adds a node that runs a copy of `child` as it is now. That must have no conditional, allocation or free node.
  GraphNode add_child(const Dependencies& after, GraphRef child) const;
  /// Adds a node that does nothing, but stands for all of `after`.
  GraphNode add_empty(const Dependencies& after) const;
  /// Makes a node that is already there wait for more.
  void add_dependencies(const Dependencies& after, GraphNode node) const;

  /// Makes the condition for one conditional node of this graph. Each launch begins by setting it to `initial`.
  Condition make_condition(unsigned initial = 0) const;
  /// Adds a node whose body runs if the condition is not 0.
  ConditionalNode add_if(const Dependencies& after, Condition condition) const;
  /// Adds a node that runs body 0 if the condition is not 0, and otherwise body 1. Throws UnavailableError if the
  /// driver is older than CUDA 12.8.
  ConditionalNode add_if_else(const Dependencies& after, Condition condition) const;
  /// Adds a node whose body runs again and again, for as long as the condition is not 0.
  ConditionalNode add_while(const Dependencies& after, Condition condition) const;
  /// Adds a node that runs the body whose number the condition is, or none if that is `cases` or more. Throws
  /// ArgumentError unless there are from 1 to 65536 cases, and UnavailableError as `add_if_else` does.
  ConditionalNode add_switch(const Dependencies& after, Condition condition, unsigned cases) const;

  /// Adds a node that allocates `count` uninitialised elements at each launch. They last until a free node, of this
  /// graph or another, or until `free_graph_memory`. Throws ArgumentError if the size in bytes overflows.
  template <class T, std::integral Count>
  AllocationNode<T> add_allocation(const Dependencies& after, Count count) const {
    const auto size = static_cast<std::size_t>(count);
    const auto [node, address] = allocate(after, size, sizeof(T));
    return {node, {static_cast<T*>(address), size}};
  }
  /// Adds a node that frees the memory of an allocation node. It must wait for every node that uses the memory.
  template <class T>
  GraphNode add_free(const Dependencies& after, DeviceSpan<T> memory) const {
    return release(after, memory.data());
  }

 private:
  friend class detail::BodyRecorder;
  friend class Graph;
  friend class GraphExec;

  GraphRef(CUgraph_st* graph, CUctx_st* context, CUgraph_st* outermost = nullptr) noexcept
      : graph_{graph}, context_{context}, outermost_{outermost} {}

  /// The graph that keeps this one's kernels alive.
  CUgraph_st* holder() const noexcept { return outermost_ != nullptr ? outermost_ : graph_; }

  ConditionalNode add(const Dependencies& after, Condition condition, int type, unsigned bodies) const;
  std::pair<GraphNode, void*> allocate(const Dependencies& after, std::size_t count, std::size_t element_size) const;
  GraphNode release(const Dependencies& after, const void* address) const;
  GraphNode add(const Dependencies& after, const detail::KernelCall& call, const LaunchConfig& config) const;
  GraphNode add(const Dependencies& after, const detail::NodeCopy& copy) const;
  GraphNode add(const Dependencies& after, const detail::NodeFill& fill) const;
  GraphNode add(const Dependencies& after, detail::HostFunction function) const;

  CUgraph_st* graph_;
  CUctx_st* context_ = nullptr;
  CUgraph_st* outermost_ = nullptr;  // Null unless this is a body.
};

/// A node that runs its bodies as a Condition says. Each body is a graph, which begins empty and belongs to the node.
/// Adding a host, allocation or free node to a body throws ArgumentError.
class KILN_API ConditionalNode : public GraphNode {
 public:
  /// How many bodies it has.
  std::size_t body_count() const noexcept { return bodies_.size(); }
  /// One body, to add nodes to. Throws ArgumentError if there is none at `index`.
  GraphRef body(std::size_t index = 0) const;

 private:
  friend class GraphRef;

  ConditionalNode(GraphNode node, std::vector<GraphRef> bodies) noexcept
      : GraphNode{node}, bodies_{std::move(bodies)} {}

  std::vector<GraphRef> bodies_;
};

/// Owns a description of work, which a GraphExec makes ready to launch.
/// What a caller makes from `native()`, such as a `cudaGraphExec_t`, needs the Graph to live.
/// A moved-from graph may only be assigned to or destroyed.
class KILN_API Graph : public GraphRef {
 public:
  /// Makes an empty graph for `Device::current()`. Throws UnavailableError or DriverError.
  Graph();
  /// Makes an empty graph whose nodes will run on `device`. Throws DriverError.
  explicit Graph(Device device);

 private:
  friend class Capture;
  friend class GraphExec;
  friend class GraphRef;

  Graph(CUgraph_st* graph, CUctx_st* context) noexcept : GraphRef{graph, context}, owned_{graph, context} {}
  /// A fill that one node cannot do.
  Graph(const detail::NodeFill& fill, CUctx_st* context);

  detail::Owned<CUgraph_st, detail::destroy_graph> owned_;
};

namespace detail {
KILN_API void free_graph_memory(StreamRef stream, const void* address);
}  // namespace detail

/// Frees, in the stream's order, what a launch of a graph has allocated and left. Throws DriverError.
template <class T>
void free_graph_memory(StreamRef stream, DeviceSpan<T> memory) {
  detail::free_graph_memory(stream, memory.data());
}

/// Gives back to the device what the driver keeps for allocation nodes and no graph is using. Throws DriverError.
KILN_API void trim_graph_memory(Device device);

}  // namespace kiln
