// Turns kiln's exceptions into those of `kiln._errors`.
#include "kiln/error.hpp"
#include "lib/python/binding/parts.hpp"
#include "lib/python/binding/records.hpp"

namespace kiln::python {
namespace {

void raise_as(const char* name, const Error& error, Fields details = {}, const char* module = "kiln._errors") {
  const nb::object exception = call(imported(module, name), std::string{error.what()});
  for (const auto& [detail, value] : details) exception.attr(detail) = value;
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

void raise_rejection(const char* name, const CompileError& error) {
  raise_as(name, error, {{"log", nb::cast(error.log())}, {"diagnostics", nb::cast(error.diagnostics())}});
}

void translate(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const NameError& error) {
    raise_as("SymbolError", error, {{"candidates", nb::cast(error.candidates())}});
  } catch (const ArgumentError& error) {
    raise_as("ArgumentError", error);
  } catch (const UnavailableError& error) {
    raise_as("UnavailableError", error);
  } catch (const LinkError& error) {
    raise_rejection("LinkError", error);
  } catch (const CompileError& error) {
    raise_rejection("CompileError", error);
  } catch (const WorkerError& error) {
    raise_as("WorkerError", error, {{"cause", nb::cast(error.cause())}});
  } catch (const CancelledError& error) {
    raise_as("CancelledError", error, {}, "concurrent.futures");
  } catch (const CacheError& error) {
    raise_as("CacheError", error);
  } catch (const CacheMissError& error) {
    raise_as("CacheMissError", error, {{"reasons", nb::cast(error.reasons())}});
  } catch (const DriverError& error) {
    raise_as("DriverError", error, {{"status", nb::cast(error.status())}});
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

}  // namespace

PyObject* raise_in_python(const std::exception_ptr& thrown) noexcept {
  // nanobind translates only what a function of its own throws.
  return enter(PyObject_CallNoArgs, nb::cpp_function([&thrown] { std::rethrow_exception(thrown); }).ptr());
}

void bind_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      translate(thrown);
    } catch (nb::python_error& error) {
      error.restore();
    }
  });
}

}  // namespace kiln::python
