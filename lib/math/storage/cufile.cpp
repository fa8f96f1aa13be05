#include "lib/math/storage/cufile.hpp"

#include <unistd.h>

namespace kiln::storage::detail {
namespace {

using kiln::detail::DynamicLibrary;

std::string cufile_status_text(CUfileOpError status) {
  return kiln::detail::format("cuFile reports \"{}\" (status {}); cufile.log may say more",
                              cufileop_status_error(status), static_cast<int>(status));
}

DynamicLibrary start_cufile() {
  const DynamicLibrary library = kiln::detail::load_vendor_library("cuFile", "libcufile.so.0");
  // cuFile 1.15 would spin for ever.
  if (access("/proc/modules", R_OK) != 0)
    throw UnavailableError{"cuFile cannot start, as /proc/modules cannot be read"};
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
