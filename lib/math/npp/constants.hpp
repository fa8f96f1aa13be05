#pragma once

#include <cstddef>

#include "kiln/buffer.hpp"
#include "lib/math/npp/call.hpp"

namespace kiln::npp::detail {

/// Device memory with numbers that kiln computes for a call. The thread keeps the first ones for good, so that repeated
/// calls copy nothing. Once its store is full, they are written to scratch memory that lives as long as this.
class Constants {
 public:
  /// `count` floats that sum to 1.
  static Constants gaussian(const Call& call, double sigma, std::size_t count) { return {call, sigma, count}; }
  /// `count` bytes that are not 0.
  static Constants full_mask(const Call& call, std::size_t count) { return {call, 0, (count + 3) / 4}; }

  Address<const void> data() const noexcept { return {data_}; }

 private:
  Constants(const Call& call, double sigma, std::size_t words);

  DeviceBuffer<std::byte> scratch_;
  const void* data_ = nullptr;
};

}  // namespace kiln::npp::detail
