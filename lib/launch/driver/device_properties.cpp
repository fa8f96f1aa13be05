// A device's properties, limits and peers.

#include <array>

#include "kiln/device.hpp"
#include "kiln/error.hpp"
#include "lib/launch/driver/context.hpp"

namespace kiln {
namespace detail {
namespace {

std::string uuid_text(CUdevice device) {
  CUuuid uuid{};
  check(KILN_CU(cuDeviceGetUuid, 11040)(&uuid, device), "get the UUID of GPU {}", device);
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

std::string pci_text(CUdevice device) {
  std::array<char, 32> text{};
  check(KILN_CU(cuDeviceGetPCIBusId, 4010)(text.data(), text.size() - 1, device), "get the bus of GPU {}", device);
  return text.data();
}

struct NamedLimit {
  CUlimit native;
  const char* name;
};

NamedLimit named_limit(DeviceLimit limit) {
  constexpr std::array<NamedLimit, 6> limits{{{CU_LIMIT_STACK_SIZE, "stack size"},
                                              {CU_LIMIT_PRINTF_FIFO_SIZE, "printf buffer"},
                                              {CU_LIMIT_MALLOC_HEAP_SIZE, "malloc heap"},
                                              {CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, "pending launches"},
                                              {CU_LIMIT_MAX_L2_FETCH_GRANULARITY, "L2 fetch granularity"},
                                              {CU_LIMIT_PERSISTING_L2_CACHE_SIZE, "persisting L2 cache"}}};
  return limits.at(static_cast<std::size_t>(limit));
}

}  // namespace
}  // namespace detail

std::vector<Device> Device::all() {
  std::vector<Device> devices;
  for (int ordinal = 0; ordinal < count(); ++ordinal) devices.emplace_back(ordinal);
  return devices;
}

int Device::attribute(int attribute) const {
  return detail::device_attribute(ordinal_, static_cast<CUdevice_attribute>(attribute));
}

DeviceProperties Device::properties() const {
  const auto bytes = [this](int which) { return static_cast<std::size_t>(attribute(which)); };
  const auto has = [this](int which) { return attribute(which) != 0; };
  return {.uuid = detail::uuid_text(ordinal_),
          .pci_bus_id = detail::pci_text(ordinal_),
          .warp_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
          .max_threads_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .max_threads_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
          .max_blocks_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
          .max_block = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                        attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
          .max_grid = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                       attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
          .registers_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
          .registers_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
          .shared_memory_per_block = bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
          .shared_memory_per_multiprocessor = bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
          .constant_memory = bytes(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
          .l2_cache = bytes(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          .clock_khz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
          .memory_clock_khz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
          .memory_bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
          .copy_engines = attribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
          .integrated = has(CU_DEVICE_ATTRIBUTE_INTEGRATED),
          .ecc = has(CU_DEVICE_ATTRIBUTE_ECC_ENABLED),
          .kernel_timeout = has(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT),
          .cooperative_launch = has(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH),
          .cluster_launch = has(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH),
          .tensor_maps = has(CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED),
          .memory_pools = has(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED),
          .virtual_memory = has(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED),
          .managed_memory = has(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY),
          .concurrent_managed_access = has(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS),
          .pageable_memory_access = has(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS),
          .compressible_memory = has(CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED),
          .max_persisting_l2_cache = bytes(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE),
          .max_l2_window = bytes(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE)};
}

std::size_t Device::limit(DeviceLimit limit) const {
  const detail::ContextScope scope{primary_context()};
  const auto [native, what] = detail::named_limit(limit);
  std::size_t value = 0;
  detail::check(KILN_CU(cuCtxGetLimit, 3010)(&value, native), "get the {} of GPU {}", what, ordinal_);
  return value;
}

void Device::set_limit(DeviceLimit limit, std::size_t value) const {
  const detail::ContextScope scope{primary_context()};
  const auto [native, what] = detail::named_limit(limit);
  detail::check(KILN_CU(cuCtxSetLimit, 3010)(native, value), "set the {} of GPU {} to {}", what, ordinal_, value);
}

bool Device::can_access_peer(Device peer) const {
  if (peer == *this) return false;
  int can = 0;
  detail::check(KILN_CU(cuDeviceCanAccessPeer, 4000)(&can, ordinal_, peer.ordinal_),
                "ask whether GPU {} can reach GPU {}", ordinal_, peer.ordinal_);
  return can != 0;
}

void Device::enable_peer_access(Device peer) const {
  if (!can_access_peer(peer)) {
    throw ArgumentError{detail::format("GPU {} cannot be a peer of GPU {}: {}", peer.ordinal_, ordinal_,
                                       peer == *this ? "they are the same" : "copy the memory instead")};
  }
  const detail::ContextScope scope{primary_context()};
  const CUresult status = KILN_CU(cuCtxEnablePeerAccess, 4000)(peer.primary_context(), 0);
  if (status == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) return;
  detail::check(status, "let GPU {} reach GPU {}", ordinal_, peer.ordinal_);
}

void Device::disable_peer_access(Device peer) const {
  if (!can_access_peer(peer)) return;
  const detail::ContextScope scope{primary_context()};
  const CUresult status = KILN_CU(cuCtxDisablePeerAccess, 4000)(peer.primary_context());
  if (status == CUDA_ERROR_PEER_ACCESS_NOT_ENABLED) return;
  detail::check(status, "stop GPU {} from reaching GPU {}", ordinal_, peer.ordinal_);
}

}  // namespace kiln
