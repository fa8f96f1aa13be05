#pragma once

#include <nvjpeg.h>

#include <string>
#include <string_view>

#include "kiln/jpeg.hpp"
#include "lib/launch/driver/per_thread.hpp"
#include "lib/math/library.hpp"

#define KILN_NVJPEG(name) KILN_SYMBOL(::kiln::jpeg::detail::nvjpeg(), name)

namespace kiln::jpeg::detail {

const kiln::detail::DynamicLibrary& nvjpeg();
void check_nvjpeg(nvjpegStatus_t status, std::string_view operation);

enum class Backend { fastest, host };

/// The current context's handle, which all threads share. It is never destroyed, as nvJPEG may go first at exit.
nvjpegHandle_t shared_handle(Backend backend);

/// One call's use of nvJPEG. Throws ArgumentError if the stream is being captured.
struct Session {
  Session(StreamRef stream, std::string_view operation);

  kiln::detail::ContextScope scope;
  /// nvJPEG allocates and waits, which would spoil the capture of another stream.
  kiln::detail::OutsideCapture outside;
};

/// Whether nvJPEG reads and writes such pixels.
constexpr bool is_jpeg_pixel(PixelFormat format) { return format.type == ChannelType::uint8 && format.channels != 4; }

inline nvjpegImage_t native_image(const ImageIn& image) {
  return {{static_cast<unsigned char*>(const_cast<void*>(image.data))}, {image.pitch_bytes}};
}

}  // namespace kiln::jpeg::detail
