#pragma once

// kiln has the compilers look for files that never exist, and learns from the look-up how far they have come.

#include <string>
#include <string_view>

#include "lib/base/format.hpp"

namespace kiln::detail {

/// Followed by `start`, by `doubt`, or by the number of a cut.
inline constexpr std::string_view probe_dir = "/kiln-probe/";

inline std::string probe(std::string_view name) {
  return format("#if __has_include(\"{}{}\")\n#endif\n", probe_dir, name);
}

}  // namespace kiln::detail
