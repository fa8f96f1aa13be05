#pragma once

#include <cstddef>

#include "kiln/stream.hpp"
#include "lib/launch/driver/driver.hpp"

// In a capture, a pool's allocation becomes a node, which the body of a conditional node cannot hold. So there it is
// plain memory instead, which the graph keeps. The three functions cost one load while there is no such memory.

namespace kiln::detail {

/// The memory of captures that will run one after another, and so can share it.
class BodyMemory {
 public:
  BodyMemory() = default;
  ~BodyMemory();
  BodyMemory(const BodyMemory&) = delete;
  BodyMemory& operator=(const BodyMemory&) = delete;

  /// Serves this capture, which is for `body`, instead of the one before.
  void serve(cuuint64_t capture, CUgraph body);
};

/// Whether the stream's work is being captured for a body.
bool captures_body(CUstream stream);

/// Null unless `captures_body`. The memory lasts until it is given back and the graph is gone. Throws DriverError.
void* borrow_body_memory(StreamRef stream, std::size_t bytes);

/// False if it is other memory. The stream's later work may reuse it, if it was borrowed for the same body.
bool give_back_body_memory(CUstream stream, void* address);

}  // namespace kiln::detail
