#pragma once

#include "lib/compile/protocol.hpp"
#include "lib/worker/nvrtc/nvrtc.hpp"

namespace kiln::worker {

/// Throws ArgumentError for a target or a flag that the compiler does not know.
detail::Reply compile(const Nvrtc& nvrtc, const detail::Task& task);

}  // namespace kiln::worker
