#include "sandbox/procfs.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <sstream>

namespace kiln::test {
namespace {

namespace fs = std::filesystem;

struct Status {
  std::string name{};
  char state = '?';
  pid_t parent = 0;
  long user_ticks = 0;
  long threads = 0;
};

fs::path proc(pid_t pid) { return fs::path{"/proc"} / std::to_string(pid); }

/// The line reads "pid (name) state parent", nine more fields, the user time, five more, then the number of threads.
std::optional<Status> status_of(pid_t pid) {
  std::ifstream file{proc(pid) / "stat"};
  std::string line;
  if (!std::getline(file, line)) return std::nullopt;
  const std::size_t open = line.find('(');
  const std::size_t close = line.rfind(')');
  Status status{.name = line.substr(open + 1, close - open - 1)};
  std::istringstream fields{line.substr(close + 1)};
  fields >> status.state >> status.parent;
  std::string unused;
  for (int i = 0; i < 9; ++i) fields >> unused;
  fields >> status.user_ticks;
  for (int i = 0; i < 5; ++i) fields >> unused;
  fields >> status.threads;
  return status;
}

std::vector<pid_t> pids_where(const std::function<bool(const Status&)>& is_wanted) {
  std::vector<pid_t> pids;
  for (const fs::directory_entry& entry : fs::directory_iterator{"/proc"}) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    const pid_t pid = std::stoi(name);
    if (const auto status = status_of(pid); status && is_wanted(*status)) pids.push_back(pid);
  }
  return pids;
}

bool descends_from_here(const Status& status) {
  const auto parent = status_of(status.parent);
  return status.parent == getpid() || (parent && descends_from_here(*parent));
}

}  // namespace

std::vector<pid_t> worker_pids() {
  return pids_where([](const Status& status) { return status.parent == getpid() && status.name == "kiln-worker"; });
}

std::vector<pid_t> descendants_called(const std::string& name) {
  return pids_where(
      [&](const Status& status) { return status.name == name && status.state != 'Z' && descends_from_here(status); });
}

std::vector<pid_t> paused_pids() { return descendants_called("kiln-paused"); }

std::size_t memory_of(const std::vector<pid_t>& pids) {
  std::size_t pages = 0;
  for (const pid_t pid : pids) {
    std::size_t all = 0, resident = 0, shared = 0;
    std::ifstream{proc(pid) / "statm"} >> all >> resident >> shared;
    pages += resident - shared;
  }
  return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

bool is_running(pid_t pid) {
  const auto status = status_of(pid);
  // A killed process shows as a zombie once its first thread has ended, but its sockets stay open until the last has.
  return status && ((status->state != 'Z' && status->state != 'X') || status->threads > 1);
}

pid_t busy_worker() {
  const long half_a_second = sysconf(_SC_CLK_TCK) / 2;
  for (const pid_t pid : worker_pids()) {
    if (is_running(pid) && status_of(pid).value_or(Status{}).user_ticks > half_a_second) return pid;
  }
  return 0;
}

std::string open_files(pid_t pid) {
  std::string targets;
  for (const fs::directory_entry& entry : fs::directory_iterator{proc(pid) / "fd"}) {
    std::error_code closed_meanwhile;
    targets += fs::read_symlink(entry.path(), closed_meanwhile).string() + "\n";
  }
  return targets;
}

bool compiler_is_loaded() {
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);) {
    if (line.find("libnvrtc") != std::string::npos || line.find("libnvJitLink") != std::string::npos) return true;
  }
  return false;
}

}  // namespace kiln::test
