#pragma once

#include <memory>
#include <unordered_map>

#include "sim/gpu/sampler.h"

namespace warpsim {

// The timings of earlier launches. One stands for the next when the kernel, its shape, its arguments and the launch
// before it are the same, and it has already come out the same three times running.
class TimingMemo {
 public:
  using Key = u64;

  // To be asked of every launch, in order.
  Key key_of_next(const Launch& launch);
  // Null if the launch must be timed.
  std::shared_ptr<const Timing> find(Key key) const;
  void record(Key key, const Launch& launch, Timing timing);
  void forget(Key key) { entries_.erase(key); }

 private:
  struct Entry {
    std::shared_ptr<const Program> program;  // so that no other takes its address
    Cycle cycles = 0;
    Counters counters;
    bool agreed = false;  // with the one before
    std::shared_ptr<const Timing> confirmed;
  };

  std::unordered_map<Key, Entry> entries_;
  Key previous_ = 0;
};

}  // namespace warpsim
