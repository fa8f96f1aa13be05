#pragma once

// Reads NVRTC's log for signs that a source declares, in its own way, a name that kiln's prelude supplies.

#include <string_view>

namespace kiln::detail {

/// Whether an error says so outright.
bool redeclares_builtin(std::string_view log);

/// Whether any error could come of it. Most plain mistakes cannot, and so cost no second compile.
bool may_clash_with_prelude(std::string_view log);

}  // namespace kiln::detail
