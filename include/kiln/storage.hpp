#pragma once

/// @file
/// Reading and writing files to and from device memory, through cuFile.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <type_traits>

#include "kiln/api.hpp"
#include "kiln/span.hpp"
#include "kiln/stream.hpp"

/// Reading and writing files to and from device memory, through cuFile.
namespace kiln::storage {

/// What a File is opened for.
enum class Mode {
  read,     ///< Reading only. The file must exist.
  update,   ///< Reading and writing. The file keeps its contents, and is created if it is missing.
  replace,  ///< As `update`, but the file starts empty.
};

/// An open regular file. Copies share it, the last one closes it, and several threads may use it at once. A moved-from
/// one may only be assigned to or destroyed.
///
/// `read` and `write` take a buffer or a span, and an offset into the file in bytes. Neither needs any alignment. They
/// wait for the stream's earlier work and have finished on return, so a graph cannot capture them.
///
/// Everything throws UnavailableError without cuFile, LibraryError if cuFile cannot start or a transfer fails, and
/// DriverError.
class KILN_API File {
 public:
  /// Opens a file. Throws ArgumentError if that cannot be done, or it is no regular file.
  explicit File(const std::filesystem::path& path, Mode mode = Mode::read);

  /// The file's size now, in bytes.
  std::uint64_t size_bytes() const;
  /// The `CUfileHandle_t`, which stays kiln's. It is null if cuFile does not take the file, as in tmpfs, and kiln then
  /// copies through the host itself.
  void* native() const noexcept;

  /// Fills all of `memory` from the file. Throws ArgumentError if the file is too short.
  template <class Memory>
    requires kiln::detail::device_memory<std::remove_cvref_t<Memory>>
  void read(StreamRef stream, Memory&& memory, std::uint64_t offset = 0) const {
    static_assert(!std::is_const_v<kiln::detail::ElementOf<Memory>>, "const elements cannot be written");
    read_bytes(stream, kiln::detail::bytes_of(memory), offset);
  }
  /// Writes all of `memory` to the file, which grows if need be. Throws ArgumentError in `Mode::read`.
  template <kiln::detail::device_memory Memory>
  void write(StreamRef stream, const Memory& memory, std::uint64_t offset = 0) const {
    write_bytes(stream, kiln::detail::bytes_of(memory), offset);
  }

 private:
  class State;

  void read_bytes(StreamRef stream, kiln::detail::DeviceBytes memory, std::uint64_t offset) const;
  void write_bytes(StreamRef stream, kiln::detail::DeviceBytes memory, std::uint64_t offset) const;

  std::shared_ptr<State> state_;
};

KILN_CHECK_LAYOUTS(File);

}  // namespace kiln::storage
