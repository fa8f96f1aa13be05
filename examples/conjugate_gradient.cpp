// Solves Poisson's equation on a grid by conjugate gradients. One iteration mixes cuSPARSE, cuBLAS and three kernels
// that are compiled at run time. Its scalars stay on the device, where the last kernel tests them, so one launch of a
// graph iterates until the solution has converged.
#include <cmath>
#include <iostream>
#include <kiln/blas.hpp>
#include <kiln/kiln.hpp>
#include <kiln/sparse.hpp>
#include <vector>

namespace {

constexpr int side = 128;
constexpr int n = side * side;

constexpr const char* updates = R"(
  #include <kiln/device/condition.cuh>
  __global__ void advance(const double* rr, const double* pq, const double* p, const double* q, double* x, double* r,
                          int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double step = *rr / *pq;
    x[i] += step * p[i];
    r[i] -= step * q[i];
  }
  __global__ void turn(const double* rr, const double* next_rr, const double* r, double* p, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) p[i] = r[i] + *next_rr / *rr * p[i];
  }
  __global__ void decide(kiln::Condition more, const double* next_rr, double* rr, double enough, int* steps, int most) {
    *rr = *next_rr;
    ++*steps;
    more.set(*rr > enough && *steps < most);
  })";

/// The five-point stencil, as CSR.
struct Laplacian {
  Laplacian() {
    for (int i = 0; i < n; ++i) {
      if (i >= side) add(i - side, -1);
      if (i % side > 0) add(i - 1, -1);
      add(i, 4);
      if (i % side < side - 1) add(i + 1, -1);
      if (i < n - side) add(i + side, -1);
      offsets.push_back(static_cast<int>(columns.size()));
    }
  }

  void add(int column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }

  /// |b - a x| / |b|, where b is all ones.
  double residual(const std::vector<double>& x) const {
    double sum = 0;
    for (int i = 0; i < n; ++i) {
      double rest = 1;
      for (int k = offsets[i]; k < offsets[i + 1]; ++k) rest -= values[k] * x[columns[k]];
      sum += rest * rest;
    }
    return std::sqrt(sum / n);
  }

  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> values;
};

}  // namespace

int main() try {
  using In = const double*;
  kiln::JitEngine jit;
  kiln::Program program = jit.program(kiln::Source::text(updates));
  auto advance = program.kernel<void(In, In, In, In, double*, double*, int)>("advance");
  auto turn = program.kernel<void(In, In, In, double*, int)>("turn");
  auto decide = program.kernel<void(kiln::Condition, In, double*, double, int*, int)>("decide");

  kiln::Stream stream;
  const Laplacian host;
  kiln::DeviceBuffer<int> offsets{stream, host.offsets}, columns{stream, host.columns};
  kiln::DeviceBuffer<double> values{stream, host.values};
  kiln::sparse::SpmvPlan a{stream, kiln::sparse::csr(n, n, offsets, columns, values)};

  // From x = 0, the residual r and the direction p are both b.
  kiln::DeviceBuffer<double> x{stream, n}, r{stream, n}, p{stream, n}, q{stream, n};
  kiln::DeviceBuffer<double> rr{stream, 1}, next_rr{stream, 1}, pq{stream, 1};
  kiln::DeviceBuffer<int> steps{stream, 1};
  steps.zero(stream);
  x.zero(stream);
  r.fill(stream, 1);
  p.fill(stream, 1);
  kiln::blas::dot(stream, r, r, rr);

  constexpr double tolerance = 1e-10;
  const kiln::GraphExec solve{kiln::capture(stream, [&] {
    const kiln::Condition more = kiln::make_condition(stream, 1);
    kiln::capture_while(stream, more, [&](kiln::StreamRef body) {
      kiln::sparse::spmv(body, a, p, q);
      kiln::blas::dot(body, p, q, pq);
      body.launch(advance, kiln::over(n), rr, pq, p, q, x, r, n);
      kiln::blas::dot(body, r, r, next_rr);
      body.launch(turn, kiln::over(n), rr, next_rr, r, p, n);
      body.launch(decide, {}, more, next_rr, rr, tolerance * tolerance * n, steps, 2000);
    });
  })};
  stream.launch(solve);

  // The host checks the solution with its own arithmetic.
  const int iterations = steps.read(stream, 0);
  const double residual = host.residual(x.to_vector(stream));
  std::cout << n << " unknowns, " << iterations << " iterations, relative residual " << residual << '\n';
  return residual < 1e-9 ? 0 : 1;
} catch (const kiln::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
