#include "kiln/kernel.hpp"

#include <utility>

#include "kiln/error.hpp"
#include "lib/launch/kernel/kernel_state.hpp"
#include "lib/launch/kernel/launch_checks.hpp"
#include "lib/launch/kernel/signature.hpp"

namespace kiln {
namespace detail {
namespace {

CUkernel find_kernel(const ModuleState& code, const Symbol& symbol) {
  CUkernel handle = nullptr;
  code.check_loaded(driver().library_kernel(&handle, code.library(), lowered_among(code.kernels(), symbol).c_str()),
                    "kernel", symbol.name);
  return handle;
}

// The driver tells the number of parameters only by refusing the index after the last. compute-sanitizer reports that
// as the program's error, so it is not asked where the image says that the parameters end.
std::vector<std::size_t> read_parameter_sizes(const ModuleState& code, CUkernel handle, const Symbol& symbol) {
  const std::optional<std::size_t> end = code.parameter_bytes(symbol);
  std::vector<std::size_t> sizes;
  for (std::size_t offset = 0, size = 0; offset + size != end; sizes.push_back(size)) {
    const CUresult status = driver().kernel_parameter(handle, sizes.size(), &offset, &size);
    if (status == CUDA_ERROR_INVALID_VALUE) break;
    check(status, "read the parameters of kernel \"{}\"", symbol.name);
  }
  return sizes;
}

}  // namespace

KernelState::KernelState(std::shared_ptr<const ModuleState> module, const Symbol& symbol)
    : module_{std::move(module)}, symbol_{symbol} {
  const ContextScope scope;
  const OutsideCapture outside;
  const ModuleState& code = module_->for_device(scope);
  handle_ = find_kernel(code, symbol);
  bind(scope);
  parameter_sizes_ = read_parameter_sizes(code, handle_, symbol);
}

KernelState::BindingList::~BindingList() {
  for (Binding* bound = first; bound != nullptr;) delete std::exchange(bound, bound->next);
}

Binding& KernelState::bind(const ContextScope& scope) const {
  const OutsideCapture outside;
  CUfunction function = nullptr;
  const ModuleState& code = module_->for_device(scope);
  const CUkernel handle = find_kernel(code, symbol_);
  code.check_loaded(driver().kernel_function(&function, handle), "kernel", symbol_.name);
  if (handle != handle_ && read_parameter_sizes(code, handle, symbol_) != parameter_sizes_) {
    throw ArgumentError{
        format("kernel \"{}\" has other parameters when compiled for {}", symbol_.name, code.artifact().arch())};
  }
  // Two threads may both add a binding for one context. Either serves, since they hold the same function.
  auto* const bound = new Binding{.context_id = scope.id(), .function = function, .next = bindings_.first};
  while (!bindings_.first.compare_exchange_weak(bound->next, bound)) {
  }
  return *bound;
}

const std::optional<FixedShape>& KernelState::fixed_shape(const ContextScope& scope) const {
  Binding& bound = binding(scope);
  std::call_once(bound.shape_read, [&] { bound.shape = module_->for_device(scope).fixed_shape(symbol_); });
  return bound.shape;
}

}  // namespace detail

Kernel::Kernel(std::shared_ptr<const detail::KernelState> state) noexcept : state_{std::move(state)} {}

const std::string& Kernel::name() const noexcept { return state_->symbol().name; }
const std::string& Kernel::lowered_name() const noexcept { return state_->symbol().lowered; }
std::span<const std::size_t> Kernel::parameter_sizes() const noexcept { return state_->parameter_sizes(); }
CUkern_st* Kernel::native() const noexcept { return state_->handle(); }
CUfunc_st* Kernel::native_function() const { return state_->binding(detail::ContextScope{}).function; }

void Kernel::check_signature(const std::type_info& signature, std::span<const std::size_t> sizes) const {
  std::optional<std::string> mismatch;
  if (detail::signature_is_canonical(state_->symbol())) {
    mismatch = detail::signature_mismatch(name(), signature, *detail::parameter_types(name()));
  }
  // Classes of one name can still differ between host and device.
  if (!mismatch) mismatch = detail::size_mismatch(name(), sizes, parameter_sizes());
  if (mismatch) throw ArgumentError{*mismatch};
}

}  // namespace kiln
