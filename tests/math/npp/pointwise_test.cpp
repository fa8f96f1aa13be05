#include <algorithm>
#include <cmath>

#include "pictures.hpp"

namespace kiln::test {
namespace {

using npp::Pixels;

struct Arithmetic {
  std::string name;
  void (*of_images)(StreamRef, npp::In<>, npp::In<>, npp::Out<>, const npp::ArithmeticOptions&);
  void (*of_value)(StreamRef, npp::In<>, const npp::Value&, npp::Out<>, const npp::ArithmeticOptions&);
  std::function<double(double, double)> reference;
  int shift;
};

npp::Value value_for(PixelFormat format, const npp::Channels& numbers) {
  const auto [x, y, z, w] = numbers;
  return format.channels == 1 ? npp::Value{x} : format.channels == 3 ? npp::Value{x, y, z} : npp::Value{x, y, z, w};
}

TEST_CASE("arithmetic takes its operands in order, rounds and saturates") {
  NEEDS_GPU();
  for (const Arithmetic& operation : {Arithmetic{"add", npp::add, npp::add, std::plus{}, 1},
                                      Arithmetic{"subtract", npp::subtract, npp::subtract, std::minus{}, -1},
                                      Arithmetic{"multiply", npp::multiply, npp::multiply, std::multiplies{}, 8},
                                      Arithmetic{"divide", npp::divide, npp::divide, std::divides{}, -4}}) {
    INFO(operation.name);
    for_each_scene(Pixels::any, [&](const Scene& scene) {
      const Picture a = scene.random(1);
      Picture b = scene.random(2);
      std::ranges::replace(b.values, 0., 1.);
      const DeviceImage left = scene.upload(a), right = scene.upload(b), out = scene.output();
      for (const int shift : {0, is_float(scene.format) ? 0 : operation.shift}) {
        INFO("shift ", shift);
        const auto result = [&](double p, double q) { return std::ldexp(operation.reference(p, q), -shift); };
        scene.run([&] { operation.of_images(scene.stream, left.view, right.view, out.view, {.shift = shift}); });
        out.expect([&](int x, int y, int c) { return result(a(x, y, c), b(x, y, c)); }, 0.51);

        INFO("with a value");
        const npp::Channels numbers{7, 2, 90, 4};
        scene.run([&] {
          operation.of_value(scene.stream, left.view, value_for(scene.format, numbers), out.view, {.shift = shift});
        });
        out.expect([&](int x, int y, int c) { return result(a(x, y, c), numbers[c]); }, 0.51);
      }
      INFO("in place");
      const DeviceImage first = scene.upload(a);
      operation.of_images(scene.stream, first.view, right.view, first.view, {});
      first.expect([&](int x, int y, int c) { return operation.reference(a(x, y, c), b(x, y, c)); }, 0.51);
      operation.of_images(scene.stream, left.view, right.view, right.view, {});
      right.expect([&](int x, int y, int c) { return operation.reference(a(x, y, c), b(x, y, c)); }, 0.51);
      operation.of_value(scene.stream, left.view, 3, left.view, {});
      left.expect([&](int x, int y, int c) { return operation.reference(a(x, y, c), 3); }, 0.51);
    });
  }
}

TEST_CASE("absolute differences and bitwise operations are exact") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    const Picture a = scene.random(1), b = scene.random(2);
    const DeviceImage left = scene.upload(a), right = scene.upload(b), out = scene.output();
    const auto check = [&](auto function, auto reference) {
      scene.run([&] { function(scene.stream, left.view, right.view, out.view); });
      out.expect([&](int x, int y, int c) { return reference(a(x, y, c), b(x, y, c)); });
      const DeviceImage in_place = scene.upload(a);
      function(scene.stream, in_place.view, right.view, in_place.view);
      in_place.expect(out.read());
    };
    check(npp::abs_difference, [](double p, double q) { return std::abs(p - q); });
    if (is_float(scene.format)) return;
    check(npp::bitwise_and, std::bit_and<int>{});
    check(npp::bitwise_or, std::bit_or<int>{});
    check(npp::bitwise_xor, std::bit_xor<int>{});
  });
}

TEST_CASE("a comparison marks the pixels where it holds in every channel") {
  NEEDS_GPU();
  using enum npp::Comparison;
  using Relation = std::pair<npp::Comparison, std::function<bool(double, double)>>;
  for_each_scene(Pixels::any, [](const Scene& scene) {
    const auto coarse = [&](unsigned seed) {
      Picture picture = Picture::random({ChannelType::uint8, scene.format.channels}, scene.extent, seed);
      picture.format = scene.format;
      for (double& value : picture.values) value = std::floor(value / 86);
      return picture;
    };
    const Picture a = coarse(1), b = coarse(2);
    const DeviceImage left = scene.upload(a), right = scene.upload(b), mask = scene.output(gray8, scene.extent);
    for (const Relation& relation :
         {Relation{less, std::less{}}, Relation{less_equal, std::less_equal{}}, Relation{equal, std::equal_to{}},
          Relation{greater_equal, std::greater_equal{}}, Relation{greater, std::greater{}}}) {
      const auto expect = [&](const PixelFunction& other) {
        mask.expect([&](int x, int y, int) {
          for (int c = 0; c < scene.format.channels; ++c) {
            if (!relation.second(a(x, y, c), other(x, y, c))) return 0;
          }
          return 255;
        });
      };
      scene.run([&] { npp::compare(scene.stream, left.view, relation.first, right.view, mask.view); });
      expect(b);
      if (scene.format == gray8) {
        const DeviceImage in_place = scene.upload(a);
        npp::compare(scene.stream, in_place.view, relation.first, right.view, in_place.view);
        in_place.expect(mask.read());
      }
      const npp::Channels numbers{1, 2, 1, 1};
      scene.run(
          [&] { npp::compare(scene.stream, left.view, relation.first, value_for(scene.format, numbers), mask.view); });
      expect([&](int, int, int c) { return numbers[c]; });
    }
  });
}

TEST_CASE("a threshold replaces what is beyond its level") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    const Picture a = scene.random();
    const DeviceImage in = scene.upload(a), out = scene.output();
    const double level = a(0, 0);
    scene.run([&] { npp::threshold(scene.stream, in.view, out.view, {.level = level}); });
    out.expect([&](int x, int y, int c) { return std::min(a(x, y, c), level); });
    npp::threshold(scene.stream, in.view, in.view, {.when = npp::Comparison::less, .level = level, .value = 7});
    in.expect([&](int x, int y, int c) { return a(x, y, c) < level ? 7 : a(x, y, c); });
  });
}

TEST_CASE("a conversion keeps the value, rounds ties to even, and saturates") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    Picture a = scene.random();
    for (std::size_t i = 0; i < a.values.size(); ++i) {
      if (is_float(a.format)) a.values[i] = std::round(a.values[i] * (i % 2 == 0 ? 6 : 1500)) / 2;
      if (a.format.type == ChannelType::uint16 && i % 2 == 0) a.values[i] = std::floor(a.values[i] / 200);
    }
    const DeviceImage in = scene.upload(a);
    for (const ChannelType type : {ChannelType::uint8, ChannelType::uint16, ChannelType::float32}) {
      const DeviceImage out = scene.output({type, a.format.channels}, scene.extent);
      INFO("to ", to_string(out.view.format));
      scene.run([&] { npp::convert(scene.stream, in.view, out.view); });
      out.expect(
          [&](int x, int y, int c) { return is_float(out.view.format) ? a(x, y, c) : std::nearbyint(a(x, y, c)); });
    }
  });
}

using Triple = std::array<double, 3>;

Triple converted(npp::ColorConversion conversion, const Triple& pixel) {
  const auto [p, q, r] = pixel;
  const double luma = 0.299 * p + 0.587 * q + 0.114 * r;
  switch (conversion) {
    using enum npp::ColorConversion;
    case rgb_to_ycbcr:
      return {0.257 * p + 0.504 * q + 0.098 * r + 16, -0.148 * p - 0.291 * q + 0.439 * r + 128,
              0.439 * p - 0.368 * q - 0.071 * r + 128};
    case ycbcr_to_rgb:
      return {1.164 * (p - 16) + 1.596 * (r - 128), 1.164 * (p - 16) - 0.813 * (r - 128) - 0.392 * (q - 128),
              1.164 * (p - 16) + 2.017 * (q - 128)};
    case rgb_to_yuv:
      return {luma, 0.492 * (r - luma) + 128, 0.877 * (p - luma) + 128};
    case yuv_to_rgb:
      return {p + 1.140 * (r - 128), p - 0.39465 * (q - 128) - 0.5806 * (r - 128), p + 2.032 * (q - 128)};
    case rgb_to_hsv: {
      const double top = std::max({p, q, r});
      const double spread = top - std::min({p, q, r});
      if (spread == 0) return {0, 0, top};
      const double sector = top == p ? (q - r) / spread : top == q ? 2 + (r - p) / spread : 4 + (p - q) / spread;
      return {std::fmod(sector + 6, 6) / 6 * 255, spread / top * 255, top};
    }
    case hsv_to_rgb:
      break;
  }
  const auto primary = [&](double turn) {
    const double k = std::fmod(turn + pixel[0] / 255 * 6, 6);
    return pixel[2] * (1 - pixel[1] / 255 * std::clamp(std::min(k, 4 - k), 0., 1.));
  };
  return {primary(5), primary(3), primary(1)};
}

TEST_CASE("colour conversions follow their formulas") {
  NEEDS_GPU();
  using enum npp::ColorConversion;
  for (const auto conversion : {rgb_to_ycbcr, ycbcr_to_rgb, rgb_to_yuv, yuv_to_rgb, rgb_to_hsv, hsv_to_rgb}) {
    CAPTURE(conversion);
    for_each_scene(Pixels::color8, [&](const Scene& scene) {
      const Picture a = scene.random();
      const DeviceImage in = scene.upload(a), out = scene.output();
      scene.run([&] { npp::convert_color(scene.stream, in.view, out.view, conversion); });
      out.expect([&](int x, int y, int c) { return converted(conversion, {a(x, y, 0), a(x, y, 1), a(x, y, 2)})[c]; },
                 {1.1, 0.1});
      npp::convert_color(scene.stream, in.view, in.view, conversion);
      in.expect(out.read());
    });
  }
}

TEST_CASE("grey is a weighted sum of the channels") {
  NEEDS_GPU();
  for_each_scene(Pixels::color, [](const Scene& scene) {
    const Picture a = scene.random();
    const DeviceImage in = scene.upload(a), out = scene.output({a.format.type, 1}, scene.extent);
    scene.run([&] { npp::to_gray(scene.stream, in.view, out.view); });
    out.expect([&](int x, int y, int) { return 0.299 * a(x, y, 0) + 0.587 * a(x, y, 1) + 0.114 * a(x, y, 2); }, 0.52);
    npp::to_gray(scene.stream, in.view, out.view, {.weights = {1.5F, 0, -0.25F, 0.125F}});
    out.expect([&](int x, int y,
                   int) { return 1.5 * a(x, y, 0) - a(x, y, 2) / 4 + (a.format.channels == 4 ? a(x, y, 3) / 8 : 0); },
               0.52);
  });
}

TEST_CASE("channels are reordered, dropped, repeated and added") {
  NEEDS_GPU();
  for_each_scene(Pixels::any, [](const Scene& scene) {
    const Picture a = scene.random();
    const DeviceImage in = scene.upload(a);
    const int last = a.format.channels - 1;
    for (const int channels : {1, 3, 4}) {
      CAPTURE(channels);
      const DeviceImage out = scene.output({a.format.type, channels}, scene.extent);
      const bool adds = channels == 4 && last != 3;
      scene.run([&] { npp::copy_channels(scene.stream, in.view, out.view); });
      const double opaque = is_float(a.format) ? 1 : largest(a.format);
      out.expect([&](int x, int y, int c) { return adds && c == 3 ? opaque : a(x, y, std::min(c, last)); });

      npp::ChannelOptions options{.order = {last, last / 2, 0, last}};
      options.order.resize(adds ? 3 : channels);
      if (adds) options.alpha = 9;
      npp::copy_channels(scene.stream, in.view, out.view, options);
      out.expect([&](int x, int y, int c) { return adds && c == 3 ? 9 : a(x, y, options.order[c]); });
    }
  });
}

TEST_CASE("a table is shared by the channels, or has a part for each") {
  NEEDS_GPU();
  const auto test = []<class Channel>(const Scene& scene, Channel) {
    const std::size_t entries = std::size_t{1} << (8 * sizeof(Channel));
    std::vector<Channel> table(entries * scene.format.channels);
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = static_cast<Channel>(i * 2654435761 >> 13);
    const DeviceBuffer<Channel> on_device{scene.stream, table};
    const Picture a = scene.random();
    const DeviceImage in = scene.upload(a), out = scene.output();
    scene.run([&] { npp::look_up(scene.stream, in.view, on_device.subspan(0, entries), out.view); });
    out.expect([&](int x, int y, int c) { return table[std::size_t(a(x, y, c))]; });
    scene.run([&] { npp::look_up(scene.stream, in.view, on_device, in.view); });
    in.expect([&](int x, int y, int c) { return table[c * entries + std::size_t(a(x, y, c))]; });
  };
  for_each_scene(Pixels::integer, [&](const Scene& scene) {
    largest(scene.format) == 255 ? test(scene, std::uint8_t{}) : test(scene, std::uint16_t{});
  });
}

TEST_CASE("a linear table joins its points, and copies what is outside them") {
  NEEDS_GPU();
  const auto test = []<class Level>(const Scene& scene, std::vector<Level> levels) {
    const std::vector<Level> values{200, 3, 90, 17, 250};
    const DeviceBuffer<Level> from{scene.stream, levels}, to{scene.stream, values};
    Picture a = scene.random();
    for (std::size_t i = 0; i < std::min(levels.size(), a.values.size()); ++i) a.values[i] = levels[i];
    const DeviceImage in = scene.upload(a), out = scene.output();
    scene.run([&] { npp::look_up_linear(scene.stream, in.view, from, to, out.view); });
    out.expect(
        [&](int x, int y, int c) {
          const double v = a(x, y, c);
          for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
            if (v < levels[i] || v >= levels[i + 1]) continue;
            return values[i] + (v - levels[i]) * (values[i + 1] - values[i]) / (levels[i + 1] - levels[i]);
          }
          return v;
        },
        1);
    npp::look_up_linear(scene.stream, in.view, from, to, in.view);
    in.expect(out.read());
  };
  for_each_scene(Pixels::any, [&](const Scene& scene) {
    if (is_float(scene.format)) return test(scene, std::vector<float>{-80, -20.5, 0, 33, 90});
    const int unit = largest(scene.format) == 255 ? 1 : 256;
    test(scene, std::vector{10 * unit, 50 * unit, 51 * unit, 160 * unit, 240 * unit});
  });
}

}  // namespace
}  // namespace kiln::test
