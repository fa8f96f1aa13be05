#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln::detail {

struct Lexeme {
  enum class Kind { word, literal, other };

  Kind kind = Kind::other;
  std::string_view text{};  ///< A literal's has its prefix and quotes. Anything else but a word is one character.
  std::uint32_t line = 0;
  bool starts_line = false;  ///< After splicing.
};

/// Splits source text into words, literals and other characters, and passes over comments. It takes any bytes.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_{text}, line_start_{text} {}

  std::optional<Lexeme> next();

  /// The text from the start of the latest lexeme's line, which no comment or splice spans; and that line's number.
  std::string_view line_start() const noexcept { return line_start_; }
  std::uint32_t line_number() const noexcept { return line_number_; }

 private:
  /// Whether a line ended.
  bool skip_blanks();
  std::string_view take(std::size_t count);

  std::string_view rest_;
  std::string_view line_start_;
  std::uint32_t line_ = 1;
  std::uint32_t line_number_ = 1;
  bool started_ = false;
};

}  // namespace kiln::detail
