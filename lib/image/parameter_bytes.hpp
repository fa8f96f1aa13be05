#pragma once

#include <cstddef>
#include <string_view>
#include <unordered_map>

namespace kiln::detail {

/// For each kernel's lowered name, where its last parameter ends. The names point into the image.
using ParameterBytes = std::unordered_map<std::string_view, std::size_t>;

/// Leaves out a kernel whose attributes are not understood. Throws ArgumentError for a damaged image.
ParameterBytes parameter_bytes_in_cubin(std::string_view image);

}  // namespace kiln::detail
