#include "kiln/module.hpp"

#include <optional>
#include <span>

#include "kiln/error.hpp"
#include "lib/image/names.hpp"
#include "lib/launch/driver/context.hpp"
#include "lib/launch/kernel/kernel_state.hpp"
#include "lib/launch/kernel/module_state.hpp"

namespace kiln {
namespace detail {
namespace {

struct GlobalPlace {
  CUresult status = CUDA_SUCCESS;
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

/// In the current context.
GlobalPlace locate(const ModuleState& module, const Symbol& variable) {
  // The first call also loads the code into the context, without which managed variables are not registered.
  GlobalPlace global;
  global.status = driver().library_global(&global.address, &global.bytes, module.library(), variable.lowered.c_str());
  GlobalPlace managed;
  managed.status =
      driver().library_managed(&managed.address, &managed.bytes, module.library(), variable.lowered.c_str());
  return managed.status == CUDA_SUCCESS ? managed : global;
}

/// The driver cannot list a fatbin's variables, so the name is mangled and tried.
Symbol resolve_in_fatbin(const ModuleState& module, std::string_view name) {
  const std::string lowered = mangle_variable(name).value_or(std::string{name});
  Symbol variable{demangle(lowered), lowered};
  if (locate(module, variable).status == CUDA_ERROR_NOT_FOUND) {
    throw NameError{
        format("no variable is named \"{}\" in the fatbin; give all its namespaces, or its lowered name", name), {}};
  }
  return variable;
}

}  // namespace

void* Global::address(StreamRef stream) const {
  const ContextScope scope{stream};
  const ModuleState& code = module->for_device(scope);
  const GlobalPlace location = locate(code, {symbol.name, lowered_among(code.artifact().variables(), symbol)});
  code.check_loaded(location.status, "variable", symbol.name);
  if (size != 0 && location.bytes != size * element_size) {
    throw ArgumentError{
        format("variable \"{}\" has another size when compiled for {}", symbol.name, code.artifact().arch())};
  }
  return reinterpret_cast<void*>(location.address);
}

void* Global::whole(StreamRef stream, std::size_t count) const {
  if (count != size) {
    throw ArgumentError{format("variable \"{}\" is {} bytes, but the host's side is {} ({} of {} bytes)", symbol.name,
                               size * element_size, count * element_size, count, element_size)};
  }
  return address(stream);
}

}  // namespace detail

Module::Module(const Artifact& artifact) : state_{std::make_shared<detail::ModuleState>(artifact)} {}

Module::Module(std::shared_ptr<const detail::ModuleState> state) noexcept : state_{std::move(state)} {}

const Artifact& Module::artifact() const noexcept { return state_->artifact(); }
const std::vector<Symbol>& Module::kernels() const noexcept { return state_->kernels(); }
CUlib_st* Module::native() const noexcept { return state_->library(); }

Kernel Module::kernel(std::string_view name) const {
  return Kernel{
      std::make_shared<detail::KernelState>(state_, detail::resolve_symbol(artifact(), kernels(), name, "kernel"))};
}

detail::Global Module::global(std::string_view name, std::size_t element_size) const {
  const detail::ContextScope scope;
  const Symbol variable = detail::is_ready_fatbin(artifact())
                              ? detail::resolve_in_fatbin(*state_, name)
                              : detail::resolve_symbol(artifact(), artifact().variables(), name, "variable");
  const detail::ModuleState& code = state_->for_device(scope);
  const detail::GlobalPlace location =
      detail::locate(code, {variable.name, detail::lowered_among(code.artifact().variables(), variable)});
  code.check_loaded(location.status, "variable", variable.name);
  if (location.bytes % element_size != 0) {
    throw ArgumentError{detail::format("variable \"{}\" is {} bytes, which is no multiple of the host type's {}",
                                       variable.name, location.bytes, element_size)};
  }
  return {state_, variable, element_size, location.bytes / element_size};
}

}  // namespace kiln
