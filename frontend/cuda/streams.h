// A program's streams and events. An operation given to a stream either runs or, during a capture, joins a graph.
#pragma once

#include "frontend/cuda/device_work.h"
#include "frontend/cuda/driver_context.h"
#include "frontend/cuda/graph_memory.h"
#include "frontend/cuda/machine/shared_event.h"
#include "frontend/cuda/stream_capture.h"

namespace warpsim::cuda {

struct Stream {
  u32 id = kDefaultStream;  // the driver's
  u32 flags = 0;
  DriverContext* owner = nullptr;  // null for the default streams, which all contexts share
  Attributes attributes;
  CapturePoint point;
  Fence last;  // of its latest operation
  // What cudaStreamGetCaptureInfo last gave out.
  std::vector<cudaGraphNode_t> frontier_nodes;
  std::vector<cudaGraphEdgeData> frontier_data;

  bool is_blocking() const { return (flags & cudaStreamNonBlocking) == 0; }
};

struct Event {
  u32 flags = 0;
  DriverContext* owner = nullptr;
  // Its latest record is one or the other.
  Fence fence;
  CapturePoint point;
  std::shared_ptr<SharedEvent> shared;  // once other processes may have it
};

class Streams {
 public:
  // `admit` sees each piece of work just before it is queued.
  Streams(Driver& driver, GraphMemory& graph_memory, std::function<void(Work&)> admit);

  // Null, cudaStreamLegacy and cudaStreamPerThread are handles too, which name the current GPU's.
  Stream& operator[](cudaStream_t handle);
  bool is_legacy(const Stream& stream) const { return stream.id < legacy_.size(); }
  void create(cudaStream_t* handle, u32 flags, DriverContext& owner);
  void destroy(cudaStream_t handle);
  void destroy_all_of(const DriverContext& owner);
  Captures& captures() { return captures_; }
  DeviceWork& device_work() { return device_work_; }

  // For a call that a capture cannot hold: it fails, and spoils the capture.
  Stream& uncaptured(Stream& stream) const;
  void enqueue(Stream& stream, Operation operation);
  // In a capture, `edge` is how later work depends on what the event follows.
  void record(Stream& stream, const std::shared_ptr<Event>& event, cudaGraphEdgeData edge = {});
  void wait_for(Stream& stream, const Event& event);

  // Queues the operation's work, or its own copy of that work, on one of the driver's streams.
  Fence submit(u32 stream, const Operation& operation, Work work, std::vector<Fence> waits = {},
               std::optional<double> call_ns = {});

 private:
  Driver& driver_;
  GraphMemory& graph_memory_;
  std::function<void(Work&)> admit_;
  DeviceWork device_work_;
  Captures captures_;
  std::vector<Stream> legacy_;  // by device
  Handles<Stream> created_;
  std::map<std::pair<u64, u32>, Stream> per_thread_;  // by thread and device
};

}  // namespace warpsim::cuda
