#pragma once

// With --expt-relaxed-constexpr, device code may call a constexpr host function. If that in turn calls an ordinary host
// function, nvcc leaves the call out and says nothing: `std::sort` loses its `memmove`, and `std::complex` its product.

#include <string>
#include <string_view>

namespace kiln::worker {

/// The first such function in the device code that nvcc's front end writes as C; or nothing.
std::string dropped_call(std::string_view device_code);

}  // namespace kiln::worker
