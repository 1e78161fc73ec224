// The GPU behind the front end: dispatcher, SMs and memory system.
#pragma once

#include <memory>
#include <vector>

#include "sim/config/config.h"
#include "sim/exec/address_space.h"
#include "sim/gpu/launch_result.h"
#include "sim/options.h"

namespace warpsim {

class Gpu {
 public:
  // All three must outlive it.
  Gpu(const Config& config, const SimOptions& options, AddressSpace& memory);
  ~Gpu();

  // The launch must have no LaunchProblem. It starts at `start`, or now if that is later, and shares the SMs with any
  // other that is running. With cold_caches, the caches are flushed first.
  void submit(Launch launch, Cycle start);

  // Runs until `until` (give or take an epoch), or until some launches end, and returns those. A result's `end` may
  // lie a little after now(). With nothing running, time jumps to `until` unless that is kNever. A fault ends its
  // launch and comes back in the result.
  std::vector<LaunchResult> advance(Cycle until);

  Cycle now() const;
  bool busy() const;

  // A copy engine wrote these bytes, which leaves the last of them in L2.
  void note_copy_to(u64 address, u64 bytes);

 private:
  class Machine;
  std::unique_ptr<Machine> machine_;
};

}  // namespace warpsim
