// What the docs' C++ fragments take for granted. A page's own namespace, named after its file, comes first.
#pragma once

#include <cuda.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <kiln/algorithms.hpp>
#include <kiln/blas_matmul.hpp>
#include <kiln/dnn.hpp>
#include <kiln/external.hpp>
#include <kiln/fft_callback.hpp>
#include <kiln/jpeg.hpp>
#include <kiln/kiln.hpp>
#include <kiln/npp.hpp>
#include <kiln/opengl.hpp>
#include <kiln/random.hpp>
#include <kiln/solver.hpp>
#include <kiln/sparse.hpp>
#include <kiln/storage.hpp>

namespace docs {

using Floats = kiln::DeviceBuffer<float>;
using Matrix = kiln::MatrixView<float>;

extern kiln::JitEngine jit;
extern kiln::Program program;
extern kiln::Kernel kernel;
extern kiln::LaunchConfig config;
extern kiln::Device device;
extern kiln::Stream stream;
extern std::string code;
extern std::size_t m, n, k, rows, columns;
extern Floats buffer, x, y, z, a_buffer, b_buffer, c_buffer;
extern std::vector<float> host_x, host_y;

namespace algorithms_md {
extern Matrix scores, weights;
}

namespace blas_md {
extern Matrix input, w, output;
extern Floats bias;
}  // namespace blas_md

namespace compiling_md {
extern std::string types;
}

namespace dnn_md {
extern Floats images, weights, features, bias;
extern kiln::dnn::TensorView<float> dx, dy;
}  // namespace dnn_md

namespace fft_md {
extern std::vector<float> samples;
extern Floats gains;
}  // namespace fft_md

namespace graphs_md {
extern kiln::Kernel step, axpy;
extern kiln::Stream side;
extern Floats state, error;
void one_step();
}  // namespace graphs_md

namespace jpeg_md {
extern std::string file;
}
namespace interop_md {
extern unsigned vertex_buffer, texture_name, GL_TEXTURE_2D;
extern bool running;
extern kiln::Kernel animate;
extern kiln::PitchedBuffer<kiln::uchar4> rendered;
extern int memory_fd, semaphore_fd;
extern std::size_t allocation_size, offset, frame;
void draw();
}  // namespace interop_md

namespace launching_md {
extern kiln::Stream other_stream;
extern const void* address;
extern std::size_t size;
}  // namespace launching_md

namespace math_md {
extern kiln::Kernel relu;
}

namespace memory_md {
extern kiln::Kernel blur;
extern std::vector<float> taps, pixels;
extern std::vector<kiln::uchar4> texels;
extern kiln::ManagedBuffer<float> table, results;
extern std::size_t width, height;
extern Floats matrix;
}  // namespace memory_md

namespace migrating_md {
extern CUstream cuda_stream;
extern float* device_pointer;
}  // namespace migrating_md

namespace solver_md {
extern Floats b;
}

namespace sparse_md {
extern kiln::DeviceBuffer<int> offsets, indices;
extern Floats values;
}  // namespace sparse_md

}  // namespace docs
