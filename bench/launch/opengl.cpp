// Lending an OpenGL buffer to CUDA, beside the driver's own calls.
#include "kiln/opengl.hpp"

#include <cuda.h>

#include "bench/math/direct_call.hpp"
#include "launch/interop/headless_gl.hpp"

namespace kiln::bench {

void measure_opengl(const Setup& setup) {
  if (test::gpu_display() == nullptr)
    return report_cells({.what = "mapping an OpenGL buffer", .verdict = "skipped: needs EGL"});
  const test::HeadlessGl gl;
  const Stream stream{Device{0}};
  const DirectLibrary library{"libcuda.so.1"};
  const auto map = DIRECT_CALL(library, cuGraphicsMapResources);
  const auto find = DIRECT_CALL(library, cuGraphicsResourceGetMappedPointer_v2);
  const auto unmap = DIRECT_CALL(library, cuGraphicsUnmapResources);

  for (const std::size_t bytes : {256, setup.quick ? 1 << 20 : 1 << 28}) {
    const GlBuffer buffer{stream, test::HeadlessGl::buffer(bytes)};
    const auto wrapped = [&] {
      const GlMapping mapping{stream, {buffer}};
      mapping.span<float>(buffer);
    };
    const auto direct = [&] {
      CUgraphicsResource resource = buffer.native();
      CUdeviceptr address = 0;
      std::size_t size = 0;
      map(1, &resource, stream.native());
      find(&address, &size, resource);
      unmap(1, &resource, stream.native());
    };
    compare_with_direct(
        setup, stream,
        {"mapping and unmapping an OpenGL buffer of " + std::to_string(bytes) + " bytes, against the driver",
         bytes > 256,
         {},
         wrapped,
         direct});
  }
}

}  // namespace kiln::bench
