#include "sim/host/copy_engines.h"

#include <algorithm>

namespace warpsim {

double CopyEngines::bytes_per_ns(bool to_device) const {
  return pcie_.peak_bytes_per_ns() * (to_device ? pcie_.to_device_efficiency : pcie_.to_host_efficiency);
}

std::array<double, 2> CopyEngines::rates() const {
  std::array<double, 2> rates{};
  for (size_t engine = 0; engine < rates.size(); ++engine) {
    if (queues_[engine].empty()) continue;
    const Dma& dma = queues_[engine].front().dma;
    rates[engine] = dma.bytes / std::max(dma.bytes / bytes_per_ns(dma.to_device), dma.least_ns);
  }
  // Each direction carries the other's read requests and acknowledgements.
  const double duplex = 2 * pcie_.peak_bytes_per_ns() * pcie_.duplex_efficiency;
  const double wanted = rates[0] + rates[1];
  if (rates[0] > 0 && rates[1] > 0 && wanted > duplex) {
    for (double& rate : rates) rate *= duplex / wanted;
  }
  return rates;
}

std::array<double, 2> CopyEngines::ends_ns() const {
  std::array<double, 2> ends{kNeverNs, kNeverNs};
  for (size_t engine = 0; engine < ends.size(); ++engine) {
    if (!queues_[engine].empty()) ends[engine] = now_ns_ + queues_[engine].front().bytes_left / rates()[engine];
  }
  return ends;
}

void CopyEngines::flow_until(double now_ns) {
  if (now_ns <= now_ns_) return;
  const std::array<double, 2> rate = rates();
  for (size_t engine = 0; engine < rate.size(); ++engine) {
    if (queues_[engine].empty()) continue;
    double& left = queues_[engine].front().bytes_left;
    left = std::max(0.0, left - rate[engine] * (now_ns - now_ns_));
  }
  now_ns_ = now_ns;
}

void CopyEngines::start(const Dma& dma, double now_ns) {
  flow_until(now_ns);
  queues_[dma.to_device || shared_engine_ ? 0 : 1].push_back({dma, now_ns_, dma.bytes});
}

double CopyEngines::next_end_ns() const { return std::ranges::min(ends_ns()); }

Dma CopyEngines::finish() {
  const std::array<double, 2> ends = ends_ns();
  const size_t engine = ends[1] < ends[0] ? 1 : 0;
  flow_until(ends[engine]);
  std::deque<Flow>& queue = queues_[engine];
  const Dma done = queue.front().dma;
  queue.pop_front();
  if (!queue.empty()) queue.front().dma.waited_ns = now_ns_ - queue.front().queued_ns;
  return done;
}

}  // namespace warpsim
