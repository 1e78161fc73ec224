#include "sim/host/front_end.h"

#include <algorithm>

namespace warpsim {

namespace {

constexpr u64 kMethodBytes = 64;
constexpr u64 kGridDescriptorBytes = 384;
// Each spawned command has a channel of its own, numbered above those of the streams.
constexpr u32 kFirstSpawnedChannel = 1U << 31U;

u64 body_bytes(const Work& work) {
  const auto* launch = std::get_if<Launch>(&work);
  return kMethodBytes + (launch != nullptr ? kGridDescriptorBytes + launch->parameters.size() : 0);
}

bool is_transfer(const Work& work) {
  return std::holds_alternative<Copy>(work) || std::holds_alternative<Memset>(work);
}

std::string_view name_of(const Work& work) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"semaphore", "launch", "copy", "memset", "prefetch", "host function"});
  static_assert(kNames.size() == std::variant_size_v<Work>);
  return kNames[work.index()];
}

}  // namespace

FrontEnd::FrontEnd(System& system, ManagedMemory& managed, const LaunchSinks& sinks, Outside* outside)
    : system_(system),
      config_(system.config()),
      memory_(system.memory()),
      managed_(managed),
      sinks_(sinks),
      outside_(outside),
      boards_(config_.devices, {{config_.pcie, config_.host.copy_engines}, {config_, system.options().sustained}}) {}

void FrontEnd::hold_pace(double pace) {
  for (Board& board : boards_) board.governor.hold(pace);
}

void FrontEnd::report(const HostEvent& event) const {
  for (LaunchSink* sink : sinks_) sink->on_host_event(event);
}

void FrontEnd::report(const TransferActivity& transfer) const {
  for (LaunchSink* sink : sinks_) sink->on_transfer(transfer);
}

double FrontEnd::oldest_packet_ns() const {
  double oldest_ns = kNeverNs;
  for (const u32 stream : active_) oldest_ns = std::min(oldest_ns, channels_.at(stream).packets.front().pushed_ns);
  return oldest_ns;
}

void FrontEnd::open_channel(u32 stream, u32 device, u32 label, std::span<RingEntry> ring) {
  channels_.emplace(stream, Channel{device, label, CommandRing(ring)});
}

void FrontEnd::push(u32 stream, StreamCommand command, double now_ns) {
  Channel& channel = channels_.at(stream);
  const RingEntry entry{channel.next_sequence++, body_bytes(command.work)};
  channel.ring.push(entry);
  Board& board = boards_[channel.device];

  // The front end reads ahead of what it runs, so a fetch waits only for the doorbell and for other fetches.
  const double rung_ns = now_ns + config_.pcie.latency_ns;
  const double asked_ns = std::max(rung_ns + config_.host.doorbell_ns, board.fetch_free_ns);
  board.fetch_free_ns =
      asked_ns + static_cast<double>(sizeof entry + entry.body_bytes) / board.engines.bytes_per_ns(true);
  const double fetched_ns = board.fetch_free_ns + 2 * config_.pcie.latency_ns;
  report(HostEvent{HostEvent::Kind::doorbell, "doorbell", channel.label, now_ns, rung_ns, channel.device});
  report(HostEvent{HostEvent::Kind::fetch, "fetch", channel.label, asked_ns, fetched_ns, channel.device});

  add_packet(stream, {std::move(command), now_ns, fetched_ns});
}

void FrontEnd::spawn(u32 label, StreamCommand command, SpawnTime time) {
  const u32 stream = kFirstSpawnedChannel | spawned_++;
  const auto* launch = std::get_if<Launch>(&command.work);
  open_channel(stream, launch != nullptr ? launch->device : command.path.device, label, {});
  add_packet(stream, {.command = std::move(command),
                      .pushed_ns = time.earliest_ns,
                      .fetched_ns = time.earliest_ns,
                      .after_waits_ns = time.after_waits_ns});
}

void FrontEnd::add_packet(u32 stream, Packet packet) {
  Channel& channel = channels_.at(stream);
  unfinished_launches_ += std::holds_alternative<Launch>(packet.command.work) ? 1 : 0;
  channel.packets.push_back(std::move(packet));
  if (channel.packets.size() != 1) return;
  active_.insert(stream);
  offer(stream);
}

// Gives a stream's next packet its turn, or has the stream wait for the semaphore that holds it up.
void FrontEnd::offer(u32 stream) {
  Channel& channel = channels_.at(stream);
  Packet& packet = channel.packets.front();
  for (std::vector<Fence>& waits = packet.command.waits; !waits.empty(); waits.pop_back()) {
    if (!waits.back()->released()) return waiting_streams_[waits.back().get()].push_back(stream);
    packet.waited_until_ns = std::max(packet.waited_until_ns, waits.back()->released_ns);
  }
  double ready_ns = std::max(channel.free_ns, packet.waited_until_ns);
  if (packet.is_in_sequel) return schedule(ready_ns, TimerAction::complete, stream);
  if (packet.after_waits_ns)
    return schedule(std::max(ready_ns + *packet.after_waits_ns, packet.fetched_ns), TimerAction::begin, stream);

  const Work& work = packet.command.work;
  const TransferRoute route = packet.command.path.route;
  if (std::holds_alternative<Launch>(work) ||
      (is_transfer(work) && route != TransferRoute::mmio && route != TransferRoute::on_host)) {
    ready_ns -= config_.host.overlap_ns;
  }
  if (const auto* launch = std::get_if<Launch>(&work); launch != nullptr && launch->in_graph)
    ready_ns -= config_.host.graph_overlap_ns;
  schedule(std::max(ready_ns, packet.fetched_ns), TimerAction::begin, stream);
}

// A policy that answers with nonsense stops an epoch halfway, so nothing may run after it.
std::vector<LaunchResult> FrontEnd::advance_system(Cycle until, const std::function<bool()>& should_stop) try {
  return system_.advance(until, should_stop);
} catch (const InputError& error) {
  fail({FaultKind::trap, error.what()});
  throw;
}

void FrontEnd::fail(KernelFault fault) {
  if (fault_) return;
  fault_ = std::move(fault);
  fault_ns_ = ns_at(system_.now());
}

void FrontEnd::run(double until_ns, const Semaphore* fence, const std::function<bool()>& should_stop) {
  while (!fault_ && (fence == nullptr || !fence->released())) {
    const double allowed_ns = outside_ != nullptr ? outside_->allowed_ns(until_ns) : kNeverNs;
    if (allowed_ns == Outside::kNotAtAll || fault_) return;
    const bool is_held = allowed_ns < until_ns;
    if (!run_a_little(std::min(allowed_ns, until_ns), should_stop) && (!is_held || (should_stop && should_stop())))
      return;
  }
}

// False once it has reached that time, or has been told to stop.
bool FrontEnd::run_a_little(double until_ns, const std::function<bool()>& should_stop) {
  const double step_ns = next_step_ns();
  const double horizon_ns = std::min(step_ns, until_ns);
  if (system_.busy()) {
    const Cycle horizon = horizon_ns == kNeverNs ? kNever : cycle_at(horizon_ns);
    std::vector<LaunchResult> ended;
    // What a kernel spawns, or what it has begun to wait for, may be due before the horizon.
    const u32 spawned = spawned_;
    const auto has_news = [&] { return spawned_ != spawned || (outside_ != nullptr && outside_->has_news()); };
    const auto must_stop = [&] { return has_news() || (should_stop && should_stop()); };
    // With only kernels that wait for the host's next call, the clock must stay where that will find it.
    const bool can_run = step_ns != kNeverNs || system_.first_event() != kNever;
    if (can_run && system_.now() < horizon) ended = advance_system(horizon, std::ref(must_stop));
    for (LaunchResult& result : ended) end_launch(std::move(result));
    if (should_stop && should_stop()) return false;
    if (!ended.empty() || has_news()) return true;
  }
  if (step_ns > until_ns || step_ns == kNeverNs) return false;
  take_step();
  return true;
}

bool FrontEnd::run_for(double ns, const Semaphore* fence, const std::function<bool()>& should_stop) {
  if (outside_ != nullptr && !fault_ && outside_->allowed_ns(kNeverNs) == Outside::kNotAtAll) return false;
  const double gpu_ns = ns_at(system_.now());
  const double from_ns = system_.first_event() != kNever ? std::max(gpu_ns, last_step_ns_) : next_step_ns();
  if (fault_ || from_ns == kNeverNs) return false;
  run(from_ns + ns, fence, should_stop);
  return true;
}

void FrontEnd::resume(u32 stream, double earliest_ns) {
  const Packet& packet = current(stream);
  const bool wakes_host = std::get<HostCall>(packet.command.work).wakes_host;
  schedule(std::max(packet.begun_ns + (wakes_host ? config_.host.callback_ns : 0), earliest_ns), TimerAction::complete,
           stream);
}

double FrontEnd::next_event_ns() const {
  const Cycle first = system_.first_event();
  return std::min(next_step_ns(), first == kNever ? kNeverNs : ns_at(std::max(first, system_.now())));
}

double FrontEnd::next_step_ns() const {
  double next_ns = std::min(timers_.empty() ? kNeverNs : timers_.begin()->first, peer_copies_.next_end_ns());
  for (const Board& board : boards_) next_ns = std::min(next_ns, board.engines.next_end_ns());
  return next_ns;
}

void FrontEnd::take_step() {
  const double now_ns = last_step_ns_ = next_step_ns();
  for (Board& board : boards_) {
    if (now_ns != board.engines.next_end_ns()) continue;
    const Dma dma = board.engines.finish();
    return end_transfer(dma.stream, current(dma.stream).begun_ns + dma.waited_ns, now_ns);
  }
  if (now_ns == peer_copies_.next_end_ns()) {
    const u32 stream = peer_copies_.finish();
    return end_transfer(stream, current(stream).begun_ns, now_ns);
  }
  const Timer timer = timers_.extract(timers_.begin()).mapped();
  switch (timer.action) {
    case TimerAction::begin: begin(timer.stream, now_ns); break;
    case TimerAction::start_dma: start_dma(timer.stream, now_ns); break;
    case TimerAction::complete: complete(timer.stream, now_ns); break;
  }
}

void FrontEnd::begin(u32 stream, double now_ns) {
  Packet& packet = current(stream);
  packet.begun_ns = now_ns;
  Work& work = packet.command.work;
  if (auto* launch = std::get_if<Launch>(&work)) {
    for (LaunchSink* sink : sinks_) sink->on_launch_start(*launch);
    stream_of_launch_[launch->id] = stream;
    system_.submit(std::move(*launch), cycle_at(now_ns));
  } else if (const auto* marker = std::get_if<Marker>(&work)) {
    schedule(now_ns + (marker->timestamp ? config_.host.semaphore_ns : 0), TimerAction::complete, stream);
  } else if (const auto* call = std::get_if<HostCall>(&work)) {
    if (call->function(stream)) resume(stream);
  } else if (std::holds_alternative<Prefetch>(work)) {
    begin_prefetch(stream, now_ns);
  } else {
    begin_transfer(stream, now_ns);
  }
}

void FrontEnd::end_launch(LaunchResult result) {
  const u32 id = result.launch.id;
  const u32 stream = stream_of_launch_.extract(id).mapped();
  const double start_ns = ns_at(result.start);
  const u32 device = result.launch.device;
  boards_[device].governor.charge(result);
  const double end_ns = ns_at(result.end) + result.energy.delay_ns;
  LaunchActivity launch{std::move(result), channels_.at(stream).label, start_ns, end_ns};
  // Approximation: a kernel's page faults are served together, after it. They hold up its stream, not its warps.
  const Migration migration = managed_.move_to_device(launch.result.managed_granules, device);
  schedule(serve_faults(migration, Direction::host_to_device, device, launch.stream, end_ns), TimerAction::complete,
           stream);
  --unfinished_launches_;
  if (launch.result.fault && !fault_) {
    fault_ = launch.result.fault;
    fault_ns_ = launch.end_ns;
  }
  for (LaunchSink* sink : sinks_) sink->on_launch_end(launch);
}

void FrontEnd::complete(u32 stream, double now_ns) {
  Channel& channel = channels_.at(stream);
  Packet& packet = channel.packets.front();
  // A long overlap must not let a short command end before the one ahead of it.
  channel.free_ns = std::max(channel.free_ns, now_ns);
  if (Fence next = packet.command.sequel ? packet.command.sequel(channel.free_ns) : nullptr) {
    packet.command.waits = {std::move(next)};
    packet.is_in_sequel = true;
    return offer(stream);
  }
  packet.command.done->released_ns = channel.free_ns;
  report(HostEvent{HostEvent::Kind::packet, name_of(packet.command.work), channel.label, packet.begun_ns,
                   channel.free_ns, channel.device});
  auto waiting = waiting_streams_.extract(packet.command.done.get());
  channel.packets.pop_front();
  if (channel.packets.empty()) active_.erase(stream);
  // In order of their numbers, which settles ties.
  std::vector<u32> freed = waiting.empty() ? std::vector<u32>() : std::move(waiting.mapped());
  if (!channel.packets.empty()) freed.push_back(stream);
  if (stream < kFirstSpawnedChannel) {
    channel.ring.pop();
  } else {
    close_channel(stream);
  }
  std::ranges::sort(freed);
  for (const u32 other : freed) offer(other);
}

}  // namespace warpsim
