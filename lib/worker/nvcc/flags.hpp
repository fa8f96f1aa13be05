#pragma once

#include <string>
#include <vector>

#include "lib/compile/recipe.hpp"

namespace kiln::worker {

/// A recipe's flags as nvcc takes them, without those that only NVRTC knows.
/// Throws ArgumentError for one that it cannot be given.
std::vector<std::string> nvcc_flags(const detail::Recipe& recipe);

}  // namespace kiln::worker
