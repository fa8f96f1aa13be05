// Arrays, and the textures and surfaces made of them.

#include "kiln/texture.hpp"

#include <algorithm>

#include "kiln/error.hpp"
#include "lib/launch/driver/context.hpp"
#include "lib/launch/memory/memory.hpp"
#include "lib/launch/texture/array_descriptor.hpp"
#include "lib/launch/texture/texture_checks.hpp"

namespace kiln {
namespace detail {
namespace {

CUarray_format native_format(TexelFormat texel) {
  if (texel.channel == TexelFormat::Channel::floating) return CU_AD_FORMAT_FLOAT;
  const bool is_signed = texel.channel == TexelFormat::Channel::signed_integer;
  if (texel.channel_size == 1) return is_signed ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8;
  if (texel.channel_size == 2) return is_signed ? CU_AD_FORMAT_SIGNED_INT16 : CU_AD_FORMAT_UNSIGNED_INT16;
  return is_signed ? CU_AD_FORMAT_SIGNED_INT32 : CU_AD_FORMAT_UNSIGNED_INT32;
}

/// Such as "4 x uint8".
std::string texel_text(CUarray_format channel, unsigned channels) {
  constexpr std::array<std::pair<CUarray_format, const char*>, 8> names{{{CU_AD_FORMAT_UNSIGNED_INT8, "uint8"},
                                                                         {CU_AD_FORMAT_UNSIGNED_INT16, "uint16"},
                                                                         {CU_AD_FORMAT_UNSIGNED_INT32, "uint32"},
                                                                         {CU_AD_FORMAT_SIGNED_INT8, "int8"},
                                                                         {CU_AD_FORMAT_SIGNED_INT16, "int16"},
                                                                         {CU_AD_FORMAT_SIGNED_INT32, "int32"},
                                                                         {CU_AD_FORMAT_HALF, "float16"},
                                                                         {CU_AD_FORMAT_FLOAT, "float32"}}};
  for (const auto& [known, name] : names) {
    if (known == channel) return format("{} x {}", channels, name);
  }
  return format("{} x CUarray_format {:#x}", channels, static_cast<int>(channel));
}

CUDA_ARRAY3D_DESCRIPTOR descriptor_of(CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  check(KILN_CU(cuArray3DGetDescriptor, 3020)(&descriptor, array), "inspect an array");
  return descriptor;
}

CUDA_RESOURCE_DESC describe_resource(const TextureSource& source) {
  const Box& box = source.box;
  CUDA_RESOURCE_DESC resource{};
  switch (source.kind) {
    case TextureSource::Kind::array:
      resource.resType = CU_RESOURCE_TYPE_ARRAY;
      resource.res.array = {static_cast<CUarray>(const_cast<void*>(box.address))};
      break;
    case TextureSource::Kind::mipmaps:
      resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
      resource.res.mipmap = {static_cast<CUmipmappedArray>(const_cast<void*>(box.address))};
      break;
    case TextureSource::Kind::linear:
      resource.resType = CU_RESOURCE_TYPE_LINEAR;
      resource.res.linear = {device_pointer(box.address), native_format(source.format), source.format.channels,
                             box.extent.width * box.element_size};
      break;
    case TextureSource::Kind::pitched:
      resource.resType = CU_RESOURCE_TYPE_PITCH2D;
      resource.res.pitch2D = {device_pointer(box.address), native_format(source.format),
                              source.format.channels,      box.extent.width,
                              box.extent.height,           box.pitch};
      break;
  }
  return resource;
}

CUDA_TEXTURE_DESC describe_sampling(const TextureSource& source, const TextureOptions& options) {
  const auto address_mode = [](AddressMode mode) {
    constexpr std::array modes{CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_BORDER, CU_TR_ADDRESS_MODE_WRAP,
                               CU_TR_ADDRESS_MODE_MIRROR};
    return modes.at(static_cast<std::size_t>(mode));
  };
  const auto filter_mode = [](Filter filter) {
    return filter == Filter::linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  };
  CUDA_TEXTURE_DESC sampling{};
  sampling.addressMode[0] = address_mode(options.address_x);
  sampling.addressMode[1] = address_mode(options.address_y);
  sampling.addressMode[2] = address_mode(options.address_z);
  sampling.filterMode = filter_mode(options.filter);
  const bool floating = source.format.channel == TexelFormat::Channel::floating;
  if (!floating && !options.normalized_values) sampling.flags |= CU_TRSF_READ_AS_INTEGER;
  if (options.normalized_coordinates) sampling.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  if (options.srgb) sampling.flags |= CU_TRSF_SRGB;
  sampling.maxAnisotropy = options.max_anisotropy;
  sampling.mipmapFilterMode = filter_mode(options.mipmap_filter);
  sampling.mipmapLevelBias = options.mipmap_bias;
  sampling.maxMipmapLevelClamp = static_cast<float>(source.levels - 1);
  std::ranges::copy(options.border, sampling.borderColor);
  return sampling;
}

}  // namespace

CUDA_ARRAY3D_DESCRIPTOR describe_array(Extent extent, TexelFormat texel, const ArrayOptions& options) {
  const ArrayKind kind = options.kind;
  const int rank = kind == ArrayKind::plain ? array_rank(extent) : 3;
  unsigned flags = 0;
  if (kind != ArrayKind::plain && kind != ArrayKind::cubemap) flags |= CUDA_ARRAY3D_LAYERED;
  if (kind == ArrayKind::cubemap || kind == ArrayKind::layered_cubemap) flags |= CUDA_ARRAY3D_CUBEMAP;
  if (options.surface) flags |= CUDA_ARRAY3D_SURFACE_LDST;
  if (options.gather) flags |= CUDA_ARRAY3D_TEXTURE_GATHER;
  return {.Width = extent.width,
          .Height = rank < 2 || kind == ArrayKind::layered_1d ? 0 : extent.height,
          .Depth = rank < 3 ? 0 : extent.depth,
          .Format = native_format(texel),
          .NumChannels = texel.channels,
          .Flags = flags};
}

Owned<CUarray_st, destroy_array> create_array(StreamRef stream, Extent extent, TexelFormat texel,
                                              const ArrayOptions& options) {
  check_array(extent, 1, options);
  const ContextScope scope{stream};
  const OutsideCapture outside;
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = describe_array(extent, texel, options);
  CUarray array = nullptr;
  check(KILN_CU(cuArray3DCreate, 3020)(&array, &descriptor),
        "make an array of {} x {} x {}, which must be within the GPU's texture limits", extent.width, extent.height,
        extent.depth);
  return {array, scope.context()};
}

void destroy_array(CUarray_st* array, CUctx_st* context) noexcept {
  release(context, [&] { KILN_CU(cuArrayDestroy, 2000)(array); });
}

Extent array_extent(CUarray_st* array, TexelFormat texel, CUctx_st* context) {
  const ContextScope scope{context};
  const CUDA_ARRAY3D_DESCRIPTOR found = descriptor_of(array);
  if (found.Format != native_format(texel) || found.NumChannels != texel.channels) {
    throw ArgumentError{format("the array has texels of {}, but its type says {}",
                               texel_text(found.Format, found.NumChannels),
                               texel_text(native_format(texel), texel.channels))};
  }
  if (found.Depth != 0) return {found.Width, std::max<std::size_t>(found.Height, 1), found.Depth};
  return found.Height != 0 ? Extent{found.Width, found.Height} : Extent{found.Width};
}

Mipmaps create_mipmaps(StreamRef stream, Extent extent, unsigned levels, TexelFormat texel,
                       const ArrayOptions& options) {
  check_array(extent, levels, options);
  const ContextScope scope{stream};
  const OutsideCapture outside;
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = describe_array(extent, texel, options);
  CUmipmappedArray array = nullptr;
  check(KILN_CU(cuMipmappedArrayCreate, 5000)(&array, &descriptor, levels),
        "make mipmaps of {} x {} x {}, which must be within the GPU's texture limits", extent.width, extent.height,
        extent.depth);
  return {array, scope.context()};
}

void destroy_mipmaps(CUmipmappedArray_st* array, CUctx_st* context) noexcept {
  release(context, [&] { KILN_CU(cuMipmappedArrayDestroy, 5000)(array); });
}

CUarray_st* mipmap_level(const Mipmaps& mipmaps, unsigned level, unsigned levels) {
  if (level >= levels) throw ArgumentError{format("there is no level {} in an array of {} levels", level, levels)};
  const ContextScope scope{mipmaps.context()};
  CUarray array = nullptr;
  check(KILN_CU(cuMipmappedArrayGetLevel, 5000)(&array, mipmaps.get(), level), "get level {} of an array", level);
  return array;
}

void destroy_texture(void* texture, CUctx_st* context) noexcept {
  release(context, [&] { KILN_CU(cuTexObjectDestroy, 5000)(reinterpret_cast<std::uintptr_t>(texture)); });
}

void destroy_surface(void* surface, CUctx_st* context) noexcept {
  release(context, [&] { KILN_CU(cuSurfObjectDestroy, 5000)(reinterpret_cast<std::uintptr_t>(surface)); });
}

}  // namespace detail

Texture::Texture(StreamRef stream, const detail::TextureSource& source, const TextureOptions& options) {
  const detail::ContextScope scope{stream};
  const auto alignment = [&](CUdevice_attribute attribute) {
    return static_cast<std::size_t>(detail::device_attribute(scope.device(), attribute));
  };
  detail::check_texture(source, options, alignment(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT),
                        alignment(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT));
  const detail::OutsideCapture outside;
  const CUDA_RESOURCE_DESC resource = detail::describe_resource(source);
  const CUDA_TEXTURE_DESC sampling = detail::describe_sampling(source, options);
  CUtexObject texture = 0;
  detail::check(KILN_CU(cuTexObjectCreate, 5000)(&texture, &resource, &sampling, nullptr), "make a texture");
  owned_ = {reinterpret_cast<void*>(texture), scope.context()};
}

Surface::Surface(StreamRef stream, CUarray_st* array) {
  const detail::ContextScope scope{stream};
  if ((detail::descriptor_of(array).Flags & CUDA_ARRAY3D_SURFACE_LDST) == 0) {
    throw ArgumentError{"cannot make a surface: its array must be made with the option surface"};
  }
  const detail::OutsideCapture outside;
  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_ARRAY;
  resource.res.array.hArray = array;
  CUsurfObject surface = 0;
  detail::check(KILN_CU(cuSurfObjectCreate, 5000)(&surface, &resource), "make a surface");
  owned_ = {reinterpret_cast<void*>(surface), scope.context()};
}

}  // namespace kiln
