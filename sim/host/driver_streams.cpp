// Streams: queueing work, and waiting for it.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/syntax/readable_name.h"
#include "sim/host/driver.h"

namespace warpsim {

namespace {

constexpr u64 kGridWorkspaceBytes = 64;

DriverError::Kind error_kind(LaunchProblem::Kind problem) {
  switch (problem) {
    case LaunchProblem::Kind::shape: return DriverError::Kind::launch_shape;
    case LaunchProblem::Kind::shared_memory: return DriverError::Kind::invalid_value;
    case LaunchProblem::Kind::resources: return DriverError::Kind::launch_resources;
    case LaunchProblem::Kind::cluster: return DriverError::Kind::launch_cluster;
    case LaunchProblem::Kind::cooperative: break;
  }
  return DriverError::Kind::launch_cooperative;
}

bool is_empty_transfer(const Work& work) {
  const auto* copy = std::get_if<Copy>(&work);
  const auto* fill = std::get_if<Memset>(&work);
  return (copy != nullptr && copy->extent.bytes() == 0) || (fill != nullptr && fill->extent.bytes() == 0);
}

void require_runtime_if_called(const Launch& launch) {
  const std::vector<LinkedFunction>& functions = launch.program->functions;
  const auto called = std::ranges::find(functions, Builtin::device_runtime, &LinkedFunction::builtin);
  if (called == functions.end() || launch.runtime != nullptr) return;
  throw InputError(
      fmt::format("{} calls {}, which is in CUDA's device runtime", readable_name(functions[0].name), called->name),
      "only a program under `warpsim exec` has that");
}

bool is_pending(const Fence& fence) { return fence != nullptr && !fence->released(); }

}  // namespace

u32 Driver::create_stream(const StreamOptions& options) { return open_stream(next_stream_++, options); }

u32 Driver::open_stream(u32 id, const StreamOptions& options) {
  const u32 entries = config_.host.ring_entries;
  const Region& ring = take_region(entries * sizeof(RingEntry), RegionKind::pinned, "a stream's command ring",
                                   RegionOwner::driver, options.device);
  const u32 label = options.label.value_or(id + 1 - config_.devices);
  front_end_->open_channel(id, options.device, label, {reinterpret_cast<RingEntry*>(ring.host), entries});
  streams_.emplace(id, Stream{options, ring.address}).first->second.options.label = label;
  return id;
}

void Driver::destroy_stream(u32 stream) {
  destroyed_.push_back(stream);
  if (destroyed_.size() >= close_destroyed_at_) close_destroyed_streams();
}

void Driver::close_destroyed_streams() {
  std::erase_if(destroyed_, [this](u32 id) {
    const Stream& stream = streams_.at(id);
    if (is_pending(stream.tail)) return false;
    front_end_->close_channel(id);
    memory_.release(stream.ring);
    memory_.release(stream.grid_workspace);
    used_since_drain_.erase(id);
    used_since_default_[stream.options.device].erase(id);
    streams_.erase(id);
    return true;
  });
  close_destroyed_at_ = 2 * destroyed_.size();
}

void Driver::validate(const Work& work) const {
  if (is_empty_transfer(work)) return;
  if (const auto* copy = std::get_if<Copy>(&work)) path_of(memory_, config_.host, *copy, 0);
  if (const auto* fill = std::get_if<Memset>(&work)) path_of(memory_, config_.host, *fill, 0);
  if (const auto* launch = std::get_if<Launch>(&work)) {
    if (const std::optional<LaunchProblem> problem = find_launch_problem(config_, *launch)) {
      throw DriverError(error_kind(problem->kind), problem->cause);
    }
  }
}

void Driver::find_path(StreamCommand& command, u32 device) const {
  if (const auto* copy = std::get_if<Copy>(&command.work)) command.path = path_of(memory_, config_.host, *copy, device);
  if (const auto* fill = std::get_if<Memset>(&command.work))
    command.path = path_of(memory_, config_.host, *fill, device);
}

// Fills in what the stream decides.
void Driver::finish_launch(Stream& stream, Launch& launch) {
  if (launch.priority == 0) launch.priority = stream.options.priority;
  launch.first_sm = stream.options.first_sm;
  launch.sm_count = stream.options.sm_count;
  if (!launch.cooperative) return;
  if (stream.grid_workspace == 0) stream.grid_workspace = take_grid_workspace(stream.options.device);
  launch.grid_workspace = stream.grid_workspace;
}

u64 Driver::take_grid_workspace(u32 device) {
  const u64 address =
      take_region(kGridWorkspaceBytes, RegionKind::device, "the grid barrier", RegionOwner::driver, device).address;
  memory_.open_to(address, kAllDevices);  // a graph's stream may launch on any GPU
  memory_.mark_written(address, kGridWorkspaceBytes);
  return address;
}

// A pageable source that fits one staging buffer is taken at the call, which need not wait. Returns the CPU's time.
double Driver::stage(StreamCommand& command) const {
  Copy& copy = std::get<Copy>(command.work);
  const Extent extent = copy.extent;
  if (command.path.direction != Direction::host_to_device || memory_.find(copy.from.address) != nullptr ||
      (command.path.route != TransferRoute::mmio && extent.bytes() > config_.host.staging_chunk.count)) {
    return 0;
  }
  command.staged.resize(extent.bytes());
  const Pitched staged{reinterpret_cast<u64>(command.staged.data()), extent.row_bytes, extent.row_bytes * extent.rows};
  perform(memory_, Copy{staged, copy.from, extent});
  copy.from = staged;
  return staging_ns(config_.host, extent.bytes(), true);
}

double Driver::call_cost(const StreamCommand& command) const {
  const HostConfig& host = config_.host;
  if (std::holds_alternative<Marker>(command.work)) return host.event_call_ns;
  // Within the device, the card copies and fills with kernels of the driver's own.
  const bool launches = std::holds_alternative<Launch>(command.work) || command.path.route == TransferRoute::on_device;
  return launches ? host.launch_call_ns : host.copy_call_ns;
}

// A command of the default stream waits for the blocking streams, and later ones are behind it in any case.
void Driver::add_implicit_waits(u32 stream, std::vector<Fence>& waits) {
  const u32 device = stream_options(stream).device;
  if (is_default(stream)) {
    for (const u32 other : std::exchange(used_since_default_[device], {})) waits.push_back(streams_.at(other).tail);
  } else if (streams_.at(stream).options.blocking) {
    waits.push_back(streams_.at(device).tail);
    used_since_default_[device].insert(stream);
  }
  used_since_drain_.insert(stream);
  std::erase(waits, nullptr);
}

Fence Driver::submit(u32 stream, Work work, std::vector<Fence> waits, std::optional<double> call_ns, Sequel sequel) {
  throw_if_faulted();
  serve_host_faults();
  if (is_empty_transfer(work)) work = Marker{};
  StreamCommand command{std::move(work), std::move(waits), std::move(sequel)};
  std::string_view name = "enqueue";
  double staging = 0;
  bool needs_cpu = false;
  find_path(command, stream_options(stream).device);
  if (auto* launch = std::get_if<Launch>(&command.work)) {
    name = "launch";
    finish_launch(streams_.at(stream), *launch);
    validate(command.work);
    require_runtime_if_called(*launch);
    launch->id = next_launch_++;
  } else if (std::holds_alternative<Copy>(command.work)) {
    name = "copy";
    // Work that is not a call of its own, such as a graph's, reads its source when it runs.
    if (!call_ns) {
      staging = stage(command);
      needs_cpu = command.staged.empty() && (command.path.route == TransferRoute::pageable ||  //
                                             command.path.route == TransferRoute::on_host);
    }
  } else if (std::holds_alternative<Memset>(command.work)) {
    name = "memset";
  }

  while (front_end_->ring(stream).full()) {
    block_on(front_end_->oldest(stream));
    throw_if_faulted();
  }
  spend(HostEvent::Kind::submit, name, call_ns.value_or(call_cost(command)) + staging, stream);
  add_implicit_waits(stream, command.waits);
  if (options().sanitize) tell_sanitizer(stream, command);
  Fence done = streams_.at(stream).tail = command.done;
  front_end_->push(stream, std::move(command), now_ns());
  if (needs_cpu) wait(done);
  return done;
}

Fence Driver::spawn(u32 label, Work work, std::vector<Fence> waits, SpawnTime time, Sequel sequel) {
  if (is_empty_transfer(work)) work = Marker{};
  std::erase(waits, nullptr);
  StreamCommand command{std::move(work), std::move(waits), std::move(sequel)};
  if (auto* launch = std::get_if<Launch>(&command.work)) {
    launch->id = next_launch_++;
    if (launch->cooperative) {
      launch->grid_workspace = take_grid_workspace(launch->device);
      command.sequel = [this, workspace = launch->grid_workspace, rest = std::move(command.sequel)](double now_ns) {
        memory_.release(workspace);
        return rest ? rest(now_ns) : nullptr;
      };
    }
  }
  try {
    find_path(command, 0);
  } catch (const DriverError&) {  // NOLINT(bugprone-empty-catch): its memory has been freed, so it will fault
  }
  Fence done = command.done;
  front_end_->spawn(label, std::move(command), time);
  return done;
}

void Driver::copy_and_wait(u32 stream, const Copy& copy) {
  if (copy.extent.bytes() == 0) return;
  const auto [direction, route, from, to] = path_of(memory_, config_.host, copy, stream_options(stream).device);
  const auto is_managed = [this](const Pitched& side) {
    const Region* region = memory_.find(side.address);
    return region != nullptr && region->kind == RegionKind::managed;
  };
  const bool staged = direction == Direction::host_to_device && memory_.find(copy.from.address) == nullptr;
  const bool host_is_done = staged || direction == Direction::device_to_device;
  // A copy from pageable memory starts by waiting for the stream.
  if (staged) block_on_stream(stream);
  // On another GPU's memory, it also takes its place in that GPU's default stream.
  std::set<u32> others{from, to};
  others.erase(stream_options(stream).device);
  std::vector<Fence> waits;
  waits.reserve(others.size());
  for (const u32 other : others) waits.push_back(submit(other, Marker{}, {}, 0));
  const Fence done = submit(stream, copy, std::move(waits));
  for (const u32 other : others) submit(other, Marker{}, {done}, 0);
  if (!done->released() && (!host_is_done || is_managed(copy.to) || is_managed(copy.from))) wait(done);
}

// The host sees a semaphore when the front end's write of it has crossed the link.
void Driver::block_on(Fence fence) {  // NOLINT(performance-unnecessary-value-param): its holder may go meanwhile
  if (fence == nullptr) return;
  if (driver_options_.wait && !fence->released()) driver_options_.wait(fence);
  front_end_->run(kNeverNs, fence.get());
  note_seen(fence);
  const double seen_ns = (fence->released() ? fence->released_ns : front_end_->fault_ns()) + config_.pcie.latency_ns;
  if (seen_ns > now_ns()) spend(HostEvent::Kind::wait, "wait", seen_ns - now_ns());
}

void Driver::serve_host_faults() {
  spend(HostEvent::Kind::wait, "page faults", front_end_->serve_host_faults(now_ns()) - now_ns());
}

void Driver::drain(DeviceSet devices) {
  serve_host_faults();
  std::vector<std::pair<u32, Fence>> tails;
  tails.reserve(used_since_drain_.size());
  for (const u32 stream : used_since_drain_) {
    if ((devices >> stream_options(stream).device & 1U) != 0) tails.emplace_back(stream, streams_.at(stream).tail);
  }
  for (const auto& [stream, tail] : tails) block_on(tail);
  // Another thread may have used a stream again during the waits.
  for (const auto& [stream, tail] : tails) {
    const auto found = streams_.find(stream);
    if (found == streams_.end() || found->second.tail != tail) continue;
    used_since_drain_.erase(stream);
    used_since_default_[found->second.options.device].erase(stream);
  }
  close_destroyed_streams();
}

void Driver::throw_if_faulted() {
  if (!fault()) return;
  if (front_end_->fault_ns() > now_ns()) spend(HostEvent::Kind::wait, "wait", front_end_->fault_ns() - now_ns());
  throw KernelFault(*fault());
}

void Driver::wait(const Fence& fence) {
  block_on(fence);
  spend(HostEvent::Kind::wait, "wait", config_.host.synchronize_call_ns);
  throw_if_faulted();
}

std::vector<Fence> Driver::ends_of(u32 stream) const {
  std::vector<Fence> ends{streams_.at(stream).tail};
  if (!is_default(stream)) return ends;
  for (const u32 other : used_since_default_[stream]) ends.push_back(streams_.at(other).tail);
  std::erase(ends, nullptr);
  return ends;
}

void Driver::block_on_stream(u32 stream) {
  for (const Fence& fence : ends_of(stream)) block_on(fence);
  if (!is_default(stream)) return;
  // The host has seen these end, so what it submits from now on is behind them.
  std::erase_if(used_since_default_[stream], [this](u32 other) {
    return streams_.at(other).tail->released_ns + config_.pcie.latency_ns <= now_ns();
  });
}

void Driver::synchronize(u32 stream) {
  block_on_stream(stream);
  wait(nullptr);
}

bool Driver::poll(u32 stream) {
  const std::vector<Fence> ends = ends_of(stream);
  return ends.empty() ? poll(nullptr) : std::ranges::all_of(ends, [this](const Fence& fence) { return poll(fence); });
}

void Driver::synchronize_devices(DeviceSet devices) {
  drain(devices);
  wait(nullptr);
}

void Driver::finish() {
  managed_.look_for_host_touches();
  synchronize();
}

bool Driver::poll(const Fence& fence) {
  // Time must pass, or a loop of polls would never end.
  spend(HostEvent::Kind::wait, "poll", std::max(config_.host.synchronize_call_ns, 1.0));
  const double visible_ns = now_ns() - config_.pcie.latency_ns;
  front_end_->run(visible_ns, fence.get());
  throw_if_faulted();
  if (fence != nullptr && fence->released_ns > visible_ns) return false;
  note_seen(fence);
  return true;
}

}  // namespace warpsim
