#pragma once

// nvcc cannot be asked for a lowered name. So each name's address goes into a host variable, which instantiates it and
// leaves no trace in the device code. The front end writes the host's side of the program as C, with lowered names.

#include <string>
#include <string_view>
#include <vector>

#include "kiln/artifact.hpp"

namespace kiln::worker {

/// A name expression's address, as a `const void*`.
std::string address_of(const std::string& name);

/// The text to follow the source.
std::string name_variables(const std::vector<std::string>& names);

/// `host_code` has those variables, and `registrations` the symbols of the device code.
/// Throws ArgumentError for a name that is neither a kernel nor a device variable.
std::vector<Symbol> lowered_names(const std::vector<std::string>& names, std::string_view host_code,
                                  std::string_view registrations);

}  // namespace kiln::worker
