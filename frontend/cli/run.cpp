#include "frontend/workload/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "frontend/cli/command.h"
#include "frontend/cli/console.h"
#include "frontend/cli/log_flags.h"
#include "frontend/cli/output_checks.h"
#include "frontend/cli/shared_flags.h"
#include "frontend/device/repetition.h"
#include "frontend/device/simulated_device.h"
#include "frontend/diagnosis/what_if.h"
#include "frontend/results/report_sink.h"
#include "frontend/workload/bare_launch.h"
#include "frontend/workload/mismatch.h"
#include "sim/config/plugins.h"

namespace warpsim {
namespace {

// Shows what kernels print as each ends, and each warning once.
class LaunchMessages final : public LaunchSink {
 public:
  explicit LaunchMessages(std::FILE* printed_to) : printed_to_(printed_to) {}

  void on_launch_end(const LaunchActivity& launch) override {
    const LaunchResult& result = launch.result;
    any_cut_short |= result.partial;
    if (!result.printed.empty()) ProgressLine::clear_progress();
    std::fwrite(result.printed.data(), 1, result.printed.size(), printed_to_);
    for (const std::string& warning : result.warnings) {
      if (warned_.insert(warning).second) print_message(warning);
    }
  }

  bool any_cut_short = false;

 private:
  std::FILE* printed_to_;
  std::set<std::string> warned_;
};

// A race may end otherwise under other timing, even in a fault. The launches before it still count.
std::vector<LaunchReport> replay(const Workload& workload, Config config, SimOptions options, WhatIfChange& change) {
  change.apply_to_gpu(config, options);
  ReportSink results(config);
  Repeater repeater(config);
  const auto device =
      make_simulated_device(config, options, {options.sustained ? static_cast<LaunchSink*>(&repeater) : &results},
                            [&](Launch& launch) { change.apply_to_launch(config, launch); });
  try {
    WorkloadRun run(workload, *device, options.jobs);
    run.launch();
    if (options.sustained) repeater.repeat(*device, [&] { run.launch(); }, options, {&results});
  } catch (const KernelFault&) {
    warn(fmt::format("a kernel faulted in the what-if run for {}", change.name()));
  }
  return results.report(options, device->now_ns()).launches.to_vector();
}

class RunCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.positional("FILE", path_, "A workload (.yaml), or a kernel (.ptx or .cu) to launch with the flags below");
    flags.group("A launch with no workload file");
    flags.text("--kernel", bare_.kernel, "NAME", "The kernel, if the file has several");
    flags.text("--grid", bare_.grid, "X[,Y[,Z]]", "Blocks in the grid");
    flags.text("--block", bare_.block, "X[,Y[,Z]]", "Threads in a block");
    flags.text("--cluster", bare_.cluster, "X[,Y[,Z]]", "Blocks in a cluster");
    flags.text("--shared", bare_.shared, "BYTES", "Dynamic shared memory a block");
    flags.repeated("--arg", bare_.arguments, "VALUE",
                   "The next argument: 7, 2.5, f16=2, null, or a buffer such as\n"
                   "f32[1024], f32[64,32]=1, s32[99]=iota, f16[8]=uniform(-1,1)\n"
                   "or x.npy; y=f32[1024] names it for --save");
    workload_flags_.declare(flags);
    simulation_.declare(flags);
    logs_.declare(flags);
    report_flags_.declare(flags);
    report_flags_.declare_series(flags);
    what_if_.declare(flags);
    flags.text("--save", save_folder_, "DIR", "Write each output as DIR/NAME.npy");
    flags.examples(R"(  warpsim run gemm.yaml --cold-caches --json report.json
  warpsim run gemm.yaml --what-if --html report.html
  warpsim run gemm.yaml --set l2.size=25MiB --set sm.scheduler=lrr
  warpsim run add.ptx --grid 4096 --block 256 --arg 1048576 \
      --arg 'f32[1048576]=iota' --arg 'sum=f32[1048576]=1' --save out)");
  }

  int run() override {
    const Stopwatch watch;
    const Config config = simulation_.config();
    const Yaml root = read_root();
    ModuleCache modules(workload_flags_.nvcc_flags);
    const Workload workload = read_workload(root, workload_flags_.options(config, simulation_), modules);
    SimOptions options = simulation_.options();
    check_flags(workload, options);
    check_files(root, workload);
    std::FILE* const text_stream = report_flags_.uses_stdout() ? stderr : stdout;
    ProgressLine progress;
    options.on_progress = progress.for_launches();

    // Under --sustained, these watch only the last repetition.
    SimOptions watched = options;
    LaunchSinks watchers;
    logs_.attach(watched, text_stream);
    const PluginObservers plugins;
    plugins.attach(watched);
    Recorder recorder(report_flags_.detail());
    if (report_flags_.wants_series(options)) recorder.keep_series(config, report_flags_.interval);
    recorder.attach(watched, watchers);

    ReportSink results(config, described());
    LaunchMessages messages(text_stream);
    Repeater repeater(config);
    LaunchSinks sinks = options.sustained ? LaunchSinks{&repeater} : watchers;
    sinks.insert(sinks.begin(), {&results, &messages});
    const auto device = make_simulated_device(config, options.sustained ? options : watched, sinks);
    WorkloadRun run(workload, *device, options.jobs);
    std::optional<KernelFault> fault;
    try {
      run.launch();
    } catch (const KernelFault& thrown) {
      fault = thrown;
    }
    ProgressLine::clear_progress();

    const bool cut_short = messages.any_cut_short;
    if (cut_short && !fault && !save_folder_.empty())
      warn("--max-instructions cut a launch short, so the saved outputs are incomplete");
    const std::string incomplete = why_outputs_are_incomplete(options.mode, cut_short, fault.has_value());
    std::vector<OutputCheck> checks =
        collect_outputs(workload, run, !fault && options.mode != Mode::estimate, incomplete);

    Report report = options.sustained && !fault ? sustain(run, *device, repeater, watched, watchers)
                                                : results.report(options, device->now_ns());
    if (fault) report.sustained.reset();
    logs_.finish();
    plugins.finish();
    for (const auto& [name, value] : workload.params) report.params[name] = value.real;
    report.checks = std::move(checks);
    if (report_flags_.detail() != Detail::none) report.recordings.push_back({recorder.finish(config)});
    if (what_if_.is_on && !fault) {
      run.release();
      run_what_ifs(report, [&](WhatIfChange& change) { return replay(workload, config, options, change); });
      ProgressLine::clear_progress();
    }
    report.simulator.wall_seconds = watch.seconds();
    if (fault) {
      print_message(fault->what());
    } else {
      report_flags_.print(report, stdout);
    }
    report_flags_.write_files(report);
    return fault ? kKernelFaulted : announce_checks(report.checks);
  }

 private:
  Described described() const { return what_if_.is_on ? Described::all : report_flags_.described(); }

  // Repeats a workload that has run once, and reports on the last repetition.
  Report sustain(WorkloadRun& run, SimulatedDevice& device, Repeater& repeater, const SimOptions& watched,
                 LaunchSinks sinks) const try {
    ReportSink results(*device.config(), described());
    sinks.push_back(&results);
    const Repeater::Times times = repeater.repeat(device, [&] { run.launch(); }, watched, std::move(sinks));
    ProgressLine::clear_progress();
    Report report = results.report(watched, times.total_ns);
    report.sustained = sustained_figures(report.config, report.launch_energy, times.period_ns);
    return report;
  } catch (const KernelFault&) {
    ProgressLine::clear_progress();
    warn("the workload ran once, and faulted when --sustained repeated it on its own results");
    throw;
  }

  Yaml read_root() const {
    const bool is_module = lower_case(path_).ends_with(".ptx") || is_cuda_source(path_);
    const bool has_launch_flags =
        !(bare_.kernel + bare_.grid + bare_.block + bare_.cluster + bare_.shared).empty() || !bare_.arguments.empty();
    if (has_launch_flags && is_yaml_path(path_)) {
      throw InputError("--kernel, --grid, --block, --cluster, --shared and --arg go with a .ptx or .cu file",
                       "to change a workload's launch from the command line, give it params and use --param");
    }
    return is_module || has_launch_flags ? bare_workload(path_, bare_) : read_yaml_file(path_);
  }

  void check_flags(const Workload& workload, const SimOptions& options) const {
    what_if_.check(options);
    if (save_folder_.empty()) return;
    if (options.mode == Mode::estimate) {
      throw InputError("--mode estimate computes no outputs for --save", "--mode sampled computes them all");
    }
    if (workload.outputs.empty()) warn("there is nothing for --save: the workload names no outputs");
  }

  void check_files(const Yaml& root, const Workload& workload) const {
    CommandFiles files;
    files.reads_workload(root);
    files.reads_config(simulation_.gpu);
    for (const std::string& plugin : simulation_.plugins) files.reads(plugin);
    report_flags_.add_outputs(files);
    logs_.add_outputs(files);
    std::set<std::string> saved;
    for (const Output& output : workload.outputs) saved.insert(save_path(workload.buffers[output.buffer]));
    for (const std::string& path : saved) files.writes("--save", path, {".npy"});
    files.check();
  }

  // Empty without --save.
  std::string save_path(const Buffer& buffer) const {
    return save_folder_.empty() ? "" : fmt::format("{}/{}.npy", save_folder_, buffer.name);
  }

  // Copies back and saves the outputs if the run `has_values`, and judges them unless they are `incomplete`.
  std::vector<OutputCheck> collect_outputs(const Workload& workload, WorkloadRun& run, bool has_values,
                                           const std::string& incomplete) const {
    std::vector<OutputCheck> checks;
    for (const Output& output : workload.outputs) {
      const Buffer& buffer = workload.buffers[output.buffer];
      const std::span<const u8> elements = has_values ? run.read(output.buffer) : std::span<const u8>{};
      if (has_values && !save_folder_.empty()) write_npy(save_path(buffer), buffer.type, buffer.shape, elements);
      if (!output.expected) continue;
      checks.push_back({buffer.name, incomplete.empty() ? find_mismatch(workload, output, elements) : "", incomplete});
    }
    return checks;
  }

  std::string path_;
  std::string save_folder_;
  BareLaunch bare_;
  WorkloadFlags workload_flags_;
  SimulationFlags simulation_;
  LogFlags logs_;
  ReportFlags report_flags_;
  WhatIfFlag what_if_;
};

const RegisterCommand<RunCommand> kRun("run", "Simulate a workload or one kernel, and report where the time went");

}  // namespace
}  // namespace warpsim
