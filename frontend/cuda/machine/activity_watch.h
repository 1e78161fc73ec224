// Tells a program that is slow from one that has stopped, by the CPU time that its processes use.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <vector>

#include "support/types.h"

namespace warpsim::cuda {

class ActivityWatch {
 public:
  using Clock = std::chrono::steady_clock;

  // It watches all that descend from `root`.
  explicit ActivityWatch(pid_t root) : root_(root) {}

  // Forgets what it has seen.
  void restart();
  // Takes a sample, if one is due.
  void look();

  // How long none of them has done any work.
  Clock::duration idle_for() const { return sampled_ - busy_at_; }
  // Whether, between the last two samples, none but these did.
  bool only_these_worked(const std::vector<pid_t>& allowed) const;

 private:
  pid_t root_;
  Clock::time_point sampled_ = Clock::now();
  Clock::time_point busy_at_ = sampled_;
  std::map<pid_t, u64> ticks_;
  std::vector<pid_t> workers_{root_};
};

}  // namespace warpsim::cuda
