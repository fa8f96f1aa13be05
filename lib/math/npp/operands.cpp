#include "lib/math/npp/operands.hpp"

#include <cmath>

#include "kiln/error.hpp"
#include "lib/launch/memory/overlap.hpp"
#include "lib/launch/memory/workspace.hpp"

namespace kiln::npp::detail {
namespace {

std::uintptr_t start_of(const Plane& plane) { return reinterpret_cast<std::uintptr_t>(plane.image.data); }

/// `first` does not start after `second`.
bool share_bytes(const Plane& first, const Plane& second) {
  if (first.empty() || second.empty()) return false;
  const std::size_t pitch = first.image.pitch_bytes;
  const std::size_t height = first.image.extent.height;
  const std::size_t end = kiln::detail::reach(height, pitch, first.row_bytes());
  // With equal pitches, if any row of the second meets the first image, its top row does.
  const std::size_t rows = pitch == second.image.pitch_bytes ? 1 : second.image.extent.height;
  std::size_t offset = start_of(second) - start_of(first);
  for (std::size_t row = 0; row < rows && offset < end; ++row, offset += second.image.pitch_bytes) {
    const std::size_t column = offset % pitch;
    if (column < first.row_bytes() || column + second.row_bytes() > pitch) return true;
  }
  return false;
}

bool overlap(const Plane& a, const Plane& b) {
  return start_of(a) <= start_of(b) ? share_bytes(a, b) : share_bytes(b, a);
}

bool same_bytes(const Plane& a, const Plane& b) {
  return a.image.data == b.image.data && a.image.pitch_bytes == b.image.pitch_bytes && a.row_bytes() == b.row_bytes();
}

}  // namespace

Plane::Plane(std::string_view called_for, std::string_view called, const ImageIn& view, Pixels set)
    : operation{called_for}, name{called}, image{view} {
  kiln::detail::require_image(operation, name, image);
  if (const char* rule = broken_rule(set, pixels())) refuse(*this, format("it must have {}", rule));
  if (row_bytes() > image.pitch_bytes && !empty()) {
    refuse(*this, format("its pitch is only {} bytes", image.pitch_bytes));
  }
  // NPP reads such a pixel with one instruction.
  if (channels() == 4 && ((start_of(*this) | image.pitch_bytes) & (pixels().size() - 1)) != 0) {
    refuse(*this,
           format("its address and its pitch of {} bytes must be multiples of {}", image.pitch_bytes, pixels().size()));
  }
  // Past the GPU's limit on rows of blocks, NPP's resize writes nothing and reports success.
  if (image.extent.height > 65535) refuse(*this, "it must have at most 65535 rows");
  // NPP computes a pixel's offset as an `int`.
  if (kiln::detail::reach(image.extent.height, image.pitch_bytes, row_bytes()) > INT_MAX) {
    refuse(*this,
           format("with its pitch of {} bytes it spans 2 GiB or more, which NPP cannot address", image.pitch_bytes));
  }
}

Plane::Plane(std::string_view called_for, PitchedSpan<std::uint32_t> labels)
    : Plane{called_for, "labels",
            PitchedSpan{reinterpret_cast<float*>(labels.data()), labels.extent(), labels.pitch_bytes()}} {
  holds_labels_ = true;
}

std::string Plane::text() const { return holds_labels_ ? size_text(image.extent) : kiln::detail::image_text(image); }

void refuse(const Plane& a, const Plane& b, std::string_view rule) {
  throw ArgumentError{
      format("{}: {} is {} and {} is {}, but {}", a.operation, a.name, a.text(), b.name, b.text(), rule)};
}

void refuse(const Plane& a, std::string_view rule) {
  throw ArgumentError{format("{}: {} is {}, but {}", a.operation, a.name, a.text(), rule)};
}

void require_inside(const Plane& part, Offset at, const Plane& whole) {
  const Extent inner = part.image.extent;
  const Extent outer = whole.image.extent;
  if (at.z != 0 || at.x > outer.width || at.y > outer.height || inner.width > outer.width - at.x ||
      inner.height > outer.height - at.y) {
    refuse(part, whole, format("{} must fit into {} at ({}, {})", part.name, whole.name, at.x, at.y));
  }
}

void require_apart(const Plane& in, const Plane& out) {
  if (overlap(in, out)) {
    throw ArgumentError{format("{}: {} overlaps {}, but they must be apart", in.operation, out.name, in.name)};
  }
}

void require_same_or_apart(const Plane& in, const Plane& out) {
  if (!same_bytes(in, out) && overlap(in, out)) {
    throw ArgumentError{format("{}: {} overlaps {}, but they must be either the same pixels or apart", in.operation,
                               out.name, in.name)};
  }
}

void require_pointwise(const Plane& in, const Plane& out) {
  require_same_size(in, out);
  require_same_pixels(in, out);
  require_same_or_apart(in, out);
}

double full_scale(ChannelType type) { return std::array{255., 65535., 1.}.at(static_cast<std::size_t>(type)); }

PerChannel<double> pixel_of(const Plane& image, std::string_view name, const Value& value) {
  if (value.count != 1 && value.count != image.pixels().channels) {
    refuse(image, format("{} has {} channels", name, value.count));
  }
  const double most = full_scale(image.pixels().type);
  PerChannel<double> pixel;
  for (std::size_t channel = 0; channel < image.channels(); ++channel) {
    const double number = pixel.values[channel] = value.channels[value.count == 1 ? 0 : channel];
    if (!image.is_float() && !(number >= 0 && number <= most && number == std::floor(number))) {
      refuse(image, format("{} has {}, which is not a whole number from 0 to {}", name, number, most));
    }
  }
  return pixel;
}

void require_count(const Plane& image, std::string_view name, std::size_t count, std::size_t needed) {
  if (count != needed) refuse(image, format("{} has {} elements where it needs {}", name, count, needed));
}

ScratchImage::ScratchImage(StreamRef stream, Extent extent, PixelFormat pixels)
    : memory_{kiln::detail::workspace(stream, extent.size() * pixels.size())} {
  view.data = memory_.data();
  view.format = pixels;
  view.extent = extent;
  view.pitch_bytes = extent.width * pixels.size();
}

void copy_pixels(StreamRef stream, const Plane& from, const Plane& to) {
  if (same_bytes(from, to)) return;
  const auto bytes = [](const Plane& plane) {
    return PitchedSpan<std::byte>{
        plane.data(), {plane.row_bytes(), plane.image.extent.height}, plane.image.pitch_bytes};
  };
  bytes(to).copy_from(stream, bytes(from));
}

}  // namespace kiln::npp::detail
