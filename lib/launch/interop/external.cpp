#include "kiln/external.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <system_error>

#include "kiln/buffer.hpp"
#include "kiln/error.hpp"
#include "lib/launch/driver/context.hpp"
#include "lib/launch/memory/memory_checks.hpp"
#include "lib/launch/texture/array_descriptor.hpp"
#include "lib/launch/texture/texture_checks.hpp"

namespace kiln {
namespace detail {
namespace {

/// The driver takes over the descriptor that it is given, but only if the import works.
template <class Handle, class Description>
Handle* import_duplicate(CUresult (*import)(Handle**, const Description*), Description description,
                         std::string_view what) {
  const int original = description.handle.fd;
  description.handle.fd = fcntl(original, F_DUPFD_CLOEXEC, 0);
  if (description.handle.fd < 0) {
    const std::string reason = std::generic_category().message(errno);
    throw ArgumentError{format("cannot import descriptor {} as {}: {}", original, what, reason)};
  }
  const OutsideCapture outside;
  Handle* handle = nullptr;
  const CUresult status = import(&handle, &description);
  if (status != CUDA_SUCCESS) close(description.handle.fd);
  check(status, "import descriptor {}, which must be an opaque export of {} on this GPU", original, what);
  return handle;
}

Owned<CUextSemaphore_st, destroy_semaphore> import_semaphore(StreamRef stream, int descriptor,
                                                             CUexternalSemaphoreHandleType type,
                                                             std::string_view what) {
  const ContextScope scope{stream};
  CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description{};
  description.type = type;
  description.handle.fd = descriptor;
  return {import_duplicate(KILN_CU(cuImportExternalSemaphore, 10000), description, what), scope.context()};
}

std::size_t texels_in_levels(Extent extent, const ExternalArrayOptions& options) {
  std::size_t texels = 0;
  for (unsigned level = 0; level < options.levels; ++level) {
    const auto halved = [&](std::size_t size) { return std::max<std::size_t>(size >> level, 1); };
    texels += halved(extent.width) * halved(extent.height) *
              (options.kind == ArrayKind::plain ? halved(extent.depth) : extent.depth);
  }
  return texels;
}

/// A binary semaphore ignores the value.
template <class Parameters>
void queue_on_semaphore(CUresult (*queue)(const CUexternalSemaphore*, const Parameters*, unsigned, CUstream),
                        StreamRef stream, CUexternalSemaphore semaphore, std::uint64_t value, std::string_view action) {
  const ContextScope scope{stream};
  Parameters parameters{};
  parameters.params.fence.value = value;
  check(queue(&semaphore, &parameters, 1, stream.native()), "{} an external semaphore", action);
}

void signal_semaphore(StreamRef stream, CUexternalSemaphore semaphore, std::uint64_t value) {
  queue_on_semaphore(KILN_CU(cuSignalExternalSemaphoresAsync, 10000), stream, semaphore, value, "signal");
}

void await_semaphore(StreamRef stream, CUexternalSemaphore semaphore, std::uint64_t value) {
  queue_on_semaphore(KILN_CU(cuWaitExternalSemaphoresAsync, 10000), stream, semaphore, value, "wait for");
}

}  // namespace

struct ExternalImport {
  static void destroy(CUextMemory_st* memory, CUctx_st* context) noexcept {
    release(context, [&] { KILN_CU(cuDestroyExternalMemory, 10000)(memory); });
  }

  bool holds(std::size_t offset, std::size_t count, std::size_t element_size) const {
    return offset <= bytes && count <= (bytes - offset) / element_size;
  }

  Owned<CUextMemory_st, destroy> memory;
  std::size_t bytes = 0;
  std::mutex mutex;
  /// All of it, mapped for the first span. Parts that were mapped apart would not be coherent where they overlap.
  Allocation whole;
};

struct ExternalLevels::State {
  std::shared_ptr<const ExternalImport> import;
  Mipmaps mipmaps;
  unsigned levels;
};

ExternalLevels::ExternalLevels(const ExternalMemory& memory, Extent extent, TexelFormat texel,
                               const ExternalArrayOptions& options) {
  const ArrayOptions array{.kind = options.kind, .surface = options.surface, .gather = options.gather};
  check_array(extent, options.levels, array);
  const ExternalImport& import = *memory.import_;
  const std::size_t texel_size = std::size_t{texel.channel_size} * texel.channels;
  const std::size_t texels = texels_in_levels(extent, options);
  if (!import.holds(options.offset, texels, texel_size)) {
    throw ArgumentError{
        format("cannot view an image of {} at offset {}: its levels have {} texels of {} bytes, but the external "
               "memory has {} bytes",
               extent_text(extent), options.offset, texels, texel_size, import.bytes)};
  }
  const ContextScope scope{import.memory.context()};
  const OutsideCapture outside;
  CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC description{};
  description.offset = options.offset;
  description.arrayDesc = describe_array(extent, texel, array);
  if (options.color_attachment) description.arrayDesc.Flags |= CUDA_ARRAY3D_COLOR_ATTACHMENT;
  description.numLevels = options.levels;
  CUmipmappedArray mipmaps = nullptr;
  check(KILN_CU(cuExternalMemoryGetMappedMipmappedArray, 10000)(&mipmaps, import.memory.get(), &description),
        "view {} texels of {} bytes at offset {}, in external memory of {} bytes", extent_text(extent), texel_size,
        options.offset, import.bytes);
  state_ = std::make_shared<const State>(State{memory.import_, {mipmaps, scope.context()}, options.levels});
}

ForeignArray ExternalLevels::level(unsigned index, TexelFormat texel) const {
  CUarray array = mipmap_level(state_->mipmaps, index, state_->levels);
  return {array, array_extent(array, texel, state_->mipmaps.context())};
}

void destroy_semaphore(CUextSemaphore_st* semaphore, CUctx_st* context) noexcept {
  release(context, [&] { KILN_CU(cuDestroyExternalSemaphore, 10000)(semaphore); });
}

}  // namespace detail

ExternalMemory::ExternalMemory(StreamRef stream, int descriptor, std::size_t size_bytes,
                               const ExternalMemoryOptions& options)
    : import_{std::make_shared<detail::ExternalImport>()} {
  const detail::ContextScope scope{stream};
  CUDA_EXTERNAL_MEMORY_HANDLE_DESC description{};
  description.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
  description.handle.fd = descriptor;
  description.size = size_bytes;
  description.flags = options.dedicated ? CUDA_EXTERNAL_MEMORY_DEDICATED : 0;
  import_->bytes = size_bytes;
  import_->memory = {detail::import_duplicate(KILN_CU(cuImportExternalMemory, 10000), description,
                                              detail::format("{} bytes of memory", size_bytes)),
                     scope.context()};
}

CUextMemory_st* ExternalMemory::native() const noexcept { return import_->memory.get(); }

std::size_t ExternalMemory::size_bytes() const noexcept { return import_->bytes; }

void* ExternalMemory::address(std::size_t offset, std::size_t count, std::size_t element_size,
                              std::size_t alignment) const {
  detail::ExternalImport& import = *import_;
  const auto refuse = [&](const std::string& reason) {
    throw ArgumentError{
        detail::format("cannot view {} elements of {} bytes at offset {}: {}", count, element_size, offset, reason)};
  };
  if (!import.holds(offset, count, element_size))
    refuse(detail::format("the external memory has {} bytes", import.bytes));
  if (offset % alignment != 0) refuse(detail::format("the offset must be a multiple of {}", alignment));

  const std::lock_guard lock{import.mutex};
  if (import.whole.get() == nullptr) {
    const detail::ContextScope scope{import.memory.context()};
    const detail::OutsideCapture outside;
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC description{};
    description.size = import.bytes;
    CUdeviceptr start = 0;
    detail::check(KILN_CU(cuExternalMemoryGetMappedBuffer, 10000)(&start, import.memory.get(), &description),
                  "map {} bytes of external memory", import.bytes);
    import.whole = {reinterpret_cast<void*>(start), scope.context()};
  }
  return static_cast<std::byte*>(import.whole.get()) + offset;
}

ExternalSemaphore::ExternalSemaphore(StreamRef stream, int descriptor)
    : owned_{detail::import_semaphore(stream, descriptor, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD,
                                      "a binary semaphore")} {}

void ExternalSemaphore::signal(StreamRef stream) const { detail::signal_semaphore(stream, native(), 0); }

void ExternalSemaphore::wait(StreamRef stream) const { detail::await_semaphore(stream, native(), 0); }

ExternalTimeline::ExternalTimeline(StreamRef stream, int descriptor)
    : owned_{detail::import_semaphore(stream, descriptor, CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
                                      "a timeline semaphore")} {}

void ExternalTimeline::signal(StreamRef stream, std::uint64_t value) const {
  detail::signal_semaphore(stream, native(), value);
}

void ExternalTimeline::wait(StreamRef stream, std::uint64_t value) const {
  detail::await_semaphore(stream, native(), value);
}

}  // namespace kiln
