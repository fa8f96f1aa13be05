#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "lib/base/thread_value.hpp"
#include "lib/launch/driver/context.hpp"

namespace kiln::detail {

/// The calling thread's own `State` for the scope's context: a library's handle, with whatever is cached beside it.
/// A thread that ends leaves its states to the next, and none is ever destroyed, as the libraries may go first at exit.
/// `State` is default-constructed with the context current, outside any capture.
template <class State>
State& per_thread(const ContextScope& scope) {
  struct Spare {
    std::mutex mutex;
    std::multimap<unsigned long long, State*> states;
  };
  static Spare& spare = *new Spare;

  struct Own {
    Own() = default;
    Own(Own&&) noexcept = default;
    Own& operator=(Own&&) noexcept = default;
    ~Own() {
      const std::lock_guard lock{spare.mutex};
      spare.states.insert(states.begin(), states.end());
    }
    std::vector<std::pair<unsigned long long, State*>> states;
  };
  Own& own = thread_value<Own>();

  const unsigned long long context = scope.id();
  for (const auto& [id, state] : own.states) {
    if (id == context) return *state;
  }
  std::unique_lock lock{spare.mutex};
  const auto left = spare.states.extract(context);
  lock.unlock();
  const OutsideCapture outside;
  return *own.states.emplace_back(context, left ? left.mapped() : new State).second;
}

}  // namespace kiln::detail
