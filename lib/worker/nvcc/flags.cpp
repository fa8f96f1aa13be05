#include "lib/worker/nvcc/flags.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "kiln/error.hpp"
#include "lib/base/format.hpp"

namespace kiln::worker {
namespace {

using namespace std::string_view_literals;

// What these do, nvcc does unasked or has no use for.
constexpr auto nvrtc_only = std::to_array<std::string_view>(
    {"device-int128", "device-float128", "minimal", "no-cache", "builtin-move-forward", "builtin-initializer-list",
     "default-device", "device-as-default-execution-space", "no-source-include", "modify-stack-limit", "pch-verbose",
     "instantiate-templates-in-pch", "fdevice-time-trace", "time"});
// These would bring in files or programs that the cache does not see.
constexpr std::array unwatchable{"options-file"sv, "-optf"sv, "-ccbin"sv, "compiler-bindir"sv, "-specs"sv, "plugin"sv};

void check_flag(const std::string& flag) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || "_=+,./:-"sv.find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!std::ranges::all_of(flag, plain)) {
    throw ArgumentError{
        detail::format("nvcc would pass the flag \"{}\" through a shell; use only letters, digits and _=+,./:-", flag)};
  }
  if (std::ranges::any_of(unwatchable, [&](std::string_view word) { return flag.find(word) != std::string::npos; })) {
    throw ArgumentError{
        detail::format("nvcc cannot be given {}, because the cache would not see what that reads", flag)};
  }
}

}  // namespace

std::vector<std::string> nvcc_flags(const detail::Recipe& recipe) {
  std::vector<std::string> flags;
  bool skips_value = false;
  for (const std::string& flag : recipe.flags) {
    const std::string_view bare = std::string_view{flag}.substr(std::min(flag.find_first_not_of('-'), flag.size()));
    const bool is_value = std::exchange(skips_value, false) && !flag.starts_with('-');
    if (is_value) continue;
    if (flag.starts_with('-') && std::ranges::count(nvrtc_only, bare.substr(0, bare.find_first_of("= "))) > 0) {
      skips_value = bare.find_first_of("= ") == std::string_view::npos;
      continue;
    }
    check_flag(flag);
    flags.push_back(flag);
  }
  return flags;
}

}  // namespace kiln::worker
