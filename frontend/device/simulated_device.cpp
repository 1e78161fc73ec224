#include "frontend/device/simulated_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "isa/launch_shape.h"
#include "isa/syntax/readable_name.h"
#include "sim/host/driver.h"

namespace warpsim {

namespace {

void pack_arguments(const LaunchRequest& request, Launch& launch) {
  const std::vector<KernelParameter>& parameters = launch.program->parameters;
  if (request.arguments.size() != parameters.size()) {
    throw InputError(fmt::format("kernel '{}' takes {} arguments, but {} were given", readable_name(request.kernel),
                                 parameters.size(), request.arguments.size()));
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (request.arguments[i].size() != parameters[i].bytes) {
      throw InputError(fmt::format("parameter '{}' has {} bytes, but its argument has {}", parameters[i].name,
                                   parameters[i].bytes, request.arguments[i].size()));
    }
    std::ranges::copy(request.arguments[i], launch.parameters.begin() + parameters[i].offset);
  }
}

class DriverDevice final : public SimulatedDevice {
 public:
  DriverDevice(const Config& config, const SimOptions& options, LaunchSinks sinks, std::function<void(Launch&)> adjust)
      : driver_(config, options, {.sinks = std::move(sinks)}), adjust_(std::move(adjust)) {}

  std::string name() const override { return driver_.config().device; }

  ModuleHandle load(std::shared_ptr<const ptx::Module> module, const VariableAddresses& allocated) override {
    modules_.push_back(&driver_.load(std::move(module), allocated));
    return {static_cast<u32>(modules_.size() - 1)};
  }

  DeviceSpan symbol(ModuleHandle handle, const std::string& name) override {
    const LoadedModule& module = *modules_.at(handle.index);
    const u32 variable = module.variable_named(name);
    return {module.variable_addresses()[variable], module.source().variables[variable].bytes};
  }

  u64 allocate(u64 bytes, const std::string& name) override {
    return driver_.allocate(std::max<u64>(bytes, 1), RegionKind::device, name);
  }
  bool allocate_at(const FixedPlace& place, u64 bytes, const std::string& name) override {
    driver_.allocate_at(place.address, bytes, place.kind, name);
    return true;
  }
  void release(u64 address) override { driver_.release(address); }

  u8* backing(u64 address) override {
    const Region* region = driver_.memory().find(address);
    return region != nullptr ? region->host_of(address) : nullptr;
  }
  void copy_to_device(u64 address, std::span<const u8> bytes) override {
    if (is_hidden(bytes.data(), address)) return driver_.memory().mark_written(address, bytes.size());
    driver_.copy_and_wait(kDefaultStream, {{address}, {reinterpret_cast<u64>(bytes.data())}, {bytes.size()}});
  }
  void copy_to_host(std::span<u8> bytes, u64 address) override {
    if (is_hidden(bytes.data(), address)) return driver_.synchronize();
    driver_.copy_and_wait(kDefaultStream, {{reinterpret_cast<u64>(bytes.data())}, {address}, {bytes.size()}});
  }
  void fill(u64 address, u8 value, u64 bytes) override {
    driver_.submit(kDefaultStream, Memset{{address}, {bytes}, value});
  }

  std::vector<u8> encode(const TensorMap& map) override {
    if (const std::string problem = find_tensor_map_problem(map); !problem.empty()) throw InputError(problem);
    std::vector<u8> bytes(sizeof map);
    std::memcpy(bytes.data(), &map, sizeof map);
    return bytes;
  }

  void launch(const LaunchRequest& request) override {
    LoadedModule& module = *modules_.at(request.module.index);
    Launch launch = driver_.prepare(module, module.kernel_named(request.kernel), request.registers);
    pack_arguments(request, launch);
    launch.grid = grid_in_blocks(*launch.program->kernel, request.grid);
    launch.block = request.block;
    launch.dynamic_shared_bytes = request.dynamic_shared_bytes;
    if (request.cluster) {
      launch.cluster = *request.cluster;
      launch.explicit_cluster = true;
    }
    launch.cooperative = request.cooperative;
    launch.shared_carve_out_percent = request.carve_out_percent;
    launch.stack_bytes = request.stack_bytes.value_or(launch.stack_bytes);
    launch.heap_bytes = request.heap_bytes.value_or(launch.heap_bytes);
    if (adjust_) adjust_(launch);
    launch.in_graph = as_graph_;
    driver_.submit(stream_numbered(request.stream), std::move(launch), {},
                   as_graph_ ? std::optional(driver_.config().host.graph_node_ns) : std::nullopt);
  }

  void confine_stream(u32 stream, u32 first_sm, u32 sm_count) override { stream_numbered(stream, first_sm, sm_count); }

  void launch_as_graph() override { as_graph_ = true; }
  Driver& driver() override { return driver_; }
  const Config* config() const override { return &driver_.config(); }

  void synchronize() override { driver_.synchronize(); }

  bool is_simulated() const override { return true; }
  DeviceProperties properties() const override { return properties_of(driver_.config()); }
  double now_ns() const override { return driver_.now_ns(); }

  std::span<u8> allocate_pinned(u64 bytes) override {
    return {backing(driver_.allocate(bytes, RegionKind::pinned)), bytes};
  }
  void queue_copy(u64 to, u64 from, u64 bytes, u32 stream) override {
    driver_.submit(stream_numbered(stream), Copy{{to}, {from}, {bytes}});
  }

  void record_event(u32 event) override { events_[event] = driver_.submit(stream_numbered(0), Marker{true}); }
  double elapsed_ns(u32 first, u32 second) override {
    driver_.wait(events_.at(second));
    return events_.at(second)->released_ns - events_.at(first)->released_ns;
  }

 private:
  // A buffer at a fixed address may by chance cover the host's address of another's backing, and the driver would then
  // copy from or to the wrong one. A copy in place has nothing to move, so it is left out.
  bool is_hidden(const u8* host, u64 address) {
    const Region* cover = driver_.memory().find(reinterpret_cast<u64>(host));
    return cover != nullptr && cover->host_of(reinterpret_cast<u64>(host)) != host && host == backing(address);
  }

  // Copies use the default stream, which orders them after all else. A workload's stream 0 may overlap its others.
  u32 stream_numbered(u32 number, u32 first_sm = 0, u32 sm_count = 0) {
    if (!streams_.contains(number)) streams_[number] = driver_.create_stream({true, 0, first_sm, sm_count, number});
    return streams_[number];
  }

  Driver driver_;
  std::function<void(Launch&)> adjust_;
  std::vector<LoadedModule*> modules_;
  std::map<u32, u32> streams_;
  std::map<u32, Fence> events_;
  bool as_graph_ = false;
};

}  // namespace

DeviceProperties properties_of(const Config& config) {
  return {.name = config.device,
          .compute_capability = config.compute_capability,
          .sm_count = config.layout.sm_count(),
          .clock_khz = static_cast<u64>(config.sm.clock_mhz * 1000),
          .threads_per_sm = config.sm.max_threads,
          .threads_per_block = config.sm.max_threads_per_block,
          .blocks_per_sm = config.sm.max_blocks,
          .registers_per_sm = config.sm.registers,
          .shared_per_sm = u64{config.shared.carve_outs.back()} << 10U,
          .shared_per_block = config.shared.default_max_per_block.count,
          .shared_per_block_opt_in = config.shared.max_per_block.count,
          .shared_reserved_per_block = config.shared.reserved_per_block.count,
          .l2_size = config.l2.size.count,
          .memory_size = config.dram.size.count,
          .memory_clock_khz = static_cast<u64>(config.dram.clock_mhz * config.dram.transfers_per_clock * 500),
          .memory_bus_bits = u64{config.dram.channels} * config.dram.channel_bits,
          .copy_engines = config.host.copy_engines};
}

std::unique_ptr<SimulatedDevice> make_simulated_device(const Config& config, const SimOptions& options,
                                                       LaunchSinks sinks, std::function<void(Launch&)> adjust) {
  return std::make_unique<DriverDevice>(config, options, std::move(sinks), std::move(adjust));
}

}  // namespace warpsim
