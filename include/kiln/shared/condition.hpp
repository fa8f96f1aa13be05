#pragma once

/// @file
/// The value by which kernels steer a graph.

#include "kiln/shared/host_device.hpp"

#ifdef __CUDACC_RTC__
// The driver supplies it when the module is loaded, so nothing need be linked.
extern "C" __device__ void cudaGraphSetConditional(unsigned long long handle, unsigned value);
#endif

namespace kiln {

/// A number in a graph, which kernels set and one conditional node reads. Pass it to a kernel as an argument.
/// It comes from `make_condition`, and means nothing outside its graph.
class Condition {
 public:
  /// Views a `cudaGraphConditionalHandle` or `CUgraphConditionalHandle`.
  KILN_HOST_DEVICE explicit Condition(unsigned long long handle) noexcept : handle_{handle} {}

  /// The `CUgraphConditionalHandle`.
  KILN_HOST_DEVICE unsigned long long native() const noexcept { return handle_; }

#ifdef __CUDACC__
  /// Sets the number. Only one thread at a time may call this, in a kernel that the condition's graph runs.
  __device__ void set(unsigned value) const { cudaGraphSetConditional(handle_, value); }
#endif

 private:
  unsigned long long handle_;
};

}  // namespace kiln
