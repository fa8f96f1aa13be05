#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/digest.hpp"
#include "lib/compile/protocol.hpp"
#include "lib/worker/prefix/prefix.hpp"

namespace kiln::detail {

/// A precompiled header pays for itself once it stands for this many more bytes of headers than the next best.
inline constexpr std::uint64_t pch_worthwhile_bytes = std::uint64_t{128} << 10;

/// A precompiled header that a compile could use.
struct PchCandidate {
  cache::Digest key{};
  std::size_t prefix = 0;  ///< Its position among the unit's prefixes.
  /// Whether it is made without the values of the defines, and so serves any values.
  bool defers_defines = false;
};

/// A source as NVRTC is given it, in each of the forms that precompiled headers need.
///
/// After each prefix the text looks for a file at `probe_dir`, followed by the prefix's number. The file never exists,
/// but the look-up proves that the compile is being watched, and marks what had been read by then.
class Unit {
 public:
  static constexpr std::string_view probe_dir = "/kiln-probe/";
  /// Looked for when a prefix expands a deferred define.
  static constexpr std::string_view early_probe = "/kiln-probe/early";

  /// The task must outlive the unit.
  explicit Unit(const Task& task);

  /// Shorter prefixes first, and for each the more general first. `compiler` covers its build and its addresses.
  std::vector<PchCandidate> candidates(const cache::Digest& compiler) const;

  /// The text that makes a candidate.
  std::string prefix_text(const PchCandidate& candidate) const;
  /// The whole source, to be compiled with that candidate or with none.
  std::string text(const std::optional<PchCandidate>& candidate) const;
  /// The -D flags that go with either text.
  std::vector<std::string> define_flags(const std::optional<PchCandidate>& candidate) const;

  /// Byte 0xFF ends a source in memory, silently, but not a file. So if the code has one, `text` includes the code as
  /// this file, which the compiler must be served.
  const std::optional<Header>& spilled() const noexcept { return spilled_; }

 private:
  void spill();
  std::string unit_dir() const;

  const Task& task_;
  std::string text_;
  std::optional<Header> spilled_;
  std::vector<Prefix> prefixes_;
};

}  // namespace kiln::detail
