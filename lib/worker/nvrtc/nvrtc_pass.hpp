#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/compile/target.hpp"
#include "lib/worker/nvrtc/nvrtc.hpp"
#include "lib/worker/observe/watch.hpp"
#include "lib/worker/prefix/pch_policy.hpp"

namespace kiln::worker {

/// One watched run of NVRTC.
struct Pass {
  NvrtcOutput output{};
  Reading reading{};
  std::map<std::size_t, Reading> prefixes{};  ///< What had been read at the end of each.
  bool watched = false;
  bool particular = false;  ///< See `Watch::is_particular`.
  bool used_pch = false;
  std::string prefix_log{};  ///< When making a header: the part of the log that precedes it.

  bool succeeded() const noexcept { return output.status == NvrtcOutput::Status::done; }
};

/// What a source gets unasked.
enum class Prelude {
  full,  ///< What nvcc supplies.
  bare,  ///< Only reserved names, for a source that declares the others in its own way.
};

/// Runs NVRTC on one task's source, in each of the three ways.
class Passes {
 public:
  /// The compiler and the task must outlive this.
  Passes(const Nvrtc& nvrtc, const detail::Task& task, detail::Target target, Prelude prelude);

  const detail::Unit& unit() const noexcept { return unit_; }
  Prelude prelude() const noexcept { return prelude_; }

  Pass plain() const;
  Pass create(const detail::PchCandidate& candidate, const std::string& path) const;
  Pass use(const detail::PchCandidate& candidate, const std::string& path, const Reading& precompiled) const;

 private:
  NvrtcInput input(const std::optional<detail::PchCandidate>& candidate) const;
  Pass run(const NvrtcInput& input, const std::string& pch_path, const Reading& precompiled) const;

  const Nvrtc& nvrtc_;
  const detail::Task& task_;
  detail::Unit unit_;
  detail::Target target_;
  Prelude prelude_;
};

}  // namespace kiln::worker
