#include "frontend/device/simulated_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/host/driver.h"

namespace warpsim {

namespace {

void pack_arguments(const LaunchRequest& request, Launch& launch) {
  const std::vector<KernelParameter>& parameters = launch.program->parameters;
  if (request.arguments.size() != parameters.size()) {
    throw InputError(fmt::format("kernel '{}' takes {} arguments, but {} were given", request.kernel, parameters.size(),
                                 request.arguments.size()));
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
  DriverDevice(const Config& config, const SimOptions& options) : driver_(config, options) {}

  std::string name() const override { return driver_.config().device; }
  const Activity& activity() const override { return driver_.activity(); }

  ModuleHandle load(std::shared_ptr<const ptx::Module> module) override {
    modules_.push_back(&driver_.load(std::move(module)));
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
  void release(u64 address) override { driver_.release(address); }

  u8* backing(u64 address) override {
    const Region* region = driver_.memory().find(address);
    return region != nullptr ? region->host_of(address) : nullptr;
  }
  void copy_to_device(u64 address, std::span<const u8> bytes) override {
    driver_.copy_and_wait(kDefaultStream, {{address}, {reinterpret_cast<u64>(bytes.data())}, {bytes.size()}});
  }
  void copy_to_host(std::span<u8> bytes, u64 address) override {
    driver_.copy_and_wait(kDefaultStream, {{reinterpret_cast<u64>(bytes.data())}, {address}, {bytes.size()}});
  }
  void fill(u64 address, u8 value, u64 bytes) override {
    driver_.submit(kDefaultStream, Fill{{address}, {bytes}, value});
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
    launch.grid = request.grid;
    launch.block = request.block;
    launch.dynamic_shared_bytes = request.dynamic_shared_bytes;
    if (request.cluster) {
      launch.cluster = *request.cluster;
      launch.explicit_cluster = true;
    }
    driver_.submit(stream_numbered(request.stream), std::move(launch));
  }

  void confine_stream(u32 stream, u32 first_sm, u32 sm_count) override { stream_numbered(stream, first_sm, sm_count); }

  void synchronize() override { driver_.synchronize(); }

 private:
  // Copies use the default stream, which orders them after all else. A workload's stream 0 may overlap its others.
  u32 stream_numbered(u32 number, u32 first_sm = 0, u32 sm_count = 0) {
    if (!streams_.contains(number)) streams_[number] = driver_.create_stream({true, 0, first_sm, sm_count, number});
    return streams_[number];
  }

  Driver driver_;
  std::vector<LoadedModule*> modules_;
  std::map<u32, u32> streams_;
};

}  // namespace

std::unique_ptr<SimulatedDevice> make_simulated_device(const Config& config, const SimOptions& options) {
  return std::make_unique<DriverDevice>(config, options);
}

}  // namespace warpsim
