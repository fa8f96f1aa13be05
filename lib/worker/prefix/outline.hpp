#pragma once

// A prefix is the start of a source that other sources share. The outline says where one may end, and what it holds.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail {

/// The start of a line.
struct Position {
  std::size_t offset = 0;
  std::uint32_t line = 1;      ///< In the text.
  std::uint32_t presumed = 1;  ///< As #line directives have it.
  std::string_view name{};     ///< The string literal of the last #line that gave one.

  /// A #line directive that leads here. `unit` is the source's name.
  std::string directive(std::string_view unit) const;
};

/// A directive, a whole conditional or a run of code, at the top level of a source.
struct Piece {
  enum class Kind {
    macros,  ///< Only defines, undefines and asks whether something is defined.
    include,
    other,
  };

  Kind kind = Kind::other;
  Position start{};
  std::string_view lines{};
  std::string_view tokens{};              ///< Its lines from the first token to the last.
  bool placed = false;                    ///< Whether its file name and line numbers can reach the code or the log.
  bool is_guard = false;                  ///< The #define of a guard around the rest of the source.
  std::vector<std::string_view> names{};  ///< The macros that a piece of the first kind sets or tests.
  std::string_view header{};              ///< What a lone #include names, with its quotes or brackets.
};

/// A point where a prefix may end: outside every bracket and every conditional, but for a guard.
struct Cut {
  std::size_t pieces = 0;  ///< How many come before it.
  Position at{};
  bool follows_include = false;
  bool in_guard = false;
};

struct Outline {
  std::vector<Piece> pieces{};  ///< Without #line directives, and without a guard's #ifndef and #endif.
  std::vector<Cut> cuts{};      ///< In order, and at most 32.
  std::size_t end = 0;          ///< Where a guard's #endif begins; or else the text's size.
  std::uint32_t stuck_at = 0;   ///< The line that ended the outline early; or 0.
};

/// The result refers to `text`, which must end with a line end. It takes any bytes, and linear time.
Outline outline_of(std::string_view text);

/// What keeps a header from being compiled twice.
enum class Guard {
  once,     ///< A `#pragma once` that is sure to be obeyed.
  macro,    ///< An #ifndef around all of it.
  unknown,  ///< Nothing, or something that only a preprocessor could tell.
};

Guard guard_of(std::string_view text);

/// The headers that `text` is sure to include before its first code, as pieces. `is_defined` is asked about a guard.
std::vector<Piece> leading_includes(std::string_view text, const std::function<bool(std::string_view)>& is_defined);

}  // namespace kiln::detail
