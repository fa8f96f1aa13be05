#include "kiln/l2_cache.hpp"

#include <array>

#include "kiln/error.hpp"
#include "lib/launch/driver/context.hpp"

namespace kiln {
namespace detail {
namespace {

CUlaunchAttributeValue window_attribute(DeviceBytes window, const L2WindowOptions& options) {
  if (const bool is_share = options.hit_ratio >= 0 && options.hit_ratio <= 1; !is_share) {
    throw ArgumentError{format("an L2 window's hit_ratio is {}, but must be from 0 to 1", options.hit_ratio)};
  }
  if (options.miss == L2Access::persisting) {
    throw ArgumentError{"an L2 window's miss cannot be persisting: use normal or streaming"};
  }
  constexpr std::array properties{CU_ACCESS_PROPERTY_NORMAL, CU_ACCESS_PROPERTY_STREAMING,
                                  CU_ACCESS_PROPERTY_PERSISTING};
  CUlaunchAttributeValue value{};
  if (window.empty()) return value;
  value.accessPolicyWindow = {.base_ptr = const_cast<std::byte*>(window.data()),
                              .num_bytes = window.size(),
                              .hitRatio = options.hit_ratio,
                              .hitProp = properties.at(static_cast<std::size_t>(options.hit)),
                              .missProp = properties.at(static_cast<std::size_t>(options.miss))};
  return value;
}

[[noreturn, gnu::cold]] void refuse_window(CUresult status, DeviceBytes window, const ContextScope& scope) {
  const int most = device_attribute(scope.device(), CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE);
  if (std::cmp_greater(window.size(), most)) {
    throw ArgumentError{
        format("an L2 window of {} bytes is too large: GPU {} allows {}", window.size(), scope.device(), most)};
  }
  throw_driver_error(status, "set an L2 window");
}

}  // namespace

void set_l2_window(StreamRef stream, DeviceBytes window, const L2WindowOptions& options) {
  const CUlaunchAttributeValue value = window_attribute(window, options);
  const ContextScope scope{stream};
  const CUresult status =
      KILN_CU(cuStreamSetAttribute, 11000)(stream.native(), CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value);
  if (status != CUDA_SUCCESS) refuse_window(status, window, scope);
}

void set_l2_window(GraphNode node, DeviceBytes window, const L2WindowOptions& options) {
  const CUlaunchAttributeValue value = window_attribute(window, options);
  if (node.kind() != NodeKind::kernel) throw ArgumentError{"only a kernel node can have an L2 window"};
  const CUresult status =
      KILN_CU(cuGraphKernelNodeSetAttribute, 11000)(node.native(), CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value);
  if (status != CUDA_SUCCESS) refuse_window(status, window, ContextScope{});
}

}  // namespace detail

void reset_persisting_l2_cache(Device device) {
  const detail::ContextScope scope{device.primary_context()};
  const detail::OutsideCapture outside;
  detail::check(KILN_CU(cuCtxResetPersistingL2Cache, 11000)(), "reset the persisting L2 cache of GPU {}",
                device.ordinal());
}

}  // namespace kiln
