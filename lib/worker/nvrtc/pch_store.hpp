#pragma once

// For each key, the folder holds:
//
//   <key>.note           a blob with a PchNote
//   <key>.<digest>.pch   NVRTC's file, named by its content, while the note is `ready`
//   <key>.lock           held by whoever changes the note

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "cache/file_lock.hpp"
#include "lib/compile/protocol.hpp"
#include "lib/worker/observe/watch.hpp"

namespace kiln::worker {

/// What is known about one candidate. It holds only while the files in `reading` are unchanged.
struct PchNote {
  enum class State {
    unknown,   ///< There is no note, or it no longer holds.
    claimed,   ///< A first compile with this prefix is under way.
    seen,      ///< A compile has read the prefix.
    ready,     ///< The header exists.
    unusable,  ///< It could not be made or used. That is forgotten after a while.
  };

  State state = State::unknown;
  Reading reading{};
  std::int64_t written = 0;      ///< In seconds since the epoch.
  std::string log{};             ///< The prefix's warnings, which a compile that uses the header does not repeat.
  cache::Digest file{};          ///< The header's content.
  cache::Digest file_checked{};  ///< The stamp and the boot under which it was last known to be whole.

  static auto fields(auto& self) {
    return std::tie(self.state, self.reading, self.written, self.log, self.file, self.file_checked);
  }
};

/// The precompiled headers that workers share. Whatever writes throws `std::system_error`.
class PchStore {
 public:
  explicit PchStore(const detail::Task& task);

  /// The note, checked against the disk; for a `ready` one that includes the header itself.
  PchNote read(const cache::Digest& key) const;
  cache::FileLock lock(const cache::Digest& key, std::chrono::milliseconds patience) const;
  /// Replaces the note, and deletes any header that it no longer names.
  void write(const cache::Digest& key, PchNote note) const;

  /// A path for NVRTC to write a header to.
  std::string scratch_path(const cache::Digest& key) const;
  /// Takes that file in, marks `note` as ready, and makes room.
  void adopt(const cache::Digest& key, const std::string& scratch, PchNote& note) const;
  std::string file_path(const cache::Digest& key, const PchNote& note) const;

 private:
  std::string base(const cache::Digest& key) const { return settings_.dir + "/" + key.hex(); }
  std::optional<PchNote> load(const cache::Digest& key) const;
  void save(const cache::Digest& key, const PchNote& note) const;
  bool file_is_whole(const cache::Digest& key, PchNote& note) const;

  const detail::PchSettings& settings_;
  std::vector<cache::Root> roots_;
};

}  // namespace kiln::worker
