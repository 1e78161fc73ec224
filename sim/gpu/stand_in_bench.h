// Times stand-ins, each on a fresh GPU of its own, and keeps the timings for later launches of the same shape.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>

#include "sim/gpu/sampler.h"

namespace warpsim {

class StandInBench {
 public:
  // How much of an operand L2 holds when the launch starts, from 0 to kAllWarm.
  using Warmth = u8;
  static constexpr Warmth kAllWarm = 4;

  struct Result {
    Timing timing;
    double timed_share = 1;  // of its cycles
  };

  // Both must outlive it.
  StandInBench(const Config& config, const SimOptions& options) : config_(config), options_(options) {}

  // `warmth` goes beside the operands, and `memory` has the kernel's variables. Throws KernelFault if the kernel
  // faults.
  std::shared_ptr<const Result> time(const Launch& launch, std::span<const Warmth> warmth, const AddressSpace& memory);

 private:
  struct Entry {
    std::shared_ptr<const Program> program;  // so that no other takes its address
    std::shared_ptr<const Result> result;
  };

  const Config& config_;
  const SimOptions& options_;
  std::unordered_map<u64, Entry> entries_;  // by a hash of all that a timing depends on
};

}  // namespace warpsim
