// The operations that move pixels.
#include <algorithm>
#include <cmath>

#include "kiln/error.hpp"
#include "lib/math/npp/call.hpp"
#include "lib/math/npp/operands.hpp"

namespace kiln::npp {
namespace {

using namespace detail;

int npp_interpolation(const SamplingOptions& options) {
  return std::array{NPPI_INTER_NN, NPPI_INTER_LINEAR, NPPI_INTER_CUBIC, NPPI_INTER_SUPER}.at(
      static_cast<std::size_t>(options.interpolation));
}

void require_source(const Plane& in, const Plane& out) {
  require_same_pixels(in, out);
  require_apart(in, out);
  if (in.empty() && !out.empty()) refuse(in, out, "an empty image has no pixels to give");
}

template <class Functions>
void warp(StreamRef stream, std::string_view operation, const Functions& table, const In<>& in_image,
          const Out<>& out_image, const Perspective& map, const SamplingOptions& options) {
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  require_source(in, out);
  if (options.interpolation == Interpolation::area) {
    throw ArgumentError{format("{}: area interpolation is only for npp::resize", operation)};
  }
  const auto [a, b, c, d, e, f, g, h, i] = map;
  if (!std::isnormal(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g))) {
    throw ArgumentError{format("{}: the map must be finite, and have an inverse", operation)};
  }
  if (out.empty()) return;
  if (std::min(in.size().width, in.size().height) < 2) refuse(in, "it must be at least 2x2");
  const double rows[3][3]{{a, b, c}, {d, e, f}, {g, h, i}};
  Call{stream, operation}(table, in.pixels(), in.data(), in.size(), in.step(), in.rectangle(), out.data(), out.step(),
                          out.rectangle(), &rows[0], npp_interpolation(options));
}

}  // namespace

// nppiResize would shift the picture by up to half a pixel of the output, so this takes the form that lines up centres.
void resize(StreamRef stream, In<> in_image, Out<> out_image, const SamplingOptions& options) {
  static constinit Table table{Part::geometry, KILN_NPP_ALL(ResizeSqrPixel)};
  constexpr std::string_view operation = "npp::resize";
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  require_source(in, out);
  if (options.interpolation == Interpolation::area &&
      (out.size().width > in.size().width || out.size().height > in.size().height)) {
    refuse(in, out, "area interpolation cannot enlarge");
  }
  if (out.empty()) return;
  if (in_image.extent == out_image.extent) return copy_pixels(stream, in, out);
  if (std::min(in.size().width, in.size().height) == 1) {
    // NPP needs two rows and two columns. A second that repeats the first changes no result.
    const ScratchImage doubled{stream, {std::max(in.size().width, 2), std::max(in.size().height, 2)}, in.pixels()};
    copy_with_border(stream, in_image, doubled.view, {.border = Border::replicate});
    return resize(stream, doubled.view, out_image, options);
  }
  const auto factor = [&](int to, int from) {
    // For areas, NPP wants both sides to shrink.
    return to == from && options.interpolation == Interpolation::area ? std::nextafter(1.F, 0.F)
                                                                      : static_cast<double>(to) / from;
  };
  Call{stream, operation}(table, in.pixels(), in.data(), in.size(), in.step(), in.rectangle(), out.data(), out.step(),
                          out.rectangle(), factor(out.size().width, in.size().width),
                          factor(out.size().height, in.size().height), 0.0, 0.0, npp_interpolation(options));
}

void warp_affine(StreamRef stream, In<> in, Out<> out, const Affine& map, const SamplingOptions& options) {
  static constinit Table table{Part::geometry, KILN_NPP_ALL(WarpAffine)};
  warp(stream, "npp::warp_affine", table, in, out, {map[0], map[1], map[2], map[3], map[4], map[5], 0, 0, 1}, options);
}

void warp_perspective(StreamRef stream, In<> in, Out<> out, const Perspective& map, const SamplingOptions& options) {
  static constinit Table table{Part::geometry, KILN_NPP_ALL(WarpPerspective)};
  warp(stream, "npp::warp_perspective", table, in, out, map, options);
}

void copy_with_border(StreamRef stream, In<> in_image, Out<> out_image, const BorderOptions& options) {
  static constinit Table constant{Part::exchange, KILN_NPP_ALL(CopyConstBorder)};
  static constinit Table replicate{Part::exchange, KILN_NPP_ALL(CopyReplicateBorder)};
  static constinit Table wrap{Part::exchange, KILN_NPP_ALL(CopyWrapBorder)};
  constexpr std::string_view operation = "npp::copy_with_border";
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  require_source(in, out);
  require_inside(in, options.at, out);
  const auto value = pixel_of(in, "the value", options.value);
  if (out.empty()) return;
  const auto run = [&](const auto& table) {
    Call{stream, operation}(table, in.pixels(), in.data(), in.step(), in.size(), out.data(), out.step(), out.size(),
                            static_cast<int>(options.at.y), static_cast<int>(options.at.x), IfTaken{value});
  };
  if (options.border == Border::constant) return run(constant);
  options.border == Border::replicate ? run(replicate) : run(wrap);
}

}  // namespace kiln::npp
