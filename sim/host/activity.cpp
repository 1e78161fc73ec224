#include "sim/host/activity.h"

#include <algorithm>
#include <utility>

namespace warpsim {

namespace {

// The union of spans of time, built up a kind at a time.
class Coverage {
 public:
  explicit Coverage(double total_ns) : total_ns_(total_ns) {}

  void add(double start_ns, double end_ns) { spans_.emplace_back(start_ns, std::min(end_ns, total_ns_)); }

  // How much the spans added since the last call have widened it.
  double growth() {
    std::ranges::sort(spans_);
    double covered = 0;
    double reached = 0;
    for (const auto& [start, end] : spans_) {
      covered += std::max(0.0, end - std::max(start, reached));
      reached = std::max(reached, end);
    }
    return std::max(0.0, covered - std::exchange(covered_, covered));
  }

 private:
  double total_ns_;
  double covered_ = 0;
  std::vector<std::pair<double, double>> spans_;
};

}  // namespace

TimeSplit split_time(const Activity& activity) {
  Coverage coverage(activity.total_ns);
  const auto share_of = [&coverage](const auto& spans) {
    for (const auto& span : spans) coverage.add(span.start_ns, span.end_ns);
    return coverage.growth();
  };
  const auto share_of_calls = [&](HostEvent::Kind kind) {
    for (const HostEvent& event : activity.host_events) {
      if (event.kind == kind) coverage.add(event.start_ns, event.end_ns);
    }
    return coverage.growth();
  };

  TimeSplit split;
  split.kernels_ns = share_of(activity.launches);
  split.transfers_ns = share_of(activity.transfers);
  split.context_ns = share_of_calls(HostEvent::Kind::context);
  split.jit_ns = share_of_calls(HostEvent::Kind::jit);
  split.allocation_ns = share_of_calls(HostEvent::Kind::allocation);
  coverage.add(0, activity.total_ns);
  split.launch_overhead_ns = coverage.growth();
  return split;
}

}  // namespace warpsim
