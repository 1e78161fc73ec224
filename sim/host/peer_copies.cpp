#include "sim/host/peer_copies.h"

#include <algorithm>

#include "sim/host/work.h"

namespace warpsim {

double PeerCopies::sharers_of(const PeerCopy& copy) const {
  u32 leaving = 0, entering = 0;
  for (const PeerCopy& other : copies_) {
    if (other.is_through_host != copy.is_through_host) continue;
    leaving += other.from == copy.from ? 1 : 0;
    entering += other.to == copy.to ? 1 : 0;
  }
  return std::max(leaving, entering);
}

void PeerCopies::flow_until(double now_ns) {
  if (now_ns <= now_ns_) return;
  for (PeerCopy& copy : copies_) copy.link_ns = std::max(0.0, copy.link_ns - (now_ns - now_ns_) / sharers_of(copy));
  now_ns_ = now_ns;
}

void PeerCopies::start(const PeerCopy& copy, double now_ns) {
  flow_until(now_ns);
  copies_.push_back(copy);
}

double PeerCopies::next_end_ns() const {
  double first_ns = kNeverNs;
  for (const PeerCopy& copy : copies_) first_ns = std::min(first_ns, end_of(copy));
  return first_ns;
}

u32 PeerCopies::finish() {
  const auto first = std::ranges::min_element(copies_, {}, [this](const PeerCopy& copy) { return end_of(copy); });
  flow_until(end_of(*first));
  const u32 stream = first->stream;
  copies_.erase(first);
  return stream;
}

}  // namespace warpsim
