#pragma once

// NVRTC gives a few spellings another meaning than nvcc does, with no warning. So they are looked for in the text. One
// file may define the macro that another uses, so the files give clues, which are judged together.

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "kiln/diagnostic.hpp"

namespace kiln::detail {

struct Clue {
  enum class Kind : std::uint8_t {
    letter_in_prefixed,     ///< `U"é"`, or `'é'`. NVRTC takes each byte for a letter.
    escape_in_plain,        ///< `"\u00e9"`. NVRTC encodes it in Latin-1.
    letter_in_plain,        ///< `"é"`, which is right unless it is joined to a prefix.
    prefix,                 ///< `U""`, or `U##`.
    attribute_after_brace,  ///< `} __align__(16) name;`. NVRTC applies it to the name, and not to the type.
    word_after_brace,       ///< `} WORD name;`
    layout_macro,           ///< `#define WORD __align__(16)`
  };

  Kind kind{};
  std::string word{};
  std::string file{};  ///< As the compiler names it.
  std::uint32_t line = 0;

  static auto fields(auto& self) { return std::tie(self.kind, self.word, self.file, self.line); }
};

/// Adds the first clue in `text` of each kind and word that `found` lacks. Branches that NVRTC never takes give none.
void find_clues(std::string_view file, std::string_view text, std::vector<Clue>& found);

/// The places that NVRTC may have misread. Each message says what to write.
std::vector<Diagnostic> find_misreadings(const std::vector<Clue>& clues);

}  // namespace kiln::detail
