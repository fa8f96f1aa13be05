// Kernel and LaunchConfig.
#include "lib/python/binding/kernel.hpp"

#include <fmt/format.h>

#include "lib/python/binding/keywords.hpp"
#include "lib/python/binding/mailbox.hpp"
#include "lib/python/binding/parts.hpp"
#include "lib/python/binding/records.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

Dim3 dim3_of(nb::handle extent, const char* name) {
  std::array<long long, 3> sizes{1, 1, 1};
  const bool is_sequence = PyTuple_Check(extent.ptr()) || PyList_Check(extent.ptr());
  const std::size_t count = is_sequence ? nb::len(extent) : 1;
  bool usable = count >= 1 && count <= sizes.size();
  for (std::size_t i = 0; usable && i < count; ++i) {
    const nb::object size = is_sequence ? nb::object{extent[i]} : nb::borrow(extent);
    usable = PyIndex_Check(size.ptr()) != 0 && nb::try_cast(size, sizes[i]);
  }
  if (!usable) Keywords::refuse(name, "an int, or a tuple of up to three", extent);
  return {sizes[0], sizes[1], sizes[2]};
}

using Triple = nb::typed<nb::tuple, unsigned, unsigned, unsigned>;

template <Dim3 LaunchConfig::* field>
Triple triple_of(const LaunchConfig& config) {
  return Triple{nb::make_tuple((config.*field).x, (config.*field).y, (config.*field).z)};
}

void bind_launch_config(nb::module_& module) {
  nb::class_<LaunchConfig>(module, "LaunchConfig", "The shape of a launch. Make it once, and use it for many.")
      .def(
          "__init__",
          [](LaunchConfig* self, nb::handle grid, nb::handle block, std::size_t shared_memory, nb::handle cluster,
             bool cooperative, bool programmatic) {
            new (self) LaunchConfig{dim3_of(grid, "grid"), dim3_of(block, "block"),
                                    shared_memory,         dim3_of(cluster, "cluster"),
                                    cooperative,           programmatic};
          },
          "grid"_a = 1, "block"_a = 1, nb::kw_only(), "shared_memory"_a = 0, "cluster"_a = 1, "cooperative"_a = false,
          "programmatic"_a = false,
          nb::sig("def __init__(self, grid: kiln._options.Extent = 1, block: kiln._options.Extent = 1, *, "
                  "shared_memory: int = 0, cluster: kiln._options.Extent = 1, cooperative: bool = False, "
                  "programmatic: bool = False) -> None"))
      .def_prop_ro("grid", triple_of<&LaunchConfig::grid>, "The grid's size in blocks. An empty one launches nothing.")
      .def_prop_ro("block", triple_of<&LaunchConfig::block>, "A block's size in threads.")
      .def_ro("shared_memory", &LaunchConfig::shared_memory, "Each block's dynamic shared memory, in bytes.")
      .def_prop_ro("cluster", triple_of<&LaunchConfig::cluster>, "A cluster's size in blocks, from sm_90 on.")
      .def_ro("cooperative", &LaunchConfig::cooperative, "All blocks run at once, so that the grid can synchronise.")
      .def_ro("programmatic", &LaunchConfig::programmatic, "The kernel may start before the one ahead has finished.")
      .def("__repr__", [](const LaunchConfig& self) {
        const auto text = [](const Dim3& size) { return fmt::format("({}, {}, {})", size.x, size.y, size.z); };
        return fmt::format("kiln.LaunchConfig({}, {}{}{}{}{})", text(self.grid), text(self.block),
                           self.shared_memory != 0 ? fmt::format(", shared_memory={}", self.shared_memory) : "",
                           self.cluster != Dim3{} ? ", cluster=" + text(self.cluster) : "",
                           self.cooperative ? ", cooperative=True" : "",
                           self.programmatic ? ", programmatic=True" : "");
      });
  module.def("over", over, "count"_a, "block"_a = 256, "shared_memory"_a = 0,
             "A launch with a thread for each of `count` elements. The last block may have threads to spare.");
}

void load_code(KernelCode& code) {
  Kernel kernel = waiting(code.load);
  // Another thread may have been quicker, and be launching it.
  if (!code.loaded) code.loaded = std::move(kernel);
}

void launch(const CheckedKernel& self, const LaunchConfig& config, Values values, nb::handle stream) {
  const std::shared_ptr<KernelCode> code = self.code();
  Arguments arguments{code->signature, values, stream};
  // The last launch's list has the memory that this one needs.
  static auto* const spare = new ArgumentList;
  ArgumentList list = std::move(*spare);
  list.clear();
  code->signature.pack(arguments, list);
  if (!code->loaded) load_code(*code);
  arguments.choose_stream();
  {
    // A launch waits when the GPU's queue is full.
    const Unlocked unlocked;
    arguments.queue([&](StreamRef chosen) { chosen.launch(*code->loaded, config, list); });
  }
  *spare = std::move(list);
}

// The type's slot for a call. It takes the usual forms itself, which spares them the dispatch through `__call__`.
PyObject* call_kernel(PyObject* self, PyObject* positional, PyObject* keywords) try {
  static const nb::handle config_type = nb::type<LaunchConfig>(), stream_name = intern("stream");
  const Values values = values_in(positional);
  const Py_ssize_t named = keywords != nullptr ? PyDict_GET_SIZE(keywords) : 0;
  const nb::handle stream = named == 0 ? Py_None : named == 1 ? PyDict_GetItem(keywords, stream_name.ptr()) : nullptr;
  if (!stream || values.empty() || !config_type.is(nb::handle{values[0]}.type()) || !nb::inst_ready(values[0]) ||
      !nb::inst_ready(self)) {
    return enter(PyObject_Call, attribute(self, nb::str{"__call__"}).ptr(), positional, keywords);
  }
  launch(*nb::inst_ptr<CheckedKernel>(self), *nb::inst_ptr<LaunchConfig>(values[0]), values.subspan(1), stream);
  return nb::none().release().ptr();
} catch (...) {
  return raise_in_python(std::current_exception());
}

nb::list packed(const CheckedKernel& self, const nb::args& values) {
  const std::shared_ptr<KernelCode> code = self.code();
  ArgumentList list;
  code->signature.pack({code->signature, values_in(values), nb::none()}, list);
  nb::list bytes;
  for (std::size_t i = 0; i < list.size(); ++i) bytes.append(nb::bytes{list.native()[i], list.sizes()[i]});
  return bytes;
}

}  // namespace

std::shared_ptr<KernelCode> code_of(const Program& program, const std::string& name) {
  return std::make_shared<KernelCode>(name, waiting([&] { return program.describe(name); }),
                                      [program, name] { return program.kernel(name); });
}

std::string name_expression(const std::string& name, const nb::args& template_arguments) {
  if (template_arguments.size() == 0) return name;
  std::string texts;
  for (const nb::handle argument : template_arguments) texts += (texts.empty() ? "" : ",") + source_text(argument);
  return detail::template_id(name, {texts});
}

void bind_kernel(nb::module_& module) {
  bind_launch_config(module);
  nb::class_<CheckedKernel>(module, "Kernel",
                            "A compiled kernel. Get one from `Program.kernel`, and call it to launch.")
      .def(
          "__call__",
          [](const CheckedKernel& self, const LaunchConfig& config, const nb::args& values, nb::handle stream) {
            launch(self, config, values_in(values), stream);
          },
          "config"_a, "args"_a, "stream"_a = nb::none(),
          nb::sig("def __call__(self, config: LaunchConfig, *args: object, "
                  "stream: kiln._options.StreamLike | None = None) -> None"),
          "Checks the arguments against the kernel's parameters, and queues the kernel.\n\n"
          "Without `stream`, it goes to the current stream of its arrays' library.")
      .def(
          "load", [](const CheckedKernel& self) { load_code(*self.code()); },
          "Loads the kernel onto the GPU now. Otherwise its first launch does.")
      .def("pack", packed, nb::sig("def pack(self, *args: object) -> list[bytes]"),
           "Checks the arguments as a launch does, and returns the bytes that the kernel would receive for each.")
      .def_prop_ro(
          "name", [](const CheckedKernel& self) { return self.code()->description.symbol.name; },
          "The C++ name, such as 'void axpy<float>(float, float*)'.")
      .def_prop_ro(
          "lowered_name", [](const CheckedKernel& self) { return self.code()->description.symbol.lowered; },
          "The mangled name, by which the driver knows it.")
      .def_prop_ro(
          "parameter_types", [](const CheckedKernel& self) { return self.code()->description.parameter_types; },
          "The C++ type of each parameter; None if they cannot be learnt.")
      .def_prop_ro(
          "artifact", [](const CheckedKernel& self) { return self.code()->description.artifact; },
          "The code that holds it.")
      .def("__repr__", [](const CheckedKernel& self) {
        return fmt::format("<kiln.Kernel: {}>", self.code()->description.symbol.name);
      });
  reinterpret_cast<PyTypeObject*>(nb::type<CheckedKernel>().ptr())->tp_call = call_kernel;
  module.def("instantiate", name_expression, "name"_a, "arguments"_a,
             nb::sig("def instantiate(name: str, *arguments: object) -> str"),
             "The name of a template's instance: `instantiate('tile', numpy.float32, 16)` is 'tile<float,16>'.");
}

}  // namespace kiln::python
