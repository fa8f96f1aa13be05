#pragma once

#include <functional>
#include <kiln/npp.hpp>
#include <vector>

#include "../../launch/gpu.hpp"

// Images on the host, in doubles whatever their pixel type, and their copies on the GPU.
namespace kiln::test {

using PixelFunction = std::function<double(int x, int y, int channel)>;

struct Picture {
  /// Takes the function's values as they are, without rounding.
  Picture(PixelFormat pixels, Extent size, const PixelFunction& function);
  /// Spread over the whole range of an integer type, or from -100 to 100.
  static Picture random(PixelFormat pixels, Extent size, unsigned seed = 1);

  /// Repeats the nearest pixel past an edge.
  double operator()(int x, int y, int channel = 0) const;
  Extent extent() const { return {width, height}; }

  PixelFormat format;
  int width;
  int height;
  std::vector<double> values;
};

constexpr bool is_float(PixelFormat format) { return format.type == ChannelType::float32; }
constexpr double largest(PixelFormat format) { return format.type == ChannelType::uint8 ? 255 : 65535; }
constexpr PixelFormat gray8{ChannelType::uint8, 1};
/// Labels are kept in images of this format, whose pixels have their size.
constexpr PixelFormat label_pixels{ChannelType::uint8, 4};

/// How an image lies in its memory.
enum class Placement {
  region,   ///< Among guard pixels, at an odd place, and with an odd pitch.
  aligned,  ///< Among guard pixels, with each row on a boundary of 256 bytes.
  tight,    ///< With no byte to spare, so that compute-sanitizer sees a stray read.
};

/// How far an integer may be below and above its true value. With any slack, a `float` may be a few roundings off.
struct Slack {
  Slack(double either_way = 0) : below{either_way}, above{either_way} {}
  Slack(double down, double up) : below{down}, above{up} {}

  double below;
  double above;
};

/// For a result that is computed in single precision, and then rounded down.
inline Slack rounded_down(PixelFormat format) { return largest(format) == 255 ? Slack{1.01, 0.01} : Slack{1.2, 0.2}; }

class DeviceImage {
 public:
  DeviceImage(StreamRef stream, const Picture& picture, Placement placement);

  /// Fails the test if a guard pixel has changed.
  Picture read() const;
  /// Compares with the function, whose values are saturated first. A NaN matches anything.
  void expect(const PixelFunction& function, Slack slack = {}) const;

  ImageOut view;

 private:
  StreamRef stream_;
  std::size_t start_ = 0;
  std::vector<std::byte> before_;
  DeviceBuffer<std::byte> memory_;
};

/// One combination of a pixel type, a size, a placement and a way of calling.
struct Scene {
  Picture random(unsigned seed = 1) const { return Picture::random(format, extent, seed); }
  DeviceImage upload(const Picture& picture) const { return {stream, picture, placement}; }
  /// An output, which holds random pixels.
  DeviceImage output(PixelFormat pixels, Extent size) const { return upload(Picture::random(pixels, size, 99)); }
  DeviceImage output() const { return output(format, extent); }
  /// Makes the calls directly, or captures and launches them.
  void run(const std::function<void()>& calls) const;

  StreamRef stream;
  PixelFormat format;
  Extent extent;
  Placement placement;
  bool captured;
};

void for_each_scene(npp::Pixels set, const std::function<void(const Scene&)>& test);

}  // namespace kiln::test
