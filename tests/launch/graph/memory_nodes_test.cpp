#include "launch/driver.hpp"
#include "launch/gpu.hpp"

namespace kiln::test {
namespace {

TEST_CASE("an allocation node whose size overflows is refused") {
  CHECK_THROWS_AS(GraphRef{nullptr}.add_allocation<double>({}, -1), ArgumentError);
}

TEST_CASE("a graph allocates and frees its own scratch memory at each launch, also around a conditional node") {
  NEEDS_GPU();
  const Stream stream;
  const Kernel axpy = program_of(axpy_source).kernel("axpy");
  Axpy<> data{stream};
  const Graph graph;
  const auto [allocation, x] = graph.add_allocation<float>({}, data.n);
  const ConditionalNode branch = graph.add_if({graph.add_copy({allocation}, x, data.x)}, graph.make_condition(1));
  branch.body().add_kernel({}, axpy, over(data.n), data.a, x, data.y, data.n);
  CHECK(allocation.kind() == NodeKind::allocation);
  CHECK(graph.add_free({branch}, x).kind() == NodeKind::free);
  CHECK_CONTAINS(thrown<DriverError>([&] { graph.add_free({branch}, x); }), "no other free node");
  CHECK_CONTAINS(thrown<DriverError>([&] { graph.add_free({branch}, data.y.span()); }), "that of an allocation node");

  const auto [nothing, empty] = graph.add_allocation<float>({}, 0);
  CHECK(graph.add_free({nothing}, empty).kind() == NodeKind::empty);
  {
    const GraphExec exec{graph};
    for (int i = 0; i < 3; ++i) stream.launch(exec);
  }
  CHECK(data.was_applied(3));
}

TEST_CASE("a pool's buffer that a body destroys is freed after the conditional node") {
  NEEDS_GPU();
  const Stream stream;
  DeviceBuffer<int> out{stream, 1};
  const GraphExec exec{capture(stream, [&] {
    DeviceBuffer<int> outer{stream, 1, default_pool};
    outer.fill(stream, 9);
    capture_if(stream, make_condition(stream, 1), [&](StreamRef body) {
      out.copy_from(body, outer);
      outer = {};
    });
  })};
  for (int i = 0; i < 2; ++i) stream.launch(exec);
  CHECK(out.read(stream, 0) == 9);
}

TEST_CASE("memory that a graph leaves is freed by a stream, by another graph or by the next launch") {
  NEEDS_GPU();
  const Stream stream;
  const std::vector<int> host = random_values<int>(1000, 5);
  const DeviceBuffer<int> in{stream, host};
  const Graph graph, freeing;
  const auto [allocation, memory] = graph.add_allocation<int>({}, host.size());
  graph.add_copy({allocation}, memory, in);
  graph.add_host({}, [] {});  // An exec that keeps something is uploaded once more at its end.
  freeing.add_free({}, memory);
  CHECK_CONTAINS(thrown<DriverError>([&] { Graph{}.add_child({}, graph); }), "has an allocation node");
  {
    const GraphExec exec{graph}, free_it{freeing};
    CHECK_CONTAINS(thrown<DriverError>([&] { GraphExec{graph}; }), "only one GraphExec");
    stream.launch(exec);
    CHECK_CONTAINS(thrown<DriverError>([&] { stream.launch(exec); }), "free_before_launch");
    CHECK(memory.to_vector(stream) == host);
    free_graph_memory(stream, memory);
    stream.launch(exec);
    stream.launch(free_it);
    stream.launch(exec);
  }
  CHECK(memory.to_vector(stream) == host);
  free_graph_memory(stream, memory);
  CHECK_CONTAINS(thrown<DriverError>([&] { free_graph_memory(stream, memory); }), "not freed it");

  {
    const GraphExec repeatable{graph, {.free_before_launch = true}};
    for (int i = 0; i < 3; ++i) stream.launch(repeatable);
  }
  stream.device().synchronize();
  trim_graph_memory(stream.device());
  CHECK(memory.to_vector(stream) == host);
  free_graph_memory(stream, memory);
}

TEST_CASE("trimming gives back what allocation nodes have used") {
  NEEDS_GPU();
  const Stream stream;
  const auto reserved = [&] {
    cuuint64_t bytes = 0;
    DRIVER(cuDeviceGetGraphMemAttribute, stream.device().ordinal(), CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &bytes);
    return bytes;
  };
  constexpr std::size_t size = std::size_t{256} << 20;
  const Graph graph;
  const auto [allocation, memory] = graph.add_allocation<char>({}, size);
  graph.add_free({graph.add_fill({allocation}, memory, 'x')}, memory);
  stream.launch(GraphExec{graph});
  stream.synchronize();
  CHECK(reserved() >= size);
  trim_graph_memory(stream.device());
  CHECK(reserved() < size);
}

}  // namespace
}  // namespace kiln::test
