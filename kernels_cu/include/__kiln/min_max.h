// std::min and std::max. libcu++'s would bring its iterators, which are slow to parse.
#pragma once

namespace __kiln {

struct __less {
  template <class _Tp, class _Up>
  __host__ __device__ constexpr bool operator()(const _Tp& __a, const _Up& __b) const {
    return __a < __b;
  }
};

namespace __unasked {

template <class _Tp, class _Less>
__host__ __device__ constexpr const _Tp& min(const _Tp& __a, const _Tp& __b, _Less __is_less) {
  return __is_less(__b, __a) ? __b : __a;
}
template <class _Tp, class _Less>
__host__ __device__ constexpr const _Tp& max(const _Tp& __a, const _Tp& __b, _Less __is_less) {
  return __is_less(__a, __b) ? __b : __a;
}
template <class _Tp>
__host__ __device__ constexpr const _Tp& min(const _Tp& __a, const _Tp& __b) {
  return __b < __a ? __b : __a;
}
template <class _Tp>
__host__ __device__ constexpr const _Tp& max(const _Tp& __a, const _Tp& __b) {
  return __a < __b ? __b : __a;
}

template <class _Tp, class _Less = __less>
__host__ __device__ constexpr _Tp min(::std::initializer_list<_Tp> __list, _Less __is_less = {}) {
  const _Tp* __least = __list.begin();
  for (const _Tp* __at = __least + 1; __at < __list.end(); ++__at) {
    if (__is_less(*__at, *__least)) __least = __at;
  }
  return *__least;
}
template <class _Tp, class _Less = __less>
__host__ __device__ constexpr _Tp max(::std::initializer_list<_Tp> __list, _Less __is_less = {}) {
  const _Tp* __greatest = __list.begin();
  for (const _Tp* __at = __greatest + 1; __at < __list.end(); ++__at) {
    if (__is_less(*__greatest, *__at)) __greatest = __at;
  }
  return *__greatest;
}

}  // namespace __unasked
}  // namespace __kiln
