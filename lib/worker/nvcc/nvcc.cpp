// nvcc runs its steps through a shell, so no text of the user's goes on its command line. Folders and defines go to GCC
// in a response file, and name expressions into a stub that includes the source.

#include "lib/worker/nvcc/nvcc.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "kiln/error.hpp"
#include "lib/base/format.hpp"
#include "lib/compile/nvcc_tools.hpp"
#include "lib/compile/roots.hpp"
#include "lib/compile/text.hpp"
#include "lib/worker/nvcc/watched_process.hpp"
#include "lib/worker/observe/toolkit_file.hpp"

namespace kiln::worker {

using detail::format;
using namespace std::string_view_literals;

namespace {

constexpr std::string_view stub_name = "kiln_stub.cu";
constexpr std::string_view name_variable = "__kiln_name_";

// What these do, nvcc does unasked or has no use for.
constexpr std::array nvrtc_only{"device-int128"sv, "device-float128"sv,      "minimal"sv,
                                "no-cache"sv,      "builtin-move-forward"sv, "builtin-initializer-list"sv};
// These would bring in files or programs that the cache does not see.
constexpr std::array unwatchable{"options-file"sv, "-optf"sv, "-ccbin"sv, "compiler-bindir"sv, "-specs"sv, "plugin"sv};

void add_flag(std::vector<std::string>& arguments, const std::string& flag) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || "_=+,./:-"sv.find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!std::ranges::all_of(flag, plain)) {
    throw ArgumentError{
        format("nvcc would pass the flag \"{}\" through a shell; use only letters, digits and _=+,./:-", flag)};
  }
  if (std::ranges::any_of(unwatchable, [&](std::string_view word) { return flag.find(word) != std::string::npos; })) {
    throw ArgumentError{format("nvcc cannot be given {}, because the cache would not see what that reads", flag)};
  }
  const std::string_view bare = std::string_view{flag}.substr(std::min(flag.find_first_not_of('-'), flag.size()));
  if (std::ranges::count(nvrtc_only, bare.substr(0, bare.find('='))) == 0) arguments.push_back(flag);
}

std::string in_quotes(std::string_view text) { return "\"" + detail::escape_quotes(text) + "\""; }

// Drops the lines that speak of the stub, which the user never saw.
std::string tidy_log(std::string_view log) {
  std::string kept;
  while (!log.empty()) {
    const std::string_view line = detail::take_line(log);
    if (line.find(stub_name) == std::string_view::npos && !line.starts_with("Remark: The warnings can be"))
      kept += line;
  }
  return kept;
}

class NvccRun {
 public:
  NvccRun(const detail::Task& task, const detail::Target& target)
      : task_{task}, source_{task.inputs.at(0)}, target_{target}, tools_{detail::find_nvcc(task.toolkit)} {
    // Debug information would resolve a relative name against the scratch folder.
    const bool absolute = task.recipe.records_paths() && !source_.dir.empty();
    std::vector<std::string> spellings = detail::root_spellings(source_, task.toolkit);
    if (absolute) spellings.at(detail::root::source) = source_.dir + "./";
    const std::string& base = spellings.at(detail::root::source);
    code_path_ = base + source_.unit.substr(0, source_.unit.rfind('/') + 1) + "__kiln_code.cu";
    const std::string shown = (absolute ? source_.dir : "") + source_.unit;
    watch_.emplace(task, Backend::nvcc, std::move(spellings), Reading{});
    watch_->allow(std::string{stub_name});
    watch_->provide({code_path_, "#line 1 " + in_quotes(shown) + "\n" + source_.content + "\n"});
    cache::replace_file(scratch_ / "gcc-flags", {}, gcc_flags());
  }

  Pass run() {
    Reading parts;
    const std::vector<cache::Root> roots = detail::roots_of(source_, task_.toolkit);
    for (const std::string_view part : detail::nvcc_parts)
      depend_on_toolkit_file(part, roots, parts.dependencies, parts.stamps);

    // nvcc cannot be asked for a lowered name. So a first run stores each address in a device variable, whose
    // initialiser is read from the PTX; the real one refers to them from the host, which leaves no trace.
    Pass pass;
    if (!task_.recipe.names.empty()) pass.output = compile(Format::ptx, "__device__ ");
    if (pass.succeeded()) {
      std::vector<Symbol> instantiations = lowered_names(pass.output.image);
      pass.output = compile(target_.emit, "");
      pass.output.instantiations = std::move(instantiations);
    }
    if (!pass.succeeded()) {
      for (const std::string& problem : watch_->problems()) pass.output.log.insert(0, "kiln: error: " + problem + "\n");
    }
    pass.reading = watch_->reading();
    pass.reading.dependencies.insert(pass.reading.dependencies.end(), parts.dependencies.begin(),
                                     parts.dependencies.end());
    pass.reading.stamps.insert(pass.reading.stamps.end(), parts.stamps.begin(), parts.stamps.end());
    pass.watched = watch_->complete();
    return pass;
  }

 private:
  std::string gcc_flags() const {
    // Otherwise GCC resolves links in a system header's path, and the watch would not see them.
    std::string flags = "-fno-canonical-system-headers\n";
    for (const std::string& dir : detail::search_path(source_, task_.toolkit)) {
      flags += (dir.ends_with("/cccl") ? "-isystem " : "-I ") + in_quotes(dir) + "\n";
    }
    for (const std::string& define : task_.recipe.defines) flags += in_quotes("-D" + define) + "\n";
    return flags;
  }

  std::string stub(std::string_view space) const {
    std::string text = format("#if __has_include(\"{}0\")\n#endif\n#include \"{}\"\n#line 1 \"__nv_name_map\"\n",
                              detail::Unit::probe_dir, code_path_);
    for (std::size_t i = 0; i < task_.recipe.names.size(); ++i) {
      const std::string& name = task_.recipe.names[i];
      text += format("{}const void* {}{} = (const void*)({}{});\n", space, name_variable, i,
                     name.starts_with('&') ? "" : "&", name);
    }
    return text;
  }

  NvrtcOutput compile(Format emit, std::string_view space) {
    cache::replace_file(scratch_ / stub_name, {}, stub(space));
    std::vector<std::string> arguments{tools_.nvcc,
                                       "-ccbin=" + tools_.host_compiler,
                                       "-Xcompiler=@gcc-flags",
                                       "-arch=" + target_.arch,
                                       format("--{}", to_string(emit)),
                                       "-Wno-deprecated-gpu-targets"};
    if (emit == Format::ltoir) arguments.emplace_back("-dlto");
    if (emit != target_.emit && target_.emit == Format::ltoir) arguments.emplace_back("-rdc=true");
    for (const std::string& flag : task_.recipe.flags) add_flag(arguments, flag);
    arguments.insert(arguments.end(), {std::string{stub_name}, "-o", "result"});

    const ProcessResult result = run_watched(std::move(arguments), scratch_, *watch_);
    NvrtcOutput output{.log = tidy_log(result.output)};
    if (result.succeeded) {
      output.image = cache::try_read_file(scratch_ / "result", max_image_size).value_or("");
    } else if (!watch_->probes().empty()) {
      output.status = NvrtcOutput::Status::rejected;
    } else if (output.log.find("nvcc fatal") != std::string::npos) {
      output.status = NvrtcOutput::Status::bad_flags;
    } else {
      throw UnavailableError{
          format("nvcc does not work with {}, which must be a dynamically linked GCC that it supports; "
                 "NVCC_CCBIN chooses another:\n{}",
                 tools_.host_compiler, output.log)};
    }
    return output;
  }

  // Reads "__kiln_name_0 = symbol;" and "__kiln_name_0 = generic(symbol);".
  std::vector<Symbol> lowered_names(std::string_view ptx) const {
    std::vector<Symbol> symbols;
    for (const std::string& name : task_.recipe.names) {
      const std::string start = format(" {}{} = ", name_variable, symbols.size());
      const std::size_t at = ptx.find(start);
      if (at == std::string_view::npos) throw ArgumentError{format("\"{}\" names no kernel or device variable", name)};
      std::string_view value = ptx.substr(at + start.size());
      value = value.substr(0, value.find_first_of(");"));
      symbols.push_back({name, std::string{value.substr(value.find('(') + 1)}});
    }
    return symbols;
  }

  const detail::Task& task_;
  const detail::SourceData& source_;
  const detail::Target& target_;
  detail::NvccTools tools_;
  Scratch scratch_;
  std::string code_path_;
  std::optional<Watch> watch_;
};

}  // namespace

Pass run_nvcc(const detail::Task& task, const detail::Target& target) { return NvccRun{task, target}.run(); }

}  // namespace kiln::worker
