#pragma once

// nvcc preprocesses with GCC, in another process. libkiln-preload.so is loaded into that, and asks the worker about
// each file that it opens for reading: one packet with the path, answered by one with a Verdict.

namespace kiln::worker {

/// Where the preprocessor finds the socket.
inline constexpr int preload_socket = 3;

enum class Verdict : char {
  direct,  ///< Open it as usual.
  absent,
  served,  ///< The packet carries a descriptor to read instead.
};

}  // namespace kiln::worker
