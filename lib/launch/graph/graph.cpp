#include "kiln/graph.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>

#include "kiln/error.hpp"
#include "lib/launch/driver/graph_holdings.hpp"
#include "lib/launch/driver/host_call.hpp"
#include "lib/launch/driver/retired.hpp"
#include "lib/launch/graph/graph_nodes.hpp"
#include "lib/launch/graph/graph_rules.hpp"
#include "lib/launch/kernel/kernel_limits.hpp"
#include "lib/launch/memory/memory.hpp"
#include "lib/launch/memory/memory_checks.hpp"
#include "lib/launch/memory/memory_support.hpp"

namespace kiln {

using detail::check;
using detail::ContextScope;

namespace {

/// The driver refuses a node that is named twice.
std::vector<CUgraphNode> distinct_nodes(const Dependencies& after) {
  std::vector<CUgraphNode> nodes;
  for (const GraphNode node : after.nodes()) {
    if (node.native() == nullptr) throw ArgumentError{"a dependency is a GraphNode that was never added to a graph"};
    if (std::ranges::find(nodes, node.native()) == nodes.end()) nodes.push_back(node.native());
  }
  return nodes;
}

/// Calls one of the driver's `cuGraphAdd*Node`. `what` names the node, with any rule that a refusal may be about.
template <class Add, class... Parameters>
CUgraphNode add_node(Add add, std::string_view what, CUgraph graph, const Dependencies& after,
                     Parameters... parameters) {
  const std::vector<CUgraphNode> nodes = distinct_nodes(after);
  const detail::OutsideCapture outside;
  CUgraphNode node = nullptr;
  check(add(&node, graph, nodes.data(), nodes.size(), parameters...), "add to a graph {}{}", what,
        nodes.empty() ? "" : " (its dependencies must be in the same graph)");
  return node;
}

void expect_several_bodies() {
  int version = 0;
  check(KILN_CU(cuDriverGetVersion, 2020)(&version), "get the driver's version");
  if (version < 12080) {
    throw UnavailableError{
        detail::format("the NVIDIA driver supports CUDA {}, but an else or a switch needs 12.8: update it",
                       detail::driver().info.version)};
  }
}

CUgraph create_graph() {
  detail::destroy_retired();
  CUgraph graph = nullptr;
  check(KILN_CU(cuGraphCreate, 10000)(&graph, 0), "create a graph");
  detail::adopt_graph(graph);
  return graph;
}

}  // namespace

NodeKind GraphNode::kind() const {
  CUgraphNodeType type{};
  check(KILN_CU(cuGraphNodeGetType, 10000)(node_, &type), "get the kind of a graph's node");
  switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return NodeKind::kernel;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return NodeKind::copy;
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return NodeKind::fill;
    case CU_GRAPH_NODE_TYPE_HOST:
      return NodeKind::host;
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return NodeKind::child;
    case CU_GRAPH_NODE_TYPE_EMPTY:
      return NodeKind::empty;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      return NodeKind::conditional;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      return NodeKind::allocation;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return NodeKind::free;
    default:
      return NodeKind::other;
  }
}

std::vector<GraphNode> GraphNode::dependencies() const {
  const auto get = KILN_CU(cuGraphNodeGetDependencies, 12030);
  std::size_t count = 0;
  check(get(node_, nullptr, nullptr, &count), "count a node's dependencies");
  std::vector<CUgraphNode> nodes(count);
  std::vector<CUgraphEdgeData> edges(count);
  if (count != 0) check(get(node_, nodes.data(), edges.data(), &count), "list a node's dependencies");
  return {nodes.begin(), nodes.end()};
}

std::vector<GraphNode> GraphRef::nodes() const {
  const auto get = KILN_CU(cuGraphGetNodes, 10000);
  std::size_t count = 0;
  check(get(graph_, nullptr, &count), "count a graph's nodes");
  std::vector<CUgraphNode> nodes(count);
  if (count != 0) check(get(graph_, nodes.data(), &count), "list a graph's nodes");
  return {nodes.begin(), nodes.end()};
}

std::string GraphRef::to_dot() const {
  const ContextScope scope{context_};
  // The driver writes only to a path.
  struct MemoryFile {
    ~MemoryFile() { close(descriptor); }
    int descriptor = memfd_create("kiln-graph", MFD_CLOEXEC);
  };
  const auto fail = [] { return Error{detail::format("cannot describe a graph: {}", std::strerror(errno))}; };
  const MemoryFile file;
  if (file.descriptor < 0) throw fail();
  const std::string path = detail::format("/proc/self/fd/{}", file.descriptor);
  check(KILN_CU(cuGraphDebugDotPrint, 11030)(graph_, path.c_str(), CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE),
        "describe a graph");

  std::string text;
  std::array<char, 4096> chunk{};
  while (const ssize_t size = pread(file.descriptor, chunk.data(), chunk.size(), static_cast<off_t>(text.size()))) {
    if (size < 0) throw fail();
    text.append(chunk.data(), static_cast<std::size_t>(size));
  }
  return text;
}

GraphNode GraphRef::add(const Dependencies& after, const detail::KernelCall& call, const LaunchConfig& config) const {
  const ContextScope scope{context_};
  const CUDA_KERNEL_NODE_PARAMS parameters = detail::kernel_node(call, config, scope);
  if (detail::is_empty(config.grid)) return add_empty(after);
  detail::keep_alive(holder(), detail::KernelState::of(call.kernel));

  // In a graph, a programmatic launch is a kind of edge, which only two kernels can have.
  const auto add_with_edges = [&](CUgraphNode* node, CUgraph graph, const CUgraphNode* others, std::size_t count) {
    std::vector<CUgraphEdgeData> edges(count);
    for (std::size_t i = 0; i < count; ++i) {
      if (!config.programmatic || GraphNode{others[i]}.kind() != NodeKind::kernel) continue;
      edges[i].from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
      edges[i].type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    }
    CUgraphNodeParams general{};
    general.type = CU_GRAPH_NODE_TYPE_KERNEL;
    general.kernel = std::bit_cast<CUDA_KERNEL_NODE_PARAMS_v3>(parameters);  // They have the same fields.
    return KILN_CU(cuGraphAddNode, 12030)(node, graph, others, edges.data(), count, &general);
  };
  // A graph with memory nodes cannot lose a node again, so its edges, which can be refused, come with it.
  const CUgraphNode node = add_node(add_with_edges, "a kernel node", graph_, after);
  const detail::NativeConfig native{{.cluster = config.cluster, .cooperative = config.cooperative}, nullptr};
  try {
    for (const CUlaunchAttribute& attribute : native.attributes()) {
      check(KILN_CU(cuGraphKernelNodeSetAttribute, 11000)(node, attribute.id, &attribute.value),
            "set attribute {} of the node of kernel \"{}\"", static_cast<int>(attribute.id), call.kernel.name());
    }
  } catch (...) {
    KILN_CU(cuGraphDestroyNode, 10000)(node);
    throw;
  }
  return node;
}

GraphNode GraphRef::add(const Dependencies& after, const detail::NodeCopy& copy) const {
  const CUDA_MEMCPY3D parameters = detail::copy_node(copy);
  if (copy.to_count == 0) return add_empty(after);
  const ContextScope scope{context_};
  return add_node(KILN_CU(cuGraphAddMemcpyNode, 10000), "a copy node", graph_, after, &parameters, scope.context());
}

GraphNode GraphRef::add(const Dependencies& after, const detail::NodeFill& fill) const {
  if (fill.count == 0) return add_empty(after);
  const ContextScope scope{context_};
  if (detail::fill_words(fill) > 1) return add_child(after, Graph{fill, scope.context()});
  const CUDA_MEMSET_NODE_PARAMS parameters = detail::fill_node(fill, 0);
  return add_node(KILN_CU(cuGraphAddMemsetNode, 10000), "a fill node", graph_, after, &parameters, scope.context());
}

GraphNode GraphRef::add(const Dependencies& after, detail::HostFunction function) const {
  if (outermost_ != nullptr) detail::expect_fit_for_body(NodeKind::host);
  const ContextScope scope{context_};
  const detail::HostNode host = detail::host_node(std::move(function), scope.context());
  detail::keep_alive(graph_, host.owner);
  return add_node(KILN_CU(cuGraphAddHostNode, 10000), "a host node", graph_, after, &host.parameters);
}

GraphNode GraphRef::add_child(const Dependencies& after, GraphRef child) const {
  const ContextScope scope{context_};
  if (outermost_ != nullptr) detail::expect_fit_for_body(child);
  detail::expect_copyable(child);
  for (const auto& held : detail::holdings_of(child.holder())) detail::keep_alive(holder(), held);
  return add_node(KILN_CU(cuGraphAddChildGraphNode, 10000), "a child node", graph_, after, child.native());
}

GraphNode GraphRef::add_empty(const Dependencies& after) const {
  const ContextScope scope{context_};
  return add_node(KILN_CU(cuGraphAddEmptyNode, 10000), "an empty node", graph_, after);
}

void GraphRef::add_dependencies(const Dependencies& after, GraphNode node) const {
  const ContextScope scope{context_};
  const CUgraphNode to = node.native();
  for (const CUgraphNode from : distinct_nodes(after)) {
    check(KILN_CU(cuGraphAddDependencies, 12030)(graph_, &from, &to, nullptr, 1),
          "add a dependency (it must be new, and between two nodes of this graph)");
  }
}

Condition GraphRef::make_condition(unsigned initial) const {
  const ContextScope scope{context_};
  const detail::OutsideCapture outside;
  CUgraphConditionalHandle handle = 0;
  check(KILN_CU(cuGraphConditionalHandleCreate, 12030)(&handle, graph_, scope.context(), initial,
                                                       CU_GRAPH_COND_ASSIGN_DEFAULT),
        "make a condition");
  return Condition{handle};
}

ConditionalNode GraphRef::add_if(const Dependencies& after, Condition condition) const {
  return add(after, condition, CU_GRAPH_COND_TYPE_IF, 1);
}

ConditionalNode GraphRef::add_if_else(const Dependencies& after, Condition condition) const {
  expect_several_bodies();
  return add(after, condition, CU_GRAPH_COND_TYPE_IF, 2);
}

ConditionalNode GraphRef::add_while(const Dependencies& after, Condition condition) const {
  return add(after, condition, CU_GRAPH_COND_TYPE_WHILE, 1);
}

ConditionalNode GraphRef::add_switch(const Dependencies& after, Condition condition, unsigned cases) const {
  constexpr unsigned most = 1U << 16;  // Each is a graph, so a negative count would take all memory.
  if (cases == 0 || cases > most) {
    throw ArgumentError{detail::format("a switch has {} cases, but must have from 1 to {}", cases, most)};
  }
  expect_several_bodies();
  return add(after, condition, CU_GRAPH_COND_TYPE_SWITCH, cases);
}

ConditionalNode GraphRef::add(const Dependencies& after, Condition condition, int type, unsigned bodies) const {
  const ContextScope scope{context_};
  CUgraphNodeParams parameters{};
  parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  parameters.conditional = {.handle = condition.native(),
                            .type = static_cast<CUgraphConditionalNodeType>(type),
                            .size = bodies,
                            .phGraph_out = nullptr,
                            .ctx = scope.context()};
  const CUgraphNode node = add_node(KILN_CU(cuGraphAddNode, 12020),
                                    "a conditional node (its condition must be of that graph, and serve no other node)",
                                    graph_, after, &parameters);
  std::vector<GraphRef> made;
  for (const CUgraph body : std::span{parameters.conditional.phGraph_out, bodies}) {
    made.push_back({body, scope.context(), holder()});
  }
  return {node, std::move(made)};
}

GraphRef ConditionalNode::body(std::size_t index) const {
  if (index >= bodies_.size()) {
    throw ArgumentError{detail::format("there is no body {} in a conditional node that has {}", index, bodies_.size())};
  }
  return bodies_[index];
}

std::pair<GraphNode, void*> GraphRef::allocate(const Dependencies& after, std::size_t count,
                                               std::size_t element_size) const {
  const std::size_t bytes = detail::allocation_bytes(count, element_size);
  if (outermost_ != nullptr) detail::expect_fit_for_body(NodeKind::allocation);
  if (bytes == 0) return {add_empty(after), nullptr};
  const ContextScope scope{context_};
  detail::require_pools(detail::memory_support(scope.device()), "add an allocation node");
  CUDA_MEM_ALLOC_NODE_PARAMS parameters{};
  parameters.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  parameters.poolProps.location = detail::location_of(scope.device());
  parameters.bytesize = bytes;
  const CUgraphNode node =
      add_node(KILN_CU(cuGraphAddMemAllocNode, 11040), "an allocation node", graph_, after, &parameters);
  return {node, reinterpret_cast<void*>(parameters.dptr)};
}

GraphNode GraphRef::release(const Dependencies& after, const void* address) const {
  if (outermost_ != nullptr) detail::expect_fit_for_body(NodeKind::free);
  if (address == nullptr) return add_empty(after);
  const ContextScope scope{context_};
  return add_node(KILN_CU(cuGraphAddMemFreeNode, 11040),
                  "a free node (its memory must be that of an allocation node, and have no other free node)", graph_,
                  after, detail::device_pointer(address));
}

void detail::free_graph_memory(StreamRef stream, const void* address) {
  if (address == nullptr) return;
  const ContextScope scope{stream};
  const OutsideCapture outside;
  check(KILN_CU(cuMemFreeAsync, 11020)(device_pointer(address), stream.native()),
        "free a graph's memory (a launch must have allocated it, and not freed it)");
}

void trim_graph_memory(Device device) {
  const detail::OutsideCapture outside;
  check(KILN_CU(cuDeviceGraphMemTrim, 11040)(device.ordinal()), "trim the graphs' memory of GPU {}", device.ordinal());
}

Graph::Graph() : Graph{Device::current()} {}

Graph::Graph(Device device) : GraphRef{nullptr} {
  const ContextScope scope{device.primary_context()};
  *this = Graph{create_graph(), scope.context()};
}

Graph::Graph(const detail::NodeFill& fill, CUctx_st* context) : Graph{create_graph(), context} {
  for (std::size_t word = 0; word < detail::fill_words(fill); ++word) {
    const CUDA_MEMSET_NODE_PARAMS parameters = detail::fill_node(fill, word);
    add_node(KILN_CU(cuGraphAddMemsetNode, 10000), "a fill node", native(), {}, &parameters, context);
  }
}

void detail::destroy_graph(CUgraph_st* graph, CUctx_st* context) noexcept {
  const Holdings holdings = give_up_graph(graph);
  release(context, [&] { KILN_CU(cuGraphDestroy, 10000)(graph); });
}

}  // namespace kiln
