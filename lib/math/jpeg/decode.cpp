#include <array>
#include <optional>

#include "lib/math/image.hpp"
#include "lib/math/jpeg/markers.hpp"
#include "lib/math/jpeg/session.hpp"

namespace kiln::jpeg {
namespace detail {
namespace {

using kiln::detail::check;
using kiln::detail::driver;
using kiln::detail::image_text;

/// Begins a message, with the image's place if it is in a batch.
struct Subject {
  std::string text() const {
    return index ? kiln::detail::format("{}: image {}", operation, *index) : std::string{operation};
  }

  std::string_view operation;
  std::optional<std::size_t> index{};
};

constexpr std::string_view batch_operation = "jpeg::decode_batch";

Outline outline_of(Bytes file, const Subject& subject) try {
  return read_markers(file);
} catch (const ArgumentError& error) {
  throw ArgumentError{kiln::detail::format("{}: the file {}", subject.text(), error.what())};
}

/// The bytes that nvJPEG is given.
Bytes checked_picture(Bytes file, const ImageOut& image, const Subject& subject) {
  const Outline outline = outline_of(file, subject);
  const auto refuse = [&](std::string_view rule) {
    throw ArgumentError{kiln::detail::format("{}: the file is {} {} and the image is {}, but {}", subject.text(),
                                             kiln::detail::size_text(outline.info.extent),
                                             outline.info.channels == 1 ? "grey" : "colour", image_text(image), rule)};
  };
  if (!is_jpeg_pixel(image.format)) refuse("its pixels must be uint8_t or uchar3");
  kiln::detail::require_image(subject.operation, "an image", image);
  if (image.extent != outline.info.extent) refuse("they must have the same size");
  return outline.picture;
}

nvjpegOutputFormat_t output_format(const ImageOut& image) {
  return image.format.channels == 1 ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_RGBI;
}

const unsigned char* native_bytes(Bytes file) { return reinterpret_cast<const unsigned char*>(file.data()); }

/// A call writes into its state's pinned memory at once, and the GPU reads that later. So a state must rest until its
/// last call has run, and a thread has two, to prepare one image while the GPU finishes another.
class Decoders {
 public:
  Decoders() {
    for (Slot& slot : slots_) {
      check_nvjpeg(KILN_NVJPEG(nvjpegJpegStateCreate)(handle_, &slot.state), "start nvJPEG");
      check(driver().event_create(&slot.done, CU_EVENT_DISABLE_TIMING), "create an event");
    }
  }

  nvjpegStatus_t decode(StreamRef stream, Bytes file, const ImageOut& image) {
    nvjpegImage_t target = native_image(image);
    return in_turn(stream, [&](nvjpegJpegState_t state) {
      return KILN_NVJPEG(nvjpegDecode)(handle_, state, native_bytes(file), file.size(), output_format(image), &target,
                                       stream.native());
    });
  }

  nvjpegStatus_t decode(StreamRef stream, std::span<const Bytes> files, std::span<const ImageOut> images) {
    std::vector<const unsigned char*> starts(files.size());
    std::vector<std::size_t> sizes(files.size());
    std::vector<nvjpegImage_t> targets(files.size());
    for (std::size_t i = 0; i < files.size(); ++i) {
      starts[i] = native_bytes(files[i]);
      sizes[i] = files[i].size();
      targets[i] = native_image(images[i]);
    }
    return in_turn(stream, [&](nvjpegJpegState_t state) {
      check_nvjpeg(KILN_NVJPEG(nvjpegDecodeBatchedInitialize)(handle_, state, static_cast<int>(files.size()), 1,
                                                              output_format(images[0])),
                   batch_operation);
      return KILN_NVJPEG(nvjpegDecodeBatched)(handle_, state, starts.data(), sizes.data(), targets.data(),
                                              stream.native());
    });
  }

 private:
  struct Slot {
    nvjpegJpegState_t state = nullptr;
    CUevent done = nullptr;
  };

  template <class Call>
  nvjpegStatus_t in_turn(StreamRef stream, Call call) {
    const Slot& slot = slots_[turns_++ % slots_.size()];
    check(driver().event_synchronize(slot.done), "wait for an earlier JPEG to be decoded");
    const nvjpegStatus_t status = call(slot.state);
    // Even a call that failed may have queued work.
    check(driver().event_record(slot.done, stream.native()), "mark the decoding of a JPEG");
    return status;
  }

  nvjpegHandle_t handle_ = create_handle();
  std::array<Slot, 2> slots_;
  std::size_t turns_ = 0;
};

}  // namespace

std::vector<Info> batch_info(std::span<const Bytes> files) {
  std::vector<Info> infos(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) infos[i] = outline_of(files[i], {batch_operation, i}).info;
  return infos;
}

void decode_batch(StreamRef stream, std::span<const Bytes> files, std::span<const ImageOut> images) {
  if (files.size() != images.size()) {
    throw ArgumentError{kiln::detail::format("{}: there are {} files and {} images, but each file needs one image",
                                             batch_operation, files.size(), images.size())};
  }
  if (files.empty()) return;
  std::vector<Bytes> pictures(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    pictures[i] = checked_picture(files[i], images[i], {batch_operation, i});
    if (images[i].format != images[0].format) {
      throw ArgumentError{
          kiln::detail::format("{}: image {} is {} and image 0 is {}, but a batch has one type of pixel",
                               batch_operation, i, image_text(images[i]), image_text(images[0]))};
    }
  }
  const Session session{stream, batch_operation};
  auto& decoders = kiln::detail::per_thread<Decoders>(session.scope);
  if (decoders.decode(stream, pictures, images) == NVJPEG_STATUS_SUCCESS) return;
  // nvJPEG does not say which file it refused.
  for (std::size_t i = 0; i < files.size(); ++i) {
    check_nvjpeg(decoders.decode(stream, pictures[i], images[i]), Subject{batch_operation, i}.text());
  }
}

}  // namespace detail

Info info(Bytes file) { return detail::outline_of(file, {"jpeg::info"}).info; }

void decode(StreamRef stream, Bytes file, const ImageOut& image) {
  constexpr std::string_view operation = "jpeg::decode";
  const Bytes picture = detail::checked_picture(file, image, {operation});
  const detail::Session session{stream, operation};
  auto& decoders = kiln::detail::per_thread<detail::Decoders>(session.scope);
  detail::check_nvjpeg(decoders.decode(stream, picture, image), operation);
}

}  // namespace kiln::jpeg
