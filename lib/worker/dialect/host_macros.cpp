#include "lib/worker/dialect/host_macros.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "lib/base/cpp_text.hpp"
#include "lib/base/format.hpp"

namespace kiln::detail {
namespace {

using Words = std::span<const std::string_view>;

constexpr auto host_macros = std::to_array<std::string_view>({"__GNUC__", "__GNUG__", "__GLIBC__", "__GLIBCXX__",
                                                              "__linux__", "__linux", "__unix__", "__unix", "__ELF__",
                                                              "__x86_64__", "__x86_64", "__amd64__", "__NVCC__"});

// Gives each directive as one line without comments or the insides of strings.
class DirectiveReader {
 public:
  explicit DirectiveReader(std::string_view text) : rest_{text} {}

  /// Where the last directive began.
  std::uint32_t line() const noexcept { return start_; }

  /// What follows the '#'.
  std::optional<std::string> next() {
    while (!rest_.empty()) {
      const std::string text = logical_line();
      if (trim(text).starts_with('#')) return std::string{trim(text).substr(1)};
    }
    return std::nullopt;
  }

 private:
  std::string logical_line() {
    std::string text;
    while (!rest_.empty() && rest_[0] != '\n') {
      if (at_splice()) {
        skip_through("\n");
      } else if (rest_.starts_with("/*")) {
        skip(2);
        skip_through("*/");
        text += ' ';
      } else if (rest_.starts_with("R\"")) {
        skip_through(format("){}\"", rest_.substr(2, rest_.find('(') - 2)));
      } else if (rest_.starts_with("//")) {
        skip_in_line('\n');
      } else if (rest_[0] == '"' || (rest_[0] == '\'' && (text.empty() || !is_identifier_char(text.back())))) {
        skip_in_line(rest_[0]);
      } else {
        if (rest_[0] == '#' && trim(text).empty()) start_ = line_;
        text += rest_[0];
        skip(1);
      }
    }
    skip(1);
    return text;
  }

  bool at_splice() const { return rest_.starts_with("\\\n") || rest_.starts_with("\\\r\n"); }

  void skip_in_line(char closing) {
    for (skip(1); !rest_.empty() && rest_[0] != '\n';) {
      const char c = rest_[0];
      skip(at_splice() ? rest_.find('\n') + 1 : c == '\\' && closing != '\n' ? 2 : 1);
      if (c == closing) return;
    }
  }

  void skip_through(std::string_view end) { skip(std::min(rest_.find(end), rest_.size()) + end.size()); }

  void skip(std::size_t count) {
    const std::string_view skipped = rest_.substr(0, count);
    line_ += static_cast<std::uint32_t>(std::ranges::count(skipped, '\n'));
    rest_.remove_prefix(skipped.size());
  }

  std::string_view rest_;
  std::uint32_t line_ = 1;
  std::uint32_t start_ = 1;
};

// The value of a condition that is one test, and the same for every compile of device code.
std::optional<bool> fixed_value(Words directive) {
  bool negated = directive[0].ends_with("ndef");
  std::optional<bool> value;
  for (const std::string_view word : directive.subspan(1)) {
    if (word == "defined" || word == "(" || word == ")") continue;
    if (value) return std::nullopt;
    if (word == "!") {
      negated = !negated;
    } else if (word == "__CUDACC__" || word == "__CUDA_ARCH__" || word == "0") {
      value = (word != "0") != negated;
    } else {
      return std::nullopt;
    }
  }
  return value;
}

// An #if and its branches.
struct Conditional {
  bool settled = false;  ///< No later branch matters.
  bool quiet = false;    ///< The current one does not.
};

}  // namespace

void find_host_macro_tests(std::string_view file, std::string_view text, std::vector<MacroTest>& found) {
  if (std::ranges::none_of(host_macros, [&](std::string_view macro) { return text.find(macro) != text.npos; })) return;
  std::vector<Conditional> open{{}};
  DirectiveReader reader{text};
  while (const auto line = reader.next()) {
    const std::vector<std::string_view> words = tokenise(*line);
    if (words.empty()) continue;
    if (words[0] == "endif" && open.size() > 1) open.pop_back();
    if (words[0] == "else") open.back().quiet = open.back().settled;
    if (words[0].starts_with("if")) {
      open.push_back({.settled = open.back().quiet});
    } else if (!words[0].starts_with("elif")) {
      continue;
    }

    Conditional& current = open.back();
    current.settled |= std::ranges::count(words, "__CUDACC_RTC__") > 0;
    const std::optional<bool> value = fixed_value(words);
    current.quiet = current.settled || value == false;
    current.settled |= value == true;
    if (current.quiet) continue;
    for (const std::string_view word : words) {
      if (std::ranges::count(host_macros, word) > 0 && std::ranges::count(found, word, &MacroTest::macro) == 0) {
        found.push_back({std::string{word}, std::string{file}, reader.line()});
      }
    }
  }
}

std::string warning_for(const MacroTest& test) {
  return format(
      "{}({}): warning: {} is defined under nvcc but not under NVRTC, so this may take another branch. Test "
      "__CUDACC_RTC__ here too, or use the back end nvcc\n",
      test.file, test.line, test.macro);
}

}  // namespace kiln::detail
