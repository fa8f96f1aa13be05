#include "kiln/memory_pool.hpp"

#include "kiln/buffer.hpp"
#include "lib/launch/driver/body_memory.hpp"
#include "lib/launch/driver/context.hpp"
#include "lib/launch/driver/postponed_frees.hpp"
#include "lib/launch/memory/memory.hpp"
#include "lib/launch/memory/memory_checks.hpp"
#include "lib/launch/memory/memory_support.hpp"

namespace kiln {
namespace detail {
namespace {

std::size_t pool_attribute(CUmemoryPool pool, CUmemPool_attribute attribute) {
  const OutsideCapture outside;
  cuuint64_t value = 0;
  check(KILN_CU(cuMemPoolGetAttribute, 11020)(pool, attribute, &value), "read attribute {} of a memory pool",
        static_cast<int>(attribute));
  return value;
}

/// A pool goes by the stream and ignores the current context, so only the default streams need one.
bool follows_context(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

/// Null if the stream's GPU has pools.
[[gnu::cold]] void* allocate_without_pool(StreamRef stream, std::size_t bytes, MemoryPoolRef pool) {
  const ContextScope scope{stream};
  const PoolRequest request{.names_a_pool = pool.native() != nullptr, .captured = stream.is_capturing()};
  if (choose_allocator(memory_support(scope.device()), request) == Allocator::pool) return nullptr;
  const OutsideCapture outside;
  CUdeviceptr address = 0;
  check(driver().memory_allocate(&address, bytes), "allocate {} bytes of device memory", bytes);
  return reinterpret_cast<void*>(address);
}

/// False for a pool's memory, which belongs to no context.
[[gnu::cold]] bool free_without_pool(CUstream stream, void* address) {
  const CUcontext owner = owning_context(address);
  if (owner == nullptr) return false;
  // A wait would spoil a capture.
  if (!StreamRef{stream}.is_capturing()) driver().stream_synchronize(stream);
  free_memory(address, owner);
  return true;
}

}  // namespace

// The driver's part takes under a microsecond, so this path makes no other call to it. Unlike the free, it has no
// OutsideCapture: it can throw.
PoolAllocation::PoolAllocation(StreamRef stream, std::size_t count, std::size_t element_size, MemoryPoolRef pool)
    : stream_{stream.native()} {
  const std::size_t bytes = allocation_bytes(count, element_size);
  if (bytes == 0) return;
  // A thread that had no context keeps the one that this gives it.
  if (follows_context(stream_)) context_ = ContextScope{}.context();
  address_ = borrow_body_memory(stream, bytes);
  if (address_ != nullptr) return;
  if (!every_gpu_has_pools()) [[unlikely]] {
    address_ = allocate_without_pool(stream, bytes, pool);
    if (address_ != nullptr) return;
  }
  catch_up_frees(context_, stream_);
  CUdeviceptr address = 0;
  check(pool.native() == nullptr ? KILN_CU(cuMemAllocAsync, 11020)(&address, bytes, stream_)
                                 : KILN_CU(cuMemAllocFromPoolAsync, 11020)(&address, bytes, pool.native(), stream_),
        "allocate {} bytes from a memory pool", bytes);
  address_ = reinterpret_cast<void*>(address);
}

void PoolAllocation::set_stream(StreamRef stream) {
  if (address_ == nullptr) return;
  context_ = follows_context(stream.native()) ? ContextScope{}.context() : nullptr;
  stream_ = stream.native();
}

void PoolAllocation::free() noexcept {
  release(context_, [&] {
    if (give_back_body_memory(stream_, address_)) return;
    if (!every_gpu_has_pools() && free_without_pool(stream_, address_)) return;
    catch_up_frees(context_, stream_);
    const CUresult status = KILN_CU(cuMemFreeAsync, 11020)(device_pointer(address_), stream_);
    if (status != CUDA_SUCCESS) postpone_free(context_, stream_, device_pointer(address_));
  });
}

void destroy_pool(CUmemPoolHandle_st* pool, CUctx_st* context) noexcept {
  release(context, [&] { KILN_CU(cuMemPoolDestroy, 11020)(pool); });
}

}  // namespace detail

MemoryPoolRef::MemoryPoolRef(Device device) {
  detail::require_pools(detail::memory_support(device.ordinal()), "get a memory pool");
  const detail::OutsideCapture outside;
  detail::check(KILN_CU(cuDeviceGetMemPool, 11020)(&pool_, device.ordinal()), "get the memory pool of GPU {}",
                device.ordinal());
}

CUmemPoolHandle_st* MemoryPoolRef::resolved() const {
  return pool_ != nullptr ? pool_ : MemoryPoolRef{Device::current()}.pool_;
}

MemoryPoolUsage MemoryPoolRef::usage() const {
  CUmemoryPool pool = resolved();
  return {.used = detail::pool_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT),
          .reserved = detail::pool_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT),
          .peak_used = detail::pool_attribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH),
          .peak_reserved = detail::pool_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH)};
}

std::size_t MemoryPoolRef::release_threshold() const {
  return detail::pool_attribute(resolved(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
}

void MemoryPoolRef::set_release_threshold(std::size_t bytes) const {
  const detail::OutsideCapture outside;
  cuuint64_t value = bytes;
  detail::check(KILN_CU(cuMemPoolSetAttribute, 11020)(resolved(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &value),
                "set a memory pool's release threshold");
}

void MemoryPoolRef::trim(std::size_t keep) const {
  const detail::OutsideCapture outside;
  detail::check(KILN_CU(cuMemPoolTrimTo, 11020)(resolved(), keep), "trim a memory pool to {} bytes", keep);
}

void MemoryPoolRef::allow_access(Device device) const {
  const detail::OutsideCapture outside;
  const CUmemAccessDesc access = detail::full_access_for(device.ordinal());
  detail::check(KILN_CU(cuMemPoolSetAccess, 11020)(resolved(), &access, 1), "open a memory pool to GPU {}",
                device.ordinal());
}

MemoryPool::MemoryPool(Device device, const MemoryPoolOptions& options) {
  detail::require_pools(detail::memory_support(device.ordinal()), "create a memory pool");
  const detail::OutsideCapture outside;
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = detail::location_of(device.ordinal());
  properties.maxSize = options.max_size;
  CUmemoryPool pool = nullptr;
  detail::check(KILN_CU(cuMemPoolCreate, 11020)(&pool, &properties), "create a memory pool on GPU {}",
                device.ordinal());
  owned_ = {pool, nullptr};
  MemoryPoolRef::operator=(pool);
  set_release_threshold(options.release_threshold);
}

}  // namespace kiln
