#include "lib/python/binding/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kiln/error.hpp"
#include "lib/python/binding/casters.hpp"

namespace kiln::python {
namespace {

// The default stream cannot be captured, and to ask it is an error while another is.
bool is_captured(StreamHandle stream) { return stream != 0 && stream_ref(stream).is_capturing(); }

}  // namespace

StreamRef stream_ref(StreamHandle stream) { return reinterpret_cast<CUstream_st*>(stream); }

void Callee::refuse(std::size_t index, const std::string& fault) const {
  throw ArgumentError{argument_name(index) + " " + fault};
}

template <class Step>
void Arguments::blaming(std::size_t index, Step step) {
  try {
    step();
  } catch (const Fault& fault) {
    callee_.refuse(index, fault.text);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    const std::string text = text_of(error);
    callee_.refuse(index, "cannot be read as an array: " + text.substr(0, text.find('\n')));
  }
}

Arguments::Arguments(const Callee& callee, Values values, nb::handle stream, Detail wanted)
    : callee_{callee}, values_{values}, arrays_(values.size()), was_given_{!stream.is_none()} {
  if (was_given_) stream_ = stream_handle(stream);
  for (std::size_t i = 0; i < size(); ++i) blaming(i, [&] { read_array(value(i), wanted, arrays_[i]); });
  for (std::size_t i = 0; i < size(); ++i) {
    if (arrays_[i].place != Array::Place::unexported) continue;
    choose_stream();
    // A capture may not wait for work outside it.
    const auto waiter = is_captured(*stream_) ? std::nullopt : stream_;
    blaming(i, [&] { export_array(value(i), waiter, arrays_[i]); });
    if (arrays_[i].stream) note_stream(arrays_[i]);
  }
}

void Arguments::note_stream(const Array& array) {
  const std::optional<StreamHandle> stream = current_stream(array);
  if (!stream || stream == stream_ || std::ranges::find(others_, *stream) != others_.end()) return;
  if (stream_) others_.push_back(*stream);
  if (!stream_) stream_ = stream;
}

void Arguments::choose_stream() {
  if (std::exchange(is_chosen_, true)) return;
  const Array* last = nullptr;
  for (const Array& array : arrays_) {
    if (array.place == Array::Place::none || array.place == Array::Place::host) continue;
    const bool is_alike = last != nullptr && last->protocol == array.protocol && last->device == array.device &&
                          last->stream == array.stream;
    if (!is_alike) note_stream(array);
    last = &array;
  }
  if (!stream_) stream_ = 0;
  if (was_given_) return;
  // Inside one library's capture, another library's array must not draw the work out of it.
  const auto captured = std::ranges::find_if(others_, is_captured);
  if (captured != others_.end() && !is_captured(*stream_)) std::swap(*captured, *stream_);
}

StreamRef Arguments::before() {
  const StreamRef stream = stream_ref(*stream_);
  const auto has_device = [&](const Array& array) { return array.place == Array::Place::gpu && array.device >= 0; };
  if (Device::count() > 1 && std::ranges::any_of(arrays_, has_device)) {
    const int device = stream.device().ordinal();
    for (std::size_t i = 0; i < size(); ++i) {
      if (!has_device(arrays_[i]) || arrays_[i].device == device) continue;
      callee_.refuse(i, fmt::format("is on GPU {}, but the work would run on GPU {}; copy the array, or make its GPU "
                                    "the current one and use a stream of that GPU",
                                    arrays_[i].device, device));
    }
  }
  if (others_.empty()) return stream;
  // Waiting for a captured stream draws this one into the capture, which it must then join again.
  const bool was_captured = is_captured(*stream_);
  const bool is_drawn_in = !was_captured && std::ranges::any_of(others_, is_captured);
  for (const StreamHandle handle : others_) {
    if ((was_captured || is_drawn_in) && !is_captured(handle)) continue;
    const StreamRef other = stream_ref(handle);
    stream.wait(other);
    if (!was_given_ || is_drawn_in) joining_.push_back(other);
  }
  return stream;
}

}  // namespace kiln::python
