#include "lib/worker/nvrtc/nvrtc_pass.hpp"

#include "lib/base/format.hpp"
#include "lib/compile/roots.hpp"
#include "lib/compile/text.hpp"
#include "lib/worker/dialect/host_functions.hpp"
#include "lib/worker/observe/interpose.hpp"

namespace kiln::worker {

using detail::format;

namespace {

// Takes NVRTC's chatter out of the log, and notes what it says about precompiled headers.
void digest_log(Pass& pass) {
  std::string kept;
  bool after_chatter = false;
  for (std::string_view rest = pass.output.log; !rest.empty();) {
    const std::string_view line = detail::take_line(rest);
    const auto says = [&](std::string_view words) { return line.starts_with('"') && line.find(words) != line.npos; };
    if (says("\": using precompiled header file")) {
      pass.used_pch = true;
    } else if (says("\": creating precompiled header file")) {
      pass.prefix_log = kept;
    } else if (!line.starts_with("Remark: The warnings can be suppressed") && !(after_chatter && line == "\n")) {
      kept += line;
      after_chatter = false;
      continue;
    }
    after_chatter = true;
  }
  pass.output.log = std::move(kept);
}

bool governs_warnings(std::string_view flag) {
  return flag == "-w" || flag == "--disable-warnings" || flag.starts_with("-Werror") ||
         flag.starts_with("--warning-as-error");
}

}  // namespace

Passes::Passes(const Nvrtc& nvrtc, const detail::Task& task, detail::Target target, Prelude prelude)
    : nvrtc_{nvrtc}, task_{task}, unit_{task}, target_{std::move(target)}, prelude_{prelude} {}

Pass Passes::plain() const { return run(input(std::nullopt), {}, {}); }

Pass Passes::create(const detail::PchCandidate& candidate, const std::string& path) const {
  NvrtcInput prefix = input(candidate);
  prefix.text = unit_.prefix_text(candidate);
  prefix.names.clear();
  prefix.flags.push_back("--create-pch=" + path);
  return run(prefix, path, {});
}

Pass Passes::use(const detail::PchCandidate& candidate, const std::string& path, const Reading& precompiled) const {
  NvrtcInput whole = input(candidate);
  whole.flags.push_back("--use-pch=" + path);
  return run(whole, path, precompiled);
}

NvrtcInput Passes::input(const std::optional<detail::PchCandidate>& candidate) const {
  const detail::SourceData& source = task_.inputs.at(0);
  NvrtcInput made{
      .name = source.unit, .text = unit_.text(candidate), .names = task_.recipe.names, .emit = target_.emit};
  made.flags.push_back(
      format("--gpu-architecture={}_{}", target_.emit == Format::ptx ? "compute" : "sm", target_.arch.substr(3)));
  if (target_.emit == Format::ltoir) made.flags.emplace_back("-dlto");
  // NVRTC's own cache, which came with 12.9, would load the driver and keep a second copy of everything.
  if (nvrtc_.version() >= Version{12, 9}) made.flags.emplace_back("-no-cache");
  for (const std::string& dir : detail::search_path(source, task_.toolkit))
    made.flags.push_back("--include-path=" + dir);
  made.flags.push_back(format("--pre-include={}__kiln/{}.h", detail::builtin_spelling,
                              prelude_ == Prelude::full ? "prelude" : "predefined"));
  if (!task_.recipe.has_flag("--device-int128") && !task_.recipe.has_flag("-device-int128")) {
    made.flags.emplace_back("--device-int128");
  }
  made.flags.insert(made.flags.end(), detail::host_function_flags.begin(), detail::host_function_flags.end());
  for (std::string& flag : unit_.define_flags(candidate)) made.flags.push_back(std::move(flag));
  made.flags.insert(made.flags.end(), task_.recipe.flags.begin(), task_.recipe.flags.end());
  // Some warnings show a wrong result, so NVRTC must give them all, and none as an error. They are removed afterwards.
  if (task_.recipe.hides_warnings()) std::erase_if(made.flags, governs_warnings);
  return made;
}

Pass Passes::run(const NvrtcInput& input, const std::string& pch_path, const Reading& precompiled) const {
  Watch watch{task_, Backend::nvrtc, detail::root_spellings(task_.inputs.at(0), task_.toolkit), precompiled};
  watch.allow(pch_path);
  if (const auto& code = unit_.spilled()) watch.provide(*code);
  Pass pass;
  {
    const Interposition watching{watch};
    pass.output = nvrtc_.compile(input);
  }
  auto [log, errors] = detail::judge_host_functions(pass.output.log, input.name);
  if (!task_.recipe.has_flag("-rdc=true")) errors += detail::missing_function(pass.output.ptx);
  if (!errors.empty()) pass.output.status = NvrtcOutput::Status::rejected;
  pass.output.log = errors + log;
  digest_log(pass);
  if (watch.counter_overflowed()) {
    pass.output.status = NvrtcOutput::Status::rejected;
    pass.output.log += "kiln: error: __COUNTER__ ends at 99999 under NVRTC; use the back end nvcc\n";
  }
  if (!pass.succeeded()) {
    for (const std::string& problem : watch.problems()) pass.output.log.insert(0, "kiln: error: " + problem + "\n");
  }
  pass.reading = watch.reading();
  pass.prefixes = watch.probes();
  pass.particular = watch.is_particular();
  pass.watched = watch.complete();
  return pass;
}

}  // namespace kiln::worker
