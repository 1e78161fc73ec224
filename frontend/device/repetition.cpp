#include "frontend/device/repetition.h"

#include "sim/gpu/series_tap.h"
#include "sim/host/driver.h"
#include "sim/power/governor.h"

namespace warpsim {
namespace {

// A launch that lasts as long as DRAM needs to fill L2 so many times hardly cares what it found there.
constexpr double kFillsThatHideWarmth = 32;

}  // namespace

void Repeater::on_launch_end(const LaunchActivity& launch) {
  if (launch.result.was_timed()) {
    first_start_ns_ = costs_.empty() ? launch.start_ns : std::min(first_start_ns_, launch.start_ns);
    last_end_ns_ = std::max(last_end_ns_, launch.end_ns);
    costs_.emplace_back(config_, launch.result);
  }
  if (sinks_.empty()) return;
  const LaunchActivity moved{launch.result, launch.stream, launch.start_ns - origin_ns_, launch.end_ns - origin_ns_};
  for (LaunchSink* sink : sinks_) sink->on_launch_end(moved);
}

void Repeater::on_host_event(const HostEvent& event) {
  const HostEvent moved{event.kind, event.name, event.stream, event.start_ns - origin_ns_, event.end_ns - origin_ns_};
  for (LaunchSink* sink : sinks_) sink->on_host_event(moved);
}

void Repeater::on_transfer(const TransferActivity& transfer) {
  TransferActivity moved = transfer;
  moved.start_ns -= origin_ns_;
  moved.end_ns -= origin_ns_;
  for (LaunchSink* sink : sinks_) sink->on_transfer(moved);
}

// The next repetition sets its first launch up behind the last of this one.
double Repeater::period_ns() const {
  if (costs_.empty()) return 0;
  const double ns = last_end_ns_ - first_start_ns_;
  return std::max({ns - config_.host.overlap_ns - config_.host.graph_overlap_ns, config_.host.graph_node_ns, 1.0});
}

void Repeater::start_over(SimulatedDevice& device, const SimOptions& watched, double pace) {
  costs_.clear();
  origin_ns_ = device.now_ns();
  if (watched.series != nullptr) watched.series->origin = config_.clocks().nearest_cycle(Nanoseconds(origin_ns_));
  device.driver().start_over({this}, watched, pace);
}

Repeater::Times Repeater::repeat(SimulatedDevice& device, const std::function<void()>& launch_all,
                                 const SimOptions& watched, LaunchSinks sinks) {
  device.launch_as_graph();
  const double fill_ns = static_cast<double>(config_.l2.size.count) * 1e9 / config_.dram.peak_bytes_per_second();
  double unhindered_ns = costs_.size() == 1 ? costs_.front().ns_at(1) : 0;
  if (unhindered_ns < kFillsThatHideWarmth * fill_ns) {
    start_over(device, {}, 1);
    launch_all();
    unhindered_ns = period_ns();
  }
  start_over(device, watched, sustained_pace(config_, costs_, unhindered_ns));
  sinks_ = std::move(sinks);
  launch_all();
  sinks_.clear();
  return {period_ns(), device.now_ns() - origin_ns_};
}

}  // namespace warpsim
