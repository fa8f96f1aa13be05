// Under nvcc the type traits, std::min and std::max need no #include, and libraries such as CUTLASS count on that.
// They cost next to nothing once <cuda/std/type_traits> has been read, so the worker has that header include this one.
#pragma once

#if defined(__KILN_PRELUDE) && __cplusplus >= 201703L

#include <__kiln/min_max.h>

namespace __kiln::__unasked {
#include <__kiln/traits.inc>
}

// A name that a source declares in std itself hides the one that comes by this directive.
namespace std {
using namespace ::__kiln::__unasked;
}

#endif
