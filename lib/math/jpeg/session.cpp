#include "lib/math/jpeg/session.hpp"

#include <map>
#include <mutex>

namespace kiln::jpeg::detail {
namespace {

const char* nvjpeg_fault(nvjpegStatus_t status) {
  switch (status) {
    case NVJPEG_STATUS_INVALID_PARAMETER:
      return "an invalid argument";
    case NVJPEG_STATUS_BAD_JPEG:
      return "a damaged file";
    case NVJPEG_STATUS_JPEG_NOT_SUPPORTED:
      return "a file that it does not support";
    case NVJPEG_STATUS_INCOMPLETE_BITSTREAM:
      return "a truncated file";
    case NVJPEG_STATUS_ALLOCATOR_FAILURE:
      return "too little memory";
    case NVJPEG_STATUS_EXECUTION_FAILED:
      return "a failure on the GPU";
    case NVJPEG_STATUS_ARCH_MISMATCH:
      return "an unsupported GPU";
    default:
      return "an internal error";
  }
}

std::string nvjpeg_status_text(nvjpegStatus_t status) {
  return kiln::detail::format("nvJPEG reports {} (status {})", nvjpeg_fault(status), static_cast<int>(status));
}

}  // namespace

const kiln::detail::DynamicLibrary& nvjpeg() {
  static const auto& library =
      *new auto{kiln::detail::load_vendor_library("nvJPEG", kiln::detail::format("libnvjpeg.so.{}", NVJPEG_VER_MAJOR))};
  return library;
}

void check_nvjpeg(nvjpegStatus_t status, std::string_view operation) {
  kiln::detail::check_status(status, operation, nvjpeg_status_text);
}

nvjpegHandle_t shared_handle(Backend backend) {
  struct Handles {
    std::mutex mutex;
    std::map<std::pair<unsigned long long, Backend>, nvjpegHandle_t> by_context;
  };
  static Handles& handles = *new Handles;
  const std::lock_guard lock{handles.mutex};
  nvjpegHandle_t& handle = handles.by_context[{kiln::detail::ContextScope{}.id(), backend}];
  if (handle != nullptr) return handle;

  // Without this flag each sample of colour is only repeated, where libjpeg interpolates.
  constexpr unsigned flags = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;
  nvjpegHandle_t made = nullptr;
  const auto create = [&](nvjpegBackend_t kind) {
    return KILN_NVJPEG(nvjpegCreateEx)(kind, nullptr, nullptr, flags, &made);
  };
  // Only some GPUs have JPEG engines. NVJPEG_BACKEND_GPU_HYBRID has crashed on a batch of files with stray bytes.
  if (backend == Backend::host || create(NVJPEG_BACKEND_HARDWARE) != NVJPEG_STATUS_SUCCESS) {
    check_nvjpeg(create(NVJPEG_BACKEND_HYBRID), "start nvJPEG");
  }
  return handle = made;
}

Session::Session(StreamRef stream, std::string_view operation) : scope{stream} {
  if (stream.is_capturing()) {
    throw ArgumentError{
        kiln::detail::format("{} cannot be captured in a graph, as part of its work is on the host", operation)};
  }
}

}  // namespace kiln::jpeg::detail
