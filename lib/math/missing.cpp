// What stands in for every function of a library that this build lacks; see meson.build.
#include "kiln/error.hpp"
#include "lib/base/format.hpp"

namespace {

[[noreturn]] void throw_missing(const char* library, const char* option) {
  throw kiln::UnavailableError{kiln::detail::format(
      "this kiln was built without {}; install its headers, and build kiln with -D{}=enabled", library, option)};
}

}  // namespace

// Not hidden, since an alias takes its target's visibility. The version script keeps them local.
#pragma GCC visibility push(default)
extern "C" {
void missing_cublas() { throw_missing("cuBLAS", "cublas"); }
void missing_cusolver() { throw_missing("cuSOLVER", "cusolver"); }
void missing_cusparse() { throw_missing("cuSPARSE", "cusparse"); }
void missing_cufft() { throw_missing("cuFFT", "cufft"); }
void missing_curand() { throw_missing("cuRAND", "curand"); }
void missing_cudnn() { throw_missing("cuDNN", "cudnn"); }
void missing_npp() { throw_missing("NPP", "npp"); }
void missing_nvjpeg() { throw_missing("nvJPEG", "nvjpeg"); }
void missing_cufile() { throw_missing("cuFile", "cufile"); }
}
#pragma GCC visibility pop
