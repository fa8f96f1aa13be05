#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kiln/stream.hpp"
#include "lib/python/binding/arrays.hpp"

namespace kiln::python {

/// What is being called, as far as messages need to know.
class Callee {
 public:
  /// Such as `kernel "axpy": argument 2 (float*)`.
  virtual std::string argument_name(std::size_t index) const = 0;

  /// Throws ArgumentError. `fault` ends the sentence.
  [[noreturn]] void refuse(std::size_t index, const std::string& fault) const;

 protected:
  ~Callee() = default;
};

/// Objects that someone else keeps alive.
using Values = std::span<PyObject* const>;

inline Values values_in(nb::handle tuple) noexcept {
  return {PySequence_Fast_ITEMS(tuple.ptr()), static_cast<std::size_t>(PyTuple_GET_SIZE(tuple.ptr()))};
}

/// The values of one call, the arrays among them, and the stream that the call's work goes to.
///
/// That stream is the one given, or else the one on which the arrays' libraries now work. It waits for those libraries'
/// other streams. If it was not given, they wait for it in turn, since the caller cannot know which it was.
class Arguments {
 public:
  /// Throws ArgumentError for an array that cannot be read. `callee` and `values` must outlive this.
  Arguments(const Callee& callee, Values values, nb::handle stream, Detail wanted = Detail::extent);

  std::size_t size() const noexcept { return arrays_.size(); }
  nb::handle value(std::size_t index) const noexcept { return values_[index]; }
  const Array& array(std::size_t index) const noexcept { return arrays_[index]; }

  /// Asks the libraries for their streams. Call it, with the GIL, before `queue`.
  void choose_stream();

  /// Calls `work` with the stream, in order with the arrays' other work. It needs no GIL.
  template <class Work>
  void queue(Work work) {
    const StreamRef stream = before();
    work(stream);
    for (const StreamRef other : joining_) other.wait(stream);
  }

 private:
  template <class Step>
  void blaming(std::size_t index, Step step);
  void note_stream(const Array& array);
  StreamRef before();

  const Callee& callee_;
  Values values_;
  std::vector<Array> arrays_;
  std::optional<StreamHandle> stream_;
  bool was_given_;
  bool is_chosen_ = false;
  std::vector<StreamHandle> others_;
  std::vector<StreamRef> joining_;
};

StreamRef stream_ref(StreamHandle stream);

}  // namespace kiln::python
