// A program's streams and events. An operation given to a stream either runs or, during a capture, joins a graph.
#pragma once

#include "frontend/cuda/graph.h"

namespace warpsim::cuda {

struct Stream;

struct Capture {
  std::shared_ptr<Graph> graph;
  const Stream* origin = nullptr;
  u64 id = 0;
  bool extends_a_graph = false;
  bool invalid = false;
  bool ended = false;
};

// A place in a capture: what comes next depends on these nodes.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<Node*> frontier;

  bool active() const { return capture != nullptr && !capture->ended; }
};

struct Stream {
  u32 id = kDefaultStream;  // the driver's
  u32 flags = 0;
  s32 priority = 0;
  CapturePoint point;
  std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue> attributes;
};

struct Event {
  u32 flags = 0;
  Fence fence;  // of its latest record
  CapturePoint point;
};

class Streams {
 public:
  // `admit` sees each piece of work just before it is queued.
  Streams(Driver& driver, std::function<void(Work&)> admit) : driver_(driver), admit_(std::move(admit)) {}

  // Null, cudaStreamLegacy and cudaStreamPerThread are handles too.
  Stream& operator[](cudaStream_t handle);
  // For a call that a capture cannot hold: it fails, and spoils the capture.
  Stream& uncaptured(cudaStream_t handle);
  void create(cudaStream_t* handle, u32 flags, s32 priority);
  void destroy(cudaStream_t handle);

  void enqueue(cudaStream_t handle, Operation operation);
  void record(cudaStream_t handle, const std::shared_ptr<Event>& event);
  void wait_for(cudaStream_t handle, const Event& event);
  void launch(cudaStream_t handle, GraphExec& exec);
  void destroy(const GraphExec& exec);

  void begin_capture(cudaStream_t handle, std::shared_ptr<Graph> graph, std::vector<Node*> frontier);
  std::shared_ptr<Graph> end_capture(cudaStream_t handle);

 private:
  Fence run(u32 stream, const Operation& operation, std::vector<Fence> waits, std::optional<double> call_ns);
  Fence run_graph(u32 stream, const Graph& graph, GraphExec& exec, const Fence& start);

  Driver& driver_;
  std::function<void(Work&)> admit_;
  Stream legacy_;
  Handles<Stream> created_;
  std::map<u64, Stream> per_thread_;
  u64 next_capture_ = 1;
};

// Calls made through a _ptsz or _ptds symbol set this: their null stream is the thread's own.
bool& null_stream_is_per_thread();

}  // namespace warpsim::cuda
