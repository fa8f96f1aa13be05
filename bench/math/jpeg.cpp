// Decoding and encoding JPEG files beside nvJPEG's own calls.
#include "kiln/jpeg.hpp"

#include <nvjpeg.h>

#include <cmath>
#include <random>

#include "bench/math/direct_call.hpp"

namespace kiln::bench {
namespace {

/// Waves with grain, which compress about as a photograph does.
PitchedBuffer<uchar3> grainy_image(StreamRef stream, Extent extent) {
  std::minstd_rand bits{1};
  std::vector<uchar3> pixels(extent.size());
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const auto grain = static_cast<double>(bits() % 24);
    const auto wave = [&](std::size_t at) {
      return static_cast<std::uint8_t>(110 + grain + 90 * std::sin(static_cast<double>(at) / 40));
    };
    pixels[i] = {wave(i % extent.width), wave(i / extent.width), wave(i % extent.width + i / extent.width)};
  }
  return {stream, extent, pixels};
}

nvjpegImage_t direct_image(PitchedBuffer<uchar3>& image) {
  return {{reinterpret_cast<unsigned char*>(image.data())}, {image.pitch_bytes()}};
}

std::string jpeg_size(Extent extent) { return std::to_string(extent.width) + "×" + std::to_string(extent.height); }

class JpegRows {
 public:
  explicit JpegRows(const Setup& setup) : setup_{setup} {
    const auto create = DIRECT_CALL(library_, nvjpegCreateEx);
    constexpr unsigned flags = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;
    try {
      create(NVJPEG_BACKEND_HARDWARE, nullptr, nullptr, flags, &handle_);
    } catch (const std::runtime_error&) {
      create(NVJPEG_BACKEND_HYBRID, nullptr, nullptr, flags, &handle_);
    }
  }

  void decode(Extent extent, const jpeg::EncodeOptions& options = {}) {
    auto image = grainy_image(stream_, extent);
    const auto file = jpeg::encode(stream_, image, options);
    const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
    nvjpegImage_t target = direct_image(image);
    nvjpegJpegState_t state = nullptr;
    DIRECT_CALL(library_, nvjpegJpegStateCreate)(handle_, &state);
    const auto direct = DIRECT_CALL(library_, nvjpegDecode);
    compare(
        "`jpeg::decode`, " + jpeg_size(extent) + (options.progressive ? ", progressive" : "") +
            ", against `nvjpegDecode`",
        image, [&] { jpeg::decode(stream_, file, image); },
        [&] { direct(handle_, state, bytes, file.size(), NVJPEG_OUTPUT_RGBI, &target, stream_.native()); });
    DIRECT_CALL(library_, nvjpegJpegStateDestroy)(state);
  }

  void decode_batch(Extent extent, int count) {
    const std::vector files(count, jpeg::encode(stream_, grainy_image(stream_, extent)));
    auto images = jpeg::decode_batch(stream_, files);
    std::vector<const unsigned char*> starts(count);
    const std::vector sizes(count, files[0].size());
    std::vector<nvjpegImage_t> targets(count);
    for (int i = 0; i < count; ++i) {
      starts[i] = reinterpret_cast<const unsigned char*>(files[i].data());
      targets[i] = direct_image(images[i]);
    }
    nvjpegJpegState_t state = nullptr;
    DIRECT_CALL(library_, nvjpegJpegStateCreate)(handle_, &state);
    DIRECT_CALL(library_, nvjpegDecodeBatchedInitialize)(handle_, state, count, 1, NVJPEG_OUTPUT_RGBI);
    const auto direct = DIRECT_CALL(library_, nvjpegDecodeBatched);
    // kiln waits for the stream, as any program must whose earlier work may still use the images.
    for (const bool waits : {false, true}) {
      compare(
          "`jpeg::decode_batch`, " + std::to_string(count) + " of " + jpeg_size(extent) + ", against " +
              (waits ? "a wait and " : "") + "`nvjpegDecodeBatched`",
          images.back(), [&] { jpeg::decode_batch(stream_, files, images); },
          [&] {
            if (waits) stream_.synchronize();
            direct(handle_, state, starts.data(), sizes.data(), targets.data(), stream_.native());
          });
    }
    DIRECT_CALL(library_, nvjpegJpegStateDestroy)(state);
  }

  void encode(Extent extent) {
    auto image = grainy_image(stream_, extent);
    const nvjpegImage_t source = direct_image(image);
    cudaStream_t queue = stream_.native();
    nvjpegEncoderState_t state = nullptr;
    nvjpegEncoderParams_t settings = nullptr;
    DIRECT_CALL(library_, nvjpegEncoderStateCreate)(handle_, &state, queue);
    DIRECT_CALL(library_, nvjpegEncoderParamsCreate)(handle_, &settings, queue);
    DIRECT_CALL(library_, nvjpegEncoderParamsSetQuality)(settings, jpeg::EncodeOptions{}.quality, queue);
    DIRECT_CALL(library_, nvjpegEncoderParamsSetSamplingFactors)(settings, NVJPEG_CSS_420, queue);
    const auto compress = DIRECT_CALL(library_, nvjpegEncodeImage);
    const auto retrieve = DIRECT_CALL(library_, nvjpegEncodeRetrieveBitstream);
    const auto direct = [&] {
      compress(handle_, state, settings, &source, NVJPEG_INPUT_RGBI, static_cast<int>(extent.width),
               static_cast<int>(extent.height), queue);
      stream_.synchronize();
      std::size_t size = 0;
      retrieve(handle_, state, nullptr, &size, queue);
      std::vector<std::byte> file(size);
      retrieve(handle_, state, reinterpret_cast<unsigned char*>(file.data()), &size, queue);
      stream_.synchronize();
      return file;
    };
    const auto wrapped = [&] { return jpeg::encode(stream_, image); };
    compare("`jpeg::encode`, " + jpeg_size(extent) + ", against `nvjpegEncodeImage`", extent, wrapped, direct,
            wrapped() == direct() ? "" : "the files differ");
    DIRECT_CALL(library_, nvjpegEncoderParamsDestroy)(settings);
    DIRECT_CALL(library_, nvjpegEncoderStateDestroy)(state);
  }

 private:
  static DirectLibrary kilns_copy(StreamRef stream) {
    jpeg::encode(stream, grainy_image(stream, {8, 8}));
    return DirectLibrary{"libnvjpeg.so." + std::to_string(NVJPEG_VER_MAJOR)};
  }

  void compare(std::string what, Extent extent, std::function<void()> wrapped, std::function<void()> direct,
               std::string fault = {}) const {
    compare_with_direct(setup_, stream_,
                        {std::move(what), extent.width > 64, {}, std::move(wrapped), std::move(direct)},
                        std::move(fault));
  }

  void compare(std::string what, PitchedBuffer<uchar3>& out, const std::function<void()>& wrapped,
               const std::function<void()>& direct) const {
    const auto pixels_of = [&](const std::function<void()>& call) {
      out.zero(stream_);
      stream_.synchronize();
      call();
      return out.to_vector(stream_);
    };
    compare(std::move(what), out.extent(), wrapped, direct,
            pixels_of(wrapped) == pixels_of(direct) ? "" : "the pixels differ");
  }

  const Setup& setup_;
  Stream stream_{Device{0}};
  DirectLibrary library_ = kilns_copy(stream_);
  nvjpegHandle_t handle_ = nullptr;
};

}  // namespace

void measure_jpeg(const Setup& setup) {
  JpegRows rows{setup};
  rows.decode_batch({640, 480}, 64);
  rows.decode_batch({16, 16}, 2);
  for (const Extent extent : {Extent{16, 16}, {3840, 2160}}) {
    rows.decode(extent);
    rows.encode(extent);
  }
  rows.decode({640, 480}, {.progressive = true});
}

}  // namespace kiln::bench
