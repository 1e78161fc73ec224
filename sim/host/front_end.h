// The GPUs' side of the streams: it fetches packets, keeps each stream in order, and feeds the SMs and copy engines.
// Nothing is simulated until the host waits or looks; every step keeps its own time, so none is late for that.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "sim/gpu/system.h"
#include "sim/host/command_ring.h"
#include "sim/host/copy_engines.h"
#include "sim/host/launch_sink.h"
#include "sim/host/managed_memory.h"
#include "sim/host/outside.h"
#include "sim/host/peer_copies.h"
#include "sim/host/transfer.h"
#include "sim/power/governor.h"

namespace warpsim {

struct StreamCommand {
  Work work;
  std::vector<Fence> waits;
  Sequel sequel;
  TransferPath path;       // of a copy or a fill
  std::vector<u8> staged;  // the source of a small copy, taken at the call
  std::shared_ptr<Semaphore> done = std::make_shared<Semaphore>();
};

// When work that the device queues for itself begins: the later of these.
struct SpawnTime {
  double earliest_ns = 0;
  double after_waits_ns = 0;  // below 0 if its set-up hides behind what it waits for
};

class FrontEnd {
 public:
  // All must outlive it.
  FrontEnd(System& system, ManagedMemory& managed, const LaunchSinks& sinks, Outside* outside);

  // `label` names the stream in the activity.
  void open_channel(u32 stream, u32 device, u32 label, std::span<RingEntry> ring);
  // The channel must be idle.
  void close_channel(u32 stream) { channels_.erase(stream); }
  const CommandRing& ring(u32 stream) const { return channels_.at(stream).ring; }
  // What frees the next slot of a ring that is not empty.
  Fence oldest(u32 stream) const { return channels_.at(stream).packets.front().command.done; }

  // The host writes the packet and rings the doorbell at `now_ns`. The ring must not be full.
  void push(u32 stream, StreamCommand command, double now_ns);
  // For the device's own use, in a Sequel or a DeviceRuntime. The command is in no ring, and follows only its waits.
  void spawn(u32 label, StreamCommand command, SpawnTime time);

  // Simulates until the time, until the fence (if any) is released, until a kernel faults, or until told to stop.
  void run(double until_ns, const Semaphore* fence = nullptr, const std::function<bool()>& should_stop = {});
  // Likewise, for a time that starts where the simulation has got to. False if there was nothing that could run.
  bool run_for(double ns, const Semaphore* fence, const std::function<bool()>& should_stop);
  // Ends the stream's HostCall. It takes the same simulated time however long the host took.
  void resume(u32 stream, double earliest_ns = 0);
  // When the next thing happens; kNeverNs if nothing will unless the host or another process acts.
  double next_event_ns() const;
  // Stops everything, as a kernel's fault does.
  void fail(KernelFault fault);
  bool idle() const { return active_.empty() || fault_.has_value(); }
  // When the oldest packet that has not completed was written; kNeverNs if there is none.
  double oldest_packet_ns() const;
  // Launches that have been pushed, and have neither ended nor been lost to a fault.
  u64 unfinished_launches() const { return fault_ ? 0 : unfinished_launches_; }
  // See Governor::hold.
  void hold_pace(double pace);
  // After a fault, nothing more runs.
  const std::optional<KernelFault>& fault() const { return fault_; }
  double fault_ns() const { return fault_ns_; }

  // Serves the page faults that the host has taken on managed memory since the last call. Returns when that ends.
  double serve_host_faults(double now_ns);

 private:
  struct Packet {
    StreamCommand command;
    double pushed_ns = 0;
    double fetched_ns = 0;
    double waited_until_ns = 0;  // the latest of the waits that have been passed
    double begun_ns = 0;
    std::optional<double> after_waits_ns;  // if it was spawned
    bool is_in_sequel = false;
  };
  // What each GPU has of its own.
  struct Board {
    CopyEngines engines;
    Governor governor;
    double fetch_free_ns = 0;
    double dram_copy_free_ns = 0;
  };
  struct Channel {
    u32 device = 0;
    u32 label = 0;
    CommandRing ring;
    std::deque<Packet> packets;  // the bodies that the ring's entries point at
    u64 next_sequence = 0;
    double free_ns = 0;
  };
  enum class TimerAction : u8 { begin, start_dma, complete };
  struct Timer {
    TimerAction action;
    u32 stream;
  };

  Cycle cycle_at(double ns) const { return config_.clocks().nearest_cycle(Nanoseconds(ns)); }
  double ns_at(Cycle cycle) const { return config_.clocks().nanoseconds(cycle).count; }
  Packet& current(u32 stream) { return channels_.at(stream).packets.front(); }
  void schedule(double at_ns, TimerAction action, u32 stream) { timers_.emplace(at_ns, Timer{action, stream}); }
  std::vector<LaunchResult> advance_system(Cycle until, const std::function<bool()>& should_stop);
  bool run_a_little(double until_ns, const std::function<bool()>& should_stop);
  double next_step_ns() const;
  void take_step();
  void add_packet(u32 stream, Packet packet);
  void offer(u32 stream);
  void begin(u32 stream, double now_ns);
  void begin_transfer(u32 stream, double now_ns);
  void begin_prefetch(u32 stream, double now_ns);
  void start_dma(u32 stream, double now_ns);
  void end_transfer(u32 stream, double start_ns, double end_ns);
  void end_launch(LaunchResult result);
  void report(const HostEvent& event) const;
  void report(const TransferActivity& transfer) const;
  double serve_faults(const Migration& migration, Direction direction, u32 device, u32 label, double now_ns);
  double migrate_from_peer(const Migration& migration, u32 device, u32 label, double now_ns);
  void complete(u32 stream, double now_ns);

  System& system_;
  const Config& config_;
  AddressSpace& memory_;
  ManagedMemory& managed_;
  const LaunchSinks& sinks_;
  Outside* outside_;  // may be null
  std::vector<Board> boards_;
  PeerCopies peer_copies_;
  std::map<u32, Channel> channels_;
  std::set<u32> active_;                 // the streams that have packets
  std::multimap<double, Timer> timers_;  // equal times keep their order
  std::map<u32, u32> stream_of_launch_;
  std::unordered_map<const Semaphore*, std::vector<u32>> waiting_streams_;  // by what holds up their next packet
  u32 spawned_ = 0;
  u64 unfinished_launches_ = 0;
  double last_step_ns_ = 0;
  std::optional<KernelFault> fault_;
  double fault_ns_ = 0;
};

}  // namespace warpsim
