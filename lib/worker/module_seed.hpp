#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "lib/compile/protocol.hpp"

namespace kiln::worker {

/// What the compilers derive the names of static and anonymous things from; left to themselves they take the process
/// id or a scratch folder. Only code that will be linked needs a seed of its own. Nothing if the user gave one.
inline std::optional<std::uint32_t> module_seed(const detail::Task& task) {
  const detail::Recipe& recipe = task.recipe;
  if (std::ranges::any_of(recipe.flags, [](auto& flag) { return flag.find("-frandom-seed") != flag.npos; })) {
    return std::nullopt;
  }
  if (recipe.emit != Format::ltoir && !recipe.has_flag("-rdc=true")) return 1;
  const detail::SourceData& source = task.inputs.at(0);
  return static_cast<std::uint32_t>(
      cache::key_of(source.content, source.unit, source.dir, source.include_dirs, source.headers, recipe.defines).low >>
      33);
}

}  // namespace kiln::worker
