#include "lib/worker/link/link_task.hpp"

#include <nvJitLink.h>
#include <unistd.h>

#include <algorithm>

#include "kiln/error.hpp"
#include "lib/base/diagnostics.hpp"
#include "lib/base/dynamic_library.hpp"
#include "lib/base/format.hpp"
#include "lib/base/image.hpp"
#include "lib/base/image_readers.hpp"
#include "lib/base/names.hpp"
#include "lib/compile/artifact_codec.hpp"
#include "lib/compile/toolkit_check.hpp"

namespace kiln::worker {

using detail::format;
using detail::Version;

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define KILN_BIND_LINKER(name) decltype(&nvJitLink##name) name = bound<decltype(nvJitLink##name)>(#name)

struct Linker::Api {
  Api(const detail::Toolkit& toolkit, Version nvrtc) : library{toolkit.nvjitlink}, version{ask_version()} {
    detail::check_linker(toolkit, nvrtc, version);
  }

  Version ask_version() const {
    decltype(&nvJitLinkVersion) ask = nullptr;
    library.bind(ask, "nvJitLinkVersion");
    unsigned major = 0;
    unsigned minor = 0;
    ask(&major, &minor);
    return {static_cast<int>(major), static_cast<int>(minor)};
  }

  // The header's functions are shims over symbols that carry the release.
  template <class Function>
  Function* bound(const char* name) const {
    Function* function = nullptr;
    library.bind(function, format("__nvJitLink{}_{}_{}", name, version.major, version.minor).c_str());
    return function;
  }

  detail::DynamicLibrary library;
  Version version;
  KILN_BIND_LINKER(Create);
  KILN_BIND_LINKER(Destroy);
  KILN_BIND_LINKER(AddData);
  KILN_BIND_LINKER(Complete);
  KILN_BIND_LINKER(GetLinkedCubinSize);
  KILN_BIND_LINKER(GetLinkedCubin);
  KILN_BIND_LINKER(GetLinkedPtxSize);
  KILN_BIND_LINKER(GetLinkedPtx);
  KILN_BIND_LINKER(GetErrorLogSize);
  KILN_BIND_LINKER(GetErrorLog);
  KILN_BIND_LINKER(GetInfoLogSize);
  KILN_BIND_LINKER(GetInfoLog);
};

namespace {

template <class Get>
std::string fetch(nvJitLinkHandle handle, decltype(&nvJitLinkGetErrorLogSize) get_size, Get get) {
  std::size_t size = 0;
  if (handle == nullptr || get_size(handle, &size) != NVJITLINK_SUCCESS || size == 0) return {};
  std::string bytes(size, '\0');
  return get(handle, bytes.data()) == NVJITLINK_SUCCESS ? bytes : std::string{};
}

std::string as_text(const std::string& bytes) { return bytes.substr(0, bytes.find('\0')); }

// Standard error is a file in memory that the library provides.
off_t end_of_output() { return lseek(STDERR_FILENO, 0, SEEK_END); }

std::string output_since(off_t start) {
  std::string text(static_cast<std::size_t>(end_of_output() - start), '\0');
  return pread(STDERR_FILENO, text.data(), text.size(), start) > 0 ? text : "";
}

nvJitLinkInputType input_type(Format kind) {
  switch (kind) {
    case Format::ptx:
      return NVJITLINK_INPUT_PTX;
    case Format::cubin:
      return NVJITLINK_INPUT_CUBIN;
    case Format::ltoir:
      return NVJITLINK_INPUT_LTOIR;
    case Format::fatbin:
      return NVJITLINK_INPUT_FATBIN;
    case Format::object:
      return NVJITLINK_INPUT_OBJECT;
    case Format::archive:
      return NVJITLINK_INPUT_LIBRARY;
    default:
      return NVJITLINK_INPUT_NONE;
  }
}

// nvJitLink passes over finished code without a word, and its kernels would be missing from the result.
bool is_relocatable(const detail::SourceData& input) {
  const auto has = [&](std::string_view section) { return input.content.find(section) != std::string::npos; };
  if (input.format == Format::object || input.format == Format::archive)
    return has("__nv_relfatbin") || !has(".nv_fatbin");
  return input.format != Format::cubin ||
         detail::ImageBytes{Format::cubin, input.content}.read<Elf64_Ehdr>(0).e_type == ET_REL;
}

std::string likely_fault(const detail::SourceData& input, std::string_view log, Version linker) {
  if (log.find("Unsupported .version") != std::string_view::npos) {
    return format(
        "it is too new for nvJitLink {}. Compile it with this toolkit, or point KILN_CUDA_HOME at a newer one",
        linker.text());
  }
  const bool shown = input.format == Format::cubin || input.format == Format::ptx;
  return shown ? "it is for " + detail::describe_image(input.content, input.format).arch
               : "it may be for another target";
}

}  // namespace

Linker::Linker(const detail::Toolkit& toolkit, Version nvrtc)
    : identity_{detail::nvjitlink_identity(toolkit)}, api_{std::make_unique<Api>(toolkit, nvrtc)} {}

Linker::~Linker() = default;

Version Linker::version() const noexcept { return api_->version; }

detail::Reply Linker::link(const detail::Task& task) const {
  const Api& api = *api_;
  const detail::Recipe& recipe = task.recipe;
  const std::string arch = "-arch=" + recipe.arch;
  std::vector<const char*> flags{arch.c_str(), "-no-cache"};
  if (recipe.emit == Format::ptx) flags.push_back("-ptx");
  for (const std::string& flag : recipe.flags) flags.push_back(flag.c_str());

  const off_t start = end_of_output();
  nvJitLinkHandle handle = nullptr;
  const nvJitLinkResult created = api.Create(&handle, static_cast<std::uint32_t>(flags.size()), flags.data());
  const std::unique_ptr<nvJitLinkHandle, decltype(api.Destroy)> owner{handle != nullptr ? &handle : nullptr,
                                                                      api.Destroy};
  // Some errors, a symbol that is defined twice among them, are printed and otherwise pass for success.
  const auto errors = [&] {
    const std::string logged = as_text(fetch(handle, api.GetErrorLogSize, api.GetErrorLog));
    const std::string printed = output_since(start);
    return detail::demangle_text(logged.find(printed) == std::string::npos ? printed + logged : logged);
  };
  if (created != NVJITLINK_SUCCESS) {
    throw ArgumentError{
        format("nvJitLink {} refused the options {}: {}", api.version.text(), detail::join(flags, " "), errors())};
  }

  detail::Reply reply{.status = detail::Reply::Status::rejected, .tool_build = identity_, .watched = true};
  for (const detail::SourceData& input : task.inputs) {
    if (!is_relocatable(input)) {
      reply.body = format("error: {} is not relocatable; compile it with rdc, or with nvcc's -dc\n", input.name);
      return reply;
    }
    // PTX must come with its terminator.
    const std::size_t size = input.content.size() + (input.format == Format::ptx ? 1 : 0);
    if (api.AddData(handle, input_type(input.format), input.content.data(), size, input.name.c_str()) !=
        NVJITLINK_SUCCESS) {
      const std::string log = errors();
      reply.body = format("error: cannot link the {} {} for {}; {}\n{}", to_string(input.format), input.name,
                          recipe.arch, likely_fault(input, log, api.version), log);
      return reply;
    }
  }

  const nvJitLinkResult completed = api.Complete(handle);
  std::string log = errors();
  std::string image;
  if (completed == NVJITLINK_SUCCESS &&
      std::ranges::count(detail::parse_diagnostics(log), Severity::error, &Diagnostic::severity) == 0) {
    image = recipe.emit == Format::ptx ? as_text(fetch(handle, api.GetLinkedPtxSize, api.GetLinkedPtx))
                                       : fetch(handle, api.GetLinkedCubinSize, api.GetLinkedCubin);
  }
  if (image.empty()) {
    reply.body = log.empty() ? format("error: nvJitLink failed with status {}\n", static_cast<int>(completed)) : log;
    return reply;
  }
  detail::ArtifactData artifact = detail::describe_image(std::move(image), recipe.emit);
  artifact.backend = Backend::nvjitlink;
  artifact.arch = recipe.arch;
  artifact.log = log + detail::demangle_text(as_text(fetch(handle, api.GetInfoLogSize, api.GetInfoLog)));
  reply.status = detail::Reply::Status::done;
  reply.body = cache::encode(artifact);
  return reply;
}

}  // namespace kiln::worker
