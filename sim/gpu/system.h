// The simulated computer: one address space, the host's clock, and GPUs that advance together in epochs.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/config/config.h"
#include "sim/exec/address_space.h"
#include "sim/gpu/launch_result.h"
#include "sim/gpu/virtual_addresses.h"
#include "sim/options.h"

namespace warpsim {

class CompiledKernels;
class Fabric;
class Gpu;
class Multiprocessor;
class Sanitizer;
class StoreLog;
class Workers;

// Held while stores take effect, so that atomics are atomic in memory that other processes simulate too.
class SharedMemoryLock {
 public:
  virtual ~SharedMemoryLock() = default;
  virtual void lock() = 0;
  virtual void unlock() = 0;
};

class System {
 public:
  // All its GPUs have the same config, whose own count of them does not matter here.
  System(Config config, SimOptions options, u32 devices = 1);
  System(const System&) = delete;
  System& operator=(const System&) = delete;
  ~System();

  const Config& config() const { return config_; }
  const SimOptions& options() const { return options_; }
  void set_cold_caches(bool cold) { options_.cold_caches = cold; }
  // Takes over the observers and the series of these options. Nothing may be running.
  void watch_as(const SimOptions& watched) {
    options_.observers = watched.observers;
    options_.series = watched.series;
  }
  AddressSpace& memory() { return memory_; }
  const AddressSpace& memory() const { return memory_; }
  Sanitizer* sanitizer() const { return sanitizer_.get(); }  // null unless the options ask for it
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
  // Nothing happens before this. It is kNever with nothing running, or with only kernels that wait to meet others.
  Cycle first_event() const;
  // It must outlive the system.
  void lock_stores_with(SharedMemoryLock& lock) { shared_lock_ = &lock; }

  // A copy engine wrote these bytes, which leaves the last of them in the device's L2.
  void note_copy_to(u32 device, u64 address, u64 bytes);
  // Drops all launches, and what the caches hold.
  void reset();

 private:
  void run_epoch(bool host_may_act, std::vector<LaunchResult>& results);
  void run_sms();
  void tell_observers_of_sms();
  void commit_stores_and_advance_memory();
  void advance_memory();
  void review(Gpu& gpu, bool host_may_act, std::vector<LaunchResult>& results);
  void report_progress() const;

  Config config_;
  SimOptions options_;
  AddressSpace memory_;
  VirtualAddresses virtual_addresses_{memory_};
  double host_ns_ = 0;
  Cycle now_ = 0;
  Cycle epoch_;
  std::unique_ptr<Sanitizer> sanitizer_;
  std::unique_ptr<Workers> workers_;
  std::unique_ptr<CompiledKernels> kernels_;
  std::vector<std::unique_ptr<Gpu>> gpus_;
  std::unique_ptr<Fabric> fabric_;
  SharedMemoryLock* shared_lock_ = nullptr;

  // Of the epoch in hand.
  std::vector<Gpu*> busy_gpus_;
  std::vector<Gpu*> due_gpus_;  // those of them that have something to do in it
  std::vector<Multiprocessor*> awake_;
  std::vector<StoreLog*> logs_;
};

}  // namespace warpsim
