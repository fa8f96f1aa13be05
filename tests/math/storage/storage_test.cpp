#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <kiln/storage.hpp>

#include "launch/gpu.hpp"
#include "launch/stall.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using storage::File;
using storage::Mode;

const ScopedEnv no_log{"CUFILE_LOGFILE_PATH", "/dev/null"};

std::string random_bytes(std::size_t count, unsigned seed) {
  std::minstd_rand random{seed};
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

std::string text_of(StreamRef stream, DeviceSpan<const char> memory) {
  std::string text(memory.size(), '\0');
  memory.copy_to(stream, text);
  return text;
}

// As a function, so that a failure does not print megabytes.
bool same(const std::string& a, const std::string& b) { return a == b; }

/// Notes each time that kiln copies through the host in place of cuFile.
struct Detours {
  Detours() {
    set_log_level(LogLevel::info);
    set_log_sink([this](LogLevel, std::string_view message) { count += contains(message, "through the host"); });
  }
  ~Detours() {
    set_log_sink({});
    set_log_level(LogLevel::warning);
  }

  int count = 0;
};

void check_parts(const TempDir& folder) {
  Detours detours;
  const Stream stream;
  constexpr std::size_t size = (3 << 20) + 77;
  std::string on_disk = random_bytes(size, 1);
  std::string on_device = random_bytes(size, 2);
  const fs::path path = folder.write("parts", on_disk);
  const File file{path, Mode::update};
  if (std::getenv("CUFILE_EXPERIMENTAL_FS") != nullptr) CHECK(file.native() != nullptr);
  DeviceBuffer<char> buffer{stream, on_device};
  struct Part {
    std::size_t in_file, in_memory, bytes;
  };
  bool reads = true;
  for (const auto [in_file, in_memory, bytes] :
       {Part{4096, 8192, 65536}, Part{12288, 0, 4096}, Part{1, 3, 1}, Part{4095, 70'001, 2},
        Part{511, 7, (2 << 20) + 1}, Part{(1 << 20) + 5, 999, (2 << 20) + 9}, Part{size - 13, 0, 13},
        Part{size - 4097, 1, 4097}, Part{size, 5, 0}, Part{size, 5, 0}}) {
    CAPTURE(in_file);
    if (reads) {
      file.read(stream, buffer.subspan(in_memory, bytes), in_file);
      on_device.replace(in_memory, bytes, on_disk, in_file, bytes);
    } else {
      file.write(stream, buffer.subspan(in_memory, bytes), in_file);
      on_disk.replace(in_file, bytes, on_device, in_memory, bytes);
    }
    reads = !reads;
    CHECK(same(text_of(stream, buffer), on_device));
    CHECK(same(read_file(path), on_disk));
  }
  CHECK(detours.count == (file.native() == nullptr ? 1 : 0));
}

TEST_CASE("any part of a file moves to and from any part of a buffer, and nothing beside it changes") {
  NEEDS_GPU();
  check_parts(TempDir{});
}

TEST_CASE("a file system in memory works too") {
  NEEDS_GPU();
  SKIP_UNLESS(access("/dev/shm", W_OK) == 0, "needs /dev/shm");
  const ScopedEnv in_memory{"TMPDIR", "/dev/shm"};
  const TempDir folder;
  REQUIRE(folder.path().string().find("shm") != std::string::npos);
  check_parts(folder);
}

TEST_CASE("a transfer comes after the stream's earlier work, and before any later work") {
  NEEDS_GPU();
  const TempDir folder;
  const Stream stream;
  const Stream other;
  constexpr std::size_t size = 8 << 20;
  DeviceBuffer<char> buffer{stream, size};
  const File file{folder / "ordered", Mode::replace};
  buffer.zero(stream);
  stall(stream);
  buffer.fill(stream, 'a');
  file.write(stream, buffer);
  buffer.fill(other, 'b');
  CHECK(same(read_file(folder / "ordered"), std::string(size, 'a')));

  other.synchronize();
  stall(stream);
  buffer.fill(stream, 'c');
  file.read(stream, buffer);
  CHECK(buffer.read(other, size - 1) == 'a');
  CHECK(same(text_of(stream, buffer), std::string(size, 'a')));
}

TEST_CASE("each kind of memory can be read into and written from") {
  NEEDS_GPU();
  const TempDir folder;
  const Stream stream;
  const std::string bytes = random_bytes((5 << 20) + 3, 3);
  Detours detours;
  const File source{folder.write("source", bytes)};
  const auto check_kind = [&](std::string_view kind, auto&& memory) {
    CAPTURE(kind);
    CHECK_NOTHROW(source.read(stream, memory));
    CHECK(same(text_of(stream, memory), bytes));
    CHECK_NOTHROW(File{folder / "copy", Mode::replace}.write(stream, memory));
    CHECK(same(read_file(folder / "copy"), bytes));
  };
  check_kind("pool", DeviceBuffer<char>{stream, bytes.size(), default_pool});
  check_kind("managed", ManagedBuffer<char>{stream, bytes.size()});
  check_kind("pinned", PinnedBuffer<char>{stream, bytes.size()});
  VirtualBuffer<char> grown{stream, 1 << 30};
  grown.resize(1000);
  grown.resize(bytes.size());
  check_kind("virtual", grown);
  if (source.native() != nullptr) CHECK(detours.count == 0);
}

TEST_CASE("sizes and offsets past 2 GiB and 4 GiB keep their high bits") {
  NEEDS_GPU();
  constexpr std::uint64_t size = (2ULL << 30) + 4099;
  constexpr std::uint64_t far = (4ULL << 30) + 5;
  SKIP_UNLESS(Device::current().free_memory() > 2 * size, "needs 4 GiB on the GPU");
  const TempDir folder;
  const Stream stream;
  const fs::path path = folder.write("sparse", "start");
  const File file{path, Mode::update};
  const DeviceBuffer<char> mark{stream, std::string{"end"}};
  file.write(stream, mark, size - 3);
  file.write(stream, mark, far);
  CHECK(file.size_bytes() == far + 3);
  std::string found(3, '\0');
  std::ifstream{path}.seekg(far).read(found.data(), 3);
  CHECK(found == "end");

  DeviceBuffer<char> buffer{stream, size};
  buffer.fill(stream, '?');
  file.read(stream, buffer);
  CHECK(text_of(stream, buffer.subspan(0, 6)) == std::string{"start\0", 6});
  CHECK(text_of(stream, buffer.subspan(size - 4)) == std::string{"\0end", 4});
  file.read(stream, buffer.subspan(0, 3), far);
  CHECK(text_of(stream, buffer.subspan(0, 5)) == "endrt");
}

TEST_CASE("a file that is too short is named with both sizes, and the buffer keeps its contents") {
  NEEDS_GPU();
  const TempDir folder;
  const Stream stream;
  const fs::path path = folder.write("short", std::string(30, 'x'));
  const File file{path};
  DeviceBuffer<float> buffer{stream, std::vector(10, 1.F)};
  const auto refusal = [&](std::uint64_t offset) {
    return thrown<ArgumentError>([&] { file.read(stream, buffer, offset); });
  };
  CHECK(refusal(0) == "cannot read 40 bytes at offset 0 of " + path.string() + ": the file has only 30 bytes");
  CHECK_CONTAINS(refusal(UINT64_MAX - 8), "only 30 bytes");
  CHECK(buffer.to_vector(stream) == std::vector(10, 1.F));

  // Someone else changes its length while it is open.
  write_file(path, std::string(44, '\0'));
  file.read(stream, buffer, 4);
  CHECK(buffer.to_vector(stream) == std::vector(10, 0.F));
  fs::resize_file(path, 20);
  CHECK_CONTAINS(refusal(0), "only 20 bytes");
}

TEST_CASE("each mode treats an existing file, and a missing one, as it says") {
  NEEDS_GPU();
  const TempDir folder;
  const Stream stream;
  const DeviceBuffer<char> text{stream, std::string{"new"}};
  const fs::path path = folder.write("größe 模型 {} %s\n\xff.bin", "old text");
  CHECK_CONTAINS(thrown<ArgumentError>([&] { File{path}.write(stream, text); }),
                 path.string() + ": it was opened for reading only");
  File{path, Mode::update}.write(stream, text);
  CHECK(read_file(path) == "new text");
  File{path, Mode::replace}.write(stream, text, 2);
  CHECK(read_file(path) == std::string{"\0\0new", 5});
  CHECK_CONTAINS(thrown<ArgumentError>([&] { File{path, Mode::update}.write(stream, text, INT64_MAX); }),
                 "no file can be that long");
  CHECK(File{folder / "made", Mode::update}.size_bytes() == 0);

  fs::permissions(path, fs::perms::owner_read);
  DeviceBuffer<char> buffer{stream, 3};
  File{path}.read(stream, buffer, 2);
  CHECK(text_of(stream, buffer) == "new");
  if (access(path.c_str(), W_OK) != 0) {
    CHECK_CONTAINS(thrown<ArgumentError>([&] { const File refused{path, Mode::replace}; }), "Permission denied");
    CHECK(fs::file_size(path) == 5);
  }
}

TEST_CASE("what is missing, or no regular file, is refused by name") {
  NEEDS_GPU();
  const TempDir folder;
  const auto refusal = [](const fs::path& path) { return thrown<ArgumentError>([&] { const File refused{path}; }); };
  CHECK(refusal(folder / "missing") == "cannot open " + (folder / "missing").string() + ": No such file or directory");
  CHECK_CONTAINS(refusal(folder.path()), "not a regular file");
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  CHECK_CONTAINS(refusal(folder / "pipe"), "not a regular file");
  CHECK_CONTAINS(refusal(folder.write("name", "x").string() + '\0' + "more"), "null character");
}

TEST_CASE("a write that the file system refuses is an error") {
  NEEDS_GPU();
  const TempDir folder;
  const Stream stream;
  DeviceBuffer<char> buffer{stream, 4 << 20};
  buffer.zero(stream);
  const File file{folder / "limited", Mode::replace};
  file.write(stream, buffer.subspan(0, 1));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1 << 20, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = thrown<LibraryError>([&] { file.write(stream, buffer); });
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  CHECK_CONTAINS(message,
                 "cannot write 4194304 bytes at offset 0 of " + (folder / "limited").string() + ": File too large");
}

TEST_CASE("a transfer is refused in a capture, and spoils no other stream's") {
  NEEDS_GPU();
  const TempDir folder;
  const Stream stream;
  const Stream other;
  DeviceBuffer<char> buffer{stream, 4};
  Capture recording{stream, {.mode = CaptureMode::global}};
  const File file{folder.write("data", "data")};
  CHECK_CONTAINS(thrown<ArgumentError>([&] { file.read(stream, buffer); }), "a graph cannot capture");
  file.read(other, buffer);
  CHECK_NOTHROW(recording.finish());
  CHECK(text_of(other, buffer) == "data");
}

TEST_CASE("threads share a file") {
  NEEDS_GPU();
  const TempDir folder;
  constexpr std::size_t part = 1'000'003;
  const std::string bytes = random_bytes(4 * part, 4);
  const File source{folder.write("source", bytes)};
  const File copy{folder / "copy", Mode::replace};
  {
    std::vector<std::jthread> threads;
    for (std::size_t offset = 0; offset < bytes.size(); offset += part) {
      threads.emplace_back([&, offset] {
        const Stream stream;
        DeviceBuffer<char> buffer{stream, part};
        source.read(stream, buffer, offset);
        copy.write(stream, buffer, offset);
      });
    }
  }
  CHECK(same(read_file(folder / "copy"), bytes));
}

TEST_CASE("a machine that cannot run cuFile leaves the file alone") {
  SKIP_UNLESS(!has_gpu(), "needs a machine with no GPU");
  const TempDir folder;
  const fs::path path = folder.write("kept", "precious");
  CHECK_THROWS_AS((File{path, Mode::replace}), UnavailableError);
  CHECK_THROWS_AS((File{folder / "new", Mode::replace}), UnavailableError);
  CHECK(read_file(path) == "precious");
  CHECK_FALSE(fs::exists(folder / "new"));
}

}  // namespace
}  // namespace kiln::test
