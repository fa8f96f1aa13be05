#pragma once

/// @file
/// Decoding and encoding JPEG files on the GPU, through nvJPEG.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

#include "kiln/api.hpp"
#include "kiln/image.hpp"
#include "kiln/stream.hpp"

/// Decoding and encoding JPEG files on the GPU, through nvJPEG. Images are of `std::uint8_t` for grey, or of `uchar3`
/// for red, green and blue. No call can be captured in a graph.
///
/// Everything throws ArgumentError for an image that does not fit and for a file that `info` refuses, UnavailableError
/// without nvJPEG, and LibraryError if nvJPEG fails.
namespace kiln::jpeg {

/// A view of a file's content in host memory.
struct Bytes : std::span<const std::byte> {
  Bytes() = default;
  /// Views a string, or a vector or span of bytes or characters.
  template <class Range>
    requires(sizeof(*std::begin(std::declval<const Range&>())) == 1)
  Bytes(const Range& content) noexcept : span{std::as_bytes(std::span{std::data(content), std::size(content)})} {}
};

/// How many pixels share one sample of colour, across and down.
enum class Subsampling {
  s444,  ///< 1 by 1, which a grey file has too.
  s422,  ///< 2 by 1.
  s420,  ///< 2 by 2.
  s440,  ///< 1 by 2.
  s411,  ///< 4 by 1.
  s410,  ///< 4 by 2.
};

/// What a file holds.
struct Info {
  Extent extent{};                              ///< The width and the height, as stored: EXIF orientation is ignored.
  int channels = 0;                             ///< 1 for grey, or 3 for colour.
  Subsampling subsampling = Subsampling::s444;  ///< The resolution of its colour.
  bool progressive = false;                     ///< Whether it is stored in passes of growing detail.
};

/// Describes a file, and needs no GPU. Throws ArgumentError if the file is truncated, has damaged headers, or is of a
/// kind that kiln cannot decode.
KILN_API Info info(Bytes file);

/// Queues the decoding of a file into an image of its size. The file's memory is free again on return. A grey file may
/// go into a colour image, and a colour file into a grey one.
KILN_API void decode(StreamRef stream, Bytes file, const ImageOut& image);

/// How `encode` compresses.
struct EncodeOptions {
  int quality = 90;                             ///< From 1 to 100, on libjpeg's scale.
  Subsampling subsampling = Subsampling::s420;  ///< The resolution of colour. A grey image ignores it.
  bool progressive = false;                     ///< Stores passes of growing detail.
  bool optimize = false;                        ///< Fits the Huffman tables to the image, for a smaller file.
};

/// Waits for the stream, and returns the image as a file's content.
KILN_API std::vector<std::byte> encode(StreamRef stream, const ImageIn& image, const EncodeOptions& options = {});

namespace detail {

template <class T>
concept decoded_pixel = std::same_as<T, std::uint8_t> || std::same_as<T, uchar3>;

KILN_API std::vector<Info> batch_info(std::span<const Bytes> files);
KILN_API void decode_batch(StreamRef stream, std::span<const Bytes> files, std::span<const ImageOut> images);

}  // namespace detail

/// As `decode`, into a new image.
template <detail::decoded_pixel Pixel = uchar3>
PitchedBuffer<Pixel> decode(StreamRef stream, Bytes file) {
  PitchedBuffer<Pixel> image{stream, info(file).extent};
  decode(stream, file, image);
  return image;
}

/// As `decode`, for a container of files and one of as many images. These may differ in size, but have one type of
/// pixel. It may wait for the stream. An error names the first image at fault, counted from 0.
template <class Files, class Images>
void decode_batch(StreamRef stream, const Files& files, Images&& images) {
  detail::decode_batch(stream, std::vector<Bytes>(std::begin(files), std::end(files)),
                       std::vector<ImageOut>(std::begin(images), std::end(images)));
}

/// As `decode_batch`, into new images.
template <detail::decoded_pixel Pixel = uchar3, class Files>
std::vector<PitchedBuffer<Pixel>> decode_batch(StreamRef stream, const Files& files) {
  std::vector<PitchedBuffer<Pixel>> images;
  for (const Info& file : detail::batch_info(std::vector<Bytes>(std::begin(files), std::end(files)))) {
    images.emplace_back(stream, file.extent);
  }
  jpeg::decode_batch(stream, files, images);
  return images;
}

KILN_CHECK_LAYOUTS(Bytes, Info, EncodeOptions);

}  // namespace kiln::jpeg
