#pragma once

#include <chrono>
#include <kiln/stream.hpp>
#include <thread>

namespace kiln::test {

/// The driver lets go of a graph's objects on a thread of its own, and kiln destroys them in a later wait.
template <class Predicate>
bool holds_after_waits(StreamRef stream, Predicate holds) {
  for (int attempt = 0; attempt < 10'000 && !holds(); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    stream.synchronize();
  }
  return holds();
}

}  // namespace kiln::test
