#include "lib/worker/dialect/ignored_attributes.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "lib/base/cpp_text.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/base/format.hpp"

namespace kiln::detail {
namespace {

// NVRTC knows these, but only as `__attribute__((name))`.
constexpr auto known_in_gnu_syntax =
    std::to_array<std::string_view>({"packed", "aligned", "mode", "may_alias", "weak", "alias", "used", "abi_tag"});
constexpr auto unknown_in_any_syntax = std::to_array<std::string_view>(
    {"vector_size", "ms_struct", "scalar_storage_order", "transparent_union", "cleanup", "copy"});

// "__gnu__::__packed__" is "packed".
std::string_view plain_attribute(std::string_view name) {
  for (const std::string_view scope : {"gnu::", "__gnu__::"}) {
    if (name.starts_with(scope)) name.remove_prefix(scope.size());
  }
  return name.size() > 4 && name.starts_with("__") && name.ends_with("__") ? name.substr(2, name.size() - 4) : name;
}

// As in `__device__ struct S {};`, where nvcc ignores it too.
bool precedes_type(const QuotedDiagnostic& warning) {
  if (warning.before.ends_with('}')) return false;
  return std::ranges::any_of(tokenise(warning.after.substr(0, warning.after.find(';'))), [](std::string_view token) {
    return is_any_of(token, {"struct", "class", "union", "enum", "__device__", "__host__"});
  });
}

std::string attribute_fault(const QuotedDiagnostic& warning) {
  const std::string_view message = warning.diagnostic.message;
  if (message.starts_with("attribute does not apply to any entity")) {
    return precedes_type(warning) ? "" : std::string{misplaced_attribute};
  }
  const std::string_view spelling = first_quoted(message);
  const std::string_view name = plain_attribute(spelling);
  if (message.starts_with(format("attribute \"{}\" does not apply here", spelling))) {
    return is_layout_attribute(name) ? std::string{misplaced_attribute} : "";
  }
  if (!message.starts_with("unknown attribute")) return {};
  const std::string ignored = format("it ignores the attribute \"{}\"", spelling);
  if (name == "no_unique_address") return ignored + ". Use the standard c++20";
  if (std::ranges::count(known_in_gnu_syntax, name) > 0) return format("{}. Write __attribute__(({}))", ignored, name);
  return std::ranges::count(unknown_in_any_syntax, name) > 0 ? ignored + ". Do without it" : "";
}

}  // namespace

bool is_layout_attribute(std::string_view name) {
  return is_any_of(plain_attribute(name), {"packed", "aligned", "align"});
}

std::vector<Diagnostic> find_ignored_attributes(std::string_view log) {
  std::vector<Diagnostic> found;
  for (QuotedDiagnostic& warning : parse_quoted_diagnostics(log)) {
    warning.diagnostic.message = attribute_fault(warning);
    if (!warning.diagnostic.message.empty()) found.push_back(std::move(warning.diagnostic));
  }
  return found;
}

}  // namespace kiln::detail
