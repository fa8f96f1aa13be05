#include <algorithm>
#include <vector>

#include "kiln/buffer.hpp"
#include "kiln/error.hpp"
#include "kiln/virtual_buffer.hpp"
#include "lib/launch/driver/context.hpp"
#include "lib/launch/memory/memory.hpp"
#include "lib/launch/memory/memory_checks.hpp"

namespace kiln::detail {

namespace {

/// The driver gives plain memory without a word when it has no more of the other kind.
bool has_compression(CUmemGenericAllocationHandle piece) {
  CUmemAllocationProp given{};
  return KILN_CU(cuMemGetAllocationPropertiesFromHandle, 10020)(&given, piece) == CUDA_SUCCESS &&
         given.allocFlags.compressionType == CU_MEM_ALLOCATION_COMP_GENERIC;
}

}  // namespace

struct Reservation {
  std::size_t mapped() const { return bounds.back(); }
  std::size_t whole_pages(std::size_t count) const { return round_up(count * element_size, page); }

  CUresult unmap_last() {
    const std::size_t from = bounds[bounds.size() - 2];
    const CUresult status = KILN_CU(cuMemUnmap, 10020)(start + from, mapped() - from);
    bounds.pop_back();
    compressible = std::min(compressible, from);
    return status;
  }

  std::size_t max_count = 0;
  std::size_t element_size = 0;
  std::size_t page = 0;
  std::size_t compressible = 0;  // The bytes before the first plain piece.
  CUdeviceptr start = 0;
  CUmemAllocationProp properties{};
  std::vector<CUmemAccessDesc> users{};
  std::vector<std::size_t> bounds{0};  // Of the pieces, each of which can only be unmapped whole.
  // Unmapping does not wait for queued kernels, and waiting for the context would spoil a capture. Freeing this waits.
  Allocation fence{};
};

VirtualMemory::VirtualMemory(StreamRef stream, std::size_t max_count, std::size_t element_size,
                             const VirtualBufferOptions& options) {
  const std::size_t bytes = allocation_bytes(max_count, element_size);
  if (bytes == 0) return;
  const ContextScope scope{stream};
  const OutsideCapture outside;
  reservation_ = {new Reservation{.max_count = max_count, .element_size = element_size}, scope.context()};
  Reservation& state = *reservation_.get();
  state.properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  state.properties.location = location_of(scope.device());
  if (options.compressible &&
      device_attribute(scope.device(), CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED) != 0) {
    state.properties.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_GENERIC;
  }
  state.users = {full_access_for(scope.device())};
  state.fence = allocate_memory(stream, 1, 1);
  check(KILN_CU(cuMemGetAllocationGranularity, 10020)(&state.page, &state.properties,
                                                      CU_MEM_ALLOC_GRANULARITY_RECOMMENDED),
        "get the page size of virtual memory");
  check(KILN_CU(cuMemAddressReserve, 10020)(&state.start, state.whole_pages(max_count), 0, 0, 0),
        "reserve addresses for {} bytes", bytes);
}

void* VirtualMemory::address() const noexcept {
  return reservation_.get() == nullptr ? nullptr : reinterpret_cast<void*>(reservation_.get()->start);
}

std::size_t VirtualMemory::max_count() const noexcept {
  return reservation_.get() == nullptr ? 0 : reservation_.get()->max_count;
}

std::size_t VirtualMemory::mapped_count() const noexcept {
  const Reservation* state = reservation_.get();
  return state == nullptr ? 0 : std::min(state->max_count, state->mapped() / state->element_size);
}

bool VirtualMemory::compressible() const noexcept {
  const Reservation* state = reservation_.get();
  return state != nullptr && state->compressible != 0 && state->compressible == state->mapped();
}

void VirtualMemory::grow(std::size_t count) {
  if (count <= mapped_count()) return;
  if (count > max_count()) {
    throw ArgumentError{format("cannot grow a virtual buffer to {} elements: it was made for at most {}",
                               static_cast<std::ptrdiff_t>(count), max_count())};
  }
  Reservation& state = *reservation_.get();
  const CUdeviceptr at = state.start + state.mapped();
  const std::size_t bytes = state.whole_pages(count) - state.mapped();
  state.bounds.reserve(state.bounds.size() + 1);

  const ContextScope scope{reservation_.context()};
  const OutsideCapture outside;
  CUmemGenericAllocationHandle piece = 0;
  check(KILN_CU(cuMemCreate, 10020)(&piece, bytes, &state.properties, 0), "grow a virtual buffer by {} bytes", bytes);
  CUresult status = KILN_CU(cuMemMap, 10020)(at, bytes, 0, piece, 0);
  const bool granted = state.properties.allocFlags.compressionType != 0 && has_compression(piece);
  KILN_CU(cuMemRelease, 10020)(piece);  // The mapping keeps it alive.
  if (status == CUDA_SUCCESS) {
    if (granted && state.compressible == state.mapped()) state.compressible += bytes;
    state.bounds.push_back(state.mapped() + bytes);
    status = KILN_CU(cuMemSetAccess, 10020)(at, bytes, state.users.data(), state.users.size());
    if (status != CUDA_SUCCESS) state.unmap_last();
  }
  check(status, "map {} bytes into a virtual buffer", bytes);
}

void VirtualMemory::shrink(StreamRef stream, std::size_t count) {
  Reservation* state = reservation_.get();
  if (state == nullptr) return;
  stream.synchronize();
  const ContextScope scope{reservation_.context()};
  const OutsideCapture outside;
  while (state->bounds.size() > 1 && state->bounds[state->bounds.size() - 2] >= count * state->element_size) {
    check(state->unmap_last(), "shrink a virtual buffer");
  }
}

void VirtualMemory::allow_access(Device device) {
  Reservation* state = reservation_.get();
  const auto is_it = [&](const CUmemAccessDesc& user) { return user.location.id == device.ordinal(); };
  if (state == nullptr || std::ranges::any_of(state->users, is_it)) return;
  const Device owner{state->properties.location.id};
  if (!device.can_access_peer(owner)) {
    throw ArgumentError{
        format("GPU {} cannot reach a virtual buffer on GPU {}: copy it instead", device.ordinal(), owner.ordinal())};
  }
  const CUmemAccessDesc access = full_access_for(device.ordinal());
  if (state->mapped() != 0) {
    const ContextScope scope{reservation_.context()};
    const OutsideCapture outside;
    check(KILN_CU(cuMemSetAccess, 10020)(state->start, state->mapped(), &access, 1), "open a virtual buffer to GPU {}",
          device.ordinal());
  }
  state->users.push_back(access);
}

void destroy_reservation(Reservation* reservation, CUctx_st* context) noexcept {
  reservation->fence = {};
  release(context, [&] {
    while (reservation->bounds.size() > 1) reservation->unmap_last();
    if (reservation->start == 0) return;
    KILN_CU(cuMemAddressFree, 10020)(reservation->start, reservation->whole_pages(reservation->max_count));
  });
  delete reservation;
}

}  // namespace kiln::detail
