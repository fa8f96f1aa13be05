// None of these needs a GPU, since the operands are checked first.
#include <cmath>
#include <set>

#include "pictures.hpp"

#define REFUSED(call, message) CHECK_CONTAINS(thrown<ArgumentError>([&] { npp::call; }), message)

namespace kiln::test {
namespace {

using std::uint16_t;
using std::uint8_t;

constexpr StreamRef unused;

/// Nothing reads these addresses. Each `slot` is apart from the others.
template <class T>
PitchedSpan<T> image_at(std::uintptr_t slot, Extent extent = {6, 4}, std::size_t pitch = 256) {
  return {reinterpret_cast<T*>(slot << 32), extent, pitch};
}
template <class T>
DeviceSpan<T> vector_of(std::size_t count) {
  return {image_at<T>(9).data(), count};
}

TEST_CASE("mismatched sizes and pixel types are both named") {
  const auto rgb = image_at<uchar3>(1), other = image_at<uchar3>(2), small = image_at<uchar3>(3, {5, 4});
  const auto floats = image_at<float>(4);
  const auto gray = image_at<uint8_t>(5);
  REFUSED(add(unused, rgb, small, other), "npp::add: a is 6x4 uchar3 and b is 5x4 uchar3, but they must have one size");
  REFUSED(add(unused, rgb, other, floats),
          "a is 6x4 uchar3 and out is 6x4 float, but they must have one type of pixel");
  REFUSED(divide(unused, rgb, 2, small), "a is 6x4 uchar3 and out is 5x4 uchar3");
  REFUSED(compare(unused, small, npp::Comparison::less, 1, gray), "a is 5x4 uchar3 and mask is 6x4 uint8_t");
  REFUSED(convert(unused, rgb, floats),
          "in is 6x4 uchar3 and out is 6x4 float, but they must have one number of channels");
  REFUSED(to_gray(unused, rgb, floats), "they must have one type of channel");
  REFUSED(box_filter(unused, rgb, small), "in is 6x4 uchar3 and out is 5x4 uchar3");
  REFUSED(resize(unused, rgb, floats), "npp::resize: in is 6x4 uchar3 and out is 6x4 float");
  REFUSED(min_max(unused, rgb, other), "result is 6x4 uchar3, but it must be 2x1");
  REFUSED(label(unused, gray, image_at<std::uint32_t>(6, {4, 6})), "in is 6x4 uint8_t and labels is 4x6, but");
  REFUSED(canny(unused, ImageIn{floats}, gray), "npp::canny: in is 6x4 float, but it must have uint8_t pixels");
}

TEST_CASE("a view that NPP cannot address is refused") {
  const auto out = image_at<float>(2);
  REFUSED(convert(unused, image_at<float>(1, {6, 4, 2}), out), "in has 2 slices");
  REFUSED(convert(unused, image_at<float>(1, {6, 4}, 26), out), "pitch of 26 bytes must be multiples of 4");
  REFUSED(sum(unused, image_at<float4>(1, {6, 4}, 100)), "pitch of 100 bytes must be multiples of 16");
  REFUSED(sum(unused, image_at<float>(1, {6, 2049}, 1 << 20)), "it spans 2 GiB or more");
  REFUSED(sum(unused, image_at<float>(1, {6, 65536})), "it must have at most 65535 rows");
  REFUSED(sum(unused, image_at<float>(1, {0, 4})), "in is 0x4 float, but it must have a pixel");
  REFUSED(resize(unused, image_at<float>(1, {0, 4}), out), "an empty image has no pixels to give");
}

TEST_CASE("a pixel format or a size that would overflow is refused") {
  ImageOut image = image_at<float>(1);
  for (const int channels : {0, 2, 400}) {
    image.format.channels = channels;
    REFUSED(add(unused, image, 1, image), "which is no PixelFormat");
  }
  image.format = {ChannelType{3}, 1};
  REFUSED(sum(unused, image), "1 channels of type 3");
  image = image_at<float>(1);
  image.extent.width = std::size_t{1} << 62;
  REFUSED(sum(unused, image), "the width");
  REFUSED(compress_labels(unused, image_at<std::uint32_t>(1, {23170, 23170}, 92680)), "at most 268,000,000 pixels");
  REFUSED(compress_labels(unused, image_at<std::uint32_t>(1, {30000, 30000}, 120000)), "labels is 30000x30000, but");
  const auto wide = [](int slot) { return image_at<float>(slot, {271000, 2}, 1 << 21); };
  REFUSED(median_filter(unused, wide(1), wide(2), {.size = {63, 63}}), "too wide for a median of 63x63");
}

TEST_CASE("weights, tables and results may not overlap an image") {
  // The vectors lie where this image does.
  const auto there = image_at<uint8_t>(9), other = image_at<uint8_t>(1);
  const DeviceSpan<int> apart{image_at<int>(2).data(), 3};
  REFUSED(convolve(unused, other, vector_of<float>(9), there), "out overlaps weights");
  REFUSED(erode(unused, other, there, {.mask = vector_of<uint8_t>(9)}), "out overlaps the mask");
  REFUSED(look_up(unused, other, vector_of<uint8_t>(256), there), "out overlaps table");
  REFUSED(look_up_linear(unused, other, apart, vector_of<int>(3), there), "out overlaps values");
  REFUSED(histogram(unused, there, vector_of<int>(256)), "counts overlaps in");
  REFUSED(histogram_between(unused, other, vector_of<int>(3), vector_of<int>(2)), "counts overlaps levels");
  REFUSED(mean_stddev(unused, there, vector_of<double>(2)), "result overlaps in");
}

TEST_CASE("an empty output is no work") {
  const auto none = image_at<float>(1, {6, 0});
  CHECK_NOTHROW(npp::add(unused, none, none, none));
  CHECK_NOTHROW(npp::opening(unused, none, none));
  CHECK_NOTHROW(npp::resize(unused, image_at<float>(2), PitchedSpan<float>{}));
  CHECK(npp::compress_labels(unused, {}) == 0);
}

TEST_CASE("an output may be its input only where that is safe") {
  const auto whole = image_at<uchar3>(1, {12, 8});
  const auto part = whole.subspan({0, 0}, {6, 4}), shifted = whole.subspan({1, 0}, {6, 4});
  REFUSED(add(unused, part, 1, shifted), "out overlaps a, but they must be either the same pixels or apart");
  REFUSED(add(unused, part, shifted, part), "out overlaps b");
  REFUSED(convert(unused, image_at<uint8_t>(1), image_at<float>(1)), "out overlaps in");
  REFUSED(gaussian_filter(unused, part, part), "out overlaps in, but they must be apart");
  REFUSED(erode(unused, whole, part, {.region = Offset{6, 4}}), "out overlaps in");
  REFUSED(resize(unused, whole, part), "out overlaps in");
  REFUSED(copy_channels(unused, part, part), "out overlaps in");
}

TEST_CASE("two images overlap exactly if they share a byte") {
  const auto bytes_of = [](PitchedSpan<uint8_t> image) {
    std::set<const uint8_t*> bytes;
    for (std::size_t i = 0; i < image.extent().size(); ++i) {
      bytes.insert(image.data() + i / image.extent().width * image.pitch_bytes() + i % image.extent().width);
    }
    return bytes;
  };
  const auto in = image_at<uint8_t>(1, {3, 3}, 8);
  for (const std::size_t pitch : {8, 4, 11}) {
    for (int shift = -30; shift < 30; ++shift) {
      const PitchedSpan<uint8_t> out{in.data() + shift, {4, 3}, pitch};
      auto both = bytes_of(in);
      both.merge(bytes_of(out));
      // Images that are apart get as far as the next check.
      REFUSED(warp_affine(unused, in, out, {}), both.size() < 9 + 12 ? "overlaps" : "have an inverse");
    }
  }
}

TEST_CASE("a value must fit the pixels") {
  const auto rgb = image_at<uchar3>(1), out = image_at<uchar3>(2);
  REFUSED(multiply(unused, rgb, 0.5, out), "a is 6x4 uchar3, but b has 0.5, which is not a whole number from 0 to 255");
  REFUSED(add(unused, rgb, {1, 256, 3}, out), "b has 256");
  REFUSED(add(unused, rgb, -1, out), "b has -1");
  REFUSED(add(unused, rgb, NAN, out), "b has nan");
  REFUSED(add(unused, rgb, {1, 2, 3, 4}, out), "b has 4 channels");
  REFUSED(divide(unused, rgb, {1, 0, 3}, out), "b is 0");
  REFUSED(add(unused, rgb, 1, out, {.shift = 17}), "the shift is 17");
  REFUSED(add(unused, image_at<float>(1), 1, image_at<float>(1), {.shift = 1}), "a shift is only for integers");
  REFUSED(threshold(unused, rgb, out, {.when = npp::Comparison::equal}), "must be less or greater");
  REFUSED(copy_channels(unused, rgb, out, {.order = {2, 1}}), "the order has 2 entries where it needs 3");
  REFUSED(copy_channels(unused, rgb, out, {.order = {2, 1, 3}}), "the order names channel 3");
  REFUSED(copy_channels(unused, rgb, out, {.alpha = 1}), "alpha is only for an added channel");
}

TEST_CASE("windows, regions and maps are checked") {
  const auto in = image_at<uint8_t>(1), out = image_at<uint8_t>(2), small = image_at<uint8_t>(3, {3, 3});
  REFUSED(box_filter(unused, in, out, {.size = {0, 3}}), "the window is 0x3");
  REFUSED(box_filter(unused, in, out, {.size = {182, 3}}), "two sides of 1 to 181 pixels");
  REFUSED(median_filter(unused, in, out, {.size = {3, -3}}), "two sides of 1 to 63 pixels");
  REFUSED(box_filter(unused, in, out, {.anchor = Offset{3, 0}}), "the anchor (3, 0) is outside the 3x3 window");
  REFUSED(box_filter(unused, in, small, {.region = Offset{4, 0}}), "out must fit into in at (4, 0)");
  REFUSED(box_filter(unused, in, small, {.region = Offset{-1, 0}}), "out must fit into in");
  REFUSED(convolve(unused, in, vector_of<float>(8), out), "the window is 3x3, but weights has 8 elements");
  REFUSED(closing(unused, in, out, {.mask = vector_of<uint8_t>(10)}), "the mask has 10 elements");
  REFUSED(gaussian_filter(unused, in, out, {.sigma = 0}), "sigma is 0");
  REFUSED(gaussian_filter(unused, in, out, {.sigma = 43}), "sigma is 43, but without a size it must be at most 42");
  REFUSED(erode(unused, in, out, {.size = {3, 3, 2}}), "the window has 2 slices");
  REFUSED(gaussian_filter(unused, in, out, {.size = 4}), "it must be odd");
  REFUSED(canny(unused, in, out, {.low = 9, .high = 8}), "the thresholds are 9 and 8");
  REFUSED(resize(unused, small, in, {npp::Interpolation::area}), "area interpolation cannot enlarge");
  REFUSED(warp_affine(unused, in, out, {1, 0, 0, 0, 1, 0}, {npp::Interpolation::area}), "only for npp::resize");
  REFUSED(warp_affine(unused, in, out, {1, 0, NAN, 0, 1, 0}), "the map must be finite");
  REFUSED(warp_affine(unused, in.subspan({}, {6, 1}), out, {1, 0, 0, 0, 1, 0}), "it must be at least 2x2");
  REFUSED(copy_with_border(unused, small, out, {.at = {0, 2}}), "in must fit into out at (0, 2)");
}

TEST_CASE("tables, levels and results must fit the image") {
  const auto rgb = image_at<uchar3>(1);
  REFUSED(histogram(unused, rgb, vector_of<int>(256)), "in is 6x4 uchar3, but counts has 256 elements");
  REFUSED(histogram(unused, rgb, vector_of<int>(30)), "10 bins do not divide the range from 0 to 256");
  REFUSED(histogram(unused, rgb, vector_of<int>(3), {.upper = 257}), "the range is from 0 to 257");
  REFUSED(histogram_between(unused, rgb, vector_of<float>(3), vector_of<int>(6)), "holds float32 where it needs int32");
  REFUSED(histogram_between(unused, rgb, vector_of<int>(3), {image_at<int>(2).data(), 9}),
          "has 9 elements where it needs 6");
  REFUSED(histogram_between(unused, rgb, vector_of<int>(1), vector_of<int>(0)), "a bin needs 2 levels");
  REFUSED(look_up(unused, rgb, vector_of<uint8_t>(255), rgb), "table has 255 elements where it needs 256");
  REFUSED(look_up(unused, rgb, vector_of<uint16_t>(256), rgb), "in is 6x4 uchar3, but table holds uint16_t");
  REFUSED(look_up_linear(unused, rgb, vector_of<int>(3), vector_of<int>(4), rgb),
          "levels has 3 elements and values has 4");
  REFUSED(mean(unused, rgb, vector_of<double>(1)), "result has 1 elements where it needs 3");
}

}  // namespace
}  // namespace kiln::test
