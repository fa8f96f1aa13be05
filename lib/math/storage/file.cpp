#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <system_error>

#include "kiln/storage.hpp"
#include "lib/base/log.hpp"
#include "lib/launch/driver/context.hpp"
#include "lib/math/storage/cufile.hpp"

namespace kiln::storage {
namespace {

using detail::cufile;
using kiln::detail::ContextScope;
using kiln::detail::DeviceBytes;
using kiln::detail::format;
using kiln::detail::OutsideCapture;

std::string system_text(int error) { return std::generic_category().message(error); }

struct Transfer {
  enum class Way { read, write } way;
  StreamRef stream;
  DeviceBytes memory;
  std::uint64_t offset;

  bool reads() const { return way == Way::read; }
  std::byte* address() const { return const_cast<std::byte*>(memory.data()); }
  bool ends_within(std::uint64_t size) const { return offset <= size && memory.size() <= size - offset; }
};

/// Each of these two returns the bytes that it moved, or -1 and `errno`, or the negative of a CUfileOpError.
ssize_t through_cufile(CUfileHandle_t file, const Transfer& transfer) {
  const auto offset = static_cast<off_t>(transfer.offset);
  return transfer.reads()
             ? KILN_SYMBOL(cufile(), cuFileRead)(file, transfer.address(), transfer.memory.size(), offset, 0)
             : KILN_SYMBOL(cufile(), cuFileWrite)(file, transfer.address(), transfer.memory.size(), offset, 0);
}

ssize_t through_host(int file, const Transfer& transfer) {
  const std::size_t size = transfer.memory.size();
  const std::size_t room = std::min<std::size_t>(size, 2 << 20);
  const auto host = std::make_unique_for_overwrite<std::byte[]>(room);
  std::size_t done = 0;
  while (done < size) {
    const std::size_t wanted = std::min(room, size - done);
    const auto offset = static_cast<off_t>(transfer.offset + done);
    if (!transfer.reads()) transfer.memory.subspan(done, wanted).copy_to(transfer.stream, {host.get(), wanted});
    const ssize_t moved =
        transfer.reads() ? pread(file, host.get(), wanted, offset) : pwrite(file, host.get(), wanted, offset);
    if (moved < 0 && errno == EINTR) continue;
    if (moved < 0) return -1;
    if (moved == 0) break;
    const std::span part{host.get(), static_cast<std::size_t>(moved)};
    if (transfer.reads()) DeviceSpan{transfer.address() + done, part.size()}.copy_from(transfer.stream, part);
    done += part.size();
  }
  return static_cast<ssize_t>(done);
}

}  // namespace

class File::State {
 public:
  State(const std::filesystem::path& path, Mode mode) : path_{path.string()}, mode_{mode} {}
  ~State() {
    handle_ = {};
    if (descriptor_ >= 0) close(descriptor_);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void open() {
    const auto refuse_path = [&](std::string_view reason) {
      throw ArgumentError{format("cannot open {}: {}", path_, reason)};
    };
    if (path_.find('\0') != std::string::npos)
      throw ArgumentError{"cannot open a file whose path holds a null character"};
    // First, so that a machine that cannot run cuFile costs the user no file.
    const OutsideCapture outside;
    const auto register_file = KILN_SYMBOL(cufile(), cuFileHandleRegister);

    // cuFile needs no O_DIRECT, which some file systems refuse. Without O_NONBLOCK, opening a pipe would wait.
    const int flags = mode_ == Mode::read ? O_RDONLY : O_RDWR | O_CREAT | (mode_ == Mode::replace ? O_TRUNC : 0);
    descriptor_ = ::open(path_.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666);
    struct stat status{};
    if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) refuse_path(system_text(errno));
    if (!S_ISREG(status.st_mode)) refuse_path("it is not a regular file");
    fcntl(descriptor_, F_SETFL, 0);

    CUfileDescr_t description{};
    description.type = CU_FILE_HANDLE_TYPE_OPAQUE_FD;
    description.handle.fd = descriptor_;
    CUfileHandle_t handle = nullptr;
    // Even in compatibility mode, cuFile refuses a file unless udev knows its drive: so in tmpfs, and in most
    // containers.
    // Its status for that differs between releases.
    if (const CUfileOpError refusal = register_file(&handle, &description).err; refusal == CU_FILE_SUCCESS) {
      handle_ = {handle, nullptr};
    } else {
      kiln::detail::log(LogLevel::info, "cuFile does not take {} (status {}), so kiln copies it through the host",
                        path_, static_cast<int>(refusal));
    }
  }

  void* handle() const noexcept { return handle_.get(); }

  std::uint64_t measure() {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) {
      const int error = errno;
      throw LibraryError{format("cannot get the size of {}: {}", path_, system_text(error)), error};
    }
    return known_size_ = static_cast<std::uint64_t>(status.st_size);
  }

  void run(const Transfer& transfer) {
    if (!transfer.reads() && mode_ == Mode::read) refuse(transfer, "it was opened for reading only");
    if (!transfer.reads() && !transfer.ends_within(std::numeric_limits<off_t>::max()))
      refuse(transfer, "no file can be that long");
    const ContextScope scope{transfer.stream};
    if (transfer.stream.is_capturing()) refuse(transfer, "a graph cannot capture that");
    const OutsideCapture outside;
    // cuFile's plain calls know nothing of streams.
    transfer.stream.synchronize();
    if (transfer.reads() && !transfer.ends_within(known_size_)) require_length(transfer);
    if (transfer.memory.empty()) return;

    ssize_t moved = handle() != nullptr ? through_cufile(handle(), transfer) : -1;
    // Also where cuFile has failed, since it leaves a false `errno` after a transfer that it split among threads.
    if (moved == -1) {
      moved = through_host(descriptor_, transfer);
      if (moved >= 0 && handle() != nullptr) {
        kiln::detail::log(LogLevel::warning, "cuFile {}, so kiln copied them through the host", describe(transfer));
      }
    }
    if (moved != static_cast<ssize_t>(transfer.memory.size())) fail(transfer, moved, errno);
  }

 private:
  static void deregister(void* handle, CUctx_st* context) noexcept {
    kiln::detail::release(context, [&] { KILN_SYMBOL(cufile(), cuFileHandleDeregister)(handle); });
  }

  std::string describe(const Transfer& transfer) const {
    return format("cannot {} {} bytes at offset {} of {}", transfer.reads() ? "read" : "write", transfer.memory.size(),
                  transfer.offset, path_);
  }
  [[noreturn]] void refuse(const Transfer& transfer, std::string_view reason) const {
    throw ArgumentError{format("{}: {}", describe(transfer), reason)};
  }
  void require_length(const Transfer& transfer) {
    if (const std::uint64_t size = measure(); !transfer.ends_within(size))
      refuse(transfer, format("the file has only {} bytes", size));
  }
  [[noreturn]] void fail(const Transfer& transfer, ssize_t moved, int error) {
    if (transfer.reads()) require_length(transfer);
    if (moved < -1) detail::check_cufile(static_cast<CUfileOpError>(-moved), describe(transfer));
    if (moved == -1) throw LibraryError{format("{}: {}", describe(transfer), system_text(error)), error};
    throw LibraryError{format("{}: it stopped after {} bytes", describe(transfer), moved), EIO};
  }

  std::string path_;
  Mode mode_;
  int descriptor_ = -1;
  kiln::detail::Owned<void, deregister> handle_;
  /// Spares most reads a system call.
  std::atomic<std::uint64_t> known_size_ = 0;
};

File::File(const std::filesystem::path& path, Mode mode) : state_{std::make_shared<State>(path, mode)} {
  state_->open();
}

std::uint64_t File::size_bytes() const { return state_->measure(); }

void* File::native() const noexcept { return state_->handle(); }

void File::read_bytes(StreamRef stream, DeviceBytes memory, std::uint64_t offset) const {
  state_->run({Transfer::Way::read, stream, memory, offset});
}

void File::write_bytes(StreamRef stream, DeviceBytes memory, std::uint64_t offset) const {
  state_->run({Transfer::Way::write, stream, memory, offset});
}

}  // namespace kiln::storage
