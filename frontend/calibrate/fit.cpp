#include "frontend/calibrate/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/calibrate/power_fit.h"
#include "frontend/device/simulated_device.h"
#include "frontend/trace/trace.h"
#include "sim/config/load.h"
#include "sim/config/value.h"
#include "support/text.h"

namespace warpsim {
namespace {

constexpr double kCloseEnough = 0.02, kReportedMiss = 0.1;
constexpr u32 kMostAttempts = 7;

// A config key, and the measured figure that it is adjusted to reproduce.
struct FitTarget {
  std::string_view key;
  std::string_view figure;
};

// In an order in which no parameter much disturbs a figure that is already fitted.
constexpr auto kFitTargets = std::to_array<FitTarget>({
    {"ops.fp32.interval", "pipe.ffma.rate"},
    {"ops.fp32.latency", "pipe.ffma.latency"},
    {"ops.alu.interval", "pipe.lop3.rate"},
    {"ops.alu.latency", "pipe.lop3.latency"},
    {"ops.multiply.interval", "pipe.imad.rate"},
    {"ops.multiply.latency", "pipe.imad.latency"},
    {"ops.fp16.interval", "pipe.hfma2.rate"},
    {"ops.fp64.interval", "pipe.dfma.rate"},
    {"ops.fp64.latency", "pipe.dfma.latency"},
    {"ops.transcendental.interval", "pipe.ex2.rate"},
    {"ops.transcendental.latency", "pipe.ex2.latency"},
    {"ops.shuffle.interval", "pipe.shfl.rate"},
    {"ops.shuffle.latency", "pipe.shfl.latency"},
    {"ops.warp_reduce.latency", "pipe.redux.latency"},
    {"sm.tensor_fmas_per_cycle", "pipe.mma_f16_k8.rate"},
    {"sm.tensor_fmas_per_cycle", "pipe.mma_f16.rate"},
    {"ops.tensor.latency", "pipe.mma_f16.latency"},
    {"sm.tensor_fp64_fmas_per_cycle", "pipe.mma_f64_m8n8k4.rate"},
    {"ops.barrier.latency", "control.barrier.warps1"},
    {"l1.cycles_per_pass", "shared.bandwidth.sm"},
    {"shared.latency", "shared.latency"},
    {"l1.latency", "l1.latency"},
    {"l2.latency", "l2.latency"},
    {"l2.far_latency", "l2.far.latency"},
    {"dram.latency_ns", "dram.latency"},
    {"crossbar.gpc_read_bytes_per_cycle", "l2.read.gpc"},
    {"l2.read_bytes_per_cycle", "l2.read.gpu"},
    {"l2.write_bytes_per_cycle", "l2.write.gpu"},
    {"dispatch.cycles_per_block", "dispatch.threads32"},
    {"dispatch.turnaround", "dispatch.turnaround"},
    {"host.launch_call_ns", "launch.call"},
    {"host.event_call_ns", "event.call"},
    {"host.synchronize_call_ns", "host.idle_synchronize"},
    {"host.semaphore_ns", "event.queued"},
    {"dispatch.start_ns", "launch.queued"},
    {"dram.refresh_share", "dram.read.256MiB"},
    {"dram.turnaround_ns", "dram.copy.256MiB"},
    {"l2.atomic_same_address_cycles", "atomic.global.one_address"},
    {"l2.atomic_same_address_float_cycles", "atomic.global.one_address_f32"},
    {"pcie.latency_ns", "pcie.read_by_kernel"},
    {"host.copy_start_ns", "pcie.to_host.pinned.4KiB"},
    {"pcie.to_device_efficiency", "pcie.to_device.pinned.16MiB"},
    {"pcie.to_host_efficiency", "pcie.to_host.pinned.16MiB"},
    {"host.staging_in_gb_per_s", "pcie.to_device.pageable.16MiB"},
    {"host.staging_out_gb_per_s", "pcie.to_host.pageable.16MiB"},
});

Parameter parameter_named(Config& config, std::string_view key) {
  Schema schema;
  describe(schema, config);
  const auto found = std::ranges::find(schema.parameters(), key, &Parameter::key);
  if (found == schema.parameters().end()) throw std::logic_error(fmt::format("no config has the key {}", key));
  return *found;
}

std::string list_text(const std::vector<u32>& numbers) {
  std::vector<std::string> texts(numbers.size());
  std::ranges::transform(numbers, texts.begin(), [](u32 number) { return std::to_string(number); });
  return '[' + join(texts, ", ") + ']';
}

struct FitAttempt {
  double value = 0;
  double error = 0;  // relative
};

// On logarithmic axes where it can, since there a rate is a straight line in an interval.
double secant_root(const FitAttempt& a, const FitAttempt& b) {
  if (std::min({a.value, b.value, 1 + a.error, 1 + b.error}) <= 0) {
    return b.value - b.error * (b.value - a.value) / (b.error - a.error);
  }
  return b.value * std::pow(a.value / b.value, std::log1p(b.error) / (std::log1p(b.error) - std::log1p(a.error)));
}

class Fitter {
 public:
  Fitter(const Measurements& measurements, const std::string& base, u32 jobs)
      : measurements_(measurements), card_(measurements.device), base_(load_config(base)), jobs_(jobs) {
    fitted_.base = base;
  }

  void take_properties() {
    const auto from_driver = [this](const char* key, const auto& value) {
      set(key, fmt::format("{}", value), "measured: from the driver");
    };
    from_driver("name", short_gpu_name(card_.name));
    from_driver("device", yaml_scalar(card_.name));
    from_driver("compute_capability", card_.compute_capability);
    from_driver("sm.max_threads", card_.threads_per_sm);
    from_driver("sm.max_warps", card_.threads_per_sm / kWarpSize);
    from_driver("sm.max_blocks", card_.blocks_per_sm);
    from_driver("sm.max_threads_per_block", card_.threads_per_block);
    from_driver("sm.registers", card_.registers_per_sm);
    from_driver("shared.max_per_block", size_text(card_.shared_per_block_opt_in));
    from_driver("shared.default_max_per_block", size_text(card_.shared_per_block));
    from_driver("shared.reserved_per_block", size_text(card_.shared_reserved_per_block));
    from_driver("l2.size", size_text(card_.l2_size));
    from_driver("dram.size", size_text(card_.memory_size));
    from_driver("dram.clock_mhz", static_cast<double>(card_.memory_clock_khz) / 500 / base_.dram.transfers_per_clock);
    from_driver("host.copy_engines", card_.copy_engines);
    const double stated_mhz = static_cast<double>(card_.clock_khz) / 1000;
    if (const Figure* clock = measurements_.find("clock"); clock && std::abs(clock->value / stated_mhz - 1) > 0.005) {
      set("sm.clock_mhz", fmt::format("{:.0f}", clock->value), fmt::format("measured; the driver says {}", stated_mhz));
    } else {
      from_driver("sm.clock_mhz", stated_mhz);
    }
    take_layout();
    take_shared_memory();
    take_memory_bus();
    take_pcie_generation();
  }

  // By the secant method, which needs to know nothing of how the figure depends on the parameter.
  void fit(const FitTarget& target) {
    const Figure* real = measurements_.find(target.figure);
    if (real == nullptr || !(real->value > 0)) return;
    Config config = with(fitted_.settings);
    const Parameter parameter = parameter_named(config, target.key);
    const bool is_whole = std::holds_alternative<u32*>(parameter.field);
    const auto allowed = [&](double value) {
      return std::clamp(is_whole ? std::round(value) : with_digits(value, 4), parameter.least, parameter.most);
    };
    const auto attempt = [&](double value) { return FitAttempt{value, simulate(target, value) / real->value - 1}; };
    const FitAttempt first = attempt(is_whole ? *std::get<u32*>(parameter.field) : *std::get<double*>(parameter.field));
    FitAttempt last = first, best = first;
    double next = allowed(std::max(first.value * 1.25, first.value + (is_whole ? 1 : 0.02)));
    for (u32 i = 0; i < kMostAttempts && std::abs(best.error) > (i == 0 ? 1 : 0.25) * kCloseEnough; ++i) {
      if (next == last.value) break;
      const FitAttempt now = attempt(next);
      if (std::abs(now.error) < std::abs(best.error)) best = now;
      // A parameter that hardly moves the figure is not what limits it.
      if (std::abs(now.error - last.error) < 1e-3) break;
      next = allowed(std::clamp(secant_root(last, now), now.value / 4, now.value * 4));
      last = now;
    }
    if (std::abs(best.error) > std::abs(first.error) / 2) best = first;
    const std::string figure = fmt::format("{} is {} {}", real->name, number_text(real->value), real->unit);
    if (best.value != first.value) set(std::string(target.key), number_text(best.value), "fitted: " + figure);
    if (std::abs(best.error) > kReportedMiss) {
      fitted_.misses.push_back(fmt::format("{}, and the config is {:+.0f}% off", figure, 100 * best.error));
    }
  }

  void fit_energies() { fit_power(measurements_, with(fitted_.settings), jobs_, fitted_); }

  // In the order of a whole config, without what the base already says.
  FittedConfig finish() {
    Config config = with(fitted_.settings);
    Schema schema;
    describe(schema, config);
    std::vector<Setting> changed;
    for (const Parameter& parameter : schema.parameters()) {
      const auto setting = std::ranges::find(fitted_.settings, parameter.key, &Setting::key);
      if (setting == fitted_.settings.end()) continue;
      const bool differs = value_text(parameter) != value_text(parameter_named(base_, parameter.key));
      if (differs || parameter.key == "name" || would_follow_the_clock(parameter)) changed.push_back(*setting);
    }
    return {fitted_.base, changed, fitted_.misses};
  }

 private:
  void set(const std::string& key, const std::string& value, const std::string& source) {
    std::erase_if(fitted_.settings, [&](const Setting& setting) { return setting.key == key; });
    fitted_.settings.push_back({key, value, source});
  }

  Config with(const std::vector<Setting>& settings) const {
    std::vector<std::string> overrides(settings.size());
    std::ranges::transform(settings, overrides.begin(), [](const Setting& one) { return one.key + '=' + one.value; });
    return with_overrides(base_, overrides);
  }

  // Whether it would have another value if it were left out.
  bool would_follow_the_clock(const Parameter& parameter) const {
    std::vector<Setting> clock = fitted_.settings;
    std::erase_if(clock, [](const Setting& setting) { return setting.key != "sm.clock_mhz"; });
    Config config = with(clock);
    return value_text(parameter_named(config, parameter.key)) != value_text(parameter);
  }

  double simulate(const FitTarget& target, double value) const {
    const std::vector<std::string> change{fmt::format("{}={}", target.key, number_text(value))};
    const auto device = make_simulated_device(with_overrides(with(fitted_.settings), change), {.jobs = jobs_});
    return run_suite(*device, {.only = {std::string(target.figure)}}).figures.at(0).value;
  }

  // The driver does not tell which TPCs are fused off.
  void take_layout() {
    if (card_.sm_count == base_.layout.sm_count()) return;
    const u64 sms_per_tpc = card_.sm_count % base_.layout.sms_per_tpc == 0 ? base_.layout.sms_per_tpc : 1;
    const u64 tpcs = std::max<u64>(card_.sm_count / sms_per_tpc, 1);
    const u64 gpcs = ceil_div(tpcs * sms_per_tpc, u64{base_.layout.tpcs_per_gpc} * base_.layout.sms_per_tpc);
    const std::string source = fmt::format("assumed: {} SMs, spread evenly", card_.sm_count);
    set("layout.gpcs", std::to_string(gpcs), source);
    set("layout.tpcs_per_gpc", std::to_string(ceil_div(tpcs, gpcs)), source);
    set("layout.sms_per_tpc", std::to_string(sms_per_tpc), source);
    set("layout.disabled_tpcs", list_text(std::vector<u32>(round_up(tpcs, gpcs) - tpcs, 1)), source);
  }

  void take_shared_memory() {
    const u32 most = static_cast<u32>(card_.shared_per_sm >> 10U), base_most = base_.shared.carve_outs.back();
    if (most == base_most) return;
    std::vector<u32> carve_outs = base_.shared.carve_outs;
    std::erase_if(carve_outs, [&](u32 size) { return size >= most; });
    carve_outs.push_back(most);
    set("shared.carve_outs", list_text(carve_outs), "the largest is measured, and the others assumed");
    set("l1.size", size_text(base_.l1.size.count - (u64{base_most} << 10U) + card_.shared_per_sm),
        "assumed: as far above the shared memory as in the base");
  }

  void take_memory_bus() {
    const u64 channels = std::max<u64>(card_.memory_bus_bits / base_.dram.channel_bits, 1);
    set("dram.channels", std::to_string(channels), fmt::format("measured: a bus of {} bits", card_.memory_bus_bits));
    const u64 slices = ceil_div(base_.l2.slices_per_partition * channels, base_.dram.channels);
    set("l2.slices_per_partition", std::to_string(slices), "assumed: as many to a channel as in the base");
  }

  // The driver does not tell the generation, so this takes the oldest that could carry what was measured.
  void take_pcie_generation() {
    constexpr double kBytes = 16 << 20U;
    double bytes_per_ns = 0;
    for (const char* name : {"pcie.to_device.pinned.16MiB", "pcie.to_host.pinned.16MiB"}) {
      const Figure* figure = measurements_.find(name);
      if (figure != nullptr && figure->value > 0) bytes_per_ns = std::max(bytes_per_ns, kBytes / figure->value / 1e3);
    }
    if (bytes_per_ns == 0) return;
    PcieConfig pcie = base_.pcie;
    for (pcie.generation = 1; pcie.generation < 6 && pcie.peak_bytes_per_ns() < bytes_per_ns;) ++pcie.generation;
    set("pcie.generation", std::to_string(pcie.generation), fmt::format("assumed from {:.1f} GB/s", bytes_per_ns));
  }

  const Measurements& measurements_;
  const DeviceProperties& card_;
  Config base_;
  u32 jobs_;
  FittedConfig fitted_;
};

}  // namespace

std::string nearest_builtin(const DeviceProperties& card) {
  // Shared memory tells a graphics chip from a data-centre one, whatever their generations.
  const auto distance = [&](const std::string& name) {
    const DeviceProperties other = properties_of(load_config(name));
    return std::tuple(other.compute_capability != card.compute_capability, other.shared_per_sm != card.shared_per_sm,
                      std::max(other.compute_capability, card.compute_capability) -
                          std::min(other.compute_capability, card.compute_capability),
                      name);
  };
  return std::ranges::min(builtin_config_names(), {}, distance);
}

FittedConfig fit_config(const Measurements& measurements, const std::string& base, u32 jobs,
                        const std::function<void(size_t done, size_t total)>& on_progress) {
  Fitter fitter(measurements, base, jobs);
  fitter.take_properties();
  for (size_t i = 0; i < kFitTargets.size(); ++i) {
    // Of two figures for one parameter, the later is the better, if the card has it.
    const bool has_better = i + 1 < kFitTargets.size() && kFitTargets[i + 1].key == kFitTargets[i].key &&
                            measurements.find(kFitTargets[i + 1].figure) != nullptr;
    if (on_progress) on_progress(i, kFitTargets.size());
    if (!has_better) fitter.fit(kFitTargets[i]);
  }
  fitter.fit_energies();
  return fitter.finish();
}

std::string fitted_config_text(const FittedConfig& fitted) {
  std::string text =
      "# Written by 'warpsim calibrate'. A fitted value makes the simulated benchmark give the measured "
      "figure beside it.\n# What is not here is the base's, and so assumed.\n";
  for (const std::string& miss : fitted.misses) text += fmt::format("# Not reproduced: {}.\n", printable(miss));
  text += fmt::format("format: 1\nextends: {}\n", yaml_scalar(fitted.base));
  std::string open;  // the sections that the last line is in: "ops.fp32."
  for (const Setting& setting : fitted.settings) {
    size_t start = 0, depth = 0;
    for (size_t dot = setting.key.find('.'); dot != std::string::npos; dot = setting.key.find('.', start), ++depth) {
      if (!open.starts_with(setting.key.substr(0, dot + 1))) {
        text +=
            fmt::format("{}{:{}}{}:\n", depth == 0 ? "\n" : "", "", 2 * depth, setting.key.substr(start, dot - start));
      }
      start = dot + 1;
    }
    open = setting.key.substr(0, start);
    const std::string line = fmt::format("{:{}}{}: {}", "", 2 * depth, setting.key.substr(start), setting.value);
    text += fmt::format("{:37} # {}\n", line, printable(setting.source));
  }
  return text;
}

}  // namespace warpsim
