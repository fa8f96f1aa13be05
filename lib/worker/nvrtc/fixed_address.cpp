// The loader cannot be told an address, and containers refuse to turn address randomisation off. But the kernel puts a
// new mapping in the highest gap that fits. So every gap above the wanted address is plugged while the library loads.

#include "lib/worker/nvrtc/fixed_address.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <span>
#include <vector>

#include "lib/base/dynamic_library.hpp"

namespace kiln::worker {
namespace {

// Above the program and its heap, and below the libraries, however far randomisation moves them.
#ifdef __SANITIZE_THREAD__
constexpr std::uintptr_t ceiling = std::uintptr_t{0x7e90} << 32;  // The sanitizer has no shadow for the other.
#else
constexpr std::uintptr_t ceiling = std::uintptr_t{0x6800} << 32;
#endif

// NVRTC is larger. Smaller gaps stay open, for what the loader maps on its way.
constexpr std::size_t smallest_plug = std::size_t{16} << 20;

class Plugs {
 public:
  Plugs() {
    plugs_.reserve(1024);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is the point.
    if (!plug(reinterpret_cast<void*>(ceiling), std::size_t{1} << 30)) return;
    for (std::size_t size = std::size_t{1} << 44; size >= smallest_plug && plugs_.size() < plugs_.capacity();) {
      if (!plug(nullptr, size)) size /= 2;
    }
  }
  Plugs(const Plugs&) = delete;
  Plugs& operator=(const Plugs&) = delete;
  ~Plugs() {
    for (const std::span<char> plug : plugs_) munmap(plug.data(), plug.size());
  }

 private:
  bool plug(void* address, std::size_t size) {
    void* made = mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (made == MAP_FAILED) return false;
    const bool above = reinterpret_cast<std::uintptr_t>(made) >= ceiling;
    if (above) plugs_.emplace_back(static_cast<char*>(made), size);
    if (!above) munmap(made, size);
    return above;
  }

  std::vector<std::span<char>> plugs_;
};

}  // namespace

std::uintptr_t load_at_fixed_address(const std::string& path) {
  {
    const Plugs plugs;
    dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  // This also says why, if the library did not load.
  int (*function)(int*, int*) = nullptr;
  detail::DynamicLibrary{path}.bind(function, "nvrtcVersion");
  return reinterpret_cast<std::uintptr_t>(function);
}

bool is_fixed_address(std::uintptr_t address) {
  return address < ceiling && ceiling - address < (std::size_t{1} << 30);
}

}  // namespace kiln::worker
