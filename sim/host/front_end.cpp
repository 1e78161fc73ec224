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

// What a copy, a fill or a prefetch writes.
std::pair<Pitched, Extent> target_of(const Work& work) {
  if (const auto* copy = std::get_if<Copy>(&work)) return {copy->to, copy->extent};
  if (const auto* prefetch = std::get_if<Prefetch>(&work)) return {{prefetch->address}, {prefetch->bytes}};
  return {std::get<Memset>(work).to, std::get<Memset>(work).extent};
}

std::string_view name_of(const Work& work) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"semaphore", "launch", "copy", "memset", "prefetch", "host function"});
  static_assert(kNames.size() == std::variant_size_v<Work>);
  return kNames[work.index()];
}

}  // namespace

FrontEnd::FrontEnd(System& system, u32 device, ManagedMemory& managed, const LaunchSinks& sinks)
    : system_(system),
      device_(device),
      config_(system.config()),
      memory_(system.memory()),
      managed_(managed),
      sinks_(sinks),
      engines_(config_.pcie, config_.host.copy_engines) {}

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

void FrontEnd::open_channel(u32 stream, u32 label, std::span<RingEntry> ring) {
  channels_.emplace(stream, Channel{label, CommandRing(ring)});
}

void FrontEnd::push(u32 stream, StreamCommand command, double now_ns) {
  Channel& channel = channels_.at(stream);
  const RingEntry entry{channel.next_sequence++, body_bytes(command.work)};
  channel.ring.push(entry);

  // The front end reads ahead of what it runs, so a fetch waits only for the doorbell and for other fetches.
  const double rung_ns = now_ns + config_.pcie.latency_ns;
  const double asked_ns = std::max(rung_ns + config_.host.doorbell_ns, fetch_free_ns_);
  fetch_free_ns_ = asked_ns + static_cast<double>(sizeof entry + entry.body_bytes) / engines_.bytes_per_ns(true);
  const double fetched_ns = fetch_free_ns_ + 2 * config_.pcie.latency_ns;
  report(HostEvent{HostEvent::Kind::doorbell, "doorbell", channel.label, now_ns, rung_ns});
  report(HostEvent{HostEvent::Kind::fetch, "fetch", channel.label, asked_ns, fetched_ns});

  add_packet(stream, {std::move(command), now_ns, fetched_ns});
}

void FrontEnd::spawn(u32 label, StreamCommand command, SpawnTime time) {
  const u32 stream = kFirstSpawnedChannel | spawned_++;
  open_channel(stream, label, {});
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

void FrontEnd::run(double until_ns, const Semaphore* fence, const std::function<bool()>& should_stop) {
  while (!fault_ && (fence == nullptr || !fence->released())) {
    const double step_ns = next_step_ns();
    const double horizon_ns = std::min(step_ns, until_ns);
    if (system_.busy()) {
      const Cycle horizon = horizon_ns == kNeverNs ? kNever : cycle_at(horizon_ns);
      std::vector<LaunchResult> ended;
      // What a kernel spawns may be due before the horizon.
      const u32 spawned = spawned_;
      const auto must_stop = [&] { return spawned_ != spawned || (should_stop && should_stop()); };
      if (system_.now() < horizon) ended = system_.advance(horizon, std::ref(must_stop));
      for (LaunchResult& result : ended) end_launch(std::move(result));
      if (should_stop && should_stop()) return;
      if (!ended.empty() || horizon == kNever || spawned_ != spawned) continue;
    }
    if (step_ns > until_ns || step_ns == kNeverNs) return;
    take_step();
  }
}

bool FrontEnd::run_for(double ns, const Semaphore* fence, const std::function<bool()>& should_stop) {
  const double gpu_ns = ns_at(system_.now());
  const double from_ns = system_.busy() ? std::max(gpu_ns, last_step_ns_) : next_step_ns();
  if (fault_ || from_ns == kNeverNs) return false;
  run(from_ns + ns, fence, should_stop);
  return true;
}

void FrontEnd::resume(u32 stream) {
  const Packet& packet = current(stream);
  const bool wakes_host = std::get<HostCall>(packet.command.work).wakes_host;
  schedule(packet.begun_ns + (wakes_host ? config_.host.callback_ns : 0), TimerAction::complete, stream);
}

double FrontEnd::next_step_ns() const {
  return std::min(timers_.empty() ? kNeverNs : timers_.begin()->first, engines_.next_end_ns());
}

void FrontEnd::take_step() {
  const double now_ns = last_step_ns_ = next_step_ns();
  if (now_ns == engines_.next_end_ns()) {
    const Dma dma = engines_.finish();
    end_transfer(dma.stream, current(dma.stream).begun_ns + dma.waited_ns, now_ns);
    return;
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
    launch->device = device_;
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

// The bytes move at once; the rest only finds out when the transfer ends.
void FrontEnd::begin_transfer(u32 stream, double now_ns) {
  const HostConfig& host = config_.host;
  const StreamCommand& command = current(stream).command;
  try {
    if (const auto* copy = std::get_if<Copy>(&command.work)) {
      perform(memory_, *copy, &system_.workers());
    } else {
      perform(memory_, std::get<Memset>(command.work));
    }
  } catch (const DriverError& error) {
    fault_.emplace(FaultKind::illegal_address, "error: memory was freed before a queued copy ran: " + error.cause());
    fault_ns_ = now_ns;
    return;
  }
  // Managed pages count as the device's, and the copy's own time covers them.
  const auto [to, extent] = target_of(command.work);
  managed_.prefetch(to.address, span_of(to, extent), Side::device);
  if (const auto* copy = std::get_if<Copy>(&command.work))
    managed_.prefetch(copy->from.address, span_of(copy->from, extent), Side::device);

  const u64 bytes = extent.bytes();
  const auto [direction, route] = command.path;
  if (route == TransferRoute::mmio) {
    end_transfer(stream, now_ns, now_ns + host.semaphore_ns);
  } else if (route == TransferRoute::on_host) {
    end_transfer(stream, now_ns, now_ns + staging_ns(host, bytes, true));
  } else if (route == TransferRoute::on_device) {
    // Approximation: these share DRAM with one another, but not with kernels.
    const double traffic = static_cast<double>(direction == Direction::memset ? bytes : 2 * bytes);
    const double start_ns = std::max(now_ns, dram_copy_free_ns_ - host.copy_start_ns);
    dram_copy_free_ns_ = start_ns + host.copy_start_ns +
                         traffic * 1e9 / (config_.dram.peak_bytes_per_second() * host.device_copy_efficiency);
    end_transfer(stream, start_ns, dram_copy_free_ns_);
  } else {
    const double first_read_ns = direction == Direction::host_to_device ? 2 * config_.pcie.latency_ns : 0;
    schedule(now_ns + host.copy_start_ns + first_read_ns, TimerAction::start_dma, stream);
  }
}

void FrontEnd::begin_prefetch(u32 stream, double now_ns) {
  StreamCommand& command = current(stream).command;
  auto& prefetch = std::get<Prefetch>(command.work);
  prefetch.bytes = managed_.prefetch(prefetch.address, prefetch.bytes, prefetch.to_device ? Side::device : Side::host);
  command.path = {prefetch.to_device ? Direction::host_to_device : Direction::device_to_host, TransferRoute::migration};
  schedule(now_ns + config_.host.copy_start_ns, prefetch.bytes == 0 ? TimerAction::complete : TimerAction::start_dma,
           stream);
}

void FrontEnd::start_dma(u32 stream, double now_ns) {
  const StreamCommand& command = current(stream).command;
  const u64 bytes = target_of(command.work).second.bytes();
  Dma dma{stream, command.path.direction == Direction::host_to_device, static_cast<double>(bytes)};
  if (command.path.route == TransferRoute::pageable && command.staged.empty()) {
    // The CPU and the engine work on different chunks at once, except at the start or the end.
    const double cpu_ns = staging_ns(config_.host, bytes, dma.to_device);
    const double link_ns = dma.bytes / engines_.bytes_per_ns(dma.to_device);
    const double chunks = std::max(1.0, dma.bytes / static_cast<double>(config_.host.staging_chunk.count));
    dma.least_ns = std::max(cpu_ns, link_ns) + std::min(cpu_ns, link_ns) / chunks;
  }
  engines_.start(dma, now_ns);
}

void FrontEnd::end_transfer(u32 stream, double start_ns, double end_ns) {
  const StreamCommand& command = current(stream).command;
  const auto [to, extent] = target_of(command.work);
  const Region* region = memory_.find(to.address);
  if (region != nullptr && region->kind != RegionKind::pinned && command.path.route != TransferRoute::migration) {
    system_.note_copy_to(device_, to.address, span_of(to, extent));
  }
  report(TransferActivity{command.path.direction, extent.bytes(), channels_.at(stream).label, start_ns, end_ns,
                          command.path.route});
  schedule(end_ns, TimerAction::complete, stream);
}

void FrontEnd::end_launch(LaunchResult result) {
  const u32 id = result.launch.id;
  const u32 stream = stream_of_launch_.extract(id).mapped();
  const double start_ns = ns_at(result.start);
  const double end_ns = ns_at(result.end);
  LaunchActivity launch{std::move(result), channels_.at(stream).label, start_ns, end_ns};
  // Approximation: a kernel's page faults are served together, after it. They hold up its stream, not its warps.
  const Migration migration = managed_.move_to_device(launch.result.managed_granules);
  schedule(serve_faults(migration, true, launch.stream, end_ns), TimerAction::complete, stream);
  --unfinished_launches_;
  if (launch.result.fault && !fault_) {
    fault_ = launch.result.fault;
    fault_ns_ = launch.end_ns;
  }
  for (LaunchSink* sink : sinks_) sink->on_launch_end(launch);
}

double FrontEnd::serve_host_faults(double now_ns) {
  return serve_faults(managed_.take_host_faults(), false, 0, now_ns);
}

double FrontEnd::serve_faults(const Migration& migration, bool to_device, u32 label, double now_ns) {
  if (migration.faults == 0) return now_ns;
  const auto batches = static_cast<double>(ceil_div(migration.faults, config_.host.fault_batch));
  const double end_ns = now_ns + batches * config_.host.fault_ns +
                        static_cast<double>(migration.bytes) / engines_.bytes_per_ns(to_device);
  const Direction direction = to_device ? Direction::host_to_device : Direction::device_to_host;
  report(TransferActivity{direction, migration.bytes, label, now_ns, end_ns, TransferRoute::migration});
  return end_ns;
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
                   channel.free_ns});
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
