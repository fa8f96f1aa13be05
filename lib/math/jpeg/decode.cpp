#include <array>
#include <optional>
#include <utility>

#include "lib/math/image.hpp"
#include "lib/math/jpeg/markers.hpp"
#include "lib/math/jpeg/session.hpp"
#include "lib/math/operands.hpp"

namespace kiln::jpeg {
namespace detail {
namespace {

using kiln::detail::check;
using kiln::detail::driver;
using kiln::detail::image_text;
using kiln::detail::per_thread;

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

Outline checked_outline(Bytes file, const ImageOut& image, const Subject& subject) {
  const Outline outline = outline_of(file, subject);
  const auto refuse = [&](std::string_view rule) {
    throw ArgumentError{kiln::detail::format("{}: the file is {} {} and the image is {}, but {}", subject.text(),
                                             kiln::detail::size_text(outline.info.extent),
                                             outline.info.channels == 1 ? "grey" : "colour", image_text(image), rule)};
  };
  if (!is_jpeg_pixel(image.format)) refuse("its pixels must be uint8_t or uchar3");
  kiln::detail::require_image(subject.operation, "an image", image);
  if (image.extent != outline.info.extent) refuse("they must have the same size");
  return outline;
}

nvjpegOutputFormat_t output_format(const ImageOut& image) {
  return image.format.channels == 1 ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_RGBI;
}

const unsigned char* native_bytes(Bytes file) { return reinterpret_cast<const unsigned char*>(file.data()); }

/// The driver copies ordinary memory at once, but reads memory that it knows only when the stream gets there.
bool is_read_late(Bytes file) {
  unsigned type = 0;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* answer = &type;
  check(KILN_CU(cuPointerGetAttributes, 7000)(1, &attribute, &answer, reinterpret_cast<CUdeviceptr>(file.data())),
        "inspect an address");
  return type != 0;
}

/// The arrays that a batched call takes.
struct Batch {
  void add(Bytes file, const ImageOut& image) {
    starts.push_back(native_bytes(file));
    sizes.push_back(file.size());
    targets.push_back(native_image(image));
    read_late = read_late || is_read_late(file);
  }

  std::vector<const unsigned char*> starts;
  std::vector<std::size_t> sizes;
  std::vector<nvjpegImage_t> targets;
  bool read_late = false;
};

/// A call writes into its state's pinned memory at once, and the GPU reads that later. So a state must rest until its
/// last call has run, and a thread has two for single files, to prepare one image while the GPU finishes another.
template <Backend backend>
class Decoder {
 public:
  nvjpegStatus_t decode(StreamRef stream, Bytes file, const ImageOut& image) {
    nvjpegImage_t target = native_image(image);
    return use(single_[turns_++ % single_.size()], stream, is_read_late(file), [&](nvjpegJpegState_t state) {
      return KILN_NVJPEG(nvjpegDecode)(handle_, state, native_bytes(file), file.size(), output_format(image), &target,
                                       stream.native());
    });
  }

  nvjpegStatus_t decode(StreamRef stream, Batch& batch, nvjpegOutputFormat_t format) {
    // The JPEG engines do not wait for the stream's earlier work, which may still use the images.
    stream.synchronize();
    return use(batched_, stream, batch.read_late, [&](nvjpegJpegState_t state) {
      const int count = kiln::detail::as_int(batch.sizes.size(), batch_operation, "the number of files");
      const std::pair shape{count, format};
      if (std::exchange(batch_shape_, {}) != shape) {
        check_nvjpeg(KILN_NVJPEG(nvjpegDecodeBatchedInitialize)(handle_, state, count, 1, format), batch_operation);
      }
      const nvjpegStatus_t status = KILN_NVJPEG(nvjpegDecodeBatched)(
          handle_, state, batch.starts.data(), batch.sizes.data(), batch.targets.data(), stream.native());
      if (status == NVJPEG_STATUS_SUCCESS) batch_shape_ = shape;
      return status;
    });
  }

 private:
  struct Slot {
    nvjpegJpegState_t state = nullptr;
    CUevent done = nullptr;
  };

  template <class Call>
  nvjpegStatus_t use(Slot& slot, StreamRef stream, bool read_late, Call call) {
    if (slot.state == nullptr) check_nvjpeg(KILN_NVJPEG(nvjpegJpegStateCreate)(handle_, &slot.state), "start nvJPEG");
    if (slot.done == nullptr) check(driver().event_create(&slot.done, CU_EVENT_DISABLE_TIMING), "create an event");
    check(driver().event_synchronize(slot.done), "wait for an earlier JPEG to be decoded");
    const nvjpegStatus_t status = call(slot.state);
    // Even a call that failed may have queued work.
    check(driver().event_record(slot.done, stream.native()), "mark the decoding of a JPEG");
    if (read_late) check(driver().event_synchronize(slot.done), "wait for a JPEG to be decoded");
    return status;
  }

  nvjpegHandle_t handle_ = shared_handle(backend);
  std::array<Slot, 2> single_;
  std::size_t turns_ = 0;
  Slot batched_;
  /// The size and the format that `batched_` is ready for. After a failure it is ready for none.
  std::pair<int, nvjpegOutputFormat_t> batch_shape_{};
};

nvjpegStatus_t decode_one(const Session& session, StreamRef stream, const Outline& outline, const ImageOut& image) {
  if (outline.route != Route::host) {
    return per_thread<Decoder<Backend::fastest>>(session.scope).decode(stream, outline.picture, image);
  }
  // Only a batched call keeps to its handle's backend.
  Batch alone;
  alone.add(outline.picture, image);
  return per_thread<Decoder<Backend::host>>(session.scope).decode(stream, alone, output_format(image));
}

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
  std::vector<Outline> outlines(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    outlines[i] = checked_outline(files[i], images[i], {batch_operation, i});
    if (images[i].format != images[0].format) {
      throw ArgumentError{
          kiln::detail::format("{}: image {} is {} and image 0 is {}, but a batch has one type of pixel",
                               batch_operation, i, image_text(images[i]), image_text(images[0]))};
    }
  }
  const Session session{stream, batch_operation};
  Batch batch;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (outlines[i].route == Route::any) batch.add(outlines[i].picture, images[i]);
  }
  auto& decoder = per_thread<Decoder<Backend::fastest>>(session.scope);
  const bool batched =
      !batch.sizes.empty() && decoder.decode(stream, batch, output_format(images[0])) == NVJPEG_STATUS_SUCCESS;
  // If the batch failed, this also finds the file at fault, which nvJPEG does not name.
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (batched && outlines[i].route == Route::any) continue;
    check_nvjpeg(decode_one(session, stream, outlines[i], images[i]), Subject{batch_operation, i}.text());
  }
}

}  // namespace detail

Info info(Bytes file) { return detail::outline_of(file, {"jpeg::info"}).info; }

void decode(StreamRef stream, Bytes file, const ImageOut& image) {
  constexpr std::string_view operation = "jpeg::decode";
  const detail::Outline outline = detail::checked_outline(file, image, {operation});
  const detail::Session session{stream, operation};
  detail::check_nvjpeg(detail::decode_one(session, stream, outline, image), operation);
}

}  // namespace kiln::jpeg
