#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "frontend/cli/command.h"
#include "frontend/cli/console.h"
#include "frontend/cli/shared_flags.h"
#include "frontend/sweep/program_inputs.h"
#include "frontend/sweep/runner.h"
#include "frontend/sweep/sweep_report.h"
#include "sim/config/plugins.h"
#include "support/process.h"
#include "support/text_file.h"

namespace warpsim {
namespace {

struct Shard {
  u64 index = 0;
  u64 count = 1;
};

Shard parse_shard(const std::string& text) {
  const size_t slash = text.find('/');
  if (slash == std::string::npos) throw InputError(fmt::format("--shard {}: expected I/N, as in 1/4", text));
  const u64 count = flag_value("--shard", text.substr(slash + 1)).whole(1, kMaxSweepRuns);
  return {flag_value("--shard", text.substr(0, slash)).whole(0, count), count};
}

// A sweep file's simulation options, where the command line gave none.
void take_options(const Yaml& file, SimulationFlags& flags) {
  const auto take_name = [&](const char* key, std::string& name, const std::vector<std::string>& names) {
    if (const auto node = file.find(key); node && name.empty()) name = names[node->choice(names, key)];
  };
  take_name("mode", flags.mode, {kModeNames.begin(), kModeNames.end()});
  take_name("stray_reads", flags.stray_reads, {"fault", "warn"});
  for (const auto& [key, toggle] :
       {std::pair("cold_caches", &flags.cold_caches), {"sanitize", &flags.sanitize}, {"sustained", &flags.sustained}}) {
    if (const auto node = file.find(key)) *toggle |= node->boolean();
  }
  if (const auto plugins = file.find("plugins")) {
    for (const Yaml& plugin : plugins->one_or_more())
      flags.plugins.push_back(plugin.locating([&] { return load_plugin(path_beside(file.file(), plugin.text())); }));
  }
  for (const auto& [key, number, least, most] : {std::tuple("seed", &flags.seed, 0, ~u64{0}),
                                                 {"max_instructions", &flags.max_instructions, 1, ~u64{0}},
                                                 {"max_cycles", &flags.max_cycles, 1, kNever},
                                                 {"registers", &flags.registers, 1, 255}}) {
    if (const auto node = file.find(key); node && !*number) *number = node->whole(least, most);
  }
}

// Failed runs are results too, so the sweep itself fails only if none succeeded.
int report_failures(const SweepResults& results) {
  const auto is_unchecked = [](const RunResult& run) {
    return run.outcome.status == "ok" && !run.outcome.message.empty();
  };
  if (const auto first = std::ranges::find_if(results.runs, is_unchecked); first != results.runs.end()) {
    warn(fmt::format("in {}, {}", plural(std::ranges::count_if(results.runs, is_unchecked), "run"),
                     first->outcome.message));
  }
  const auto failed = [](const RunResult& run) { return run.outcome.status != "ok"; };
  const auto count = static_cast<size_t>(std::ranges::count_if(results.runs, failed));
  if (count == 0) return kDone;
  const auto first = std::ranges::find_if(results.runs, failed);
  const size_t index = first - results.runs.begin(), subjects = results.subjects.size();
  warn(fmt::format("{} of {} failed. The first is {} at {}:\n{}", count, plural(results.runs.size(), "run"),
                   results.subjects[index % subjects], results.space.describe(results.space.points[index / subjects]),
                   first->outcome.message));
  if (count < results.runs.size()) return kDone;
  return first->outcome.status == "fault"      ? kKernelFaulted
         : first->outcome.status == "mismatch" ? kCheckFailed
                                               : kBadInput;
}

class SweepCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.positionals("FILE", paths_, "Workloads, folders of them, or a sweep file", false);
    flags.program(request_.program);
    declare_space(flags);
    workload_flags_.declare(flags);
    flags.repeated("--input", request_.inputs, "FILE",
                   "A file or folder whose change should make results stale; repeatable");
    simulation_.declare(flags);
    simulation_.gpu = simulation_.mode = simulation_.stray_reads = "";  // so that a sweep file may set them
    declare_running(flags);
    flags.group("Results");
    flags.text("--out", out_, "DIR", "Where results go, and are found again; default 'sweep'");
    flags.choice(
        "--time", time_, {"kernels", "total"},
        "What speed-ups compare: kernels, or total, with transfers;\nby default total if a pcie or host key is varied");
    flags.text("--json", json_, "FILE", "Also write results.json here");
    flags.text("--html", html_, "FILE", "Also write results.html here");
    flags.examples(R"(  warpsim sweep gemm.yaml add.yaml --vary l2.size=12.5MiB,25MiB,50MiB --out l2
  warpsim sweep add.yaml --vary dram.clock_mhz=1000..3000:500 --vary params.n=1024..1048576:x4
  warpsim sweep gemm.yaml --one-at-a-time
  warpsim sweep --vary sm.scheduler=gto,lrr -- ./app input.bin
  warpsim sweep study.yaml --slurm --sbatch=--partition=batch --sbatch=--time=30)");
  }

  int run() override {
    if (!batch_path_.empty()) return run_task();
    if (!slurm_ && (slurm_options_.detach || tasks_ || !slurm_options_.sbatch_options.empty())) {
      throw InputError("--detach, --tasks and --sbatch go with --slurm");
    }
    if (slurm_ && shard_) throw InputError("--slurm makes its own shards, so it cannot go with --shard");
    complete_request();
    SweepPlan plan = plan_sweep(request_, executable_path(), out_);
    check_files(plan);
    const OutcomeStore store(plan.batch.out_folder);
    Batch batch = plan.batch;
    if (shard_) batch.jobs = shard_of(batch.jobs, shard_->index, shard_->count);
    if (!dry_run_ && !slurm_options_.detach) store.forget_errors(batch.jobs);
    // Those of other shards go too, or this shard could end by merging them.
    const std::vector<Job> stale = stale_jobs(dry_run_ ? batch : plan.batch);
    for (const Job& job : stale) {
      if (!dry_run_) store.forget(job);
    }
    const size_t wanted = batch.jobs.size();
    batch.jobs = store.missing(batch.jobs);
    const size_t to_do = batch.jobs.size() + (dry_run_ ? stale.size() : 0);
    fmt::print(stderr, "{}: {} done before, {} to do\n", plural(wanted, "run"), wanted - to_do, to_do);
    if (dry_run_) return kDone;
    for (const auto& [path, text] : plan.config_copies) write_file(path, text);
    execute(batch);
    if (const size_t left = store.missing(plan.batch.jobs).size(); left != 0) {
      fmt::print(stderr, "{} still to come; the same command merges the results once they are in\n",
                 plural(left, "run"));
      return kDone;
    }
    return write_results(
        collect_results(std::move(plan), time_.empty() ? std::nullopt : std::optional(time_ == "total")));
  }

 private:
  void declare_space(Flags& flags) {
    flags.group("The design space");
    flags.option("--vary", "KEY=A,B,C",
                 "An axis: a config key, gpu or params.NAME; repeatable. A value\n"
                 "may be a range: 1..8, 0..64:16 or 1MiB..64MiB:x2",
                 [this](const std::string& text) { request_.variations.push_back(parse_variation("--vary", text)); });
    flags.option("--together", "KEY,KEY", "These axes move in step instead of crossing; repeatable",
                 [this](const std::string& text) {
                   request_.together.push_back(parse_yaml_argument('[' + text + ']', "--together " + text));
                 });
    flags.toggle("--one-at-a-time", request_.one_at_a_time,
                 "Vary each axis alone, and rank them; with no --vary, halve\nand double every key of the GPU");
    flags.whole("--sample", request_.sample, "Run only N points, chosen at random", 1);
    flags.whole("--sample-seed", request_.sample_seed, "The seed of that choice; default 0");
    flags.option("--baseline", "KEY=VALUE", "The value to compare with; default the GPU's own, or the first",
                 [this](const std::string& text) { request_.baseline.push_back(parse_variation("--baseline", text)); });
    flags.toggle("--skip-invalid", request_.skip_invalid, "Give an invalid point a row, instead of refusing the sweep");
  }

  void declare_running(Flags& flags) {
    flags.group("Running");
    flags.toggle("--dry-run", dry_run_, "Validate every point and count what is missing, but run nothing");
    flags.option("--memory", "SIZE", "What the runs may use at once; default 3/4 of the host's",
                 [this](const std::string& text) { memory_bytes_ = flag_value("--memory", text).size(); });
    flags.option("--shard", "I/N", "Run one of N parts, numbered from 0 or from 1; the last to end merges",
                 [this](const std::string& text) { shard_ = parse_shard(text); });
    flags.toggle("--slurm", slurm_, "Submit the runs as a Slurm job array, and wait");
    flags.repeated("--sbatch", slurm_options_.sbatch_options, "OPTION", "Pass an option to sbatch; repeatable");
    flags.whole("--tasks", tasks_, "The most tasks in the array; default 1000, or the cluster's limit", 1);
    flags.toggle("--detach", slurm_options_.detach, "Submit and return; the same command merges later");
    flags.text("--batch", batch_path_, "FILE", "What a Slurm task runs: a shard of the runs that --slurm listed");
  }

  void complete_request() {
    std::optional<Yaml> sweep_file;
    for (const std::string& path : paths_) {
      const auto root = std::filesystem::is_directory(path) ? std::nullopt : std::optional(read_yaml_file(path));
      if (!root || !is_sweep_file(*root)) {
        request_.workloads.push_back(path);
      } else if (std::exchange(sweep_file, root)) {
        throw InputError("a sweep takes only one sweep file");
      }
    }
    request_.gpu = simulation_.gpu;
    request_.overrides = simulation_.overrides;
    request_.params = workload_flags_.params;
    request_.nvcc_flags = workload_flags_.nvcc_flags;
    if (sweep_file) {
      add_sweep_file(*sweep_file, request_);
      take_options(*sweep_file, simulation_);
    }
    const SimulationFlags usual;
    if (request_.gpu.empty()) request_.gpu = usual.gpu;
    if (simulation_.mode.empty()) simulation_.mode = usual.mode;
    if (simulation_.stray_reads.empty()) simulation_.stray_reads = usual.stray_reads;
    simulation_.options();  // which refuses those that do not go together
    std::ranges::copy(simulation_.plugins, std::back_inserter(request_.inputs));
    request_.simulation_flags = simulation_.arguments();
    request_.registers = simulation_.registers;
  }

  void check_files(const SweepPlan& plan) const {
    CommandFiles files;
    for (const std::string& path : paths_) files.reads(path);
    for (const std::string& path : plan.input_files) files.reads(path);
    files.runs_program(request_.program);
    files.writes("--out", out_ + "/results.csv", {".csv"});
    // A copy may be asked for in the very place where the original goes.
    const auto with_copy = [&](const std::string& name, const char* flag, const std::string& copy,
                               OutputFormat format) {
      files.writes("--out", out_ + name, format);
      if (resolved_path(copy) != resolved_path(out_ + name)) files.writes(flag, copy, format);
    };
    with_copy("/results.json", "--json", json_, {".json", "sweep"});
    with_copy("/results.html", "--html", html_, {".html"});
    files.writes_under("--out", out_ + "/points/");
    if (slurm_) files.writes_under("--out", out_ + "/slurm/");
    files.check();
  }

  void execute(const Batch& batch) {
    if (batch.jobs.empty()) return;
    const Stopwatch watch;
    ProgressLine line;
    const SweepProgress progress = [&](u64 done) {
      if (line.due()) line.show("sweep", done, batch.jobs.size(), "runs", watch.seconds());
    };
    if (!slurm_) {
      const auto cores = static_cast<u32>(simulation_.jobs.value_or(0));
      return run_locally(batch,
                         {cores != 0 ? cores : usable_cores(), memory_bytes_.value_or(usable_memory_bytes() / 4 * 3)},
                         progress);
    }
    slurm_options_.most_tasks = tasks_.value_or(slurm_options_.most_tasks);
    slurm_options_.on_message = print_message;
    run_on_slurm(batch, slurm_options_, progress);
  }

  int run_task() {
    Batch batch = read_batch(batch_path_);
    std::filesystem::current_path(batch.working_folder);
    const Shard shard = shard_.value_or(Shard{});
    batch.jobs = OutcomeStore(batch.out_folder).missing(shard_of(batch.jobs, shard.index, shard.count));
    execute(batch);
    return kDone;
  }

  int write_results(const SweepResults& results) const {
    const auto write = [&](const std::string& path, void (*writer)(const SweepResults&, OutputFile&)) {
      if (path.empty()) return;
      OutputFile file(path);
      writer(results, file);
      file.commit();
    };
    write(out_ + "/results.csv", write_sweep_csv);
    for (const std::string& path : {out_ + "/results.json", json_}) write(path, write_sweep_json);
    for (const std::string& path : {out_ + "/results.html", html_}) {
      write(path, [](const SweepResults& all, OutputFile& file) { file.write(sweep_page(all)); });
    }
    if (!is_standard_stream(json_) && !is_standard_stream(html_)) {
      fmt::print("{}\nWrote results.csv, results.json and results.html in {}\n",
                 render_sweep(results, Style::of(stdout)), printable(out_));
    }
    return report_failures(results);
  }

  std::vector<std::string> paths_;
  SweepRequest request_;
  WorkloadFlags workload_flags_;
  SimulationFlags simulation_;
  std::string out_ = "sweep";
  std::string time_;
  std::string json_;
  std::string html_;
  std::string batch_path_;
  std::optional<u64> memory_bytes_;
  std::optional<Shard> shard_;
  std::optional<u64> tasks_;
  SlurmOptions slurm_options_;
  bool slurm_ = false;
  bool dry_run_ = false;
};

const RegisterCommand<SweepCommand> kSweep("sweep",
                                           "Simulate each point of a design space, here or on a Slurm cluster");

}  // namespace
}  // namespace warpsim
