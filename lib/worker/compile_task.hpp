#pragma once

#include "lib/compile/protocol.hpp"
#include "lib/worker/route.hpp"

namespace kiln::worker {

/// These throw ArgumentError for a target or a flag that the compiler does not know.
detail::Reply compile(const Nvrtc& nvrtc, const detail::Task& task);
detail::Reply forecast(const Nvrtc& nvrtc, const detail::Task& task);

detail::Target target_of(const Nvrtc& nvrtc, const detail::Task& task);
detail::Reply reply_for(const Nvrtc& nvrtc, const detail::Task& task, const detail::Target& target, Attempt attempt);

}  // namespace kiln::worker
