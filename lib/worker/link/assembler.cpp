#include "lib/worker/link/assembler.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <system_error>

#include "lib/base/cpp_text.hpp"
#include "lib/compile/text.hpp"

namespace kiln::worker {
namespace {

constexpr auto front_end_flags = std::to_array<std::string_view>(
    {"std", "use_fast_math", "w", "disable-warnings", "default-device", "device-as-default-execution-space",
     "device-int128", "diag-suppress", "diag-warn", "diag-error", "ftz", "prec-div", "prec-sqrt", "restrict",
     "no-source-include", "extra-device-vectorization", "pre-include", "include"});

// "Cuda compilation tools, release 13.0, V13.0.88"
std::string_view release_in(std::string_view text) {
  text.remove_prefix(std::min(text.find("Cuda compilation tools"), text.size()));
  return text.substr(0, text.find('\n'));
}

const std::string& release_of(const std::string& program) {
  static std::map<cache::Stamp, std::string> known;
  const auto file = cache::open_file(program);
  const auto [entry, is_new] = known.try_emplace(file ? cache::stamp_of(file->status) : 0);
  if (is_new && file) entry->second = release_in(run_program({{program, "--version"}}, Scratch{}).output);
  return entry->second;
}

}  // namespace

std::optional<Command> nvrtc_assembler(const Nvrtc& nvrtc, const detail::Task& task, const detail::Target& target) {
  Command command{{task.toolkit.home + "/bin/ptxas", "-arch=" + target.arch}};
  const std::vector<std::string>& flags = task.recipe.flags;
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    const std::string_view bare = std::string_view{*flag}.substr(std::min(flag->find_first_not_of('-'), flag->size()));
    const std::string_view name = bare.substr(0, bare.find('='));
    std::string_view value = bare.substr(std::min(name.size() + 1, bare.size()));
    if (detail::is_any_of(name, {"Xptxas", "ptxas-options"})) {
      if (value.empty() && flag + 1 != flags.end()) value = *++flag;
      if (!value.starts_with('-') || value.find_first_of(" \t,/") != std::string_view::npos) return std::nullopt;
      command.arguments.emplace_back(value);
    } else if (detail::is_any_of(name, {"maxrregcount", "fmad"}) && !value.empty()) {
      command.arguments.push_back("--" + std::string{bare});
    } else if (!flag->starts_with('-') || std::ranges::count(front_end_flags, name) == 0) {
      return std::nullopt;
    }
  }
  try {
    const bool matches =
        release_of(command.arguments[0]).find("release " + nvrtc.version().text() + ",") != std::string::npos;
    return matches ? std::optional{command} : std::nullopt;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

bool assemble(Command assembler, Output& output) try {
  const Scratch folder;
  folder.write("input.ptx", output.ptx);
  assembler.arguments.insert(assembler.arguments.end(), {"input.ptx", "-o", "result"});
  const ProgramResult result = run_program(std::move(assembler), folder);
  output.log +=
      detail::replace_all(result.output + result.errors, "ptxas input.ptx, ", "ptxas application ptx input, ");
  output.image = folder.read("result");
  return result.succeeded && !output.image.empty();
} catch (const std::system_error&) {
  return false;
}

}  // namespace kiln::worker
