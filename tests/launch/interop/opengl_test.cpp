#include <cstdint>
#include <cstring>
#include <kiln/opengl.hpp>
#include <optional>
#include <thread>

#include "launch/gpu.hpp"
#include "launch/interop/headless_gl.hpp"
#include "launch/stall.hpp"

#define NEEDS_OPENGL() \
  NEEDS_GPU();         \
  SKIP_UNLESS(gpu_display() != nullptr, "needs EGL, and the graphics part of NVIDIA's driver")

namespace kiln::test {
namespace {

constexpr int gl_width = 67;
constexpr int gl_height = 35;

std::vector<float> buffer_contents(GLuint name, std::size_t count) {
  std::vector<float> values(count);
  GL(glGetNamedBufferSubData)(name, 0, static_cast<GLsizeiptr>(count * sizeof(float)), values.data());
  return values;
}

GLuint new_texture(GLenum target, GLenum format, int width, int height, int levels = 1) {
  GLuint name = 0;
  GL(glCreateTextures)(target, 1, &name);
  GL(glTextureStorage2D)(name, levels, format, width, height);
  return name;
}

template <class T>
std::vector<T> texture_contents(GLuint name, int level, GLenum format, GLenum type, std::size_t count) {
  std::vector<T> values(count);
  GL(glGetTextureImage)(name, level, format, type, static_cast<GLsizei>(count * sizeof(T)), values.data());
  return values;
}

TEST_CASE("a kernel's work on an OpenGL buffer falls between OpenGL's commands") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  const Kernel axpy = program_of(axpy_source).kernel("axpy");
  constexpr int n = Axpy<>::n;
  const GLuint x_name = HeadlessGl::buffer(n * sizeof(float));
  const GLuint y_name = HeadlessGl::buffer(n * sizeof(float));
  const GlBuffer x{stream, x_name, GlAccess::read_only};
  const GlBuffer y{stream, y_name};
  for (const unsigned seed : {1, 2, 3}) {
    const Axpy<> problem{stream, seed};
    GL(glNamedBufferSubData)(x_name, 0, n * sizeof(float), problem.host_x.data());
    GL(glNamedBufferSubData)(y_name, 0, n * sizeof(float), problem.host_y.data());
    {
      const GlMapping mapping{stream, {x, y}};
      REQUIRE(mapping.span<float>(y).size() == n);
      stall(stream);
      stream.launch(axpy, over(n), Axpy<>::a, mapping.span<const float>(x), mapping.span<float>(y), n);
    }
    CHECK(buffer_contents(y_name, n) == problem.expected());
    stream.synchronize();
  }
}

TEST_CASE("a kernel reads what OpenGL drew, and writes an OpenGL texture") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  const Kernel shade = program_of(R"cu(
    __global__ void shade(cudaTextureObject_t drawn, cudaSurfaceObject_t shown) {
      const int x = threadIdx.x, y = blockIdx.x;
      const uchar4 texel = tex2D<uchar4>(drawn, x, y);
      surf2Dwrite(texel.x + 2.f * tex2Dgather<uchar4>(drawn, x + 0.75f, y + 0.75f, 1).w + x + 1000 * y, shown, x * sizeof(float), y);
    })cu")
                           .kernel("shade");
  const GLuint drawn_name = new_texture(GL_TEXTURE_2D, GL_RGBA8, gl_width, gl_height);
  const GLuint shown_name = new_texture(GL_TEXTURE_2D, GL_R32F, gl_width, gl_height);
  const GlTexture drawn{stream, drawn_name, GL_TEXTURE_2D, {.access = GlAccess::read_only, .gather = true}};
  const GlTexture shown{stream, shown_name, GL_TEXTURE_2D, {.access = GlAccess::write_discard, .surface = true}};

  GLuint frame = 0;
  GL(glCreateFramebuffers)(1, &frame);
  GL(glNamedFramebufferTexture)(frame, GL_COLOR_ATTACHMENT0, drawn_name, 0);
  GL(glClearNamedFramebufferfv)(frame, GL_COLOR, 0, std::array{1.F, 0.F, 0.F, 1.F}.data());
  GL(glEnable)(GL_SCISSOR_TEST);
  GL(glScissor)(0, 0, 20, 10);
  GL(glClearNamedFramebufferfv)(frame, GL_COLOR, 0, std::array{0.F, 1.F, 0.F, 1.F}.data());
  {
    const GlMapping mapping{stream, {drawn, shown}};
    CHECK(mapping.array<float>(shown).extent() == Extent{gl_width, gl_height});
    const Texture texture{stream, mapping.array<uchar4>(drawn)};
    const Surface surface{stream, mapping.array<float>(shown)};
    CHECK_THROWS_AS((Surface{stream, mapping.array<uchar4>(drawn)}), ArgumentError);
    stream.launch(shade, {.grid = gl_height, .block = gl_width}, texture, surface);
    stream.synchronize();
  }
  std::vector<float> expected;
  for (int row = 0; row < gl_height; ++row) {
    for (int x = 0; x < gl_width; ++x)
      expected.push_back(static_cast<float>((x < 20 && row < 10 ? 510 : 255) + x + 1000 * row));
  }
  CHECK(texture_contents<float>(shown_name, 0, GL_RED, GL_FLOAT, expected.size()) == expected);
}

TEST_CASE("each level, layer and face of an OpenGL texture is an array of its own") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  for (const GLenum target : {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_CUBE_MAP}) {
    CAPTURE(target);
    GLuint name = 0;
    GL(glCreateTextures)(target, 1, &name);
    if (target == GL_TEXTURE_CUBE_MAP) {
      GL(glTextureStorage2D)(name, 2, GL_R32I, 16, 16);
    } else {
      GL(glTextureStorage3D)(name, 2, GL_R32I, 16, 16, 6);
    }
    const std::vector<int> texels = random_values<int>(8 * 8 * 6, target);
    const GlTexture texture{stream, name, target};
    GlMapping mapping{stream, {texture}};
    for (unsigned layer = 0; layer < 6; ++layer) {
      const ArrayRef<int> image = mapping.array<int>(texture, {.level = 1, .layer = layer});
      REQUIRE(image.extent() == Extent{8, 8});
      image.copy_from(stream, std::span{texels}.subspan(layer * 64UL, 64));
    }
    CHECK_CONTAINS(thrown<ArgumentError>([&] { mapping.array<int>(texture, {.level = 20}); }),
                   "no level 20 of layer 0");
    CHECK_CONTAINS(thrown<ArgumentError>([&] { mapping.array<int>(texture, {.layer = 6}); }), "no level 0 of layer 6");
    mapping.unmap();
    CHECK(texture_contents<int>(name, 1, GL_RED_INTEGER, GL_INT, texels.size()) == texels);
  }
}

TEST_CASE("a 3-D texture and a renderbuffer can be mapped") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  const std::vector<float> texels = random_values<float>(5 * 6 * 7, 1);
  GLuint volume_name = 0;
  GL(glCreateTextures)(GL_TEXTURE_3D, 1, &volume_name);
  GL(glTextureStorage3D)(volume_name, 1, GL_R32F, 5, 6, 7);
  GL(glTextureSubImage3D)(volume_name, 0, 0, 0, 0, 5, 6, 7, GL_RED, GL_FLOAT, texels.data());
  GLuint target_name = 0;
  GLuint frame = 0;
  GL(glCreateRenderbuffers)(1, &target_name);
  GL(glNamedRenderbufferStorage)(target_name, GL_R32F, 9, 4);
  GL(glCreateFramebuffers)(1, &frame);
  GL(glNamedFramebufferRenderbuffer)(frame, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, target_name);
  GL(glClearNamedFramebufferfv)(frame, GL_COLOR, 0, std::array{0.25F, 0.F, 0.F, 0.F}.data());

  const GlTexture volume{stream, volume_name, GL_TEXTURE_3D};
  const GlTexture target{stream, target_name, GL_RENDERBUFFER};
  const GlMapping mapping{stream, std::vector<GlResource>{volume, target}};
  CHECK(mapping.array<float>(volume).extent() == Extent{5, 6, 7});
  CHECK(mapping.array<float>(volume).to_vector(stream) == texels);
  CHECK(mapping.array<float>(target).to_vector(stream) == std::vector(36, 0.25F));
}

TEST_CASE("integer formats and a rectangle texture have the types that the manual gives") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  const auto check_format = [&]<class T>(T, GLenum target, GLenum internal, GLenum format, GLenum type) {
    CAPTURE(internal);
    const std::vector<int> words = random_values<int>(64 * sizeof(T) / sizeof(int), internal);
    const GLuint name = new_texture(target, internal, 16, 4);
    GL(glTextureSubImage2D)(name, 0, 0, 0, 16, 4, format, type, words.data());
    const GlTexture texture{stream, name, target};
    const GlMapping mapping{stream, {texture}};
    CHECK(std::memcmp(mapping.array<T>(texture).to_vector(stream).data(), words.data(), 64 * sizeof(T)) == 0);
  };
  check_format(uchar4{}, GL_TEXTURE_2D, GL_RGBA8UI, GL_RGBA_INTEGER, GL_UNSIGNED_BYTE);
  check_format(std::uint16_t{}, GL_TEXTURE_2D, GL_R16, GL_RED, GL_UNSIGNED_SHORT);
  check_format(int2{}, GL_TEXTURE_RECTANGLE, GL_RG32I, GL_RG_INTEGER, GL_INT);
}

TEST_CASE("a mapping cannot end in a capture, and spoils no other stream's") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  const Stream other;
  const GlBuffer first{stream, HeadlessGl::buffer(64)};
  const GlBuffer second{stream, HeadlessGl::buffer(64)};
  GlMapping mapping{stream, {first}};
  Capture recording{stream, {.mode = CaptureMode::global}};
  CHECK_CONTAINS(thrown<ArgumentError>([&] { mapping.unmap(); }), "a graph cannot capture");
  CHECK_NOTHROW(GlMapping(other, {second}).unmap());
  CHECK_NOTHROW(recording.finish());
  CHECK_NOTHROW(mapping.unmap());
}

TEST_CASE("a view of the wrong type names both sides") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  const GlBuffer buffer{stream, HeadlessGl::buffer(100)};
  const GlTexture bytes{stream, new_texture(GL_TEXTURE_2D, GL_RGBA8, 8, 8), GL_TEXTURE_2D};
  const GlTexture halves{stream, new_texture(GL_TEXTURE_2D, GL_RG16F, 8, 8), GL_TEXTURE_2D};
  const GlMapping mapping{stream, {buffer, bytes, halves}};
  CHECK_CONTAINS(thrown<ArgumentError>([&] { mapping.span<float4>(buffer); }),
                 "its 100 bytes are no whole number of elements of 16 bytes");
  CHECK_CONTAINS(thrown<ArgumentError>([&] { mapping.array<float>(bytes); }),
                 "texels of 4 x uint8, but its type says 1 x float32");
  CHECK_CONTAINS(thrown<ArgumentError>([&] { mapping.array<float2>(halves); }),
                 "texels of 2 x float16, but its type says 2 x float32");
}

TEST_CASE("a mapping that cannot be made leaves its objects as they were") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  const GlBuffer first{stream, HeadlessGl::buffer(64)};
  const GlBuffer second{stream, HeadlessGl::buffer(64)};
  const auto refusal = [&](std::initializer_list<GlResource> objects) {
    return thrown<ArgumentError>([&] { const GlMapping refused{stream, objects}; });
  };
  CHECK_CONTAINS(refusal({first, first}), "only once");
  {
    Capture recording{stream};
    CHECK_CONTAINS(refusal({first}), "a graph cannot capture");
    CHECK_NOTHROW(recording.finish());
  }
  GlMapping mapping{stream, {first}};
  CHECK_CONTAINS(refusal({second, first}), "only one mapping at a time");
  CHECK_CONTAINS(thrown<ArgumentError>([&] { mapping.span<int>(second); }), "not in this mapping");
  mapping.unmap();
  mapping.unmap();
  CHECK_CONTAINS(thrown<ArgumentError>([&] { mapping.span<int>(first); }), "the mapping has ended");
  const GlMapping both{stream, {first, second}};
  CHECK(both.span<int>(second).size() == 16);
}

TEST_CASE("a mapping keeps its objects registered") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  const GLuint name = HeadlessGl::buffer(64);
  {
    std::optional<GlBuffer> buffer{std::in_place, stream, name};
    const GlMapping mapping{stream, {*buffer}};
    const DeviceSpan<float> elements = mapping.span<float>(*buffer);
    buffer.reset();
    elements.fill(stream, 7);
  }
  CHECK(buffer_contents(name, 16) == std::vector(16, 7.F));
}

TEST_CASE("an OpenGL object that CUDA cannot use is named") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  CHECK_CONTAINS(thrown<DriverError>([&] { const GlBuffer refused{stream, 4711}; }),
                 "OpenGL buffer 4711, which must exist");
  CHECK_CONTAINS(thrown<DriverError>([&] { const GlBuffer refused{stream, HeadlessGl::buffer(0)}; }), "have storage");
  const GLuint flat = new_texture(GL_TEXTURE_2D, GL_RGBA8, 8, 8);
  CHECK_CONTAINS(thrown<DriverError>([&] { const GlTexture refused{stream, flat, GL_ARRAY_BUFFER}; }),
                 "the target 0x8892");
  const GLuint depth = new_texture(GL_TEXTURE_2D, GL_DEPTH24_STENCIL8, 8, 8);
  CHECK_CONTAINS(thrown<DriverError>([&] { const GlTexture refused{stream, depth, GL_TEXTURE_2D}; }),
                 "a colour format");
}

TEST_CASE("registering without an OpenGL context says so") {
  NEEDS_GPU();
  const Stream stream;
  CHECK_CONTAINS(thrown<UnavailableError>([&] { const GlBuffer refused{stream, 1}; }), "no current OpenGL context");
  CHECK_CONTAINS(thrown<UnavailableError>([&] { const GlTexture refused{stream, 1, GL_TEXTURE_2D}; }),
                 "no current OpenGL context");
}

TEST_CASE("mapping and unmapping away from the OpenGL context say so, and can be tried again") {
  NEEDS_OPENGL();
  const HeadlessGl gl;
  const Stream stream;
  const GlBuffer buffer{stream, HeadlessGl::buffer(64)};
  std::string message;
  std::thread{[&] { message = thrown<UnavailableError>([&] { const GlMapping refused{stream, {buffer}}; }); }}.join();
  CHECK_CONTAINS(message, "no current OpenGL context");

  GlMapping mapping{stream, {buffer}};
  gl.leave();
  CHECK_CONTAINS(thrown<UnavailableError>([&] { mapping.unmap(); }), "no current OpenGL context");
  REQUIRE(gl.enter());
  CHECK_NOTHROW(mapping.unmap());
  CHECK_NOTHROW((GlMapping{stream, {buffer}}));
}

TEST_CASE("a registration that outlives its OpenGL context ends quietly") {
  NEEDS_OPENGL();
  const Stream stream;
  std::optional<GlBuffer> buffer;
  {
    const HeadlessGl gl;
    buffer.emplace(stream, HeadlessGl::buffer(64));
  }
  buffer.reset();
  CHECK(DeviceBuffer<int>{stream, std::vector{5}}.read(stream, 0) == 5);
}

}  // namespace
}  // namespace kiln::test
