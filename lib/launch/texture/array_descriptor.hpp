#pragma once

#include <cuda.h>

#include "kiln/array.hpp"

namespace kiln::detail {

/// The driver marks a dimension that is not there with 0.
CUDA_ARRAY3D_DESCRIPTOR describe_array(Extent extent, TexelFormat texel, const ArrayOptions& options);

}  // namespace kiln::detail
