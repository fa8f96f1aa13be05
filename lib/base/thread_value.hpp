#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace kiln::detail {

/// The calling thread's one `T`. A plain `thread_local` is destroyed before `atexit` handlers and the destructors of
/// thread keys run, and those may still call kiln. So the end of the thread only empties this one.
template <class T>
T& thread_value() noexcept {
  struct Empty {
    void operator()(T* value) const noexcept { std::exchange(*value, T{}); }
  };
  alignas(T) thread_local std::array<std::byte, sizeof(T)> room;
  thread_local T* const value = new (room.data()) T;
  thread_local const std::unique_ptr<T, Empty> emptier{value};
  return *value;
}

}  // namespace kiln::detail
