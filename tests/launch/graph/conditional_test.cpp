#include <kiln/algorithms.hpp>
#include <numeric>
#include <optional>

#include "launch/driver.hpp"
#include "launch/gpu.hpp"
#include "launch/letting_go.hpp"
#include "launch/loops.hpp"

#define NEEDS_ELSE() \
  NEEDS_GPU();       \
  SKIP_UNLESS(std::stod(inspect_driver().version) >= 12.8, "needs a driver for CUDA 12.8")

namespace kiln::test {
namespace {

constexpr const char* steering_source = R"cu(
#include <kiln/device/condition.cuh>
__global__ void choose(kiln::Condition condition, const int* value) { condition.set(*value); }
__global__ void above(kiln::Condition condition, const int* value, int bound) { condition.set(*value > bound); }
__global__ void odd(kiln::Condition condition, const int* value) { condition.set(*value % 2); }
__global__ void step(int* value, int factor, int term, int divisor) { *value = (*value * factor + term) / divisor; }
__global__ void plain(cudaGraphConditionalHandle handle, unsigned value) { cudaGraphSetConditional(handle, value); }
)cu";

struct Steering {
  explicit Steering(const Program& from = program_of(steering_source)) : program{from} {}

  int run(const GraphExec& exec, int start) {
    value.write(stream, 0, start);
    count.zero(stream);
    stream.launch(exec);
    return value.read(stream, 0);
  }

  /// Counts the steps from `value` to 1, with an if-else inside a while.
  void capture_collatz(StreamRef outer) {
    const Condition more = make_condition(outer);
    outer.launch(above, {}, more, value, 1);
    capture_while(outer, more, [&](StreamRef loop) {
      const Condition is_odd = make_condition(loop);
      loop.launch(odd, {}, is_odd, value);
      capture_if(
          loop, is_odd, [&](StreamRef body) { body.launch(step, {}, value, 3, 1, 1); },
          [&](StreamRef body) { body.launch(step, {}, value, 1, 0, 2); });
      loop.launch(step, {}, count, 1, 1, 1);
      loop.launch(above, {}, more, value, 1);
    });
  }

  Program program;
  TypedKernel<void(Condition, const int*)> choose = program.kernel<void(Condition, const int*)>("choose");
  TypedKernel<void(Condition, const int*, int)> above = program.kernel<void(Condition, const int*, int)>("above");
  TypedKernel<void(Condition, const int*)> odd = program.kernel<void(Condition, const int*)>("odd");
  TypedKernel<void(int*, int, int, int)> step = program.kernel<void(int*, int, int, int)>("step");
  Stream stream;
  DeviceBuffer<int> value{stream, 1};
  DeviceBuffer<int> count{stream, 1};
};

int collatz_steps(int value) {
  int steps = 0;
  for (; value > 1; ++steps) value = value % 2 == 1 ? 3 * value + 1 : value / 2;
  return steps;
}

bool is_allocated(const void* address) {
  CUmemorytype type{};
  return entry_point<decltype(&cuPointerGetAttribute)>("cuPointerGetAttribute")(
             &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, reinterpret_cast<CUdeviceptr>(address)) == CUDA_SUCCESS;
}

TEST_CASE("a kernel that sets a condition compiles by each route, and links") {
  const JitEngine jit;
  const Source source = Source::text(steering_source);
  CHECK(jit.compile(source, {.arch = "sm_75", .backend = Backend::nvrtc}).log() == "");
  const Source with_runtime = Source::text(std::string{"#include <cuda_runtime.h>\n"} + steering_source);
  CHECK(jit.compile(with_runtime, {.arch = "sm_90", .backend = Backend::nvrtc}).log() == "");
  CHECK(jit.link({source}, {.arch = "sm_90"}).kernels().size() == 5);
  NEEDS_NVCC();
  CHECK(jit.compile(source, {.arch = "sm_90", .backend = Backend::nvcc}).log() == "");
}

TEST_CASE("a conditional node's bad arguments are refused before the driver is asked") {
  const GraphRef none{nullptr};
  CHECK_CONTAINS(thrown<ArgumentError>([&] { none.add_switch({}, Condition{0}, 0); }), "has 0 cases");
  CHECK_CONTAINS(thrown<ArgumentError>([&] { none.add_switch({}, Condition{0}, ~0U); }), "from 1 to");
  CHECK_CONTAINS(thrown<ArgumentError>([&] { capture_body(none, {}, [](StreamRef) {}); }), "needs the body");
}

TEST_CASE("if, else and switch nodes run the body that their condition names") {
  NEEDS_ELSE();
  Steering s;
  const auto build = [&](const auto& add) {
    const Graph graph;
    const Condition condition = graph.make_condition();
    const ConditionalNode node = add(graph, graph.add_kernel({}, s.choose, {}, condition, s.value), condition);
    CHECK(node.kind() == NodeKind::conditional);
    CHECK_CONTAINS(thrown<ArgumentError>([&] { node.body(node.body_count()); }), "there is no body");
    for (std::size_t i = 0; i < node.body_count(); ++i) node.body(i).add_kernel({}, s.step, {}, s.value, 0, 10 + i, 1);
    graph.add_kernel({node}, s.step, {}, s.value, -1, 0, 1);
    return GraphExec{graph};
  };
  const GraphExec only_if = build([](GraphRef g, GraphNode set, Condition c) { return g.add_if({set}, c); });
  const GraphExec if_else = build([](GraphRef g, GraphNode set, Condition c) { return g.add_if_else({set}, c); });
  const GraphExec cases = build([](GraphRef g, GraphNode set, Condition c) { return g.add_switch({set}, c, 3); });
  const GraphExec captured{capture(s.stream, [&] {
    const Condition condition = make_condition(s.stream);
    s.stream.launch(s.choose, {}, condition, s.value);
    capture_switch(s.stream, condition, 3, [&](StreamRef body, unsigned i) { s.value.fill(body, 10 + int(i)); });
    s.stream.launch(s.step, {}, s.value, -1, 0, 1);
  })};
  for (const int chosen : {0, 1, 2, 3, 0, 77}) {
    CHECK(s.run(only_if, chosen) == (chosen != 0 ? -10 : 0));
    CHECK(s.run(if_else, chosen) == (chosen != 0 ? -10 : -11));
    CHECK(s.run(cases, chosen) == (chosen < 3 ? -10 - chosen : -chosen));
    CHECK(s.run(captured, chosen) == (chosen < 3 ? -10 - chosen : -chosen));
  }
  CHECK_CONTAINS(thrown<ArgumentError>([&] { s.program.kernel<void(unsigned long long, const int*)>("choose"); }),
                 "kiln::Condition");
}

TEST_CASE("captured conditional nodes nest, with kernels of each route") {
  NEEDS_ELSE();
  NEEDS_LOOPS();
  std::vector<Program> programs{program_of(steering_source, {.backend = Backend::nvrtc}),
                                JitEngine{}.linked_program({Source::text(steering_source)})};
  if (has_nvcc()) programs.push_back(program_of(steering_source, {.backend = Backend::nvcc}));
  for (const Program& program : programs) {
    Steering s{program};
    const GraphExec exec{capture(s.stream, [&] { s.capture_collatz(s.stream); })};
    for (const int start : {27, 1, 97, 6}) {
      CHECK(s.run(exec, start) == 1);
      CHECK(s.count.read(s.stream, 0) == collatz_steps(start));
    }
  }
}

TEST_CASE("a body takes nodes and captured work together, and each launch resets its condition") {
  NEEDS_ELSE();
  NEEDS_LOOPS();
  Steering s;
  DeviceBuffer<int> start{s.stream, 1};
  DeviceBuffer<double> wide{s.stream, std::vector{0., 0., 0.}};
  const Graph graph;
  const Condition more = graph.make_condition(1);
  const GraphRef body = graph.add_while({}, more).body();
  GraphNode last = body.add_copy({body.add_fill({}, wide, 0.1)}, s.value, start);
  last = capture_body(body, {last}, [&](StreamRef stream) { s.capture_collatz(stream); });
  last = capture_body(body, {last}, [](StreamRef) {});
  last = body.add_kernel({last}, s.step, {}, start, 1, -1, 1);
  body.add_kernel({last}, s.above, {}, more, start, 0);

  const GraphExec exec{graph};
  for (const int first : {20, 7}) {
    int expected = 0;
    for (int i = 1; i <= first; ++i) expected += collatz_steps(i);
    start.write(s.stream, 0, first);
    s.run(exec, 0);
    CHECK(s.count.read(s.stream, 0) == expected);
  }
  CHECK(wide.to_vector(s.stream) == std::vector{0.1, 0.1, 0.1});
}

TEST_CASE("a body's kernels and scratch memory outlive the program, the graph and the exec") {
  NEEDS_LOOPS();
  const Stream stream;
  const std::vector<int> host = random_values<int>(300'000, 3);
  const DeviceBuffer<int> in{stream, host};
  DeviceBuffer<int> total{stream, std::vector{0}}, left{stream, std::vector{200}};
  const int* scratch = nullptr;
  std::optional<GraphExec> exec;
  {
    const JitEngine jit;
    const TransformReduce sum{jit, "x", {.inputs = {"x"}}};
    const Elementwise add{
        jit, "total += part; more.set(--left > 0)", {.inputs = {"part", "more"}, .outputs = {"total", "left"}}};
    exec.emplace(capture(stream, [&] {
      const Condition more = make_condition(stream, 1);
      capture_while(stream, more, [&](StreamRef body) {
        scratch = DeviceBuffer<int>{body, 1, default_pool}.data();
        DeviceBuffer<int> part{body, 1, default_pool};
        CHECK(part.data() == scratch);
        CHECK(DeviceBuffer<int>{body, 1, default_pool}.data() != scratch);
        sum(body, in, part);
        add(body, part, more, total, left);
      });
    }));
  }
  stream.synchronize();
  CHECK(is_allocated(scratch));
  stream.launch(*exec);
  exec.reset();
  CHECK(total.read(stream, 0) == 200 * std::accumulate(host.begin(), host.end(), 0));
  CHECK(holds_after_waits(stream, [&] { return !is_allocated(scratch); }));
}

TEST_CASE("a body's buffer lasts through the loop that is nested in it, even if that destroys it") {
  NEEDS_LOOPS();
  Steering s;
  const int* address = nullptr;
  const GraphExec exec{capture(s.stream, [&] {
    capture_if(s.stream, make_condition(s.stream, 1), [&](StreamRef outer) {
      DeviceBuffer<int> seed{outer, 1, default_pool};
      address = seed.data();
      capture_if(outer, make_condition(outer, 1), [&](StreamRef body) { seed.fill(body, 9); });
      const Condition more = make_condition(outer, 1);
      capture_while(outer, more, [&](StreamRef loop) {
        s.count.copy_from(loop, seed);
        seed = {};
        DeviceBuffer<int>{loop, 1, default_pool}.zero(loop);
        loop.launch(s.step, {}, s.value, 1, -1, 1);
        loop.launch(s.above, {}, more, s.value, 0);
      });
    });
  })};
  REQUIRE(is_allocated(address));
  CHECK(s.run(exec, 3) == 0);
  CHECK(s.count.read(s.stream, 0) == 9);
}

TEST_CASE("a body is as relaxed as the capture around it") {
  NEEDS_GPU();
  Steering s;
  const auto work = [&] {
    capture_if(s.stream, make_condition(s.stream, 1), [&](StreamRef body) {
      CUdeviceptr address = 0;
      DRIVER(cuMemAlloc_v2, &address, 4);
      DRIVER(cuMemFree_v2, address);
      s.value.fill(body, 2);
    });
  };
  CHECK(s.run(GraphExec{capture(s.stream, work, {.mode = CaptureMode::relaxed})}, 0) == 2);
}

TEST_CASE("a conditional node can be on a side stream, in a capture that is not kiln's, and fork streams of its own") {
  NEEDS_ELSE();
  NEEDS_LOOPS();
  Steering s;
  const Stream side, inner;
  DeviceBuffer<int> beside{s.stream, std::vector{0}};
  CUgraph graph = nullptr;
  DRIVER(cuStreamBeginCapture_v2, s.stream.native(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  side.wait(s.stream);
  s.capture_collatz(side);
  capture_if(s.stream, make_condition(s.stream, 1), [&](StreamRef body) {
    inner.wait(body);
    DeviceBuffer<int> five{inner, 1, default_pool};
    five.fill(inner, 5);
    beside.copy_from(inner, five);
    body.wait(inner);
  });
  s.stream.wait(side);
  DRIVER(cuStreamEndCapture, s.stream.native(), &graph);
  const GraphExec exec{graph};
  DRIVER(cuGraphDestroy, graph);
  CHECK(s.run(exec, 27) == 1);
  CHECK(s.count.read(s.stream, 0) == collatz_steps(27));
  CHECK(beside.read(s.stream, 0) == 5);
}

TEST_CASE("a graph with conditional nodes is updated whole, or by a node of a body") {
  NEEDS_ELSE();
  NEEDS_LOOPS();
  Steering s;
  const auto count_down = [&](int by) {
    return capture(s.stream, [&] {
      const Condition more = make_condition(s.stream, 1);
      capture_while(s.stream, more, [&](StreamRef body) {
        body.launch(s.step, {}, s.value, 1, -by, 1);
        body.launch(s.above, {}, more, s.value, 0);
      });
    });
  };
  GraphExec exec{count_down(7)};
  CHECK(s.run(exec, 100) == -5);
  exec.update(count_down(9));
  CHECK(s.run(exec, 100) == -8);
  CHECK_FALSE(exec.try_update(capture(s.stream, [&] { s.capture_collatz(s.stream); })));
  CHECK(s.run(exec, 100) == -8);

  const Graph graph;
  const GraphNode node = graph.add_if({}, graph.make_condition(1)).body().add_kernel({}, s.step, {}, s.value, 2, 0, 1);
  GraphExec single{graph};
  CHECK(s.run(single, 4) == 8);
  single.set_kernel(node, s.step, {}, s.value, 3, 0, 1);
  CHECK(s.run(single, 4) == 12);
}

TEST_CASE("what the driver forbids of conditional nodes is refused with the rule") {
  NEEDS_GPU();
  Steering s;
  CHECK_CONTAINS(thrown<ArgumentError>([&] { make_condition(s.stream); }), "being captured");
  const Graph graph, other;
  const Condition condition = graph.make_condition(1);
  CHECK_CONTAINS(thrown<DriverError>([&] { GraphExec{graph}; }), "must have a conditional node");
  CHECK_CONTAINS(thrown<DriverError>([&] { other.add_if({}, condition); }), "must be of that graph");
  const GraphRef body = graph.add_if({}, condition).body();
  CHECK_CONTAINS(thrown<DriverError>([&] { graph.add_if({}, condition); }), "serve no other node");

  const Graph with_host, around;
  with_host.add_host({}, [] {});
  around.add_child({}, with_host);
  CHECK_CONTAINS(thrown<ArgumentError>([&] { body.add_host({}, [] {}); }), "cannot hold a host node");
  CHECK_CONTAINS(thrown<ArgumentError>([&] { body.add_child({}, around); }), "cannot hold a host node");
  CHECK_CONTAINS(thrown<ArgumentError>([&] { body.add_allocation<int>({}, 1); }), "cannot hold an allocation node");
  CHECK_CONTAINS(thrown<DriverError>([&] { other.add_child({}, graph); }), "has a conditional node");

  body.add_fill({}, s.value, 3);
  {
    const GraphExec exec{graph};
    CHECK_CONTAINS(thrown<DriverError>([&] { GraphExec{graph}; }), "only one GraphExec");
    s.stream.launch(exec);
  }
  CHECK(s.run(GraphExec{graph}, 0) == 3);

  std::vector<int> pageable(1);
  CHECK_CONTAINS(thrown<DriverError>([&] {
                   body.add_copy({}, pageable, s.value);
                   GraphExec{graph};
                 }),
                 "pinned memory");
}

TEST_CASE("a body that fails spoils its capture, runs nothing, and leaves the stream usable") {
  NEEDS_ELSE();
  NEEDS_LOOPS();
  Steering s;
  const Stream side;
  const std::pair<const char*, BodyWork> mistakes[] = {
      {"after the capture", [&](StreamRef body) { s.value.read(body, 0); }},
      {"cannot hold a host node", [&](StreamRef body) { body.call_host([] {}); }},
      {"the stream that the body is given", [&](StreamRef) { s.value.zero(s.stream); }},
      {"after the capture", [&](StreamRef) { s.stream.synchronize(); }},
      {"spoilt the capture around it",
       [&](StreamRef body) {
         s.value.zero(body);
         CHECK_THROWS_AS(s.stream.synchronize(), DriverError);
       }},
      {"every stream that joined",
       [&](StreamRef body) {
         side.wait(body);
         s.value.zero(side);
       }},
      {"the stream that the body was given",
       [&](StreamRef body) {
         side.wait(body);
         make_condition(side);
       }},
      {"finish a capture", [&](StreamRef body) {
         CHECK_THROWS_AS(capture_if(body, make_condition(body), [](StreamRef) { throw Error{"inner"}; }), Error);
         CHECK(body.is_capturing());
       }}};
  s.value.write(s.stream, 0, 6);
  for (const auto& mistake : mistakes) {
    Capture recording{s.stream};
    CHECK_CONTAINS(thrown<Error>([&] { capture_if(s.stream, make_condition(s.stream, 1), mistake.second); }),
                   mistake.first);
    CHECK_CONTAINS(thrown<ArgumentError>([&] { make_condition(s.stream); }), "spoilt");
    CHECK_THROWS_AS(recording.finish(), DriverError);
    CHECK(s.value.read(s.stream, 0) == 6);
  }
  CHECK(s.run(GraphExec{capture(s.stream, [&] { s.capture_collatz(s.stream); })}, 6) == 1);
}

}  // namespace
}  // namespace kiln::test
