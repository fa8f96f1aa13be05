#pragma once

// OpenGL with no window. EGL is loaded at run time, so that a program starts on a machine that lacks it.

#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <dlfcn.h>

#include <array>
#include <stdexcept>

/// A function of OpenGL's or EGL's, as in `GL(glFinish)()`.
#define GL(name) ::kiln::test::gl_function<decltype(&name)>(#name)

namespace kiln::test {

/// Null without EGL.
template <class Function>
Function gl_function(const char* name) {
  static void* const egl = dlopen("libEGL.so.1", RTLD_LAZY);
  if (egl == nullptr) return nullptr;
  return reinterpret_cast<Function>(reinterpret_cast<PFNEGLGETPROCADDRESSPROC>(dlsym(egl, "eglGetProcAddress"))(name));
}

/// That of CUDA's first device; null if the driver has no graphics part.
inline EGLDisplay gpu_display() {
  const auto list = gl_function<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT");
  const auto query = gl_function<PFNEGLQUERYDEVICEATTRIBEXTPROC>("eglQueryDeviceAttribEXT");
  std::array<EGLDeviceEXT, 32> devices{};
  EGLint count = 0;
  if (list == nullptr || !list(devices.size(), devices.data(), &count)) return nullptr;
  for (EGLint i = 0; i < count; ++i) {
    if (EGLAttrib number = -1; query(devices[i], EGL_CUDA_DEVICE_NV, &number) && number == 0) {
      return GL(eglGetPlatformDisplay)(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
    }
  }
  return nullptr;
}

/// An OpenGL 4.5 context, which is current on this thread. Its objects go with it.
class HeadlessGl {
 public:
  HeadlessGl() {
    constexpr std::array<EGLint, 5> version{EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5, EGL_NONE};
    if (display_ != nullptr && GL(eglInitialize)(display_, nullptr, nullptr) && GL(eglBindAPI)(EGL_OPENGL_API)) {
      context_ = GL(eglCreateContext)(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version.data());
    }
    if (context_ == nullptr || !enter()) throw std::runtime_error{"EGL gives no OpenGL context on the GPU"};
  }
  ~HeadlessGl() {
    leave();
    GL(eglDestroyContext)(display_, context_);
  }
  HeadlessGl(const HeadlessGl&) = delete;
  HeadlessGl& operator=(const HeadlessGl&) = delete;

  bool enter() const { return GL(eglMakeCurrent)(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_); }
  void leave() const { GL(eglMakeCurrent)(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT); }

  static GLuint buffer(std::size_t bytes, const void* data = nullptr) {
    GLuint name = 0;
    GL(glCreateBuffers)(1, &name);
    GL(glNamedBufferData)(name, static_cast<GLsizeiptr>(bytes), data, GL_DYNAMIC_DRAW);
    return name;
  }

 private:
  EGLDisplay display_ = gpu_display();
  EGLContext context_ = nullptr;
};

}  // namespace kiln::test
