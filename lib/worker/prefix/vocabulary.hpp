#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace kiln::detail {

/// A set of words, kept as short hashes. It may hold a word that was never added, but never lacks one that was.
class Vocabulary {
 public:
  void add(const std::vector<std::string_view>& words);
  bool has(std::string_view word) const;

  /// Every identifier that NVRTC looked up while it made this precompiled header, pasted ones too. They are read from
  /// the header's symbol table, whose layout is not documented; so check that it has the canary.
  static Vocabulary of_header(std::string_view header);

  /// A prefix ends by pasting this together.
  static constexpr std::string_view canary = "__kiln_canary";
  /// Longer words are not looked for in a header.
  static constexpr std::size_t longest_word = 96;

  static auto fields(auto& self) { return std::tie(self.hashes_); }

 private:
  std::vector<std::uint32_t> hashes_;  // Sorted.
};

}  // namespace kiln::detail
