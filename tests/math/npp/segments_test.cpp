#include <algorithm>
#include <map>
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

Labels flooded(const Picture& picture, Connectivity connectivity) {
  Labels labels(picture.values.size(), UINT32_MAX);
  std::uint32_t next = 0;
  for (int seed = 0; seed < int(labels.size()); ++seed) {
    if (labels[seed] != UINT32_MAX) continue;
    labels[seed] = next++;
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
    CHECK(numbered_in_order(read_labels(scene, labels)) == expected);

    const std::size_t count = npp::compress_labels(scene.stream, as_labels(labels));
    const Labels compressed = read_labels(scene, labels);
    CHECK(numbered_in_order(compressed) == expected);
    CHECK(count == std::ranges::max(expected) + 1);
    CHECK(std::ranges::max(compressed) == count - 1);
  }
  in.expect(picture);
}

TEST_CASE("labels are the areas that a flood fill finds") {
  NEEDS_GPU();
  for_each_scene(Pixels::integer_gray, check_labelling);
  const Stream stream;
  check_labelling({stream, gray8, {301, 203}, Placement::aligned, false});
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
    for (const auto connectivity : {Connectivity::four, Connectivity::eight}) {
      CAPTURE(connectivity);
      Labels sinks;
      for (int start = 0; start < int(picture.values.size()); ++start) {
        int pixel = start;
        for (int from = -1; from != pixel;) {
          from = pixel;
          for (const int other : neighbours(picture, from, connectivity)) {
            if (picture.values[other] < picture.values[pixel]) pixel = other;
          }
        }
        sinks.push_back(pixel);
      }
      const auto lowest = [&](int x, int y, int) { return picture.values[sinks[y * picture.width + x]]; };
      scene.run([&] { npp::watershed(scene.stream, in.view, out.view, as_labels(labels), {connectivity}); });
      out.expect(lowest);
      CHECK(numbered_in_order(read_labels(scene, labels)) == numbered_in_order(sinks));
      CHECK(npp::compress_labels(scene.stream, as_labels(labels)) == std::set(sinks.begin(), sinks.end()).size());

      const DeviceImage both = scene.upload(picture);
      npp::watershed(scene.stream, both.view, both.view, {}, {connectivity});
      both.expect(lowest);
    }
    in.expect(picture);
  });
}

}  // namespace
}  // namespace kiln::test
