// What a session tells the user.

#include "lib/base/format.hpp"
#include "lib/worker/nvrtc/pch_session.hpp"

namespace kiln::worker {

using detail::format;
using State = PchNote::State;

Reuse PchSession::reuse_of(const Option& option, const Reading& whole) const {
  const auto lines = static_cast<int>(cut_of(option).at.line) - 1;
  return {.kind = ReuseKind::pch,
          .why = format("a precompiled header{} stands for the source up to line {}", created_ ? ", newly made," : "",
                        lines),
          .lines = lines,
          .bytes = weight(option),
          .total_bytes = whole.bytes == 0 ? 0 : whole.bytes + task_.inputs.at(0).content.size()};
}

// `pass` is null if nothing was compiled.
Reuse PchSession::no_reuse(const NvrtcPass* pass) const {
  Reuse none{.total_bytes = pass != nullptr ? pass->reading.bytes + task_.inputs.at(0).content.size() : 0};
  const detail::Outline& outline = passes_.unit().outline();
  const Option* heavy = nullptr;  // The shortest that is, or may be, worth a header.
  for (const Option& option : options_) {
    std::uint64_t bytes = option.note.state == State::seen ? weight(option) : worthwhile_bytes;
    if (pass != nullptr && pass->cuts.contains(option.prefix.cut)) {
      bytes = pass->cuts.at(option.prefix.cut).bytes + cut_of(option).at.offset;
    }
    if (bytes >= worthwhile_bytes) heavy = &option;
  }
  if (task_.reuse.dir.empty()) {
    none.why = task_.reuse.enabled ? "there is no writable store for precompiled headers" : "reuse is switched off";
  } else if (!trouble_.empty()) {
    none.why = trouble_;
  } else if (heavy == nullptr && outline.stuck_at != 0) {
    none.why = format("no prefix can reach past line {}", outline.stuck_at);
  } else if (heavy == nullptr) {
    none.why =
        format("the source and its headers have no prefix of {} KiB, from which reuse pays", worthwhile_bytes >> 10);
  } else if (heavy->note.state == State::unusable) {
    none.why = format("the source up to line {} cannot be reused: {}", cut_of(*heavy).at.line - 1, heavy->note.log);
  } else if (heavy->note.state == State::seen && pass != nullptr && !task_.reuse.may_create) {
    none.why = "this request may not make a precompiled header; that needs a timeout of 30 s";
  } else {
    none.why = format("no earlier compile had the same source and headers up to line {}{}", cut_of(*heavy).at.line - 1,
                      passes_.unit().particulars(heavy->prefix));
  }
  return none;
}

}  // namespace kiln::worker
