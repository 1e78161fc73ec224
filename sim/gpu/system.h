// The simulated computer: one address space, the host's clock, and GPUs that advance together in epochs.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/config/config.h"
#include "sim/exec/address_space.h"
#include "sim/gpu/launch_result.h"
#include "sim/options.h"

namespace warpsim {

class CompiledKernels;
class Gpu;
class Multiprocessor;
class StoreLog;
class Workers;

class System {
 public:
  // All its GPUs have the same config.
  System(Config config, SimOptions options, u32 devices = 1);
  System(const System&) = delete;
  System& operator=(const System&) = delete;
  ~System();

  const Config& config() const { return config_; }
  const SimOptions& options() const { return options_; }
  void set_cold_caches(bool cold) { options_.cold_caches = cold; }
  AddressSpace& memory() { return memory_; }
  const AddressSpace& memory() const { return memory_; }
  Workers& workers() const { return *workers_; }

  // The host runs ahead of the GPUs, which are simulated only when it waits for them.
  double host_ns() const { return host_ns_; }
  void advance_host(double ns) { host_ns_ += ns; }
  // The GPUs' clock.
  Cycle now() const { return now_; }

  // The launch must have no LaunchProblem. It starts on its device at `start`, or now if that is later, and shares the
  // SMs with any other that is running. With cold_caches, the caches are flushed first.
  void submit(Launch launch, Cycle start);
  // Runs until `until` (give or take an epoch), or until some launches end, and returns those. A result's `end` may
  // lie a little after now(). With nothing running, time jumps to `until` unless that is kNever. A fault ends its
  // launch and comes back in the result.
  // `should_stop`, if given, is asked after each epoch.
  std::vector<LaunchResult> advance(Cycle until, const std::function<bool()>& should_stop = {});
  bool busy() const;

  // A copy engine wrote these bytes, which leaves the last of them in the device's L2.
  void note_copy_to(u32 device, u64 address, u64 bytes);
  // Drops the device's launches, and what its caches hold.
  void reset(u32 device);

 private:
  void run_epoch(bool host_may_act, std::vector<LaunchResult>& results);
  void run_sms();
  void commit_stores_and_advance_memory();
  void report_progress() const;

  Config config_;
  SimOptions options_;
  AddressSpace memory_;
  double host_ns_ = 0;
  Cycle now_ = 0;
  Cycle epoch_;
  std::unique_ptr<Workers> workers_;
  std::unique_ptr<CompiledKernels> kernels_;
  std::vector<std::unique_ptr<Gpu>> gpus_;

  // Of the epoch in hand.
  std::vector<Gpu*> busy_gpus_;
  std::vector<Multiprocessor*> awake_;
  std::vector<StoreLog*> logs_;
};

}  // namespace warpsim
