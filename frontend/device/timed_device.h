// A GPU, simulated or real, as a benchmark sees it: with clocks, events and pinned memory.
#pragma once

#include "frontend/workload/device.h"

namespace warpsim {

struct Config;

// What the driver says of a card. Sizes are in bytes.
struct DeviceProperties {
  std::string name;
  u64 compute_capability = 0;  // 90 for 9.0
  u64 sm_count = 0;
  u64 clock_khz = 0;
  u64 threads_per_sm = 0;
  u64 threads_per_block = 0;
  u64 blocks_per_sm = 0;
  u64 registers_per_sm = 0;
  u64 shared_per_sm = 0;
  u64 shared_per_block = 0;
  u64 shared_per_block_opt_in = 0;
  u64 shared_reserved_per_block = 0;
  u64 l2_size = 0;
  u64 memory_size = 0;
  u64 memory_clock_khz = 0;
  u64 memory_bus_bits = 0;
  u64 copy_engines = 0;
};

class TimedDevice : public Device {
 public:
  virtual bool is_simulated() const = 0;
  virtual DeviceProperties properties() const = 0;
  // For reading its power: the config of a simulated device, and the place of a real one on the PCI bus.
  virtual const Config* config() const { return nullptr; }
  virtual std::string bus_id() const { return {}; }
  // The host's clock.
  virtual double now_ns() const = 0;

  // Loads a kernel's code now, which its first launch would otherwise do.
  virtual void prepare(const LaunchRequest& /*request*/) {}

  // Host memory that kernels and copy engines reach at its own address. It lasts as long as the device.
  virtual std::span<u8> allocate_pinned(u64 bytes) = 0;
  // Between device or pinned memory, without waiting.
  virtual void queue_copy(u64 to, u64 from, u64 bytes, u32 stream) = 0;

  // Events are numbered by the caller, from 0, and recorded in stream 0.
  virtual void record_event(u32 event) = 0;
  // Waits for the second.
  virtual double elapsed_ns(u32 first, u32 second) = 0;
};

}  // namespace warpsim
