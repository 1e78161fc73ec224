// The microbenchmarks of `warpsim calibrate`. The same PTX runs on a card and on the simulator.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontend/device/timed_device.h"

namespace warpsim {

struct Figure {
  std::string name;  // "l2.latency"
  std::string unit;
  double value = 0;
  bool extrapolated = false;  // from smaller sizes, to spare the simulator
};

struct Measurements {
  DeviceProperties device;
  bool simulated = false;
  std::vector<Figure> figures;

  const Figure* find(std::string_view name) const;
};

struct SuiteOptions {
  std::vector<std::string> only;  // names, or their starts up to a dot; none means all
  bool full = false;              // simulate the largest sizes too
  std::function<void(const Figure&)> on_figure;
  u32 jobs = 0;  // host threads, for the loads that get a simulated GPU of their own
};

// Throws InputError if an entry of `only` picks nothing.
Measurements run_suite(TimedDevice& device, const SuiteOptions& options);

// The names of the figures that such a device would give.
std::vector<std::string> figure_names(TimedDevice& device);

std::string measurements_json(const Measurements& measurements, const Measurements* reference = nullptr);
Measurements read_measurements(const std::string& path);

}  // namespace warpsim
