#pragma once

/// @file
/// Memory and semaphores that another API, such as Vulkan, exports as opaque file descriptors.
///
/// The descriptor stays the caller's. kiln imports a duplicate, so the caller closes its own whether or not the import
/// worked, and may do so at once. An import throws ArgumentError if the descriptor is not open, and DriverError if the
/// driver refuses it. The driver does not notice every mistake, such as a semaphore's descriptor given for memory.

#include <cstddef>
#include <cstdint>
#include <memory>

#include "kiln/api.hpp"
#include "kiln/array.hpp"
#include "kiln/detail/foreign_array.hpp"
#include "kiln/detail/native.hpp"
#include "kiln/span.hpp"
#include "kiln/stream.hpp"

struct CUextMemory_st;
struct CUextSemaphore_st;

namespace kiln {

/// How the exporter allocated an ExternalMemory.
struct ExternalMemoryOptions {
  bool dedicated = false;  ///< It is for one image or buffer alone, as with `VkMemoryDedicatedAllocateInfo`.
};

/// How the exporter made the image behind an ExternalArray.
struct ExternalArrayOptions {
  std::size_t offset = 0;             ///< Where it is bound in the memory, in bytes.
  unsigned levels = 1;                ///< Its number of mipmap levels.
  ArrayKind kind = ArrayKind::plain;  ///< Plain, layered or a cubemap.
  bool surface = false;               ///< A Surface may be made of it.
  bool gather = false;                ///< `tex2Dgather` may read it.
  bool color_attachment = false;      ///< The exporter may render to it.
};

class ExternalMemory;

namespace detail {

struct ExternalImport;

class KILN_API ExternalLevels {
 public:
  ExternalLevels(const ExternalMemory& memory, Extent extent, TexelFormat texel, const ExternalArrayOptions& options);

  ForeignArray level(unsigned index, TexelFormat texel) const;

 private:
  struct State;

  std::shared_ptr<const State> state_;
};

KILN_API void destroy_semaphore(CUextSemaphore_st* semaphore, CUctx_st* context) noexcept;

}  // namespace detail

/// An imported allocation. Copies share one import, which ends with the last copy or ExternalArray, and must outlive
/// the work that uses it. A moved-from one may only be assigned to or destroyed.
class KILN_API ExternalMemory {
 public:
  /// Imports an allocation for the stream's device. `size_bytes` is its whole size, as the exporter allocated it.
  ExternalMemory(StreamRef stream, int descriptor, std::size_t size_bytes, const ExternalMemoryOptions& options = {});

  /// The `CUexternalMemory`. It stays kiln's.
  CUextMemory_st* native() const noexcept;
  /// The size of the allocation, in bytes.
  std::size_t size_bytes() const noexcept;

  /// A view of the `count` elements that start `offset` bytes into the allocation. Throws ArgumentError if they reach
  /// past its end or are not aligned, or DriverError.
  template <class T>
  DeviceSpan<T> span(std::size_t offset, std::size_t count) const {
    return {static_cast<T*>(address(offset, count, sizeof(T), alignof(T))), count};
  }

 private:
  friend class detail::ExternalLevels;

  void* address(std::size_t offset, std::size_t count, std::size_t element_size, std::size_t alignment) const;

  std::shared_ptr<detail::ExternalImport> import_;
};

/// An image with optimal tiling in an ExternalMemory, as a CUDA array. As an ArrayRef it is the image's level 0. It
/// must outlive the work that uses it. A moved-from one may only be assigned to or destroyed.
template <class T>
class ExternalArray : public ArrayRef<T> {
 public:
  /// `T`, `extent` and `options` must be as the exporter made the image, which the driver cannot check. Throws
  /// ArgumentError if the extent does not suit the options or the image cannot fit in the memory, or DriverError.
  ExternalArray(const ExternalMemory& memory, Extent extent, const ExternalArrayOptions& options = {})
      : ExternalArray{detail::ExternalLevels{memory, extent, ArrayRef<T>::format, options}} {}

  /// A view of one mipmap level, counted from 0. Throws ArgumentError if there is no such level.
  ArrayRef<T> level(unsigned index) const { return detail::view_of<T>(levels_.level(index, ArrayRef<T>::format)); }

 private:
  explicit ExternalArray(const detail::ExternalLevels& levels)
      : ArrayRef<T>{detail::view_of<T>(levels.level(0, ArrayRef<T>::format))}, levels_{levels} {}

  detail::ExternalLevels levels_;
};

/// An imported binary semaphore. It must outlive the signals and waits that are queued on it. Its functions throw
/// DriverError. A moved-from one may only be assigned to or destroyed.
class KILN_API ExternalSemaphore {
 public:
  /// Imports a semaphore for the stream's device.
  ExternalSemaphore(StreamRef stream, int descriptor);

  /// The `CUexternalSemaphore`. It stays kiln's.
  CUextSemaphore_st* native() const noexcept { return owned_.get(); }

  /// Queues a signal, which comes after the stream's earlier work.
  void signal(StreamRef stream) const;
  /// Makes the stream's later work wait for a signal, and uses that up. The signal must have been submitted already.
  void wait(StreamRef stream) const;

 private:
  detail::Owned<CUextSemaphore_st, detail::destroy_semaphore> owned_;
};

/// An imported timeline semaphore, which is a counter that only grows. Otherwise it is like an ExternalSemaphore.
class KILN_API ExternalTimeline {
 public:
  /// Imports a semaphore for the stream's device.
  ExternalTimeline(StreamRef stream, int descriptor);

  /// The `CUexternalSemaphore`. It stays kiln's.
  CUextSemaphore_st* native() const noexcept { return owned_.get(); }

  /// Queues the raising of the counter to `value`, which comes after the stream's earlier work.
  void signal(StreamRef stream, std::uint64_t value) const;
  /// Makes the stream's later work wait until the counter is at least `value`.
  void wait(StreamRef stream, std::uint64_t value) const;

 private:
  detail::Owned<CUextSemaphore_st, detail::destroy_semaphore> owned_;
};

KILN_CHECK_LAYOUTS(ExternalArrayOptions, ExternalMemory, ExternalMemoryOptions, ExternalSemaphore, ExternalTimeline,
                   detail::ExternalLevels);

}  // namespace kiln
