#include "lib/worker/prefix/pch_policy.hpp"

#include <algorithm>

#include "lib/base/format.hpp"
#include "lib/compile/roots.hpp"
#include "lib/compile/text.hpp"

namespace kiln::detail {
namespace {

// NVRTC refuses a precompiled header if any -D differs, so -DTILE=16 and -DTILE=32 could not share one. Instead both
// are given -DTILE=__kiln_TILE, and `__kiln_TILE` gets its value after the prefix. Until then it stands for a look-up
// that the watch sees, and for an error, so a header that needs the value is not precompiled in this way.
constexpr std::string_view deferred_prefix = "__kiln_";

constexpr char end_mark = '\xFF';

struct Deferred {
  std::string_view name;
  std::string_view value;
};

std::optional<Deferred> as_deferred(std::string_view define, const Recipe& recipe) {
  const std::size_t equals = define.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  const Deferred parts{define.substr(0, equals), define.substr(equals + 1)};
  const auto names_it = [&](std::string_view other) {
    return other.substr(0, other.find_first_of("=(")) == parts.name;
  };
  // These read differently on a command line and in a #define.
  const bool odd = parts.value.find_first_of("\\#/\"'") != std::string_view::npos;
  if (odd || parts.name.find('(') != std::string_view::npos || std::ranges::count_if(recipe.defines, names_it) > 1) {
    return std::nullopt;
  }
  return parts;
}

std::string probe(std::size_t prefix) {
  return format("#if __has_include(\"{}{}\")\n#endif\n", Unit::probe_dir, prefix);
}

}  // namespace

Unit::Unit(const Task& task) : task_{task}, text_{task.inputs.at(0).content} {
  if (!text_.ends_with('\n')) text_ += '\n';
  prefixes_ = find_prefixes(text_);
  if (text_.find(end_mark) != std::string::npos) spill();
}

void Unit::spill() {
  // In the prefixes that remain, the byte can only be in a comment.
  std::erase_if(prefixes_, [](const Prefix& prefix) { return prefix.directives.find(end_mark) != std::string::npos; });
  const Prefix kept = prefixes_.empty() ? Prefix{} : prefixes_.back();
  const std::string name = escape_quotes(task_.inputs.at(0).unit);
  constexpr std::string_view file = "__kiln_code.cu";
  spilled_ = {unit_dir() + std::string{file},
              format("#line {} \"{}\"\n", kept.lines + 1, name) + text_.substr(kept.size)};
  text_.resize(kept.size);
  std::ranges::replace(text_, end_mark, '?');
  text_ += format("#include \"{}\"\n", file);
}

std::string Unit::unit_dir() const {
  const std::string& unit = task_.inputs.at(0).unit;
  return unit.substr(0, unit.rfind('/') + 1);
}

std::vector<PchCandidate> Unit::candidates(const cache::Digest& compiler) const {
  const SourceData& source = task_.inputs.at(0);
  const Recipe& recipe = task_.recipe;
  const bool can_defer =
      std::ranges::any_of(recipe.defines, [&](auto& d) { return as_deferred(d, recipe).has_value(); });
  // These are files beside the source too, if they are there at all.
  const bool reads_more =
      std::ranges::any_of(recipe.flags, [](auto& flag) { return flag.find("-include") != flag.npos; });

  std::vector<PchCandidate> all;
  for (std::size_t i = 0; i < prefixes_.size(); ++i) {
    const Prefix& prefix = prefixes_[i];
    const bool placed = prefix.looks_beside || reads_more || recipe.records_paths();
    // Each note checks its headers anyway. Keying on these keeps variants of a generated header from evicting each
    // other.
    std::vector<cache::Digest> generated;
    for (const Header& header : source.headers) {
      if (prefix.directives.find(header.name) != std::string::npos) generated.push_back(cache::digest_of(header.text));
    }
    for (const bool defers : {true, false}) {
      if (defers && !can_defer) continue;
      PchCandidate candidate{.prefix = i, .defers_defines = defers};
      candidate.key =
          cache::key_of(compiler, prefix.directives, recipe.arch, recipe.emit, recipe.flags, define_flags(candidate),
                        search_path(source, task_.toolkit), unit_dir(), placed ? source.dir : "", generated);
      all.push_back(candidate);
    }
  }
  return all;
}

std::string Unit::prefix_text(const PchCandidate& candidate) const {
  return text_.substr(0, prefixes_.at(candidate.prefix).size) + "#pragma nv_hdrstop\n" + probe(candidate.prefix);
}

std::string Unit::text(const std::optional<PchCandidate>& candidate) const {
  if (prefixes_.empty()) return probe(0) + "#line 1\n" + text_;
  std::string text;
  std::size_t done = 0;
  for (std::size_t i = candidate ? candidate->prefix : 0; i < prefixes_.size(); ++i) {
    if (candidate && i == candidate->prefix) {
      text = prefix_text(*candidate);
      for (const std::string& define : task_.recipe.defines) {
        if (const auto parts = candidate->defers_defines ? as_deferred(define, task_.recipe) : std::nullopt) {
          text += format("#undef {0}{1}\n#define {0}{1} {2}\n", deferred_prefix, parts->name, parts->value);
        }
      }
    } else {
      text.append(text_, done, prefixes_[i].size - done).append(probe(i));
    }
    text += format("#line {}\n", prefixes_[i].lines + 1);
    done = prefixes_[i].size;
  }
  return text.append(text_, done);
}

std::vector<std::string> Unit::define_flags(const std::optional<PchCandidate>& candidate) const {
  const bool defers = candidate && candidate->defers_defines;
  std::vector<std::string> flags;
  if (defers) flags.emplace_back("-D__kiln_too_early__(a,b)=a");
  for (const std::string& define : task_.recipe.defines) {
    if (const auto parts = defers ? as_deferred(define, task_.recipe) : std::nullopt) {
      flags.push_back(format("-D{1}={0}{1}", deferred_prefix, parts->name));
      flags.push_back(
          format("-D{}{}=__has_include(\"{}\") __kiln_too_early__()", deferred_prefix, parts->name, early_probe));
    } else {
      flags.push_back("-D" + define);
    }
  }
  return flags;
}

}  // namespace kiln::detail
