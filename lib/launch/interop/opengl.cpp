#include "kiln/opengl.hpp"

#include <algorithm>
#include <array>

#include "kiln/error.hpp"
#include "lib/base/log.hpp"
#include "lib/launch/driver/context.hpp"

namespace kiln {
namespace detail {
namespace {

// As in cudaGLTypedefs.h, which cannot be included without OpenGL's own headers.
using PFN_cuGraphicsGLRegisterBuffer_v3000 = CUresult (*)(CUgraphicsResource*, unsigned name, unsigned flags);
using PFN_cuGraphicsGLRegisterImage_v3000 = CUresult (*)(CUgraphicsResource*, unsigned name, unsigned target,
                                                         unsigned flags);
using PFN_cuGLGetDevices_v6050 = CUresult (*)(unsigned* count, CUdevice* devices, unsigned room, int list);

unsigned register_flags(GlAccess access) {
  constexpr std::array flags{CU_GRAPHICS_REGISTER_FLAGS_NONE, CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY,
                             CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD};
  return flags.at(static_cast<std::size_t>(access));
}

bool has_gl_context() {
  constexpr int all_devices = 1;
  unsigned count = 0;
  CUdevice device = 0;
  const CUresult answer = KILN_CU(cuGLGetDevices, 6050)(&count, &device, 1, all_devices);
  return answer != CUDA_ERROR_INVALID_GRAPHICS_CONTEXT && answer != CUDA_ERROR_OPERATING_SYSTEM &&
         answer != CUDA_ERROR_NO_DEVICE;
}

[[noreturn]] void throw_no_gl_context(std::string_view action) {
  throw UnavailableError{format("cannot {}: this thread has no current OpenGL context on an NVIDIA GPU", action)};
}

[[noreturn]] void throw_gl_error(CUresult status, std::string_view action, std::string_view rule = {}) {
  if (!has_gl_context()) throw_no_gl_context(action);
  throw_driver_error(status, format("{}{}", action, rule));
}

}  // namespace

struct GlRegistration {
  static void unregister(CUgraphicsResource_st* resource, CUctx_st* context) noexcept {
    release(context, [&] { KILN_CU(cuGraphicsUnregisterResource, 3000)(resource); });
  }

  std::string what;  ///< Such as "OpenGL buffer 3".
  Owned<CUgraphicsResource_st, unregister> resource;
};

namespace {

template <class Register>
auto register_gl(StreamRef stream, std::string what, std::string_view rule, Register call) {
  const ContextScope scope{stream};
  const OutsideCapture outside;
  auto made = std::make_shared<GlRegistration>();
  made->what = std::move(what);
  CUgraphicsResource resource = nullptr;
  if (const CUresult status = call(&resource); status != CUDA_SUCCESS)
    throw_gl_error(status, "register " + made->what, rule);
  made->resource = {resource, scope.context()};
  return made;
}

std::vector<CUgraphicsResource> natives_of(std::span<const GlResource> objects) {
  std::vector<CUgraphicsResource> natives(objects.size());
  std::ranges::transform(objects, natives.begin(), &GlResource::native);
  return natives;
}

}  // namespace
}  // namespace detail

CUgraphicsResource_st* GlResource::native() const noexcept { return registration_->resource.get(); }

GlBuffer::GlBuffer(StreamRef stream, unsigned name, GlAccess access) {
  using detail::PFN_cuGraphicsGLRegisterBuffer_v3000;
  registration_ = detail::register_gl(stream, detail::format("OpenGL buffer {}", name),
                                      ", which must exist and have storage", [&](CUgraphicsResource* made) {
                                        return KILN_CU(cuGraphicsGLRegisterBuffer, 3000)(
                                            made, name, detail::register_flags(access));
                                      });
}

GlTexture::GlTexture(StreamRef stream, unsigned name, unsigned target, const GlTextureOptions& options) {
  using detail::PFN_cuGraphicsGLRegisterImage_v3000;
  unsigned flags = detail::register_flags(options.access);
  if (options.surface) flags |= CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST;
  if (options.gather) flags |= CU_GRAPHICS_REGISTER_FLAGS_TEXTURE_GATHER;
  registration_ = detail::register_gl(
      stream, detail::format("OpenGL texture {}", name),
      detail::format(", which must have the target {:#06x}, and storage in a colour format", target),
      [&](CUgraphicsResource* made) { return KILN_CU(cuGraphicsGLRegisterImage, 3000)(made, name, target, flags); });
}

GlMapping::GlMapping(StreamRef stream, std::span<const GlResource> objects)
    : stream_{stream}, objects_{objects.begin(), objects.end()} {
  if (objects.empty()) return;
  const auto action = [&] {
    std::string names;
    for (const GlResource& object : objects) names += (names.empty() ? "map " : ", ") + object.registration_->what;
    return names;
  };
  const auto refuse = [&](std::string_view reason) {
    throw ArgumentError{detail::format("cannot {}: {}", action(), reason)};
  };
  const detail::ContextScope scope{stream};
  if (stream.is_capturing()) refuse("a graph cannot capture that");
  const detail::OutsideCapture outside;
  std::vector<CUgraphicsResource> natives = detail::natives_of(objects);
  for (const GlResource& object : objects) {
    if (std::ranges::count(natives, object.native()) > 1) refuse("an object may be named only once");
    if (object.registration_->resource.context() != scope.context())
      refuse("the stream must be of the context that an object was registered for");
  }
  const CUresult status =
      KILN_CU(cuGraphicsMapResources, 3000)(static_cast<unsigned>(natives.size()), natives.data(), stream.native());
  if (status == CUDA_ERROR_ALREADY_MAPPED) refuse("an object can be in only one mapping at a time");
  if (status != CUDA_SUCCESS) detail::throw_gl_error(status, action());
}

GlMapping::~GlMapping() {
  try {
    unmap();
  } catch (const std::exception& error) {
    detail::log(LogLevel::warning, "{}", error.what());
  }
}

void GlMapping::unmap() {
  if (objects_.empty()) return;
  const detail::GlRegistration& first = *objects_.front().registration_;
  const detail::ContextScope scope{first.resource.context()};
  if (stream_.is_capturing())
    throw ArgumentError{detail::format("cannot unmap {}: a graph cannot capture that", first.what)};
  const detail::OutsideCapture outside;
  // The driver would fail halfway, and then refuse a second try.
  if (!detail::has_gl_context()) detail::throw_no_gl_context("unmap " + first.what);
  std::vector<CUgraphicsResource> natives = detail::natives_of(objects_);
  detail::check(
      KILN_CU(cuGraphicsUnmapResources, 3000)(static_cast<unsigned>(natives.size()), natives.data(), stream_.native()),
      "unmap {}", first.what);
  objects_.clear();
}

const detail::GlRegistration& GlMapping::find(const GlResource& object) const {
  if (std::ranges::find(objects_, object.native(), &GlResource::native) == objects_.end()) {
    throw ArgumentError{detail::format("cannot view {}: it is not in this mapping, or the mapping has ended",
                                       object.registration_->what)};
  }
  return *object.registration_;
}

DeviceSpan<std::byte> GlMapping::bytes(const GlBuffer& buffer, std::size_t element_size) const {
  const auto& [what, resource] = find(buffer);
  const detail::ContextScope scope{resource.context()};
  CUdeviceptr address = 0;
  std::size_t size = 0;
  detail::check(KILN_CU(cuGraphicsResourceGetMappedPointer, 3020)(&address, &size, resource.get()), "view {}", what);
  if (size % element_size != 0) {
    throw ArgumentError{detail::format("cannot view {}: its {} bytes are no whole number of elements of {} bytes", what,
                                       size, element_size)};
  }
  return {reinterpret_cast<std::byte*>(address), size};
}

detail::ForeignArray GlMapping::find_array(const GlTexture& texture, GlImage image, detail::TexelFormat texel) const {
  const auto& [what, resource] = find(texture);
  const detail::ContextScope scope{resource.context()};
  CUarray array = nullptr;
  const CUresult status =
      KILN_CU(cuGraphicsSubResourceGetMappedArray, 3000)(&array, resource.get(), image.layer, image.level);
  if (status == CUDA_ERROR_INVALID_VALUE) {
    throw ArgumentError{
        detail::format("cannot view {}: it has no level {} of layer {}", what, image.level, image.layer)};
  }
  detail::check(status, "view {}", what);
  try {
    return {array, detail::array_extent(array, texel, resource.context())};
  } catch (const ArgumentError& error) {
    throw ArgumentError{detail::format("cannot view {}: {}", what, error.what())};
  }
}

}  // namespace kiln
