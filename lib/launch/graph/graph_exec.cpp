#include "kiln/graph_exec.hpp"

#include <memory>

#include "kiln/error.hpp"
#include "lib/launch/driver/graph_holdings.hpp"
#include "lib/launch/driver/host_call.hpp"
#include "lib/launch/driver/retired.hpp"
#include "lib/launch/graph/graph_nodes.hpp"
#include "lib/launch/graph/graph_rules.hpp"
#include "lib/launch/kernel/kernel_limits.hpp"

namespace kiln {

using detail::check;
using detail::ContextScope;
using detail::OutsideCapture;

struct detail::GraphExecState {
  CUgraphExec exec = nullptr;
  Holdings holdings;
};

namespace {

const char* update_obstacle(CUgraphExecUpdateResult result) {
  switch (result) {
    case CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED:
      return "its nodes or their dependencies differ";
    case CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED:
      return "a node is of another kind";
    case CU_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED:
    case CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE:
      return "a kernel cannot take the place of the old one";
    case CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED:
      return "a parameter differs that cannot be changed";
    case CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED:
      return "a launch's attributes differ";
    default:
      return "the driver cannot update one of its nodes";
  }
}

/// Returns what stood in the way, or null.
const char* update_exec(detail::GraphExecState& state, CUcontext context, CUgraph graph, CUgraph holder) {
  const ContextScope scope{context};
  const OutsideCapture outside;
  detail::destroy_retired();
  detail::Holdings holdings = detail::holdings_of(holder);
  CUgraphExecUpdateResultInfo info{};
  const CUresult status = KILN_CU(cuGraphExecUpdate, 12000)(state.exec, graph, &info);
  if (status == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE) return update_obstacle(info.result);
  check(status, "update a graph");
  state.holdings.swap(holdings);
  std::erase_if(holdings, [&](const auto& held) { return state.holdings.contains(held); });
  detail::keep_until_launches_end(state.exec, std::move(holdings));
  return nullptr;
}

void expect_kind(GraphNode node, NodeKind wanted) {
  if (const NodeKind kind = node.kind(); kind != wanted) {
    throw ArgumentError{
        detail::format("cannot update {} node as {} node", detail::kind_text(kind), detail::kind_text(wanted))};
  }
}

[[noreturn]] void refuse_empty_work() {
  throw ArgumentError{"cannot update a node to an empty grid or to no elements: disable it instead"};
}

/// The driver's update of a node leaves its attributes as they are.
void expect_attributes(GraphNode node, const Kernel& kernel, const LaunchConfig& config, Dim3 required_cluster) {
  const auto attribute = [&](CUkernelNodeAttrID id) {
    CUkernelNodeAttrValue value{};
    check(KILN_CU(cuGraphKernelNodeGetAttribute, 11000)(node.native(), id, &value), "read a node's attribute");
    return value;
  };
  const auto size = attribute(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim;
  const auto or_required = [&](Dim3 cluster) { return detail::volume(cluster) > 1 ? cluster : required_cluster; };
  if ((attribute(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative != 0) != config.cooperative ||
      or_required({size.x, size.y, size.z}) != or_required(config.cluster)) {
    throw ArgumentError{detail::format(
        "kernel \"{}\": an update cannot change a node's cluster, or whether it is cooperative; make a new GraphExec",
        kernel.name())};
  }
}

constexpr std::string_view memory_rule =
    " (what its last launch allocated must have been freed, or see free_before_launch; what it frees must be "
    "allocated)";
constexpr std::string_view node_rule = "(it must be of the graph that was instantiated)";

void set_node_enabled(CUgraphExec exec, CUcontext context, GraphNode node, unsigned enabled) {
  const NodeKind kind = node.kind();
  if (kind != NodeKind::kernel && kind != NodeKind::copy && kind != NodeKind::fill) {
    throw ArgumentError{"only a kernel, copy or fill node can be enabled or disabled"};
  }
  const ContextScope scope{context};
  check(KILN_CU(cuGraphNodeSetEnabled, 11060)(exec, node.native(), enabled), "enable or disable a node {}", node_rule);
}

}  // namespace

void StreamRef::launch(GraphExecRef graph) const {
  const ContextScope scope{*this};
  const CUresult status = KILN_CU(cuGraphLaunch, 10000)(graph.native(), stream_);
  if (status == CUDA_SUCCESS) return;
  check(status, "launch a graph{}", status == CUDA_ERROR_INVALID_VALUE ? memory_rule : "");
}

void GraphExecRef::upload(StreamRef stream) const {
  const ContextScope scope{stream};
  check(KILN_CU(cuGraphUpload, 11010)(exec_, stream.native()), "upload a graph");
}

GraphExec::GraphExec(GraphRef graph, const GraphExecOptions& options) : GraphExecRef{nullptr} {
  const ContextScope scope{graph.context_};
  const OutsideCapture outside;
  detail::destroy_retired();
  owned_ = {new detail::GraphExecState, scope.context()};
  detail::GraphExecState& state = *owned_.get();
  CUDA_GRAPH_INSTANTIATE_PARAMS parameters{};
  if (options.free_before_launch) parameters.flags = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
  const CUresult status = KILN_CU(cuGraphInstantiateWithParams, 12000)(&state.exec, graph.native(), &parameters);
  if (status != CUDA_SUCCESS) detail::refuse_instantiation(status, parameters.result_out, graph);
  state.holdings = detail::holdings_of(graph.holder());
  GraphExecRef::operator=(state.exec);
}

void GraphExec::update(GraphRef graph) {
  if (const char* obstacle = update_exec(*owned_.get(), owned_.context(), graph.native(), graph.holder())) {
    throw ArgumentError{detail::format("cannot update from this graph: {}; make a new GraphExec", obstacle)};
  }
}

bool GraphExec::try_update(GraphRef graph) {
  return update_exec(*owned_.get(), owned_.context(), graph.native(), graph.holder()) == nullptr;
}

void GraphExec::set(GraphNode node, const detail::KernelCall& call, const LaunchConfig& config) {
  expect_kind(node, NodeKind::kernel);
  if (detail::is_empty(config.grid)) refuse_empty_work();
  const ContextScope scope{owned_.context()};
  const auto& kernel = detail::KernelState::of(call.kernel);
  const CUDA_KERNEL_NODE_PARAMS parameters = detail::kernel_node(call, config, scope);
  expect_attributes(node, call.kernel, config,
                    detail::KernelLimits{*kernel, scope}.required_cluster().value_or(Dim3{}));
  owned_.get()->holdings.insert(kernel);
  check(KILN_CU(cuGraphExecKernelNodeSetParams, 12000)(native(), node.native(), &parameters),
        "update a node to kernel \"{}\" {}", call.kernel.name(), node_rule);
}

void GraphExec::set(GraphNode node, const detail::NodeCopy& copy) {
  expect_kind(node, NodeKind::copy);
  const CUDA_MEMCPY3D parameters = detail::copy_node(copy);
  if (copy.to_count == 0) refuse_empty_work();
  const ContextScope scope{owned_.context()};
  check(KILN_CU(cuGraphExecMemcpyNodeSetParams, 10020)(native(), node.native(), &parameters, scope.context()),
        "update a copy node {} (each side must stay in the same kind of memory)", node_rule);
}

void GraphExec::set(GraphNode node, const detail::NodeFill& fill) {
  if (fill.count == 0) refuse_empty_work();
  const ContextScope scope{owned_.context()};
  if (detail::fill_words(fill) > 1) return set_child(node, Graph{fill, scope.context()});
  expect_kind(node, NodeKind::fill);
  const CUDA_MEMSET_NODE_PARAMS parameters = detail::fill_node(fill, 0);
  check(KILN_CU(cuGraphExecMemsetNodeSetParams, 10020)(native(), node.native(), &parameters, scope.context()),
        "update a fill node {} (the driver may refuse another size)", node_rule);
}

void GraphExec::set(GraphNode node, detail::HostFunction function) {
  expect_kind(node, NodeKind::host);
  const ContextScope scope{owned_.context()};
  const detail::HostNode host = detail::host_node(std::move(function), scope.context());
  owned_.get()->holdings.insert(host.owner);
  check(KILN_CU(cuGraphExecHostNodeSetParams, 10020)(native(), node.native(), &host.parameters),
        "update a host node {}", node_rule);
}

void GraphExec::set_child(GraphNode node, GraphRef child) {
  expect_kind(node, NodeKind::child);
  detail::expect_copyable(child);
  const ContextScope scope{owned_.context()};
  owned_.get()->holdings.merge(detail::holdings_of(child.holder()));
  check(KILN_CU(cuGraphExecChildGraphNodeSetParams, 11010)(native(), node.native(), child.native()),
        "update a child node {} (the new child must have the old one's shape)", node_rule);
}

void GraphExec::enable(GraphNode node) { set_node_enabled(native(), owned_.context(), node, 1); }
void GraphExec::disable(GraphNode node) { set_node_enabled(native(), owned_.context(), node, 0); }

void detail::destroy_graph_exec(GraphExecState* state, CUctx_st* context) noexcept {
  const std::unique_ptr<GraphExecState> owned{state};
  if (state->exec == nullptr) return;
  release(context, [&] {
    keep_until_launches_end(state->exec, std::move(state->holdings));
    KILN_CU(cuGraphExecDestroy, 10000)(state->exec);
  });
}

}  // namespace kiln
