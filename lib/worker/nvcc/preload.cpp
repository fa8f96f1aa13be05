// libkiln-preload.so. It is loaded into nvcc and all that nvcc starts, and acts only in GCC's preprocessor.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <string_view>

#include "lib/worker/nvcc/preload_protocol.hpp"

namespace kiln::worker {
namespace {

bool is_preprocessor() { return std::string_view{program_invocation_short_name} == "cc1plus"; }

int open_watched(const char* path, int flags) {
  auto verdict = Verdict::absent;
  iovec data{&verdict, sizeof verdict};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr reply{};
  reply.msg_iov = &data;
  reply.msg_iovlen = 1;
  reply.msg_control = control.data();
  reply.msg_controllen = control.size();
  // To go on without an answer would be to read a file unseen.
  if (send(preload_socket, path, std::strlen(path) + 1, MSG_NOSIGNAL) < 0 || recvmsg(preload_socket, &reply, 0) != 1) {
    _exit(1);
  }
  if (verdict == Verdict::direct) return openat(AT_FDCWD, path, flags);
  int fd = -1;
  if (const cmsghdr* attached = CMSG_FIRSTHDR(&reply)) std::memcpy(&fd, CMSG_DATA(attached), sizeof fd);
  if (fd < 0) errno = verdict == Verdict::absent ? ENOENT : EMFILE;
  return fd;
}

int open_file(const char* path, int flags, std::va_list rest) {
  if (is_preprocessor() && (flags & O_ACCMODE) == O_RDONLY && (flags & O_CREAT) == 0) return open_watched(path, flags);
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  return openat(AT_FDCWD, path, flags, creates ? va_arg(rest, mode_t) : 0);
}

// GCC drops include folders that are missing or that it has already, and would then never look for the headers that
// may appear there. So each is made to exist, and the user's to be distinct.
int examine(std::string_view path, struct stat* status) {
  const int result = fstatat(AT_FDCWD, path.data(), status, 0);  // NOLINT(bugprone-suspicious-stringview-data-usage)
  if (!is_preprocessor()) return result;
  // GCC's own precompiled headers would stand in for files unseen.
  if (path.ends_with(".gch")) {
    errno = ENOENT;
    return -1;
  }
  const bool given = path.ends_with("/.") || path == "<memory>" || path == "<kiln>";
  if (!given && (result == 0 || path.find("/include") == std::string_view::npos)) return result;
  static ino_t invented = 0;
  *status = {};
  status->st_mode = S_IFDIR | 0555;
  status->st_ino = ++invented;
  return 0;
}

}  // namespace

#define KILN_REPLACES(name) __asm__(name) __attribute__((visibility("default")))

int replace_open(const char* path, int flags, ...) KILN_REPLACES("open");
int replace_open64(const char* path, int flags, ...) KILN_REPLACES("open64") __attribute__((alias("open")));
int replace_stat(const char* path, struct stat* status) KILN_REPLACES("stat");
int replace_stat64(const char* path, struct stat* status) KILN_REPLACES("stat64") __attribute__((alias("stat")));
int replace_xstat(int version, const char* path, struct stat* status) KILN_REPLACES("__xstat");
int replace_xstat64(int version, const char* path, struct stat* status) KILN_REPLACES("__xstat64")
    __attribute__((alias("__xstat")));

int replace_open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int fd = open_file(path, flags, rest);
  va_end(rest);
  return fd;
}

int replace_stat(const char* path, struct stat* status) { return examine(path, status); }
int replace_xstat(int /*version*/, const char* path, struct stat* status) { return examine(path, status); }

}  // namespace kiln::worker
