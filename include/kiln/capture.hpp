#pragma once

/// @file
/// Recording a stream's work as a graph.

#include <concepts>
#include <functional>
#include <utility>

#include "kiln/api.hpp"
#include "kiln/graph.hpp"
#include "kiln/stream.hpp"

namespace kiln {

/// Which threads the driver bars, during a capture, from calls that a graph cannot hold, such as `cudaMalloc`. `global`
/// bars all of them, and `relaxed` none.
enum class CaptureMode { this_thread, global, relaxed };

/// The options of a Capture.
struct CaptureOptions {
  CaptureMode mode = CaptureMode::this_thread;  ///< Which threads are barred from calls that a graph cannot hold.
};

/// While this lives, the stream's work is recorded instead of run, as is that of streams that wait for it.
/// Destroying it before `finish` drops the recording, and leaves the stream usable. It must end on the thread that
/// began it, unless the mode is `relaxed`.
class KILN_API Capture {
 public:
  /// Begins the capture. Throws ArgumentError for the default stream or one that is being captured, and DriverError.
  explicit Capture(StreamRef stream, const CaptureOptions& options = {});
  /// Drops the recording, unless `finish` was called.
  ~Capture();
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  /// Ends the capture and returns its graph. Throws DriverError if a call spoilt it, and ArgumentError the second time.
  Graph finish();

 private:
  StreamRef stream_;
  CUgraph_st* graph_ = nullptr;
  bool active_ = true;
};

/// The graph of what `work` queues on the stream. Throws what Capture and `work` throw.
template <std::invocable Work>
Graph capture(StreamRef stream, Work&& work, const CaptureOptions& options = {}) {
  Capture recording{stream, options};
  std::forward<Work>(work)();
  return recording.finish();
}

/// Queues the work of a conditional node's body. It is called once, with a stream that is being captured and lasts only
/// as long as the call. A pool's buffer that is made on that stream is plain memory, which the graph keeps.
using BodyWork = std::function<void(StreamRef)>;

/// As `GraphRef::make_condition`, for the graph or the body that the stream is capturing. Throws ArgumentError if it is
/// capturing none.
KILN_API Condition make_condition(StreamRef stream, unsigned initial = 0);

/// These add a conditional node to the stream's capture, as the `add_*` functions of GraphRef do, and capture its
/// bodies. A switch's `work` is called for each case, with its number. They throw ArgumentError if the stream is not
/// being captured or a body cannot hold its work, what those functions throw, and what the work throws. That
/// spoils the capture. @{
KILN_API void capture_if(StreamRef stream, Condition condition, const BodyWork& then, const BodyWork& otherwise = {});
KILN_API void capture_while(StreamRef stream, Condition condition, const BodyWork& work);
KILN_API void capture_switch(StreamRef stream, Condition condition, unsigned cases,
                             const std::function<void(StreamRef, unsigned)>& work);
/// @}

/// Adds what `work` queues to a body from `ConditionalNode::body`, and returns the node with which that ends. It throws
/// as `capture_while` does, and the body may then have a part of the work.
KILN_API GraphNode capture_body(GraphRef body, const Dependencies& after, const BodyWork& work);

}  // namespace kiln
