// The benchmark's CUTLASS kernels. Their parameters are plain values, so this file needs no CUTLASS header.
#include <array>
#include <cstdint>

#include "launch/gpu.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

#define NEEDS_CUTLASS() SKIP_UNLESS(has_cutlass(), "needs CUTLASS")
#define NEEDS_SM_80() SKIP_UNLESS(std::stoi(Device{0}.arch().substr(3)) >= 80, "needs sm_80 or later")

namespace kiln::test {
namespace {

std::filesystem::path cutlass_folder() { return repository_path("KILN_TEST_CUTLASS", KILN_CUTLASS_DIR); }

bool has_cutlass() {
  return !cutlass_folder().empty() && std::filesystem::exists(cutlass_folder() / "cutlass/cutlass.h");
}

Source cutlass_source(const std::string& file) {
  return Source::file(path_from_env("KILN_TEST_WORKLOADS", "../../../bench/workloads") / file,
                      {.include_dirs = {cutlass_folder()}});
}

/// Returns the log.
std::string compile_by_nvrtc(const std::string& file, Options options) {
  options.backend = Backend::nvrtc;
  const Artifact artifact = JitEngine{}.compile(cutlass_source(file), options);
  CHECK(artifact.backend() == Backend::nvrtc);
  REQUIRE(artifact.kernels().size() == 1);
  CHECK(artifact.kernels().front().lowered == artifact.instantiations().at(0).lowered);
  return artifact.log();
}

/// Compiles the names one after another for the GPU, and loads the last.
Kernel third_variant(const std::string& file, const std::array<std::string, 3>& names) {
  const TempDir cache;
  const JitEngine jit{{.cache_dir = cache.path()}};
  const Source source = cutlass_source(file);
  jit.compile(source, {.names = {names[0]}});
  jit.compile(source, {.names = {names[1]}});
  const Program program = jit.program(source, {.names = {names[2]}});
  const Artifact artifact = program.artifact();
  CHECK(artifact.backend() == Backend::nvrtc);
  CHECK(artifact.provenance().pch == PchUse::used);
  return program.kernel(names[2]);
}

/// Random float16 numbers, as their bits and as their values. Each is a multiple of 1/32 below 4, so a few hundred
/// products add up exactly in a `float`, in any order.
struct RandomHalves {
  RandomHalves(std::size_t count, unsigned seed) {
    std::mt19937 random{seed};
    for (std::size_t i = 0; i < count; ++i) {
      const unsigned sign = random() % 2;
      const unsigned exponent = random() % 3;
      const unsigned fraction = random() % 16;
      bits.push_back(static_cast<std::uint16_t>(sign << 15 | (14 + exponent) << 10 | fraction << 6));
      values.push_back(static_cast<float>((16 + fraction) << exponent) / (sign == 0 ? 32.F : -32.F));
    }
  }

  std::vector<std::uint16_t> bits;
  std::vector<float> values;
};

std::size_t count_differences(const std::vector<float>& found, const std::vector<float>& expected) {
  REQUIRE(found.size() == expected.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < found.size(); ++i) count += found[i] != expected[i] ? 1 : 0;
  return count;
}

TEST_CASE("NVRTC takes a CuTe kernel with no flag and no warning") {
  NEEDS_CUTLASS();
  CHECK(compile_by_nvrtc("cute_copy.cu", {.arch = "sm_80", .names = {"tiled_copy<64>"}}) == "");
}

TEST_CASE("NVRTC takes CUTLASS's sm_80 GEMM with no flag and no warning") {
  NEEDS_CUTLASS();
  CHECK(compile_by_nvrtc("cutlass_gemm.cu", {.arch = "sm_80", .names = {"gemm<64>"}}) == "");
}

TEST_CASE("NVRTC takes CUTLASS's sm_90 collective GEMM with no flag") {
  NEEDS_GPU();  // Only to keep half a minute of compiling from small machines.
  NEEDS_CUTLASS();
  // The log is not empty: CuTe has an unused variable.
  compile_by_nvrtc("collective_gemm.cu", {.arch = "sm_90a", .names = {"cutlass::device_kernel<Variant<1>::Kernel>"}});
}

TEST_CASE("on a GPU a CUTLASS GEMM that reused its prefix agrees with the CPU") {
  NEEDS_GPU();
  NEEDS_CUTLASS();
  NEEDS_SM_80();
  // No extent is a whole number of tiles, and four stages need more shared memory than a kernel gets unasked.
  constexpr int m = 301;
  constexpr int n = 204;
  constexpr int k = 328;
  constexpr float alpha = 2;
  constexpr float beta = -3;
  const LaunchConfig config{.grid = {(m + 127) / 128, (n + 127) / 128}, .block = 128, .shared_memory = 4 * 16384};
  const Kernel kernel = third_variant("cutlass_gemm.cu", {"gemm<64>", "gemm<128>", "gemm<328, 4>"});

  const RandomHalves a{m * k, 1};
  const RandomHalves b{n * k, 2};
  const std::vector<float> c = random_values<float>(m * n, 3);
  std::vector<float> expected;
  for (int row = 0; row < m; ++row) {
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (int i = 0; i < k; ++i) sum += a.values[row * k + i] * b.values[column * k + i];
      expected.push_back(alpha * sum + beta * c[row * n + column]);
    }
  }

  const Stream stream;
  DeviceBuffer<std::uint16_t> device_a{stream, a.bits};
  DeviceBuffer<std::uint16_t> device_b{stream, b.bits};
  DeviceBuffer<float> device_c{stream, c};
  DeviceBuffer<float> device_d{stream, random_values<float>(m * n, 4)};
  stream.launch(kernel, config, m, n, alpha, device_a, device_b, beta, device_c, device_d);
  CHECK(count_differences(device_d.to_vector(stream), expected) == 0);
}

TEST_CASE("on a GPU a CuTe copy that reused its prefix moves every value, and leaves the padding") {
  NEEDS_GPU();
  NEEDS_CUTLASS();
  NEEDS_SM_80();
  constexpr int rows = 160;
  constexpr int columns = 192;
  constexpr int pitch = 204;
  const Kernel kernel = third_variant("cute_copy.cu", {"tiled_copy<64>", "tiled_copy<128>", "tiled_copy<192>"});

  const std::vector<float> from = random_values<float>(rows * columns, 1);
  std::vector<float> expected = random_values<float>(rows * pitch, 2);
  const Stream stream;
  const DeviceBuffer<float> device_from{stream, from};
  DeviceBuffer<float> device_to{stream, expected};
  stream.launch(kernel, {.grid = {rows / 32, columns / 64}, .block = 256}, rows, device_from, device_to, pitch);
  const std::vector<float> found = device_to.to_vector(stream);

  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) expected[row * pitch + column] = from[row * columns + column];
  }
  CHECK(count_differences(found, expected) == 0);
}

}  // namespace
}  // namespace kiln::test
