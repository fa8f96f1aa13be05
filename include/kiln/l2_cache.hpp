#pragma once

/// @file
/// Telling the L2 cache which memory to keep.

#include "kiln/api.hpp"
#include "kiln/device.hpp"
#include "kiln/graph.hpp"
#include "kiln/span.hpp"
#include "kiln/stream.hpp"

namespace kiln {

/// How the L2 cache treats an access. `streaming` data is the first to be evicted. `persisting` data is the last, as
/// far as it fits in the part of the cache that `DeviceLimit::persisting_l2_cache` sets aside.
enum class L2Access { normal, streaming, persisting };

/// The options of `set_l2_window`.
struct L2WindowOptions {
  float hit_ratio = 1;                  ///< The share of the window, from 0 to 1, that is treated as `hit` says.
  L2Access hit = L2Access::persisting;  ///< For that share.
  L2Access miss = L2Access::streaming;  ///< For the rest of the window. It cannot be `persisting`.
};

namespace detail {
KILN_API void set_l2_window(StreamRef stream, DeviceBytes window, const L2WindowOptions& options);
KILN_API void set_l2_window(GraphNode node, DeviceBytes window, const L2WindowOptions& options);
}  // namespace detail

/// Says how the cache treats a buffer or span in the stream's later kernels, or in one kernel node. This replaces any
/// earlier window, and changes only speed. Throws ArgumentError for bad options, a window above the GPU's limit or a
/// node of another kind, and DriverError. @{
template <detail::device_memory Memory>
void set_l2_window(StreamRef stream, const Memory& window, const L2WindowOptions& options = {}) {
  detail::set_l2_window(stream, detail::bytes_of(window), options);
}
template <detail::device_memory Memory>
void set_l2_window(GraphNode node, const Memory& window, const L2WindowOptions& options = {}) {
  detail::set_l2_window(node, detail::bytes_of(window), options);
}
/// @}

/// Leaves the stream's later kernels without a window. What persists in the cache stays there. Throws DriverError.
inline void clear_l2_window(StreamRef stream) { detail::set_l2_window(stream, {}, {}); }

/// Makes all that persists in the device's L2 cache normal again, at once. Throws DriverError.
KILN_API void reset_persisting_l2_cache(Device device);

}  // namespace kiln
