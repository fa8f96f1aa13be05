#pragma once

#include "lib/compile/protocol.hpp"
#include "lib/worker/nvrtc/nvrtc.hpp"

namespace kiln::worker {

/// Compiles a task's variants in one run, so that a template which several of them need is instantiated once.
/// A variant that fails, or that might have come out differently alone, is left `apart`.
detail::Reply compile_variants(const Nvrtc& nvrtc, const detail::Task& task);

}  // namespace kiln::worker
