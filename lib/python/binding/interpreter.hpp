#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>

#include <array>
#include <utility>

// Leaving the interpreter and entering it again. No thread of kiln's own ever does: see mailbox.hpp.
namespace kiln::python {

namespace nb = nanobind;

[[noreturn]] void sleep_for_good() noexcept;

/// Calls a function of Python's C interface that may take the GIL. Before 3.14, Python unwinds a daemon thread that
/// does so while the interpreter exits, which would abort the process in the first destructor.
template <class Function, class... Arguments>
auto enter(Function function, Arguments... arguments) {
  try {
    return function(arguments...);
  } catch (abi::__forced_unwind&) {
    sleep_for_good();
  }
}

/// Takes a new reference, or throws the exception that is set.
nb::object checked(PyObject* result);
/// An interned string that is never freed.
nb::handle intern(const char* text);
/// Both throw what Python raises, but `find_attribute` returns a null object for a missing attribute.
nb::object attribute(nb::handle object, nb::handle name);
nb::object find_attribute(nb::handle object, nb::handle name);
/// Reads one attribute of many objects. For a field of an extension type, it skips the search that Python repeats.
class Field {
 public:
  explicit Field(const char* name) : name_{intern(name)} {}

  /// Throws what Python raises.
  nb::object of(nb::handle object) {
    if (Py_TYPE(object.ptr()) != type_) [[unlikely]] {
      learn(object.type());
    }
    if (definition_ == nullptr) return attribute(object, name_);
    return checked(enter(definition_->get, object.ptr(), definition_->closure));
  }

 private:
  void learn(nb::handle type);

  nb::handle name_;
  PyTypeObject* type_ = nullptr;
  const PyGetSetDef* definition_ = nullptr;
};

/// A name in a module, which is imported if need be.
nb::object imported(const char* module, const char* name);

nb::object call_with_keywords(nb::handle function, const nb::dict& keywords);

template <class... Arguments>
nb::object call(nb::handle function, Arguments&&... arguments) {
  const std::array<nb::object, sizeof...(Arguments)> objects{nb::cast(std::forward<Arguments>(arguments))...};
  std::array<PyObject*, sizeof...(Arguments)> pointers{};
  for (std::size_t i = 0; i != objects.size(); ++i) pointers[i] = objects[i].ptr();
  return checked(enter(PyObject_Vectorcall, function.ptr(), pointers.data(), pointers.size(), nullptr));
}

/// The calling thread's state while it is inside an Unlocked, and otherwise null.
inline thread_local PyThreadState* released_state = nullptr;

/// Lets other threads run Python while it exists.
class Unlocked {
 public:
  Unlocked() noexcept { released_state = PyEval_SaveThread(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { enter(PyEval_RestoreThread, std::exchange(released_state, nullptr)); }
};

/// Takes the GIL back, if the thread is inside an Unlocked. `PyGILState_Ensure` would crash once Python has ended.
class Locked {
 public:
  Locked() noexcept : was_released_{released_state != nullptr} {
    if (was_released_) enter(PyEval_RestoreThread, std::exchange(released_state, nullptr));
  }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() {
    if (was_released_) released_state = PyEval_SaveThread();
  }

 private:
  bool was_released_;
};

}  // namespace kiln::python
