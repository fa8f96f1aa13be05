#include "lib/worker/dialect/host_macros.hpp"

#include "support/test.hpp"

namespace kiln::detail {
namespace {

std::string macro_tests_in(std::string_view text) {
  std::vector<MacroTest> found;
  find_host_macro_tests("a.h", text, found);
  std::string all;
  for (const MacroTest& test : found) all += test.macro + ":" + std::to_string(test.line) + " ";
  return all;
}

TEST_CASE("each form of conditional counts as a test of a host macro, once for each macro") {
  CHECK(macro_tests_in("#ifndef __GNUC__\n#elif __GNUC__ > 4 && defined(__linux__)\n#endif") ==
        "__GNUC__:1 __linux__:2 ");
  CHECK(macro_tests_in("/* a\nb */ #  if A || \\\r\n __x86_64__\n#endif\n#ifdef __NVCC__") ==
        "__x86_64__:2 __NVCC__:5 ");
  CHECK(macro_tests_in("int a = 1'0; char c = '\"', *s = \"/*\\\"\"; // /*\n#if __GNUC__") == "__GNUC__:2 ");
  CHECK(macro_tests_in("#endif\n#else\n#\n#if\n#elif __GNUC__") == "__GNUC__:5 ");
}

TEST_CASE("comments, strings, other directives and longer names are no test of a host macro") {
  for (const char* text :
       {"#if A // __GNUC__", "/*\n#if __GNUC__\n*/", "// \\\n#if __GNUC__", "#define A __GNUC__",
        "auto s = R\"x(\n)\"\n#if __GNUC__\n)x\";", "#if MY__GNUC__", "/* __GNUC__", "R\" __GNUC__"}) {
    CHECK_MESSAGE(macro_tests_in(text) == "", text);
  }
}

TEST_CASE("a test of a host macro does not count where NVRTC is allowed for, or no CUDA compiler goes") {
  for (const char* text :
       {"#if defined(__GNUC__) || defined(__CUDACC_RTC__)", "#ifndef __CUDACC_RTC__\n#if __GNUC__",
        "#if defined(__CUDACC__)\n#elif defined(__GNUC__)", "#ifdef __CUDA_ARCH__\n#else\n#ifdef __GNUC__",
        "#if !defined(__CUDACC__)\n#if __GNUC__\n#else\n#if __linux__", "#if 0\n#if __GNUC__"}) {
    CHECK_MESSAGE(macro_tests_in(text) == "", text);
  }
  for (const char* text :
       {"#if 0\n#else\n#if __GNUC__", "#ifdef __CUDACC__\n\n#if __GNUC__",
        "#ifndef __CUDACC_RTC__\n#endif\n#if __GNUC__", "#if __CUDA_ARCH__ > 800\n#else\n#if __GNUC__"}) {
    CHECK_MESSAGE(macro_tests_in(text) == "__GNUC__:3 ", text);
  }
}

}  // namespace
}  // namespace kiln::detail
