#pragma once

#include <array>

#include "kiln/matrix.hpp"
#include "lib/launch/driver/context.hpp"

// The math layer's own kernels. That of kernels_cu/strided_copy.ptx gives a vendor library an operand in a layout or
// type that the library takes, and brings a result back.
namespace kiln::detail {

/// Loads a text of device_code.hpp for good, and finds one of its kernels for the current context. @{
CUlibrary load_own_code(const char* ptx);
CUfunction own_function(CUlibrary library, const char* name);
/// @}

/// Strides count elements. A `from_stride` of 0 repeats the source.
struct CopyAxis {
  std::size_t count = 1;
  std::size_t from_stride = 0;
  std::size_t to_stride = 0;
  std::size_t from_count = count;  ///< The elements from here on are set to zero.
};

/// `to = factor * from`. The two are either the same elements or apart.
///
/// Among float32, float16 and bfloat16 a copy may convert, and pad with zeros. Otherwise both sides have one type of
/// float32, float64, complex64 and complex128, and it may scale and conjugate. A complex copy has at most four axes.
struct StridedCopy {
  const void* from;
  DataType from_type;
  void* to;
  DataType to_type;
  std::array<CopyAxis, 5> axes{};  ///< In any order.
  double factor = 1;
  bool conjugate = false;
};

/// `scope` is the stream's. Throws DriverError.
void copy_strided(const ContextScope& scope, StreamRef stream, StridedCopy copy);

}  // namespace kiln::detail
