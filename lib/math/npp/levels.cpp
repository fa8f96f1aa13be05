// Histograms and look-up tables.
#include <tuple>

#include "kiln/error.hpp"
#include "lib/launch/driver/per_thread.hpp"
#include "lib/math/npp/call.hpp"
#include "lib/math/npp/operands.hpp"
#include "lib/math/operands.hpp"

namespace kiln::npp {
namespace {

using namespace detail;

PerChannel<int> for_all_channels(int number) { return {{number, number, number, number}}; }

/// Device addresses that lie `step` bytes apart.
PerChannel<void*> channel_parts(const Plane& image, const void* first, std::size_t step) {
  PerChannel<void*> parts;
  for (std::size_t channel = 0; channel < image.channels(); ++channel) {
    parts.values[channel] = static_cast<std::byte*>(const_cast<void*>(first)) + channel * step;
  }
  return parts;
}

Memory checked_levels(const Plane& image, std::string_view name, const VectorIn& vector) {
  const DataType type = image.is_float() ? DataType::float32 : DataType::int32;
  if (vector.type != type) {
    refuse(image, format("{} holds {} where it needs {}", name, to_string(vector.type), to_string(type)));
  }
  if (vector.stride != 1 && vector.size > 1) {
    throw ArgumentError{
        format("{}: {} has a stride of {}, but it must have no gaps", image.operation, name, vector.stride)};
  }
  return {name, vector.data, vector.size * size_of(type)};
}

/// `bounds` are the arguments that say where the bins lie.
template <class Sizes, class Functions, class... Bounds>
void count_into_bins(StreamRef stream, const Sizes& sizes, const Functions& table, const Plane& in,
                     DeviceSpan<std::int32_t> counts, PerChannel<int> levels, Bounds... bounds) {
  require_apart(in, Memory{"counts", counts});
  if (in.empty()) return counts.zero(stream);
  const Call call{stream, in.operation};
  // NPP asks the driver to work out the size, and a program's next histogram is usually like its last.
  struct LastSize {
    std::tuple<const void*, PixelFormat, Extent, int> question{};
    std::size_t bytes = 0;
  };
  LastSize& last = kiln::detail::per_thread<LastSize>(call.scope());
  if (const decltype(last.question) question{&sizes, in.pixels(), in.image.extent, levels.values[0]};
      question != last.question) {
    last = {};
    call(sizes, in.pixels(), in.size(), levels, &last.bytes);
    last.question = question;
  }
  const auto scratch = call.scratch(last.bytes);
  call(table, in.pixels(), in.data(), in.step(), in.size(),
       channel_parts(in, counts.data(), counts.size_bytes() / in.channels()), bounds..., Address{scratch.data()});
}

struct Palette {
  const void* data;
  std::size_t size;
  int bits;
};

void look_up_in(StreamRef stream, const In<Pixels::integer>& in_image, const Palette& table,
                const Out<Pixels::integer>& out_image) {
  static constinit Table functions{Part::color, KILN_NPP_INTEGERS(LUTPalette, R)};
  constexpr std::string_view operation = "npp::look_up";
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  require_pointwise(in, out);
  const std::size_t bytes = in.flat_pixels().size();
  if (table.bits != static_cast<int>(8 * bytes)) refuse(in, format("table holds uint{}_t", table.bits));
  const std::size_t entries = std::size_t{1} << table.bits;
  if (table.size != entries && table.size != entries * in.channels()) {
    refuse(in, format("table has {} elements where it needs {}, or that many for each channel", table.size, entries));
  }
  require_apart(Memory{"table", table.data, table.size * bytes}, out);
  if (out.empty()) return;
  const Call call{stream, operation};
  const auto run = [&](const Plane& to, const void* first, std::size_t step) {
    call(functions, in.pixels(), in.data(), in.step(), to.data(), to.step(), to.size(), channel_parts(in, first, step),
         table.bits);
  };
  const std::size_t step = table.size == entries ? 0 : entries * bytes;
  if (step == 0 || in.pixels() != pixel_format_of<ushort4>) return run(out, table.data, step);

  // For these pixels, NPP looks the fourth channel up in the third one's table.
  static constinit Table copy_channel{Part::exchange, KILN_NPP_ONE(Copy, 16u, 4, CR)};
  const ScratchImage scratch{stream, in_image.extent, in.pixels()};
  const Plane fourth{operation, "out", scratch.view};
  run(fourth, static_cast<const std::byte*>(table.data) + 3 * step, 0);
  run(out, table.data, step);
  call(copy_channel, in.pixels(), fourth.channel(3), fourth.step(), out.channel(3), out.step(), out.size());
}

}  // namespace

void histogram(StreamRef stream, In<Pixels::integer> in_image, DeviceSpan<std::int32_t> counts,
               const HistogramOptions& options) {
  static constinit Table sizes{Part::statistics, KILN_NPP_INTEGERS(HistogramEvenGetBufferSize, R)};
  static constinit Table table{Part::statistics, KILN_NPP_INTEGERS(HistogramEven, R)};
  const Plane in{"npp::histogram", "in", in_image};
  const int end = static_cast<int>(full_scale(in.pixels().type)) + 1;
  const int upper = options.upper.value_or(end);
  if (options.lower < 0 || options.lower >= upper || upper > end) {
    refuse(in,
           format("the range is from {} to {}, where it must rise and lie from 0 to {}", options.lower, upper, end));
  }
  if (counts.empty() || counts.size() % in.channels() != 0) {
    refuse(in, format("counts has {} elements, where it needs some for each channel, and as many", counts.size()));
  }
  const std::size_t bins = counts.size() / in.channels();
  // NPP would make the first bins wider than the others.
  if (static_cast<std::size_t>(upper - options.lower) % bins != 0) {
    throw ArgumentError{format("{}: {} bins do not divide the range from {} to {} evenly; use npp::histogram_between",
                               in.operation, bins, options.lower, upper)};
  }
  const auto levels = for_all_channels(static_cast<int>(bins) + 1);
  count_into_bins(stream, sizes, table, in, counts, levels, levels, for_all_channels(options.lower),
                  for_all_channels(upper));
}

void histogram_between(StreamRef stream, In<> in_image, const VectorIn& levels, DeviceSpan<std::int32_t> counts) {
  static constinit Table sizes{Part::statistics, KILN_NPP_ALL(HistogramRangeGetBufferSize)};
  static constinit Table table{Part::statistics, KILN_NPP_ALL(HistogramRange)};
  const Plane in{"npp::histogram_between", "in", in_image};
  require_apart(in.operation, checked_levels(in, "levels", levels), {"counts", counts});
  if (levels.size < 2)
    throw ArgumentError{format("{}: a bin needs 2 levels, but levels has {}", in.operation, levels.size)};
  require_count(in, "counts", counts.size(), (levels.size - 1) * in.channels());
  const auto count = for_all_channels(kiln::detail::as_int(levels.size, in.operation, "the number of levels"));
  count_into_bins(stream, sizes, table, in, counts, count, channel_parts(in, levels.data, 0), count);
}

void look_up(StreamRef stream, In<Pixels::integer> in, DeviceSpan<const std::uint8_t> table, Out<Pixels::integer> out) {
  look_up_in(stream, in, {table.data(), table.size(), 8}, out);
}

void look_up(StreamRef stream, In<Pixels::integer> in, DeviceSpan<const std::uint16_t> table,
             Out<Pixels::integer> out) {
  look_up_in(stream, in, {table.data(), table.size(), 16}, out);
}

void look_up_linear(StreamRef stream, In<> in_image, const VectorIn& levels, const VectorIn& values, Out<> out_image) {
  static constinit Table table{Part::color, KILN_NPP_TYPES(LUT_Linear, 1, R)};
  constexpr std::string_view operation = "npp::look_up_linear";
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  require_pointwise(in, out);
  require_apart(checked_levels(in, "levels", levels), out);
  require_apart(checked_levels(in, "values", values), out);
  if (levels.size != values.size || levels.size < 2 || levels.size > 256) {
    throw ArgumentError{
        format("{}: levels has {} elements and values has {}, but they must have one number from 2 to 256", operation,
               levels.size, values.size)};
  }
  if (out.empty()) return;
  Call{stream, operation}(table, in.flat_pixels(), in.data(), in.step(), out.data(), out.step(), out.flat_size(),
                          Address{values.data}, Address{levels.data}, static_cast<int>(levels.size));
}

}  // namespace kiln::npp
