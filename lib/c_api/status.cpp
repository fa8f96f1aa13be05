#include <array>
#include <new>

#include "lib/base/thread_value.hpp"
#include "lib/c_api/boundary.hpp"
#include "lib/c_api/views.hpp"

namespace kiln::c_api {
namespace {

template <class Exception>
bool is(const std::exception& error) {
  return dynamic_cast<const Exception*>(&error) != nullptr;
}

kiln_status status_of(const std::exception& error) {
  if (is<NameError>(error)) return KILN_ERROR_NAME;
  if (is<ArgumentError>(error)) return KILN_ERROR_ARGUMENT;
  if (is<UnavailableError>(error)) return KILN_ERROR_UNAVAILABLE;
  if (is<LinkError>(error)) return KILN_ERROR_LINK;
  if (is<CompileError>(error)) return KILN_ERROR_COMPILE;
  if (is<WorkerError>(error)) return KILN_ERROR_WORKER;
  if (is<CacheMissError>(error)) return KILN_ERROR_CACHE_MISS;
  if (is<CancelledError>(error)) return KILN_ERROR_CANCELLED;
  if (is<DriverError>(error)) return KILN_ERROR_DRIVER;
  return is<std::bad_alloc>(error) ? KILN_ERROR_OUT_OF_MEMORY : KILN_ERROR_OTHER;
}

}  // namespace

struct Failure {
  kiln_status status = KILN_OK;
  std::string message{};
  std::string log{};
  std::vector<Diagnostic> diagnostics{};
  std::vector<std::string> reasons{};
};

namespace {

Failure& last_failure() noexcept { return kiln::detail::thread_value<Failure>(); }

Failure failure_of(const std::exception& error) {
  Failure failure{.status = status_of(error), .message = error.what()};
  if (const auto* compile = dynamic_cast<const CompileError*>(&error)) {
    failure.log = compile->log();
    failure.diagnostics = compile->diagnostics();
  }
  if (const auto* miss = dynamic_cast<const CacheMissError*>(&error)) failure.reasons = miss->reasons();
  return failure;
}

}  // namespace
}  // namespace kiln::c_api

struct kiln_error {
  kiln::c_api::Failure value;
  kiln::c_api::StringList reasons{value.reasons};
};

kiln_status kiln::c_api::status_of_exception() noexcept {
  try {
    try {
      throw;
    } catch (const std::exception& error) {
      last_failure() = failure_of(error);
    }
  } catch (const std::bad_alloc&) {
    last_failure() = {.status = KILN_ERROR_OUT_OF_MEMORY};
  } catch (...) {
    last_failure() = {.status = KILN_ERROR_OTHER};
  }
  return last_failure().status;
}

kiln_status kiln::c_api::with_error(kiln_status status, kiln_error** place) noexcept {
  if (place == nullptr) return status;
  *place = nullptr;
  if (status != KILN_OK) kiln_error_from_last(place);
  return status;
}

using namespace kiln::c_api;

const char* kiln_version() { return kiln::version(); }
const char* kiln_last_error() { return last_failure().message.c_str(); }

const char* kiln_status_name(kiln_status status) {
  constexpr std::array names{"KILN_OK",
                             "KILN_ERROR_ARGUMENT",
                             "KILN_ERROR_NAME",
                             "KILN_ERROR_UNAVAILABLE",
                             "KILN_ERROR_COMPILE",
                             "KILN_ERROR_LINK",
                             "KILN_ERROR_WORKER",
                             "KILN_ERROR_CACHE_MISS",
                             "KILN_ERROR_DRIVER",
                             "KILN_ERROR_OUT_OF_MEMORY",
                             "KILN_ERROR_OTHER",
                             "KILN_ERROR_CANCELLED"};
  const unsigned number = number_of(status);
  return number < names.size() ? names[number] : names[KILN_ERROR_OTHER];
}

kiln_status kiln_error_from_last(kiln_error** last) {
  return create(last, [] { return last_failure(); });
}

kiln_status kiln_error_describe(const kiln_error* error, kiln_error_info* info) {
  return fill(info, "kiln_error_info", [&] {
    const Failure& failure = required(error, "the error")->value;
    return kiln_error_info{.size = 0,
                           .status = failure.status,
                           .message = failure.message.c_str(),
                           .log = failure.log.c_str(),
                           .diagnostic_count = failure.diagnostics.size(),
                           .reasons = error->reasons.view()};
  });
}

kiln_status kiln_error_diagnostic(const kiln_error* error, size_t index, kiln_diagnostic* diagnostic) {
  return fill(diagnostic, "kiln_diagnostic", [&] {
    return diagnostic_view_of(element(required(error, "the error")->value.diagnostics, index, "diagnostic"));
  });
}

void kiln_error_destroy(kiln_error* error) { delete error; }
