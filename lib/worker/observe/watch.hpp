#pragma once

#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cache/dependencies.hpp"
#include "lib/compile/protocol.hpp"
#include "lib/worker/dialect/host_macros.hpp"
#include "lib/worker/dialect/misreadings.hpp"
#include "lib/worker/observe/counter.hpp"

namespace kiln::worker {

/// Everything a compile had looked at by some point.
struct Reading {
  cache::Dependencies dependencies{};
  cache::Stamps stamps{};
  std::uint64_t bytes = 0;                       ///< The size of the files among them.
  std::vector<detail::MacroTest> macro_tests{};  ///< In the user's headers.
  std::vector<detail::Clue> clues{};             ///< In the user's headers.
  std::uint32_t counter = 0;                     ///< The next value of `__COUNTER__`.

  static auto fields(auto& self) {
    return std::tie(self.dependencies, self.stamps, self.bytes, self.macro_tests, self.clues, self.counter);
  }

  /// Adds the paths that only `other` looked at. False if the two saw a file differently.
  bool add(const Reading& other);
};

/// The file system as one compile sees it. Each path is read from the disk once, and the compiler is served the very
/// bytes that were hashed, so an edit during the compile cannot separate a result from its record.
class Watch {
 public:
  /// One file, as the compiler is given it.
  struct File {
    std::string text;
    cache::FileStatus status{};
  };

  /// `spellings` is as `root_spellings` gives it, and `precompiled` is what went into the precompiled header in use.
  /// The task must outlive the watch.
  Watch(const detail::Task& task, Backend backend, std::vector<std::string> spellings, const Reading& precompiled);

  /// Null if there is no such file. It lasts as long as the watch.
  const File* look_up(std::string_view path);
  /// Whether `path` is one that the compiler examines for its own purposes, which is no dependency.
  bool is_incidental(std::string_view path, bool opening) const;
  /// Makes `path` incidental.
  void allow(std::string path) { allowed_.insert(std::move(path)); }
  /// Serves a file that is part of the request itself, and so no dependency.
  void provide(const Header& file);
  /// Notes that the compiler opened `path`, and did not only examine it. Call it before `look_up`.
  void note_open(std::string_view path);

  Reading reading() const;
  /// What had been read when the probe after each prefix was reached.
  const std::map<std::size_t, Reading>& probes() const noexcept { return probes_; }
  /// Whether the compiler was seen at work, and all that it read is accounted for.
  bool complete() const noexcept { return !probes_.empty() && consistent_; }
  /// Whether what was read depends on the source's name or on a deferred define, and so suits no other source.
  bool is_particular() const noexcept { return particular_; }
  bool counter_overflowed() const noexcept { return counter_.overflowed(); }
  /// Why files that the compiler asked for were withheld.
  const std::vector<std::string>& problems() const noexcept { return problems_; }

 private:
  using Place = std::pair<std::uint32_t, std::string>;
  struct Seen {
    std::optional<cache::Digest> content;
    cache::Stamp stamp = 0;
    bool loaded = false;
    std::optional<File> file{};
  };

  Place place_of(std::string_view path) const;
  Seen load(const Place& place);
  void prepare_for_nvrtc(const Place& place, File& file);
  Seen serve(std::string bytes, const std::string& identity, const cache::FileStatus& status);

  const detail::SourceData& source_;
  Backend backend_;
  std::vector<cache::Root> roots_;
  std::vector<std::string> spellings_;
  std::set<std::string, std::less<>> allowed_;
  std::map<std::string, Seen, std::less<>> provided_;
  std::map<Place, Seen> seen_;
  std::map<std::size_t, Reading> probes_;
  std::vector<std::string> problems_;
  std::uint64_t bytes_ = 0;
  std::vector<detail::MacroTest> macro_tests_;
  std::vector<detail::Clue> clues_;
  Counter counter_;
  std::optional<File> counter_bit_;  // The answer to the last such look-up.
  bool consistent_ = true;
  bool particular_ = false;
};

}  // namespace kiln::worker
