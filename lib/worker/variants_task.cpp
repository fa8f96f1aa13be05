#include "lib/worker/variants_task.hpp"

#include <algorithm>
#include <set>

#include "lib/base/format.hpp"
#include "lib/worker/compile_task.hpp"
#include "lib/worker/link/assembler.hpp"
#include "lib/worker/link/variant_code.hpp"
#include "lib/worker/nvcc/lowered_names.hpp"

namespace kiln::worker {
namespace {

using detail::Reply;

Reply apart(std::string why) { return {.status = Reply::Status::apart, .body = std::move(why)}; }

// NVRTC does not say which name led to an error, unless code mentions that name. nvcc is given such lines anyway.
std::string mentions_of(const std::vector<std::string>& names) {
  std::string text = "\n\n#line 1 \"__kiln_name_map\"\n";
  for (std::size_t i = 0; i < names.size(); ++i) {
    text += detail::format("inline const void* __kiln_mention_{}() {{ return {}; }}\n", i, address_of(names[i]));
  }
  return text;
}

bool blames(const Attempt& failed, std::size_t name) {
  const std::string_view file = failed.backend == Backend::nvrtc ? "__kiln_name_map" : "__nv_name_map";
  const std::string& log = failed.pass.output.log;
  return log.find(detail::format("at line {} of {}", name + 1, file)) != std::string::npos ||
         log.find(detail::format("{}({})", file, name + 1)) != std::string::npos;
}

class JointCompile {
 public:
  JointCompile(const Nvrtc& nvrtc, const detail::Task& task)
      : nvrtc_{nvrtc}, variants_{task.variants}, task_{task}, target_{target_of(nvrtc, task)} {
    for (std::size_t i = 0; i < variants_.size(); ++i) members_.push_back(i);
  }

  Reply run() && {
    if (target_.emit != Format::cubin) return apart("the target gets PTX");
    // What the source holds by itself belongs to every variant.
    task_.recipe.names.clear();
    const Attempt base = attempt_compile(nvrtc_, task_, target_, Goal::ptx);
    if (!base.pass.succeeded()) return apart("the source has an error");
    const auto assembler = base.backend == Backend::nvrtc ? nvrtc_assembler(nvrtc_, task_, target_) : base.assembler;
    if (!assembler || assembler->arguments.empty()) return apart("that needs the toolkit's ptxas, and flags that kiln knows");

    task_.backend = base.backend;
    Attempt joint = compile_members();
    if (!joint.pass.succeeded()) return apart("too many of them have errors");
    if (joint.pass.output.log != base.pass.output.log) return apart("it is not known whose the warnings are");
    joint.fallback = base.fallback;
    joint.pass.watched &= base.pass.watched && joint.pass.reading.add(base.pass.reading);
    if (base.pass.pch == PchUse::created) joint.pass.pch = PchUse::created;
    joint.pass.reuse.together = static_cast<int>(members_.size());

    std::vector<std::vector<Symbol>> named;
    for (const std::size_t member : members_) named.push_back(symbols_of(member, joint.pass.output.instantiations));
    detail::VariantCode code = detail::split_ptx(base.pass.output.ptx, joint.pass.output.ptx, named, base.backend);
    if (code.ptx.empty()) return apart(std::move(code.obstacle));

    joint.pass.output = {.log = std::move(joint.pass.output.log)};
    std::vector<Reply> replies(variants_.size(), apart("it has an error"));
    for (std::size_t i = 0; i < members_.size(); ++i) {
      Attempt own = joint;
      own.pass.output.ptx = std::move(code.ptx[i]);
      own.pass.output.instantiations = std::move(named[i]);
      if (!assemble(*assembler, own.pass.output)) continue;
      replies[members_[i]] = reply_for(nvrtc_, task_, target_, std::move(own));
      if (joint.pass.pch == PchUse::created) joint.pass.pch = PchUse::used;
    }
    return {.body = cache::encode(replies)};
  }

 private:
  // Leaves out the members that the errors name, and tries again; an error in shared code names only the first.
  Attempt compile_members() {
    const std::string source = task_.inputs.at(0).content;
    for (int tries = 1;; ++tries) {
      std::set<std::string> all;
      for (const std::size_t member : members_) all.insert(variants_[member].begin(), variants_[member].end());
      std::vector<std::string>& names = task_.recipe.names;
      names.assign(all.begin(), all.end());
      if (task_.backend == Backend::nvrtc) task_.inputs.at(0).content = source + mentions_of(names);
      Attempt joint = attempt_compile(nvrtc_, task_, target_, Goal::ptx);
      if (joint.pass.succeeded() || tries == 3) return joint;

      const auto is_blamed = [&](const std::string& name) {
        return blames(joint, static_cast<std::size_t>(std::ranges::find(names, name) - names.begin()));
      };
      const auto has_error = [&](std::size_t member) { return std::ranges::any_of(variants_[member], is_blamed); };
      if (std::erase_if(members_, has_error) == 0 || members_.size() < 2) return joint;
    }
  }

  std::vector<Symbol> symbols_of(std::size_t member, const std::vector<Symbol>& all) const {
    std::vector<Symbol> symbols;
    for (const std::string& name : variants_[member]) symbols.push_back(*std::ranges::find(all, name, &Symbol::name));
    return symbols;
  }

  const Nvrtc& nvrtc_;
  const std::vector<std::vector<std::string>>& variants_;
  detail::Task task_;
  detail::Target target_;
  std::vector<std::size_t> members_;
};

}  // namespace

Reply compile_variants(const Nvrtc& nvrtc, const detail::Task& task) { return JointCompile{nvrtc, task}.run(); }

}  // namespace kiln::worker
