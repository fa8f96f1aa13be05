#include "lib/worker/nvrtc/pch_session.hpp"

#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "cache/wire.hpp"
#include "lib/worker/channel.hpp"
#include "lib/worker/dialect/prelude_clash.hpp"
#include "lib/worker/lifetime.hpp"

namespace kiln::worker {

using detail::pch_worthwhile_bytes;
using State = PchNote::State;

namespace {

// A source may repeat one of its defines, which is the same definition only if that is not deferred.
bool repeats_define(const detail::PchCandidate& candidate, std::string_view log) {
  return candidate.defers_defines && log.find("redefinition of macro") != std::string_view::npos;
}

}  // namespace

PchSession::PchSession(const Nvrtc& nvrtc, const Passes& passes, const detail::Task& task)
    : passes_{passes}, task_{task}, store_{task} {
  if (task.pch.dir.empty()) return;
  const cache::Digest compiler = cache::key_of(nvrtc.instance(), passes.prelude());
  for (const detail::PchCandidate& candidate : passes.unit().candidates(compiler)) options_.push_back({candidate});
}

Pass PchSession::compile() {
  std::optional<cache::Digest> suspect = task_.pch.suspect;
  if (const Option* best = suspect ? nullptr : choose()) {
    const std::string path = store_.file_path(best->candidate.key, best->note);
    announce_pch(best->candidate.key);
    Pass pass = passes_.use(best->candidate, path, best->note.reading);
    announce_pch(std::nullopt);
    if (pass.succeeded() && pass.used_pch && pass.watched && !repeats_define(best->candidate, pass.output.log)) {
      pass.output.log.insert(0, best->note.log);
      if (use_ == PchUse::none) use_ = PchUse::used;
      record(pass, best);
      return pass;
    }
    // The caller tries the other prelude next, which has headers of its own.
    if (!pass.succeeded() && passes_.prelude() == Prelude::full && detail::redeclares_builtin(pass.output.log)) {
      return pass;
    }
    remarks_.push_back("compiling again without the precompiled header, which gave: " + pass.output.log);
    const bool at_fault = !pass.succeeded() || !pass.used_pch;
    if (at_fault && access(path.c_str(), R_OK) == 0) suspect = best->candidate.key;
  }

  use_ = PchUse::none;
  Pass pass = passes_.plain();
  record(pass, nullptr);
  if (suspect && pass.succeeded()) give_up(*suspect);
  return pass;
}

const PchSession::Option* PchSession::choose() {
  const Option* best = nullptr;
  for (auto option = options_.rbegin(); option != options_.rend(); ++option) {
    if (best != nullptr && option->candidate.prefix < best->candidate.prefix) break;
    option->note = store_.read(option->candidate.key);
    if (option->note.state == State::ready) best = &*option;
  }
  try {
    for (Option& option : options_) {
      if (task_.pch.may_create && is_worth_making(option, best) && obtain(option, best)) return &option;
    }
  } catch (const std::system_error& error) {
    remarks_.emplace_back(error.what());
  }
  return best;
}

bool PchSession::is_worth_making(const Option& option, const Option* best) const {
  if (best != nullptr && option.candidate.prefix <= best->candidate.prefix) return false;
  if (option.note.state == State::unusable) return false;
  // With nothing better at hand, a prefix of unknown weight is worth a guess.
  if (option.note.state != State::seen) return best == nullptr;
  const std::uint64_t bytes = option.note.reading.bytes;
  const auto outweighs = [&](const Option& other) {
    return other.note.state == State::seen && other.note.reading.bytes >= bytes + pch_worthwhile_bytes;
  };
  return bytes >= (best != nullptr ? best->note.reading.bytes : 0) + pch_worthwhile_bytes &&
         std::ranges::none_of(options_, outweighs);
}

// Sixteen workers start on a batch that shares a prefix:
//   1. A finds no note, claims the prefix and compiles without a header.
//   2. B finds the claim, so the prefix is wanted twice. It makes the header and holds the lock meanwhile.
//   3. The others wait for the lock, and then find the header ready.
bool PchSession::obtain(Option& option, const Option* best) {
  const cache::Digest& key = option.candidate.key;
  const auto lock = store_.lock(key, std::chrono::milliseconds{task_.pch.patience_ms});
  if (!lock.held()) return false;
  option.note = store_.read(key);
  if (option.note.state == State::unknown) {
    store_.write(key, {.state = State::claimed});
  } else if (option.note.state != State::ready && is_worth_making(option, best)) {
    make(option);
  }
  return option.note.state == State::ready;
}

void PchSession::make(Option& option) {
  const cache::Digest& key = option.candidate.key;
  const std::string scratch = store_.scratch_path(key);
  delete_at_exit(scratch);
  announce_pch(key);
  const Pass pass = passes_.create(option.candidate, scratch);
  announce_pch(std::nullopt);

  PchNote note{.state = State::seen, .reading = pass.reading, .log = pass.prefix_log};
  // A warning about the source itself would be repeated for other sources, at the wrong place.
  const bool speaks_of_source = ("\n" + note.log).find("\n" + task_.inputs.at(0).unit + "(") != std::string::npos;
  if (!pass.succeeded() || !pass.output.created_pch || !pass.watched || pass.particular || speaks_of_source ||
      repeats_define(option.candidate, note.log)) {
    remarks_.push_back("cannot precompile the headers: " + pass.output.log);
    note.state = State::unusable;
  }
  if (note.state == State::seen && note.reading.bytes >= pch_worthwhile_bytes) {
    store_.adopt(key, scratch, note);
    use_ = PchUse::created;
  } else {
    store_.write(key, note);
  }
  delete_now(scratch);
  option.note = std::move(note);
}

// Leaves a note on each prefix that this compile read for itself, unless as much is known already.
void PchSession::record(const Pass& pass, const Option* used) {
  if (!pass.watched) return;
  try {
    for (const Option& option : options_) {
      const auto reading = pass.prefixes.find(option.candidate.prefix);
      const bool covered = used != nullptr && option.candidate.prefix <= used->candidate.prefix;
      if (covered || reading == pass.prefixes.end() || option.note.state > State::claimed) continue;
      const cache::Digest& key = option.candidate.key;
      if (const auto lock = store_.lock(key, {}); lock.held() && store_.read(key).state <= State::claimed) {
        store_.write(key, {.state = State::seen, .reading = reading->second});
      }
    }
  } catch (const std::system_error& error) {
    remarks_.emplace_back(error.what());
  }
}

void PchSession::give_up(const cache::Digest& key) {
  try {
    if (const auto lock = store_.lock(key, {}); lock.held()) {
      store_.write(key, {.state = State::unusable});
    }
  } catch (const std::system_error& error) {
    remarks_.emplace_back(error.what());
  }
}

}  // namespace kiln::worker
