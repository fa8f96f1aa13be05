#include <algorithm>
#include <cmath>
#include <numeric>

#include "pictures.hpp"

namespace kiln::test {
namespace {

using npp::Pixels;
using Numbers = std::vector<double>;
using Filter = std::function<void(ImageIn, ImageOut, std::optional<Offset> region)>;
/// Gets a window's values row by row.
using OfWindow = std::function<double(Numbers&)>;

const npp::WindowOptions windows[] = {
    {}, {.size = {5, 5}}, {.size = {4, 2}}, {.size = {5, 3}, .anchor = Offset{1, 0}}, {.size = {1, 1}}};

Picture filtered(const Picture& in, const npp::WindowOptions& window, const OfWindow& reference) {
  const int width = static_cast<int>(window.size.width), height = static_cast<int>(window.size.height);
  const Offset anchor = window.anchor.value_or(Offset{width / 2, height / 2});
  Numbers values(window.size.size());
  return {in.format, in.extent(), [&](int x, int y, int c) {
            double* next = values.data();
            for (int j = 0; j < height; ++j) {
              for (int i = 0; i < width; ++i) *next++ = in(x + i - int(anchor.x), y + j - int(anchor.y), c);
            }
            return reference(values);
          }};
}

/// Checks the whole image, a region in its middle, and regions at two of its corners.
void check_regions(const Scene& scene, const Picture& in, const Picture& expected, const Filter& filter, Slack slack) {
  const DeviceImage source = scene.upload(in), whole = scene.output();
  scene.run([&] { filter(source.view, whole.view, std::nullopt); });
  whole.expect(expected, slack);
  if (in.height < 7) return;
  const Extent size{in.width - 11, in.height - 4};
  for (const Offset at : {Offset{6, 2}, Offset{0, 0}, Offset{11, 4}}) {
    INFO("the region at ", at.x, ", ", at.y);
    const DeviceImage part = scene.output(in.format, size);
    scene.run([&] { filter(source.view, part.view, at); });
    part.expect([&](int x, int y, int c) { return expected(x + int(at.x), y + int(at.y), c); }, slack);
  }
}

void check_filter(const Scene& scene, const npp::WindowOptions& window, const OfWindow& reference, const Filter& filter,
                  Slack slack = 0) {
  INFO("a window of ", window.size.width, "x", window.size.height);
  const Picture in = scene.random();
  check_regions(scene, in, filtered(in, window, reference), filter, slack);
}

OfWindow weighted_by(Numbers weights) {
  return [weights = std::move(weights)](Numbers& values) {
    return std::inner_product(values.begin(), values.end(), weights.begin(), 0.);
  };
}

TEST_CASE("a box filter gives the mean of each window") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    for (const npp::WindowOptions& window : windows) {
      const std::size_t count = window.size.size();
      check_filter(
          scene, window, weighted_by(Numbers(count, 1. / double(count))),
          [&](ImageIn in, ImageOut out, std::optional<Offset> region) {
            npp::box_filter(scene.stream, in, out, {window.size, window.anchor, region});
          },
          rounded_down(scene.format));
    }
  });
}

TEST_CASE("a median filter gives the middle value of each window") {
  NEEDS_GPU();
  const auto median = [](Numbers& values) {
    double* const middle = values.data() + values.size() / 2;
    std::nth_element(values.data(), middle, values.data() + values.size());
    return values.size() % 2 == 1 ? *middle : (*middle + *std::max_element(values.data(), middle)) / 2;
  };
  for_each_scene(Pixels::any, [&](const Scene& scene) {
    for (const npp::WindowOptions& window : windows) {
      check_filter(
          scene, window, median,
          [&](ImageIn in, ImageOut out, std::optional<Offset> region) {
            npp::median_filter(scene.stream, in, out, {window.size, window.anchor, region});
          },
          window.size.size() % 2 == 0 ? 0.5 : 0);
    }
  });
}

TEST_CASE("a convolution reverses its weights") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    for (const npp::WindowOptions& window : windows) {
      std::vector<float> weights;
      for (const double value : Picture::random(gray8, window.size).values) {
        weights.push_back(static_cast<float>((value - 50) / 77 / double(window.size.size())));
      }
      const DeviceBuffer<float> on_device{scene.stream, weights};
      check_filter(
          scene, window, weighted_by({weights.rbegin(), weights.rend()}),
          [&](ImageIn in, ImageOut out, std::optional<Offset> region) {
            npp::convolve(scene.stream, in, on_device, out, {window.size, window.anchor, region});
          },
          rounded_down(scene.format));
    }
  });
}

Numbers gaussian_weights(double sigma, int size) {
  Numbers weights;
  for (int y = -size / 2; y <= size / 2; ++y) {
    for (int x = -size / 2; x <= size / 2; ++x) weights.push_back(std::exp(-(x * x + y * y) / (2 * sigma * sigma)));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.);
  for (double& weight : weights) weight /= total;
  return weights;
}

void check_gaussian(const Scene& scene, double sigma, std::size_t given, int size) {
  check_filter(
      scene, {.size = {size, size}}, weighted_by(gaussian_weights(sigma, size)),
      [&](ImageIn in, ImageOut out, std::optional<Offset> region) {
        npp::gaussian_filter(scene.stream, in, out, {sigma, given, region});
      },
      rounded_down(scene.format));
}

TEST_CASE("a Gaussian has its sigma and its size") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    check_gaussian(scene, 0.8, 0, 7);
    check_gaussian(scene, 2, 3, 3);
    check_gaussian(scene, 1.5, 5, 5);
    check_gaussian(scene, 2, 1, 1);
    if (scene.extent.size() < 600) check_gaussian(scene, 2.5, 0, 17);
  });
}

TEST_CASE("blurring leaves a flat area as it is, although NPP rounds down") {
  NEEDS_GPU();
  for_each_scene(Pixels::integer, [](const Scene& scene) {
    const Picture flat{scene.format, scene.extent, [&](int, int, int c) { return largest(scene.format) - 1 - 50 * c; }};
    const DeviceImage in = scene.upload(flat), out = scene.output();
    for (const int side : {3, 5, 7, 11, 25}) {
      CAPTURE(side);
      npp::gaussian_filter(scene.stream, in.view, out.view, {.sigma = side / 6.1});
      out.expect(flat);
      INFO("a box");
      npp::box_filter(scene.stream, in.view, out.view, {.size = {side, side}});
      out.expect(flat);
    }
  });
}

TEST_CASE("the widest windows and the tallest image work") {
  NEEDS_GPU();
  const Stream stream;
  const auto white = [](int, int, int) { return 65535; };
  const Scene scene{stream, {ChannelType::uint16, 1}, {3, 2}, Placement::tight, false};
  const DeviceImage in = scene.upload({scene.format, scene.extent, white});
  const auto check = [&](Extent size, const std::function<void(ImageOut)>& call) {
    const DeviceImage out = scene.output(scene.format, size);
    call(out.view);
    out.expect(white);
  };
  check(scene.extent, [&](ImageOut out) { npp::box_filter(stream, in.view, out, {.size = {181, 181}}); });
  check(scene.extent, [&](ImageOut out) { npp::median_filter(stream, in.view, out, {.size = {63, 63}}); });
  check(scene.extent, [&](ImageOut out) { npp::erode(stream, in.view, out, {.size = {255, 255}}); });
  check({2, 65535}, [&](ImageOut out) { npp::resize(stream, in.view, out); });
}

TEST_CASE("Gaussians stay right after more sigmas than kiln keeps") {
  NEEDS_GPU();
  const Stream stream;
  for (int i = 0; i < 300; ++i)
    check_gaussian({stream, {ChannelType::float32, 1}, {5, 4}, Placement::tight, i % 8 == 0}, 0.5 + i / 100., 3, 3);
}

TEST_CASE("a derivative is positive where the image grows along its axis") {
  NEEDS_GPU();
  for_each_scene(Pixels::not_16_bit, [](const Scene& scene) {
    for (const double middle : {2., 1.}) {
      for (const npp::Axis axis : {npp::Axis::x, npp::Axis::y}) {
        CAPTURE(middle);
        CAPTURE(axis);
        const Numbers along_x{-1, 0, 1, -middle, 0, middle, -1, 0, 1}, along_y{-1, -middle, -1, 0, 0, 0, 1, middle, 1};
        check_filter(
            scene, {}, weighted_by(axis == npp::Axis::x ? along_x : along_y),
            [&](ImageIn in, ImageOut out, std::optional<Offset> region) {
              (middle == 2 ? npp::sobel : npp::prewitt)(scene.stream, in, out, axis, {region});
            },
            0.01);
      }
    }
  });
}

TEST_CASE("morphology takes the extremes under its mask") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    for (const npp::WindowOptions& window : windows) {
      for (const bool masked : {false, true}) {
        if (masked == (window.size.width == 4) && window.size.width != 3) continue;
        INFO("a window of ", window.size.width, "x", window.size.height, ", masked: ", masked);
        std::vector<std::uint8_t> mask(window.size.size(), 1);
        for (std::size_t i = 1; masked && i < mask.size(); ++i) mask[i] = i % 4 == 3 ? 200 : i % 5 == 1;
        const DeviceBuffer<std::uint8_t> on_device{scene.stream, mask};
        const auto extreme = [&](const Picture& of, double sign) {
          return filtered(of, window, [&](Numbers& values) {
            double best = -INFINITY;
            for (std::size_t i = 0; i < mask.size(); ++i)
              best = mask[i] != 0 && sign * values[i] > best ? sign * values[i] : best;
            return sign * best;
          });
        };
        const Picture picture = scene.random(), eroded = extreme(picture, -1), dilated = extreme(picture, 1);
        const auto check = [&](std::string name, auto function, const Picture& expected) {
          INFO(name);
          check_regions(
              scene, picture, expected,
              [&](ImageIn in, ImageOut out, std::optional<Offset> region) {
                function(scene.stream, in, out,
                         {window.size, on_device.subspan(0, masked ? mask.size() : 0), window.anchor, region});
              },
              0);
        };
        check("erode", npp::erode, eroded);
        check("dilate", npp::dilate, dilated);
        if (window.size.width != 3 && !window.anchor) continue;
        check("opening", npp::opening, extreme(eroded, 1));
        check("closing", npp::closing, extreme(dilated, -1));
        if (masked) continue;
        const DeviceImage opened = scene.upload(picture), closed = scene.upload(picture);
        npp::opening(scene.stream, opened.view, opened.view, {.size = window.size, .anchor = window.anchor});
        npp::closing(scene.stream, closed.view, closed.view, {.size = window.size, .anchor = window.anchor});
        opened.expect(extreme(eroded, 1));
        closed.expect(extreme(dilated, -1));
      }
    }
  });
}

}  // namespace
}  // namespace kiln::test
