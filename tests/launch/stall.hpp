#pragma once

#include <chrono>
#include <kiln/stream.hpp>
#include <thread>

namespace kiln::test {

/// Holds the stream up, so that whatever is not ordered after its next work gets ahead of that.
inline void stall(StreamRef stream) {
  stream.call_host([] { std::this_thread::sleep_for(std::chrono::milliseconds{50}); });
}

}  // namespace kiln::test
