// What is settled before the GPU is needed.
#include "libjpeg.hpp"

namespace kiln::test {
namespace {

using namespace std::string_literals;

static_assert(!std::is_constructible_v<jpeg::Bytes, DeviceSpan<std::byte>>, "the host could not read it");

template <class Pixel = uchar3>
PitchedSpan<Pixel> no_image(Extent extent) {
  return {nullptr, extent, extent.width * sizeof(Pixel)};
}

std::string info_refusal(jpeg::Bytes file) {
  return thrown<ArgumentError>([&] { jpeg::info(file); });
}

/// A 24x17 file, with bytes replaced from a place in its frame header on.
std::string with_frame_bytes(std::size_t place, const std::string& bytes) {
  std::string file = libjpeg_file(waves({24, 17}));
  return file.replace(file.find("\xFF\xC0") + place, bytes.size(), bytes);
}

TEST_CASE("info gives what libjpeg was asked to write") {
  using enum jpeg::Subsampling;
  for (const auto& [across, down, subsampling] :
       {std::tuple{1, 1, s444}, {2, 1, s422}, {2, 2, s420}, {1, 2, s440}, {4, 1, s411}, {4, 2, s410}}) {
    for (const int channels : {1, 3}) {
      const bool progressive = across == 2;
      const jpeg::Info info =
          jpeg::info(with_exif(libjpeg_file(waves({259, 17}, channels), {across, down, progressive})));
      CHECK(info.extent == Extent{259, 17});
      CHECK(info.channels == channels);
      CHECK(info.subsampling == (channels == 1 ? s444 : subsampling));
      CHECK(info.progressive == progressive);
    }
  }
}

TEST_CASE("a file that is cut at any byte is called truncated, even if zeros follow") {
  for (const FileKind& kind :
       {FileKind{}, {.progressive = true}, {.scan_per_channel = true}, {.restart_interval = 1}}) {
    const std::string file = with_exif(libjpeg_file(waves({33, 17}), kind));
    for (std::size_t size = 1; size < file.size(); ++size) {
      CHECK_CONTAINS(info_refusal(file.substr(0, size)),
                     "the file is truncated: it has " + std::to_string(size) + " bytes");
      CHECK_THROWS_AS(jpeg::info(file.substr(0, size) + std::string(file.size() - size, '\0')), ArgumentError);
    }
  }
}

TEST_CASE("an end marker does not make up for a missing channel, or for most of the data") {
  const std::string file = libjpeg_file(waves({24, 17}), {.scan_per_channel = true});
  for (const std::size_t cut : {std::size_t{2}, file.find("\xFF\xDA"), file.rfind("\xFF\xDA")}) {
    CHECK_CONTAINS(info_refusal(file.substr(0, cut) + "\xFF\xD9"), "its end marker comes before the data of a channel");
  }
  CHECK_CONTAINS(info_refusal(with_frame_bytes(5, "\xF0\0\xF0\0"s)), "too few for its width and height");
}

TEST_CASE("what is no JPEG, or is of a kind that cannot be decoded, is refused with the reason") {
  CHECK(info_refusal({}) == "jpeg::info: the file is empty");
  CHECK_CONTAINS(info_refusal("\x89PNG\r\n"s), "is not a JPEG");
  CHECK_CONTAINS(info_refusal(libjpeg_file(waves({8, 8}, 4))), "is CMYK, which kiln cannot decode");
  std::string rgb = libjpeg_file(waves({8, 8}), {.rgb = true});
  CHECK_CONTAINS(info_refusal(rgb), "stores RGB instead of YCbCr");
  CHECK_CONTAINS(info_refusal(rgb.erase(rgb.find("\xFF\xEE"), 16)), "stores RGB");  // By its channels' names alone.
  CHECK_CONTAINS(info_refusal(libjpeg_file(waves({8, 8}), {.arithmetic = true})), "has arithmetic coding");
  CHECK_CONTAINS(info_refusal(libjpeg_file(waves({8, 8}), {3, 1})), "has the sampling factors 3x1, 1x1 and 1x1");
  CHECK_CONTAINS(info_refusal(with_frame_bytes(1, "\xC1\0\x11\x0C"s)), "has 12-bit samples");
  CHECK_CONTAINS(info_refusal(libjpeg_file(waves({8, 8}), {.progressive = true, .restart_interval = 3})),
                 "is progressive with restart markers");
  std::string frame = libjpeg_file(waves({8, 8}));
  const std::size_t tables = frame.find("\xFF\xC4");
  CHECK_CONTAINS(info_refusal(frame.erase(tables, frame.find("\xFF\xDA") - tables)), "has no Huffman tables");
  CHECK_CONTAINS(info_refusal(with_frame_bytes(1, "\xC3")), "is lossless");
  CHECK_CONTAINS(info_refusal(with_frame_bytes(1, "\xC5")), "is hierarchical");
  CHECK_CONTAINS(info_refusal(with_frame_bytes(5, "\0\0"s)), "gives its width or height as 0");
  CHECK_CONTAINS(info_refusal(with_frame_bytes(1, "\xFE")), "is damaged: it has no frame header");
  CHECK_CONTAINS(info_refusal(with_frame_bytes(3, "\x01")), "has a length of 1");
  CHECK_CONTAINS(info_refusal(with_frame_bytes(9, "\x02")), "its frame header has the wrong length");
  CHECK_CONTAINS(info_refusal(with_frame_bytes(11, "\x20")), "a sampling factor is not from 1 to 4");
}

TEST_CASE("an image that does not fit its file is refused with both") {
  const std::string file = libjpeg_file(waves({24, 17}));
  CHECK(thrown<ArgumentError>([&] { jpeg::decode({}, file, no_image({17, 24})); }) ==
        "jpeg::decode: the file is 24x17 colour and the image is 17x24 uchar3, but they must have the same size");
  CHECK_CONTAINS(thrown<ArgumentError>([&] { jpeg::decode({}, file, no_image<uchar4>({24, 17})); }),
                 "24x17 colour and the image is 24x17 uchar4, but its pixels must be uint8_t or uchar3");
  CHECK_THROWS_AS(jpeg::decode({}, file, no_image<float>({24, 17})), ArgumentError);
  CHECK_THROWS_AS(jpeg::decode({}, file, no_image({24, 17, 2})), ArgumentError);
}

TEST_CASE("an error in a batch names the image") {
  std::vector files(3, libjpeg_file(waves({24, 17})));
  std::vector<ImageOut> images(3, no_image({24, 17}));
  const auto refusal = [&] { return thrown<ArgumentError>([&] { jpeg::decode_batch({}, files, images); }); };
  files[2].resize(700);
  CHECK(refusal() == "jpeg::decode_batch: image 2: the file is truncated: it has 700 bytes, and no end marker");
  CHECK(thrown<ArgumentError>([&] { jpeg::decode_batch({}, files); }) == refusal());
  images[1] = no_image({24, 16});
  CHECK_CONTAINS(refusal(), "image 1: the file is 24x17 colour and the image is 24x16 uchar3");
  images[1] = no_image<std::uint8_t>({24, 17});
  CHECK_CONTAINS(refusal(), "image 1 is 24x17 uint8_t and image 0 is 24x17 uchar3");
  images.pop_back();
  CHECK_CONTAINS(refusal(), "there are 3 files and 2 images");
  CHECK(jpeg::decode_batch({}, std::vector<std::string>{}).empty());
}

TEST_CASE("what cannot be encoded is refused") {
  const auto refusal = [](const ImageIn& image, int quality = 90) {
    return thrown<ArgumentError>([&] { jpeg::encode({}, image, {.quality = quality}); });
  };
  CHECK(refusal(no_image<float3>({4, 2})) ==
        "jpeg::encode: the image is 4x2 float3, but its pixels must be uint8_t or uchar3");
  CHECK_CONTAINS(refusal(no_image({4, 0})), "each side must be from 1 to 65500 pixels");
  CHECK_CONTAINS(refusal(no_image({65501, 1})), "the image is 65501x1 uchar3");
  CHECK_CONTAINS(refusal(no_image({4, 2}), 0), "the quality is 0, but must be from 1 to 100");
  CHECK_CONTAINS(refusal(no_image({4, 2}), 101), "the quality is 101");
}

}  // namespace
}  // namespace kiln::test
