#include "lib/worker/nvcc/register_cap.hpp"

#include <unistd.h>

#include <cstring>
#include <fstream>
#include <string>
#include <vector>

namespace kiln::worker {
namespace {

std::vector<char*> marks;

}  // namespace

void find_register_marks() {
  if (access(register_cap_name, F_OK) != 0) return;
  constexpr std::string_view option = "-maxreg=";
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);) {
    char* begin = nullptr;
    char* end = nullptr;
    const bool is_heap = line.find(" rw-p ") != std::string::npos && line.find('/') == std::string::npos &&
                         (line.find('[') == std::string::npos || line.ends_with("[heap]"));
    if (!is_heap ||
        std::sscanf(line.c_str(), "%p-%p", reinterpret_cast<void**>(&begin), reinterpret_cast<void**>(&end)) != 2)
      continue;
    while (void* found = memmem(begin, static_cast<std::size_t>(end - begin), option.data(), option.size())) {
      begin = static_cast<char*>(found) + option.size();
      if (begin != end && *begin == register_cap_mark) marks.push_back(begin);
    }
  }
}

void set_register_cap() {
  std::string digits;
  if (!marks.empty()) std::ifstream{register_cap_name} >> digits;
  const std::string unset(digits.size(), register_cap_mark);
  for (char* mark : marks) {
    // The memory may have been freed and used again.
    if (std::strncmp(mark, unset.c_str(), unset.size() + 1) == 0) digits.copy(mark, digits.size());
  }
}

}  // namespace kiln::worker
