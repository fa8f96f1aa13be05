#pragma once

// A precompiled header points into the NVRTC that made it, so it works only where NVRTC has the same address.

#include <cstdint>
#include <string>

namespace kiln::worker {

/// Loads a library for good, at the same address in every process if it can, and returns where it is.
/// Throws UnavailableError.
std::uintptr_t load_at_fixed_address(const std::string& path);

bool is_fixed_address(std::uintptr_t address);

}  // namespace kiln::worker
