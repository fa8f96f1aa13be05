#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/artifact.hpp"
#include "kiln/detail/native.hpp"
#include "lib/image/fixed_shape.hpp"
#include "lib/image/parameter_bytes.hpp"
#include "lib/launch/driver/context.hpp"

namespace kiln::detail {

/// Whether it is a fatbin that came without a list of its symbols.
inline bool is_ready_fatbin(const Artifact& artifact) {
  return artifact.format() == Format::fatbin && artifact.backend() != Backend::nvfatbin;
}

void unload_library(CUlib_st* library, CUctx_st* context) noexcept;

/// How to get the same code for GPUs of another target.
struct Retarget {
  std::string made_for{};               ///< The target that the artifact was asked for with.
  std::function<Artifact()> compile{};  ///< For the current device.
};

/// A loaded artifact, shared by a Module's copies, kernels and variables.
class ModuleState {
 public:
  explicit ModuleState(const Artifact& artifact, Retarget retarget = {});

  /// This module, or its sibling for the target of the scope's device, which is compiled at first need.
  const ModuleState& for_device(const ContextScope& scope) const;

  const Artifact& artifact() const noexcept { return artifact_; }
  CUlibrary library() const noexcept { return library_.get(); }
  const std::vector<Symbol>& kernels() const noexcept {
    return artifact_.format() == Format::fatbin ? fatbin_kernels_ : artifact_.kernels();
  }

  /// Reads the image. Nothing for a fatbin, whose code is compressed.
  std::optional<FixedShape> fixed_shape(const Symbol& kernel) const;
  /// Where the kernel's last parameter ends, which only a cubin tells.
  std::optional<std::size_t> parameter_bytes(const Symbol& kernel) const;

  /// The driver loads lazily, so any call that needs the code may be the one to find that it does not suit the GPU.
  /// This adds the target, the remedy and the PTX compiler's log to the error.
  void check_loaded(CUresult status, std::string_view kind, std::string_view name) const;

 private:
  void list_fatbin_kernels();

  Artifact artifact_;
  std::vector<Symbol> fatbin_kernels_;
  ParameterBytes parameter_bytes_;
  // The driver may use these for as long as the library is loaded.
  std::string patched_;
  std::string jit_log_;
  std::array<CUjit_option, 2> jit_options_{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> jit_values_{};
  Owned<CUlib_st, unload_library> library_;

  Retarget retarget_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::unique_ptr<const ModuleState>> siblings_;
};

/// `symbol` among a sibling's, where the lowered name of something in an unnamed namespace may differ.
const std::string& lowered_among(std::span<const Symbol> symbols, const Symbol& symbol);

}  // namespace kiln::detail
