#include "pictures.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <kiln/capture.hpp>
#include <kiln/graph_exec.hpp>
#include <random>

namespace kiln::test {
namespace {

template <class Visit>
auto with_channel(PixelFormat format, Visit visit) {
  return is_float(format) ? visit(float{}) : largest(format) == 255 ? visit(std::uint8_t{}) : visit(std::uint16_t{});
}

std::size_t offset_in(const ImageOut& view, int x, int y, int channel) {
  return y * view.pitch_bytes + x * view.format.size() + channel * PixelFormat{view.format.type, 1}.size();
}

}  // namespace

Picture::Picture(PixelFormat pixels, Extent size, const PixelFunction& function)
    : format{pixels}, width{static_cast<int>(size.width)}, height{static_cast<int>(size.height)} {
  values.reserve(size.size() * format.channels);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      for (int channel = 0; channel < format.channels; ++channel) values.push_back(function(x, y, channel));
    }
  }
}

Picture Picture::random(PixelFormat pixels, Extent size, unsigned seed) {
  std::mt19937 bits{seed};
  return {pixels, size, [&](int, int, int) -> double {
            const double unit = static_cast<double>(bits()) / 0x1p32;
            return is_float(pixels) ? static_cast<float>(200 * unit - 100) : std::floor(unit * (largest(pixels) + 1));
          }};
}

double Picture::operator()(int x, int y, int channel) const {
  const int column = x < 0 ? 0 : x < width ? x : width - 1;
  const int row = y < 0 ? 0 : y < height ? y : height - 1;
  return values[(row * width + column) * format.channels + channel];
}

DeviceImage::DeviceImage(StreamRef stream, const Picture& picture, Placement placement) : stream_{stream} {
  const std::size_t pixel = picture.format.size();
  view.format = picture.format;
  view.extent = picture.extent();
  view.pitch_bytes = picture.width * pixel;
  if (placement == Placement::region) {
    view.pitch_bytes += 8 * pixel + (picture.format.channels == 3 ? pixel / 3 : 0);
    start_ = 4 * view.pitch_bytes + 3 * pixel;
  } else if (placement == Placement::aligned) {
    view.pitch_bytes = (view.pitch_bytes / 256 + 1) * 256;
    start_ = 2 * view.pitch_bytes;
  }
  before_.resize(2 * start_ + picture.height * view.pitch_bytes);
  unsigned noise = 1;
  for (std::byte& guard : before_) guard = static_cast<std::byte>((noise = noise * 1664525 + 1013904223) >> 24);
  for (int y = 0; y < picture.height; ++y) {
    const int count = picture.width * picture.format.channels;
    with_channel(picture.format, [&]<class Channel>(Channel) {
      const std::vector<Channel> row(&picture.values[y * count], &picture.values[y * count] + count);
      std::memcpy(&before_[start_ + y * view.pitch_bytes], row.data(), picture.width * pixel);
    });
  }
  memory_ = DeviceBuffer<std::byte>{stream, before_.size()};
  memory_.copy_from(stream, before_);
  view.data = memory_.data() + start_;
}

Picture DeviceImage::read() const {
  std::vector<std::byte> now = memory_.to_vector(stream_);
  const Picture picture{view.format, view.extent, [&](int x, int y, int channel) {
                          return with_channel(view.format, [&](auto number) -> double {
                            std::memcpy(&number, &now[start_ + offset_in(view, x, y, channel)], sizeof number);
                            return number;
                          });
                        }};
  for (int y = 0; y < picture.height; ++y) {
    const std::size_t row = start_ + y * view.pitch_bytes;
    std::memcpy(&now[row], &before_[row], picture.width * view.format.size());
  }
  if (std::memcmp(now.data(), before_.data(), now.size()) != 0) FAIL_CHECK("a guard pixel has changed");
  return picture;
}

void DeviceImage::expect(const PixelFunction& function, Slack slack) const {
  const Picture actual = read();
  const Picture expected{view.format, view.extent, function};
  std::size_t wrong = 0;
  std::string first;
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    if (std::isnan(expected.values[i])) continue;
    const double wanted = is_float(view.format) ? static_cast<float>(expected.values[i])
                                                : std::clamp(expected.values[i], 0., largest(view.format));
    const Slack allowed = is_float(view.format) && slack.below > 0 ? Slack{5e-3 + 1e-5 * std::abs(wanted)} : slack;
    const double error = actual.values[i] - wanted;
    if ((error >= -allowed.below && error <= allowed.above) || ++wrong > 3) continue;
    const std::size_t pixel = i / view.format.channels;
    first += " (" + std::to_string(pixel % actual.width) + ", " + std::to_string(pixel / actual.width) + ") is " +
             std::to_string(actual.values[i]) + ", not " + std::to_string(wanted) + ";";
  }
  CHECK_MESSAGE(wrong == 0, first);
}

void Scene::run(const std::function<void()>& calls) const {
  if (!captured) return calls();
  stream.launch(GraphExec{capture(stream, calls)});
}

void for_each_scene(npp::Pixels set, const std::function<void(const Scene&)>& test) {
  const Stream stream;
  for (const ChannelType type : {ChannelType::uint8, ChannelType::uint16, ChannelType::float32}) {
    for (const int channels : {1, 3, 4}) {
      const PixelFormat format{type, channels};
      if (npp::detail::broken_rule(set, format) != nullptr) continue;
      for (const Scene& scene :
           {Scene{stream, format, {37, 19}, Placement::tight, true},
            Scene{stream, format, {141, 7}, Placement::region, false},
            // NPP has kernels of their own for wide and aligned grey images.
            Scene{stream, format, channels == 1 ? Extent{256, 20} : Extent{64, 9}, Placement::aligned, false},
            Scene{stream, format, {2, 3}, Placement::region, false},
            Scene{stream, format, {1, 1}, Placement::tight, false}}) {
        INFO(to_string(format), " ", scene.extent.width, "x", scene.extent.height);
        CHECK_NOTHROW(test(scene));
      }
    }
  }
}

}  // namespace kiln::test
