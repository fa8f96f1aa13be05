#include "sandbox/own_toolkit.hpp"

#include <fstream>

namespace kiln::test {

OwnToolkit::OwnToolkit() {
  fs::create_directories(home / "lib64");
  fs::create_directory_symlink(real.include_dirs.back(), home / "include");
  for (const fs::directory_entry& entry : fs::directory_iterator{real.nvrtc.parent_path()}) {
    const std::string name = entry.path().filename();
    if ((name.starts_with("libnvrtc") || name.starts_with("libnvJitLink")) && !name.ends_with(".a")) {
      fs::create_symlink(entry.path(), home / "lib64" / name);
    }
  }
  config.cuda_home = home;
  restart();
}

fs::path OwnToolkit::copy_library(std::string_view stem) const {
  const std::vector<fs::path> links(fs::directory_iterator{home / "lib64"}, fs::directory_iterator{});
  fs::path copy;
  for (const fs::path& link : links) {
    if (!link.filename().string().starts_with(stem)) continue;
    if (copy.empty()) {
      copy = dir / fs::canonical(link).filename();
      fs::copy_file(link, copy);
    }
    fs::remove(link);
    fs::create_hard_link(copy, link);
  }
  REQUIRE_FALSE(copy.empty());
  return copy;
}

Artifact OwnToolkit::compile(int value) const {
  return jit.compile(Source::text(heavy + kernel_storing(std::to_string(value))), ptx());
}

void change_build_id(const fs::path& library) {
  using namespace std::string_view_literals;
  constexpr std::string_view note = "\x14\0\0\0\3\0\0\0GNU\0"sv;  // The id's size, NT_GNU_BUILD_ID and its owner.
  const fs::file_time_type mtime = fs::last_write_time(library);
  std::fstream file{library, std::ios::in | std::ios::out | std::ios::binary};
  // conda's packaging moves the note from the start of the file to its end.
  const std::string bytes = read_file(library);
  const std::size_t at = bytes.find(note);
  REQUIRE(at != std::string::npos);
  file.seekp(static_cast<std::streamoff>(at + note.size()));
  REQUIRE(file.put(static_cast<char>(bytes[at + note.size()] ^ 1)).flush().good());
  fs::last_write_time(library, mtime);
}

}  // namespace kiln::test
