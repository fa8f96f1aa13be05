#pragma once

/// @file
/// A GPU's limits and features.

#include <array>
#include <cstddef>
#include <string>

namespace kiln {

/// What a GPU has and can do. Sizes are in bytes. `Device::attribute` gives the rarer figures.
struct DeviceProperties {
  std::string uuid{};        ///< Its unique id, as `nvidia-smi -L` prints it.
  std::string pci_bus_id{};  ///< Its place on the bus, such as "0000:3B:00.0".

  int warp_size = 0;                       ///< The threads in a warp.
  int max_threads_per_block = 0;           ///< The most threads in a block.
  int max_threads_per_multiprocessor = 0;  ///< The most threads that one multiprocessor holds at once.
  int max_blocks_per_multiprocessor = 0;   ///< The most blocks that one multiprocessor holds at once.
  std::array<int, 3> max_block{};          ///< The largest block along x, y and z, in threads.
  std::array<int, 3> max_grid{};           ///< The largest grid along x, y and z, in blocks.
  int registers_per_block = 0;             ///< The most 32-bit registers that a block may use.
  int registers_per_multiprocessor = 0;    ///< The 32-bit registers that one multiprocessor's blocks share.

  std::size_t shared_memory_per_block = 0;           ///< The most that a launch may use; kiln opts in to it.
  std::size_t shared_memory_per_multiprocessor = 0;  ///< What one multiprocessor's blocks have between them.
  std::size_t constant_memory = 0;                   ///< The room for `__constant__` variables.
  std::size_t l2_cache = 0;                          ///< The size of the L2 cache.

  int clock_khz = 0;         ///< The multiprocessors' clock rate.
  int memory_clock_khz = 0;  ///< The memory's peak clock rate.
  int memory_bus_bits = 0;   ///< The width of the memory bus.
  int copy_engines = 0;      ///< How many copies can run beside kernels.

  bool integrated = false;                 ///< It shares the host's memory.
  bool ecc = false;                        ///< Its memory corrects errors.
  bool kernel_timeout = false;             ///< A display's watchdog ends long kernels.
  bool cooperative_launch = false;         ///< `LaunchConfig::cooperative` works.
  bool cluster_launch = false;             ///< `LaunchConfig::cluster` works.
  bool tensor_maps = false;                ///< Kernels can use a TensorMap.
  bool memory_pools = false;               ///< A MemoryPool can be made.
  bool virtual_memory = false;             ///< A VirtualBuffer can be made.
  bool managed_memory = false;             ///< A ManagedBuffer can be made.
  bool concurrent_managed_access = false;  ///< The host may touch managed memory while kernels run.
  bool pageable_memory_access = false;     ///< Kernels may use any host pointer.
  bool compressible_memory = false;        ///< A VirtualBuffer can be compressible.

  std::size_t max_persisting_l2_cache = 0;  ///< The most that `DeviceLimit::persisting_l2_cache` can be.
  std::size_t max_l2_window = 0;            ///< The largest window for `set_l2_window`; 0 if it has none.
};

/// A setting of a device's primary context. All but the count of launches are in bytes.
enum class DeviceLimit {
  stack_size,        ///< For each thread.
  printf_buffer,     ///< Fixed once a kernel that prints has run.
  malloc_heap,       ///< Fixed once a kernel that calls `malloc` has run.
  pending_launches,  ///< Those made from the device.
  l2_fetch_granularity,
  persisting_l2_cache,
};

}  // namespace kiln
