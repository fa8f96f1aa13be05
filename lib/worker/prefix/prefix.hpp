#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::detail {

/// A source's leading directives, up to a point where a precompiled header may end.
struct Prefix {
  std::size_t size = 0;  ///< In bytes. It ends with a line end.
  std::size_t lines = 0;
  std::string directives{};   ///< One a line, without comments: equal for sources that can share a header.
  bool looks_beside = false;  ///< Whether an #include in it may look in the source's own folder.
};

/// At most two, the shorter first: up to the last of the leading `#include <...>` lines, which many sources share and
/// which seldom change; and up to the last #include before any code. The text must end with a line end.
std::vector<Prefix> find_prefixes(std::string_view text);

}  // namespace kiln::detail
