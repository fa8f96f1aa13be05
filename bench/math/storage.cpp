// Reading and writing files, beside cuFile's own calls.
#include "kiln/storage.hpp"

#include <cufile.h>
#include <dlfcn.h>

#include "bench/math/direct_call.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace kiln::bench {

void measure_storage(const Setup& setup) {
  const Stream stream{Device{0}};
  const test::TempDir folder;
  const test::ScopedEnv no_log{"CUFILE_LOGFILE_PATH", "/dev/null"};
  // With this, cuFile also takes files on drives that udev does not know.
  const test::ScopedEnv any_drive{"CUFILE_EXPERIMENTAL_FS", "1"};
  const storage::File file{folder / "data", storage::Mode::replace};
  if (file.native() == nullptr) throw std::runtime_error{"cuFile takes no file in " + folder.path().string()};
  void* const library = dlopen("libcufile.so.0", RTLD_LAZY | RTLD_NOLOAD);
  const auto read = reinterpret_cast<decltype(&cuFileRead)>(dlsym(library, "cuFileRead"));
  const auto write = reinterpret_cast<decltype(&cuFileWrite)>(dlsym(library, "cuFileWrite"));

  for (const std::size_t bytes : {4096, setup.quick ? 1 << 20 : 1 << 25}) {
    DeviceBuffer<float> buffer{stream, uniform_floats(bytes / sizeof(float))};
    const auto direct = [&](auto call) {
      if (call(file.native(), buffer.data(), bytes, 0, 0) != static_cast<ssize_t>(bytes))
        throw std::runtime_error{"cuFile failed"};
    };
    const std::string what = std::to_string(bytes) + " bytes of a file, against cuFile";
    compare_with_direct(
        setup, stream,
        {"writing " + what, bytes > 4096, {}, [&] { file.write(stream, buffer); }, [&] { direct(write); }});
    compare_with_direct(
        setup, stream,
        {"reading " + what, bytes > 4096, {}, [&] { file.read(stream, buffer); }, [&] { direct(read); }});
  }
}

}  // namespace kiln::bench
