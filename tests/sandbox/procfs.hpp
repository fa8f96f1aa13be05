#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace kiln::test {

/// This process's children that are named `kiln-worker`, zombies among them.
std::vector<pid_t> worker_pids();

/// The running processes of this name that descend from this one.
std::vector<pid_t> descendants_called(const std::string& name);

/// The running paused compilers and forks of them that descend from this process.
std::vector<pid_t> paused_pids();

/// Their resident bytes that no file backs.
std::size_t memory_of(const std::vector<pid_t>& pids);

/// False for a zombie whose threads have all ended.
bool is_running(pid_t pid);

/// A worker that has used more processor time than starting takes, and so is compiling; 0 if there is none.
pid_t busy_worker();

/// What the process's descriptors lead to, a line each.
std::string open_files(pid_t pid);

/// Whether NVRTC or nvJitLink is mapped into this process.
bool compiler_is_loaded();

}  // namespace kiln::test
