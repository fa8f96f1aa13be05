// The libraries' calls in the body of a while node, where they can allocate nothing.
#include <cmath>
#include <complex>
#include <kiln/blas.hpp>
#include <kiln/fft.hpp>
#include <kiln/random.hpp>
#include <optional>

#include "launch/gpu.hpp"
#include "launch/loops.hpp"

namespace kiln::test {
namespace {

/// Launches a graph that runs `work` so many times. `meanwhile` is called when only its GraphExec is left.
void repeat_on_device(
    StreamRef stream, int times, const BodyWork& work, const std::function<void()>& meanwhile = [] {}) {
  static const Kernel count_down = program_of(R"cu(
#include <kiln/device/condition.cuh>
__global__ void count_down(kiln::Condition more, int* left) { more.set(--*left > 0); })cu")
                                       .kernel("count_down");
  DeviceBuffer<int> left{stream, std::vector{times}};
  const GraphExec exec{capture(stream, [&] {
    const Condition more = make_condition(stream, 1);
    capture_while(stream, more, [&](StreamRef body) {
      work(body);
      body.launch(count_down, {}, more, left);
    });
  })};
  meanwhile();
  stream.launch(exec);
  stream.synchronize();
}

TEST_CASE("cuBLAS runs in a loop, and afterwards does not use the loop's workspace") {
  NEEDS_LOOPS();
  constexpr std::size_t n = 8, depth = 20'000;
  const Stream stream, side;
  const std::vector<double> host = random_values<double>(n * depth, 1);
  const DeviceBuffer<double> a{stream, host};
  DeviceBuffer<double> c{stream, std::vector<double>(n * n)}, square{stream, 1};
  const MatrixView wide{a, {.rows = n, .columns = depth}};
  repeat_on_device(stream, 3, [&](StreamRef body) {
    blas::gemm(body, wide, wide.transposed(), MatrixView{c, {.rows = n, .columns = n}}, {.beta = 1});
    side.wait(body);
    blas::dot(side, a, a, square);
    body.wait(side);
  });
  std::vector<double> expected(n * n);
  double trace = 0;
  for (std::size_t i = 0; i < n * n; ++i) {
    for (std::size_t k = 0; k < depth; ++k) expected[i] += 3 * host[i / n * depth + k] * host[i % n * depth + k];
    if (i / n == i % n) trace += expected[i] / 3;
  }
  CHECK(c.to_vector(stream) == expected);
  CHECK(square.read(stream, 0) == trace);
  stream.device().synchronize();  // By now the workspace is freed.
  CHECK(blas::dot(side, a, a) == trace);
}

TEST_CASE("cuFFT runs in a loop") {
  NEEDS_LOOPS();
  constexpr std::size_t n = 1 << 16;
  const Stream stream;
  const std::vector<double> host = random_values<double>(n, 2);
  DeviceBuffer<std::complex<double>> signal{stream, std::vector<std::complex<double>>(host.begin(), host.end())};
  repeat_on_device(stream, 2, [&](StreamRef body) { fft::forward(body, signal, signal); });
  // Two transforms reverse a signal, and multiply it by its length.
  const std::vector result = signal.to_vector(stream);
  double error = 0;
  for (std::size_t i = 0; i < n; ++i) error = std::max(error, std::abs(result[i] / double{n} - host[(n - i) % n]));
  CHECK(error < 1e-8);
}

TEST_CASE("cuRAND gives new numbers in each turn of a loop, which keeps its generator") {
  NEEDS_LOOPS();
  const Stream stream;
  std::optional<random::Generator> looped{std::in_place, stream, random::GeneratorOptions{.seed = 7}}, direct;
  DeviceBuffer<float> got{stream, 4096}, expected{stream, 4096};
  repeat_on_device(
      stream, 3, [&](StreamRef body) { looped->uniform(body, got); },
      [&] {
        looped.reset();
        direct.emplace(stream, random::GeneratorOptions{.seed = 7});  // This drops what no graph holds.
      });
  const GraphExec once{capture(stream, [&] { direct->uniform(stream, expected); })};
  for (int i = 0; i < 3; ++i) stream.launch(once);
  CHECK(got.to_vector(stream) == expected.to_vector(stream));
}

}  // namespace
}  // namespace kiln::test
