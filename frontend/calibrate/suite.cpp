#include "frontend/calibrate/suite.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/calibrate/benchmarks.h"
#include "support/json.h"
#include "support/text.h"
#include "support/text_file.h"
#include "support/yaml.h"

namespace warpsim {
namespace {

constexpr auto kProperties = std::to_array<std::pair<std::string_view, u64 DeviceProperties::*>>({
    {"compute_capability", &DeviceProperties::compute_capability},
    {"sm_count", &DeviceProperties::sm_count},
    {"clock_khz", &DeviceProperties::clock_khz},
    {"threads_per_sm", &DeviceProperties::threads_per_sm},
    {"threads_per_block", &DeviceProperties::threads_per_block},
    {"blocks_per_sm", &DeviceProperties::blocks_per_sm},
    {"registers_per_sm", &DeviceProperties::registers_per_sm},
    {"shared_per_sm", &DeviceProperties::shared_per_sm},
    {"shared_per_block", &DeviceProperties::shared_per_block},
    {"shared_per_block_opt_in", &DeviceProperties::shared_per_block_opt_in},
    {"shared_reserved_per_block", &DeviceProperties::shared_reserved_per_block},
    {"l2_size", &DeviceProperties::l2_size},
    {"memory_size", &DeviceProperties::memory_size},
    {"memory_clock_khz", &DeviceProperties::memory_clock_khz},
    {"memory_bus_bits", &DeviceProperties::memory_bus_bits},
    {"copy_engines", &DeviceProperties::copy_engines},
});

bool picks(const std::string& choice, const std::string& name) {
  return name == choice || name.starts_with(choice + '.');
}

std::vector<Figure> run_parts(TimedDevice& device, const SuiteOptions& options, bool names_only) {
  Suite suite(device, options, names_only);
  suite.add("clock", "MHz", [&] { return suite.rig().cycles_per_ns() * 1e3; });
  for (const auto part : {add_pipes, add_control_flow, add_shared_and_l1, add_latencies, add_l2_bandwidth,
                          add_dram_bandwidth, add_atomics, add_dispatch, add_host_calls, add_copies, add_power}) {
    part(suite);
  }
  return suite.figures();
}

void check_choices(const std::vector<std::string>& choices, const std::vector<std::string>& names) {
  for (const std::string& choice : choices) {
    if (std::ranges::any_of(names, [&](const std::string& name) { return picks(choice, name); })) continue;
    std::vector<std::string> groups;
    for (const std::string& name : names) {
      const std::string group = name.substr(0, name.find('.'));
      if (std::ranges::find(groups, group) == groups.end()) groups.push_back(group);
    }
    const std::string near = did_you_mean(choice, names);
    throw InputError(fmt::format("no benchmark of this GPU is named '{}'", choice),
                     near.empty() ? suggest(choice, groups) : near);
  }
}

}  // namespace

void Suite::add(const std::string& name, const std::string& unit, const std::function<double()>& measure,
                bool extrapolated) {
  const std::vector<std::string>& only = options_.only;
  if (!only.empty() && std::ranges::none_of(only, [&](const std::string& choice) { return picks(choice, name); })) {
    return;
  }
  figures_.push_back({name, unit, names_only_ ? 0 : with_digits(measure(), 5), extrapolated});
  if (options_.on_figure) options_.on_figure(figures_.back());
}

const Figure* Measurements::find(std::string_view name) const {
  const auto found = std::ranges::find(figures, name, &Figure::name);
  return found != figures.end() ? &*found : nullptr;
}

std::vector<std::string> figure_names(TimedDevice& device) {
  std::vector<std::string> names;
  for (const Figure& figure : run_parts(device, {}, true)) names.push_back(figure.name);
  return names;
}

Measurements run_suite(TimedDevice& device, const SuiteOptions& options) {
  if (!options.only.empty()) check_choices(options.only, figure_names(device));
  return {device.properties(), device.is_simulated(), run_parts(device, options, false)};
}

std::string measurements_json(const Measurements& measurements, const Measurements* reference) {
  json::object device{{"name", measurements.device.name}}, figures;
  for (const auto& [name, field] : kProperties) device[name] = measurements.device.*field;
  for (const Figure& figure : measurements.figures) {
    json::object fields{{"value", figure.value}, {"unit", figure.unit}};
    if (figure.extrapolated) fields["extrapolated"] = true;
    if (const Figure* real = reference != nullptr ? reference->find(figure.name) : nullptr) {
      fields["real"] = real->value;
    }
    figures[figure.name] = std::move(fields);
  }
  return json_text(json::object{{"format", 1},
                                {"kind", "calibration"},
                                {"simulated", measurements.simulated},
                                {"device", device},
                                {"figures", figures}});
}

// JSON is YAML, whose reader tells where an error is.
Measurements read_measurements(const std::string& path) {
  const Yaml root = read_yaml_file(path);
  if (!root.is_map() || !root.find("kind") || root.at("kind").text() != "calibration") {
    throw InputError(fmt::format("'{}' does not hold measurements", path),
                     "write them with: warpsim calibrate --json FILE");
  }
  root.check_format();
  Measurements measurements{{root.at("device").at("name").text()}, root.at("simulated").boolean()};
  for (const auto& [name, field] : kProperties) measurements.device.*field = root.at("device").at(name).whole();
  for (const YamlEntry& entry : root.at("figures").entries()) {
    measurements.figures.push_back({entry.name(), entry.value.at("unit").text(), entry.value.at("value").number().real,
                                    entry.value.find("extrapolated").has_value()});
  }
  return measurements;
}

}  // namespace warpsim
