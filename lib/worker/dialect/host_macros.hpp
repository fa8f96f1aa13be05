#pragma once

// Some macros are defined under nvcc, by it or by its host compiler, and cannot be under NVRTC. A file that tests one
// compiles to other code with no error, so it gets a warning.

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace kiln::detail {

struct MacroTest {
  std::string macro{};
  std::string file{};  ///< As the compiler names it.
  std::uint32_t line = 0;

  static auto fields(auto& self) { return std::tie(self.macro, self.file, self.line); }
};

/// Adds the first test in `text` of each such macro that `found` lacks. A test does not count if the file allows for
/// NVRTC there, or if it is in a branch that no CUDA compiler takes.
void find_host_macro_tests(std::string_view file, std::string_view text, std::vector<MacroTest>& found);

/// A line of a compiler's log.
std::string warning_for(const MacroTest& test);

}  // namespace kiln::detail
