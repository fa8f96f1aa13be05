#include "lib/math/npp/call.hpp"

#include <algorithm>

#include "lib/launch/driver/per_thread.hpp"
#include "lib/math/library.hpp"

namespace kiln::npp::detail {
namespace {

/// The fields of an NppStreamContext that depend only on the GPU.
struct DeviceFacts {
  DeviceFacts() {
    const kiln::detail::ContextScope scope;
    const CUdevice device = scope.device();
    const auto attribute = [&](CUdevice_attribute which) { return kiln::detail::device_attribute(device, which); };
    context.nCudaDeviceId = device;
    context.nMultiProcessorCount = static_cast<int>(scope.multiprocessors());
    context.nMaxThreadsPerMultiProcessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    context.nMaxThreadsPerBlock = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    context.nSharedMemPerBlock = static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK));
    context.nCudaDevAttrComputeCapabilityMajor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    context.nCudaDevAttrComputeCapabilityMinor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    // Safe for any stream, since it promises NPP no order with the default stream.
    context.nStreamFlags = CU_STREAM_NON_BLOCKING;
  }

  NppStreamContext context{};
};

const char* npp_fault(NppStatus status) {
  switch (status) {
    case NPP_NOT_SUPPORTED_MODE_ERROR:
    case NPP_NOT_IMPLEMENTED_ERROR:
      return "a case that it does not support";
    case NPP_NOT_SUFFICIENT_COMPUTE_CAPABILITY:
      return "an unsupported GPU";
    case NPP_CUDA_KERNEL_EXECUTION_ERROR:
      return "a failed launch";
    case NPP_ALIGNMENT_ERROR:
    case NPP_NOT_EVEN_STEP_ERROR:
    case NPP_STEP_ERROR:
      return "an address or a pitch that it cannot use";
    case NPP_SIZE_ERROR:
    case NPP_RECTANGLE_ERROR:
    case NPP_WRONG_INTERSECTION_ROI_ERROR:
    case NPP_RESIZE_FACTOR_ERROR:
    case NPP_RESIZE_NO_OPERATION_ERROR:
      return "an image size that it cannot use";
    case NPP_MASK_SIZE_ERROR:
      return "a window size that it cannot use";
    case NPP_COEFFICIENT_ERROR:
    case NPP_QUADRANGLE_ERROR:
      return "a map that it cannot use";
    case NPP_NULL_POINTER_ERROR:
      return "a null pointer";
    case NPP_MEMORY_ALLOCATION_ERR:
    case NPP_NO_MEMORY_ERROR:
      return "too little memory";
    default:
      return status > 0 ? "that it did not do all the work" : "a failure";
  }
}

std::string npp_status_text(NppStatus status) {
  return kiln::detail::format("NPP reports {} (status {})", npp_fault(status), static_cast<int>(status));
}

}  // namespace

void* find_function(Part part, const char* name) {
  // In the order of Part.
  constexpr std::array stems{"ial", "icc", "idei", "if", "ig", "im", "ist", "itc"};
  const auto load = [](const char* stem) {
    return kiln::detail::load_vendor_library("NPP", kiln::detail::format("libnpp{}.so.{}", stem, NPP_VER_MAJOR));
  };
  // Every part needs this one, which the dynamic loader may not find by itself.
  load("c");
  return load(stems.at(static_cast<std::size_t>(part))).require(name);
}

Call::Call(StreamRef stream, std::string_view operation)
    : stream_{stream},
      operation_{operation},
      scope_{stream},
      context_{kiln::detail::per_thread<DeviceFacts>(scope_).context} {
  context_.hStream = stream.native();
}

std::size_t Call::row_of(std::span<const Entry> entries, PixelFormat pixels) const {
  const auto found = std::ranges::find(entries, pixels, &Entry::format);
  if (found == entries.end()) {
    throw ArgumentError{kiln::detail::format("{} does not take {} pixels", operation_, to_string(pixels))};
  }
  return static_cast<std::size_t>(found - entries.begin());
}

void Call::judge(NppStatus status) const {
  // The first two do not change the result. The last is a warp that misses its output, which rightly writes nothing.
  if (status == NPP_MISALIGNED_DST_ROI_WARNING || status == NPP_DIVIDE_BY_ZERO_WARNING ||
      status == NPP_WRONG_INTERSECTION_QUAD_WARNING) {
    return;
  }
  kiln::detail::check_status(status, operation_, npp_status_text);
}

}  // namespace kiln::npp::detail
