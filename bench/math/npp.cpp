// Image processing beside NPP's own calls.
#include "kiln/npp.hpp"

#include <npp.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "bench/math/direct_call.hpp"
#include "kiln/device_properties.hpp"

namespace kiln::bench {
namespace {

NppStreamContext npp_context(Device device, StreamRef stream) {
  const DeviceProperties gpu = device.properties();
  const auto [major, minor] = device.compute_capability();
  return {stream.native(),
          device.ordinal(),
          device.multiprocessors(),
          gpu.max_threads_per_multiprocessor,
          gpu.max_threads_per_block,
          std::size_t{48} << 10,
          major,
          minor,
          cudaStreamNonBlocking,
          0};
}

DirectLibrary npp_part(const std::string& stem) {
  return DirectLibrary{"libnpp" + stem + ".so." + std::to_string(NPP_VER_MAJOR)};
}

void measure_images(const Setup& setup, StreamRef stream, const NppStreamContext& context, int side) {
  const auto compare = [&](const std::string& what, DeviceSpan<float> output, std::function<void()> wrapped,
                           std::function<void()> direct) {
    const std::string size = std::to_string(side) + "²";
    compare_with_direct(
        setup, stream,
        {what + ", " + size + ", against NPP", side > 32, output, std::move(wrapped), std::move(direct)});
  };
  const Extent extent{side, side};
  const NppiSize size{side, side};
  const int step = side * 4;
  DeviceBuffer<float> in{stream, uniform_floats(extent.size())};
  DeviceBuffer<float> out{stream, extent.size()};
  const PitchedSpan<const float> from{in, extent};
  const PitchedSpan<float> to{out, extent};

  const auto add = [&] { npp::add(stream, from, from, to); };
  add();
  const auto direct_add = DIRECT_CALL(npp_part("ial"), nppiAdd_32f_C1R_Ctx);
  compare("`npp::add`, float", out, add,
          [&] { direct_add(in.data(), step, in.data(), step, out.data(), step, size, context); });

  std::vector<float> taps;
  for (int i = -3; i <= 3; ++i) taps.push_back(std::exp(static_cast<float>(-i * i) / 2));
  const float total = std::accumulate(taps.begin(), taps.end(), 0.F);
  for (float& tap : taps) tap /= total;
  const DeviceBuffer<float> weights{stream, taps};
  const auto blur = [&] { npp::gaussian_filter(stream, from, to); };
  blur();
  const auto direct_blur = DIRECT_CALL(npp_part("if"), nppiFilterGaussAdvancedBorder_32f_C1R_Ctx);
  compare("`npp::gaussian_filter`, 7 taps, float", out, blur, [&] {
    direct_blur(in.data(), step, size, NppiPoint{}, out.data(), step, size, 7, weights.data(), NPP_BORDER_REPLICATE,
                context);
  });

  // The floats' bytes serve as pixels.
  auto* const in_bytes = reinterpret_cast<Npp8u*>(in.data());
  auto* const out_bytes = reinterpret_cast<Npp8u*>(out.data());
  const int smaller = side * 3 / 4;
  const PitchedSpan rgb{reinterpret_cast<const uchar3*>(in_bytes), extent, from.pitch_bytes()};
  const PitchedSpan shrunk{reinterpret_cast<uchar3*>(out_bytes), {smaller, smaller}, to.pitch_bytes()};
  const auto resize = [&] { npp::resize(stream, rgb, shrunk); };
  resize();
  const auto direct_resize = DIRECT_CALL(npp_part("ig"), nppiResizeSqrPixel_8u_C3R_Ctx);
  compare("`npp::resize`, linear, uchar3", {}, resize, [&] {
    direct_resize(in_bytes, size, step, NppiRect{0, 0, side, side}, out_bytes, step, NppiRect{0, 0, smaller, smaller},
                  0.75, 0.75, 0.0, 0.0, NPPI_INTER_LINEAR, context);
  });

  const auto dilate = [&] { npp::dilate(stream, from, to); };
  dilate();
  const auto direct_dilate = DIRECT_CALL(npp_part("im"), nppiDilate3x3Border_32f_C1R_Ctx);
  compare("`npp::dilate`, 3×3, float", out, dilate, [&] {
    direct_dilate(in.data(), step, size, NppiPoint{}, out.data(), step, size, NPP_BORDER_REPLICATE, context);
  });

  DeviceBuffer<double> mean{stream, 1};
  const auto average = [&] { npp::mean(stream, from, mean); };
  average();
  std::size_t bytes = 0;
  DIRECT_CALL(npp_part("ist"), nppiMeanGetBufferHostSize_32f_C1R_Ctx)(size, &bytes, context);
  DeviceBuffer<Npp8u> scratch{stream, bytes};
  const auto direct_mean = DIRECT_CALL(npp_part("ist"), nppiMean_32f_C1R_Ctx);
  compare("`npp::mean`, float", {}, average,
          [&] { direct_mean(in.data(), step, size, scratch.data(), mean.data(), context); });
}

// What these cost depends on the picture, which is blurred noise: it is full of edges and of small areas.
void measure_analyses(const Setup& setup, StreamRef stream, const NppStreamContext& context, int side) {
  const auto compare = [&](const std::string& what, const std::function<void()>& wrapped,
                           std::function<void()> direct) {
    compare_with_direct(
        setup, stream,
        {what + ", " + std::to_string(side) + "², against NPP", side > 32, {}, wrapped, std::move(direct)});
  };
  const Extent extent{side, side};
  const NppiSize size{side, side};
  std::vector<Npp8u> noise(extent.size());
  std::ranges::generate(noise, [random = std::minstd_rand{1}]() mutable { return static_cast<Npp8u>(random() >> 8); });
  DeviceBuffer<Npp8u> work{stream, noise};
  DeviceBuffer<Npp8u> picture{stream, extent.size()};
  // More than any of the three asks for. NPP's Canny also reads a little before its part.
  constexpr std::size_t margin = 1 << 22;
  DeviceBuffer<Npp8u> scratch{stream, 32 * extent.size() + 4 * margin};
  const PitchedSpan<Npp8u> work_view{work, extent};
  const PitchedSpan<Npp8u> view{picture, extent};
  npp::gaussian_filter(stream, work_view, view, {.sigma = 2});

  DeviceBuffer<std::int32_t> counts{stream, 256};
  const auto count = [&] { npp::histogram(stream, view, counts); };
  count();
  const auto direct_count = DIRECT_CALL(npp_part("ist"), nppiHistogramEven_8u_C1R_Ctx);
  compare("`npp::histogram`, uint8_t", count,
          [&] { direct_count(picture.data(), side, size, counts.data(), 257, 0, 256, scratch.data(), context); });

  const auto direct_canny = DIRECT_CALL(npp_part("if"), nppiFilterCannyBorder_8u_C1R_Ctx);
  compare(
      "`npp::canny`", [&] { npp::canny(stream, view, work_view, {15, 45}); },
      [&] {
        direct_canny(picture.data(), side, size, NppiPoint{}, work.data(), side, size, NPP_FILTER_SOBEL,
                     NPP_MASK_SIZE_3_X_3, Npp16s{15}, Npp16s{45}, nppiNormL2, NPP_BORDER_REPLICATE,
                     scratch.data() + margin, context);
      });

  npp::compare(stream, view, npp::Comparison::greater, 127, work_view);
  DeviceBuffer<std::uint32_t> labels{stream, extent.size()};
  const auto direct_label = DIRECT_CALL(npp_part("if"), nppiLabelMarkersUF_8u32u_C1R_Ctx);
  compare(
      "`npp::label`", [&] { npp::label(stream, work_view, {labels, extent}); },
      [&] { direct_label(work.data(), side, labels.data(), 4 * side, size, nppiNormInf, scratch.data(), context); });
}

}  // namespace

void measure_npp(const Setup& setup) {
  const Device device{0};
  const Stream stream{device};
  for (const int side : {32, setup.quick ? 512 : 8192}) {
    measure_images(setup, stream, npp_context(device, stream), side);
    measure_analyses(setup, stream, npp_context(device, stream), side);
  }
}

}  // namespace kiln::bench
