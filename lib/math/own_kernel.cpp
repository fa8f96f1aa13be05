#include "lib/math/own_kernel.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "lib/launch/driver/per_thread.hpp"
#include "lib/math/device_code.hpp"
#include "lib/math/operands.hpp"

namespace kiln::detail {
namespace {

struct CopyFunction {
  CopyFunction() {
    static const CUlibrary library = load_own_code(KILN_STRIDED_COPY);
    function = own_function(library, "kiln_strided_copy");
  }

  CUfunction function = nullptr;
};

/// The axes as the kernel reads them, the innermost first. Steps count bytes.
struct CopyWalk {
  struct Axis {
    std::uint64_t count = 1, from_count = 1, from_step = 0, to_step = 0, reciprocal = 0, shift = 0;
  };

  /// Axes merge where both sides run on, which spares the kernel a division.
  void add(const Axis& axis) {
    Axis& inner = axes[last];
    if (inner.count == 1) {
      inner = axis;
    } else if (inner.from_count >= inner.count && axis.from_step == inner.count * inner.from_step &&
               axis.to_step == inner.count * inner.to_step) {
      inner.from_count = inner.count * axis.from_count;
      inner.count *= axis.count;
    } else {
      // For any n below 2^63, n / count is the high half of n * reciprocal, shifted right.
      inner.shift = static_cast<std::uint64_t>(std::bit_width(inner.count - 1)) - 1;
      inner.reciprocal = static_cast<std::uint64_t>((__uint128_t{1} << (64 + inner.shift)) / inner.count) + 1;
      axes.at(++last) = axis;
    }
    threads *= axis.count;
  }

  std::array<Axis, 5> axes{};
  std::size_t last = 0;
  std::uint64_t threads = 1;
};

static_assert(sizeof CopyWalk::axes == 240 && DataType{0} == DataType::float32 && DataType{1} == DataType::float64 &&
                  DataType{4} == DataType::float16 && DataType{5} == DataType::bfloat16,
              "strided_copy.ptx has these numbers");

}  // namespace

CUlibrary load_own_code(const char* ptx) {
  CUlibrary library = nullptr;
  check(driver().library_load(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0), "load kiln's own kernels");
  return library;
}

CUfunction own_function(CUlibrary library, const char* name) {
  CUkernel kernel = nullptr;
  CUfunction function = nullptr;
  check(driver().library_kernel(&kernel, library, name), "find {}", name);
  check(driver().kernel_function(&function, kernel), "load {}", name);
  return function;
}

void copy_strided(const ContextScope& scope, StreamRef stream, StridedCopy copy) {
  if (std::ranges::count(copy.axes, 0U, &CopyAxis::count) > 0) return;
  const std::size_t from_size = size_of(copy.from_type);
  const std::size_t to_size = size_of(copy.to_type);
  const std::size_t real_size = is_complex(copy.to_type) ? to_size / 2 : to_size;
  const auto addresses = reinterpret_cast<std::uintptr_t>(copy.from) | reinterpret_cast<std::uintptr_t>(copy.to);
  const bool pads = std::ranges::any_of(copy.axes, [](const CopyAxis& axis) { return axis.from_count < axis.count; });
  const bool converts = pads || copy.from_type != copy.to_type || to_size == 2;

  // What one thread writes. A complex number that is aligned only as its parts are takes two threads.
  std::size_t unit = (addresses & (to_size - 1)) == 0 ? to_size : real_size;
  CopyWalk walk;
  if (unit < to_size) walk.add({2, 2, unit, unit});
  std::ranges::sort(copy.axes, {}, &CopyAxis::to_stride);
  for (const CopyAxis& axis : copy.axes) {
    if (axis.count > 1) walk.add({axis.count, axis.from_count, axis.from_stride * from_size, axis.to_stride * to_size});
  }
  CopyWalk::Axis& inner = walk.axes[0];
  if (std::ranges::count(copy.axes, 0U, &CopyAxis::from_count) > 0) inner.from_count = 0;

  constexpr std::size_t widest = 16;
  const bool one_run = !converts && walk.last == 0 && inner.from_step == unit && inner.to_step == unit;
  if (one_run && (addresses | walk.threads * unit) % widest == 0) {
    walk.threads = walk.threads * unit / widest;
    inner.from_step = inner.to_step = unit = widest;
  }

  auto from_type = static_cast<std::uint32_t>(real_type(copy.from_type));
  auto to_type = static_cast<std::uint32_t>(real_type(copy.to_type));
  auto lanes = static_cast<std::uint32_t>(converts ? 0 : unit / real_size);
  std::array factors{copy.factor, copy.conjugate ? -copy.factor : copy.factor};
  std::array float_factors{static_cast<float>(factors[0]), static_cast<float>(factors[1])};
  std::uint32_t scaled = copy.factor != 1 || copy.conjugate;
  void* arguments[] = {&copy.from, &copy.to, &walk.threads,  &from_type, &to_type,
                       &lanes,     &scaled,  &float_factors, &factors,   &walk.axes};
  const LaunchConfig config = over(walk.threads);
  check(driver().launch(per_thread<CopyFunction>(scope).function, config.grid.x, 1, 1, config.block.x, 1, 1, 0,
                        stream.native(), arguments, nullptr),
        "copy an operand");
}

}  // namespace kiln::detail
