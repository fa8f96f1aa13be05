// What a source can use under nvcc with no #include. Every compile reads this, so it holds only what is cheap to parse.
// If a source declares one of these names in its own way, it is compiled again with predefined.h alone.
// A macro that is not reserved gives way to a -D of its name. Files in this folder include each other by the search
// path, which is all that NVRTC has with --no-source-include.
#pragma once

#define __KILN_PRELUDE 1

#include <__kiln/float_model.h>
#include <__kiln/limits.h>
#include <__kiln/math.h>
#include <__kiln/predefined.h>

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ssize_t;

namespace std {
using ::free;
using ::malloc;
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
}  // namespace std

// Programmatic dependent launch. As templates, they give way to those of cuda_device_runtime_api.h.
template <int = 0>
__device__ __forceinline__ void cudaGridDependencySynchronize() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}
template <int = 0>
__device__ __forceinline__ void cudaTriggerProgrammaticLaunchCompletion() {
  asm volatile("griddepcontrol.launch_dependents;");
}

// Conditional nodes. The driver supplies the function.
typedef unsigned long long cudaGraphConditionalHandle;
extern "C" __device__ void cudaGraphSetConditional(cudaGraphConditionalHandle, unsigned int);

// As wide as a pointer, as g++'s is.
#undef NULL
#define NULL 0L

#ifndef offsetof
#define offsetof(type, ...) __builtin_offsetof(type, __VA_ARGS__)
#endif
#ifndef EXIT_SUCCESS
#define EXIT_SUCCESS 0
#endif
#ifndef EXIT_FAILURE
#define EXIT_FAILURE 1
#endif
#ifndef RAND_MAX
#define RAND_MAX 2147483647
#endif

#ifndef LITTLE_ENDIAN
#define LITTLE_ENDIAN __LITTLE_ENDIAN
#endif
#ifndef BIG_ENDIAN
#define BIG_ENDIAN __BIG_ENDIAN
#endif
#ifndef BYTE_ORDER
#define BYTE_ORDER __BYTE_ORDER
#endif

// clang-format off
#define __asm asm
#define __asm__ asm
#define __alignof(x) alignof(x)
#define __const const
#define __const__ const
#define __decltype decltype
#define __extension__
#define __signed signed
#define __signed__ signed
#define __volatile volatile
// clang-format on

namespace __kiln {
template <class _Tp>
struct __referred {
  typedef _Tp __type;
};
template <class _Tp>
struct __referred<_Tp&> : __referred<_Tp> {};
template <class _Tp>
struct __referred<_Tp&&> : __referred<_Tp> {};
template <class _Tp>
using __referred_t = typename __referred<_Tp>::__type;
}  // namespace __kiln

#define __typeof__(...) ::__kiln::__referred_t<decltype((__VA_ARGS__))>
#define __typeof(...) __typeof__(__VA_ARGS__)

#define __builtin_offsetof(type, ...) ((::size_t)__INTADDR__(&((type*)0)->__VA_ARGS__))
#define __builtin_huge_val() HUGE_VAL
#define __builtin_huge_valf() HUGE_VALF
#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 8  // Its libcu++ needs these.
#define __builtin_nan(payload) __builtin_bit_cast(double, 0x7ff8000000000000)
#define __builtin_nanf(payload) NAN
#define __builtin_nans(payload) __builtin_bit_cast(double, 0x7ff4000000000000)
#define __builtin_nansf(payload) __builtin_bit_cast(float, 0x7fa00000)
#endif
#define __builtin_inf() HUGE_VAL
#define __builtin_inff() HUGE_VALF
#define __builtin_memcpy(...) ::memcpy(__VA_ARGS__)
#define __builtin_memset(...) ::memset(__VA_ARGS__)
