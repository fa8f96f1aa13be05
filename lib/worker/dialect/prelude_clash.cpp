#include "lib/worker/dialect/prelude_clash.hpp"

#include <algorithm>
#include <initializer_list>

#include "lib/base/diagnostics.hpp"
#include "lib/compile/roots.hpp"

namespace kiln::detail {
namespace {

bool says_any(const Diagnostic& message, std::initializer_list<std::string_view> phrases) {
  const auto is_said = [&](std::string_view phrase) { return message.message.find(phrase) != std::string::npos; };
  return message.severity == Severity::error && std::ranges::any_of(phrases, is_said);
}

}  // namespace

bool redeclares_builtin(std::string_view log) {
  return std::ranges::any_of(parse_diagnostics(log), [](const Diagnostic& message) {
    return says_any(message, {"invalid redeclaration", "has already been declared", "is incompatible with"}) &&
           (message.file.starts_with(builtin_spelling) || says_any(message, {builtin_spelling}));
  });
}

bool may_clash_with_prelude(std::string_view log) {
  // A name that is now a macro gives a syntax error where it is declared. Code may also count on libcu++'s own int64_t.
  return redeclares_builtin(log) || std::ranges::any_of(parse_diagnostics(log), [](const Diagnostic& message) {
           if (says_any(message, {"more than one instance"}) && says_any(message, {builtin_spelling})) return true;
           return says_any(message, {"expected an identifier", "has already been", "is ambiguous", "int64_t",
                                     "__builtin_bit_cast", "conflicts with"});
         });
}

}  // namespace kiln::detail
