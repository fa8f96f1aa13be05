#include "lib/worker/prefix/vocabulary.hpp"

#include <algorithm>
#include <cstring>

#include "cache/digest.hpp"
#include "lib/base/cpp_text.hpp"

namespace kiln::detail {
namespace {

std::uint32_t short_hash(std::string_view word) { return static_cast<std::uint32_t>(cache::digest_of(word).low); }

}  // namespace

void Vocabulary::add(const std::vector<std::string_view>& words) {
  for (const std::string_view word : words) hashes_.push_back(short_hash(word));
  std::ranges::sort(hashes_);
  hashes_.erase(std::unique(hashes_.begin(), hashes_.end()), hashes_.end());
}

bool Vocabulary::has(std::string_view word) const { return std::ranges::binary_search(hashes_, short_hash(word)); }

// A name is aligned to 8 bytes, follows a 64-bit one, and ends with a zero byte.
Vocabulary Vocabulary::of_header(std::string_view header) {
  std::vector<std::string_view> words;
  for (std::size_t at = sizeof(std::uint64_t); at < header.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t before = 0;
    std::memcpy(&before, header.data() + at - sizeof before, sizeof before);
    if (before != 1 || !is_identifier_char(header[at])) continue;
    const std::string_view rest = header.substr(at, longest_word + 1);
    const auto end = std::ranges::find_if_not(rest, is_identifier_char);
    if (end != rest.end() && *end == '\0') words.emplace_back(rest.begin(), end);
  }
  Vocabulary vocabulary;
  vocabulary.add(words);
  return vocabulary;
}

}  // namespace kiln::detail
