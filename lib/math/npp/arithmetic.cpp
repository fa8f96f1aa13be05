// Arithmetic and comparison, pixel by pixel.
#include "kiln/error.hpp"
#include "lib/math/npp/call.hpp"
#include "lib/math/npp/operands.hpp"

#define KILN_NPP_GRAY_INTEGERS(stem, end) KILN_NPP_ONE(stem, 8u, 1, end), KILN_NPP_ONE(stem, 16u, 1, end)
#define KILN_NPP_OF_IMAGES(stem) Part::arithmetic, KILN_NPP_GRAY_INTEGERS(stem, RSfs), KILN_NPP_ONE(stem, 32f, 1, R)
#define KILN_NPP_OF_VALUE(stem) Part::arithmetic, KILN_NPP_INTEGERS(stem, RSfs), KILN_NPP_CHANNELS(stem, 32f, R)

namespace kiln::npp {
namespace {

using namespace detail;

IfTaken<int> shift_of(const Plane& image, const ArithmeticOptions& options) {
  if (image.is_float() && options.shift != 0) refuse(image, "a shift is only for integers");
  if (options.shift < -16 || options.shift > 16) {
    throw ArgumentError{format("{}: the shift is {}, but it must be from -16 to 16", image.operation, options.shift)};
  }
  return {options.shift};
}

template <class Functions, Pixels set>
void combine(StreamRef stream, std::string_view operation, const Functions& table, const In<set>& a_image,
             const In<set>& b_image, const Out<set>& out_image, const ArithmeticOptions& options = {}) {
  const Plane a{operation, "a", a_image};
  const Plane b{operation, "b", b_image};
  const Plane out{operation, "out", out_image};
  require_same_size(a, b);
  require_same_pixels(a, b);
  require_pointwise(a, out);
  require_same_or_apart(b, out);
  const auto shift = shift_of(a, options);
  if (out.empty()) return;
  // NPP subtracts its first operand from its second, and divides likewise.
  Call{stream, operation}(table, a.flat_pixels(), b.data(), b.step(), a.data(), a.step(), out.data(), out.step(),
                          out.flat_size(), shift);
}

template <class Functions>
void combine(StreamRef stream, std::string_view operation, const Functions& table, const In<>& a_image, const Value& b,
             const Out<>& out_image, const ArithmeticOptions& options) {
  const Plane a{operation, "a", a_image};
  const Plane out{operation, "out", out_image};
  require_pointwise(a, out);
  const auto value = pixel_of(a, "b", b);
  const auto shift = shift_of(a, options);
  if (out.empty()) return;
  Call{stream, operation}(table, a.pixels(), a.data(), a.step(), value, out.data(), out.step(), out.size(), shift);
}

NppCmpOp npp_relation(Comparison relation) {
  return std::array{NPP_CMP_LESS, NPP_CMP_LESS_EQ, NPP_CMP_EQ, NPP_CMP_GREATER_EQ, NPP_CMP_GREATER}.at(
      static_cast<std::size_t>(relation));
}

}  // namespace

void add(StreamRef stream, In<> a, In<> b, Out<> out, const ArithmeticOptions& options) {
  static constinit Table table{KILN_NPP_OF_IMAGES(Add)};
  combine(stream, "npp::add", table, a, b, out, options);
}

void add(StreamRef stream, In<> a, const Value& b, Out<> out, const ArithmeticOptions& options) {
  static constinit Table table{KILN_NPP_OF_VALUE(AddC)};
  combine(stream, "npp::add", table, a, b, out, options);
}

void subtract(StreamRef stream, In<> a, In<> b, Out<> out, const ArithmeticOptions& options) {
  static constinit Table table{KILN_NPP_OF_IMAGES(Sub)};
  combine(stream, "npp::subtract", table, a, b, out, options);
}

void subtract(StreamRef stream, In<> a, const Value& b, Out<> out, const ArithmeticOptions& options) {
  static constinit Table table{KILN_NPP_OF_VALUE(SubC)};
  combine(stream, "npp::subtract", table, a, b, out, options);
}

void multiply(StreamRef stream, In<> a, In<> b, Out<> out, const ArithmeticOptions& options) {
  static constinit Table table{KILN_NPP_OF_IMAGES(Mul)};
  combine(stream, "npp::multiply", table, a, b, out, options);
}

void multiply(StreamRef stream, In<> a, const Value& b, Out<> out, const ArithmeticOptions& options) {
  static constinit Table table{KILN_NPP_OF_VALUE(MulC)};
  combine(stream, "npp::multiply", table, a, b, out, options);
}

void divide(StreamRef stream, In<> a, In<> b, Out<> out, const ArithmeticOptions& options) {
  static constinit Table table{KILN_NPP_OF_IMAGES(Div)};
  combine(stream, "npp::divide", table, a, b, out, options);
}

void divide(StreamRef stream, In<> a, const Value& b, Out<> out, const ArithmeticOptions& options) {
  static constinit Table table{KILN_NPP_OF_VALUE(DivC)};
  constexpr std::string_view operation = "npp::divide";
  for (int channel = 0; channel < b.count; ++channel) {
    if (b.channels.at(static_cast<std::size_t>(channel)) == 0) throw ArgumentError{format("{}: b is 0", operation)};
  }
  combine(stream, operation, table, a, b, out, options);
}

void abs_difference(StreamRef stream, In<> a, In<> b, Out<> out) {
  static constinit Table table{Part::arithmetic, KILN_NPP_TYPES(AbsDiff, 1, R)};
  combine(stream, "npp::abs_difference", table, a, b, out);
}

void bitwise_and(StreamRef stream, In<Pixels::integer> a, In<Pixels::integer> b, Out<Pixels::integer> out) {
  static constinit Table table{Part::arithmetic, KILN_NPP_GRAY_INTEGERS(And, R)};
  combine(stream, "npp::bitwise_and", table, a, b, out);
}

void bitwise_or(StreamRef stream, In<Pixels::integer> a, In<Pixels::integer> b, Out<Pixels::integer> out) {
  static constinit Table table{Part::arithmetic, KILN_NPP_GRAY_INTEGERS(Or, R)};
  combine(stream, "npp::bitwise_or", table, a, b, out);
}

void bitwise_xor(StreamRef stream, In<Pixels::integer> a, In<Pixels::integer> b, Out<Pixels::integer> out) {
  static constinit Table table{Part::arithmetic, KILN_NPP_GRAY_INTEGERS(Xor, R)};
  combine(stream, "npp::bitwise_xor", table, a, b, out);
}

void compare(StreamRef stream, In<> a_image, Comparison relation, In<> b_image, Out<Pixels::gray8> mask_image) {
  static constinit Table table{Part::comparison, KILN_NPP_ALL(Compare)};
  constexpr std::string_view operation = "npp::compare";
  const Plane a{operation, "a", a_image};
  const Plane b{operation, "b", b_image};
  const Plane mask{operation, "mask", mask_image};
  require_same_size(a, b);
  require_same_pixels(a, b);
  require_same_size(a, mask);
  require_same_or_apart(a, mask);
  require_same_or_apart(b, mask);
  if (mask.empty()) return;
  Call{stream, operation}(table, a.pixels(), a.data(), a.step(), b.data(), b.step(), mask.data(), mask.step(),
                          mask.size(), npp_relation(relation));
}

void compare(StreamRef stream, In<> a_image, Comparison relation, const Value& b, Out<Pixels::gray8> mask_image) {
  static constinit Table table{Part::comparison, KILN_NPP_ALL(CompareC)};
  constexpr std::string_view operation = "npp::compare";
  const Plane a{operation, "a", a_image};
  const Plane mask{operation, "mask", mask_image};
  require_same_size(a, mask);
  require_same_or_apart(a, mask);
  const auto value = pixel_of(a, "b", b);
  if (mask.empty()) return;
  Call{stream, operation}(table, a.pixels(), a.data(), a.step(), value, mask.data(), mask.step(), mask.size(),
                          npp_relation(relation));
}

void threshold(StreamRef stream, In<> in_image, Out<> out_image, const ThresholdOptions& options) {
  static constinit Table table{Part::comparison, KILN_NPP_TYPES(Threshold_Val, 1, R)};
  constexpr std::string_view operation = "npp::threshold";
  const Plane in{operation, "in", in_image};
  const Plane out{operation, "out", out_image};
  require_pointwise(in, out);
  if (options.when != Comparison::less && options.when != Comparison::greater) {
    throw ArgumentError{format("{}: the comparison must be less or greater", operation)};
  }
  const auto level = pixel_of(in, "the level", options.level);
  const auto value = pixel_of(in, "the value", options.value.value_or(options.level));
  if (out.empty()) return;
  Call{stream, operation}(table, in.flat_pixels(), in.data(), in.step(), out.data(), out.step(), out.flat_size(), level,
                          value, npp_relation(options.when));
}

}  // namespace kiln::npp
