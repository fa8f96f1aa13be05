#pragma once

#include <compare>
#include <cstddef>

#include "kiln/buffer.hpp"
#include "lib/math/npp/call.hpp"

namespace kiln::npp::detail {

/// The weights of a Gaussian along one axis.
struct Gaussian {
  double sigma = 0;
  std::size_t size = 0;
  std::size_t taps = 0;       ///< At least `size`. The outer ones beyond that are 0.
  bool for_integers = false;  ///< NPP rounds those down, so the sum is a shade above 1, lest a flat area grow darker.

  auto operator<=>(const Gaussian&) const = default;
};

/// Device memory with numbers that kiln computes for a call. The thread keeps the first ones for good, so that repeated
/// calls copy nothing. Once its store is full, they are written to scratch memory that lives as long as this.
class Constants {
 public:
  static Constants weights(const Call& call, const Gaussian& gaussian) { return {call, gaussian}; }
  /// `count` bytes that are not 0.
  static Constants full_mask(const Call& call, std::size_t count) { return {call, {.taps = (count + 3) / 4}}; }

  Address<const void> data() const noexcept { return {data_}; }

 private:
  /// A `sigma` of 0 stands for a mask of `taps` words.
  Constants(const Call& call, const Gaussian& what);

  DeviceBuffer<std::byte> scratch_;
  const void* data_ = nullptr;
};

}  // namespace kiln::npp::detail
