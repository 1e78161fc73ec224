#pragma once

#include <utility>

#include "sim/config/policy.h"
#include "sim/time.h"

namespace warpsim {

// A policy that can ask to be woken at a cycle. Idle hardware does not run, so the call comes when its owner is next
// active at or after that cycle, and before the policy is next consulted.
class Wakeable : public Policy {
 public:
  void wake_if_due(Cycle now) {
    while (alarm_ <= now) [[unlikely]] {
      on_wake(std::exchange(alarm_, kNever));
    }
  }

 protected:
  void wake_at(Cycle cycle) { alarm_ = cycle; }
  virtual void on_wake(Cycle /*asked_for*/) {}

 private:
  Cycle alarm_ = kNever;
};

}  // namespace warpsim
