#pragma once

/// @file
/// Device memory that grows in place.

#include <concepts>
#include <cstddef>

#include "kiln/api.hpp"
#include "kiln/detail/buffer_base.hpp"
#include "kiln/detail/native.hpp"
#include "kiln/device.hpp"

namespace kiln {

/// The options of a VirtualBuffer.
struct VirtualBufferOptions {
  /// Asks for memory that the GPU compresses on its way to and from the L2 cache. It may get plain memory instead.
  bool compressible = false;
};

namespace detail {

struct Reservation;
KILN_API void destroy_reservation(Reservation* reservation, CUctx_st* context) noexcept;

/// A VirtualBuffer without its type.
class KILN_API VirtualMemory {
 public:
  VirtualMemory() = default;
  VirtualMemory(StreamRef stream, std::size_t max_count, std::size_t element_size, const VirtualBufferOptions& options);

  void* address() const noexcept;
  std::size_t max_count() const noexcept;
  std::size_t mapped_count() const noexcept;
  bool compressible() const noexcept;
  void grow(std::size_t count);
  void shrink(StreamRef stream, std::size_t count);
  void allow_access(Device device);

 private:
  Owned<Reservation, destroy_reservation> reservation_;
};

}  // namespace detail

/// Owns an array in device memory that grows in place: its address never changes, and nothing is copied. It has
/// DeviceSpan's functions. A moved-from buffer is empty, and its `max_size` is 0. Its functions throw DriverError.
template <class T>
class VirtualBuffer : public detail::BufferBase<T> {
 public:
  VirtualBuffer() = default;
  /// An empty buffer on the stream's device. It reserves only addresses, so `max_size` may exceed the GPU's memory.
  template <std::integral Count>
  VirtualBuffer(StreamRef stream, Count max_size, const VirtualBufferOptions& options = {})
      : memory_{stream, static_cast<std::size_t>(max_size), sizeof(T), options} {
    resize(0);
  }

  /// The most elements that it can grow to.
  std::size_t max_size() const noexcept { return memory_.max_count(); }
  /// The number of elements that have memory behind them.
  std::size_t capacity() const noexcept { return memory_.mapped_count(); }
  /// Whether the driver granted compression for all of `capacity`. False while that is 0.
  bool is_compressible() const noexcept { return memory_.compressible(); }

  /// Changes the number of elements. New elements are uninitialised. Kernels may go on using the old ones meanwhile.
  /// Throws ArgumentError above `max_size`. A failure changes nothing.
  void resize(std::size_t count) {
    memory_.grow(count);
    this->set_elements(memory_.address(), count);
  }
  /// Waits for the stream, and undoes each growth that lies wholly past `size`.
  void shrink_to_fit(StreamRef stream) { memory_.shrink(stream, this->size()); }
  /// Lets another GPU's kernels use it, which `Device::enable_peer_access` does not cover.
  void allow_access(Device device) { memory_.allow_access(device); }

 private:
  detail::VirtualMemory memory_;
};

}  // namespace kiln
