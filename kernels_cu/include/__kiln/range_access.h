// The part of <iterator> that comes with every container's header.
#pragma once

#include <cuda/std/iterator>

#include <initializer_list>

namespace std {
using ::cuda::std::advance;
using ::cuda::std::data;
using ::cuda::std::distance;
using ::cuda::std::empty;
using ::cuda::std::iterator_traits;
using ::cuda::std::next;
using ::cuda::std::prev;
using ::cuda::std::rbegin;
using ::cuda::std::rend;
using ::cuda::std::reverse_iterator;
using ::cuda::std::size;
#if __cplusplus >= 202002L
using ::cuda::std::ssize;
#endif

// libcu++'s are objects, which no look-up by argument finds and no source can overload.
#define __KILN_END(name, offset)                                                                    \
  template <class _Range>                                                                           \
  __host__ __device__ constexpr auto name(_Range& __range) -> decltype(__range.name()) {            \
    return __range.name();                                                                          \
  }                                                                                                 \
  template <class _Range>                                                                           \
  __host__ __device__ constexpr auto name(const _Range& __range) -> decltype(__range.name()) {      \
    return __range.name();                                                                          \
  }                                                                                                 \
  template <class _Tp, size_t _Np>                                                                  \
  __host__ __device__ constexpr _Tp* name(_Tp(&__items)[_Np]) noexcept {                            \
    return __items + offset;                                                                        \
  }                                                                                                 \
  template <class _Range>                                                                           \
  __host__ __device__ constexpr auto c##name(const _Range& __range)->decltype(std::name(__range)) { \
    return std::name(__range);                                                                      \
  }
__KILN_END(begin, 0) __KILN_END(end, _Np)
#undef __KILN_END
}  // namespace std
