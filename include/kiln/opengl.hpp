#pragma once

/// @file
/// OpenGL's buffers and textures, as memory for kernels. It needs no header or library of OpenGL's.

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "kiln/api.hpp"
#include "kiln/array.hpp"
#include "kiln/detail/foreign_array.hpp"
#include "kiln/span.hpp"
#include "kiln/stream.hpp"

struct CUgraphicsResource_st;

namespace kiln {

namespace detail {
struct GlRegistration;
}

/// What CUDA does with an OpenGL object. A narrower promise can spare the driver a copy.
enum class GlAccess {
  read_write,     ///< It may do anything.
  read_only,      ///< It writes nothing.
  write_discard,  ///< It reads nothing, and writes everything: each mapping starts with undefined contents.
};

/// How kernels may use a GlTexture.
struct GlTextureOptions {
  GlAccess access = GlAccess::read_write;  ///< Whether they read it, write it or both.
  bool surface = false;                    ///< A Surface may be made of it.
  bool gather = false;                     ///< `tex2Dgather` may read it.
};

/// One image of a GlTexture.
struct GlImage {
  unsigned level = 0;  ///< The mipmap level.
  unsigned layer = 0;  ///< The layer of an array texture, or the face of a cubemap in OpenGL's order.
};

/// An OpenGL object that is registered with CUDA: a GlBuffer or a GlTexture. Copies share one registration, which ends
/// with the last copy or GlMapping. The object stays OpenGL's, and must keep its storage until then. Its OpenGL context
/// must be current whenever it is registered, mapped, unmapped or destroyed.
///
/// Registering throws UnavailableError unless the thread has a current OpenGL context on an NVIDIA GPU, and DriverError
/// if CUDA cannot use the object. A moved-from one may only be assigned to or destroyed.
class KILN_API GlResource {
 public:
  /// The `CUgraphicsResource`. It stays kiln's.
  CUgraphicsResource_st* native() const noexcept;

 private:
  friend class GlBuffer;
  friend class GlMapping;
  friend class GlTexture;

  GlResource() = default;

  std::shared_ptr<const detail::GlRegistration> registration_;
};

/// A registered OpenGL buffer object.
class KILN_API GlBuffer : public GlResource {
 public:
  /// Registers the buffer with this name, which must have its storage already, for the stream's device.
  GlBuffer(StreamRef stream, unsigned name, GlAccess access = GlAccess::read_write);
};

/// A registered OpenGL texture or renderbuffer.
class KILN_API GlTexture : public GlResource {
 public:
  /// Registers the object with this name, which must have its storage already, for the stream's device. `target` is
  /// what it was made as, such as `GL_TEXTURE_2D` or `GL_RENDERBUFFER`. The driver does not check that.
  GlTexture(StreamRef stream, unsigned name, unsigned target, const GlTextureOptions& options = {});
};

/// Lends OpenGL objects to CUDA until the end of a scope. The stream's work in the scope comes after OpenGL's earlier
/// commands, and before its later ones. OpenGL must leave the objects alone meanwhile, and the stream must outlive the
/// scope. The views, and a Texture or Surface that is made of one, are good for this mapping only.
class KILN_API GlMapping {
 public:
  /// Maps the objects in one call. Throws ArgumentError if one is mapped already or the stream is being captured, and
  /// otherwise as registering does. @{
  GlMapping(StreamRef stream, std::span<const GlResource> objects);
  GlMapping(StreamRef stream, std::initializer_list<GlResource> objects)
      : GlMapping{stream, std::span{objects.begin(), objects.size()}} {}
  /// @}
  /// Unmaps, and logs a warning if that fails.
  ~GlMapping();
  GlMapping(const GlMapping&) = delete;
  GlMapping& operator=(const GlMapping&) = delete;

  /// A view of the whole buffer. Throws ArgumentError unless it is in this mapping and holds whole elements.
  template <class T>
  DeviceSpan<T> span(const GlBuffer& buffer) const& {
    const DeviceSpan<std::byte> memory = bytes(buffer, sizeof(T));
    return {reinterpret_cast<T*>(memory.data()), memory.size() / sizeof(T)};
  }
  /// A view of one image of the texture. Throws ArgumentError unless the texture is in this mapping, has that layer,
  /// and holds texels of type `T`. The level must exist, which the driver does not always check.
  template <class T>
  ArrayRef<T> array(const GlTexture& texture, GlImage image = {}) const& {
    return detail::view_of<T>(find_array(texture, image, detail::texel_format<T>()));
  }
  /// A temporary mapping would end before its view is used. @{
  template <class T>
  void span(const GlBuffer& buffer) const&& = delete;
  template <class T>
  void array(const GlTexture& texture, GlImage image = {}) const&& = delete;
  /// @}

  /// Ends the mapping now, and throws as the constructor does if that fails. A second call does nothing.
  void unmap();

 private:
  const detail::GlRegistration& find(const GlResource& object) const;
  DeviceSpan<std::byte> bytes(const GlBuffer& buffer, std::size_t element_size) const;
  detail::ForeignArray find_array(const GlTexture& texture, GlImage image, detail::TexelFormat texel) const;

  StreamRef stream_;
  std::vector<GlResource> objects_;
};

KILN_CHECK_LAYOUTS(GlBuffer, GlImage, GlMapping, GlResource, GlTexture, GlTextureOptions);

}  // namespace kiln
