#pragma once

#include <string_view>

#include "kiln/graph.hpp"
#include "lib/launch/driver/driver.hpp"

// What the driver allows where, in words. Its own answers name neither the node nor the rule.

namespace kiln::detail {

/// Such as "a kernel", to go before "node".
std::string_view kind_text(NodeKind kind);

/// Throws ArgumentError unless the body of a conditional node can hold a node of this kind.
void expect_fit_for_body(NodeKind kind);
/// The same for each node of a graph and its children.
void expect_fit_for_body(GraphRef graph);

/// Throws DriverError, as the driver would, if the graph cannot be a child.
void expect_copyable(GraphRef graph);

/// Throws DriverError.
[[noreturn]] void refuse_instantiation(CUresult status, CUgraphInstantiateResult result, GraphRef graph);

}  // namespace kiln::detail
