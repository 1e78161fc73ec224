// The driver model. Workloads and the drop-in CUDA libraries both reach the GPU through it. Each call advances the
// host's simulated clock by its own cost and by any wait. It is not thread-safe.
#pragma once

#include <set>

#include "sim/host/front_end.h"
#include "sim/host/loaded_module.h"

namespace warpsim {

// Stream 0 always exists. It waits for the blocking streams, and they wait for it.
constexpr u32 kDefaultStream = 0;

struct StreamOptions {
  bool blocking = true;
  s32 priority = 0;  // lower goes first
  // A share of the SMs for its kernels, as under MPS; a count of 0 means all.
  u32 first_sm = 0;
  u32 sm_count = 0;
  std::optional<u32> label;  // its number in reports, if not its id
};

struct DriverOptions {
  // Whether creating the context and loading code take time. A program pays for them; a workload does not.
  bool cold_start = false;
  LaunchSinks sinks;
  // If set, it does every wait: it calls run_ahead until the fence is released or a kernel faults. In between it may
  // let other threads make calls, so a call that waits must hold no iterator into the driver's state.
  std::function<void(const Fence&)> wait;
};

// Refusals throw DriverError or InputError. Once a kernel has faulted, calls that queue or wait throw its KernelFault.
class Driver {
 public:
  Driver(Config config, SimOptions options, DriverOptions driver_options = {});
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  const Config& config() const { return system_.config(); }
  const SimOptions& options() const { return system_.options(); }
  void set_cold_caches(bool cold) { system_.set_cold_caches(cold); }
  const AddressSpace& memory() const { return memory_; }
  double now_ns() const { return system_.host_ns(); }
  u64 unfinished_launches() const { return front_end_->unfinished_launches(); }
  const std::optional<KernelFault>& fault() const { return front_end_->fault(); }
  bool idle() const { return front_end_->idle(); }
  // Drops all streams, modules, memory and any fault. The clock goes on.
  void reset();

  // `kind` is device, managed or pinned.
  u64 allocate(u64 bytes, RegionKind kind, std::string name = {});
  // For a launch that is replayed among the addresses that it had: see AddressSpace::allocate_at.
  void allocate_at(u64 address, u64 bytes, RegionKind kind, std::string name = {});
  // Pins the caller's own memory.
  void pin(void* host, u64 bytes);
  // Undoes either, after waiting for the device.
  void release(u64 address);
  // For pools. None of these waits, and a reset undoes none. A pool reserves room, which costs a mapping, and hands
  // out regions that take no more. `kind` is device or pinned.
  void reserve(u64 bytes);
  void unreserve(u64 bytes) { memory_.unreserve(bytes); }
  u64 allocate_pooled(u64 bytes, RegionKind kind);
  void release_pooled(u64 address) { memory_.release(address); }
  // For virtual memory, which reserves its room as a pool does. See AddressSpace.
  AddressRange reserve_addresses(u64 bytes, u64 alignment) { return memory_.reserve_addresses(bytes, alignment); }
  void map(const AddressRange& range, u64 address, u64 bytes, u8* host) { memory_.map(range, address, bytes, host); }
  void unmap(u64 address) { memory_.unmap(address); }

  // The reference lasts until the module is unloaded.
  LoadedModule& load(std::shared_ptr<const ptx::Module> module, const VariableAddresses& allocated = {});
  void unload(const LoadedModule& module);
  // A launch that lacks only its shape and parameters. The kernel is lowered at its first use.
  Launch prepare(LoadedModule& module, u32 kernel, std::optional<u32> registers = {});

  u32 create_stream(const StreamOptions& options = {});
  // Its queued work still runs.
  void destroy_stream(u32 stream);
  const StreamOptions& stream_options(u32 stream) const { return streams_.at(stream).options; }

  // Throws if the work could not be submitted.
  void validate(const Work& work) const;
  // Queues work behind the stream's earlier work and the fences. It waits while the ring is full, and for a copy that
  // needs the CPU throughout. A call to the API costs the host what the config says, unless `call_ns` says otherwise.
  Fence submit(u32 stream, Work work, std::vector<Fence> waits = {}, std::optional<double> call_ns = {},
               Sequel sequel = {});
  // Queues work that the device asks for while it runs, which costs the host nothing. A launch must be valid. `label`
  // is the stream that it is reported in.
  Fence spawn(u32 label, Work work, std::vector<Fence> waits, SpawnTime time, Sequel sequel = {});
  // As cudaMemcpy: it returns once the host's side is safe to use.
  void copy_and_wait(u32 stream, const Copy& copy);

  void wait(const Fence& fence);
  bool poll(const Fence& fence);
  // For the default stream, these cover the blocking streams too.
  void synchronize(u32 stream);
  bool poll(u32 stream);
  void synchronize();
  // The same, at the end of a program: it also finds the managed memory that the host has touched since its last use.
  void finish();
  // Lets the device run on while the host's clock stands still: for about `ns`, which may be kNeverNs, or until the
  // fence (if any) is released or `should_stop` says so. False if there was nothing that could run.
  bool run_ahead(double ns, const Fence& fence = {}, const std::function<bool()>& should_stop = {}) {
    return front_end_->run_for(ns, fence.get(), should_stop);
  }
  // Ends the HostCall that the stream is waiting for.
  void resume(u32 stream) { front_end_->resume(stream); }
  // Charges the host for a call that queues nothing.
  void spend(HostEvent::Kind kind, std::string_view name, double ns, u32 stream = kDefaultStream);

 private:
  struct Stream {
    StreamOptions options;  // with a label
    u64 ring = 0;
    u64 grid_workspace = 0;
    Fence tail;
  };

  void open_context();
  u32 open_stream(u32 id, const StreamOptions& options);
  void close_destroyed_streams();
  const Region& take_region(u64 bytes, RegionKind kind, std::string name, RegionOwner owner = RegionOwner::program);
  const Region& allocation_at(u64 address) const;
  void give_back(u64 address);
  double mapping_ns(const Region& region, bool mapping);
  void finish_launch(Stream& stream, Launch& launch);
  u64 take_grid_workspace();
  double stage(StreamCommand& command) const;
  double call_cost(const StreamCommand& command) const;
  std::vector<Fence> ends_of(u32 stream) const;
  void add_implicit_waits(u32 stream, std::vector<Fence>& waits);
  void block_on_stream(u32 stream);
  void block_on(Fence fence);
  void serve_host_faults();
  void drain();
  void throw_if_faulted();

  DriverOptions driver_options_;
  ManagedMemory managed_;
  System system_;
  const Config& config_ = system_.config();
  AddressSpace& memory_ = system_.memory();
  std::optional<FrontEnd> front_end_;
  std::vector<std::unique_ptr<LoadedModule>> modules_;
  std::set<const LoadedModule*> modules_with_code_;
  std::map<u32, Stream> streams_;
  // These spare a call from visiting every stream.
  std::set<u32> used_since_drain_;
  std::set<u32> used_since_default_;  // blocking streams whose work no command of the default stream waits for yet
  std::vector<u32> destroyed_;        // with work left, when last seen
  size_t close_destroyed_at_ = 0;     // their number
  u32 calls_ = 0;
  std::set<u64> allocations_;
  u32 next_stream_ = 1;
  u32 next_launch_ = 0;
  std::map<RegionKind, u64> small_bytes_;  // in blocks that share pages
};

}  // namespace warpsim
