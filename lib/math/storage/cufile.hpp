#pragma once

#include <cufile.h>

#include <string_view>

#include "lib/math/library.hpp"

namespace kiln::storage::detail {

/// Loaded and started. Throws UnavailableError or LibraryError.
const kiln::detail::DynamicLibrary& cufile();

void check_cufile(CUfileOpError status, std::string_view operation);

}  // namespace kiln::storage::detail
