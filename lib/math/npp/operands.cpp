#include "lib/math/npp/operands.hpp"

#include <cmath>

#include "kiln/error.hpp"
#include "lib/launch/memory/overlap.hpp"
#include "lib/launch/memory/workspace.hpp"

namespace kiln::npp::detail {
namespace {

std::uintptr_t start_of(const Plane& plane) { return reinterpret_cast<std::uintptr_t>(plane.image.data); }

/// The bytes of an image, or those of a vector as one row.
struct Rows {
  explicit Rows(const Plane& plane)
      : start{start_of(plane)},
        length{plane.row_bytes()},
        count{plane.image.extent.height},
        pitch{plane.image.pitch_bytes} {}
  explicit Rows(const Memory& memory)
      : start{reinterpret_cast<std::uintptr_t>(memory.data)}, length{memory.bytes}, count{1}, pitch{memory.bytes} {}

  std::uintptr_t start;
  std::size_t length;
  std::size_t count;
  std::size_t pitch;
};

bool overlap(Rows first, Rows second) {
  if (first.length * first.count == 0 || second.length * second.count == 0) return false;
  if (first.start > second.start) std::swap(first, second);
  const std::size_t end = kiln::detail::reach(first.count, first.pitch, first.length);
  // With equal pitches, if any row of the second meets the first, its top row does.
  const std::size_t rows = first.pitch == second.pitch ? 1 : second.count;
  std::size_t offset = second.start - first.start;
  for (std::size_t row = 0; row < rows && offset < end; ++row, offset += second.pitch) {
    const std::size_t column = offset % first.pitch;
    if (column < first.length || column + second.length > first.pitch) return true;
  }
  return false;
}

template <class Read, class Written>
void refuse_overlap(std::string_view operation, const Read& in, const Written& out) {
  if (overlap(Rows{in}, Rows{out})) {
    throw ArgumentError{format("{}: {} overlaps {}, but they must be apart", operation, out.name, in.name)};
  }
}

bool same_bytes(const Plane& a, const Plane& b) {
  return a.image.data == b.image.data && a.image.pitch_bytes == b.image.pitch_bytes && a.row_bytes() == b.row_bytes();
}

}  // namespace

Plane::Plane(std::string_view called_for, std::string_view called, const ImageIn& view, Pixels set)
    : operation{called_for}, name{called}, image{view} {
  check(set);
}

void Plane::check(Pixels set) const {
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
    : operation{called_for},
      name{"labels"},
      image{PitchedSpan{reinterpret_cast<float*>(labels.data()), labels.extent(), labels.pitch_bytes()}},
      holds_labels_{true} {
  check(Pixels::any);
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

void require_apart(const Plane& in, const Plane& out) { refuse_overlap(in.operation, in, out); }
void require_apart(const Memory& in, const Plane& out) { refuse_overlap(out.operation, in, out); }
void require_apart(const Plane& in, const Memory& out) { refuse_overlap(in.operation, in, out); }
void require_apart(std::string_view operation, const Memory& in, const Memory& out) {
  refuse_overlap(operation, in, out);
}

void require_same_or_apart(const Plane& in, const Plane& out) {
  if (!same_bytes(in, out) && overlap(Rows{in}, Rows{out})) {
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
