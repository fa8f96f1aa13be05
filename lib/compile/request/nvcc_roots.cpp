#include "lib/compile/request/nvcc_roots.hpp"

#include <fcntl.h>

#include <climits>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "cache/io/file.hpp"
#include "lib/base/build_mark.hpp"
#include "lib/base/text.hpp"
#include "lib/base/thread_value.hpp"
#include "lib/compile/request/nvcc_line.hpp"
#include "lib/compile/system/process.hpp"

namespace kiln::detail {
namespace {

// That of a relative path is from the caller's folder, so that a checkout may move.
std::optional<std::string> real_path_for(const SourceData& source, std::string_view path) {
  std::array<char, PATH_MAX> real{};
  if (realpath(from_callers_folder(source, path).c_str(), real.data()) == nullptr) return std::nullopt;
  if (path.starts_with('/')) return real.data();
  return std::filesystem::path{real.data()}.lexically_relative(source.dir);
}

// A number for each folder, which those that are one folder share.
std::string sameness_of(const SourceData& source, std::string_view folders) {
  std::map<std::pair<dev_t, ino_t>, std::size_t> numbers;
  std::string sameness;
  while (!folders.empty()) {
    const std::string_view line = take_line(folders);
    const std::string path = from_callers_folder(source, line.substr(0, line.size() - 1));
    if (cache::FileStatus status{}; fstatat(AT_FDCWD, path.c_str(), &status, 0) == 0)
      sameness += std::to_string(numbers.try_emplace({status.st_dev, status.st_ino}, numbers.size()).first->second);
    sameness += ',';
  }
  return sameness;
}

std::optional<std::string> value_of_fact(const SourceData& source, std::string_view fact) {
  const auto is_about = [&](std::string_view start) {
    const bool is_it = fact.starts_with(start);
    if (is_it) fact.remove_prefix(start.size());
    return is_it;
  };
  const ToolCall& call = source.call.value();
  if (fact == nvcc_fact::source_path) return source.unit;
  if (fact == nvcc_fact::real_source_path) return real_source_path(source);
  if (fact == nvcc_fact::output_path) return from_callers_folder(source, read_nvcc_line(call.arguments).output);
  if (fact == nvcc_fact::current_folder) return source.dir + '\n' + variable_of(call, "PWD").value_or("");
  if (is_about(nvcc_fact::real_path_of)) return real_path_for(source, fact);
  if (is_about(nvcc_fact::same_folders)) return sameness_of(source, fact);
  if (is_about(nvcc_fact::variable)) return variable_of(call, fact);
  if (is_about(nvcc_fact::program)) return on_path(fact, variable_of(call, "PATH").value_or(""));
  return std::nullopt;
}

// A root's text is used at once, by the thread that asked.
std::optional<std::string_view> held_for_now(std::optional<std::string> text) {
  struct Held {
    std::optional<std::string> text;
  };
  return thread_value<Held>().text = std::move(text);
}

}  // namespace

std::optional<std::string> variable_of(const ToolCall& call, std::string_view name) {
  for (const std::string& variable : call.variables) {
    if (variable.starts_with(name) && variable[name.size()] == '=') return variable.substr(name.size() + 1);
  }
  return std::nullopt;
}

std::vector<cache::Root> nvcc_roots(const SourceData& source) {
  std::vector<cache::Root> roots(nvcc_root::programs + 1);
  roots[nvcc_root::absolute].dir = "/";
  roots[nvcc_root::current].dir = source.dir;
  // Stamps are kept for one set of folders. Were this among them, each new folder would have every file hashed again.
  roots[nvcc_root::beside_source].in_memory = [&source](std::string_view path) {
    const std::string folder = from_callers_folder(source, folder_part(source.unit));
    return held_for_now(cache::try_read_file(folder + std::string{path}, max_source_size));
  };
  roots[nvcc_root::facts].in_memory = [&source](std::string_view fact) {
    return held_for_now(value_of_fact(source, fact));
  };
  roots[nvcc_root::programs] = {.dir = "/", .ships_with_tool = true};
  return roots;
}

std::string from_callers_folder(const SourceData& source, std::string_view path) {
  return (path.starts_with('/') ? "" : source.dir) + std::string{path};
}

std::string real_source_path(const SourceData& source) {
  const std::string path = from_callers_folder(source, source.unit);
  std::error_code error;
  const std::string real = std::filesystem::weakly_canonical(path, error);
  return error ? path : real;
}

cache::Digest nvcc_call_identity() { return cache::digest_of(logic_mark); }

}  // namespace kiln::detail
