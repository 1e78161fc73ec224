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
  const double prepared_ns = taken_ns + host.child_call_ns;
  operation.depth = depth_ + (stream.handle == kTailStream ? 0 : 1);
  if (stream.handle == kTailStream) {
    tails_.push_back(std::move(operation));
    return prepared_ns;
  }
  frontier = {spawn(operation, std::move(frontier), prepared_ns)};
  return prepared_ns + host.child_submit_ns;
}

Fence GridStreams::spawn(const Operation& operation, Frontier waits, double earliest_ns) {
  const auto note_end = [this](double now_ns) {
    --device_.pending_launches;
    last_end_ns_ = std::max(last_end_ns_.value_or(0), now_ns);
  };
  const SpawnTime time{earliest_ns, device_.driver().config().host.child_gap_ns};
  return children_.emplace_back(device_.spawn(operation, label_, std::move(waits), time, note_end));
}

Fence GridStreams::after_grid(double now_ns) {
  while (!children_.empty() && children_.back()->released()) children_.pop_back();
  if (!children_.empty()) return children_.back();
  if (!tails_.empty()) {
    const Operation tail = std::move(tails_.front());
    tails_.pop_front();
    return spawn(tail, {last_end_ns_ ? passed_at(*last_end_ns_) : nullptr}, now_ns);
  }
  return last_end_ns_ ? passed_at(*std::exchange(last_end_ns_, std::nullopt) + end_ns_) : nullptr;
}

}  // namespace warpsim::cuda
