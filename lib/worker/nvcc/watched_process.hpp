#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/worker/observe/watch.hpp"

namespace kiln::worker {

/// A private folder for a program's files. It is deleted with this, or when the worker ends.
class Scratch {
 public:
  /// Throws `std::system_error`.
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string operator/(std::string_view name) const { return dir_ + "/" + std::string{name}; }

 private:
  std::string dir_;
};

struct ProcessResult {
  bool succeeded = false;
  std::string output{};
};

/// Runs a program in `scratch`. What GCC's preprocessor reads on its behalf goes through `watch`.
/// Throws `std::system_error` if it cannot start.
ProcessResult run_watched(std::vector<std::string> arguments, const Scratch& scratch, Watch& watch);

}  // namespace kiln::worker
