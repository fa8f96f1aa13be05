#include "libjpeg.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>

// It needs <cstdio> first.
#include <jpeglib.h>

namespace kiln::test {
namespace {

struct ThrowingErrors : jpeg_error_mgr {
  ThrowingErrors() : jpeg_error_mgr{} {
    jpeg_std_error(this);
    emit_message = [](j_common_ptr codec, int level) {
      if (level < 0) codec->err->error_exit(codec);
    };
    error_exit = [](j_common_ptr codec) {
      std::array<char, JMSG_LENGTH_MAX> text{};
      codec->err->format_message(codec, text.data());
      jpeg_destroy(codec);
      throw std::runtime_error{std::string{"libjpeg: "} + text.data()};
    };
  }
};

J_COLOR_SPACE space_of(int channels) {
  if (channels == 1) return JCS_GRAYSCALE;
  return channels == 3 ? JCS_RGB : JCS_CMYK;
}

}  // namespace

Picture waves(Extent extent, int channels, unsigned seed) {
  Picture picture{extent, channels, std::vector<std::uint8_t>(extent.size() * channels)};
  std::minstd_rand noise{seed + 1};
  std::uint8_t* value = picture.values.data();
  for (unsigned y = 0; y < extent.height; ++y) {
    for (unsigned x = 0; x < extent.width; ++x) {
      const auto grain = static_cast<double>(noise() % 8);
      for (int c = 0; c < channels; ++c) {
        *value++ =
            static_cast<std::uint8_t>(120 + grain + 90 * std::sin((x * (c + 1.) + y * (3. - c)) / 23 + 2 * c + seed));
      }
    }
  }
  return picture;
}

std::string libjpeg_file(const Picture& picture, const FileKind& kind) {
  ThrowingErrors errors;
  jpeg_compress_struct codec{};
  codec.err = &errors;
  jpeg_create_compress(&codec);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &bytes, &size);
  codec.image_width = static_cast<JDIMENSION>(picture.extent.width);
  codec.image_height = static_cast<JDIMENSION>(picture.extent.height);
  codec.input_components = picture.channels;
  codec.in_color_space = space_of(picture.channels);
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, kind.quality, FALSE);
  codec.comp_info[0].h_samp_factor = kind.across;
  codec.comp_info[0].v_samp_factor = kind.down;
  if (kind.rgb) jpeg_set_colorspace(&codec, JCS_RGB);
  codec.restart_interval = kind.restart_interval;
  codec.arith_code = kind.arithmetic ? TRUE : FALSE;
  if (kind.progressive) jpeg_simple_progression(&codec);
  const std::array<jpeg_scan_info, 3> scans{{{1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}}};
  if (kind.scan_per_channel) {
    codec.scan_info = scans.data();
    codec.num_scans = picture.channels;
  }
  jpeg_start_compress(&codec, TRUE);
  while (codec.next_scanline < codec.image_height) {
    auto* row = const_cast<JSAMPROW>(&picture.values[codec.next_scanline * picture.extent.width * picture.channels]);
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  jpeg_destroy_compress(&codec);
  std::string file{bytes, bytes + size};
  std::free(bytes);
  return file;
}

Picture libjpeg_picture(jpeg::Bytes file, int channels) {
  ThrowingErrors errors;
  jpeg_decompress_struct codec{};
  codec.err = &errors;
  jpeg_create_decompress(&codec);
  jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_read_header(&codec, TRUE);
  codec.out_color_space = space_of(channels);
  jpeg_start_decompress(&codec);
  Picture picture{{codec.output_width, codec.output_height}, channels};
  picture.values.resize(picture.extent.size() * channels);
  while (codec.output_scanline < codec.output_height) {
    JSAMPROW row = &picture.values[codec.output_scanline * picture.extent.width * channels];
    jpeg_read_scanlines(&codec, &row, 1);
  }
  jpeg_finish_decompress(&codec);
  jpeg_destroy_decompress(&codec);
  return picture;
}

std::string with_exif(std::string file) {
  using namespace std::string_literals;
  const std::string body =
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s + libjpeg_file(waves({8, 8}));
  const std::size_t length = body.size() + 2;
  return file.insert(2, "\xFF\xE1"s + static_cast<char>(length >> 8) + static_cast<char>(length) + body);
}

Difference::Difference(const Picture& actual, const Picture& expected) {
  REQUIRE(actual.extent == expected.extent);
  REQUIRE(actual.channels == expected.channels);
  const std::size_t count = actual.values.size();
  const std::uint8_t *a = actual.values.data(), *b = expected.values.data();
  for (std::size_t i = 0; i < count; ++i) {
    const int step = std::abs(a[i] - b[i]);
    if (step > largest) largest = step;
    mean += step;
  }
  mean /= static_cast<double>(count);
}

}  // namespace kiln::test
