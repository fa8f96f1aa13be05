#include "lib/worker/observe/toolkit_file.hpp"

#include <map>

namespace kiln::worker {

// Hashing one takes a while, so a worker does it once.
void depend_on_toolkit_file(std::string_view path, std::span<const cache::Root> roots,
                            cache::Dependencies& dependencies, cache::Stamps& stamps) {
  static std::map<std::string, std::pair<cache::Stamp, cache::Digest>> known;
  const cache::Root& home = roots.back();
  const std::string whole = home.dir + std::string{path};
  const auto file = cache::open_file(whole);
  auto& [stamp, digest] = known[whole];
  if (file && stamp != cache::stamp_of(file->status)) {
    stamp = cache::settled_stamp(file->status, home);
    cache::with_mapped(*file, whole, [&made = digest](std::string_view bytes) { made = cache::digest_of(bytes); });
  }
  dependencies.push_back(
      {static_cast<std::uint32_t>(roots.size() - 1), std::string{path}, file ? std::optional{digest} : std::nullopt});
  stamps.push_back(file ? stamp : 0);
}

}  // namespace kiln::worker
