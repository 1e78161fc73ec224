#include "frontend/cuda/streams.h"

#include <algorithm>
#include <atomic>

namespace warpsim::cuda {

namespace {

constexpr size_t kMostSideStreams = 31;
constexpr u32 kNoStream = ~0U;

u64 thread_number() {
  static std::atomic<u64> next = 0;
  thread_local const u64 number = next++;
  return number;
}

// Whether every node leads to one of these.
bool all_lead_to(const Graph& graph, std::vector<Node*> frontier) {
  std::set<const Node*> reached;
  while (!frontier.empty()) {
    const Node* node = frontier.back();
    frontier.pop_back();
    if (reached.insert(node).second)
      frontier.insert(frontier.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return reached.size() == graph.nodes().size();
}

}  // namespace

bool& null_stream_is_per_thread() {
  thread_local bool flag = false;
  return flag;
}

Stream& Streams::operator[](cudaStream_t handle) {
  if (handle == nullptr) handle = null_stream_is_per_thread() ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle == cudaStreamLegacy) return legacy_;
  if (handle != cudaStreamPerThread) return created_[handle];
  const auto [entry, is_new] = per_thread_.try_emplace(thread_number());
  if (is_new) entry->second.id = driver_.create_stream();
  return entry->second;
}

Stream& Streams::uncaptured(cudaStream_t handle) {
  Stream& stream = (*this)[handle];
  if (stream.point.active()) {
    stream.point.capture->invalid = true;
    throw Failure{cudaErrorStreamCaptureUnsupported};
  }
  if (&stream != &legacy_) return stream;
  for (const auto& [key, other] : created_.all()) {
    if (!other->point.active() || (other->flags & cudaStreamNonBlocking) != 0) continue;
    other->point.capture->invalid = true;
    throw Failure{cudaErrorStreamCaptureImplicit};
  }
  return stream;
}

void Streams::create(cudaStream_t* handle, u32 flags, s32 priority) {
  require(handle != nullptr && (flags & ~u32{cudaStreamNonBlocking}) == 0);
  created_.add(handle, {driver_.create_stream({(flags & cudaStreamNonBlocking) == 0, priority}), flags, priority});
}

void Streams::destroy(cudaStream_t handle) {
  driver_.destroy_stream(created_[handle].id);
  created_.remove(handle);
}

void Streams::enqueue(cudaStream_t handle, Operation operation) {
  CapturePoint& point = (*this)[handle].point;
  if (!point.active()) {
    run(uncaptured(handle).id, operation, {}, {});
    return;
  }
  require(!point.capture->invalid, cudaErrorStreamCaptureInvalidated);
  driver_.validate(operation.work);
  point.frontier = {&point.capture->graph->add(std::move(operation), point.frontier)};
}

void Streams::record(cudaStream_t handle, const std::shared_ptr<Event>& event) {
  const CapturePoint& point = (*this)[handle].point;
  event->point = point.active() ? point : CapturePoint{};
  if (!point.active()) enqueue(handle, {cudaGraphNodeTypeEventRecord, Marker{true}, event});
}

void Streams::wait_for(cudaStream_t handle, const Event& event) {
  Stream& stream = (*this)[handle];
  CapturePoint& point = stream.point;
  if (!event.point.active()) {
    if (point.active()) {
      require(event.fence == nullptr || event.fence->released(), cudaErrorStreamCaptureIsolation);
    } else {
      driver_.submit(stream.id, Marker{}, {event.fence});
    }
    return;
  }
  // Waiting for a captured event draws the stream into the capture.
  require(&stream != &legacy_, cudaErrorStreamCaptureImplicit);
  if (!point.active()) point = {event.point.capture};
  require(point.capture == event.point.capture, cudaErrorStreamCaptureMerge);
  for (Node* node : event.point.frontier) {
    if (std::ranges::find(point.frontier, node) == point.frontier.end()) point.frontier.push_back(node);
  }
}

void Streams::begin_capture(cudaStream_t handle, std::shared_ptr<Graph> graph, std::vector<Node*> frontier) {
  Stream& stream = (*this)[handle];
  require(&stream != &legacy_, cudaErrorStreamCaptureUnsupported);
  require(!stream.point.active(), cudaErrorIllegalState);
  const bool extends = !graph->nodes().empty();
  stream.point = {std::make_shared<Capture>(Capture{std::move(graph), &stream, next_capture_++, extends}),
                  std::move(frontier)};
}

std::shared_ptr<Graph> Streams::end_capture(cudaStream_t handle) {
  Stream& stream = (*this)[handle];
  require(stream.point.active(), cudaErrorIllegalState);
  Capture& capture = *stream.point.capture;
  require(capture.origin == &stream, cudaErrorStreamCaptureUnmatched);
  capture.ended = true;
  std::shared_ptr<Graph> graph = std::move(capture.graph);
  require(!capture.invalid, cudaErrorStreamCaptureInvalidated);
  require(capture.extends_a_graph || all_lead_to(*graph, stream.point.frontier), cudaErrorStreamCaptureUnjoined);
  return graph;
}

Fence Streams::run(u32 stream, const Operation& operation, std::vector<Fence> waits, std::optional<double> call_ns) {
  if (operation.type == cudaGraphNodeTypeWaitEvent) waits.push_back(operation.event->fence);
  if (operation.memory != nullptr) operation.memory->live = operation.type == cudaGraphNodeTypeMemAlloc;
  Work work = operation.work;
  admit_(work);
  Fence done = driver_.submit(stream, std::move(work), std::move(waits), call_ns);
  if (operation.type == cudaGraphNodeTypeEventRecord) operation.event->fence = done;
  return done;
}

// A node follows one of its dependencies on that one's stream where it can, and otherwise takes a side stream.
Fence Streams::run_graph(u32 stream, const Graph& graph, GraphExec& exec, const Fence& start) {
  struct Placed {
    u32 stream;
    Fence done;
  };
  std::unordered_map<const Node*, Placed> placed;
  std::map<u32, const Node*> last_on;
  size_t branches = 0;
  for (const Node* node : graph.in_order()) {
    std::vector<Fence> waits{start};
    u32 lane = placed.empty() ? stream : kNoStream;
    for (const Node* dependency : node->dependencies) {
      const Placed& before = placed.at(dependency);
      waits.push_back(before.done);
      if (lane == kNoStream && last_on.at(before.stream) == dependency) lane = before.stream;
    }
    if (lane == kNoStream) {
      const size_t side = branches++ % kMostSideStreams;
      if (side == exec.side_streams.size()) exec.side_streams.push_back(driver_.create_stream({.blocking = false}));
      lane = exec.side_streams[side];
    }
    const Operation skipped;
    const Operation& operation = node->enabled ? node->operation : skipped;
    Fence done = run(lane, operation, std::move(waits), driver_.config().host.graph_node_ns);
    if (operation.child != nullptr) done = run_graph(lane, *operation.child, exec, done);
    placed.emplace(node, Placed{lane, done});
    last_on[lane] = node;
  }
  std::vector<Fence> ends;
  ends.reserve(last_on.size());
  for (const auto& [lane, node] : last_on) ends.push_back(placed.at(node).done);
  return driver_.submit(stream, Marker{}, std::move(ends), 0);
}

void Streams::launch(cudaStream_t handle, GraphExec& exec) {
  if ((*this)[handle].point.active()) {
    enqueue(handle, {.type = cudaGraphNodeTypeGraph, .child = exec.graph->clone()});
    return;
  }
  const u32 stream = uncaptured(handle).id;
  const Fence start = driver_.submit(stream, Marker{}, {exec.last_launch}, driver_.config().host.launch_call_ns);
  exec.last_launch = run_graph(stream, *exec.graph, exec, start);
}

void Streams::destroy(const GraphExec& exec) {
  for (const u32 stream : exec.side_streams) driver_.destroy_stream(stream);
}

}  // namespace warpsim::cuda
