#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/worker/nvrtc/nvrtc_pass.hpp"
#include "lib/worker/nvrtc/pch_store.hpp"

namespace kiln::worker {

/// Compiles one task with the best precompiled header there is or is worth making.
///
/// Making one costs more than a compile and a few hundred megabytes, so the first compile with a prefix only leaves a
/// note. The second makes the header if the same files are still there, while others that want it wait. Whatever goes
/// wrong with a header, the answer is that of a compile without it.
class PchSession {
 public:
  /// All three must outlive this.
  PchSession(const Nvrtc& nvrtc, const Passes& passes, const detail::Task& task);

  Pass compile();

  PchUse use() const noexcept { return use_; }
  std::vector<std::string> take_remarks() { return std::move(remarks_); }

 private:
  struct Option {
    detail::PchCandidate candidate;
    PchNote note{};
  };

  const Option* choose();
  bool is_worth_making(const Option& option, const Option* best) const;
  bool obtain(Option& option, const Option* best);
  void make(Option& option);
  void record(const Pass& pass, const Option* used);
  void give_up(const cache::Digest& key);

  const Passes& passes_;
  const detail::Task& task_;
  PchStore store_;
  std::vector<Option> options_;
  PchUse use_ = PchUse::none;
  std::vector<std::string> remarks_;
};

}  // namespace kiln::worker
