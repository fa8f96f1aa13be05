#include "lib/math/npp/constants.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "lib/launch/driver/per_thread.hpp"
#include "lib/launch/memory/workspace.hpp"
#include "lib/math/upload.hpp"

namespace kiln::npp::detail {
namespace {

using kiln::detail::check;
using kiln::detail::driver;

/// A full mask, and then weights.
struct ConstantStore {
  static constexpr std::size_t mask_bytes = (widest_window + 1) * (widest_window + 1);
  static constexpr std::size_t capacity = mask_bytes + (std::size_t{64} << 10);
  static constexpr std::size_t alignment = 256;

  ConstantStore() {
    check(driver().memory_allocate(&memory, capacity), "allocate memory for NPP's constants");
    check(driver().stream_create(&stream, CU_STREAM_NON_BLOCKING, 0), "create a stream");
    finish(driver().set_bytes(memory, 1, mask_bytes, stream));
  }

  void finish(CUresult write) const {
    check(write, "write NPP's constants");
    check(driver().stream_synchronize(stream), "write NPP's constants");
  }

  CUdeviceptr memory = 0;
  CUstream stream = nullptr;  ///< The caller's may be busy, or being captured.
  std::size_t used = mask_bytes;
  std::map<Gaussian, CUdeviceptr> places;
};

std::vector<float> weights_of(const Gaussian& gaussian) {
  std::vector<double> heights(gaussian.taps);
  for (std::size_t i = 0; i < gaussian.size; ++i) {
    const double distance = (static_cast<double>(i) - static_cast<double>(gaussian.size - 1) / 2) / gaussian.sigma;
    heights[(gaussian.taps - gaussian.size) / 2 + i] = std::exp(-distance * distance / 2);
  }
  const double scale = (gaussian.for_integers ? 1 + 1e-6 : 1) / std::accumulate(heights.begin(), heights.end(), 0.0);
  std::vector<float> weights;
  for (const double height : heights) weights.push_back(static_cast<float>(height * scale));
  return weights;
}

}  // namespace

const void* full_mask(const Call& call) {
  return reinterpret_cast<const void*>(kiln::detail::per_thread<ConstantStore>(call.scope()).memory);
}

GaussianWeights::GaussianWeights(const Call& call, const Gaussian& gaussian) {
  auto& store = kiln::detail::per_thread<ConstantStore>(call.scope());
  if (const auto kept = store.places.find(gaussian); kept != store.places.end()) {
    data_ = reinterpret_cast<const void*>(kept->second);
    return;
  }
  const std::vector<float> weights = weights_of(gaussian);
  const auto bytes = std::as_bytes(std::span{weights});
  if (store.used + bytes.size() <= ConstantStore::capacity) {
    const kiln::detail::OutsideCapture outside;
    const CUdeviceptr place = store.memory + store.used;
    store.finish(driver().copy_to_device(place, bytes.data(), bytes.size(), store.stream));
    store.used += (bytes.size() + ConstantStore::alignment - 1) / ConstantStore::alignment * ConstantStore::alignment;
    store.places.emplace(gaussian, place);
    data_ = reinterpret_cast<const void*>(place);
    return;
  }
  scratch_ = kiln::detail::workspace(call.stream(), bytes.size());
  data_ = scratch_.data();
  if (!call.stream().is_capturing()) {
    kiln::detail::upload_temporary(call.stream(), scratch_.data(), bytes);
    return;
  }
  // Unlike a copy from the host, these leave their values in the graph.
  const DeviceSpan taps{reinterpret_cast<float*>(scratch_.data()), weights.size()};
  for (std::size_t i = 0; i < weights.size(); ++i) taps.subspan(i, 1).fill(call.stream(), weights[i]);
}

}  // namespace kiln::npp::detail
