#include "lib/worker/compile_task.hpp"

#include <algorithm>
#include <filesystem>

#include "kiln/error.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/base/format.hpp"
#include "lib/base/image.hpp"
#include "lib/base/unused_variables.hpp"
#include "lib/compile/artifact_codec.hpp"
#include "lib/compile/nvcc_tools.hpp"
#include "lib/compile/roots.hpp"
#include "lib/worker/dialect/fallback.hpp"
#include "lib/worker/dialect/ignored_attributes.hpp"
#include "lib/worker/dialect/misreadings.hpp"
#include "lib/worker/dialect/prelude_clash.hpp"
#include "lib/worker/nvcc/nvcc.hpp"
#include "lib/worker/nvrtc/pch_session.hpp"

namespace kiln::worker {
namespace {

// Debug information resolves the source's relative name against the current folder.
class InFolder {
 public:
  explicit InFolder(const std::string& dir) { enter(dir); }
  InFolder(const InFolder&) = delete;
  InFolder& operator=(const InFolder&) = delete;
  ~InFolder() { enter("/"); }

 private:
  static void enter(const std::string& dir) {
    std::error_code ignored;
    std::filesystem::current_path(dir, ignored);
  }
};

struct Attempt {
  Backend backend = Backend::nvrtc;
  Pass pass{};
  PchUse pch = PchUse::none;
  std::vector<std::string> remarks{};
};

Attempt with_prelude(const Nvrtc& nvrtc, const detail::Task& task, const detail::Target& target, Prelude prelude) {
  const Passes passes{nvrtc, task, target, prelude};
  PchSession session{nvrtc, passes, task};
  Pass pass = session.compile();
  return {Backend::nvrtc, std::move(pass), session.use(), session.take_remarks()};
}

std::string macro_warnings(const detail::Task& task, const Reading& reading) {
  std::vector<detail::MacroTest> tests = reading.macro_tests;
  detail::find_host_macro_tests(task.inputs.at(0).unit, task.inputs.at(0).content, tests);
  std::string warnings;
  for (const detail::MacroTest& test : tests) {
    const auto defines_it = [&](const std::string& define) { return define.substr(0, define.find('=')) == test.macro; };
    if (std::ranges::none_of(task.recipe.defines, defines_it)) warnings += detail::warning_for(test);
  }
  return warnings;
}

// An error for each place where NVRTC's result would not be nvcc's.
std::string miscompilations(const detail::Task& task, const Pass& pass) {
  std::vector<detail::Clue> clues = pass.reading.clues;
  detail::find_clues(task.inputs.at(0).unit, task.inputs.at(0).content, clues);
  for (const std::string& define : task.recipe.defines) {
    detail::find_clues("<define>", "#define " + define, clues);
  }
  for (const std::string& name : task.recipe.names) detail::find_clues(detail::name_expression_file, name, clues);

  std::vector<Diagnostic> faults = detail::find_ignored_attributes(pass.output.log);
  for (Diagnostic& fault : detail::find_misreadings(clues)) faults.push_back(std::move(fault));
  std::string errors;
  for (const Diagnostic& fault : faults) {
    // The toolkit's headers are written for NVRTC too.
    const auto holds_it = [&](const std::string& root) { return fault.file.starts_with(root); };
    if (std::ranges::any_of(task.toolkit.include_roots, holds_it)) continue;
    const std::string error =
        detail::format("{}({}): error: {}: {}\n", fault.file, fault.line, detail::miscompiled, fault.message);
    if (errors.find(error) == std::string::npos) errors += error;
  }
  return errors;
}

// A source written for plain NVRTC may have its own `int64_t` or `INFINITY`, and must go on working.
Attempt with_nvrtc(const Nvrtc& nvrtc, const detail::Task& task, const detail::Target& target) {
  const InFolder folder{task.inputs.at(0).dir};
  Attempt attempt = with_prelude(nvrtc, task, target, Prelude::full);
  if (!attempt.pass.succeeded() && detail::may_clash_with_prelude(attempt.pass.output.log)) {
    Attempt bare = with_prelude(nvrtc, task, target, Prelude::bare);
    // After a certain clash, the other errors are the ones to mend.
    if (bare.pass.succeeded() || detail::redeclares_builtin(attempt.pass.output.log)) {
      bare.pass.watched &= attempt.pass.watched && bare.pass.reading.add(attempt.pass.reading);
      attempt = std::move(bare);
    }
  }
  NvrtcOutput& output = attempt.pass.output;
  const std::string errors = miscompilations(task, attempt.pass);
  if (!errors.empty() && attempt.pass.succeeded()) output.status = NvrtcOutput::Status::rejected;
  output.log += errors + macro_warnings(task, attempt.pass.reading);
  if (task.recipe.hides_warnings()) output.log = detail::without_warnings(output.log);
  return attempt;
}

std::string advice(const detail::NvccReason& reason, std::string_view obstacle) {
  return detail::format("{}({}): note: {} {}, which only nvcc can compile, but {}. Make nvcc available, or {}\n",
                        reason.error.file, reason.error.line,
                        reason.certain ? "this is" : "unless it is a mistake, this is", reason.what, obstacle,
                        reason.remedy);
}

// Turns to nvcc only for what NVRTC cannot take, so that a plain mistake costs one compile.
Attempt with_either(const Nvrtc& nvrtc, const detail::Task& task, const detail::Target& target) {
  Attempt first = with_nvrtc(nvrtc, task, target);
  NvrtcOutput& output = first.pass.output;
  const bool unknown_flag = output.log.find("unrecognized option") != std::string::npos;
  const auto reason = first.pass.succeeded() ? std::nullopt : detail::reason_for_nvcc(output.log);
  if (first.pass.succeeded() || (!reason && !unknown_flag)) return first;

  std::string obstacle = "the back end nvrtc was asked for";
  try {
    if (task.backend == Backend::automatic) {
      Attempt second{Backend::nvcc, run_nvcc(task, target)};
      const bool same_fault = reason ? detail::confirms_mistake(*reason, second.pass.output.log)
                                     : second.pass.output.status == NvrtcOutput::Status::bad_flags;
      return !second.pass.succeeded() && same_fault ? first : second;
    }
  } catch (const UnavailableError& error) {
    obstacle = error.what();
  }
  if (reason) output.log += advice(*reason, obstacle);
  return first;
}

}  // namespace

detail::Reply compile(const Nvrtc& nvrtc, const detail::Task& task) {
  const detail::SourceData& source = task.inputs.at(0);
  const detail::Target target = detail::choose_target({task.recipe.arch, task.recipe.emit}, task.target_is_device,
                                                      nvrtc.archs(), nvrtc.version().text());
  auto [backend, pass, pch, remarks] =
      task.backend == Backend::nvcc ? Attempt{Backend::nvcc, run_nvcc(task, target)} : with_either(nvrtc, task, target);
  const bool by_nvrtc = backend == Backend::nvrtc;
  const std::string tool = (by_nvrtc ? "NVRTC " : "nvcc ") + nvrtc.version().text();
  if (pass.output.status == NvrtcOutput::Status::bad_flags) {
    throw ArgumentError{detail::format("{} refused the options for {}: {}", tool, source.name,
                                       pass.output.log.substr(0, pass.output.log.find_last_not_of('\n') + 1))};
  }

  detail::Reply reply{.tool_build = by_nvrtc ? nvrtc.identity() : detail::nvcc_identity(task.toolkit),
                      .watched = pass.watched,
                      .pch = pch,
                      .remarks = std::move(remarks)};
  for (std::size_t i = 0; i < pass.reading.dependencies.size(); ++i) {
    // In-memory headers are part of the request key, and kiln's own are part of the compiler's identity.
    const std::uint32_t root = pass.reading.dependencies[i].root;
    if (root == detail::root::memory || root == detail::root::builtin) continue;
    reply.dependencies.push_back(std::move(pass.reading.dependencies[i]));
    reply.stamps.push_back(pass.reading.stamps[i]);
  }

  std::string log = detail::portable_log(std::move(pass.output.log), source, task.toolkit);
  if (!pass.succeeded()) {
    reply.status = detail::Reply::Status::rejected;
    reply.body = std::move(log);
    return reply;
  }
  if (pass.output.image.empty()) {
    throw ArgumentError{
        detail::format("with these flags {} makes no {} of {}", tool, to_string(target.emit), source.name)};
  }
  detail::ArtifactData artifact = detail::describe_image(std::move(pass.output.image), target.emit);
  if (artifact.format == Format::cubin) detail::hide_unused_variables(artifact, pass.output.ptx);
  artifact.backend = backend;
  artifact.arch = target.arch;
  artifact.instantiations = std::move(pass.output.instantiations);
  artifact.log = std::move(log);
  reply.body = cache::encode(artifact);
  return reply;
}

}  // namespace kiln::worker
