#include "lib/launch/kernel/module_state.hpp"

#include <algorithm>

#include "kiln/error.hpp"
#include "kiln/profile.hpp"
#include "lib/base/cpp_text.hpp"
#include "lib/image/artifact_data.hpp"
#include "lib/image/names.hpp"
#include "lib/launch/driver/context.hpp"
#include "lib/launch/driver/target.hpp"
#include "lib/launch/kernel/load_advice.hpp"

namespace kiln::detail {
namespace {

Refusal refusal_of(CUresult status, std::string_view log) {
  if (status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION || log.find("Unsupported .version") != std::string_view::npos) {
    return Refusal::ptx_version;
  }
  if (status == CUDA_ERROR_NO_BINARY_FOR_GPU) return Refusal::no_code;
  return status == CUDA_ERROR_INVALID_IMAGE || status == CUDA_ERROR_INVALID_SOURCE ? Refusal::image : Refusal::other;
}

std::string advice_on(const Artifact& artifact, CUresult status, std::string_view log) {
  try {
    return load_advice(ArtifactData::of(artifact), refusal_of(status, log), current_arch(), driver().info.version);
  } catch (const DriverError&) {
    // A lost context may not tell its device, and the first error is the one to report.
    return {};
  }
}

}  // namespace

void unload_library(CUlib_st* library, CUctx_st*) noexcept {
  release(nullptr, [&] { driver().library_unload(library); });
}

ModuleState::ModuleState(const Artifact& artifact, Retarget retarget)
    : artifact_{artifact}, retarget_{std::move(retarget)} {
  const ProfileRange range{"load " + (artifact.kernels().empty() ? "a module" : artifact.kernels().front().name),
                           TraceEvent::Kind::load};
  const Format kind = artifact.format();
  if (kind != Format::cubin && kind != Format::ptx && kind != Format::fatbin) {
    throw ArgumentError{format("cannot load an artifact in {} format: link it first", to_string(kind))};
  }
  if (kind == Format::ptx) {
    constexpr std::size_t log_size = 2048;
    jit_log_.resize(log_size);
    jit_values_ = {jit_log_.data(), reinterpret_cast<void*>(log_size)};
  }
  const bool logged = !jit_log_.empty();

  const ArtifactData& data = ArtifactData::of(artifact);
  if (!data.load_patches.empty()) patched_ = data.image;
  for (const Patch& patch : data.load_patches) patched_.replace(patch.offset, patch.bytes.size(), patch.bytes);
  const std::string& image = patched_.empty() ? data.image : patched_;
  if (kind == Format::cubin) parameter_bytes_ = parameter_bytes_in_cubin(data.image);

  const ContextScope scope;
  const OutsideCapture outside;
  CUlibrary loaded = nullptr;
  check_loaded(driver().library_load(&loaded, image.data(), logged ? jit_options_.data() : nullptr,
                                     logged ? jit_values_.data() : nullptr, logged ? jit_options_.size() : 0, nullptr,
                                     nullptr, 0),
               "code", "");
  library_ = {loaded, nullptr};
  if (kind == Format::fatbin) list_fatbin_kernels();
}

const ModuleState& ModuleState::for_device(const ContextScope& scope) const {
  if (!retarget_.compile) return *this;
  const std::string arch = Device{scope.device()}.arch();
  if (arch == retarget_.made_for) return *this;
  const std::lock_guard lock{mutex_};
  auto& sibling = siblings_[arch];
  if (!sibling) sibling = std::make_unique<ModuleState>(retarget_.compile());
  return *sibling;
}

const std::string& lowered_among(std::span<const Symbol> symbols, const Symbol& symbol) {
  if (std::ranges::find(symbols, symbol) != symbols.end()) return symbol.lowered;
  const auto namesake = std::ranges::find(symbols, symbol.name, &Symbol::name);
  return namesake != symbols.end() ? namesake->lowered : symbol.lowered;
}

std::optional<FixedShape> ModuleState::fixed_shape(const Symbol& kernel) const {
  if (artifact_.format() == Format::fatbin) return std::nullopt;
  const auto read = artifact_.format() == Format::ptx ? fixed_shape_in_ptx : fixed_shape_in_cubin;
  return read(ArtifactData::of(artifact_).image, lowered_among(kernels(), kernel));
}

std::optional<std::size_t> ModuleState::parameter_bytes(const Symbol& kernel) const {
  const auto found = parameter_bytes_.find(lowered_among(kernels(), kernel));
  return found != parameter_bytes_.end() ? std::optional{found->second} : std::nullopt;
}

void ModuleState::check_loaded(CUresult status, std::string_view kind, std::string_view name) const {
  if (status == CUDA_SUCCESS) return;
  const std::string subject = name.empty() ? std::string{kind} : format("{} \"{}\"", kind, name);
  const std::string target = artifact_.arch().empty() ? "" : " for " + artifact_.arch();
  const std::string_view log = trim(jit_log_.c_str());
  const std::string details = format("{}\n{}", advice_on(artifact_, status, log), log);
  throw_driver_error(status, format("load {} from the {}{}", subject, to_string(artifact_.format()), target),
                     trim(details));
}

void ModuleState::list_fatbin_kernels() {
  unsigned count = 0;
  check_loaded(driver().library_kernel_count(&count, library()), "kernels", "");
  if (count == 0) return;
  std::vector<CUkernel> handles(count);
  check_loaded(driver().library_kernels(handles.data(), count, library()), "kernels", "");
  for (const CUkernel handle : handles) {
    const char* lowered = nullptr;
    check(driver().kernel_name(&lowered, handle), "get a kernel's name");
    fatbin_kernels_.push_back({demangle(lowered), lowered});
  }
  sort_symbols(fatbin_kernels_);
}

}  // namespace kiln::detail
