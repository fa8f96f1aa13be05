#include <algorithm>
#include <cmath>

#include "pictures.hpp"

namespace kiln::test {
namespace {

using npp::Pixels;

template <class Level>
std::vector<std::int32_t> counted(const Picture& picture, const std::vector<Level>& levels) {
  const std::size_t bins = levels.size() - 1;
  std::vector<std::int32_t> counts(bins * picture.format.channels);
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    const auto above = static_cast<std::size_t>(std::ranges::upper_bound(levels, picture.values[i]) - levels.begin());
    if (above > 0 && above <= bins) ++counts[i % picture.format.channels * bins + above - 1];
  }
  return counts;
}

/// The counts lie between two guards, and start out wrong.
void check_counts(const Scene& scene, std::vector<std::int32_t> expected,
                  const std::function<void(DeviceSpan<std::int32_t>)>& count) {
  DeviceBuffer<std::int32_t> memory{scene.stream, expected.size() + 2};
  memory.fill(scene.stream, -7);
  scene.run([&] { count(memory.subspan(1, expected.size())); });
  expected.insert(expected.begin(), -7);
  expected.push_back(-7);
  CHECK(memory.to_vector(scene.stream) == expected);
}

TEST_CASE("a histogram counts each channel in bins of one width") {
  NEEDS_GPU();
  for_each_scene(Pixels::integer, [](const Scene& scene) {
    const Picture picture = scene.random();
    const DeviceImage in = scene.upload(picture);
    const auto check = [&](int bins, int lower, int width, const npp::HistogramOptions& options) {
      CAPTURE(bins);
      std::vector<int> levels;
      for (int i = 0; i <= bins; ++i) levels.push_back(lower + i * width);
      check_counts(scene, counted(picture, levels),
                   [&](DeviceSpan<std::int32_t> counts) { npp::histogram(scene.stream, in.view, counts, options); });
    };
    const int unit = largest(scene.format) == 255 ? 1 : 256;
    check(256, 0, unit, {});
    check(1, 0, 256 * unit, {});
    check(7, 10, 30 * unit, {.lower = 10, .upper = 10 + 210 * unit});
    if (unit > 1) check(65536, 0, 1, {});
  });
}

TEST_CASE("a bin between levels includes its lower level and not its upper") {
  NEEDS_GPU();
  const auto test = []<class Level>(const Scene& scene, const std::vector<Level>& levels) {
    Picture picture = scene.random();
    for (std::size_t i = 0; i < std::min(levels.size(), picture.values.size()); ++i) picture.values[i] = levels[i];
    const DeviceImage in = scene.upload(picture);
    const DeviceBuffer<Level> on_device{scene.stream, levels};
    check_counts(scene, counted(picture, levels), [&](DeviceSpan<std::int32_t> counts) {
      npp::histogram_between(scene.stream, in.view, on_device, counts);
    });
  };
  for_each_scene(Pixels::any, [&](const Scene& scene) {
    if (is_float(scene.format)) return test(scene, std::vector<float>{-80, -20.5, 0, 33, 90});
    const int unit = largest(scene.format) == 255 ? 1 : 256;
    test(scene, std::vector{10 * unit, 50 * unit, 51 * unit, 160 * unit, 240 * unit});
  });
}

void check_statistics(const Scene& scene) {
  const Picture picture = scene.random();
  const DeviceImage in = scene.upload(picture), extremes = scene.output(scene.format, {2, 1});
  const std::size_t channels = scene.format.channels;
  DeviceBuffer<double> memory{scene.stream, 4 * channels};
  scene.run([&] {
    npp::sum(scene.stream, in.view, memory.subspan(0, channels));
    npp::mean(scene.stream, in.view, memory.subspan(channels, channels));
    if (channels != 4) npp::mean_stddev(scene.stream, in.view, memory.subspan(2 * channels, 2 * channels));
    npp::min_max(scene.stream, in.view, extremes.view);
  });
  const std::vector<double> written = memory.to_vector(scene.stream);
  const npp::Channels sums = npp::sum(scene.stream, in.view), means = npp::mean(scene.stream, in.view);
  const npp::MinMax range = npp::min_max(scene.stream, in.view);
  const npp::MeanStddev spread = channels != 4 ? npp::mean_stddev(scene.stream, in.view) : npp::MeanStddev{};
  extremes.expect([&](int x, int, int c) { return x == 0 ? range.min[c] : range.max[c]; });

  const auto count = static_cast<double>(scene.extent.size());
  const auto near = [](double value) { return doctest::Approx{value}.epsilon(1e-6).scale(100); };
  for (std::size_t c = 0; c < channels; ++c) {
    double sum = 0, squares = 0, min = INFINITY, max = -INFINITY;
    for (std::size_t i = c; i < picture.values.size(); i += channels) {
      const double value = picture.values[i];
      sum += value;
      squares += value * value;
      min = std::min(min, value);
      max = std::max(max, value);
    }
    const double mean = sum / count;
    for (const double total : {sums[c], written[c]}) CHECK(total / count == near(mean));
    for (const double average : {means[c], written[channels + c]}) CHECK(average == near(mean));
    CHECK(range.min[c] == min);
    CHECK(range.max[c] == max);
    if (channels == 4) continue;
    for (const double average : {spread.mean[c], written[2 * channels + c]}) CHECK(average == near(mean));
    for (const double stddev : {spread.stddev[c], written[3 * channels + c]})
      CHECK(stddev == near(std::sqrt(squares / count - mean * mean)));
  }
}

TEST_CASE("statistics are of each channel, on the host and on the device") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, check_statistics);
  const Stream stream;
  check_statistics({stream, {ChannelType::uint16, 1}, {701, 403}, Placement::region, false});
}

}  // namespace
}  // namespace kiln::test
