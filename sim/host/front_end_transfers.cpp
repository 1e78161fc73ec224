// The front end's copies, fills and migrations.
#include <algorithm>

#include "sim/host/front_end.h"

namespace warpsim {
namespace {

// What a copy, a fill or a prefetch writes.
std::pair<Pitched, Extent> target_of(const Work& work) {
  if (const auto* copy = std::get_if<Copy>(&work)) return {copy->to, copy->extent};
  if (const auto* prefetch = std::get_if<Prefetch>(&work)) return {{prefetch->address}, {prefetch->bytes}};
  return {std::get<Memset>(work).to, std::get<Memset>(work).extent};
}

bool is_between_gpus(TransferRoute route) { return route >= TransferRoute::peer; }

double peer_bytes_per_ns(const Config& config, bool is_staged) {
  return is_staged ? config.pcie.peak_bytes_per_ns() * config.links.staged_efficiency
                   : config.links.bytes_per_ns(config.pcie);
}

}  // namespace

// The bytes move at once; the rest only finds out when the transfer ends.
void FrontEnd::begin_transfer(u32 stream, double now_ns) {
  const HostConfig& host = config_.host;
  const StreamCommand& command = current(stream).command;
  try {
    if (const auto* copy = std::get_if<Copy>(&command.work)) {
      perform(memory_, *copy, &system_.workers());
      for (LaunchSink* sink : sinks_) sink->on_copy(*copy);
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
  const auto [direction, route, device, to_device] = command.path;
  managed_.prefetch(to.address, span_of(to, extent), static_cast<Side>(to_device));
  if (const auto* copy = std::get_if<Copy>(&command.work))
    managed_.prefetch(copy->from.address, span_of(copy->from, extent), static_cast<Side>(device));

  const u64 bytes = extent.bytes();
  if (route == TransferRoute::mmio) {
    end_transfer(stream, now_ns, now_ns + host.semaphore_ns);
  } else if (route == TransferRoute::on_host) {
    end_transfer(stream, now_ns, now_ns + staging_ns(host, bytes, true));
  } else if (route == TransferRoute::on_device) {
    // Approximation: these share DRAM with one another, but not with kernels.
    const double traffic = static_cast<double>(direction == Direction::memset ? bytes : 2 * bytes);
    double& free_ns = boards_[device].dram_copy_free_ns;
    const double start_ns = std::max(now_ns, free_ns - host.copy_start_ns);
    free_ns = start_ns + host.copy_start_ns +
              traffic * 1e9 / (config_.dram.peak_bytes_per_second() * host.device_copy_efficiency);
    end_transfer(stream, start_ns, free_ns);
  } else if (is_between_gpus(route)) {
    const LinksConfig& links = config_.links;
    schedule(now_ns + (route == TransferRoute::peer ? links.copy_start_ns : links.staged_start_ns),
             TimerAction::start_dma, stream);
  } else {
    const double first_read_ns = direction == Direction::host_to_device ? 2 * config_.pcie.latency_ns : 0;
    schedule(now_ns + host.copy_start_ns + first_read_ns, TimerAction::start_dma, stream);
  }
}

void FrontEnd::begin_prefetch(u32 stream, double now_ns) {
  StreamCommand& command = current(stream).command;
  auto& prefetch = std::get<Prefetch>(command.work);
  const u32 device = prefetch.device.value_or(channels_.at(stream).device);
  const Migration migration =
      managed_.prefetch(prefetch.address, prefetch.bytes, prefetch.device ? static_cast<Side>(device) : kOnHost);
  prefetch.bytes = migration.bytes;
  command.path = {prefetch.device ? Direction::host_to_device : Direction::device_to_host, TransferRoute::migration,
                  device, device};
  schedule(migrate_from_peer(migration, device, channels_.at(stream).label, now_ns + config_.host.copy_start_ns),
           prefetch.bytes == 0 ? TimerAction::complete : TimerAction::start_dma, stream);
}

void FrontEnd::start_dma(u32 stream, double now_ns) {
  const StreamCommand& command = current(stream).command;
  const u64 bytes = target_of(command.work).second.bytes();
  if (const TransferPath& path = command.path; is_between_gpus(path.route)) {
    const bool is_staged = path.route == TransferRoute::through_host;
    return peer_copies_.start({stream, path.device, path.to_device,
                               static_cast<double>(bytes) / peer_bytes_per_ns(config_, is_staged), is_staged},
                              now_ns);
  }
  CopyEngines& engines = boards_[command.path.device].engines;
  Dma dma{stream, command.path.direction == Direction::host_to_device, static_cast<double>(bytes)};
  if (command.path.route == TransferRoute::pageable && command.staged.empty()) {
    // The CPU and the engine work on different chunks at once, except at the start or the end.
    const double cpu_ns = staging_ns(config_.host, bytes, dma.to_device);
    const double link_ns = dma.bytes / engines.bytes_per_ns(dma.to_device);
    const double chunks = std::max(1.0, dma.bytes / static_cast<double>(config_.host.staging_chunk.count));
    dma.least_ns = std::max(cpu_ns, link_ns) + std::min(cpu_ns, link_ns) / chunks;
  }
  engines.start(dma, now_ns);
}

void FrontEnd::end_transfer(u32 stream, double start_ns, double end_ns) {
  const StreamCommand& command = current(stream).command;
  const auto [to, extent] = target_of(command.work);
  const Region* region = memory_.find(to.address);
  if (region != nullptr && region->kind != RegionKind::pinned && command.path.route != TransferRoute::migration) {
    system_.note_copy_to(command.path.to_device, to.address, span_of(to, extent));
  }
  report(TransferActivity{command.path.direction, extent.bytes(), channels_.at(stream).label, start_ns, end_ns,
                          command.path.route, command.path.device, command.path.to_device});
  schedule(end_ns, TimerAction::complete, stream);
}

double FrontEnd::serve_host_faults(double now_ns) {
  return serve_faults(managed_.take_host_faults(), Direction::device_to_host, 0, 0, now_ns);
}

double FrontEnd::serve_faults(const Migration& migration, Direction direction, u32 device, u32 label, double now_ns) {
  if (migration.faults == 0) return now_ns;
  const auto batches = static_cast<double>(ceil_div(migration.faults, config_.host.fault_batch));
  const double rate = boards_[device].engines.bytes_per_ns(direction == Direction::host_to_device);
  const double end_ns = now_ns + batches * config_.host.fault_ns + static_cast<double>(migration.bytes) / rate;
  report(TransferActivity{direction, migration.bytes, label, now_ns, end_ns, TransferRoute::migration, device, device});
  return migrate_from_peer(migration, device, label, end_ns);
}

double FrontEnd::migrate_from_peer(const Migration& migration, u32 device, u32 label, double now_ns) {
  if (migration.peer_bytes == 0) return now_ns;
  const double end_ns =
      now_ns + static_cast<double>(migration.peer_bytes) / peer_bytes_per_ns(config_, !config_.links.peer_access);
  report(TransferActivity{Direction::device_to_device, migration.peer_bytes, label, now_ns, end_ns,
                          TransferRoute::migration, migration.peer, device});
  return end_ns;
}

}  // namespace warpsim
