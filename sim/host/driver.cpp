// The driver's context, modules and clock. driver_memory.cpp and driver_streams.cpp have the rest.
#include "sim/host/driver.h"

#include <algorithm>

#include "sim/sanitizer/sanitizer.h"

namespace warpsim {
namespace {

constexpr u32 kCallsPerSettling = 1024;  // see LaunchSink::on_settled

}  // namespace

Driver::Driver(const Config& config, SimOptions options, DriverOptions driver_options)
    : driver_options_(std::move(driver_options)),
      managed_(config.host.migration_granule.count),
      system_(config, std::move(options), config.devices) {
  if (driver_options_.cold_start) spend(HostEvent::Kind::context, "create context", config_.host.context_ns);
  if (Sanitizer* sanitizer = system_.sanitizer()) {
    sanitizer->report = [this](const Bug& bug) {
      for (LaunchSink* sink : driver_options_.sinks) sink->on_bug(bug);
    };
  }
  open_context();
}

void Driver::open_context() {
  front_end_.emplace(system_, managed_, driver_options_.sinks, driver_options_.outside);
  for (u32 device = 0; device < config_.devices; ++device) open_stream(device, {.label = 0, .device = device});
}

void Driver::start_over(LaunchSinks sinks, const SimOptions& watched, double pace) {
  driver_options_.sinks = std::move(sinks);
  system_.watch_as(watched);
  front_end_->hold_pace(pace);
  next_launch_ = 0;
}

void Driver::reset() {
  front_end_.reset();
  system_.reset();
  modules_.clear();
  modules_with_code_.clear();
  loaded_kernels_.clear();
  for (const auto& [id, stream] : streams_) {
    memory_.release(stream.ring);
    memory_.release(stream.grid_workspace);
  }
  streams_.clear();
  used_since_drain_.clear();
  for (u32 device = 0; device < config_.devices; ++device) {
    used_since_default_[device].clear();
    for (u32 peer = 0; peer < config_.devices; ++peer) memory_.set_peer_access(device, peer, false);
  }
  destroyed_.clear();
  while (!allocations_.empty()) give_back(*allocations_.begin());
  for (const Region* region : memory_.regions()) {
    if (region->kind == RegionKind::heap) memory_.release(region->address);
  }
  small_bytes_.clear();
  open_context();
}

void Driver::spend(HostEvent::Kind kind, std::string_view name, double ns, u32 stream) {
  if (ns <= 0) return;
  const double start_ns = now_ns();
  system_.advance_host(ns);
  const HostEvent event{kind, name, stream == kDefaultStream ? 0 : *stream_options(stream).label, start_ns, now_ns()};
  for (LaunchSink* sink : driver_options_.sinks) sink->on_host_event(event);
  if (++calls_ % kCallsPerSettling != 0) return;
  const double settled_ns = std::min(now_ns(), front_end_->oldest_packet_ns());
  for (LaunchSink* sink : driver_options_.sinks) sink->on_settled(settled_ns);
}

LoadedModule& Driver::load(std::shared_ptr<const ptx::Module> module, const VariableAddresses& allocated, u32 device) {
  return *modules_.emplace_back(std::make_unique<LoadedModule>(std::move(module), memory_, allocated, device));
}

void Driver::unload(const LoadedModule& module) {
  const auto used_on = modules_with_code_.extract(&module);
  drain(used_on ? used_on.mapped() : kAllDevices);
  std::erase_if(loaded_kernels_, [&module](const auto& entry) { return entry.first.first == &module; });
  std::erase_if(modules_, [&module](const auto& loaded) { return loaded.get() == &module; });
}

Launch Driver::prepare(LoadedModule& module, u32 kernel, std::optional<u32> registers, u32 device) {
  const LowerOptions lowering{options().stepper != nullptr ? Optimisation::none
                              : options().sanitize         ? Optimisation::in_order
                                                           : Optimisation::full,
                              registers};
  Launch launch;
  launch.device = device;
  launch.program = module.program(kernel, config_.target(), lowering);
  launch.variable_addresses = module.variable_addresses_on(device);
  const auto is_new_on_device = [bit = 1U << device](DeviceSet& set) {
    return (std::exchange(set, set | bit) & bit) == 0;
  };
  if (is_new_on_device(modules_with_code_[&module]) && driver_options_.cold_start)
    spend(HostEvent::Kind::jit, "load module", config_.host.module_load_ns);
  if (is_new_on_device(loaded_kernels_[{&module, launch.program.get()}]) && driver_options_.cold_start)
    spend(HostEvent::Kind::jit, "load kernel", config_.host.kernel_load_ns);
  launch.parameters.resize(launch.program->parameter_bytes);
  launch.mode = options().mode;
  if (const std::optional<Dim3>& cluster = launch.program->kernel->required_cluster) {
    launch.cluster = *cluster;
    launch.explicit_cluster = true;
  }
  return launch;
}

}  // namespace warpsim
