#pragma once

#include <cstddef>

namespace kiln::worker {

/// The address space that NVRTC is told to reserve for a precompiled header. Only what is used costs memory.
inline constexpr std::size_t pch_heap_size = std::size_t{4} << 30;

}  // namespace kiln::worker
