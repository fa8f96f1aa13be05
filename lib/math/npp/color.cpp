// Conversions of a pixel's type, colour space and channels.
#include <algorithm>

#include "lib/math/npp/call.hpp"
#include "lib/math/npp/operands.hpp"

#define KILN_NPP_CONVERT(from, to) KILN_NPP_ROW(nppiConvert_##from##to##_C1R_Ctx, from, 1)
#define KILN_NPP_COLOR(stem) Table(Part::color, KILN_NPP_ONE(stem, 8u, 3, R))

namespace kiln::npp {
namespace {

using namespace detail;

void require_channel_change(const Plane& in, const Plane& out) {
  require_same_size(in, out);
  if (in.pixels().type != out.pixels().type) refuse(in, out, "they must have one type of channel");
  require_apart(in, out);
}

/// The input's channel for each of the output's. A fourth channel that is added gets 3, as NPP wants.
std::array<int, 4> channel_order(const Plane& in, const Plane& out, const std::vector<int>& given) {
  std::array order{0, 1, 2, 3};
  if (given.empty()) return order;
  const std::size_t needed = out.channels() == 4 && in.channels() != 4 ? 3 : out.channels();
  if (given.size() != needed) {
    refuse(in, out, format("the order has {} entries where it needs {}", given.size(), needed));
  }
  for (const int channel : given) {
    if (channel < 0 || channel >= in.pixels().channels) refuse(in, format("the order names channel {}", channel));
  }
  std::ranges::copy(given, order.begin());
  return order;
}

}  // namespace

void convert(StreamRef stream, In<> in_image, Out<> out_image) {
  static constinit Table to_8u{Part::exchange, KILN_NPP_CONVERT(16u, 8u), KILN_NPP_CONVERT(32f, 8u)};
  static constinit Table to_16u{Part::exchange, KILN_NPP_CONVERT(8u, 16u), KILN_NPP_CONVERT(32f, 16u)};
  static constinit Table to_32f{Part::exchange, KILN_NPP_CONVERT(8u, 32f), KILN_NPP_CONVERT(16u, 32f)};
  constexpr std::string_view operation = "npp::convert";
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  require_same_size(in, out);
  if (in.channels() != out.channels()) refuse(in, out, "they must have one number of channels");
  require_same_or_apart(in, out);
  if (out.empty()) return;
  if (in.pixels() == out.pixels()) return copy_pixels(stream, in, out);
  const auto run = [&](const auto& table) {
    Call{stream, operation}(table, in.flat_pixels(), in.data(), in.step(), out.data(), out.step(), out.flat_size(),
                            IfTaken{NPP_RND_NEAR});
  };
  if (out.is_float()) return run(to_32f);
  out.pixels().type == type_8u ? run(to_8u) : run(to_16u);
}

void convert_color(StreamRef stream, In<Pixels::color8> in_image, Out<Pixels::color8> out_image,
                   ColorConversion conversion) {
  // In the order of ColorConversion.
  static constinit std::array tables{KILN_NPP_COLOR(RGBToYCbCr), KILN_NPP_COLOR(YCbCrToRGB), KILN_NPP_COLOR(RGBToYUV),
                                     KILN_NPP_COLOR(YUVToRGB),   KILN_NPP_COLOR(RGBToHSV),   KILN_NPP_COLOR(HSVToRGB)};
  constexpr std::string_view operation = "npp::convert_color";
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  require_pointwise(in, out);
  if (out.empty()) return;
  Call{stream, operation}(tables.at(static_cast<std::size_t>(conversion)), in.pixels(), in.data(), in.step(),
                          out.data(), out.step(), out.size());
}

void to_gray(StreamRef stream, In<Pixels::color> in_image, Out<Pixels::gray> out_image, const GrayOptions& options) {
  static constinit Table table{Part::color, KILN_NPP_TYPES(ColorToGray, 3, C1R), KILN_NPP_TYPES(ColorToGray, 4, C1R)};
  constexpr std::string_view operation = "npp::to_gray";
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  require_channel_change(in, out);
  if (out.empty()) return;
  Call{stream, operation}(table, in.pixels(), in.data(), in.step(), out.data(), out.step(), out.size(),
                          options.weights.data());
}

void copy_channels(StreamRef stream, In<> in_image, Out<> out_image, const ChannelOptions& options) {
  static constinit Table to_one{Part::exchange, KILN_NPP_TYPES(Copy, 3, C1R), KILN_NPP_TYPES(Copy, 4, C1R)};
  static constinit Table one_to_three{Part::exchange, KILN_NPP_TYPES(Dup, 1, C3R)};
  static constinit Table one_to_four{Part::exchange, KILN_NPP_TYPES(Dup, 1, C4R)};
  static constinit Table to_three{Part::exchange, KILN_NPP_TYPES(SwapChannels, 3, R),
                                  KILN_NPP_TYPES(SwapChannels, 4, C3R)};
  static constinit Table to_four{Part::exchange, KILN_NPP_TYPES(SwapChannels, 3, C4R),
                                 KILN_NPP_TYPES(SwapChannels, 4, R)};
  static constinit Table set_channel{Part::exchange, KILN_NPP_TYPES(Set, 4, CR)};
  constexpr std::string_view operation = "npp::copy_channels";
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  require_channel_change(in, out);
  const std::array order = channel_order(in, out, options.order);
  if (options.alpha && (out.channels() != 4 || in.channels() == 4))
    refuse(in, out, "alpha is only for an added channel");
  const auto alpha = pixel_of(out, "alpha", options.alpha.value_or(full_scale(out.pixels().type)));
  if (out.empty()) return;
  if (in.channels() == 1 && out.channels() == 1) return copy_pixels(stream, in, out);

  if (out.channels() == 3 && std::max({order[0], order[1], order[2]}) == 3) {
    // NPP cannot drop a channel and read the fourth in one step.
    const ScratchImage moved{stream, in_image.extent, in.pixels()};
    copy_channels(stream, in_image, moved.view, {.order = {order.begin(), order.end()}});
    return copy_channels(stream, moved.view, out_image);
  }

  const Call call{stream, operation};
  if (out.channels() == 1) {
    call(to_one, in.pixels(), in.channel(order[0]), in.step(), out.data(), out.step(), out.size());
  } else if (in.channels() == 1) {
    call(out.channels() == 3 ? one_to_three : one_to_four, in.pixels(), in.data(), in.step(), out.data(), out.step(),
         out.size());
    if (out.channels() == 4) call(set_channel, out.pixels(), alpha, out.channel(3), out.step(), out.size());
  } else if (out.channels() == 3) {
    call(to_three, in.pixels(), in.data(), in.step(), out.data(), out.step(), out.size(), order.data());
  } else {
    call(to_four, in.pixels(), in.data(), in.step(), out.data(), out.step(), out.size(), order.data(), IfTaken{alpha});
  }
}

}  // namespace kiln::npp
