#include <algorithm>
#include <cmath>

#include "pictures.hpp"

namespace kiln::test {
namespace {

using npp::Interpolation;
using npp::Pixels;

/// The picture's value at a place between its pixels, whose centres have whole coordinates.
double sampled(const Picture& picture, double x, double y, int channel, Interpolation interpolation) {
  if (interpolation == Interpolation::nearest) {
    const auto is_tie = [](double place) { return std::abs(place - std::floor(place) - 0.5) < 1e-3; };
    return is_tie(x) || is_tie(y) ? NAN : picture(int(std::lround(x)), int(std::lround(y)), channel);
  }
  const auto weight = [&](double distance) {
    const double d = std::abs(distance);
    if (interpolation == Interpolation::linear) return d < 1 ? 1 - d : 0;
    // Lagrange's cubic through four pixels.
    return d < 1 ? (d * d - 1) * (d - 2) / 2 : (1 - d) * (d - 2) * (d - 3) / 6;
  };
  const int left = int(std::floor(x)) - 1, top = int(std::floor(y)) - 1;
  double total = 0;
  for (int j = top; j < top + 4; ++j) {
    for (int i = left; i < left + 4; ++i) total += weight(i - x) * weight(j - y) * picture(i, j, channel);
  }
  return total;
}

double mean_under(const Picture& picture, double left, double top, double width, double height, int channel) {
  double total = 0;
  for (int y = int(top); y < top + height; ++y) {
    for (int x = int(left); x < left + width; ++x) {
      total += (std::min(x + 1., left + width) - std::max<double>(x, left)) *
               (std::min(y + 1., top + height) - std::max<double>(y, top)) * picture(x, y, channel);
    }
  }
  return total / width / height;
}

/// NPP finds a place in single precision, which shows in the steep slopes of random pixels.
double sampling_slack(PixelFormat format) { return largest(format) == 255 ? 0.52 : 3; }

TEST_CASE("resizing lines up the outer edges of both images") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    const Picture picture = scene.random();
    const DeviceImage in = scene.upload(picture);
    for (const Extent size : {Extent{32, 4}, Extent{53, 23}, Extent{picture.width, 2}, Extent{1, 1}, scene.extent}) {
      const double across = picture.width / double(size.width), down = picture.height / double(size.height);
      for (const auto interpolation :
           {Interpolation::nearest, Interpolation::linear, Interpolation::cubic, Interpolation::area}) {
        if (interpolation == Interpolation::area && std::min(across, down) < 1) continue;
        INFO("to ", size.width, "x", size.height, " by ", interpolation);
        const DeviceImage out = scene.output(scene.format, size);
        CHECK_NOTHROW(scene.run([&] { npp::resize(scene.stream, in.view, out.view, {interpolation}); }));
        out.expect(
            [&](int x, int y, int c) {
              if (interpolation == Interpolation::area)
                return mean_under(picture, x * across, y * down, across, down, c);
              return sampled(picture, (x + 0.5) * across - 0.5, (y + 0.5) * down - 0.5, c, interpolation);
            },
            sampling_slack(scene.format));
      }
    }
  });
}

TEST_CASE("resizing writes every pixel, however the factor is rounded") {
  NEEDS_GPU();
  const Stream stream;
  const auto seven = [](int, int, int) { return 7; };
  for (const int from : {3, 49, 107}) {
    const Scene scene{stream, gray8, {from, from}, Placement::region, false};
    const DeviceImage in = scene.upload({gray8, scene.extent, seven});
    for (int to = 1; to < 60; ++to) {
      INFO(from, " to ", to);
      const DeviceImage out = scene.output(gray8, {to, 61 - to});
      npp::resize(stream, in.view, out.view, {from > 60 ? Interpolation::area : Interpolation::linear});
      out.expect(seven);
    }
  }
}

/// Solves for the place in the input that `map` takes to (x, y).
std::array<double, 2> source_of(const npp::Perspective& map, double x, double y) {
  const double a = map[0] - x * map[6], b = map[1] - x * map[7], p = x * map[8] - map[2];
  const double c = map[3] - y * map[6], d = map[4] - y * map[7], q = y * map[8] - map[5];
  return {(p * d - b * q) / (a * d - b * c), (a * q - p * c) / (a * d - b * c)};
}

TEST_CASE("a warp moves the input by its map, and leaves the rest of the output") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    if (scene.extent.width == 1) return;
    const Picture picture = scene.random(), before = Picture::random(scene.format, {43, 17}, 2);
    const DeviceImage in = scene.upload(picture);
    for (const npp::Perspective& map :
         {npp::Perspective{1.1, -0.31, 3.2, 0.27, 1.2, 0.4, 0, 0, 1}, npp::Perspective{1, 0, 5000, 0, 1, 0, 0, 0, 1},
          npp::Perspective{1.1, -0.31, 3.2, 0.27, 1.2, 0.4, 0.01, -0.007, 1}}) {
      for (const auto interpolation : {Interpolation::nearest, Interpolation::linear, Interpolation::cubic}) {
        INFO("the map with ", map[2], " and ", map[6], " by ", interpolation);
        const DeviceImage out = scene.upload(before);
        scene.run([&] {
          if (map[6] != 0) return npp::warp_perspective(scene.stream, in.view, out.view, map, {interpolation});
          npp::warp_affine(scene.stream, in.view, out.view, {map[0], map[1], map[2], map[3], map[4], map[5]},
                           {interpolation});
        });
        out.expect(
            [&](int x, int y, int c) -> double {
              const auto [u, v] = source_of(map, x, y);
              const double inside = std::min({u, v, picture.width - 1 - u, picture.height - 1 - v});
              if (std::abs(inside) < 1e-3) return NAN;
              return inside < 0 ? before(x, y, c) : sampled(picture, u, v, c, interpolation);
            },
            sampling_slack(scene.format));
      }
    }
  });
}

TEST_CASE("a border is a value, the nearest pixel, or the image again") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    const Picture picture = scene.random();
    const DeviceImage in = scene.upload(picture);
    for (const auto border : {npp::Border::constant, npp::Border::replicate, npp::Border::wrap}) {
      CAPTURE(border);
      const DeviceImage out = scene.output(scene.format, {picture.width + 12, picture.height + 9});
      const npp::Value value = scene.format.channels == 3 ? npp::Value{5, 6, 7} : npp::Value{5};
      scene.run([&] { npp::copy_with_border(scene.stream, in.view, out.view, {{7, 4}, border, value}); });
      out.expect([&](int column, int row, int c) -> double {
        const int x = column - 7, y = row - 4;
        if (border == npp::Border::wrap) {
          return picture((x + 7 * picture.width) % picture.width, (y + 4 * picture.height) % picture.height, c);
        }
        const bool inside = x >= 0 && y >= 0 && x < picture.width && y < picture.height;
        return inside || border == npp::Border::replicate ? picture(x, y, c) : value.count == 3 ? 5 + c : 5;
      });
    }
  });
}

}  // namespace
}  // namespace kiln::test
