#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "frontend/api/warpsim.h"
#include "frontend/code/modules.h"
#include "frontend/results/report_sink.h"
#include "frontend/workload/element.h"
#include "isa/launch_shape.h"
#include "isa/syntax/parser.h"
#include "sim/config/load.h"
#include "sim/config/plugins.h"
#include "sim/host/driver.h"
#include "support/text_file.h"
#include "support/version.h"

namespace warpsim::api {
namespace {

using Clock = std::chrono::steady_clock;

// A parameter that is declared as bits takes an integer or a float, whichever it is given.
ptx::Type scalar_type(const KernelParameter& parameter, bool given_float) {
  const bool untyped = name_of(parameter.type).starts_with('b') && !is_float(parameter.type);
  if (!untyped) return parameter.type;
  const auto type = ptx::type_named(fmt::format("{}{}", given_float ? 'f' : 'u', 8 * parameter.bytes));
  if (!type) throw InputError(fmt::format("its {} bytes cannot be given as a number", parameter.bytes));
  return *type;
}

void pack(const Argument& argument, const KernelParameter& parameter, u8* packed) {
  if (const auto* bytes = std::get_if<std::vector<u8>>(&argument.value)) {
    if (bytes->size() != parameter.bytes) {
      throw InputError(fmt::format("it has {} bytes, but the parameter has {}", bytes->size(), parameter.bytes));
    }
    std::ranges::copy(*bytes, packed);
    return;
  }
  const auto* real = std::get_if<double>(&argument.value);
  const auto* negative = std::get_if<s64>(&argument.value);
  const Number number = real != nullptr       ? Number::of_real(*real)
                        : negative != nullptr ? Number::of_integer(*negative)
                                              : Number::of_integer(std::get<u64>(argument.value));
  const ptx::Type type = scalar_type(parameter, real != nullptr);
  if (bytes_of(type) != parameter.bytes) throw InputError("the parameter is a struct, which a number cannot stand for");
  const u64 bits = element_bits(type, number);
  std::memcpy(packed, &bits, parameter.bytes);
}

void pack_all(const std::vector<Argument>& arguments, Launch& launch) {
  const Program& program = *launch.program;
  const std::string name = readable_name(program.kernel->name);
  const std::string hint = "its parameters are " + signature_of(*program.kernel);
  if (arguments.size() != program.parameters.size()) {
    throw InputError(
        fmt::format("{} was given {} arguments for {} parameters", name, arguments.size(), program.parameters.size()),
        hint);
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    try {
      pack(arguments[i], program.parameters[i], &launch.parameters[program.parameters[i].offset]);
    } catch (const InputError& error) {
      throw InputError(fmt::format("argument {} of {}: {}", i, name, error.cause()), hint);
    }
  }
}

}  // namespace

std::string version() { return warpsim::version(); }
std::vector<std::string> builtin_gpus() { return builtin_config_names(); }

void load_plugin(const std::string& path) { warpsim::load_plugin(path); }

Module Module::from_text(std::string ptx, std::string name) {
  return Module(std::make_shared<const ptx::Module>(ptx::parse(decode_text(std::move(name), std::move(ptx)))));
}

std::vector<std::string> Module::kernels() const {
  std::vector<std::string> names;
  for (const ptx::Function& function : source_->functions) {
    if (function.is_kernel && function.is_defined) names.push_back(function.name);
  }
  return names;
}

std::vector<u64> Module::parameter_sizes(const std::string& kernel) const {
  std::vector<u64> sizes;
  for (const auto& shape : parameters_of(source_->functions[find_kernel(*source_, kernel)]))
    sizes.push_back(shape.bytes);
  return sizes;
}

struct Gpu::State final : LaunchSink {
  State(const Config& config, SimOptions options)
      : results(config), driver(config, std::move(options), {.sinks = {&results, this}}), describer(driver.config()) {}

  void on_launch_end(const LaunchActivity& launch) override {
    printed += launch.result.printed;
    warnings.insert(warnings.end(), launch.result.warnings.begin(), launch.result.warnings.end());
    latest = launch;
  }

  LoadedModule& loaded(const Module& module) {
    LoadedModule*& entry = modules[module.source_.get()];
    if (entry == nullptr) entry = &driver.load(module.source_);
    return *entry;
  }

  // The driver would take any other address for the host's own.
  const Region& region(Pointer start, u64 bytes) const {
    const Region* found = driver.memory().find(start.address);
    if (found != nullptr && found->holds(start.address, bytes)) return *found;
    throw InputError(fmt::format("the {} bytes at {:#x} are not within one allocation", bytes, start.address));
  }

  // Of the latest launch, as if nothing else had happened.
  warpsim::Report report_on_latest() {
    warpsim::Report report = begin_report(driver.config(), driver.options());
    latest.end_ns -= std::exchange(latest.start_ns, 0);
    report.launches.add(describer.describe(latest));
    report.time_split.kernels_ns = latest.end_ns;
    report.total_ns = tidy(latest.end_ns);
    report.launch_energy.add(latest.result.energy, latest.end_ns);
    if (latest.result.was_timed()) add_up_energy(report);
    return report;
  }

  static Report with_wall_time(warpsim::Report report, Clock::duration wall) {
    report.simulator.wall_seconds = std::chrono::duration<double>(wall).count();
    return Report(std::move(report));
  }

  ReportSink results;
  Driver driver;
  LaunchDescriber describer;
  LaunchActivity latest;
  std::map<const ptx::Module*, LoadedModule*> modules;
  Clock::duration simulating{};
  // Until they are taken.
  std::string printed;
  std::vector<std::string> warnings;
};

Gpu::Gpu(const std::string& config, const std::vector<std::string>& overrides, SimOptions options)
    : state_(std::make_unique<State>(load_config(config, overrides), std::move(options))) {}
Gpu::Gpu(Gpu&&) noexcept = default;
Gpu& Gpu::operator=(Gpu&&) noexcept = default;
Gpu::~Gpu() = default;

Module Gpu::load(const std::string& path, const std::vector<std::string>& nvcc_flags) const {
  return Module(ModuleCache(nvcc_flags).load(path, state_->driver.config().compute_capability));
}

Pointer Gpu::allocate(u64 bytes, const std::string& name) {
  return {state_->driver.allocate(std::max<u64>(bytes, 1), RegionKind::device, name)};
}

void Gpu::release(Pointer allocation) { state_->driver.release(allocation.address); }

Pointer Gpu::symbol(const Module& module, const std::string& name) {
  const LoadedModule& loaded = state_->loaded(module);
  return {loaded.variable_addresses()[loaded.variable_named(find_variable(*module.source_, name).name)]};
}

void Gpu::copy_to_device(Pointer to, const void* from, u64 bytes) {
  if (bytes == 0) return;
  state_->region(to, bytes);
  state_->driver.copy_and_wait(kDefaultStream, {{to.address}, {reinterpret_cast<u64>(from)}, {bytes}});
  state_->driver.synchronize();  // so that peek() sees it
}

void Gpu::copy_to_host(void* to, Pointer from, u64 bytes) {
  if (bytes == 0) return;
  state_->region(from, bytes);
  state_->driver.copy_and_wait(kDefaultStream, {{reinterpret_cast<u64>(to)}, {from.address}, {bytes}});
}

std::span<const u8> Gpu::peek(Pointer from, u64 bytes) const {
  if (bytes == 0) return {};
  return {state_->region(from, bytes).host_of(from.address), bytes};
}

Report Gpu::launch(const Module& module, const std::string& kernel, const LaunchOptions& options,
                   const std::vector<Argument>& arguments) {
  Driver& driver = state_->driver;
  const u32 most_registers = driver.config().sm.max_registers_per_thread;
  if (options.registers && (*options.registers == 0 || *options.registers > most_registers)) {
    throw InputError(fmt::format("a thread has from 1 to {} registers, not {}", most_registers, *options.registers));
  }
  const Clock::time_point began = Clock::now();
  Launch launch = driver.prepare(state_->loaded(module), find_kernel(*module.source_, kernel), options.registers);
  pack_all(arguments, launch);
  launch.grid = grid_in_blocks(*launch.program->kernel, options.grid);
  launch.block = options.block;
  launch.dynamic_shared_bytes = options.shared_bytes;
  launch.cooperative = options.cooperative;
  launch.explicit_cluster |= options.cluster.has_value();
  launch.cluster = options.cluster.value_or(launch.cluster);
  driver.submit(kDefaultStream, std::move(launch));
  driver.synchronize();

  const Clock::duration wall = Clock::now() - began;
  state_->simulating += wall;
  return State::with_wall_time(state_->report_on_latest(), wall);
}

void Gpu::set_cold_caches(bool cold) { state_->driver.set_cold_caches(cold); }

Report Gpu::report() const {
  const Driver& driver = state_->driver;
  return State::with_wall_time(state_->results.report(driver.options(), driver.now_ns()), state_->simulating);
}

std::string Gpu::take_printed() { return std::exchange(state_->printed, {}); }

std::vector<std::string> Gpu::take_warnings() { return std::exchange(state_->warnings, {}); }

void Gpu::reset() {
  state_->modules.clear();
  state_->driver.reset();
}

}  // namespace warpsim::api
