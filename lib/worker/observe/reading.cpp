#include "lib/worker/observe/reading.hpp"

#include <map>

namespace kiln::worker {

bool Reading::add(const Reading& other) {
  std::map<cache::Dependency, cache::Stamp> all;
  for (const Reading* reading : {static_cast<const Reading*>(this), &other}) {
    for (std::size_t i = 0; i < reading->dependencies.size(); ++i) {
      all.emplace(reading->dependencies[i], reading->stamps.at(i));
    }
  }
  auto merged = cache::merged(dependencies, other.dependencies);
  if (!merged) return false;
  dependencies = std::move(*merged);
  stamps.clear();
  for (const auto& [dependency, stamp] : all) stamps.push_back(stamp);
  return true;
}

}  // namespace kiln::worker
