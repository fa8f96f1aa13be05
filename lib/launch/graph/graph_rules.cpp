#include "lib/launch/graph/graph_rules.hpp"

#include <array>
#include <optional>

#include "kiln/error.hpp"

namespace kiln::detail {
namespace {

/// The kind of a node that lets the graph be neither copied nor instantiated twice.
std::optional<NodeKind> exclusive_kind(GraphRef graph) {
  std::optional<NodeKind> found;
  for (const GraphNode node : graph.nodes()) {
    const NodeKind kind = node.kind();
    if (kind == NodeKind::conditional) return kind;
    if (!found && (kind == NodeKind::allocation || kind == NodeKind::free)) found = kind;
  }
  return found;
}

}  // namespace

std::string_view kind_text(NodeKind kind) {
  constexpr std::array names{"a kernel", "a copy",          "a fill",        "a host",        "a child",
                             "an empty", "another kind of", "a conditional", "an allocation", "a free"};
  return names.at(static_cast<std::size_t>(kind));
}

void expect_fit_for_body(NodeKind kind) {
  const bool is_memory = kind == NodeKind::allocation || kind == NodeKind::free;
  if (!is_memory && kind != NodeKind::host && kind != NodeKind::other) return;
  throw ArgumentError{format(
      "the body of a conditional node cannot hold {} node, but only kernels, copies, fills, children and "
      "conditional nodes{}",
      kind_text(kind),
      is_memory ? "; cuSOLVER adds such nodes, and so does a cuBLAS handle of yours that has no workspace" : "")};
}

void expect_fit_for_body(GraphRef graph) {
  for (const GraphNode node : graph.nodes()) {
    const NodeKind kind = node.kind();
    expect_fit_for_body(kind);
    if (kind != NodeKind::child) continue;
    CUgraph child = nullptr;
    check(KILN_CU(cuGraphChildGraphNodeGetGraph, 10000)(node.native(), &child), "get the graph of a child node");
    expect_fit_for_body(child);
  }
}

void expect_copyable(GraphRef graph) {
  if (const std::optional<NodeKind> kind = exclusive_kind(graph)) {
    throw_driver_error(
        CUDA_ERROR_NOT_SUPPORTED,
        format("make a child of a graph that has {} node (such a graph cannot be copied)", kind_text(*kind)));
  }
}

void refuse_instantiation(CUresult status, CUgraphInstantiateResult result, GraphRef graph) {
  std::string rule;
  if (result == CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED) {
    rule = " (each of its conditions must have a conditional node)";
  } else if (const std::optional<NodeKind> kind = exclusive_kind(graph)) {
    if (status == CUDA_ERROR_NOT_SUPPORTED) {
      rule = format(" (one that has {} node can have only one GraphExec at a time)", kind_text(*kind));
    } else if (kind == NodeKind::conditional) {
      rule = " (a body can copy only device and pinned memory, and its kernels must be of one context and launch none)";
    }
  }
  throw_driver_error(status, "instantiate a graph" + rule);
}

}  // namespace kiln::detail
