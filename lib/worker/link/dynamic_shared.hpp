#pragma once

// A module declares an `extern __shared__` array once, with the alignment that the compiler met first. So kernels may
// be compiled together only if all of the array's declarations agree, which their PTX cannot show.

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace kiln::detail {

class DynamicShared {
 public:
  /// Notes the declarations in a file.
  void read(std::string_view text);
  /// Whether the array was declared, and always with the same fixed alignment. `name` may have its namespaces.
  bool has_one_alignment(std::string_view name) const;

 private:
  std::map<std::string, std::set<std::string>, std::less<>> alignments_;
};

}  // namespace kiln::detail
