// The operations that compute each pixel from a window of the input.
#include <algorithm>
#include <cmath>

#include "kiln/error.hpp"
#include "lib/math/npp/call.hpp"
#include "lib/math/npp/constants.hpp"
#include "lib/math/npp/operands.hpp"

#define KILN_NPP_DERIVATIVE(stem)                                        \
  Table(Part::filtering, KILN_NPP_CHANNELS(Filter##stem##Border, 8u, R), \
        KILN_NPP_CHANNELS(Filter##stem##Border, 32f, R))

namespace kiln::npp {
namespace {

using namespace detail;

/// NPP's scratch memory for a median grows with the window, to about 1 GiB at this size.
constexpr std::size_t widest_median = 63;
/// NPP adds up 16-bit pixels in an `int`.
constexpr std::size_t widest_box = 181;

NppiPoint npp_point(Offset at) { return {static_cast<int>(at.x), static_cast<int>(at.y)}; }

/// The checked operands of a filter.
struct Windows {
  template <Pixels set>
  Windows(std::string_view operation, const In<set>& in_image, const Out<set>& out_image, const WindowOptions& options,
          std::size_t widest = widest_window)
      : in{operation, "in", in_image},
        out{operation, "out", out_image},
        origin{options.region.value_or(Offset{})},
        extent{options.size},
        centre{options.anchor.value_or(Offset{extent.width / 2, extent.height / 2})} {
    require_same_pixels(in, out);
    options.region ? require_inside(out, origin, in) : require_same_size(in, out);
    if (extent.depth != 1)
      throw ArgumentError{format("{}: the window has {} slices, but it must have one", operation, extent.depth)};
    if (std::min(extent.width, extent.height) == 0 || std::max(extent.width, extent.height) > widest) {
      throw ArgumentError{format("{}: the window is {}, but it must have two sides of 1 to {} pixels", operation,
                                 size_text(extent), widest)};
    }
    if (centre.x >= extent.width || centre.y >= extent.height || centre.z != 0) {
      throw ArgumentError{
          format("{}: the anchor ({}, {}) is outside the {} window", operation, centre.x, centre.y, size_text(extent))};
    }
  }

  NppiSize size() const { return {static_cast<int>(extent.width), static_cast<int>(extent.height)}; }
  NppiPoint anchor() const { return npp_point(centre); }

  template <class T>
  void require_one_each(std::string_view name, DeviceSpan<T> elements) const {
    if (elements.size() != extent.size()) {
      throw ArgumentError{format("{}: the window is {}, but {} has {} elements", in.operation, size_text(extent), name,
                                 elements.size())};
    }
    require_apart(Memory{name, elements}, out);
  }

  /// Calls one of the functions that repeat the input's edge, whose first arguments are all alike.
  template <class Functions, class... Arguments>
  void run(const Call& call, const Functions& table, Arguments... arguments) const {
    call(table, in.pixels(), in.data(origin), in.step(), in.size(), npp_point(origin), out.data(), out.step(),
         out.size(), arguments...);
  }

  Plane in;
  Plane out;
  Offset origin;
  Extent extent;
  Offset centre;
};

template <class Functions>
void differentiate(StreamRef stream, std::string_view operation, const std::array<Functions, 2>& tables,
                   const In<Pixels::not_16_bit>& in, const Out<Pixels::not_16_bit>& out, Axis axis,
                   const DerivativeOptions& options) {
  const Windows windows{operation, in, out, {.region = options.region}};
  require_apart(windows.in, windows.out);
  if (windows.out.empty()) return;
  windows.run(Call{stream, operation}, tables.at(static_cast<std::size_t>(axis)), NPP_BORDER_REPLICATE);
}

enum class Extreme { minimum, maximum };

Windows morphology_windows(std::string_view operation, const In<>& in, const Out<>& out,
                           const MorphologyOptions& options) {
  const Windows windows{operation, in, out, {options.size, options.anchor, options.region}};
  if (!options.mask.empty()) windows.require_one_each("the mask", options.mask);
  return windows;
}

void take_extreme(StreamRef stream, std::string_view operation, Extreme extreme, const In<>& in, const Out<>& out,
                  const MorphologyOptions& options) {
  static constinit std::array tables{Table{Part::morphology, KILN_NPP_ALL(ErodeBorder)},
                                     Table{Part::morphology, KILN_NPP_ALL(DilateBorder)}};
  static constinit std::array faster{Table{Part::morphology, KILN_NPP_ALL(Erode3x3Border)},
                                     Table{Part::morphology, KILN_NPP_ALL(Dilate3x3Border)}};
  const Windows windows = morphology_windows(operation, in, out, options);
  require_apart(windows.in, windows.out);
  if (windows.out.empty()) return;
  const Call call{stream, operation};
  if (options.mask.empty() && options.size == Extent{3, 3} && windows.centre.x == 1 && windows.centre.y == 1) {
    return windows.run(call, faster.at(static_cast<std::size_t>(extreme)), NPP_BORDER_REPLICATE);
  }
  const Address<const void> mask{options.mask.empty() ? full_mask(call) : options.mask.data()};
  windows.run(call, tables.at(static_cast<std::size_t>(extreme)), mask, windows.size(), windows.anchor(),
              NPP_BORDER_REPLICATE);
}

// NPP has functions for this, but not for all pixel types.
void take_both_extremes(StreamRef stream, std::string_view operation, Extreme first, const In<>& in, const Out<>& out,
                        const MorphologyOptions& options) {
  const Windows windows = morphology_windows(operation, in, out, options);
  if (windows.out.empty()) return;
  // The first step computes all that the second one's windows reach.
  const Offset origin = windows.origin;
  const Offset from{origin.x - std::min(origin.x, windows.centre.x), origin.y - std::min(origin.y, windows.centre.y)};
  const Extent reached{std::min(in.extent.width, origin.x + out.extent.width + options.size.width) - from.x,
                       std::min(in.extent.height, origin.y + out.extent.height + options.size.height) - from.y};
  const ScratchImage between{stream, reached, in.format};
  MorphologyOptions step = options;
  step.region = from;
  take_extreme(stream, operation, first, in, between.view, step);
  step.region = Offset{origin.x - from.x, origin.y - from.y};
  take_extreme(stream, operation, first == Extreme::minimum ? Extreme::maximum : Extreme::minimum, between.view, out,
               step);
}

}  // namespace

void box_filter(StreamRef stream, In<> in, Out<> out, const WindowOptions& options) {
  static constinit Table table{Part::filtering, KILN_NPP_ALL(FilterBoxBorder)};
  constexpr std::string_view operation = "npp::box_filter";
  const Windows windows{operation, in, out, options, widest_box};
  require_apart(windows.in, windows.out);
  if (windows.out.empty()) return;
  windows.run(Call{stream, operation}, table, windows.size(), windows.anchor(), NPP_BORDER_REPLICATE);
}

void median_filter(StreamRef stream, In<> in, Out<> out, const WindowOptions& options) {
  static constinit Table sizes{Part::filtering, KILN_NPP_ALL(FilterMedianBorderGetBufferSize)};
  static constinit Table table{Part::filtering, KILN_NPP_ALL(FilterMedianBorder)};
  constexpr std::string_view operation = "npp::median_filter";
  const Windows windows{operation, in, out, options, widest_median};
  require_apart(windows.in, windows.out);
  // NPP keeps a window for each of at most this many threads, and counts the bytes in 32 bits.
  const std::size_t threads = out.extent.width + 66000;
  if (threads * options.size.size() * windows.in.flat_pixels().size() > UINT32_MAX) {
    refuse(windows.out, format("that is too wide for a median of {}", size_text(options.size)));
  }
  if (windows.out.empty()) return;
  const Call call{stream, operation};
  Npp32u bytes = 0;
  call(sizes, in.format, windows.out.size(), windows.size(), &bytes, NPP_BORDER_REPLICATE);
  const auto scratch = call.scratch(bytes);
  windows.run(call, table, windows.size(), windows.anchor(), Address{scratch.data()}, NPP_BORDER_REPLICATE);
}

void convolve(StreamRef stream, In<> in, DeviceSpan<const float> weights, Out<> out, const WindowOptions& options) {
  static constinit Table table{Part::filtering, KILN_NPP_INTEGERS(FilterBorder32f, R),
                               KILN_NPP_CHANNELS(FilterBorder, 32f, R)};
  constexpr std::string_view operation = "npp::convolve";
  const Windows windows{operation, in, out, options};
  require_apart(windows.in, windows.out);
  windows.require_one_each("weights", weights);
  if (windows.out.empty()) return;
  // Here NPP's anchor is a place among the weights, which are reversed.
  const NppiPoint anchor{windows.size().width - 1 - windows.anchor().x, windows.size().height - 1 - windows.anchor().y};
  windows.run(Call{stream, operation}, table, weights.data(), windows.size(), anchor, NPP_BORDER_REPLICATE);
}

void gaussian_filter(StreamRef stream, In<> in, Out<> out, const GaussianOptions& options) {
  static constinit Table table{Part::filtering, KILN_NPP_ALL(FilterGaussAdvancedBorder)};
  constexpr std::string_view operation = "npp::gaussian_filter";
  if (!(options.sigma > 0 && std::isfinite(options.sigma))) {
    throw ArgumentError{format("{}: sigma is {}, but it must be above 0 and finite", operation, options.sigma)};
  }
  constexpr std::size_t largest_sigma = widest_window / 6;
  if (options.size == 0 && options.sigma > largest_sigma) {
    throw ArgumentError{
        format("{}: sigma is {}, but without a size it must be at most {}", operation, options.sigma, largest_sigma)};
  }
  const std::size_t size =
      options.size != 0 ? options.size : 2 * static_cast<std::size_t>(std::ceil(3 * options.sigma)) + 1;
  if (size % 2 == 0) throw ArgumentError{format("{}: the size is {}, but it must be odd", operation, size)};
  const Windows windows{operation, in, out, {.size = {size, size}, .region = options.region}};
  require_apart(windows.in, windows.out);
  if (windows.out.empty()) return;
  const Call call{stream, operation};
  // NPP refuses 1 tap, and its kernel for 5 taps on aligned uint8_t rows gives wrong pixels. Zeros at the ends avoid
  // both.
  const bool pads = size == 1 || (size == 5 && in.format == PixelFormat{type_8u, 1});
  const Gaussian gaussian{options.sigma, size, pads ? size + 2 : size, in.format.type != type_32f};
  const GaussianWeights weights{call, gaussian};
  windows.run(call, table, static_cast<int>(gaussian.taps), weights.data(), NPP_BORDER_REPLICATE);
}

// NPP names these after the edges that they find, which lie across the derivative.
void sobel(StreamRef stream, In<Pixels::not_16_bit> in, Out<Pixels::not_16_bit> out, Axis axis,
           const DerivativeOptions& options) {
  static constinit std::array tables{KILN_NPP_DERIVATIVE(SobelVert), KILN_NPP_DERIVATIVE(SobelHoriz)};
  differentiate(stream, "npp::sobel", tables, in, out, axis, options);
}

void prewitt(StreamRef stream, In<Pixels::not_16_bit> in, Out<Pixels::not_16_bit> out, Axis axis,
             const DerivativeOptions& options) {
  static constinit std::array tables{KILN_NPP_DERIVATIVE(PrewittVert), KILN_NPP_DERIVATIVE(PrewittHoriz)};
  differentiate(stream, "npp::prewitt", tables, in, out, axis, options);
}

void erode(StreamRef stream, In<> in, Out<> out, const MorphologyOptions& options) {
  take_extreme(stream, "npp::erode", Extreme::minimum, in, out, options);
}

void dilate(StreamRef stream, In<> in, Out<> out, const MorphologyOptions& options) {
  take_extreme(stream, "npp::dilate", Extreme::maximum, in, out, options);
}

void opening(StreamRef stream, In<> in, Out<> out, const MorphologyOptions& options) {
  take_both_extremes(stream, "npp::opening", Extreme::minimum, in, out, options);
}

void closing(StreamRef stream, In<> in, Out<> out, const MorphologyOptions& options) {
  take_both_extremes(stream, "npp::closing", Extreme::maximum, in, out, options);
}

}  // namespace kiln::npp
