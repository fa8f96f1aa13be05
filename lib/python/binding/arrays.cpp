#include "lib/python/binding/arrays.hpp"

#include <algorithm>
#include <charconv>
#include <span>
#include <unordered_map>

#include "lib/python/binding/casters.hpp"

namespace kiln::python {

/// How the objects of one class are read.
struct Protocol {
  enum class Kind { interface_or_none, exchange_api, cupy, capsule };

  Kind kind = Kind::interface_or_none;
  const dlpack::ExchangeApi* api = nullptr;
  /// Without `api`: the library's function from a device to its current stream, and that stream's attribute.
  nb::object stream_of{};
  nb::handle handle_of{};
  nb::object type{};  // So that no other class gets its address.
};

namespace {

using Numbers = std::span<const std::int64_t>;

StreamHandle normalised(StreamHandle stream) { return stream == 1 ? 0 : stream; }

// The library, if the program has imported it and `type` is its class of arrays or derives from that.
nb::object library_of(nb::handle type, const char* library, const char* array_class) {
  const nb::object module = nb::steal(PyImport_GetModule(nb::str{library}.ptr()));
  PyErr_Clear();
  const nb::object base = module ? find_attribute(module, nb::str{array_class}) : nb::object{};
  const auto as_type = [](nb::handle object) { return reinterpret_cast<PyTypeObject*>(object.ptr()); };
  return base && PyType_Check(base.ptr()) && PyType_IsSubtype(as_type(type), as_type(base)) ? module : nb::object{};
}

const dlpack::ExchangeApi* exchange_api_of(nb::handle type) {
  constexpr const char* name = "dlpack_exchange_api";
  const nb::object capsule = find_attribute(type, nb::str{"__dlpack_c_exchange_api__"});
  if (!capsule || PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  const auto* api = static_cast<const dlpack::ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), name));
  while (api != nullptr && api->major != dlpack::major_version) api = api->previous;
  return api != nullptr && api->view != nullptr ? api : nullptr;
}

Protocol find_protocol(nb::handle type) {
  Protocol protocol{.api = exchange_api_of(type), .type = nb::borrow(type)};
  if (protocol.api != nullptr) {
    protocol.kind = Protocol::Kind::exchange_api;
  } else if (const nb::object cupy = library_of(type, "cupy", "ndarray")) {
    // Either of its protocols takes longer than a whole launch, and DLPack has no structures.
    protocol.kind = nb::hasattr(type, "_c_contiguous") ? Protocol::Kind::cupy : Protocol::Kind::capsule;
    protocol.stream_of = cupy.attr("cuda").attr("get_current_stream");
    protocol.handle_of = intern("ptr");
  } else if (nb::hasattr(type, "__dlpack__") && nb::hasattr(type, "__dlpack_device__")) {
    protocol.kind = Protocol::Kind::capsule;
    if (const nb::object torch = library_of(type, "torch", "Tensor")) {
      protocol.stream_of = torch.attr("cuda").attr("current_stream");
      protocol.handle_of = intern("cuda_stream");
    }
  }
  return protocol;
}

const Protocol& protocol_of(nb::handle value) {
  static auto* const known = new std::unordered_map<PyObject*, Protocol>;
  static const Protocol* last = nullptr;
  const nb::handle type = value.type();
  if (last != nullptr && last->type.is(type)) return *last;
  const auto found = known->find(type.ptr());
  if (found != known->end()) return *(last = &found->second);
  Protocol protocol = find_protocol(type);
  // A program may make a class for each array that it wraps, and those must not all be kept.
  if (known->size() >= 256 && protocol.api == nullptr && !protocol.stream_of) {
    static const Protocol capsule{.kind = Protocol::Kind::capsule}, other;
    return protocol.kind == Protocol::Kind::capsule ? capsule : other;
  }
  return known->try_emplace(type.ptr(), std::move(protocol)).first->second;
}

// `strides` is empty for C's order, and otherwise counts in units of `unit` bytes.
void set_layout(Array& array, Numbers shape, Numbers strides, std::int64_t unit) {
  if (!strides.empty() && strides.size() != shape.size()) throw Fault{"has strides that do not suit its shape"};
  array.dimensions = shape.size();
  array.count = 1;
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (shape[i] < 0) throw Fault{"has a negative extent in its shape"};
    const auto packed = static_cast<std::int64_t>(array.count * array.item_size);
    const std::int64_t stride = strides.empty() || shape[i] == 1 ? packed : strides[i] * unit;
    array.contiguous &= stride == packed;
    array.count *= static_cast<std::size_t>(shape[i]);
    if (i >= Array::most_dimensions) continue;
    array.shape[i] = shape[i];
    array.strides[i] = stride;
  }
  array.contiguous |= array.count == 0;
  // PyTorch's fake and distributed tensors are such, and a kernel's fault would end all work on the GPU.
  if (array.address == nullptr && array.count != 0) throw Fault{"has elements, but no memory that holds them"};
}

void set_place(Array& array, std::int32_t device_type, std::int32_t device, Array::Place if_reachable) {
  const bool reachable =
      device_type == dlpack::cuda || device_type == dlpack::cuda_host || device_type == dlpack::cuda_managed;
  array.place = reachable ? if_reachable : Array::Place::host;
  array.device = device_type == dlpack::cuda ? device : -1;
}

void read_tensor(const dlpack::dltensor& tensor, Array& array) {
  set_place(array, tensor.device.device_type, tensor.device.device_id, Array::Place::gpu);
  array.address = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  array.item_size = (std::size_t{tensor.dtype.bits} * tensor.dtype.lanes + 7) / 8;
  if (tensor.dtype.lanes == 1 && tensor.dtype.bits % 8 == 0) {
    array.element = element_with(dlpack::Code{tensor.dtype.code}, array.item_size);
  }
  const auto dimensions = static_cast<std::size_t>(tensor.ndim);
  set_layout(array, {tensor.shape, dimensions}, {tensor.strides, tensor.strides != nullptr ? dimensions : 0},
             static_cast<std::int64_t>(array.item_size));
}

void read_exchanged(nb::handle value, Array& array) {
  dlpack::dltensor tensor;
  if (enter(array.protocol->api->view, value.ptr(), &tensor) != 0) throw nb::python_error{};
  read_tensor(tensor, array);
  if (array.element == nullptr || array.element->code != dlpack::Code::Complex) return;
  // PyTorch hands such a tensor over as it is stored.
  static const nb::handle is_conj = intern("is_conj");
  if (const nb::object ask = find_attribute(value, is_conj); ask && call(ask).is(Py_True)) {
    throw Fault{"is conjugated only in name; pass its resolve_conj()"};
  }
}

void read_cupy(nb::handle value, Detail wanted, Array& array) {
  static Field data{"data"}, ptr{"ptr"}, device{"device_id"}, dtype{"dtype"}, size{"size"}, contiguous{"_c_contiguous"};
  // A launch has few dtypes, and each is nearly always the same object as before.
  struct KnownDtype {
    nb::object dtype;
    const Element* element;
    std::size_t size;
  };
  static auto* const known = new std::vector<KnownDtype>;
  const nb::object type = dtype.of(value);
  auto found = std::ranges::find(*known, type.ptr(), [](const KnownDtype& one) { return one.dtype.ptr(); });
  if (found == known->end()) {
    KnownDtype fresh{type, element_of_dtype(type), nb::cast<std::size_t>(type.attr("itemsize"))};
    if (known->size() == 32) known->clear();
    found = known->insert(known->end(), std::move(fresh));
  }
  array.element = found->element;
  array.item_size = found->size;

  const nb::object memory = data.of(value);
  array.place = Array::Place::gpu;
  array.address = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(ptr.of(memory)));
  array.device = nb::cast<int>(device.of(memory));
  if (wanted == Detail::layout) {
    return set_layout(array, nb::cast<std::vector<std::int64_t>>(value.attr("shape")),
                      nb::cast<std::vector<std::int64_t>>(value.attr("strides")), 1);
  }
  array.count = nb::cast<std::size_t>(size.of(value));
  array.contiguous = contiguous.of(value).is(Py_True);
}

void read_interface(nb::handle interface, Array& array) {
  const auto entry = [&]<class T>(const char* name, T otherwise, bool needed = false) {
    const nb::handle value = PyDict_Check(interface.ptr()) ? PyDict_GetItemString(interface.ptr(), name) : nullptr;
    if (value && !value.is_none() ? nb::try_cast(value, otherwise) : !needed) return otherwise;
    throw Fault{std::string{"has no usable \""} + name + "\" in its __cuda_array_interface__"};
  };
  if (entry("mask", nb::object{})) throw Fault{"has a mask, which a kernel would not see"};
  const nb::tuple data = entry("data", nb::tuple{}, true);
  std::uintptr_t address = 0;
  if (data.size() != 2 || !nb::try_cast(data[0], address) || !nb::try_cast(data[1], array.read_only)) {
    throw Fault{"has no usable \"data\" in its __cuda_array_interface__"};
  }
  array.place = Array::Place::gpu;
  array.address = reinterpret_cast<void*>(address);

  // As in "<f4": the byte order, the kind and the size.
  const std::string type = entry("typestr", std::string{}, true) + "  ";
  std::from_chars(type.data() + 2, type.data() + type.size(), array.item_size);
  if (type[0] != '>') array.element = element_of_kind(type[1], array.item_size);
  set_layout(array, entry("shape", std::vector<std::int64_t>{}, true), entry("strides", std::vector<std::int64_t>{}),
             1);
  array.stream = entry("stream", std::optional<StreamHandle>{});
}

bool try_interface(nb::handle value, Array& array) {
  static const nb::handle name = intern("__cuda_array_interface__");
  const nb::object interface = find_attribute(value, name);
  if (interface) read_interface(interface, array);
  return interface.is_valid();
}

nb::object ask_for_capsule(nb::handle value, std::optional<StreamHandle> stream) {
  const nb::object ask = attribute(value, nb::str{"__dlpack__"});
  nb::dict keywords;
  if (stream) keywords["stream"] = *stream == 0 ? 1 : *stream;
  // JAX would take DLPack's -1 for a handle. To the others, no stream means the default one, which spoils a capture.
  if (!stream && !class_name(value).starts_with("jaxlib.")) keywords["stream"] = -1;
  keywords["max_version"] = nb::make_tuple(dlpack::major_version, 1);
  try {
    return call_with_keywords(ask, keywords);
  } catch (const nb::python_error& error) {
    // It is older than DLPack 1.0.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  nb::del(keywords["max_version"]);
  return call_with_keywords(ask, keywords);
}

}  // namespace

void read_array(nb::handle value, Detail wanted, Array& array) {
  if (PyLong_CheckExact(value.ptr()) || PyFloat_CheckExact(value.ptr()) || value.is_none()) return;
  array.protocol = &protocol_of(value);
  switch (array.protocol->kind) {
    case Protocol::Kind::exchange_api:
      return read_exchanged(value, array);
    case Protocol::Kind::cupy:
      return read_cupy(value, wanted, array);
    case Protocol::Kind::capsule: {
      static const nb::handle name = intern("__dlpack_device__");
      const nb::object where = call(attribute(value, name));
      // JAX's type of device is an enumerator, which derives from `int`.
      std::vector<std::int32_t> numbers;
      if (!nb::try_cast(where, numbers) || numbers.size() != 2) throw Fault{"has no usable __dlpack_device__"};
      return set_place(array, numbers[0], numbers[1], Array::Place::unexported);
    }
    case Protocol::Kind::interface_or_none:
      try_interface(value, array);
  }
}

void export_array(nb::handle value, std::optional<StreamHandle> stream, Array& array) {
  try {
    array.capsule = ask_for_capsule(value, stream);
  } catch (const nb::python_error& error) {
    // DLPack cannot describe every array.
    if (error.matches(PyExc_BufferError) && try_interface(value, array)) return;
    throw;
  }
  // The capsule keeps its name, and so frees the tensor when it goes.
  PyObject* const capsule = array.capsule.ptr();
  if (PyCapsule_IsValid(capsule, "dltensor") != 0) {
    return read_tensor(*static_cast<const dlpack::dltensor*>(PyCapsule_GetPointer(capsule, "dltensor")), array);
  }
  const auto* const held =
      static_cast<const dlpack::VersionedTensor*>(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
  PyErr_Clear();
  if (held == nullptr || held->major != dlpack::major_version) throw Fault{"gave no tensor of DLPack 1"};
  array.read_only = (held->flags & dlpack::read_only_flag) != 0;
  read_tensor(held->tensor, array);
}

std::optional<StreamHandle> current_stream(const Array& array) {
  if (array.stream) return normalised(*array.stream);
  const Protocol& protocol = *array.protocol;
  if (array.device < 0) return std::nullopt;
  if (protocol.stream_of) {
    return normalised(nb::cast<StreamHandle>(attribute(call(protocol.stream_of, array.device), protocol.handle_of)));
  }
  if (protocol.api == nullptr) return std::nullopt;
  void* stream = nullptr;
  if (enter(protocol.api->current_stream, dlpack::cuda, array.device, &stream) != 0) throw nb::python_error{};
  return normalised(reinterpret_cast<StreamHandle>(stream));
}

StreamHandle stream_handle(nb::handle stream) {
  static const nb::handle name = intern("__cuda_stream__");
  nb::object number = nb::borrow(stream);
  if (const nb::object ask = PyLong_Check(stream.ptr()) ? nb::object{} : find_attribute(stream, name)) {
    // The protocol's version, and the handle.
    const nb::object answer = call(ask);
    if (nb::isinstance<nb::tuple>(answer) && nb::len(answer) == 2 && nb::int_{0}.equal(answer[0])) number = answer[1];
  }
  StreamHandle handle = 0;
  if (PyLong_Check(number.ptr()) && !PyBool_Check(number.ptr()) && nb::try_cast(number, handle)) {
    // The driver would read memory at that address. PyTorch's `stream_id` is such a number.
    if (handle > 2 && handle < 4096) throw ArgumentError{std::to_string(handle) + " is not the handle of a stream"};
    return normalised(handle);
  }
  throw type_error("a stream is an object with __cuda_stream__, or its handle as an int, and not " +
                   class_name(stream));
}

}  // namespace kiln::python
