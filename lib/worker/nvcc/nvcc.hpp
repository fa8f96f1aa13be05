#pragma once

#include "lib/compile/protocol.hpp"
#include "lib/compile/target.hpp"
#include "lib/worker/nvrtc/nvrtc_pass.hpp"

namespace kiln::worker {

/// Compiles the task's device code with nvcc, watched as NVRTC is.
/// Throws UnavailableError if nvcc or GCC is missing, and ArgumentError for a flag that it cannot be given.
Pass run_nvcc(const detail::Task& task, const detail::Target& target);

}  // namespace kiln::worker
