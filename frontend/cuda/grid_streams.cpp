#include "frontend/cuda/grid_streams.h"

#include <algorithm>

namespace warpsim::cuda {

namespace {

constexpr u64 kLegacyStream = 1;
constexpr u64 kPerThreadStream = 2;
constexpr u64 kTailStream = 3;
constexpr u64 kFireAndForgetStream = 4;
constexpr u64 kFirstHandle = 0x100;

}  // namespace

u64 GridStreams::create_stream() {
  const u64 handle = kFirstHandle + handles_++;
  streams_[{handle, 0, 0}];
  return handle;
}

void GridStreams::destroy_stream(u64 handle) {
  require(handle >= kFirstHandle && streams_.erase({handle, 0, 0}) != 0, cudaErrorInvalidResourceHandle);
}

u64 GridStreams::create_event() { return events_.try_emplace(kFirstHandle + handles_++).first->first; }

void GridStreams::destroy_event(u64 handle) { require(events_.erase(handle) != 0, cudaErrorInvalidResourceHandle); }

GridStreams::Frontier& GridStreams::frontier_of(const Name& stream) {
  if (stream.handle <= kLegacyStream) return streams_[{0, stream.block, 0}];
  if (stream.handle == kPerThreadStream) return streams_[{stream.handle, stream.block, stream.thread}];
  require(stream.handle != kTailStream && stream.handle != kFireAndForgetStream);
  const auto found = streams_.find({stream.handle, 0, 0});
  require(found != streams_.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

GridStreams::Frontier& GridStreams::event(u64 handle) {
  require(events_.contains(handle), cudaErrorInvalidResourceHandle);
  return events_.at(handle);
}

void GridStreams::record(u64 handle, const Name& stream) { event(handle) = frontier_of(stream); }

void GridStreams::wait_for(const Name& stream, u64 handle) {
  Frontier& frontier = frontier_of(stream);
  for (const Fence& fence : event(handle)) {
    if (std::ranges::count(frontier, fence) == 0) frontier.push_back(fence);
  }
}

double GridStreams::enqueue(const Name& stream, Operation operation, double now_ns) {
  const HostConfig& host = device_.driver().config().host;
  Frontier alone;
  Frontier& frontier =
      stream.handle == kTailStream || stream.handle == kFireAndForgetStream ? alone : frontier_of(stream);
  // However fast the device is, these are still pending.
  require(depth_ + tails_.size() < most_pending_, cudaErrorLaunchPendingCountExceeded);
  ++device_.pending_launches;
  const double taken_ns = std::max(now_ns, device_.next_launch_ns);
  device_.next_launch_ns = taken_ns + host.child_interval_ns;
  const double returns_ns = taken_ns + host.child_call_ns;
  operation.depth = depth_ + (stream.handle == kTailStream ? 0 : 1);
  if (stream.handle == kTailStream) {
    tails_.push_back(std::move(operation));
    return returns_ns;
  }
  frontier = {device_.spawn(operation, label_, std::move(frontier),
                            {returns_ns + host.child_start_ns, host.child_gap_ns},
                            [&device = device_] { --device.pending_launches; })};
  while (!children_.empty() && children_.front()->released_ns <= now_ns) children_.pop_front();
  children_.push_back(frontier[0]);
  return returns_ns;
}

Fence GridStreams::after_grid(double now_ns) {
  if (!children_.empty()) {
    Fence child = std::move(children_.front());
    children_.pop_front();
    return child;
  }
  if (tails_.empty()) return nullptr;
  const Operation tail = std::move(tails_.front());
  tails_.pop_front();
  --device_.pending_launches;
  return device_.spawn(tail, label_, {}, {now_ns + device_.driver().config().host.child_gap_ns});
}

}  // namespace warpsim::cuda
