#include <array>

#include "lib/launch/memory/workspace.hpp"
#include "lib/math/image.hpp"
#include "lib/math/jpeg/session.hpp"

namespace kiln::jpeg {
namespace detail {
namespace {

constexpr std::string_view encode_operation = "jpeg::encode";

/// The format allows 65,535, but libjpeg reads no more than this.
constexpr std::size_t longest_side = 65500;

// In the order of Subsampling.
constexpr std::array native_subsamplings{NVJPEG_CSS_444, NVJPEG_CSS_422, NVJPEG_CSS_420,
                                         NVJPEG_CSS_440, NVJPEG_CSS_411, NVJPEG_CSS_410};

void require_encodable(const ImageIn& image, const EncodeOptions& options) {
  const auto refuse = [&](std::string_view rule) {
    throw ArgumentError{
        kiln::detail::format("{}: the image is {}, but {}", encode_operation, kiln::detail::image_text(image), rule)};
  };
  if (!is_jpeg_pixel(image.format)) refuse("its pixels must be uint8_t or uchar3");
  if (image.extent.size() == 0 || image.extent.width > longest_side || image.extent.height > longest_side) {
    refuse(kiln::detail::format("each side must be from 1 to {} pixels", longest_side));
  }
  kiln::detail::require_image(encode_operation, "the image", image);
  if (options.quality < 1 || options.quality > 100) {
    throw ArgumentError{
        kiln::detail::format("{}: the quality is {}, but must be from 1 to 100", encode_operation, options.quality)};
  }
}

/// It is idle between calls, since each waits for its result.
class Encoder {
 public:
  std::vector<std::byte> encode(StreamRef stream, const ImageIn& image, const EncodeOptions& options) {
    cudaStream_t queue = stream.native();
    if (state_ == nullptr) require(KILN_NVJPEG(nvjpegEncoderStateCreate)(handle_, &state_, queue));
    if (settings_ == nullptr) require(KILN_NVJPEG(nvjpegEncoderParamsCreate)(handle_, &settings_, queue));
    const bool grey = image.format.channels == 1;
    configure(queue, options,
              grey ? NVJPEG_CSS_GRAY : native_subsamplings.at(static_cast<std::size_t>(options.subsampling)));

    const nvjpegImage_t source = native_image(image);
    const int width = static_cast<int>(image.extent.width), height = static_cast<int>(image.extent.height);
    require(
        grey ? KILN_NVJPEG(nvjpegEncodeYUV)(handle_, state_, settings_, &source, NVJPEG_CSS_GRAY, width, height, queue)
             : KILN_NVJPEG(nvjpegEncodeImage)(handle_, state_, settings_, &source, NVJPEG_INPUT_RGBI, width, height,
                                              queue));

    const auto retrieve = KILN_NVJPEG(nvjpegEncodeRetrieveBitstream);
    std::size_t size = 0;
    stream.synchronize();
    require(retrieve(handle_, state_, nullptr, &size, queue));
    std::vector<std::byte> file(size);
    require(retrieve(handle_, state_, reinterpret_cast<unsigned char*>(file.data()), &size, queue));
    stream.synchronize();
    file.resize(size);
    return file;
  }

 private:
  static void require(nvjpegStatus_t status) { check_nvjpeg(status, encode_operation); }

  void configure(cudaStream_t queue, const EncodeOptions& options, nvjpegChromaSubsampling_t subsampling) {
    const std::array wanted{options.quality, int{subsampling}, int{options.progressive}, int{options.optimize}};
    if (wanted == configured_) return;
    configured_ = {};
    const auto encoding = options.progressive ? NVJPEG_ENCODING_PROGRESSIVE_DCT_HUFFMAN : NVJPEG_ENCODING_BASELINE_DCT;
    require(KILN_NVJPEG(nvjpegEncoderParamsSetQuality)(settings_, options.quality, queue));
    require(KILN_NVJPEG(nvjpegEncoderParamsSetSamplingFactors)(settings_, subsampling, queue));
    require(KILN_NVJPEG(nvjpegEncoderParamsSetEncoding)(settings_, encoding, queue));
    require(KILN_NVJPEG(nvjpegEncoderParamsSetOptimizedHuffman)(settings_, options.optimize ? 1 : 0, queue));
    configured_ = wanted;
  }

  nvjpegHandle_t handle_ = shared_handle(Backend::fastest);
  nvjpegEncoderState_t state_ = nullptr;
  nvjpegEncoderParams_t settings_ = nullptr;
  std::array<int, 4> configured_{};
};

}  // namespace
}  // namespace detail

std::vector<std::byte> encode(StreamRef stream, const ImageIn& image, const EncodeOptions& options) {
  detail::require_encodable(image, options);
  const detail::Session session{stream, detail::encode_operation};
  auto& encoder = kiln::detail::per_thread<detail::Encoder>(session.scope);
  // nvJPEG may read a grey image eight bytes at a time.
  if (image.format.channels == 1 && (reinterpret_cast<std::uintptr_t>(image.data) | image.pitch_bytes) % 8 != 0) {
    const std::size_t pitch = (image.extent.width + 7) / 8 * 8;
    auto scratch = kiln::detail::workspace(stream, pitch * image.extent.height);
    const PitchedSpan aligned{reinterpret_cast<std::uint8_t*>(scratch.data()), image.extent, pitch};
    aligned.copy_from(stream, {static_cast<const std::uint8_t*>(image.data), image.extent, image.pitch_bytes});
    return encoder.encode(stream, aligned, options);
  }
  return encoder.encode(stream, image, options);
}

}  // namespace kiln::jpeg
