#pragma once

/// @file
/// The images and values that the functions of kiln/npp.hpp take.

#include <array>
#include <cstdint>
#include <type_traits>

#include "kiln/api.hpp"
#include "kiln/image.hpp"

namespace kiln::npp {

/// The pixel types that an operand may have.
enum class Pixels {
  any,           ///< All nine.
  integer,       ///< Those with 8-bit or 16-bit channels.
  not_16_bit,    ///< Those with 8-bit or `float` channels.
  gray,          ///< Those with 1 channel.
  color,         ///< Those with 3 or 4 channels.
  no_alpha,      ///< Those with 1 or 3 channels.
  integer_gray,  ///< `std::uint8_t` and `std::uint16_t`.
  gray8,         ///< Only `std::uint8_t`.
  color8,        ///< Only `uchar3`.
};

namespace detail {

/// @cond
// Each set but `any`, with its test of `type` and `channels`, and that test in words.
#define KILN_NPP_PIXEL_SETS(X)                                                                 \
  X(integer, type != ChannelType::float32, "8-bit or 16-bit channels")                         \
  X(not_16_bit, type != ChannelType::uint16, "8-bit or float channels")                        \
  X(gray, channels == 1, "1 channel")                                                          \
  X(color, channels != 1, "3 or 4 channels")                                                   \
  X(no_alpha, channels != 4, "1 or 3 channels")                                                \
  X(integer_gray, type != ChannelType::float32 && channels == 1, "uint8_t or uint16_t pixels") \
  X(gray8, type == ChannelType::uint8 && channels == 1, "uint8_t pixels")                      \
  X(color8, type == ChannelType::uint8 && channels == 3, "uchar3 pixels")

template <Pixels set, class Pixel>
constexpr void require_pixel() {
  static_assert(pixel<Pixel>, "kiln::npp: a pixel must be uint8_t, uint16_t or float, or a vector of 3 or 4 of those");
  if constexpr (pixel<Pixel>) {
    constexpr ChannelType type = pixel_format_of<Pixel>.type;
    constexpr int channels = pixel_format_of<Pixel>.channels;
#define KILN_REQUIRE(name, test, words) \
  static_assert(set != Pixels::name || (test), "kiln::npp: this image must have " words);
    KILN_NPP_PIXEL_SETS(KILN_REQUIRE)
#undef KILN_REQUIRE
  }
}

/// What a pixel of `set` must have and `format` lacks, or else null.
constexpr const char* broken_rule(Pixels set, PixelFormat format) {
  const auto [type, channels] = format;
#define KILN_REQUIRE(name, test, words) \
  if (set == Pixels::name && !(test)) return words;
  KILN_NPP_PIXEL_SETS(KILN_REQUIRE)
#undef KILN_REQUIRE
  return nullptr;
}
#undef KILN_NPP_PIXEL_SETS
/// @endcond

}  // namespace detail

/// An image whose pixel type must be in `set`. `Void` is `const void` for an input.
template <Pixels set, class Void>
struct Operand : AnyImage<Void> {
  /// Converts a PitchedSpan or a PitchedBuffer. One of another pixel type does not compile.
  template <class Image, class Pixel = kiln::detail::PixelOf<Image>>
  Operand(Image&& image) {
    detail::require_pixel<set, std::remove_const_t<Pixel>>();
    constexpr bool allows_access = std::is_const_v<Void> || !std::is_const_v<Pixel>;
    static_assert(allows_access, "kiln::npp: an output cannot be const");
    if constexpr (pixel<Pixel> && allows_access) AnyImage<Void>::operator=(image);
  }
  /// Converts an image whose pixel type is known only at run time. The call throws ArgumentError for a wrong one.
  template <class Other>
    requires std::is_convertible_v<Other*, Void*>
  Operand(const AnyImage<Other>& image) noexcept : AnyImage<Void>{image} {}
};

/// An image that is read.
template <Pixels set = Pixels::any>
using In = Operand<set, const void>;
/// An image that is written.
template <Pixels set = Pixels::any>
using Out = Operand<set, void>;

/// A number for each channel. Those past the image's channels are 0.
using Channels = std::array<double, 4>;

/// A constant pixel. For an image of integers, its numbers must be whole, and in the channels' range.
struct Value {
  /// One number for all channels.
  constexpr Value(double all = 0) noexcept : channels{all} {}
  /// One number for each channel. @{
  constexpr Value(double x, double y, double z) noexcept : channels{x, y, z}, count{3} {}
  constexpr Value(double x, double y, double z, double w) noexcept : channels{x, y, z, w}, count{4} {}
  /// @}

  Channels channels;  ///< The numbers.
  int count = 1;      ///< How many were given.
};

KILN_CHECK_LAYOUTS(Value);

}  // namespace kiln::npp
