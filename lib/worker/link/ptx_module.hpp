#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace kiln::detail {

/// A compiler's PTX as its kernels, functions and variables, from which a smaller module can be made.
class PtxModule {
 public:
  enum class Kind {
    kernel,
    function,
    library_function,  ///< Of the math library, which is never inlined or fitted to its callers.
    shared,
    dynamic_shared,
    variable,
    constant,  ///< See `is_library_constant`.
    literal,   ///< A string or a table that the compiler made.
    external,
  };

  struct Item {
    Kind kind = Kind::variable;
    std::string_view name{};
    std::vector<std::size_t> uses{};  ///< The items that it mentions, in order.
  };

  /// For each item, whether it is wanted.
  using Selection = std::vector<bool>;

  /// Refers to `ptx`. Nothing if that holds more than those things, as it does with debug information.
  static std::optional<PtxModule> read(std::string_view ptx);

  const std::vector<Item>& items() const noexcept { return items_; }
  std::optional<std::size_t> find(std::string_view name) const;
  /// Adds an item, and all that it leads to.
  void select(std::size_t item, Selection& selection) const;

  /// With `renumbered`, literals are ordered and named by their first use, so that nothing shows of what was left out.
  enum class Literals { as_they_are, renumbered };
  std::string text(const Selection& selection, Literals literals) const;

 private:
  struct Statement {
    std::size_t item = 0;  ///< A function has two, if it is declared before it is defined.
    std::string_view text{};
  };

  std::string_view header_;
  std::vector<Statement> statements_;
  std::vector<Item> items_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
};

}  // namespace kiln::detail
