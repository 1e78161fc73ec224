// The driver model. Workloads and the drop-in CUDA libraries both reach the GPU through it. Each call advances the
// host's simulated clock by its own cost and by any wait. It is not thread-safe.
#pragma once

#include <set>

#include "sim/host/front_end.h"
#include "sim/host/loaded_module.h"

namespace warpsim {

// Each GPU has a default stream, whose id is that GPU's number. It waits for the GPU's blocking streams, and they wait
// for it.
constexpr u32 kDefaultStream = 0;

struct StreamOptions {
  bool blocking = true;
  s32 priority = 0;  // lower goes first
  // A share of the SMs for its kernels, as under MPS; a count of 0 means all.
  u32 first_sm = 0;
  u32 sm_count = 0;
  std::optional<u32> label;  // its number in reports, if not the next free one
  u32 device = 0;
};

struct DriverOptions {
  // Whether creating the context and loading code take time. A program pays for them; a workload does not.
  bool cold_start = false;
  LaunchSinks sinks;
  // If set, it does every wait: it calls run_ahead until the fence is released or a kernel faults. In between it may
  // let other threads make calls, so a call that waits must hold no iterator into the driver's state.
  std::function<void(const Fence&)> wait;
  // Under the sanitizer: gives a way to name the place in the program from which the current call was made.
  std::function<std::function<std::string()>()> call_site;
  // If set, it must outlive the driver, and `wait` must allow for a run_ahead that it holds back.
  Outside* outside = nullptr;
};

// Refusals throw DriverError or InputError. Once a kernel has faulted, calls that queue or wait throw its KernelFault.
class Driver {
 public:
  Driver(const Config& config, SimOptions options, DriverOptions driver_options = {});
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  const Config& config() const { return system_.config(); }
  const SimOptions& options() const { return system_.options(); }
  void set_cold_caches(bool cold) { system_.set_cold_caches(cold); }
  const AddressSpace& memory() const { return memory_; }
  const Sanitizer* sanitizer() const { return system_.sanitizer(); }
  double now_ns() const { return system_.host_ns(); }
  u64 unfinished_launches() const { return front_end_->unfinished_launches(); }
  const std::optional<KernelFault>& fault() const { return front_end_->fault(); }
  bool idle() const { return front_end_->idle(); }
  // For repeating a workload; the device must be idle. From now on, launches count from 0, run at this share of the
  // clock, and go to these sinks and to the observers and series of `watched`.
  void start_over(LaunchSinks sinks, const SimOptions& watched, double pace);
  // Drops all streams, modules, memory and any fault. The clock goes on.
  void reset();

  // `kind` is device, managed or pinned.
  u64 allocate(u64 bytes, RegionKind kind, std::string name = {}, u32 device = 0);
  // For a launch that is replayed among the addresses that it had: see AddressSpace::allocate_at.
  void allocate_at(u64 address, u64 bytes, RegionKind kind, std::string name = {});
  // Pins the caller's own memory.
  void pin(void* host, u64 bytes, u32 device = 0);
  // Undoes either, after waiting for the GPUs that can reach it.
  void release(u64 address);
  // For pools. None of these waits, and a reset undoes none. A pool reserves room, which costs a mapping, and hands
  // out regions that take no more. `kind` is device or pinned.
  void reserve(u64 bytes, u32 device);
  void unreserve(u64 bytes, u32 device) { memory_.unreserve(bytes, device); }
  u64 allocate_pooled(u64 bytes, RegionKind kind, u32 device);
  void release_pooled(u64 address) { memory_.release(address); }
  // For virtual memory, which reserves its room as a pool does. See AddressSpace.
  AddressRange reserve_addresses(u64 bytes, u64 alignment) { return memory_.reserve_addresses(bytes, alignment); }
  void map(const AddressRange& range, u64 address, u64 bytes, u8* host, u32 device) {
    memory_.map(range, address, bytes, host, device);
  }
  void unmap(u64 address) { memory_.unmap(address); }
  // Who may reach what. See AddressSpace again.
  void set_peer_access(u32 device, u32 peer, bool is_on) { memory_.set_peer_access(device, peer, is_on); }
  void open_to(u64 address, DeviceSet devices) { memory_.open_to(address, devices); }
  void share(u64 address, std::shared_ptr<u8> host, SharedMemoryLock& lock) {
    memory_.share(address, std::move(host));
    system_.lock_stores_with(lock);
  }

  // The reference lasts until the module is unloaded.
  LoadedModule& load(std::shared_ptr<const ptx::Module> module, const VariableAddresses& allocated = {},
                     u32 device = 0);
  void unload(const LoadedModule& module);
  // A launch that lacks only its shape and parameters. The kernel is lowered at its first use.
  Launch prepare(LoadedModule& module, u32 kernel, std::optional<u32> registers = {}, u32 device = 0);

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
  // For a default stream, these cover its GPU's blocking streams too.
  void synchronize(u32 stream);
  bool poll(u32 stream);
  void synchronize_devices(DeviceSet devices);
  void synchronize() { synchronize_devices(kAllDevices); }
  // The same, at the end of a program: it also finds the managed memory that the host has touched since its last use.
  void finish();
  // Lets the device run on while the host's clock stands still: for about `ns`, which may be kNeverNs, or until the
  // fence (if any) is released or `should_stop` says so. False if there was nothing that could run.
  bool run_ahead(double ns, const Fence& fence = {}, const std::function<bool()>& should_stop = {}) {
    return front_end_->run_for(ns, fence.get(), should_stop);
  }
  // Ends the HostCall that the stream is waiting for.
  void resume(u32 stream, double earliest_ns = 0) { front_end_->resume(stream, earliest_ns); }
  // For Outside. See FrontEnd.
  double next_event_ns() const { return front_end_->next_event_ns(); }
  void fail(KernelFault fault) { front_end_->fail(std::move(fault)); }
  // Whether the simulation has got past it. Unlike poll, this takes no time and runs nothing.
  bool has_passed(const Fence& fence) const {
    note_seen(fence);
    return fence == nullptr || fence->released();
  }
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
  const Region& take_region(u64 bytes, RegionKind kind, std::string name, RegionOwner owner, u32 device);
  const Region& allocation_at(u64 address) const;
  void give_back(u64 address);
  double mapping_ns(const Region& region, bool mapping);
  void finish_launch(Stream& stream, Launch& launch);
  u64 take_grid_workspace(u32 device);
  void find_path(StreamCommand& command, u32 device) const;
  bool is_default(u32 stream) const { return stream < config_.devices; }
  double stage(StreamCommand& command) const;
  double call_cost(const StreamCommand& command) const;
  std::vector<Fence> ends_of(u32 stream) const;
  void add_implicit_waits(u32 stream, std::vector<Fence>& waits);
  void tell_sanitizer(u32 stream, StreamCommand& command);
  void note_seen(const Fence& fence) const;
  void block_on_stream(u32 stream);
  void block_on(Fence fence);
  void serve_host_faults();
  void drain(DeviceSet devices);
  void throw_if_faulted();

  DriverOptions driver_options_;
  ManagedMemory managed_;
  System system_;
  const Config& config_ = system_.config();
  AddressSpace& memory_ = system_.memory();
  std::optional<FrontEnd> front_end_;
  std::vector<std::unique_ptr<LoadedModule>> modules_;
  std::map<const LoadedModule*, DeviceSet> modules_with_code_;
  std::map<std::pair<const LoadedModule*, const Program*>, DeviceSet> loaded_kernels_;
  std::map<u32, Stream> streams_;
  // These spare a call from visiting every stream.
  std::set<u32> used_since_drain_;
  // By device: the blocking streams whose work no command of the default stream waits for yet.
  std::vector<std::set<u32>> used_since_default_{config_.devices};
  std::vector<u32> destroyed_;     // with work left, when last seen
  size_t close_destroyed_at_ = 0;  // their number
  u32 calls_ = 0;
  std::set<u64> allocations_;
  u32 next_stream_ = config_.devices;
  u32 next_launch_ = 0;
  std::map<std::pair<u32, RegionKind>, u64> small_bytes_;  // in blocks that share pages, by device
};

}  // namespace warpsim
