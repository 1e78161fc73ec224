// Copies from one GPU to another. Those that leave the same GPU, or enter the same one, share its links evenly.
#pragma once

#include <vector>

#include "support/types.h"

namespace warpsim {

struct PeerCopy {
  u32 stream = 0;
  u32 from = 0;
  u32 to = 0;
  double link_ns = 0;  // that it has left, if it has the links to itself
  bool is_through_host = false;
};

class PeerCopies {
 public:
  // `now_ns` must not be after next_end_ns().
  void start(const PeerCopy& copy, double now_ns);
  double next_end_ns() const;
  // Takes the copy that ends then, and gives its stream.
  u32 finish();

 private:
  double sharers_of(const PeerCopy& copy) const;
  double end_of(const PeerCopy& copy) const { return now_ns_ + copy.link_ns * sharers_of(copy); }
  void flow_until(double now_ns);

  std::vector<PeerCopy> copies_;
  double now_ns_ = 0;
};

}  // namespace warpsim
