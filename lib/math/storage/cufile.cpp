#include "lib/math/storage/cufile.hpp"

#include <unistd.h>

#include <cstdlib>

namespace kiln::storage::detail {
namespace {

using kiln::detail::DynamicLibrary;

std::string cufile_status_text(CUfileOpError status) {
  return kiln::detail::format("cuFile reports \"{}\" (status {}); set CUFILE_LOGFILE_PATH to get its log",
                              cufileop_status_error(status), static_cast<int>(status));
}

DynamicLibrary start_cufile() {
  const DynamicLibrary library = kiln::detail::load_vendor_library("cuFile", "libcufile.so.0");
  // cuFile 1.15 would spin for ever.
  if (access("/proc/modules", R_OK) != 0)
    throw UnavailableError{"cuFile cannot start, as /proc/modules cannot be read"};
  // Left alone, cuFile writes cufile.log into the current folder. Older headers lack this call, as their libraries do.
  constexpr int log_path = 1;
  const auto set = reinterpret_cast<CUfileError_t (*)(int, const char*)>(library.find("cuFileSetParameterString"));
  if (set != nullptr && std::getenv("CUFILE_LOGFILE_PATH") == nullptr) set(log_path, "/dev/null");
  decltype(&cuFileDriverOpen) open_driver = nullptr;
  library.bind(open_driver, "cuFileDriverOpen");
  check_cufile(open_driver().err, "cannot start cuFile");
  return library;
}

}  // namespace

const DynamicLibrary& cufile() {
  static const auto& library = *new auto{start_cufile()};
  return library;
}

void check_cufile(CUfileOpError status, std::string_view operation) {
  kiln::detail::check_status(status, operation, cufile_status_text);
}

}  // namespace kiln::storage::detail
