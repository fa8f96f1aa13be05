#include "lib/math/blas/call.hpp"

#include "lib/launch/driver/body_memory.hpp"
#include "lib/launch/driver/per_thread.hpp"
#include "lib/launch/memory/workspace.hpp"

namespace kiln::blas {
namespace detail {
namespace {

std::string cublas_status_text(cublasStatus_t status) {
  return format("cuBLAS reports {}: {}", KILN_CUBLAS(cublasGetStatusName)(status),
                KILN_CUBLAS(cublasGetStatusString)(status));
}

cublasHandle_t create_handle() {
  cublasHandle_t handle = nullptr;
  check_status(KILN_CUBLAS(cublasCreate)(&handle), "create a handle", cublas_status_text);
  return handle;
}

struct OwnHandle {
  OwnHandle() {
    // Otherwise the parts of a split sum may be rounded to a 16-bit output's type before they are added.
    check_status(KILN_CUBLAS(cublasSetMathMode)(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
                 "set up a handle", cublas_status_text);
  }

  cublasHandle_t handle = create_handle();
  CUstream stream = nullptr;
  bool has_workspace = false;  // Until the stream is set again.
  cublasPointerMode_t scalars = CUBLAS_POINTER_MODE_HOST;
};

struct LentHandle {
  cublasHandle_t handle = create_handle();
};

}  // namespace

const DynamicLibrary& cublas_lt() {
  static const auto& library =
      *new DynamicLibrary{load_vendor_library("cuBLASLt", format("libcublasLt.so.{}", CUBLAS_VER_MAJOR))};
  return library;
}

Call::Call(StreamRef stream, std::string_view operation, cublasPointerMode_t scalars)
    : stream_{stream}, operation_{operation}, scope_{stream} {
  OwnHandle& own = per_thread<OwnHandle>(scope_);
  handle_ = own.handle;
  if (own.stream != stream.native() || own.has_workspace) {
    run(KILN_CUBLAS(cublasSetStream), stream.native());
    own.stream = stream.native();
    own.has_workspace = false;
  }
  // In a capture cuBLAS would allocate one by a node, which a body cannot hold.
  if (captures_body(stream.native())) [[unlikely]] {
    constexpr std::size_t bytes = std::size_t{32} << 20;  // The most that it takes by itself.
    own.has_workspace = true;
    run(KILN_CUBLAS(cublasSetWorkspace_v2), scratch(bytes), bytes);
  }
  if (own.scalars != scalars) {
    run(KILN_CUBLAS(cublasSetPointerMode), scalars);
    own.scalars = scalars;
  }
}

void* Call::scratch(std::size_t bytes) {
  return bytes == 0 ? nullptr : scratch_.emplace_back(workspace(stream_, bytes)).data();
}

std::string Call::describe(cublasStatus_t status) { return cublas_status_text(status); }

}  // namespace detail

cublasContext* native_handle(StreamRef stream) {
  const ContextScope scope{stream};
  cublasHandle_t handle = per_thread<LentHandle>(scope).handle;
  check_status(KILN_CUBLAS(cublasSetStream)(handle, stream.native()), "native_handle", cublas_status_text);
  return handle;
}

}  // namespace kiln::blas
