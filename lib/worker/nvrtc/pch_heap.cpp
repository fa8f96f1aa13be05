// NVRTC builds a precompiled header in a heap of its own, and can load one only into a heap at the same address.
// The worker replaces `mmap` to choose that address, and to fill the heap more cheaply than NVRTC does.

#include "lib/worker/nvrtc/pch_heap.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <future>
#include <utility>
#include <vector>

namespace kiln::worker {
namespace {

// Far from the program, its heap and its libraries, so that what was allocated before does not matter.
#ifdef __SANITIZE_THREAD__
constexpr std::uintptr_t heap_address = std::uintptr_t{0x40} << 32;  // The sanitizer has no shadow for the other.
#else
constexpr std::uintptr_t heap_address = std::uintptr_t{0x2000} << 32;
#endif

char* heap = nullptr;
char* unused_from = nullptr;  // This compile has been given nothing from here on.

// A part of the heap that NVRTC has yet to ask for, and that already holds what follows in a file.
struct ReadAhead {
  int fd = -1;
  off_t offset = 0;
  char* begin = nullptr;
  char* end = nullptr;
} read_ahead;

// The thread sanitizer calls `mmap` before it is ready for instrumented code.
#define KILN_UNINSTRUMENTED __attribute__((no_sanitize("thread")))

KILN_UNINSTRUMENTED void* map(std::uintptr_t address, std::size_t size, int protection, int flags, int fd,
                              off_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel returns the address as a number.
  return reinterpret_cast<void*>(syscall(SYS_mmap, address, size, protection, flags, fd, offset));
}

// Each compile ends by mapping the heap afresh. It keeps its pages instead, since `fill` overwrites what is used.
void* reserve(void* address, int protection, int flags) {
  read_ahead = {};
  if (heap != nullptr && address == heap) return unused_from = heap;
  const auto where = address == nullptr ? heap_address : reinterpret_cast<std::uintptr_t>(address);
  void* made = map(where, pch_heap_size, protection, flags | MAP_NORESERVE, -1, 0);
  if (made != MAP_FAILED) {
    unused_from = heap = static_cast<char*>(made);
    madvise(heap, pch_heap_size, MADV_HUGEPAGE);
  }
  return made;
}

// What lies past the file's end reads as zeros.
bool read_piece(char* piece, std::size_t size, int fd, off_t offset) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t got = pread(fd, piece + done, size - done, offset + static_cast<off_t>(done));
    if (got < 0) return false;
    if (got == 0) std::memset(piece + done, 0, size - done);
    done = got == 0 ? size : done + static_cast<std::size_t>(got);
  }
  return true;
}

// One thread would spend a fifth of a compile on clearing and copying CUB's 185 MB.
bool read_in_parallel(char* piece, std::size_t size, int fd, off_t offset) {
  constexpr std::size_t most_threads = 8;
  const std::size_t share = std::max(size / most_threads + 1, std::size_t{8} << 20);
  std::vector<std::future<bool>> others;
  for (std::size_t from = share; from < size; from += share) {
    // With the default policy, a share that gets no thread is read by this one.
    others.push_back(
        std::async(read_piece, piece + from, std::min(share, size - from), fd, offset + static_cast<off_t>(from)));
  }
  bool whole = read_piece(piece, std::min(share, size), fd, offset);
  for (std::future<bool>& other : others) whole &= other.get();
  return whole;
}

// NVRTC maps the header, or a blank scratch file, privately and 64 KiB at a time, and then writes to most pages: a
// fault and a copy for each. Reading into huge pages gives the same memory for a fraction of that.
void* fill(char* piece, std::size_t size, int fd, off_t offset) {
  const bool unused = piece >= unused_from;
  unused_from = std::max(unused_from, piece + size);
  const ReadAhead ready = std::exchange(read_ahead, {});
  char* end = ready.end;
  if (fd != ready.fd || offset != ready.offset || piece != ready.begin || piece + size > ready.end) {
    // The scratch file is a hole, with no more than its last byte written; reading would fill the page cache with it.
    struct stat status{};
    const bool blank = fstat(fd, &status) == 0 && status.st_nlink == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR;
    if (blank) return std::memset(piece, 0, size);
    // The pieces follow each other to the header's end, so all are read at once, unless that could harm one in use.
    const off_t rest = unused ? std::min<off_t>(status.st_size - offset, heap + pch_heap_size - piece) : 0;
    end = piece + std::max(static_cast<off_t>(size), rest);
    if (!read_in_parallel(piece, static_cast<std::size_t>(end - piece), fd, offset)) return MAP_FAILED;
  }
  read_ahead = {fd, offset + static_cast<off_t>(size), piece + size, end};
  return piece;
}

}  // namespace

void* replace_mmap(void* address, std::size_t size, int protection, int flags, int fd, off_t offset) __asm__("mmap")
    __attribute__((visibility("default")));

KILN_UNINSTRUMENTED void* replace_mmap(void* address, std::size_t size, int protection, int flags, int fd,
                                       off_t offset) {
  if (size == pch_heap_size && (flags & MAP_ANONYMOUS) != 0) return reserve(address, protection, flags);
  const auto where = reinterpret_cast<std::uintptr_t>(address);
  const bool in_heap =
      heap != nullptr && size < pch_heap_size && where - reinterpret_cast<std::uintptr_t>(heap) <= pch_heap_size - size;
  if (in_heap && flags == (MAP_PRIVATE | MAP_FIXED)) return fill(static_cast<char*>(address), size, fd, offset);
  return map(where, size, protection, flags, fd, offset);
}

}  // namespace kiln::worker
