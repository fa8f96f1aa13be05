#include "kiln/buffer.hpp"
#include "kiln/module.hpp"
#include "kiln/stream.hpp"
#include "lib/base/thread_value.hpp"
#include "lib/c_api/boundary.hpp"
#include "lib/c_api/handles.hpp"

struct kiln_module {
  kiln::Module value;
};

struct kiln_kernel {
  kiln::Kernel value;
};

struct kiln_buffer {
  kiln::DeviceBuffer<std::byte> value;
};

using namespace kiln::c_api;

namespace {

kiln::StreamRef stream_of(void* given) { return static_cast<CUstream_st*>(given); }

kiln::Dim3 extent_of(const std::uint32_t (&given)[3]) {
  return {given[0], std::max(given[1], 1U), std::max(given[2], 1U)};
}

}  // namespace

kiln_status kiln_module_load(const kiln_artifact* artifact, kiln_module** module) {
  return create(module, [&] { return kiln::Module{required(artifact, "the artifact")->value}; });
}

kiln_status kiln_module_kernel(const kiln_module* module, const char* name, kiln_kernel** kernel) {
  return create(kernel, [&] { return required(module, "the module")->value.kernel(required(name, "the name")); });
}

kiln_status kiln_module_variable(const kiln_module* module, const char* name, void* stream, void** address,
                                 size_t* bytes) {
  return guarded([&] {
    const auto variable = required(module, "the module")->value.variable<std::byte>(required(name, "the name"));
    *required(address, "the place for the address") = variable.address(stream_of(stream));
    if (bytes != nullptr) *bytes = variable.size();
  });
}

void kiln_module_destroy(kiln_module* module) { delete module; }

kiln_status kiln_launch(void* stream, const kiln_kernel* kernel, const kiln_launch_config* config,
                        const void* const* arguments, const size_t* sizes, size_t count) {
  return guarded([&] {
    const kiln_launch_config given = read_sized(required(config, "the launch's config"), "kiln_launch_config");
    kiln::LaunchConfig shape{extent_of(given.grid), extent_of(given.block), given.shared_memory};
    if (given.cluster[0] != 0) shape.cluster = extent_of(given.cluster);
    shape.cooperative = given.cooperative != 0;

    kiln::ArgumentList& list = kiln::detail::thread_value<kiln::ArgumentList>();
    list.clear();
    for (std::size_t i = 0; i < count; ++i) {
      list.push_back_bytes(required(required(arguments, "the list of arguments")[i], "an argument's address"),
                           required(sizes, "the list of sizes")[i]);
    }
    stream_of(stream).launch(required(kernel, "the kernel")->value, shape, list);
  });
}

void kiln_kernel_destroy(kiln_kernel* kernel) { delete kernel; }

kiln_status kiln_buffer_create(void* stream, size_t bytes, kiln_buffer** buffer) {
  return create(buffer, [&] { return kiln::DeviceBuffer<std::byte>{stream_of(stream), bytes}; });
}

void* kiln_buffer_data(kiln_buffer* buffer) { return buffer->value.data(); }
void kiln_buffer_destroy(kiln_buffer* buffer) { delete buffer; }

kiln_status kiln_copy_to_device(void* stream, void* device, const void* host, size_t bytes) {
  const kiln::DeviceSpan to{static_cast<std::byte*>(device), bytes};
  return guarded([&] { to.copy_from(stream_of(stream), std::span{static_cast<const std::byte*>(host), bytes}); });
}

kiln_status kiln_copy_to_host(void* stream, void* host, const void* device, size_t bytes) {
  const kiln::DeviceSpan from{static_cast<const std::byte*>(device), bytes};
  return guarded([&] { from.copy_to(stream_of(stream), {static_cast<std::byte*>(host), bytes}); });
}

kiln_status kiln_synchronize(void* stream) {
  return guarded([&] { stream_of(stream).synchronize(); });
}
