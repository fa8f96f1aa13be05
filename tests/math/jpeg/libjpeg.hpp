#pragma once

#include <kiln/jpeg.hpp>
#include <string>
#include <vector>

#include "launch/gpu.hpp"

// Pictures on the host, with libjpeg as the reference for files.
namespace kiln::test {

struct Picture {
  Extent extent;
  int channels = 3;
  std::vector<std::uint8_t> values{};
};

/// Waves and a little noise, which differ for each channel and seed.
Picture waves(Extent extent, int channels = 3, unsigned seed = 0);

struct FileKind {
  int across = 2, down = 2;  ///< The sampling factors of the first channel.
  bool progressive = false;
  bool scan_per_channel = false;
  unsigned restart_interval = 0;
  bool rgb = false;
  bool arithmetic = false;
  int quality = 90;  ///< Below 24, the tables need 16 bits.
};

std::string libjpeg_file(const Picture& picture, const FileKind& kind = {});
/// Throws even for what libjpeg only warns of.
Picture libjpeg_picture(jpeg::Bytes file, int channels = 3);

/// Adds EXIF data that says "rotate by 90 degrees", and has a thumbnail with an end marker of its own.
std::string with_exif(std::string file);

/// Between the values of two pictures of one size.
struct Difference {
  Difference(const Picture& actual, const Picture& expected);

  int largest = 0;
  double mean = 0;
};

template <class Pixel>
Picture picture_of(StreamRef stream, PitchedSpan<Pixel> image) {
  const auto pixels = image.to_vector(stream);
  const auto* values = reinterpret_cast<const std::uint8_t*>(pixels.data());
  return {image.extent(), sizeof(Pixel), {values, values + pixels.size() * sizeof(Pixel)}};
}

template <class Pixel>
std::span<const Pixel> pixels_of(const Picture& picture) {
  return {reinterpret_cast<const Pixel*>(picture.values.data()), picture.extent.size()};
}

/// Decoders may round differently, and do nothing else differently.
template <class Pixel>
void check_decoded(StreamRef stream, PitchedSpan<Pixel> image, jpeg::Bytes file) {
  const Difference difference{picture_of(stream, image), libjpeg_picture(file, sizeof(Pixel))};
  CHECK(difference.largest <= 5);
  CHECK(difference.mean < 1);
}

}  // namespace kiln::test
