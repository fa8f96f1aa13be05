#include <cmath>

#include "launch/driver.hpp"
#include "launch/gpu.hpp"

namespace kiln::test {
namespace {

CUaccessPolicyWindow window_of(StreamRef stream) {
  CUlaunchAttributeValue value{};
  DRIVER(cuStreamGetAttribute, stream.native(), CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value);
  return value.accessPolicyWindow;
}

CUaccessPolicyWindow window_of(GraphNode node) {
  CUlaunchAttributeValue value{};
  DRIVER(cuGraphKernelNodeGetAttribute, node.native(), CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value);
  return value.accessPolicyWindow;
}

TEST_CASE("an L2 window's bad options are refused") {
  const auto refusal = [](const L2WindowOptions& options) {
    return thrown<ArgumentError>([&] { set_l2_window(StreamRef{}, DeviceSpan<int>{}, options); });
  };
  CHECK_CONTAINS(refusal({.hit_ratio = 1.5F}), "hit_ratio is 1.5");
  CHECK_CONTAINS(refusal({.hit_ratio = -0.1F}), "from 0 to 1");
  CHECK_CONTAINS(refusal({.hit_ratio = NAN}), "from 0 to 1");
  CHECK_CONTAINS(refusal({.miss = L2Access::persisting}), "cannot be persisting");
}

TEST_CASE("an L2 window reaches a stream's kernels and a graph's nodes, and changes no result") {
  NEEDS_GPU();
  const Stream stream;
  const std::size_t most = stream.device().properties().max_l2_window;
  SKIP_UNLESS(most > 0, "needs sm_80 or later");
  const Kernel axpy = program_of(axpy_source).kernel("axpy");
  Axpy<> data{stream};
  set_l2_window(stream, data.x, {.hit_ratio = 0.5F, .miss = L2Access::normal});
  const CUaccessPolicyWindow window = window_of(stream);
  CHECK(window.base_ptr == data.x.data());
  CHECK(window.num_bytes == data.x.size_bytes());
  CHECK(window.hitRatio == 0.5F);
  CHECK(window.hitProp == CU_ACCESS_PROPERTY_PERSISTING);
  CHECK(window.missProp == CU_ACCESS_PROPERTY_NORMAL);
  CHECK(data.is_computed_by(axpy));

  const Graph graph = capture(stream, [&] { stream.launch(axpy, over(data.n), data.a, data.x, data.y, data.n); });
  const GraphNode node = graph.nodes().at(0);
  CHECK(window_of(node).base_ptr == data.x.data());
  set_l2_window(node, data.y, {.hit = L2Access::streaming});
  CHECK(window_of(node).base_ptr == data.y.data());
  CHECK(window_of(node).hitProp == CU_ACCESS_PROPERTY_STREAMING);
  CHECK_CONTAINS(thrown<ArgumentError>([&] { set_l2_window(graph.add_empty({}), data.y); }), "only a kernel node");
  stream.launch(GraphExec{graph});
  CHECK(data.was_applied(2));

  const DeviceBuffer<char> large{stream, most + 1};
  const std::string both = std::to_string(most + 1) + " bytes is too large: GPU 0 allows " + std::to_string(most);
  CHECK_CONTAINS(thrown<ArgumentError>([&] { set_l2_window(stream, large); }), both);
  CHECK_CONTAINS(thrown<ArgumentError>([&] { set_l2_window(node, large); }), both);
  clear_l2_window(stream);
  CHECK(window_of(stream).num_bytes == 0);
  reset_persisting_l2_cache(stream.device());
}

TEST_CASE("a compressible buffer says what it was granted, and holds any values") {
  NEEDS_GPU();
  const Stream stream;
  const std::vector<int> host = random_values<int>(3'000'000, 4);
  VirtualBuffer<int> plain{stream, host.size()}, buffer{stream, host.size(), {.compressible = true}};
  const auto driver_compresses = [](int* address) {
    CUmemGenericAllocationHandle piece = 0;
    CUmemAllocationProp properties{};
    DRIVER(cuMemRetainAllocationHandle, &piece, address);
    DRIVER(cuMemGetAllocationPropertiesFromHandle, &properties, piece);
    DRIVER(cuMemRelease, piece);
    return properties.allocFlags.compressionType != 0;
  };
  plain.resize(1);
  CHECK_FALSE(plain.is_compressible());
  CHECK_FALSE(buffer.is_compressible());
  buffer.resize(1);
  CHECK(buffer.is_compressible() == stream.device().properties().compressible_memory);
  buffer.resize(host.size());
  CHECK(buffer.is_compressible() ==
        (driver_compresses(buffer.data()) && driver_compresses(buffer.data() + host.size() - 1)));
  buffer.copy_from(stream, host);
  CHECK(buffer.to_vector(stream) == host);

  buffer.resize(1);
  buffer.shrink_to_fit(stream);
  CHECK(buffer.is_compressible() == driver_compresses(buffer.data()));
}

}  // namespace
}  // namespace kiln::test
