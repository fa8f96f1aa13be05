#include <dlfcn.h>

#include <future>
#include <thread>

#include "operand.hpp"

// Only for its version and types: the library is found at run time.
#include <cublas_v2.h>

namespace kiln::test {
namespace {

TEST_CASE("threads work at once, each switching between streams") {
  NEEDS_GPU();
  const auto work = [] {
    const Stream streams[2];
    const Operand a{streams[0], DataType::float64, 24, 600};
    const Operand x{streams[0], DataType::float64, 1, 50000};
    const Operand c[] = {{streams[0], DataType::float64, 24, 24}, {streams[1], DataType::float64, 24, 24}};
    const Operand sums[] = {{streams[0], DataType::float64, 1, 1}, {streams[1], DataType::float64, 1, 1}};
    const Operand b{streams[0], DataType::float64, a.host().transposed()};
    streams[0].synchronize();
    for (int i = 0; i < 40; ++i) {
      blas::gemm(streams[i % 2], a.in(), b.in(), c[i % 2].out(), {.beta = 1});
      blas::dot(streams[i % 2], x.vector(), x.vector(), sums[i % 2].vector());
      blas::matmul(streams[i % 2], a.in(), b.in(), c[i % 2].out(), {.beta = 1});
    }
    double error = 0;
    for (int i = 0; i < 2; ++i) {
      error += c[i].error(40.0 * a.host() * b.host() + c[i].host()) + sums[i].error(x.host() * x.host().transposed());
    }
    return error;
  };
  std::vector<std::future<double>> errors;
  while (errors.size() < 4) errors.push_back(std::async(std::launch::async, work));
  for (std::future<double>& error : errors) CHECK(error.get() < 1);
}

TEST_CASE("lists of products that wait in a busy stream each keep their own addresses") {
  NEEDS_GPU();
  const Stream stream;
  constexpr std::size_t size = 2048;
  DeviceBuffer<float> large{stream, 2 * size * size};
  large.zero(stream);
  const MatrixView<float> in{large.subspan(0, size * size), {size, size}};
  const MatrixView<float> out{large.subspan(size * size), {size, size}};
  const Operand a{stream, DataType::float64, 8, 8};
  std::vector<Operand> b;
  std::vector<Operand> c;
  while (b.size() < 60) {
    b.emplace_back(stream, DataType::float64, 8, 8);
    c.emplace_back(stream, DataType::float64, 8, 8);
  }
  for (std::size_t i = 0; i < b.size(); i += 2) {
    blas::gemm(stream, in, in, out);
    blas::gemm_batched(stream, std::vector{a.in(), a.in()}, std::vector{b[i].in(), b[i + 1].in()},
                       std::vector{c[i].out(), c[i + 1].out()});
  }
  for (std::size_t i = 0; i < b.size(); ++i) CHECK(c[i].error(a.host() * b[i].host()) < 1);
}

// Where there is no spare handle, this also creates one inside the capture.
void capture_first_calls() {
  const Stream stream;
  const DataType type = DataType::complex64;
  const Operand a{stream, type, solvable_values(type, 40), {Layout::column_major, true}};
  const Operand b{stream, type, 40, 9, {Layout::row_major}};
  const Operand c{stream, type, 40, 9};
  const Operand x{stream, type, 1, 40};
  const Operand y{stream, type, 1, 40};
  const Operand factor{stream, type, 1, 1};
  DeviceBuffer<float> real{stream, std::vector{1.f, -4.f, 2.f}};
  DeviceBuffer<std::int64_t> index{stream, 1};
  const auto record = [&] {
    blas::iamax(stream, real, index);
    blas::gemm(stream, a.in(), b.in(), c.out());
    blas::matmul(stream, a.in(), b.in(), c.out(), {.beta = 1});
    blas::trsm(stream, a.in(), c.out());
    blas::dotc(stream, x.vector(), x.vector(), factor.vector());
    blas::axpy(stream, factor.vector(), x.vector(), y.vector());
    blas::gemv(stream, a.in(), x.vector(), y.vector(), {.beta = 1});
    CHECK_THROWS_WITH(blas::nrm2(stream, real),
                      "nrm2: a graph cannot return a value to the host; pass a result in device memory");
  };
  const GraphExec graph{capture(stream, record, {.mode = CaptureMode::global})};
  CHECK(y.error(y.host()) == 0);

  stream.launch(graph);
  CHECK(index.read(stream, 0) == 1);
  real.write(stream, 2, 5);
  stream.launch(graph);
  CHECK(index.read(stream, 0) == 2);
  CHECK(y.error(2.0 * (x.host() * x.host().adjoint() * x.host() + x.host() * a.host().transposed()) + y.host()) < 1);
  blas::trmm(stream, a.in(), c.in(), c.out());
  CHECK(c.error(2.0 * a.host() * b.host()) < 1);
}

TEST_CASE("a thread's first calls can be captured, and a replay reads the memory anew") {
  NEEDS_GPU();
  std::async(std::launch::async, capture_first_calls).get();
}

TEST_CASE("a call works from a destructor that runs after the thread's own state has gone") {
  NEEDS_GPU();
  const Stream stream;
  const DeviceBuffer<float> x{stream, std::vector{3.f, 4.f}};
  std::vector<float> results;
  const auto call = [&](void* = nullptr) { results.push_back(blas::dot(stream, x, x)); };
  std::thread{[&] {
    thread_local const std::shared_ptr<void> made_first{nullptr, call};
    call();
  }}.join();
  CHECK(results == std::vector{25.f, 25.f});
}

TEST_CASE("the native handle is on the stream, and its modes do not reach kiln's calls") {
  NEEDS_GPU();
  const Stream stream;
  cublasHandle_t handle = blas::native_handle(stream);
  void* library = dlopen(("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  REQUIRE(library != nullptr);
  cudaStream_t set = nullptr;
  reinterpret_cast<decltype(&cublasGetStream)>(dlsym(library, "cublasGetStream_v2"))(handle, &set);
  CHECK(set == stream.native());
  reinterpret_cast<decltype(&cublasSetPointerMode)>(dlsym(library, "cublasSetPointerMode_v2"))(
      handle, CUBLAS_POINTER_MODE_DEVICE);
  const DeviceBuffer<float> x{stream, std::vector{3.f, 4.f}};
  CHECK(blas::dot(stream, x, x) == 25);
  CHECK(blas::asum(StreamRef{}, x) == 7);
}

}  // namespace
}  // namespace kiln::test
