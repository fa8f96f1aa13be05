#pragma once

// Instantiations of one source can be compiled together, and their PTX then taken apart. Each must come out as it would
// have alone. NVRTC emits every constant that a template brings in, and numbers its strings as it meets them, which
// shows in the addresses that the code uses. So its PTX is tidied in the same way whether it was alone or not.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/artifact.hpp"

namespace kiln::detail {

/// NVRTC's PTX without the library constants that it does not use, and with its literals in order.
/// `named` is what was asked for by name. Nothing if the PTX cannot be taken apart.
std::optional<std::string> tidy_ptx(std::string_view ptx, const std::vector<Symbol>& named);

/// Whether tidied PTX has anything in the table of addresses. If not, tidying has left its machine code as it was.
bool has_addresses(std::string_view tidied);

struct VariantCode {
  std::vector<std::string> ptx{};             ///< For each variant; or none.
  std::string obstacle{};                     ///< Why there are none.
  std::vector<std::string> dynamic_shared{};  ///< The arrays whose alignment is for the caller to vouch for.
};

/// `base` is the PTX of the source with no names, and `joint` that with the names of all the variants.
VariantCode split_ptx(std::string_view base, std::string_view joint, const std::vector<std::vector<Symbol>>& variants,
                      Backend backend);

}  // namespace kiln::detail
