#include <kiln/image.hpp>
#include <vector>

#include "support/test.hpp"

namespace kiln::test {
namespace {

static_assert(pixel<const uchar3> && pixel<float> && !pixel<double> && !pixel<uchar2> && !pixel<std::int16_t>);
static_assert(std::is_convertible_v<PitchedBuffer<float4>&, ImageOut> && std::is_convertible_v<ImageOut, ImageIn>);
static_assert(std::is_convertible_v<const PitchedBuffer<float4>&, ImageIn>);
static_assert(!std::is_convertible_v<const PitchedBuffer<float4>&, ImageOut>);
static_assert(!std::is_convertible_v<PitchedSpan<const float>, ImageOut> && !std::is_convertible_v<ImageIn, ImageOut>);
static_assert(!std::is_convertible_v<PitchedSpan<double>, ImageIn>);
static_assert(!std::is_convertible_v<std::vector<float>&, ImageIn>);

template <class... Pixel>
std::string names_of() {
  static_assert(((pixel_format_of<Pixel>.size() == sizeof(Pixel)) && ...));
  return ((to_string(pixel_format_of<Pixel>) + " ") + ...);
}

TEST_CASE("each pixel format has its type's size and name") {
  CHECK(names_of<std::uint8_t, uchar3, uchar4, std::uint16_t, ushort3, ushort4, float, float3, float4>() ==
        "uint8_t uchar3 uchar4 uint16_t ushort3 ushort4 float float3 float4 ");
}

TEST_CASE("a region keeps its image's pitch, and starts at its own first pixel") {
  std::vector<ushort3> pixels(10 * 6);
  const PitchedSpan whole{pixels.data(), {9, 6}, 10 * sizeof(ushort3)};
  const ImageIn region = ImageOut{whole.subspan({2, 3}, {5, 2})};
  CHECK(region.data == &pixels[32]);
  CHECK(region.format == PixelFormat{ChannelType::uint16, 3});
  CHECK(region.extent == Extent{5, 2});
  CHECK(region.pitch_bytes == 60);
}

}  // namespace
}  // namespace kiln::test
