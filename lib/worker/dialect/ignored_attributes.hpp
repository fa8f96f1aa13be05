#pragma once

// NVRTC ignores some attributes that g++ honours, and only warns. A struct then has another layout than on the host.

#include <string_view>
#include <vector>

#include "kiln/diagnostic.hpp"

namespace kiln::detail {

/// Each warning in NVRTC's log of an ignored attribute that changes layout or behaviour. Its message says what to
/// write.
std::vector<Diagnostic> find_ignored_attributes(std::string_view log);

/// Whether `name` is that of an attribute that packs or aligns.
bool is_layout_attribute(std::string_view name);

inline constexpr std::string_view misplaced_attribute =
    "it does not apply an attribute in this place to the type. Put it straight after `struct`, `union` or `enum`";

}  // namespace kiln::detail
