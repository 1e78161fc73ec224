#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "frontend/cli/command.h"
#include "frontend/cli/console.h"
#include "frontend/cli/shared_flags.h"
#include "frontend/optimize/optimizer_report.h"
#include "frontend/replay/ptx_remarks.h"
#include "support/output_file.h"
#include "support/process.h"
#include "support/text_file.h"

namespace warpsim {
namespace {

class OptimizeCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.positional("WORKLOAD", path_, "A workload (.yaml); or name a program after --", false);
    flags.program(command_);
    flags.real("--tolerance", request_.tolerance, "R",
               "Let each output change by R times its largest magnitude;\n"
               "the default is the workload's own tolerance, and 0 for a program");
    std::string names;
    for (const Rewrite& rewrite : all_rewrites()) names += fmt::format("\n{}: {}", rewrite.name, rewrite.summary);
    flags.repeated("--rewrite", rewrites_, "NAME", "Try only this; repeatable" + names);
    workload_flags_.declare(flags);
    simulation_.declare(flags);
    flags.group("Results");
    flags.text("--out", folder_, "DIR", "Write the fastest PTX in DIR/best; for a workload, each rewrite's too");
    flags.text("--json", json_, "FILE", "Write the results as JSON; - is stdout");
    flags.toggle("-q,--quiet", quiet_, "Print no results");
    flags.examples(R"(  warpsim optimize spring.yaml --out faster
  warpsim optimize spring.yaml --gpu rtx3090 --rewrite demote_f64 --out faster
  warpsim optimize --tolerance 1e-3 --out faster -- ./app input.txt
  warpsim exec --ptx faster/best -- ./app input.txt)");
  }

  int run() override {
    const Config config = simulation_.config();
    check_flags(simulation_.options());
    try {
      return command_.empty() ? optimize_workload(config) : optimize_program(config);
    } catch (const ProgramFailure& failure) {
      print_message(failure.what());
      return failure.status == kKernelFaulted ? kKernelFaulted : kBadInput;
    }
  }

 private:
  int optimize_workload(const Config& config) {
    ModuleCache modules(workload_flags_.nvcc_flags);
    const Yaml root = read_yaml_file(path_);
    const Workload workload = read_workload(root, workload_flags_.options(config, simulation_), modules);
    for (u64 index = 0; index < workload.modules.size(); ++index)
      name_module(index, workload.modules[index]->source.name);
    CommandFiles files;
    files.reads_workload(root);
    check_files(files);
    ProgressLine progress;
    SimOptions options = simulation_.options();
    options.on_progress = progress.for_launches();
    request_.tries_each_alone = true;
    report(optimize(*workload_subject(workload, config, options), config, request_), config);
    return kDone;
  }

  int optimize_program(const Config& config) {
    CommandFiles files;
    files.runs_program(command_);
    if (!folder_.empty()) files.writes_under("--out", folder_ + "/best/");
    check_files(files);
    ProgramRequest program{command_, simulation_.arguments(), workload_flags_.nvcc_flags};
    if (simulation_.jobs) program.exec_flags.push_back(fmt::format("--jobs={}", *simulation_.jobs));
    ProgressLine progress;
    const Stopwatch watch;
    request_.on_progress = [&](const Rewrite& rewrite) {
      if (progress.due())
        progress.show(rewrite.name, &rewrite - all_rewrites().data(), all_rewrites().size(), "rewrites",
                      watch.seconds());
    };
    const auto subject = program_subject(std::move(program), config);
    if (subject->first_run().outputs.empty())
      throw InputError("the program reads nothing back from the GPU, so no rewrite could be judged");
    for (const auto& [key, module] : subject->original().modules)
      name_module(key, module->source.name.substr(0, module->source.name.find(" (PTX)")) + ".ptx");
    const OptimizerResult result = optimize(*subject, config, request_);
    // The files that the program writes must not be left as some trial made them.
    subject->run(subject->original(), std::set<LaunchKey>{});
    remove_earlier_ptx();
    report(result, config);
    if (is_shown() && !folder_.empty() && !result.changes.empty()) explain_running();
    return kDone;
  }

  void check_flags(const SimOptions& options) {
    if (path_.empty() == command_.empty()) {
      throw InputError(
          path_.empty() ? "there is nothing to optimize" : "optimize takes a workload or a program, not both",
          "name a workload, or a program after --: warpsim optimize --out DIR -- ./app");
    }
    if (!command_.empty() && !workload_flags_.params.empty())
      throw InputError("--param is for a workload, not a program");
    if (options.mode == Mode::functional || options.mode == Mode::estimate || options.max_instructions) {
      throw InputError("optimize needs both the time and the outputs of whole launches",
                       "use --mode timing or --mode sampled, without --max-instructions");
    }
    if (request_.tolerance && !(*request_.tolerance >= 0 && std::isfinite(*request_.tolerance)))
      throw InputError(fmt::format("--tolerance must be 0 or more, not {}", *request_.tolerance));
    std::vector<std::string> known;
    for (const Rewrite& rewrite : all_rewrites()) {
      known.emplace_back(rewrite.name);
      if (rewrites_.empty() || std::ranges::count(rewrites_, rewrite.name) != 0) request_.rewrites.push_back(&rewrite);
    }
    for (const std::string& name : rewrites_) {
      if (std::ranges::count(known, name) != 0) continue;
      throw InputError(fmt::format("there is no rewrite '{}'; there are {}", name, join(known, ", ")),
                       did_you_mean(name, known));
    }
  }

  // Modules from different folders, or from one program, may have one name.
  void name_module(u64 key, const std::string& name) {
    std::string stem = std::filesystem::path(name).stem();
    while (std::ranges::any_of(module_stems_, [&](const auto& other) { return other.second == stem; }))
      stem += fmt::format(".{}", module_stems_.size());
    module_stems_[key] = stem;
  }

  std::string ptx_path(std::string_view trial, u64 module) const {
    return fmt::format("{}/{}/{}.ptx", folder_, trial, module_stems_.at(module));
  }

  void check_files(CommandFiles& files) const {
    files.reads_config(simulation_.gpu);
    files.writes("--json", json_, {".json", "optimization"});
    std::vector<std::string_view> trials{"best"};
    if (request_.rewrites.size() > 1) trials.emplace_back("combined");
    for (const Rewrite* rewrite : request_.rewrites) trials.push_back(rewrite->name);
    for (const auto& [module, stem] : module_stems_) {
      for (const std::string_view trial : trials)
        files.writes("--out", folder_.empty() ? "" : ptx_path(trial, module), {".ptx"});
    }
    files.check();
  }

  // A program would run on whatever an earlier search had left for one of its modules.
  void remove_earlier_ptx() const {
    std::error_code ignored;
    for (const auto& entry : folder_.empty() ? std::filesystem::directory_iterator()
                                             : std::filesystem::directory_iterator(folder_ + "/best", ignored)) {
      if (entry.path().extension() == ".ptx" &&
          module_stems_.contains(PtxRemarks(read_file(entry.path(), kMaxTextFileBytes)).ptx_key))
        std::filesystem::remove(entry.path(), ignored);
    }
  }

  bool is_shown() const { return !quiet_ && !is_standard_stream(json_); }

  void report(const OptimizerResult& result, const Config& config) const {
    ProgressLine::clear_progress();
    WrittenPtx files;
    for (const Trial& trial : result.trials) {
      if (folder_.empty() || !trial.ran()) continue;
      for (const auto& [module, source] : trial.ptx)
        write_file(files[trial.rewrite].emplace_back(ptx_path(trial.rewrite, module)), source.text);
    }
    if (is_shown()) std::fputs(render_optimization(result, config, files, Style::of(stdout)).c_str(), stdout);
    if (!json_.empty()) write_file(json_, optimization_json(result, config, files, request_.tolerance));
  }

  void explain_running() const {
    std::vector<std::string> words(command_.size());
    std::ranges::transform(command_, words.begin(), shell_quoted);
    const std::string best = shell_quoted(folder_ + "/best"), program = printable(join(words, " "));
    fmt::print("\nTo run on it\n  warpsim exec --ptx {} -- {}\n", best, program);
    if (is_cuda_source(command_[0])) return;
    const auto library = std::filesystem::path(library_path()).parent_path() / "warpsim/libwarpsim_substitute.so";
    fmt::print("  {}={} LD_PRELOAD={} {}  # on a card\n", kPtxFolderVariable, best,
               shell_quoted(library.lexically_normal().string()), program);
  }

  std::string path_;
  std::vector<std::string> command_;
  std::string folder_;
  std::string json_;
  bool quiet_ = false;
  std::vector<std::string> rewrites_;
  OptimizerRequest request_;
  std::map<u64, std::string> module_stems_;  // by key
  WorkloadFlags workload_flags_;
  SimulationFlags simulation_;
};

const RegisterCommand<OptimizeCommand> kOptimize(
    "optimize", "Rewrite the PTX of a workload or a program, and report each change's gain and error");

}  // namespace
}  // namespace warpsim
