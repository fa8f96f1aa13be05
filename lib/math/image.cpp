#include "lib/math/image.hpp"

#include <array>
#include <cstdint>

#include "kiln/error.hpp"
#include "lib/base/format.hpp"
#include "lib/math/operands.hpp"

namespace kiln {

std::string to_string(PixelFormat format) {
  constexpr std::array alone{"uint8_t", "uint16_t", "float"};
  constexpr std::array stems{"uchar", "ushort", "float"};
  const auto type = static_cast<std::size_t>(format.type);
  return format.channels == 1 ? alone.at(type) : detail::format("{}{}", stems.at(type), format.channels);
}

namespace detail {

std::string size_text(Extent extent) { return format("{}x{}", extent.width, extent.height); }

std::string image_text(const ImageIn& image) {
  return format("{} {}", size_text(image.extent), to_string(image.format));
}

void require_image(std::string_view operation, std::string_view name, const ImageIn& image) {
  const auto [type, channels] = image.format;
  if (type < ChannelType::uint8 || type > ChannelType::float32 || (channels != 1 && channels != 3 && channels != 4)) {
    throw ArgumentError{format("{}: {} has {} channels of type {}, which is no PixelFormat", operation, name, channels,
                               static_cast<int>(type))};
  }
  if (image.extent.depth != 1) {
    throw ArgumentError{format("{}: {} has {} slices, but an image has one", operation, name, image.extent.depth)};
  }
  const std::size_t channel = PixelFormat{image.format.type, 1}.size();
  if (((reinterpret_cast<std::uintptr_t>(image.data) | image.pitch_bytes) & (channel - 1)) != 0) {
    throw ArgumentError{format("{}: {} is {}, so its address and its pitch of {} bytes must be multiples of {}",
                               operation, name, image_text(image), image.pitch_bytes, channel)};
  }
  as_int(image.pitch_bytes, operation, "the pitch in bytes");
  as_int(image.extent.height, operation, "the height");
  as_int(image.extent.width, operation, "the width");
}

}  // namespace detail
}  // namespace kiln
