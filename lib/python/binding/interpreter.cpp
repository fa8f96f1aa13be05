#include "lib/python/binding/interpreter.hpp"

#include <unistd.h>

namespace kiln::python {

void sleep_for_good() noexcept {
  for (;;) pause();
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error{};
  return nb::steal(result);
}

nb::handle intern(const char* text) { return checked(PyUnicode_InternFromString(text)).release(); }

nb::object attribute(nb::handle object, nb::handle name) {
  return checked(enter(PyObject_GetAttr, object.ptr(), name.ptr()));
}

nb::object find_attribute(nb::handle object, nb::handle name) {
  PyObject* const found = enter(PyObject_GetAttr, object.ptr(), name.ptr());
  if (found != nullptr || PyErr_ExceptionMatches(PyExc_AttributeError) == 0) return checked(found);
  PyErr_Clear();
  return {};
}

void Field::learn(nb::handle type) {
  auto* const fresh = reinterpret_cast<PyTypeObject*>(type.ptr());
  const nb::object found = fresh->tp_getattro == PyObject_GenericGetAttr ? find_attribute(type, name_) : nb::object{};
  const bool is_field =
      found && Py_IS_TYPE(found.ptr(), &PyGetSetDescr_Type) && PyType_IsSubtype(fresh, PyDescr_TYPE(found.ptr())) != 0;
  const PyGetSetDef* const definition =
      is_field ? reinterpret_cast<PyGetSetDescrObject*>(found.ptr())->d_getset : nullptr;
  // It is kept for good, so that no other class gets its address. Only CuPy's few classes come here.
  type.inc_ref();
  type_ = fresh;
  definition_ = definition != nullptr && definition->get != nullptr ? definition : nullptr;
}

nb::object imported(const char* module, const char* name) {
  return attribute(checked(enter(PyImport_ImportModule, module)), nb::str{name});
}

nb::object call_with_keywords(nb::handle function, const nb::dict& keywords) {
  return checked(enter(PyObject_VectorcallDict, function.ptr(), nullptr, std::size_t{0}, keywords.ptr()));
}

}  // namespace kiln::python
