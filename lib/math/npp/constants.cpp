#include "lib/math/npp/constants.hpp"

#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "lib/launch/driver/per_thread.hpp"
#include "lib/launch/memory/workspace.hpp"

namespace kiln::npp::detail {
namespace {

using kiln::detail::check;
using kiln::detail::driver;

struct ConstantStore {
  static constexpr std::size_t capacity = std::size_t{64} << 10;
  static constexpr std::size_t alignment = 256;

  ConstantStore() {
    check(driver().memory_allocate(&memory, capacity), "allocate memory for NPP's weights");
    check(driver().stream_create(&stream, CU_STREAM_NON_BLOCKING, 0), "create a stream");
  }

  CUdeviceptr memory = 0;
  CUstream stream = nullptr;  ///< The caller's may be busy, or being captured.
  std::size_t used = 0;
  std::map<Gaussian, CUdeviceptr> places;
};

/// Unlike a copy from the host, these calls can be captured as they are.
void write_constants(CUstream stream, CUdeviceptr to, const Gaussian& what) {
  const auto set = [&](std::size_t first, std::size_t count, unsigned word) {
    check(KILN_CU(cuMemsetD32Async, 3020)(to + first * sizeof word, word, count, stream), "write NPP's weights");
  };
  if (what.sigma == 0) return set(0, what.taps, 0x01010101);
  std::vector<double> weights(what.taps);
  for (std::size_t i = 0; i < what.size; ++i) {
    const double distance = (static_cast<double>(i) - static_cast<double>(what.size - 1) / 2) / what.sigma;
    weights[(what.taps - what.size) / 2 + i] = std::exp(-distance * distance / 2);
  }
  const double scale = (what.for_integers ? 1 + 1e-6 : 1) / std::accumulate(weights.begin(), weights.end(), 0.0);
  for (std::size_t i = 0; i < what.taps; ++i)
    set(i, 1, std::bit_cast<unsigned>(static_cast<float>(weights[i] * scale)));
}

}  // namespace

Constants::Constants(const Call& call, const Gaussian& what) {
  auto& store = kiln::detail::per_thread<ConstantStore>(call.scope());
  const std::size_t bytes = what.taps * sizeof(unsigned);
  CUdeviceptr place = 0;
  if (const auto kept = store.places.find(what); kept != store.places.end()) {
    place = kept->second;
  } else if (store.used + bytes <= ConstantStore::capacity) {
    const kiln::detail::OutsideCapture outside;
    place = store.memory + store.used;
    write_constants(store.stream, place, what);
    check(driver().stream_synchronize(store.stream), "write NPP's weights");
    store.used += (bytes + ConstantStore::alignment - 1) / ConstantStore::alignment * ConstantStore::alignment;
    store.places.emplace(what, place);
  } else {
    scratch_ = kiln::detail::workspace(call.stream(), bytes);
    place = reinterpret_cast<CUdeviceptr>(scratch_.data());
    write_constants(call.stream().native(), place, what);
  }
  data_ = reinterpret_cast<const void*>(place);
}

}  // namespace kiln::npp::detail
