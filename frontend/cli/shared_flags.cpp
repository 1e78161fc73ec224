#include "frontend/cli/shared_flags.h"

#include <algorithm>

#include "frontend/cli/console.h"
#include "frontend/views/series.h"
#include "frontend/views/terminal.h"
#include "frontend/views/views.h"
#include "frontend/workload/workload.h"
#include "sim/config/load.h"
#include "sim/config/plugins.h"
#include "support/output_file.h"

namespace warpsim {

void declare_plugins(Flags& flags, std::vector<std::string>& plugins) {
  flags.option("--plugin", "FILE.so", "Load policies and observers; repeatable",
               [&plugins](const std::string& path) { plugins.push_back(load_plugin(path)); });
}

void GpuFlags::declare(Flags& flags) {
  flags.group("The GPU");
  flags.text("--gpu", gpu, "NAME|FILE", "A built-in GPU (see 'warpsim gpus') or a config file; default h100");
  flags.repeated("--set", overrides, "KEY=VALUE", "Override a config value, as in l2.size=25MiB; repeatable");
  flags.option("--devices", "N", "So many of that GPU, joined as its boards are; default 1",
               [this](const std::string& count) { overrides.push_back("devices=" + count); });
  declare_plugins(flags, plugins);
}

Config GpuFlags::config() const { return load_config(gpu, overrides); }

void SimulationFlags::declare(Flags& flags) {
  constexpr u64 kMaxJobs = 1024, kMaxRegisters = 255;
  GpuFlags::declare(flags);
  flags.group("Simulation");
  flags.choice("--mode", mode, {kModeNames.begin(), kModeNames.end()},
               "timing (default); functional: outputs only;\nsampled: all outputs, time from a sample of blocks;\n"
               "estimate: that sample alone, no outputs");
  flags.toggle("--cold-caches", cold_caches, "Flush caches before each launch, as Nsight Compute does");
  flags.toggle("--sustained", sustained,
               "As if repeated for seconds: warm caches, and the clock that the\npower cap allows");
  flags.whole("-j,--jobs", jobs, "Host threads; default all cores", 0, kMaxJobs);
  flags.whole("--registers", registers, "Registers a thread, where you know them", 1, kMaxRegisters);
  flags.whole("--max-instructions", max_instructions, "End each launch after N warp instructions; not a fault", 1);
  flags.group("Finding bugs");
  flags.toggle("--sanitize", sanitize, "Also look for races, uninitialised values, overruns and leaks");
  flags.whole("--seed", seed, "Perturb ties in scheduling, to shake out races; default 0");
  flags.whole("--max-cycles", max_cycles, "Stop a launch that runs longer, and show where its warps are", 1, kNever);
  flags.choice("--stray-reads", stray_reads, {"fault", "warn"},
               "What a read just past a buffer does: fault (default) or warn");
}

SimOptions SimulationFlags::options() const {
  SimOptions options;
  options.mode = static_cast<Mode>(std::ranges::find(kModeNames, mode) - kModeNames.begin());
  options.jobs = static_cast<u32>(jobs.value_or(0));
  options.seed = seed.value_or(0);
  options.cold_caches = cold_caches;
  options.sanitize = sanitize;
  options.allow_stray_reads = stray_reads == "warn";
  options.max_instructions = max_instructions;
  options.max_cycles = max_cycles;
  options.sustained = sustained;
  for (const auto& [is_given, flag] : {std::pair(options.mode == Mode::functional, "--mode functional"),
                                       {cold_caches, "--cold-caches"},
                                       {sanitize, "--sanitize"},
                                       {max_instructions.has_value(), "--max-instructions"}}) {
    if (sustained && is_given)
      throw InputError(fmt::format("--sustained does not go with {}", flag), "it times whole launches, on warm caches");
  }
  return options;
}

std::vector<std::string> SimulationFlags::arguments() const {
  std::vector<std::string> words{"--mode=" + mode, "--stray-reads=" + stray_reads};
  if (cold_caches) words.emplace_back("--cold-caches");
  if (sanitize) words.emplace_back("--sanitize");
  if (sustained) words.emplace_back("--sustained");
  for (const std::string& plugin : plugins) words.push_back("--plugin=" + plugin);
  for (const auto& [flag, value] : {std::pair("--seed=", seed),
                                    {"--max-instructions=", max_instructions},
                                    {"--max-cycles=", max_cycles},
                                    {"--registers=", registers}}) {
    if (value) words.push_back(flag + std::to_string(*value));
  }
  return words;
}

void WorkloadFlags::declare(Flags& flags) {
  flags.group("The workload");
  flags.repeated("--param", params, "NAME=VALUE", "Set one of the workload's params; repeatable");
  flags.repeated("--nvcc-flag", nvcc_flags, "FLAG", "Pass a flag to nvcc, for a .cu file; repeatable");
}

WorkloadOptions WorkloadFlags::options(const Config& config, const SimulationFlags& simulation) const {
  return {params, std::optional<u32>(simulation.registers), config.compute_capability};
}

void ReportFlags::declare(Flags& flags) {
  flags.group("Results");
  flags.text("--json", json, "FILE", "Write the whole report as JSON; - is stdout");
  flags.text("--html", html, "FILE", "Write the report as one self-contained page");
  flags.text("--timeline", timeline, "FILE", "Write calls, packets, copies, kernels and blocks for Perfetto");
  flags.toggle("--all-launches", all_launches, "Show every launch, where many would be summed by kernel");
  flags.toggle("-q,--quiet", quiet, "Print no report");
}

void ReportFlags::declare_series(Flags& flags) {
  constexpr u64 kLongestInterval = u64{1} << 40U;
  flags.text("--series", series, "FILE.csv", "Write every metric over time; the page and the timeline plot them too");
  flags.option(
      "--interval", "CYCLES", "The time of a row of the series; default 1000, or more for a long run",
      [this](const std::string& text) { interval = flag_value("--interval", text).whole(1, kLongestInterval); });
}

bool ReportFlags::wants_series(const SimOptions& options) const {
  if (series.empty() && !interval) return false;
  if (options.mode == Mode::functional) throw InputError("a series needs cycles, which functional mode does not count");
  if (detail() == Detail::none) throw InputError("--interval needs --series, --html or --timeline");
  return true;
}

void ReportFlags::add_outputs(CommandFiles& files) const {
  files.writes("--json", json, {".json", "report"});
  files.writes("--html", html, {".html"});
  files.writes("--timeline", timeline, {".json"});
  files.writes("--series", series, {".csv"});
}

bool ReportFlags::uses_stdout() const {
  return std::ranges::any_of(std::array{json, html, timeline, series},
                             [](const std::string& path) { return path == "-" || path == "/dev/stdout"; });
}

Detail ReportFlags::detail() const {
  if (!html.empty()) return Detail::page;
  if (!timeline.empty()) return Detail::timeline;
  return series.empty() ? Detail::none : Detail::series;
}

Described ReportFlags::described() const {
  return json.empty() && timeline.empty() && !all_launches ? Described::shown : Described::all;
}

void ReportFlags::write_files(const Report& report) const {
  if (!json.empty()) {
    OutputFile file(json);
    write_report_json(report, [&file](std::string_view piece) { file.write(piece); });
    file.commit();
  }
  if (!html.empty()) write_file(html, report_page(report));
  if (!timeline.empty()) write_file(timeline, report_timeline(report));
  if (series.empty()) return;
  const MetricSeries rows = series_of(report);
  write_file(series, series_csv(rows));
  const auto longest = std::ranges::max_element(rows.rows, {}, &MetricSeries::Row::cycles);
  if (interval && longest != rows.rows.end() && static_cast<u64>(longest->cycles) != *interval)
    warn(fmt::format("--interval {} gives too many rows, so each has {} cycles", *interval, longest->cycles));
}

void ReportFlags::print(const Report& report, std::FILE* stream) const {
  if (quiet || (stream == stdout && uses_stdout())) return;
  std::fputs(render_report(report, Style::of(stream), all_launches).c_str(), stream);
}

void WhatIfFlag::declare(Flags& flags) {
  flags.toggle("--what-if", is_on, "Run again with each finding's cause removed, and rank them by the gain");
}

void WhatIfFlag::check(const SimOptions& options) const {
  if (is_on && options.mode == Mode::functional)
    throw InputError("--what-if compares times, and --mode functional has none");
  if (is_on && options.max_instructions) {
    throw InputError("--what-if compares whole launches, which --max-instructions cuts short",
                     "for a quicker answer, use --mode estimate");
  }
}

}  // namespace warpsim
