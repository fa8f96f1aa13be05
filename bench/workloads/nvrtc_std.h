// What CUTLASS's collective builders use of the standard library without including it. Only plain NVRTC is given this.
#pragma once

namespace std {

template <class...>
using void_t = void;

template <class T>
inline constexpr bool is_pointer_v = false;
template <class T>
inline constexpr bool is_pointer_v<T*> = true;

template <class T>
constexpr const T& max(const T& a, const T& b) {
  return a < b ? b : a;
}

}  // namespace std
