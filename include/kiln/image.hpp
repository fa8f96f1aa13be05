#pragma once

/// @file
/// Images, which are two-dimensional pitched views of pixels. A region of interest is a `subspan`.

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "kiln/api.hpp"
#include "kiln/extent.hpp"
#include "kiln/pitched_buffer.hpp"
#include "kiln/pitched_span.hpp"
#include "kiln/vector_types.hpp"

namespace kiln {

/// The type of each channel of a pixel.
enum class ChannelType { uint8, uint16, float32 };

/// A pixel's type, as a value.
struct PixelFormat {
  ChannelType type = ChannelType::uint8;  ///< The type of each channel.
  int channels = 1;                       ///< 1, 3 or 4.

  /// The size of a pixel, in bytes.
  constexpr std::size_t size() const noexcept {
    return static_cast<std::size_t>(channels) << static_cast<unsigned>(type);
  }

  friend bool operator==(PixelFormat, PixelFormat) = default;
};

/// The name of the pixel's C++ type, such as "uchar3".
KILN_API std::string to_string(PixelFormat format);

namespace detail {

template <class T>
struct PixelTraits;

/// @cond
#define KILN_PIXEL(Pixel, Part, part_type, count)                       \
  template <>                                                           \
  struct PixelTraits<Pixel> {                                           \
    using Channel = Part;                                               \
    static constexpr PixelFormat format{ChannelType::part_type, count}; \
  };
#define KILN_PIXELS(Part, stem, part_type) \
  KILN_PIXEL(Part, Part, part_type, 1)     \
  KILN_PIXEL(stem##3, Part, part_type, 3)  \
  KILN_PIXEL(stem##4, Part, part_type, 4)
KILN_PIXELS(std::uint8_t, uchar, uint8)
KILN_PIXELS(std::uint16_t, ushort, uint16)
KILN_PIXELS(float, float, float32)
#undef KILN_PIXELS
#undef KILN_PIXEL
/// @endcond

template <class T>
PitchedSpan<T> pitched_view(PitchedSpan<T> span) noexcept {
  return span;
}
template <class T>
PitchedSpan<T> pitched_view(PitchedBuffer<T>& buffer) {
  return buffer.span();
}
template <class T>
PitchedSpan<const T> pitched_view(const PitchedBuffer<T>& buffer) {
  return buffer.span();
}

/// The element of a PitchedSpan or a PitchedBuffer, which is const if it cannot be written.
template <class Image>
using PixelOf = typename decltype(pitched_view(std::declval<Image&>()))::element_type;

}  // namespace detail

/// A type that images are made of, whether const or not: `std::uint8_t`, `uchar3`, `uchar4`, `std::uint16_t`,
/// `ushort3`, `ushort4`, `float`, `float3` or `float4`.
template <class T>
concept pixel = requires { detail::PixelTraits<std::remove_const_t<T>>::format; };

/// The PixelFormat of `T`.
template <pixel T>
inline constexpr PixelFormat pixel_format_of = detail::PixelTraits<std::remove_const_t<T>>::format;

/// An image with its pixel type as a value. `Void` is `const void` for an input.
template <class Void>
struct AnyImage {
  AnyImage() = default;
  /// Converts a PitchedSpan or a PitchedBuffer of pixels, or an output to an input. @{
  template <class Image, pixel T = detail::PixelOf<Image>>
    requires std::is_convertible_v<T*, Void*>
  AnyImage(Image&& image)
      : data{image.data()}, format{pixel_format_of<T>}, extent{image.extent()}, pitch_bytes{image.pitch_bytes()} {}
  template <class Other>
    requires std::is_same_v<const Other, Void>
  AnyImage(const AnyImage<Other>& out) noexcept
      : data{out.data}, format{out.format}, extent{out.extent}, pitch_bytes{out.pitch_bytes} {}
  /// @}

  Void* data = nullptr;         ///< The device address of the first pixel.
  PixelFormat format{};         ///< The type of a pixel.
  Extent extent{};              ///< The width and the height, in pixels.
  std::size_t pitch_bytes = 0;  ///< The step from one row to the next.
};

/// An image that is read.
using ImageIn = AnyImage<const void>;
/// An image that is written.
using ImageOut = AnyImage<void>;

KILN_CHECK_LAYOUTS(PixelFormat, AnyImage<void>);

}  // namespace kiln
