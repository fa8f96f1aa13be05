#include "lib/worker/dialect/lexer.hpp"

#include <algorithm>
#include <string>

#include "lib/base/cpp_text.hpp"

namespace kiln::detail {
namespace {

std::size_t splice_length(std::string_view text) {
  if (text.starts_with("\\\n")) return 2;
  return text.starts_with("\\\r\n") ? 3 : 0;
}

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  return std::min(text.find(end, from), text.size()) + end.size();
}

// From the quote or slash at `at` through `closing`, or else up to the end of the line.
std::size_t length_in_line(std::string_view text, std::size_t at, char closing) {
  for (++at; at < text.size() && text[at] != '\n';) {
    if (text[at] == closing) return at + 1;
    const std::size_t escape = text[at] == '\\' && closing != '\n' ? 2 : 1;
    at += std::max(escape, splice_length(text.substr(at)));
  }
  return at;
}

std::size_t word_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && (is_identifier_char(text[length]) || (is_digit(text[0]) && text[length] == '\''))) {
    ++length;
  }
  return length;
}

}  // namespace

std::optional<Lexeme> Lexer::next() {
  const bool starts_line = skip_blanks() || !started_;
  started_ = true;
  if (rest_.empty()) return std::nullopt;
  const std::uint32_t line = line_;
  const std::string_view word = rest_.substr(0, word_length(rest_));
  const char after = word.size() < rest_.size() ? rest_[word.size()] : ' ';

  Lexeme::Kind kind = Lexeme::Kind::literal;
  std::size_t length = 0;
  if (after == '"' && is_any_of(word, {"R", "LR", "uR", "UR", "u8R"})) {
    const std::string_view opening = rest_.substr(word.size() + 1);
    length = length_through(rest_, ")" + std::string{opening.substr(0, opening.find('('))} + "\"", word.size());
  } else if ((after == '"' || after == '\'') && is_any_of(word, {"", "L", "u", "U", "u8"})) {
    length = length_in_line(rest_, word.size(), after);
  } else {
    kind = word.empty() ? Lexeme::Kind::other : Lexeme::Kind::word;
    length = std::max<std::size_t>(word.size(), 1);
  }
  return Lexeme{kind, take(length), line, starts_line};
}

bool Lexer::skip_blanks() {
  bool ended_line = false;
  while (!rest_.empty()) {
    if (is_space(rest_[0])) {
      if (take(1) != "\n") continue;
      ended_line = true;
      line_start_ = rest_;
      line_number_ = line_;
    } else if (const std::size_t splice = splice_length(rest_)) {
      take(splice);
    } else if (rest_.starts_with("/*")) {
      take(length_through(rest_, "*/", 2));
    } else if (rest_.starts_with("//")) {
      take(length_in_line(rest_, 0, '\n'));
    } else {
      break;
    }
  }
  return ended_line;
}

std::string_view Lexer::take(std::size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  line_ += static_cast<std::uint32_t>(std::ranges::count(taken, '\n'));
  rest_.remove_prefix(taken.size());
  return taken;
}

}  // namespace kiln::detail
