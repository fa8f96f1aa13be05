#include "lib/image/image.hpp"

#include <random>

#include "kiln/error.hpp"
#include "lib/image/fixed_shape.hpp"
#include "lib/image/parameter_bytes.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/test.hpp"

namespace {

using namespace kiln;
using detail::image_format;

constexpr const char* every_linkage = R"(
#include <cstdio>
namespace img { __constant__ float taps[4]; inline namespace v2 { __global__ void fill(int* p) { *p = taps[*p]; } } }
static __device__ int total;
__managed__ int last;
namespace { __device__ int calls; __global__ void hidden() { ++calls; } }
__device__ __noinline__ void report() { printf("%d", last); }
static __global__ void local() { __shared__ int s[32]; s[threadIdx.x] = total++; __syncthreads(); last = s[1]; }
extern "C" __global__ void c_name() { report(); }
)";

constexpr std::string_view small_ptx = R"(// .entry commented()
/* .version 1 */ .version 8.0
.target sm_90a, debug
.file 1 "a{.cu"
.extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
.visible .global .attribute(.managed) .align 4 .u32 first, second[2] = {1, 2}, third;
.extern .global .u32 elsewhere;
.const .align 4 .b8 _ZN6filter4tapsE[16];
.global .align 1 .b8 $str[2] = {104, 0};
.entry _Z1kPi(.param .u64 p);
.entry _Z1kPi(.param .u64 .ptr .global .align 4 p) .maxntid 64, 1, 1 { ld.global.u32 %r1, [p]; ret; }
)";

std::string compile_with_nvcc(std::vector<std::string> flags) {
  const test::TempDir dir;
  flags.insert(flags.begin(), {test::nvcc_path(), dir.write("k.cu", every_linkage), "-o", dir / "out"});
  const test::RunResult result = test::run(flags);
  REQUIRE_MESSAGE(result.exit_code == 0, result.err);
  return test::read_file(dir / "out");
}

Artifact artifact_of(std::string_view bytes) { return Artifact::from_image(std::as_bytes(std::span{bytes})); }

std::string names(const std::vector<Symbol>& symbols) {
  std::string text;
  for (const Symbol& symbol : symbols) text += symbol.name + "; ";
  return text;
}

bool is_refused(std::string_view bytes) {
  try {
    artifact_of(bytes);
    return false;
  } catch (const ArgumentError&) {
    return true;
  }
}

TEST_CASE("PTX shows its target, kernels and variables") {
  const Artifact artifact = artifact_of(small_ptx);
  CHECK(artifact.format() == Format::ptx);
  CHECK(artifact.arch() == "sm_90a");
  CHECK(names(artifact.kernels()) == "k(int*); ");
  CHECK(names(artifact.variables()) == "filter::taps; first; second; third; ");
}

TEST_CASE("a kernel's __block_size__ is read from its cubin and from its PTX") {
  NEEDS_NVCC();
  SKIP_UNLESS(!test::contains(test::run({test::nvcc_path(), "--version"}).out, "release 12."), "needs CUDA 13");
  const test::TempDir dir;
  const std::string source = dir.write("k.cu", R"(extern "C" {
__global__ void __block_size__((32, 2, 1), (2, 1, 1)) sized(int* p) { *p = 1; }
__global__ void __cluster_dims__(2, 1, 1) __launch_bounds__(64) sized_not(int* p) { *p = 2; }
})");
  for (const auto& [flag, read] :
       {std::pair{"-cubin", &detail::fixed_shape_in_cubin}, std::pair{"-ptx", &detail::fixed_shape_in_ptx}}) {
    const test::RunResult result = test::run({test::nvcc_path(), flag, "-arch=sm_90", source, "-o", dir / "out"});
    REQUIRE_MESSAGE(result.exit_code == 0, result.err);
    const std::string image = test::read_file(dir / "out");
    CHECK((read(image, "sized") == detail::FixedShape{std::array{32U, 2U, 1U}, true}));
    CHECK((read(image, "sized_not") == detail::FixedShape{}));
    CHECK((read(image, "absent") == detail::FixedShape{}));
  }
}

TEST_CASE("a cubin tells where each kernel's parameters end") {
  NEEDS_NVCC();
  const test::TempDir dir;
  const std::string source = dir.write("k.cu", R"(struct Large { char bytes[5000]; };
extern "C" __global__ void none() {}
extern "C" __global__ void padded(char, double, char) {}
extern "C" __global__ void large(int*, Large) {})");
  for (const char* arch : {"-arch=sm_75", "-arch=sm_120"}) {
    REQUIRE(test::run({test::nvcc_path(), "-cubin", arch, source, "-o", dir / "out"}).exit_code == 0);
    const std::string image = test::read_file(dir / "out");
    CHECK((detail::parameter_bytes_in_cubin(image) ==
           detail::ParameterBytes{{"none", 0}, {"padded", 17}, {"large", 5008}}));
  }
}

TEST_CASE("a required block in PTX belongs to its kernel's definition, and may have fewer than three numbers") {
  constexpr std::string_view text = R"(.entry a(); .entry b() .reqntid 7 { ret; }
.func f() { ret; }
.entry a() /* .blocksareclusters */ .pragma "nounroll"; .reqntid 0x20, 4 { ret; })";
  CHECK((detail::fixed_shape_in_ptx(text, "a") == detail::FixedShape{std::array{32U, 4U, 1U}}));
  CHECK((detail::fixed_shape_in_ptx(text, "b") == detail::FixedShape{std::array{7U, 1U, 1U}}));
}

TEST_CASE("PTX may have a byte-order mark, CRLF and a closing zero byte") {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : small_ptx) text += c == '\n' ? std::string{"\r\n"} : std::string{c};
  const Artifact artifact = artifact_of(text + '\0');
  CHECK(names(artifact.kernels()) == "k(int*); ");
  CHECK(artifact.image().size() == text.size() - 3);
}

TEST_CASE("source text and broken PTX are no images") {
  for (const char* text : {"", "// .version 8.0\n__global__ void k() {}", "/* unclosed", ".versions"}) {
    CHECK_FALSE(image_format(text).has_value());
    CHECK(is_refused(text));
  }
  CHECK(is_refused(".version 8.0"));
  CHECK(is_refused(small_ptx.substr(0, small_ptx.size() - 4)));
  CHECK(image_format("!<arch>\n") == Format::archive);
  CHECK(is_refused("!<arch>\n"));
}

TEST_CASE("nvcc's cubins and PTX show symbols of every linkage by their plain names") {
  NEEDS_NVCC();
  using Flags = std::vector<std::string>;
  for (const Flags& flags : {Flags{"-arch=sm_90a", "-cubin"}, Flags{"-arch=sm_100", "-cubin", "-rdc=true"},
                             Flags{"-arch=sm_80", "-ptx", "-rdc=true"}}) {
    CAPTURE(flags[0]);
    const Artifact artifact = artifact_of(compile_with_nvcc(flags));
    CHECK("-arch=" + artifact.arch() == flags[0]);
    CHECK(names(artifact.kernels()) == "(anonymous namespace)::hidden(); c_name; img::v2::fill(int*); local(); ");
    CHECK(names(artifact.variables()) == "(anonymous namespace)::calls; img::taps; last; total; ");
  }
  CHECK(image_format(compile_with_nvcc({"-arch=sm_90", "-dc"})) == Format::object);
}

TEST_CASE("a cubin or fatbin that is cut short is refused") {
  NEEDS_NVCC();
  for (const std::string kind : {"cubin", "fatbin"}) {
    const std::string image = compile_with_nvcc({"-arch=sm_90", "-" + kind});
    CHECK(to_string(artifact_of(image).format()) == kind);
    std::size_t accepted = 0;
    for (std::size_t size = 0; size < image.size(); size += 7) accepted += !is_refused(image.substr(0, size));
    CHECK(accepted == 0);
  }
}

TEST_CASE("a cubin with damaged bytes is read or refused, and nothing worse") {
  NEEDS_NVCC();
  const std::string image = compile_with_nvcc({"-arch=sm_90", "-cubin"});
  std::mt19937 random{1};
  for (int trial = 0; trial < 2000; ++trial) {
    std::string damaged = image;
    for (int i = 0; i < 20; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    CHECK_NOTHROW(is_refused(damaged));
  }
}

}  // namespace
