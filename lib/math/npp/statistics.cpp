// The operations that reduce an image to a few numbers.
#include <algorithm>
#include <cstring>

#include "kiln/error.hpp"
#include "lib/math/npp/call.hpp"
#include "lib/math/npp/operands.hpp"

namespace kiln::npp {
namespace {

using namespace detail;

/// One statistic of an image, with its scratch memory. A null `result` stands for the host.
class Reduction {
 public:
  template <class Sizes>
  Reduction(StreamRef stream, const Plane& in, const Sizes& sizes, void* result)
      : call{checked(stream, in, result), in.operation},
        scratch_{call.scratch(result_bytes + scratch_bytes(in, sizes))},
        result_{static_cast<std::byte*>(result != nullptr ? result : scratch_.data())} {}

  Address<void> scratch() const { return {static_cast<std::byte*>(scratch_.data()) + result_bytes}; }
  Address<void> result(std::size_t offset = 0) const { return {result_ + offset}; }

  /// Waits, and returns the results in `groups` of one number for each channel.
  template <class Number, std::size_t groups>
  std::array<Channels, groups> read(const Plane& in) const {
    std::array<Number, 4 * groups> numbers{};
    const std::span used{numbers.data(), groups * in.channels()};
    DeviceSpan<const Number>{result(), used.size()}.copy_to(call.stream(), used);
    std::array<Channels, groups> results{};
    for (std::size_t i = 0; i < used.size(); ++i) results[i / in.channels()][i % in.channels()] = used[i];
    return results;
  }

  const Call call;

 private:
  /// The room for a result on its way to the host, which keeps the rest aligned.
  static constexpr std::size_t result_bytes = 256;

  static StreamRef checked(StreamRef stream, const Plane& in, const void* result) {
    if (in.empty()) refuse(in, "it must have a pixel");
    if (result == nullptr && stream.is_capturing()) {
      throw ArgumentError{
          format("{}: a graph cannot return a result to the host; give it device memory for the result", in.operation)};
    }
    return stream;
  }

  template <class Sizes>
  std::size_t scratch_bytes(const Plane& in, const Sizes& sizes) const {
    std::size_t bytes = 0;
    call(sizes, in.pixels(), in.size(), &bytes);
    return bytes;
  }

  kiln::detail::CallScratch scratch_;
  std::byte* result_;
};

template <class Sizes, class Functions>
Channels total(StreamRef stream, const Sizes& sizes, const Functions& table, const Plane& in, double* result) {
  const Reduction reduction{stream, in, sizes, result};
  reduction.call(table, in.pixels(), in.data(), in.step(), in.size(), reduction.scratch(), reduction.result());
  return result != nullptr ? Channels{} : reduction.read<double, 1>(in)[0];
}

Channels sum_of(StreamRef stream, const Plane& in, double* result) {
  static constinit Table sizes{Part::statistics, KILN_NPP_ALL(SumGetBufferHostSize)};
  static constinit Table table{Part::statistics, KILN_NPP_ALL(Sum)};
  return total(stream, sizes, table, in, result);
}

Channels mean_of(StreamRef stream, const Plane& in, double* result) {
  static constinit Table sizes{Part::statistics, KILN_NPP_ALL(MeanGetBufferHostSize)};
  static constinit Table table{Part::statistics, KILN_NPP_ALL(Mean)};
  return total(stream, sizes, table, in, result);
}

MinMax min_max_of(StreamRef stream, const Plane& in, void* result) {
  static constinit Table sizes{Part::statistics, KILN_NPP_ALL(MinMaxGetBufferHostSize)};
  static constinit Table table{Part::statistics, KILN_NPP_ALL(MinMax)};
  const Reduction reduction{stream, in, sizes, result};
  reduction.call(table, in.pixels(), in.data(), in.step(), in.size(), reduction.result(),
                 reduction.result(in.pixels().size()), reduction.scratch());
  if (result != nullptr) return {};
  const auto [min, max] = in.is_float()                 ? reduction.read<float, 2>(in)
                          : in.pixels().type == type_8u ? reduction.read<std::uint8_t, 2>(in)
                                                        : reduction.read<std::uint16_t, 2>(in);
  return {min, max};
}

MeanStddev mean_stddev_of(StreamRef stream, const Plane& in, double* result) {
  static constinit Table sizes{Part::statistics, KILN_NPP_TYPES(MeanStdDevGetBufferHostSize, 1, R),
                               KILN_NPP_TYPES(MeanStdDevGetBufferHostSize, 3, CR)};
  static constinit Table of_gray{Part::statistics, KILN_NPP_TYPES(Mean_StdDev, 1, R)};
  static constinit Table of_channel{Part::statistics, KILN_NPP_TYPES(Mean_StdDev, 3, CR)};
  const Reduction reduction{stream, in, sizes, result};
  for (std::size_t channel = 0; channel < in.channels(); ++channel) {
    const auto run = [&](const auto& table, auto... which) {
      reduction.call(table, in.pixels(), in.data(), in.step(), in.size(), which..., reduction.scratch(),
                     reduction.result(channel * sizeof(double)),
                     reduction.result((in.channels() + channel) * sizeof(double)));
    };
    in.channels() == 1 ? run(of_gray) : run(of_channel, static_cast<int>(channel) + 1);
  }
  if (result != nullptr) return {};
  const auto [mean, stddev] = reduction.read<double, 2>(in);
  return {mean, stddev};
}

void require_result(const Plane& in, DeviceSpan<double> result, std::size_t count) {
  require_count(in, "result", result.size(), count);
  require_apart(in, Memory{"result", result});
}

}  // namespace

Channels sum(StreamRef stream, In<> in) { return sum_of(stream, {"npp::sum", "in", in}, nullptr); }

void sum(StreamRef stream, In<> in_image, DeviceSpan<double> result) {
  const Plane in{"npp::sum", "in", in_image};
  require_result(in, result, in.channels());
  sum_of(stream, in, result.data());
}

Channels mean(StreamRef stream, In<> in) { return mean_of(stream, {"npp::mean", "in", in}, nullptr); }

void mean(StreamRef stream, In<> in_image, DeviceSpan<double> result) {
  const Plane in{"npp::mean", "in", in_image};
  require_result(in, result, in.channels());
  mean_of(stream, in, result.data());
}

MinMax min_max(StreamRef stream, In<> in) { return min_max_of(stream, {"npp::min_max", "in", in}, nullptr); }

void min_max(StreamRef stream, In<> in_image, Out<> result_image) {
  const Plane in{"npp::min_max", "in", in_image};
  const Plane result{in.operation, "result", result_image};
  require_same_pixels(in, result);
  if (result_image.extent != Extent{2, 1}) refuse(result, "it must be 2x1");
  require_apart(in, result);
  min_max_of(stream, in, result_image.data);
}

MeanStddev mean_stddev(StreamRef stream, In<Pixels::no_alpha> in) {
  return mean_stddev_of(stream, {"npp::mean_stddev", "in", in}, nullptr);
}

void mean_stddev(StreamRef stream, In<Pixels::no_alpha> in_image, DeviceSpan<double> result) {
  const Plane in{"npp::mean_stddev", "in", in_image};
  require_result(in, result, 2 * in.channels());
  mean_stddev_of(stream, in, result.data());
}

}  // namespace kiln::npp
