#include "lib/worker/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "kiln/source.hpp"
#include "lib/compile/c_strings.hpp"
#include "lib/worker/lifetime.hpp"

namespace kiln::worker {
namespace {

std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return std::filesystem::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
}

std::string on_path(const std::string& program, std::string_view path) {
  while (program.find('/') == std::string::npos && !path.empty()) {
    const std::string_view dir = path.substr(0, path.find(':'));
    path.remove_prefix(std::min(dir.size() + 1, path.size()));
    std::string whole = std::string{dir} + "/" + program;
    if (dir.starts_with('/') && access(whole.c_str(), X_OK) == 0) return whole;
  }
  return program;
}

}  // namespace

Scratch::Scratch() : dir_{temporary_folder() + "/kiln-XXXXXX"} {
  const auto alive = delay_end();
  if (mkdtemp(dir_.data()) == nullptr) cache::throw_errno("create a folder in", temporary_folder() + " (TMPDIR)");
  delete_at_exit(dir_);
}

Scratch::~Scratch() { delete_now(dir_); }

void Scratch::write(std::string_view name, std::string_view text) const {
  const std::string path = *this / name;
  const auto alive = delay_end();
  cache::write_all(cache::create_file(path, O_WRONLY | O_TRUNC, cache::Access::owner).get(), text, path);
}

std::string Scratch::read(std::string_view name) const {
  return cache::try_read_file(*this / name, max_image_size).value_or("");
}

cache::Fd memory_file(std::string_view text) {
  cache::Fd fd{memfd_create("kiln", MFD_CLOEXEC)};
  if (!fd) cache::throw_errno("create", "a file in memory");
  cache::write_all(fd.get(), text, "a file in memory");
  lseek(fd.get(), 0, SEEK_SET);
  return fd;
}

std::string content_of(const cache::Fd& file) {
  cache::FileStatus status{};
  if (fstat(file.get(), &status) != 0) cache::throw_errno("read", "a program's output");
  std::string text(static_cast<std::size_t>(status.st_size), '\0');
  for (std::size_t have = 0; have < text.size();) {
    const ssize_t got = pread(file.get(), text.data() + have, text.size() - have, static_cast<off_t>(have));
    if (got <= 0) cache::throw_errno("read", "a program's output");
    have += static_cast<std::size_t>(got);
  }
  return text;
}

pid_t start_program(Command command, const Scratch& folder, const Streams& streams) {
  std::vector<std::string>& variables = command.variables;
  const auto find = [&](std::string_view start) {
    return std::ranges::find_if(variables, [&](const std::string& variable) { return variable.starts_with(start); });
  };
  for (const std::string name : {"PATH", "LD_LIBRARY_PATH"}) {
    const char* value = std::getenv(name.c_str());
    if (value != nullptr && find(name + "=") == variables.end()) variables.push_back(name + "=" + value);
  }
  // nvcc passes it through a shell.
  variables.emplace_back("TMPDIR=.");
  const auto path = find("PATH=");
  const std::string program = on_path(command.arguments.at(0), path != variables.end() ? path->substr(5) : "");

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addchdir_np(&files, (folder / "").c_str());
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, streams.output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, streams.errors, STDERR_FILENO);
  if (streams.socket >= 0) posix_spawn_file_actions_adddup2(&files, streams.socket, STDERR_FILENO + 1);
  const auto alive = delay_end();
  pid_t pid = -1;
  const int error = posix_spawn(&pid, program.c_str(), &files, nullptr, detail::c_strings(command.arguments).data(),
                                detail::c_strings(variables).data());
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) cache::throw_errno("start", program);
  return pid;
}

bool await_program(pid_t pid) {
  int status = 0;
  return waitpid(pid, &status, 0) == pid && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

ProgramResult run_program(Command command, const Scratch& folder) {
  const cache::Fd output = memory_file();
  const cache::Fd errors = memory_file();
  const bool succeeded = await_program(start_program(std::move(command), folder, {output.get(), errors.get()}));
  return {succeeded, content_of(output), content_of(errors)};
}

}  // namespace kiln::worker
