// What a run has to tell. docs/report.md gives its JSON.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/report/energy_totals.h"
#include "frontend/report/launch_log.h"
#include "frontend/report/transfer_log.h"
#include "sim/exec/bug.h"

namespace warpsim {

// In the order of their enums.
constexpr auto kModeNames = std::to_array<std::string_view>({"timing", "functional", "sampled", "estimate"});
constexpr auto kDirectionNames =
    std::to_array<std::string_view>({"host_to_device", "device_to_host", "device_to_device", "host_to_host", "memset"});
constexpr auto kRouteNames = std::to_array<std::string_view>(
    {"mmio", "pinned", "pageable", "on_device", "on_host", "migration", "peer", "through_host"});

// Parts of the total that add up to it. A moment belongs to the first of these, from the top, that was under way.
struct TimeSplit {
  double kernels_ns = 0;
  double transfers_ns = 0;
  double context_ns = 0;
  double jit_ns = 0;
  double allocation_ns = 0;
  double launch_overhead_ns = 0;  // the rest: calls, doorbells, fetches and waits
};

// With their names in the JSON.
constexpr std::pair<const char*, double TimeSplit::*> kTimeShares[] = {
    {"kernels_ns", &TimeSplit::kernels_ns},       {"transfers_ns", &TimeSplit::transfers_ns},
    {"context_ns", &TimeSplit::context_ns},       {"jit_ns", &TimeSplit::jit_ns},
    {"allocation_ns", &TimeSplit::allocation_ns}, {"launch_overhead_ns", &TimeSplit::launch_overhead_ns},
};

// One GPU's share of a run.
struct DeviceTotal {
  u64 launches = 0;
  double compute_ns = 0;        // in which a kernel other than a collective's was running
  double communication_ns = 0;  // a collective, with its wait for the other ranks, or a copy to or from another GPU
  double exposed_ns = 0;        // the part of that with no compute beside it
};
constexpr std::pair<const char*, double DeviceTotal::*> kDeviceTimes[] = {
    {"compute_ns", &DeviceTotal::compute_ns},
    {"communication_ns", &DeviceTotal::communication_ns},
    {"exposed_communication_ns", &DeviceTotal::exposed_ns},
};

// So many of the first launches are on the page with all their metrics.
constexpr size_t kLaunchesShownInFull = 300;

// A launch that a program asked for and did not get.
struct Refusal {
  std::string kernel;
  std::string cause;
  auto operator<=>(const Refusal&) const = default;
};

// What a Recorder saw of one process, whose launch ids and clock start at these places in the report's.
struct Recording {
  std::string json;
  u32 first_id = 0;
  double offset_ns = 0;
};

// An output that has an `expect`.
struct OutputCheck {
  std::string name;
  std::string mismatch;     // empty unless it failed
  std::string not_checked;  // why the run could not judge it; empty if it could
};

// The only part that may differ between two runs of the same thing.
struct SimulatorFacts {
  std::string version;
  std::string build;
  double wall_seconds = 0;
};

struct Report {
  Config config;
  Mode mode = Mode::timing;
  bool cold_caches = false;
  u64 seed = 0;
  std::map<std::string, double> params;
  LaunchLog launches;
  std::map<Refusal, u64> refused_launches;  // with how often
  std::vector<Bug> bugs;                    // that --sanitize found
  bool incomplete = false;                  // some of a program's launches are missing
  TransferLog transfers;
  std::vector<OutputCheck> checks;
  TimeSplit time_split;
  std::vector<DeviceTotal> devices;  // empty if the machine has one
  double total_ns = 0;
  SimulatorFacts simulator;
  std::vector<Finding> findings;      // about the run as a whole
  std::vector<Recording> recordings;  // for the page and the timeline; not in the JSON
  EnergyTotals launch_energy;         // what the next two are made from; not in the JSON
  Joules energy;
  std::optional<Sustained> sustained;
};

// The id that a launch added to the report would get.
inline u32 next_launch_id(const Report& report) {
  return report.launches.empty() ? 0 : report.launches.entry(report.launches.size() - 1).id + 1;
}

// Hands over the JSON in pieces, so that it need never be in memory whole.
void write_report_json(const Report& report, const std::function<void(std::string_view)>& write);
std::string report_json(const Report& report);

// Reads what report_json wrote, in this release or an earlier one. Throws InputError.
Report parse_report(const SourceText& json);

}  // namespace warpsim
