#pragma once

#include <compare>
#include <cstddef>

#include "kiln/buffer.hpp"
#include "lib/math/npp/call.hpp"

namespace kiln::npp::detail {

inline constexpr std::size_t widest_window = 255;

/// Device memory with a byte of 1 for each pixel of the largest window.
const void* full_mask(const Call& call);

/// The weights of a Gaussian along one axis.
struct Gaussian {
  double sigma = 0;
  std::size_t size = 0;
  std::size_t taps = 0;       ///< At least `size`. The outer ones beyond that are 0.
  bool for_integers = false;  ///< NPP rounds those down, so the sum is a shade above 1, lest a flat area grow darker.

  auto operator<=>(const Gaussian&) const = default;
};

/// Those weights in device memory. The thread keeps the first ones for good, so that repeated calls copy nothing. Once
/// its store is full, they are written to scratch memory that lives as long as this.
class GaussianWeights {
 public:
  GaussianWeights(const Call& call, const Gaussian& gaussian);

  Address<const void> data() const noexcept { return {data_}; }

 private:
  DeviceBuffer<std::byte> scratch_;
  const void* data_ = nullptr;
};

}  // namespace kiln::npp::detail
