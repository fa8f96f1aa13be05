#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "pictures.hpp"

namespace kiln::test {
namespace {

using npp::Connectivity;
using npp::Pixels;
using Labels = std::vector<std::uint32_t>;

PitchedSpan<std::uint32_t> as_labels(const DeviceImage& image) {
  return {static_cast<std::uint32_t*>(image.view.data), image.view.extent, image.view.pitch_bytes};
}

Labels read_labels(const Scene& scene, const DeviceImage& image) {
  image.read();
  return as_labels(image).to_vector(scene.stream);
}

std::vector<int> neighbours(const Picture& picture, int pixel, Connectivity connectivity) {
  const int x = pixel % picture.width, y = pixel / picture.width;
  std::vector<int> found;
  for (int j = std::max(y - 1, 0); j <= std::min(y + 1, picture.height - 1); ++j) {
    for (int i = std::max(x - 1, 0); i <= std::min(x + 1, picture.width - 1); ++i) {
      const int moves = (i != x) + (j != y);
      if (moves == 1 || (moves == 2 && connectivity == Connectivity::eight)) found.push_back(j * picture.width + i);
    }
  }
  return found;
}

/// Two labellings with the same areas are equal after this.
Labels numbered_in_order(Labels labels) {
  std::map<std::uint32_t, std::uint32_t> numbers;
  for (std::uint32_t& label : labels) label = numbers.emplace(label, numbers.size()).first->second;
  return labels;
}

/// Each area is labelled with its first pixel.
Labels flooded(const Picture& picture, Connectivity connectivity) {
  Labels labels(picture.values.size(), UINT32_MAX);
  for (int seed = 0; seed < int(labels.size()); ++seed) {
    if (labels[seed] != UINT32_MAX) continue;
    labels[seed] = seed;
    for (std::vector open{seed}; !open.empty();) {
      const int pixel = open.back();
      open.pop_back();
      for (const int other : neighbours(picture, pixel, connectivity)) {
        if (labels[other] != UINT32_MAX || picture.values[other] != picture.values[seed]) continue;
        labels[other] = labels[seed];
        open.push_back(other);
      }
    }
  }
  return labels;
}

void check_labelling(const Scene& scene) {
  Picture picture = scene.random();
  for (double& value : picture.values) value = value < 0.45 * largest(scene.format) ? 0 : largest(scene.format);
  const DeviceImage in = scene.upload(picture), labels = scene.output(label_pixels, scene.extent);
  for (const auto connectivity : {Connectivity::four, Connectivity::eight}) {
    CAPTURE(connectivity);
    const Labels expected = flooded(picture, connectivity);
    scene.run([&] { npp::label(scene.stream, in.view, as_labels(labels), {connectivity}); });
    CHECK(read_labels(scene, labels) == expected);

    const Labels compressed = numbered_in_order(expected);
    CHECK(npp::compress_labels(scene.stream, as_labels(labels)) == std::ranges::max(compressed) + 1);
    CHECK(read_labels(scene, labels) == compressed);
  }
  in.expect(picture);
}

TEST_CASE("labels are the areas that a flood fill finds") {
  NEEDS_GPU();
  for_each_scene(Pixels::integer_gray, check_labelling);
  const Stream stream;
  check_labelling({stream, gray8, {301, 203}, Placement::aligned, false});
}

TEST_CASE("a part of the labels cannot be renumbered") {
  NEEDS_GPU();
  const Stream stream;
  const DeviceImage in{stream, Picture::random(gray8, {40, 30}), Placement::tight};
  PitchedBuffer<std::uint32_t> labels{stream, {40, 30}};
  npp::label(stream, in.view, labels);
  const Labels before = labels.to_vector(stream);
  CHECK_CONTAINS(thrown<ArgumentError>([&] { npp::compress_labels(stream, labels.subspan({5, 5}, {10, 10})); }),
                 "labels is 10x10, but it has a label of 100 or more");
  CHECK(labels.to_vector(stream) == before);
}

Picture canny_edges(const Picture& in, const npp::CannyOptions& options) {
  const auto sobel = [&](int x, int y, int i, int j) {
    double total = 0;
    for (const int k : {-1, 0, 0, 1}) total += in(x + i + k * j, y + j + k * i) - in(x - i + k * j, y - j + k * i);
    return total;
  };
  const auto length = [&](int x, int y) {
    const bool inside = x >= 0 && y >= 0 && x < in.width && y < in.height;
    return inside ? std::floor(std::sqrt(std::pow(sobel(x, y, 1, 0), 2) + std::pow(sobel(x, y, 0, 1), 2))) : 0;
  };
  const Picture ridges{
      gray8, in.extent(), [&](int x, int y, int) {
        constexpr std::array<int, 2> steps[] = {{1, 0}, {1, 1}, {0, 1}, {-1, 1}};
        const auto [i, j] =
            steps[(std::lround(std::atan2(sobel(x, y, 0, 1), sobel(x, y, 1, 0)) * 4 / std::numbers::pi) + 4) % 4];
        const double own = length(x, y);
        return own > options.low && own > length(x - i, y - j) && own >= length(x + i, y + j);
      }};
  const Labels areas = flooded(ridges, Connectivity::eight);
  std::set<std::uint32_t> strong;
  for (int i = 0; i < int(areas.size()); ++i) {
    if (ridges.values[i] != 0 && length(i % in.width, i / in.width) > options.high) strong.insert(areas[i]);
  }
  return {gray8, in.extent(), [&](int x, int y, int) { return strong.contains(areas[y * in.width + x]) ? 255 : 0; }};
}

TEST_CASE("Canny's edges are the ridges of the gradient that have a strong pixel") {
  NEEDS_GPU();
  for_each_scene(Pixels::gray8, [](const Scene& scene) {
    const Picture picture = scene.random();
    const DeviceImage in = scene.upload(picture), out = scene.output();
    for (const npp::CannyOptions options : {npp::CannyOptions{300, 750}, npp::CannyOptions{400, 400}}) {
      scene.run([&] { npp::canny(scene.stream, in.view, out.view, options); });
      out.expect(canny_edges(picture, options));
    }
    npp::canny(scene.stream, in.view, in.view);
    in.expect(canny_edges(picture, {}));
  });
}

TEST_CASE("a long weak edge counts if its far end is strong") {
  NEEDS_GPU();
  const Stream stream;
  for (const int end : {20, 60}) {
    const Picture step{gray8, {6, 3000}, [&](int x, int y, int) { return x < 3 ? 0 : std::max(20, end - (2999 - y)); }};
    const DeviceImage image{stream, step, Placement::tight};
    npp::canny(stream, image.view, image.view);
    CHECK(npp::sum(stream, image.view)[0] == (end == 60 ? 255 * 3000 : 0));
  }
}

TEST_CASE("a watershed follows the steepest way down from each pixel") {
  NEEDS_GPU();
  for_each_scene(Pixels::integer_gray, [](const Scene& scene) {
    // No two pixels of a window are equal, so there is one way down.
    const Picture noise = scene.random();
    const Picture picture{scene.format, scene.extent,
                          [&](int x, int y, int) { return int(noise(x, y) * 0.96) / 9 * 9 + x % 3 * 3 + y % 3; }};
    const DeviceImage in = scene.upload(picture), out = scene.output(),
                      labels = scene.output(label_pixels, scene.extent);
    Labels sinks;
    for (int start = 0; start < int(picture.values.size()); ++start) {
      int pixel = start;
      for (int from = -1; from != pixel;) {
        from = pixel;
        for (const int other : neighbours(picture, from, Connectivity::eight)) {
          if (picture.values[other] < picture.values[pixel]) pixel = other;
        }
      }
      sinks.push_back(pixel);
    }
    const auto lowest = [&](int x, int y, int) { return picture.values[sinks[y * picture.width + x]]; };
    npp::watershed(scene.stream, in.view, out.view, as_labels(labels));
    out.expect(lowest);
    CHECK(npp::compress_labels(scene.stream, as_labels(labels)) == std::set(sinks.begin(), sinks.end()).size());
    CHECK(read_labels(scene, labels) == numbered_in_order(sinks));

    npp::watershed(scene.stream, in.view, in.view);
    in.expect(lowest);
  });
}

// NPP may also make a basin of a flat area that has a way down.
TEST_CASE("each flat area with no way down is in a basin of its own") {
  NEEDS_GPU();
  for_each_scene(Pixels::integer_gray, [](const Scene& scene) {
    const Picture noise = scene.random();
    const Picture terraces{scene.format, scene.extent,
                           [&](int x, int y, int) { return int(noise(x / 7, y / 3)) % 4 * 60; }};
    const Labels flats = flooded(terraces, Connectivity::eight);
    std::set minima(flats.begin(), flats.end());
    for (int pixel = 0; pixel < int(flats.size()); ++pixel) {
      for (const int other : neighbours(terraces, pixel, Connectivity::eight)) {
        if (terraces.values[other] < terraces.values[pixel]) minima.erase(flats[pixel]);
      }
    }
    const DeviceImage image = scene.upload(terraces), labels = scene.output(label_pixels, scene.extent);
    npp::watershed(scene.stream, image.view, image.view, as_labels(labels));
    CHECK(npp::compress_labels(scene.stream, as_labels(labels)) >= minima.size());

    const Labels basins = read_labels(scene, labels);
    std::set<std::uint32_t> reached;
    for (const std::uint32_t pixel : minima) reached.insert(basins[pixel]);
    CHECK(reached.size() == minima.size());
    image.expect([&](int x, int y, int) -> double {
      return minima.contains(flats[y * terraces.width + x]) ? terraces(x, y) : NAN;
    });
  });
}

}  // namespace
}  // namespace kiln::test
