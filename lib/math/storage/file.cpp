#include <cufile.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <limits>
#include <system_error>

#include "kiln/storage.hpp"
#include "lib/launch/driver/context.hpp"
#include "lib/math/library.hpp"

namespace kiln::storage {
namespace {

using kiln::detail::check_status;
using kiln::detail::ContextScope;
using kiln::detail::DeviceBytes;
using kiln::detail::DynamicLibrary;
using kiln::detail::format;
using kiln::detail::OutsideCapture;

std::string system_text(int error) { return std::generic_category().message(error); }

std::string cufile_status_text(CUfileOpError status) {
  return format("cuFile reports \"{}\" (status {}); set CUFILE_LOGFILE_PATH to get its log",
                cufileop_status_error(status), static_cast<int>(status));
}

DynamicLibrary start_cufile() {
  const DynamicLibrary library = kiln::detail::load_vendor_library("cuFile", "libcufile.so.0");
  // Left alone, cuFile writes cufile.log into the current folder. Only from 1.14 on has it a call, and a name, for
  // this.
  constexpr int log_path = 1;
  const auto set = reinterpret_cast<CUfileError_t (*)(int, const char*)>(library.find("cuFileSetParameterString"));
  if (set != nullptr && std::getenv("CUFILE_LOGFILE_PATH") == nullptr) set(log_path, "/dev/null");
  decltype(&cuFileDriverOpen) open_driver = nullptr;
  library.bind(open_driver, "cuFileDriverOpen");
  check_status(open_driver().err, "cannot start cuFile", cufile_status_text);
  return library;
}

const DynamicLibrary& cufile() {
  static const auto& library = *new auto{start_cufile()};
  return library;
}

}  // namespace

class File::State {
 public:
  State(const std::filesystem::path& path, Mode mode) : path_{path.string()}, writable_{mode != Mode::read} {}
  ~State() {
    handle_ = {};
    if (descriptor_ >= 0) close(descriptor_);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void open(Mode mode) {
    const auto refuse_path = [&](std::string_view reason) {
      throw ArgumentError{format("cannot open {}: {}", path_, reason)};
    };
    if (path_.find('\0') != std::string::npos)
      throw ArgumentError{"cannot open a file whose path holds a null character"};
    // A machine that cannot run cuFile must not cost the user a file.
    const ContextScope scope;
    const OutsideCapture outside;
    cufile();
    // cuFile opens the file again with O_DIRECT where it can use that. O_NONBLOCK is for a pipe, whose open would wait.
    descriptor_ = ::open(path_.c_str(), (writable_ ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC | O_NONBLOCK, 0666);
    struct stat status{};
    if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) refuse_path(system_text(errno));
    if (!S_ISREG(status.st_mode)) refuse_path("it is not a regular file");
    fcntl(descriptor_, F_SETFL, 0);

    CUfileDescr_t description{};
    description.type = CU_FILE_HANDLE_TYPE_OPAQUE_FD;
    description.handle.fd = descriptor_;
    CUfileHandle_t handle = nullptr;
    check_status(KILN_SYMBOL(cufile(), cuFileHandleRegister)(&handle, &description).err, "cannot open " + path_,
                 cufile_status_text);
    handle_ = {handle, nullptr};
    if (mode == Mode::replace && ftruncate(descriptor_, 0) != 0) refuse_path(system_text(errno));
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

  void read(StreamRef stream, DeviceBytes memory, std::uint64_t offset) {
    const Transfer transfer{"read", memory, offset};
    const ContextScope scope{stream};
    await(stream, transfer);
    const auto fits = [&](std::uint64_t size) { return offset <= size && memory.size() <= size - offset; };
    const auto require_length = [&] {
      if (const std::uint64_t size = measure(); !fits(size))
        refuse(transfer, format("the file has only {} bytes", size));
    };
    if (!fits(known_size_)) require_length();
    if (move(KILN_SYMBOL(cufile(), cuFileRead), transfer)) return;
    require_length();
    fail(transfer, EIO);
  }

  void write(StreamRef stream, DeviceBytes memory, std::uint64_t offset) {
    const Transfer transfer{"write", memory, offset};
    constexpr auto largest = static_cast<std::uint64_t>(std::numeric_limits<off_t>::max());
    if (!writable_) refuse(transfer, "it was opened for reading only");
    if (offset > largest || memory.size() > largest - offset) refuse(transfer, "no file can be that long");
    const ContextScope scope{stream};
    await(stream, transfer);
    if (!move(KILN_SYMBOL(cufile(), cuFileWrite), transfer)) fail(transfer, EIO);
  }

 private:
  struct Transfer {
    std::string_view verb;
    DeviceBytes memory;
    std::uint64_t offset;
  };

  static void deregister(void* handle, CUctx_st* context) noexcept {
    kiln::detail::release(context, [&] { KILN_SYMBOL(cufile(), cuFileHandleDeregister)(handle); });
  }

  std::string describe(const Transfer& transfer) const {
    return format("cannot {} {} bytes at offset {} of {}", transfer.verb, transfer.memory.size(), transfer.offset,
                  path_);
  }
  [[noreturn]] void refuse(const Transfer& transfer, std::string_view reason) const {
    throw ArgumentError{format("{}: {}", describe(transfer), reason)};
  }
  [[noreturn]] void fail(const Transfer& transfer, int error) const {
    throw LibraryError{format("{}: {}", describe(transfer), system_text(error)), error};
  }

  /// cuFile's plain calls know nothing of streams.
  void await(StreamRef stream, const Transfer& transfer) const {
    if (stream.is_capturing()) refuse(transfer, "a graph cannot capture that");
    stream.synchronize();
  }

  /// False if cuFile stops short without an error.
  template <class Call>
  bool move(Call call, const Transfer& transfer) const {
    const OutsideCapture outside;
    for (std::size_t done = 0; done < transfer.memory.size();) {
      const ssize_t moved = call(handle(), const_cast<std::byte*>(transfer.memory.data()) + done,
                                 transfer.memory.size() - done, static_cast<off_t>(transfer.offset + done), 0);
      if (moved == 0) return false;
      if (moved == -1) fail(transfer, errno);
      if (moved < 0) check_status(static_cast<CUfileOpError>(-moved), describe(transfer), cufile_status_text);
      done += static_cast<std::size_t>(moved);
    }
    return true;
  }

  std::string path_;
  bool writable_;
  int descriptor_ = -1;
  kiln::detail::Owned<void, deregister> handle_;
  /// Spares most reads a system call.
  std::atomic<std::uint64_t> known_size_ = 0;
};

File::File(const std::filesystem::path& path, Mode mode) : state_{std::make_shared<State>(path, mode)} {
  state_->open(mode);
}

std::uint64_t File::size_bytes() const { return state_->measure(); }

void* File::native() const noexcept { return state_->handle(); }

void File::read_bytes(StreamRef stream, DeviceBytes memory, std::uint64_t offset) const {
  state_->read(stream, memory, offset);
}

void File::write_bytes(StreamRef stream, DeviceBytes memory, std::uint64_t offset) const {
  state_->write(stream, memory, offset);
}

}  // namespace kiln::storage
