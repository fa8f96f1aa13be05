#pragma once

#include <exception>

#include "lib/python/binding/interpreter.hpp"

namespace kiln::python {

/// Sets the Python exception that a bound function would raise for `thrown`, and returns null.
PyObject* raise_in_python(const std::exception_ptr& thrown) noexcept;

// Each adds one file's classes and functions to the module.
void bind_algorithms(nb::module_& module);
void bind_cache(nb::module_& module);
void bind_engine(nb::module_& module);
void bind_errors();
void bind_kernel(nb::module_& module);
void bind_mailbox(nb::module_& module);
void bind_program(nb::module_& module);
void bind_sources(nb::module_& module);
void bind_tune(nb::module_& module);
void bind_watch(nb::module_& module);

}  // namespace kiln::python
