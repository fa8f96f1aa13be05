#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "lib/compile/protocol.hpp"
#include "lib/worker/observe/reading.hpp"

namespace kiln::worker {

/// What can be told from the includes that the source and the user's headers begin with. It takes milliseconds, where
/// NVRTC may parse CUB for a second before it comes to `#include <iostream>`.
struct Survey {
  std::string missing{};  ///< NVRTC's error for a header that it is sure to want and not to find; or nothing.
  /// For each root that holds one of the headers, the first line of the source that leads to it.
  std::map<std::uint32_t, std::uint32_t> first_lines{};
  Reading reading{};
};

/// Headers with the `ignored` contents count for no root.
Survey survey(const detail::Task& task, std::set<cache::Digest> ignored);

}  // namespace kiln::worker
