// Capturing the bodies of conditional nodes.
//
// The driver can capture straight into a body, but if that capture is spoilt it frees the body, and then crashes when
// the graph around it is destroyed. So a body's work is captured as a graph of its own, and added as a child. A child
// cannot hold a conditional node, so a nested one ends that piece, and the work after it begins the next.

#include <optional>

#include "kiln/capture.hpp"
#include "kiln/error.hpp"
#include "lib/launch/driver/body_memory.hpp"
#include "lib/launch/driver/context.hpp"
#include "lib/launch/driver/graph_holdings.hpp"

namespace kiln {
namespace detail {

using AddConditional = std::function<ConditionalNode(GraphRef, const Dependencies&)>;
using NumberedWork = std::function<void(StreamRef, unsigned)>;

/// Records bodies, and those nested in them, on a stream of its own.
class BodyRecorder {
 public:
  /// `outer` is the stream that is capturing the graph of the bodies, if there is one.
  BodyRecorder(CUcontext context, CUstream outer)
      : outer_{outer}, owned_{create_stream(context)}, enclosing_{std::exchange(current, this)} {}
  ~BodyRecorder() { current = enclosing_; }
  BodyRecorder(const BodyRecorder&) = delete;
  BodyRecorder& operator=(const BodyRecorder&) = delete;

  /// The graph in which a conditional node would be, if the stream captured one now.
  static GraphRef graph_of(StreamRef stream) {
    const ActiveCapture capture = active_capture(stream.native());
    if (capture.graph == nullptr) {
      throw ArgumentError{stream.is_capturing() ? "cannot add a condition or its node to a capture that is spoilt"
                                                : "a condition and its node need a stream that is being captured"};
    }
    if (records(stream)) return current->live_body();
    if (captures_body(stream.native())) {
      throw ArgumentError{"in a body, a condition and its node need the thread and the stream that the body was given"};
    }
    return {capture.graph, ContextScope{stream}.context()};
  }

  static void add_to_capture(StreamRef stream, const AddConditional& add, const NumberedWork& work) {
    const GraphRef graph = graph_of(stream);
    const ContextScope scope{stream};
    try {
      records(stream) ? current->nest(add, work) : add_outermost(stream, graph, add, work);
    } catch (...) {
      // The graph lacks some of its work, and a loop might never end. A query spoils the capture.
      driver().stream_query(stream.native());
      throw;
    }
  }

  static GraphNode add_to_body(GraphRef body, const Dependencies& after, const BodyWork& work) {
    if (body.outermost_ == nullptr) throw ArgumentError{"capture_body needs the body of a conditional node"};
    BodyRecorder recorder{body.context_, nullptr};
    const std::optional<GraphNode> last = recorder.record(body, after, work);
    return last ? *last : body.add_empty(after);
  }

 private:
  using OwnedStream = Owned<CUstream_st, destroy_stream>;

  static OwnedStream create_stream(CUcontext context) {
    const ContextScope scope{context};
    CUstream stream = nullptr;
    check(driver().stream_create(&stream, CU_STREAM_NON_BLOCKING, 0), "create a stream to capture a body on");
    return {stream, scope.context()};
  }

  static bool records(StreamRef stream) { return current != nullptr && current->stream_.native() == stream.native(); }

  /// The nodes that the stream's next work would wait for.
  static std::vector<GraphNode> capture_front(StreamRef stream) {
    CUstreamCaptureStatus status{};
    const CUgraphNode* nodes = nullptr;
    const CUgraphEdgeData* edges = nullptr;
    std::size_t count = 0;
    check(KILN_CU(cuStreamGetCaptureInfo, 12030)(stream.native(), &status, nullptr, nullptr, &nodes, &edges, &count),
          "ask about a stream's capture");
    return {nodes, nodes + count};
  }

  static void add_outermost(StreamRef stream, GraphRef graph, const AddConditional& add, const NumberedWork& work) {
    const ConditionalNode node = add(graph, capture_front(stream));
    CUgraphNode native = node.native();
    check(KILN_CU(cuStreamUpdateCaptureDependencies, 12030)(stream.native(), &native, nullptr, 1,
                                                            CU_STREAM_SET_CAPTURE_DEPENDENCIES),
          "add a conditional node to a capture");
    BodyRecorder{graph.context_, stream.native()}.record_each(node, work);
    // The body may have destroyed a pool's buffer of the outer stream, which is rightly freed after this node.
    std::vector<GraphNode> front = capture_front(stream);
    while (front.size() == 1 && front[0].kind() == NodeKind::free) front = front[0].dependencies();
    if (front != std::vector<GraphNode>{node}) {
      throw ArgumentError{"a body queued work on the stream around it: use the stream that the body is given"};
    }
  }

  void nest(const AddConditional& add, const NumberedWork& work) {
    const GraphRef outer = body_;
    try {
      end_piece();
      const ConditionalNode node = add(outer, after_);
      record_each(node, work);
      last_ = node;
      after_ = {node};
    } catch (...) {
      // The caller may catch this, and what it queues then must not run.
      body_ = outer;
      begin_piece();
      throw;
    }
    body_ = outer;
    begin_piece();
  }

  void record_each(const ConditionalNode& node, const NumberedWork& work) {
    for (unsigned i = 0; i < node.body_count(); ++i) {
      record(node.body(i), {}, [&](StreamRef stream) { work(stream, i); });
    }
  }

  /// Returns the last node that it added.
  std::optional<GraphNode> record(GraphRef body, const Dependencies& after, const BodyWork& work) {
    body_ = body;
    after_ = after;
    last_.reset();
    begin_piece();
    work(stream_);
    end_piece();
    return last_;
  }

  void begin_piece() {
    // The outer capture's own mode bars what it should.
    piece_.emplace(stream_, CaptureOptions{.mode = CaptureMode::relaxed});
    memory_.serve(active_capture(stream_.native()).id, body_.native());
  }

  void end_piece() {
    const Graph piece = piece_.value().finish();
    const GraphRef body = live_body();
    if (piece.nodes().empty()) {
      // It may still have made a buffer that later pieces use.
      for (const auto& held : holdings_of(piece.native())) keep_alive(body.holder(), held);
      return;
    }
    last_ = body.add_child(after_, piece);
    after_ = {*last_};
  }

  /// The driver may free a spoilt capture's graph at once, and the bodies with it.
  GraphRef live_body() const {
    if (outer_ != nullptr && active_capture(outer_).graph == nullptr) {
      throw ArgumentError{"a body spoilt the capture around it: use only the stream that the body is given"};
    }
    return body_;
  }

  static inline thread_local BodyRecorder* current = nullptr;

  CUstream outer_;
  OwnedStream owned_;
  StreamRef stream_{owned_.get()};
  BodyMemory memory_;
  std::optional<Capture> piece_;
  GraphRef body_{nullptr};
  Dependencies after_;
  std::optional<GraphNode> last_;
  BodyRecorder* enclosing_;
};

}  // namespace detail

using detail::BodyRecorder;

Condition make_condition(StreamRef stream, unsigned initial) {
  return BodyRecorder::graph_of(stream).make_condition(initial);
}

void capture_if(StreamRef stream, Condition condition, const BodyWork& then, const BodyWork& otherwise) {
  BodyRecorder::add_to_capture(
      stream,
      [&](GraphRef graph, const Dependencies& after) {
        return otherwise ? graph.add_if_else(after, condition) : graph.add_if(after, condition);
      },
      [&](StreamRef body, unsigned index) { (index == 0 ? then : otherwise)(body); });
}

void capture_while(StreamRef stream, Condition condition, const BodyWork& work) {
  BodyRecorder::add_to_capture(
      stream, [&](GraphRef graph, const Dependencies& after) { return graph.add_while(after, condition); },
      [&](StreamRef body, unsigned) { work(body); });
}

void capture_switch(StreamRef stream, Condition condition, unsigned cases,
                    const std::function<void(StreamRef, unsigned)>& work) {
  BodyRecorder::add_to_capture(
      stream, [&](GraphRef graph, const Dependencies& after) { return graph.add_switch(after, condition, cases); },
      work);
}

GraphNode capture_body(GraphRef body, const Dependencies& after, const BodyWork& work) {
  return BodyRecorder::add_to_body(body, after, work);
}

}  // namespace kiln
