// A solver's loop in a graph, memory nodes, and what the L2 cache can be told.
#include <cuda.h>

#include <algorithm>

#include "bench/math/direct_call.hpp"
#include "kiln/capture.hpp"
#include "kiln/engine.hpp"
#include "kiln/graph_exec.hpp"
#include "kiln/l2_cache.hpp"
#include "kiln/virtual_buffer.hpp"
#include "support/files.hpp"

namespace kiln::bench {
namespace {

constexpr const char* graph_kernels = R"cu(
#include <kiln/device/block.cuh>
#include <kiln/device/condition.cuh>
#include <kiln/device/range.cuh>
enum { rr, next_rr, pq, steps };
__device__ void add_up(double* sum, double value) {
  value = kiln::block_reduce(value);
  if (threadIdx.x == 0) atomicAdd(sum, value);
}
__global__ void stencil(double* s, const double* p, double* q, int side) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % side, y = i / side;
  q[i] = 4 * p[i] - (x > 0 ? p[i - 1] : 0) - (x < side - 1 ? p[i + 1] : 0) - (y > 0 ? p[i - side] : 0) -
         (y < side - 1 ? p[i + side] : 0);
  add_up(s + pq, p[i] * q[i]);
}
__global__ void advance(double* s, const double* p, const double* q, double* x, double* r) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] += s[rr] / s[pq] * p[i];
  r[i] -= s[rr] / s[pq] * q[i];
  add_up(s + next_rr, r[i] * r[i]);
}
__global__ void turn(const double* s, const double* r, double* p) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  p[i] = r[i] + s[next_rr] / s[rr] * p[i];
}
__global__ void decide(double* s, kiln::Condition more, double enough) {
  s[rr] = s[next_rr], s[next_rr] = s[pq] = 0, ++s[steps];
  if (more.native() != 0) more.set(s[rr] > enough);
}
__global__ void gather(const float* table, unsigned entries, float* out, unsigned n) {
  for (unsigned i : kiln::grid_stride(n)) out[i] += table[i * 2654435761U % entries];
}
__global__ void saxpy(const float4* x, float4* y, unsigned n) {
  for (unsigned i : kiln::grid_stride(n)) {
    const float4 a = x[i], b = y[i];
    y[i] = {2 * a.x + b.x, 2 * a.y + b.y, 2 * a.z + b.z, 2 * a.w + b.w};
  }
})cu";

void report_times(const std::string& what, const Comparison& times, const char* unit, double target = 0) {
  report({.what = what,
          .figure = quantity(times.figure, unit),
          .baseline = quantity(times.baseline, unit),
          .ratio = times.ratio,
          .target = target});
}

/// Conjugate gradients for Poisson's equation on a square grid.
struct Poisson {
  void iterate(StreamRef on, Condition more) {
    on.launch(program.kernel("stencil"), over(n), scalars, p, q, side);
    on.launch(program.kernel("advance"), over(n), scalars, p, q, x, r);
    on.launch(program.kernel("turn"), over(n), scalars, r, p);
    on.launch(program.kernel("decide"), {}, scalars, more, enough);
  }

  /// Milliseconds.
  double time(const std::function<void()>& solve) {
    x.zero(stream);
    r.fill(stream, 1);
    p.fill(stream, 1);
    scalars.copy_from(stream, std::vector<double>{static_cast<double>(n), 0, 0, 0});
    const Stopwatch watch;
    solve();
    stream.synchronize();
    const double elapsed = watch.milliseconds();
    if (const bool converged = scalars.read(stream, 0) <= enough; !converged) throw std::runtime_error{"no solution"};
    return elapsed;
  }

  const Program& program;
  StreamRef stream;
  int side;
  int n = side * side;
  double enough = 1e-20 * n;
  DeviceBuffer<double> x{stream, n}, r{stream, n}, p{stream, n}, q{stream, n}, scalars{stream, 4};
};

/// A while node as the driver alone makes it, with the body captured in place.
CUgraphExec direct_loop(const DirectLibrary& cuda, Poisson& problem, CUgraph graph) {
  CUgraphNodeParams loop{};
  loop.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  loop.conditional = {0, CU_GRAPH_COND_TYPE_WHILE, 1, nullptr, problem.stream.device().primary_context()};
  DIRECT_CALL(cuda, cuGraphConditionalHandleCreate)
  (&loop.conditional.handle, graph, loop.conditional.ctx, 1, CU_GRAPH_COND_ASSIGN_DEFAULT);
  CUgraphNode node = nullptr;
  DIRECT_CALL(cuda, cuGraphAddNode_v2)(&node, graph, nullptr, nullptr, 0, &loop);
  CUgraph body = loop.conditional.phGraph_out[0];
  CUstream stream = problem.stream.native();
  DIRECT_CALL(cuda, cuStreamBeginCaptureToGraph)(stream, body, nullptr, nullptr, 0, CU_STREAM_CAPTURE_MODE_RELAXED);
  problem.iterate(stream, Condition{loop.conditional.handle});
  DIRECT_CALL(cuda, cuStreamEndCapture)(stream, &body);
  CUgraphExec exec = nullptr;
  DIRECT_CALL(cuda, cuGraphInstantiateWithFlags)(&exec, graph, 0);
  return exec;
}

void compare_loops(const Setup& setup, const DirectLibrary& cuda, Poisson problem) {
  const StreamRef stream = problem.stream;
  const GraphExec loop{capture(stream, [&] {
    const Condition more = make_condition(stream, 1);
    capture_while(stream, more, [&](StreamRef body) { problem.iterate(body, more); });
  })};
  const auto by_loop = [&] { return problem.time([&] { stream.launch(loop); }); };
  by_loop();
  const std::string what = "a solver's " + std::to_string(static_cast<int>(problem.scalars.read(stream, 3))) +
                           " iterations on " + std::to_string(problem.n) + " unknowns in a while node, against ";
  const auto compare = [&](const std::string& other, double target, const std::function<void()>& solve) {
    const Comparison times = interleave(setup.quick ? 1 : 7, by_loop, [&] { return problem.time(solve); });
    report_times(what + other, times, "ms", target);
  };

  const Graph graph;
  CUgraphExec direct = direct_loop(cuda, problem, graph.native());
  const auto launch = DIRECT_CALL(cuda, cuGraphLaunch);
  compare("the driver's own", problem.side > 128 ? 1.02 : 1.15, [&] { launch(direct, stream.native()); });
  DIRECT_CALL(cuda, cuGraphExecDestroy)(direct);

  const GraphExec once{capture(stream, [&] { problem.iterate(stream, Condition{0}); })};
  for (const int stride : {1, 20}) {
    compare(stride == 1 ? "a test on the host after each" : "a test on the host after every 20", 0, [&] {
      do {
        for (int i = 0; i < stride; ++i) stream.launch(once);
      } while (problem.scalars.read(stream, 0) > problem.enough);
    });
  }
}

void compare_memory_nodes(const Setup& setup, const DirectLibrary& cuda, StreamRef stream, std::size_t count) {
  DeviceBuffer<float> out{stream, count};
  const Graph graph, direct_graph;
  const auto use = [&](GraphRef in, GraphNode allocation, DeviceSpan<float> memory) {
    return in.add_copy({in.add_fill({allocation}, memory, 3)}, out, memory);
  };
  const auto [allocation, memory] = graph.add_allocation<float>({}, count);
  graph.add_free({use(graph, allocation, memory)}, memory);
  const GraphExec exec{graph};

  CUDA_MEM_ALLOC_NODE_PARAMS wanted{};
  wanted.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  wanted.poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  wanted.bytesize = out.size_bytes();
  CUgraphNode node = nullptr;
  DIRECT_CALL(cuda, cuGraphAddMemAllocNode)(&node, direct_graph.native(), nullptr, 0, &wanted);
  CUgraphNode last = use(direct_graph, node, {reinterpret_cast<float*>(wanted.dptr), count}).native();
  DIRECT_CALL(cuda, cuGraphAddMemFreeNode)(&node, direct_graph.native(), &last, 1, wanted.dptr);
  const GraphExec direct{direct_graph};
  const auto launch = DIRECT_CALL(cuda, cuGraphLaunch);
  compare_with_direct(
      setup, stream,
      {"a graph that allocates, fills, copies and frees " + std::to_string(count) + " floats, against the driver's own",
       count > 256, out, [&] { stream.launch(exec); }, [&] { launch(direct.native(), stream.native()); }});
}

void compare_windows(const Setup& setup, const DirectLibrary& cuda, const Program& program, StreamRef stream) {
  const Device device = stream.device();
  if (device.properties().max_l2_window == 0) return;
  const auto entries = static_cast<unsigned>(
      std::max(device.limit(DeviceLimit::persisting_l2_cache), std::size_t{1} << 20) / sizeof(float));
  DeviceBuffer<float> table{stream, uniform_floats(entries)}, out{stream, 1U << 26};
  const Kernel& kernel = program.kernel("gather");
  const auto gather = [&](unsigned n) { stream.launch(kernel, over(n), table, entries, out, n); };
  const auto windowed = [&](unsigned n) {
    set_l2_window(stream, table);
    gather(n);
  };
  CUlaunchAttributeValue value{};
  value.accessPolicyWindow = {table.data(), table.size_bytes(), 1, CU_ACCESS_PROPERTY_PERSISTING,
                              CU_ACCESS_PROPERTY_STREAMING};
  const auto set_attribute = DIRECT_CALL(cuda, cuStreamSetAttribute);
  for (const unsigned n : {256U, 1U << 26}) {
    compare_with_direct(setup, stream,
                        {"`set_l2_window` and " + std::to_string(n) + " look-ups, against `cuStreamSetAttribute`",
                         n > 256, out, [&] { windowed(n); },
                         [&] {
                           set_attribute(stream.native(), CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value);
                           gather(n);
                         }});
  }
  clear_l2_window(stream);
  reset_persisting_l2_cache(device);
}

void compare_compression(const Setup& setup, const Program& program, StreamRef stream) {
  constexpr unsigned n = 1U << 26;
  VirtualBuffer<float> compressible{stream, 2 * n, {.compressible = true}}, plain{stream, 2 * n};
  for (VirtualBuffer<float>* buffer : {&compressible, &plain}) {
    buffer->resize(buffer->max_size());
    buffer->fill(stream, 1);
  }
  const auto saxpy = [&](VirtualBuffer<float>& both) {
    stream.launch(program.kernel("saxpy"), over(n / 4), both, both.subspan(n), n / 4);
  };
  const std::string what = "y += 2 x on 512 MiB of equal floats in compressible memory, against plain memory";
  if (!compressible.is_compressible()) return report_cells({.what = what, .verdict = "skipped: not granted"});
  report_times(what, time_calls(setup, stream, {what, true, {}, [&] { saxpy(compressible); }, [&] { saxpy(plain); }}),
               "µs");
}

}  // namespace

void measure_graphs(const Setup& setup) {
  Device{0}.make_current();
  const test::TempDir cache;
  const Program program = JitEngine{{.cache_dir = cache.path()}}.program(Source::text(graph_kernels));
  const Stream stream;
  const DirectLibrary cuda{"libcuda.so.1"};
  for (const int side : {128, 1024}) compare_loops(setup, cuda, {program, stream, side});
  for (const std::size_t count : {256, 1 << 26}) compare_memory_nodes(setup, cuda, stream, count);
  compare_windows(setup, cuda, program, stream);
  compare_compression(setup, program, stream);
}

}  // namespace kiln::bench
