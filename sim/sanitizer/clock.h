// A vector clock: for each actor, the last of its times that is known to be past. Copies share their nodes, so that
// passing one on through a million blocks costs each only the few nodes that it changes.
#pragma once

#include <memory>

#include "support/types.h"

namespace warpsim {

class VectorClock {
 public:
  bool empty() const { return root_ == nullptr; }
  // 0 if nothing is known of it.
  u32 time_of(u64 actor) const;
  void advance(u64 actor, u32 time);
  void join(const VectorClock& other) {
    if (other.root_ != nullptr && other.root_ != root_) root_ = joined(root_, other.root_);
  }

 private:
  // A Patricia tree (Okasaki and Gill, "Fast Mergeable Integer Maps").
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree joined(const Tree& a, const Tree& b);

  Tree root_;
};

}  // namespace warpsim
