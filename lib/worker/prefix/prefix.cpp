#include "lib/worker/prefix/prefix.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

namespace kiln::detail {
namespace {

// Reads a source as the preprocessor does, a logical line at a time, for as long as that is simple.
class LineReader {
 public:
  explicit LineReader(std::string_view text) : text_{text} {}

  std::size_t position() const noexcept { return at_; }

  /// The next line, spliced, with each run of blanks and comments as one space; empty for a blank one.
  /// Nothing at the end, at code, and at whatever would take a whole lexer to get right.
  std::optional<std::string> next() {
    std::string line;
    while (const char c = take()) {
      if (c == '\n') {
        if (line.ends_with(' ')) line.pop_back();
        return line;
      }
      if (c == ' ' || c == '\t' || (c == '\r' && peek() == '\n') || (c == '/' && skip_comment())) {
        if (!line.empty() && !line.ends_with(' ')) line += ' ';
        continue;
      }
      if (c == '\r' || c == '\\' || (line.empty() && c != '#') || (c == '"' && line.ends_with('R'))) break;
      const bool header_name = c == '<' && (line.ends_with("include") || line.ends_with("include "));
      line += c;
      if ((c == '"' || c == '\'' || header_name) && !copy_through(header_name ? '>' : c, line)) break;
    }
    return std::nullopt;
  }

 private:
  char peek() {
    while (text_.substr(at_).starts_with("\\\n") || text_.substr(at_).starts_with("\\\r\n")) {
      at_ = text_.find('\n', at_) + 1;
    }
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  char take() {
    const char c = peek();
    if (c != '\0') ++at_;
    return c;
  }

  // After a '/'.
  bool skip_comment() {
    if (peek() == '/') {
      while (peek() != '\n' && peek() != '\r' && peek() != '\0') take();
      return true;
    }
    if (peek() != '*') return false;
    take();
    for (char c = take(); c != '\0' && (c != '*' || peek() != '/');) c = take();
    take();
    return true;
  }

  bool copy_through(char end, std::string& line) {
    for (char c = take(); c != '\0' && c != '\n'; c = take()) {
      line += c;
      if (c == end) return true;
      if (c == '\\') line += take();
    }
    return false;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

struct Directive {
  std::string_view name;
  std::string_view operand;
};

Directive split(std::string_view line) {
  const auto skip_space = [](std::string_view text) { return text.substr(text.starts_with(' ') ? 1 : 0); };
  line = skip_space(line.substr(1));
  const std::size_t end = std::min(line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"), line.size());
  return {line.substr(0, end), skip_space(line.substr(end))};
}

// These renumber lines, depend on their own position, or steer precompiled headers themselves.
bool ends_prefix(const Directive& directive) {
  const auto mentions = [&](std::string_view word) { return directive.operand.find(word) != std::string_view::npos; };
  return directive.name.empty() || directive.name == "line" || mentions("__BASE_FILE__") ||
         (directive.name != "define" && mentions("__LINE__")) ||
         (directive.name == "pragma" && (mentions("hdrstop") || mentions("no_pch")));
}

}  // namespace

std::vector<Prefix> find_prefixes(std::string_view text) {
  LineReader reader{text};
  Prefix current;
  Prefix shared;
  Prefix whole;
  int depth = 0;
  bool included = false;
  std::size_t shared_directives = 0;
  std::size_t whole_directives = 0;
  while (const auto line = reader.next()) {
    if (line->empty()) continue;
    const Directive directive = split(*line);
    if (ends_prefix(directive)) break;
    if (directive.name.starts_with("if")) ++depth;
    if (directive.name == "endif" && --depth < 0) break;
    const bool is_include = directive.name.starts_with("include");
    included = included || is_include;
    if ((is_include && !directive.operand.starts_with('<')) || line->find("__has_include") != std::string::npos) {
      current.looks_beside = true;
    }
    current.directives += *line + '\n';
    if (depth > 0 || !included) continue;

    included = false;
    whole = {.size = reader.position(), .looks_beside = current.looks_beside};
    whole_directives = current.directives.size();
    if (!current.looks_beside) {
      shared = whole;
      shared_directives = whole_directives;
    }
  }

  std::vector<Prefix> prefixes;
  const auto add = [&](Prefix prefix, std::size_t directives) {
    prefix.directives = current.directives.substr(0, directives);
    prefix.lines = static_cast<std::size_t>(std::ranges::count(text.substr(0, prefix.size), '\n'));
    prefixes.push_back(std::move(prefix));
  };
  if (shared.size > 0) add(shared, shared_directives);
  if (whole.size > shared.size) add(whole, whole_directives);
  return prefixes;
}

}  // namespace kiln::detail
