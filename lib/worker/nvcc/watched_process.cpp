#include "lib/worker/nvcc/watched_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>
#include <filesystem>

#include "lib/compile/c_strings.hpp"
#include "lib/worker/lifetime.hpp"
#include "lib/worker/nvcc/preload_protocol.hpp"

namespace kiln::worker {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view preload_name = "libkiln-preload.so";

cache::Fd in_memory(const Watch::File& file) {
  cache::Fd fd{memfd_create("kiln-header", MFD_CLOEXEC)};
  if (!fd) cache::throw_errno("serve", "a header");
  cache::write_all(fd.get(), file.text, "a header");
  lseek(fd.get(), 0, SEEK_SET);
  // For `#pragma once`, GCC takes files of one time and content to be one file.
  const timespec identity{static_cast<time_t>(file.status.st_ino % INT_MAX), 0};
  futimens(fd.get(), std::array{identity, identity}.data());
  return fd;
}

void answer(int socket, std::string_view path, Watch& watch) {
  auto verdict = Verdict::direct;
  cache::Fd file;
  const bool is_nvccs = path.substr(path.rfind('/') + 1).starts_with("tmpxft_");
  if (!is_nvccs && !watch.is_incidental(path, true)) {
    watch.note_open(path);
    // nvcc's own -include looks in the current folder first, which stands for the source's.
    const Watch::File* found = path == "./cuda_runtime.h" ? nullptr : watch.look_up(path);
    verdict = found != nullptr ? Verdict::served : Verdict::absent;
    if (found != nullptr) file = in_memory(*found);
  }

  iovec data{&verdict, sizeof verdict};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr reply{};
  reply.msg_iov = &data;
  reply.msg_iovlen = 1;
  if (file) {
    reply.msg_control = control.data();
    reply.msg_controllen = control.size();
    cmsghdr* attached = CMSG_FIRSTHDR(&reply);
    attached->cmsg_len = CMSG_LEN(sizeof(int));
    attached->cmsg_level = SOL_SOCKET;
    attached->cmsg_type = SCM_RIGHTS;
    const int fd = file.get();
    std::memcpy(CMSG_DATA(attached), &fd, sizeof fd);
  }
  sendmsg(socket, &reply, MSG_NOSIGNAL);
}

pid_t spawn(std::vector<std::string> arguments, const Scratch& scratch, int socket) {
  // LD_PRELOAD cannot hold a path with a space or a colon, and nvcc passes TMPDIR through a shell.
  std::error_code already_there;
  fs::create_symlink(fs::read_symlink("/proc/self/exe").replace_filename(preload_name), scratch / preload_name,
                     already_there);
  std::vector<std::string> variables{"LD_PRELOAD=./" + std::string{preload_name}, "TMPDIR=."};
  for (const char* name : {"PATH", "LD_LIBRARY_PATH"}) {
    if (const char* value = std::getenv(name)) variables.push_back(std::string{name} + "=" + value);
  }

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addchdir_np(&files, (scratch / "").c_str());
  posix_spawn_file_actions_adddup2(&files, socket, preload_socket);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "output", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t pid = -1;
  errno = posix_spawn(&pid, arguments.at(0).c_str(), &files, nullptr, detail::c_strings(arguments).data(),
                      detail::c_strings(variables).data());
  const int error = errno;
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) cache::throw_errno("start", arguments[0]);
  return pid;
}

}  // namespace

Scratch::Scratch() : dir_{fs::absolute(fs::temp_directory_path()) / "kiln-XXXXXX"} {
  if (mkdtemp(dir_.data()) == nullptr) cache::throw_errno("create", dir_);
  delete_at_exit(dir_);
}

Scratch::~Scratch() { delete_now(dir_); }

ProcessResult run_watched(std::vector<std::string> arguments, const Scratch& scratch, Watch& watch) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    cache::throw_errno("start", arguments.at(0));
  const cache::Fd ours{ends[0]};
  const pid_t pid = spawn(std::move(arguments), scratch, cache::Fd{ends[1]}.get());

  // The socket closes when the program and all that it started have ended.
  std::array<char, 2 * PATH_MAX> path{};
  while (recv(ours.get(), path.data(), path.size() - 1, 0) > 0) answer(ours.get(), path.data(), watch);
  int status = 0;
  const bool succeeded = waitpid(pid, &status, 0) == pid && WIFEXITED(status) && WEXITSTATUS(status) == 0;
  return {succeeded, cache::try_read_file(scratch / "output", max_source_size).value_or("")};
}

}  // namespace kiln::worker
