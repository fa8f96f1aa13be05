#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <numeric>
#include <thread>

#include "launch/driver.hpp"
#include "launch/gpu.hpp"
#include "launch/letting_go.hpp"
#include "support/files.hpp"

namespace kiln::test {
namespace {

bool is_let_go(const std::weak_ptr<void>& watch, StreamRef stream) {
  return holds_after_waits(stream, [&] { return watch.expired(); });
}

/// Gives the driver the chance to let go of what it no longer needs, and other code the chance to take its place.
void churn_modules(StreamRef stream) {
  auto token = std::make_shared<int>();
  const std::weak_ptr<void> watch = token;
  stream.launch(GraphExec{capture(stream, [&] { stream.call_host([owned = std::move(token)] {}); })});
  REQUIRE(is_let_go(watch, stream));
  const Program other = program_of("__global__ void axpy(float, const float*, float* y, int) { *y = 1e9f; }");
  const DeviceBuffer<float> scratch{stream, 1};
  stream.launch(other.kernel("axpy"), {}, 0.f, scratch, scratch, 1);
  stream.synchronize();
}

void queue_axpy(StreamRef stream, const Kernel& kernel, Axpy<>& data, float times = 1) {
  stream.launch(kernel, over(data.n), times * data.a, data.x, data.y, data.n);
}

TEST_CASE("captured work runs at each launch of the graph, and not before") {
  NEEDS_GPU();
  const Stream stream, other;
  const Kernel axpy = program_of(axpy_source).kernel("axpy");
  Axpy<> data{stream};
  Capture recording{stream};
  CHECK(stream.is_capturing());
  CHECK_FALSE(other.is_capturing());
  CHECK_FALSE(StreamRef{}.is_capturing());
  CHECK_CONTAINS(thrown<ArgumentError>([&] { Capture{stream}.finish(); }), "already being captured");
  queue_axpy(stream, axpy, data);
  // A refused launch leaves the capture whole.
  CHECK_THROWS_AS(stream.launch(axpy, {.block = 2048}, data.a, data.x, data.y, data.n), ArgumentError);
  queue_axpy(stream, axpy, data);
  const Graph graph = recording.finish();
  CHECK_THROWS_AS(recording.finish(), ArgumentError);
  CHECK_FALSE(stream.is_capturing());
  CHECK(graph.nodes().size() == 2);
  CHECK(data.was_applied(0));

  const GraphExec exec{graph};
  exec.upload(stream);
  for (int i = 0; i < 3; ++i) stream.launch(exec);
  CHECK(data.was_applied(6));
  std::async(std::launch::async, [&] { other.launch(exec.native()); }).get();
  other.synchronize();
  CHECK(data.was_applied(8));
  CHECK_THROWS_AS(capture(stream, [&] { stream.launch(exec); }), DriverError);
  CHECK_CONTAINS(thrown<ArgumentError>([] { Capture{StreamRef{}}.finish(); }), "default stream cannot be captured");
}

TEST_CASE("a capture follows streams that fork and join") {
  NEEDS_GPU();
  const Stream stream, side;
  const Kernel axpy = program_of(axpy_source).kernel("axpy");
  Axpy<> left{stream, 1}, right{stream, 2};
  const Graph graph = capture(stream, [&] {
    side.wait(stream);
    CHECK(side.is_capturing());
    queue_axpy(side, axpy, right);
    queue_axpy(stream, axpy, left);
    stream.wait(side);
    queue_axpy(stream, axpy, right);
  });
  CHECK(std::ranges::count_if(graph.nodes(), [](GraphNode node) { return node.dependencies().size() == 2; }) == 1);
  stream.launch(GraphExec{graph});
  CHECK(left.was_applied(1));
  CHECK(right.was_applied(2));
}

TEST_CASE("streams are usable after a capture that threw, was spoilt or was not joined") {
  NEEDS_GPU();
  const Stream stream, side;
  const Kernel axpy = program_of(axpy_source).kernel("axpy");
  Axpy<> data{stream};
  const auto fork = [&] {
    queue_axpy(stream, axpy, data);
    side.wait(stream);
    queue_axpy(side, axpy, data);
  };
  const auto fork_and_throw = [&] {
    fork();
    throw std::out_of_range{"mine"};
  };
  CHECK(thrown<std::out_of_range>([&] { capture(stream, fork_and_throw); }) == "mine");
  CHECK_FALSE(side.is_capturing());
  CHECK_CONTAINS(thrown<DriverError>([&] { capture(stream, fork); }), "must wait for every stream");
  CHECK_CONTAINS(thrown<DriverError>([&] { capture(stream, [&] { stream.synchronize(); }); }), "after the capture");
  const auto spoil = [&] {
    CHECK_THROWS_AS(stream.synchronize(), DriverError);
    CHECK_THROWS_AS(queue_axpy(stream, axpy, data), DriverError);
    CHECK_THROWS_AS(stream.call_host([] {}), DriverError);
  };
  CHECK_THROWS_AS(capture(stream, spoil), DriverError);

  CHECK(data.was_applied(0));
  queue_axpy(side, axpy, data);
  stream.wait(side);
  stream.launch(GraphExec{capture(stream, [&] { queue_axpy(stream, axpy, data); })});
  CHECK(data.was_applied(2));
}

TEST_CASE("a kernel first requested during a capture works, and the graph keeps it loaded") {
  NEEDS_GPU();
  const Stream stream;
  for (const CaptureMode mode : {CaptureMode::this_thread, CaptureMode::global, CaptureMode::relaxed}) {
    Axpy<> data{stream};
    const TempDir cache;
    const auto compile_and_launch = [&] {
      const Program program = JitEngine{{.cache_dir = cache.path()}}.program(Source::text(axpy_source));
      const auto axpy = program.kernel<AxpySignature>("axpy");
      stream.launch(axpy, over(data.n, 256, axpy.attributes().max_dynamic_shared_memory), data.a, data.x, data.y,
                    data.n);
    };
    const GraphExec exec{capture(stream, compile_and_launch, {.mode = mode})};
    churn_modules(stream);
    stream.launch(exec);
    CHECK(data.was_applied());
  }
}

TEST_CASE("a caller's own global capture takes new kernels and host functions, and keeps them") {
  NEEDS_GPU();
  Device{0}.make_current();
  const Stream stream;
  Axpy<> data{stream};
  auto calls = std::make_shared<int>(0);
  const std::weak_ptr<int> watch = calls;

  DRIVER(cuStreamBeginCapture_v2, stream.native(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  CHECK(stream.is_capturing());
  queue_axpy(stream, program_of(axpy_source).kernel("axpy"), data);
  queue_axpy(stream, std::async(std::launch::async, [] { return program_of(axpy_source).kernel("axpy"); }).get(), data);
  stream.call_host([owned = std::move(calls)] { ++*owned; });
  CUgraph graph = nullptr;
  DRIVER(cuStreamEndCapture, stream.native(), &graph);

  const GraphRef view{graph};
  CHECK(view.nodes().size() == 3);
  view.add_kernel(view.nodes(), program_of(axpy_source).kernel("axpy"), over(data.n), data.a, data.x, data.y, data.n);
  CUgraphExec exec = nullptr;
  DRIVER(cuGraphInstantiateWithFlags, &exec, graph, 0);
  DRIVER(cuGraphDestroy, graph);
  churn_modules(stream);
  stream.launch(exec);
  CHECK(data.was_applied(3));
  REQUIRE_FALSE(watch.expired());
  CHECK(*watch.lock() == 1);
  DRIVER(cuGraphExecDestroy, exec);
  CHECK(is_let_go(watch, stream));
}

TEST_CASE("a captured host function runs at each launch, and lives until the last has run") {
  NEEDS_GPU();
  const Stream stream;
  std::vector<int> seen;
  auto token = std::make_shared<int>();
  const std::weak_ptr<void> watch = token;
  {
    const GraphExec exec{capture(stream, [&] {
      stream.call_host([&seen, owned = std::move(token), next = std::make_unique<int>(0)] { seen.push_back(++*next); });
    })};
    churn_modules(stream);
    CHECK(seen.empty());
    CHECK_FALSE(watch.expired());
    for (int i = 0; i < 3; ++i) stream.launch(exec);
  }
  stream.synchronize();
  CHECK(seen == std::vector{1, 2, 3});
  CHECK(is_let_go(watch, stream));
}

TEST_CASE("a launch that is still queued keeps what its graph held, past an update and past its end") {
  NEEDS_GPU();
  const Stream stream, other;
  std::weak_ptr<void> watches[2];
  std::vector<int> seen;
  const auto record = [&](int number) {
    const auto token = std::make_shared<int>(number);
    watches[number] = token;
    return capture(other, [&] { other.call_host([&seen, token] { seen.push_back(*token); }); });
  };
  // A gate on the device, since one on the host would hold the driver's other callbacks back as well.
  std::uint32_t* gate = nullptr;
  Device{0}.make_current();
  DRIVER(cuMemHostAlloc, reinterpret_cast<void**>(&gate), sizeof *gate, CU_MEMHOSTALLOC_DEVICEMAP);
  *gate = 0;
  // Under compute-sanitizer a launch blocks, so the gate also opens by itself.
  std::promise<void> open;
  const auto opener = std::async(std::launch::async, [gate, asked = open.get_future()] {
    asked.wait_for(std::chrono::seconds{5});
    std::atomic_ref(*gate).store(1);
  });
  std::optional<GraphExec> exec{record(0)};
  DRIVER(cuStreamWaitValue32_v2, stream.native(), reinterpret_cast<CUdeviceptr>(gate), 1, CU_STREAM_WAIT_VALUE_EQ);
  stream.launch(*exec);
  exec->update(record(1));
  stream.launch(*exec);
  // Its end spoils no capture.
  CHECK_NOTHROW(capture(other, [&] { exec.reset(); }, {.mode = CaptureMode::global}));
  for (int i = 0; i < 50; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    const Graph collects;
  }
  const bool both_kept = !watches[0].expired() && !watches[1].expired();
  if (std::atomic_ref(*gate).load() == 0) CHECK(both_kept);
  open.set_value();
  opener.wait();
  stream.synchronize();
  CHECK(seen == std::vector{0, 1});
  CHECK(is_let_go(watches[0], stream));
  CHECK(is_let_go(watches[1], stream));
  DRIVER(cuMemFreeHost, gate);
}

TEST_CASE("explicit nodes of every kind run in the order of their dependencies") {
  NEEDS_GPU();
  const Stream stream;
  constexpr int n = 1001;
  std::vector<float> input = random_values<float>(n, 1);
  std::vector<float> output(n);
  DeviceBuffer<float> x{stream, n}, y{stream, n}, z{stream, n};
  float total = 0;

  const Graph graph{Device{0}};
  const GraphNode upload = graph.add_copy({}, x, input);
  const GraphNode fill = graph.add_fill({}, y, 7.f);
  const GraphNode ready = graph.add_empty({upload, fill, fill});
  GraphNode step, inner;
  {
    const auto axpy = program_of(axpy_source).kernel<AxpySignature>("axpy");
    step = graph.add_kernel({ready}, axpy, over(n), 2, x, y, n);
    const auto other = program_of(axpy_source).kernel<AxpySignature>("axpy");
    inner = graph.add_child({step}, capture(stream, [&] { stream.launch(other, over(n), 3, x, y, n); }));
    CHECK(graph.add_kernel({}, axpy, over(0), 2, x, y, 0).kind() == NodeKind::empty);
    CHECK_CONTAINS(thrown<ArgumentError>([&] { graph.add_kernel({}, Kernel{axpy}, over(n), 2.0, x, y, n); }),
                   "argument 1 is 8 bytes");
    CHECK_CONTAINS(thrown<ArgumentError>([&] { graph.add_kernel({}, axpy, {.block = 2048}, 2, x, y, n); }), "limit");
  }
  const GraphNode moved = graph.add_copy({inner}, z.span(), std::as_const(y));
  const GraphNode download = graph.add_copy({moved}, std::span{output}, z);
  const GraphNode sum = graph.add_host({}, [&] { total = std::accumulate(output.begin(), output.end(), 0.f); });
  graph.add_dependencies({download}, sum);

  CHECK_CONTAINS(thrown<ArgumentError>([&] { graph.add_copy({}, x, y.subspan(0, 5)); }), "5 elements into 1001");
  CHECK_THROWS_AS(graph.add_empty({GraphNode{}}), ArgumentError);
  CHECK_CONTAINS(thrown<DriverError>([&] { Graph{}.add_empty({fill}); }), "same graph");
  CHECK(graph.nodes().size() == 9);
  CHECK(upload.kind() == NodeKind::copy);
  CHECK(fill.kind() == NodeKind::fill);
  CHECK(step.kind() == NodeKind::kernel);
  CHECK(inner.kind() == NodeKind::child);
  CHECK(sum.kind() == NodeKind::host);
  CHECK(ready.dependencies().size() == 2);
  const std::string dot = graph.to_dot();
  for (const char* part : {"digraph", "axpy", "MEMCPY", "MEMSET", "HOST", "EMPTY", "->"}) CHECK_CONTAINS(dot, part);

  churn_modules(stream);
  const GraphExec exec{graph};
  for (const unsigned seed : {2, 3}) {
    std::ranges::copy(random_values<float>(n, seed), input.begin());
    stream.launch(exec);
    stream.synchronize();
    std::vector<float> expected = input;
    for (float& value : expected) value = 7 + 5 * value;
    CHECK((output == expected));
    CHECK(total == std::accumulate(expected.begin(), expected.end(), 0.f));
  }
}

template <class T>
void check_fill_node(const T& first, const T& second) {
  INFO(sizeof(T), " bytes");
  const Stream stream;
  constexpr std::size_t count = 70'001;
  std::vector<T> expected(count + 2);
  DeviceBuffer<T> buffer{stream, expected};
  const Graph graph;
  const GraphNode node = graph.add_fill({}, buffer.subspan(1, count), first);
  GraphExec exec{graph};
  stream.launch(exec);
  std::fill_n(expected.begin() + 1, count, first);
  CHECK((buffer.to_vector(stream) == expected));
  exec.set_fill(node, buffer.subspan(2, count), second);
  stream.launch(exec);
  std::fill_n(expected.begin() + 2, count, second);
  CHECK((buffer.to_vector(stream) == expected));
}

TEST_CASE("a fill node sets elements of any size, and only those") {
  NEEDS_GPU();
  check_fill_node<char>(3, 4);
  check_fill_node<short>(-300, 301);
  check_fill_node(0.0, 0.1);
  check_fill_node<std::array<char, 3>>({1, 2, 3}, {4, 5, 6});
}

TEST_CASE("an instantiated graph is updated node by node, and keeps what it was given") {
  NEEDS_GPU();
  const Stream stream;
  Axpy<> data{stream};
  DeviceBuffer<float> first{stream, std::vector<float>(data.n)}, second{stream, std::vector<float>(data.n)};
  const Kernel axpy = program_of(axpy_source).kernel("axpy");
  const auto times = [&](float factor) {
    return capture(stream, [&] { queue_axpy(stream, program_of(axpy_source).kernel("axpy"), data, factor); });
  };
  int called = 0;
  const Graph graph;
  const GraphNode kernel = graph.add_kernel({}, axpy, over(1), data.a, data.x, data.y, 0);
  const GraphNode child = graph.add_child({kernel}, times(1));
  const GraphNode copy = graph.add_copy({child}, first, data.y);
  const GraphNode host = graph.add_host({copy}, [&] { called = 1; });
  auto token = std::make_shared<int>(2);
  const std::weak_ptr<void> watch = token;
  {
    GraphExec exec{graph};
    stream.launch(exec);
    exec.set_kernel(kernel, program_of(axpy_source).kernel<AxpySignature>("axpy"), over(data.n), 10 * data.a, data.x,
                    data.y, data.n);
    exec.set_child(child, times(100));
    exec.set_copy(copy, second, data.y);
    exec.set_host(host, [&called, owned = std::move(token)] { called += *owned; });
    churn_modules(stream);
    stream.launch(exec);
    CHECK((first.to_vector(stream) == data.expected(1)));
    CHECK((second.to_vector(stream) == data.expected(111)));
    CHECK(called == 3);

    CHECK_CONTAINS(thrown<ArgumentError>([&] { exec.set_copy(kernel, first, second); }), "a kernel node as a copy");
    CHECK_CONTAINS(thrown<ArgumentError>([&] { exec.set_kernel(kernel, axpy, over(1), 1.f); }), "takes 4 arguments");
    CHECK_CONTAINS(thrown<ArgumentError>([&] { exec.set_kernel(kernel, axpy, over(0), data.a, data.x, data.y, 0); }),
                   "disable it");
    CHECK_THROWS_AS(exec.disable(host), ArgumentError);
    exec.disable(kernel);
    stream.launch(exec);
    exec.enable(kernel);
    stream.launch(exec);
  }
  CHECK(data.was_applied(321));
  CHECK(called == 7);
  CHECK(is_let_go(watch, stream));  // Though the source graph lives.
}

TEST_CASE("an instantiated graph is updated from a new capture, and lets go of the old one") {
  NEEDS_GPU();
  const Stream stream;
  Axpy<> data{stream};
  int called = 0;
  std::weak_ptr<void> latest;
  const auto record = [&](int factor, int launches) {
    const Kernel axpy = program_of(axpy_source).kernel("axpy");
    const auto token = std::make_shared<int>(factor);
    latest = token;
    return capture(stream, [&] {
      for (int i = 0; i < launches; ++i) queue_axpy(stream, axpy, data, static_cast<float>(factor));
      stream.call_host([&called, token] { called += *token; });
    });
  };
  GraphExec exec{record(1, 2)};
  const std::weak_ptr<void> old = latest;
  stream.launch(exec);
  exec.update(record(10, 2));
  const std::weak_ptr<void> current = latest;
  CHECK_CONTAINS(thrown<ArgumentError>([&] { exec.update(record(100, 3)); }), "nodes or their dependencies differ");
  CHECK_FALSE(exec.try_update(record(100, 1)));
  churn_modules(stream);
  REQUIRE_FALSE(current.expired());
  stream.launch(exec);
  CHECK(data.was_applied(22));
  CHECK(called == 11);
  CHECK(is_let_go(old, stream));
  CHECK(exec.try_update(record(100, 2)));
  stream.launch(exec);
  CHECK(data.was_applied(222));
  CHECK(is_let_go(current, stream));
}

}  // namespace
}  // namespace kiln::test
