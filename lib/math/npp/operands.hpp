#pragma once

#include <string_view>

#include "kiln/npp.hpp"
#include "lib/base/format.hpp"
#include "lib/math/image.hpp"
#include "lib/math/npp/table.hpp"

// Checks of operands, and their forms as NPP's arguments. Each refusal is an ArgumentError that begins with the
// operation's name, and none needs a GPU.
namespace kiln::npp::detail {

using kiln::detail::format;
using kiln::detail::size_text;

/// An image that has passed the checks that every operation makes. Its sizes fit an `int`.
class Plane {
 public:
  /// `name` is the parameter's.
  Plane(std::string_view called_for, std::string_view called, const ImageIn& view, Pixels set = Pixels::any);
  template <Pixels set, class Void>
  Plane(std::string_view called_for, std::string_view called, const Operand<set, Void>& view)
      : Plane{called_for, called, view, set} {}
  /// Labels pass for `float` pixels, which have their size.
  Plane(std::string_view called_for, PitchedSpan<std::uint32_t> labels);

  /// Such as "640x480 uchar3".
  std::string text() const;

  /// NPP declares some inputs without `const`.
  Address<void> data(Offset at = {}) const noexcept {
    return {static_cast<std::byte*>(const_cast<void*>(image.data)) + at.y * image.pitch_bytes + at.x * pixels().size()};
  }
  /// One channel of the first pixel.
  Address<void> channel(int index) const noexcept {
    return {static_cast<std::byte*>(data()) + static_cast<std::size_t>(index) * flat_pixels().size()};
  }
  int step() const noexcept { return static_cast<int>(image.pitch_bytes); }
  NppiSize size() const noexcept {
    return {static_cast<int>(image.extent.width), static_cast<int>(image.extent.height)};
  }
  NppiRect rectangle() const noexcept { return {0, 0, size().width, size().height}; }
  PixelFormat pixels() const noexcept { return image.format; }
  std::size_t channels() const noexcept { return static_cast<std::size_t>(pixels().channels); }
  std::size_t row_bytes() const noexcept { return image.extent.width * pixels().size(); }
  bool empty() const noexcept { return image.extent.size() == 0; }
  bool is_float() const noexcept { return pixels().type == ChannelType::float32; }

  /// An operation that treats all channels alike sees them as the pixels of a wider grey image. @{
  PixelFormat flat_pixels() const noexcept { return {pixels().type, 1}; }
  NppiSize flat_size() const noexcept { return {size().width * pixels().channels, size().height}; }
  /// @}

  std::string_view operation;
  std::string_view name;
  ImageIn image;

 private:
  void check(Pixels set) const;

  bool holds_labels_ = false;
};

/// An operand in device memory that is no image.
struct Memory {
  Memory(std::string_view called, const void* start, std::size_t size) : name{called}, data{start}, bytes{size} {}
  template <class T>
  Memory(std::string_view called, DeviceSpan<T> span) : Memory{called, span.data(), span.size_bytes()} {}

  std::string_view name;
  const void* data;
  std::size_t bytes;
};

/// Throws "add: a is 3x4 uchar3 and b is 5x6 float, but <rule>".
[[noreturn]] void refuse(const Plane& a, const Plane& b, std::string_view rule);
/// Throws "add: a is 3x4 uchar3, but <rule>".
[[noreturn]] void refuse(const Plane& a, std::string_view rule);

inline void require_same_size(const Plane& a, const Plane& b) {
  if (a.image.extent != b.image.extent) refuse(a, b, "they must have one size");
}
inline void require_same_pixels(const Plane& a, const Plane& b) {
  if (a.pixels() != b.pixels()) refuse(a, b, "they must have one type of pixel");
}

/// `part` must fit into `whole` at that place.
void require_inside(const Plane& part, Offset at, const Plane& whole);

/// No byte may belong to both. Regions that lie side by side in one image pass. @{
void require_apart(const Plane& in, const Plane& out);
void require_apart(const Memory& in, const Plane& out);
void require_apart(const Plane& in, const Memory& out);
void require_apart(std::string_view operation, const Memory& in, const Memory& out);
/// @}
/// The same, but the two may also be exactly the same pixels. Their sizes must be equal.
void require_same_or_apart(const Plane& in, const Plane& out);
/// All the checks for an output whose pixels each depend only on the input's pixel at the same place.
void require_pointwise(const Plane& in, const Plane& out);

/// The largest value of an integer channel, and 1 for `float`.
double full_scale(ChannelType type);
/// `value` as a pixel of `image`. `name` is the parameter's.
PerChannel<double> pixel_of(const Plane& image, std::string_view name, const Value& value);

/// Throws "sum: in is 3x4 uchar3, but result has 2 elements where it needs 3".
void require_count(const Plane& image, std::string_view name, std::size_t count, std::size_t needed);

/// A dense image in scratch memory that lives as long as this.
class ScratchImage {
 public:
  ScratchImage(StreamRef stream, Extent extent, PixelFormat pixels);
  ImageOut view;

 private:
  DeviceBuffer<std::byte> memory_;
};

/// Queues a copy between images of one size and one size of pixel, unless they are the same.
void copy_pixels(StreamRef stream, const Plane& from, const Plane& to);

}  // namespace kiln::npp::detail
