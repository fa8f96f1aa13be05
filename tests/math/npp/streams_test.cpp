#include <kiln/capture.hpp>
#include <kiln/graph_exec.hpp>
#include <thread>

#include "pictures.hpp"

namespace kiln::test {
namespace {

/// Each step needs the one before, and the region's ragged ends are what NPP may give to streams of its own.
bool counts_up(StreamRef stream, int steps) {
  PitchedBuffer<std::uint8_t> image{stream, {1001, 40}}, other{stream, {1001, 40}};
  const auto region = image.subspan({3, 0}, {990, 40}), copy = other.subspan({5, 0}, {990, 40});
  image.zero(stream);
  for (int step = 0; step < steps; ++step) {
    npp::add(stream, region, 1, copy);
    npp::dilate(stream, copy, region);
  }
  const npp::MinMax range = npp::min_max(stream, region);
  return range.min[0] == steps && range.max[0] == steps && npp::sum(stream, image)[0] == 990. * 40 * steps;
}

TEST_CASE("calls keep their order on any stream, and from several threads") {
  NEEDS_GPU();
  CHECK(counts_up(StreamRef{}, 20));
  std::array<bool, 4> right{};
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i) threads.emplace_back([&, i] { right[i] = counts_up(Stream{}, 50 + i); });
  }
  CHECK(right == std::array{true, true, true, true});
}

TEST_CASE("a call that waits is refused in a capture, which stays whole") {
  NEEDS_GPU();
  const Stream stream;
  PitchedBuffer<float> image{stream, {9, 5}};
  PitchedBuffer<std::uint32_t> labels{stream, {9, 5}};
  PitchedBuffer<std::uint8_t> gray{stream, {9, 5}};
  image.zero(stream);
  const GraphExec graph{capture(stream, [&] {
    CHECK_CONTAINS(thrown<ArgumentError>([&] { npp::sum(stream, image); }), "give it device memory for the result");
    CHECK_CONTAINS(thrown<ArgumentError>([&] { npp::compress_labels(stream, labels); }), "cannot be captured");
    CHECK_CONTAINS(thrown<ArgumentError>([&] { npp::watershed(stream, gray, gray); }), "cannot be captured");
    npp::add(stream, image, 0.5, image);
  })};
  stream.launch(graph);
  stream.launch(graph);
  CHECK(npp::sum(stream, image) == npp::Channels{45, 0, 0, 0});
}

TEST_CASE("one half of an image can be filtered into the other") {
  NEEDS_GPU();
  const Stream stream;
  PitchedBuffer<uchar3> image{stream, {14, 5}};
  const auto left = image.subspan({0, 0}, {7, 5}), right = image.subspan({7, 0}, {7, 5});
  left.fill(stream, {10, 20, 30});
  right.fill(stream, {200, 200, 200});
  npp::dilate(stream, left, right);
  CHECK(image.to_vector(stream) == std::vector<uchar3>(70, {10, 20, 30}));
}

}  // namespace
}  // namespace kiln::test
