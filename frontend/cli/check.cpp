#include <fmt/core.h>

#include <set>

#include "frontend/cli/command.h"
#include "frontend/cli/console.h"
#include "frontend/cli/shared_flags.h"
#include "frontend/workload/workload.h"
#include "isa/lower/listing.h"
#include "isa/lower/lower.h"
#include "isa/syntax/parser.h"
#include "support/text.h"

namespace warpsim {
namespace {

std::string resources_of(const Program& program) {
  std::vector<std::string> parts{plural(program.registers, "register")};
  for (const auto& [bytes, what] : {std::pair(program.static_shared_bytes, "shared"),
                                    {program.functions[0].local_bytes, "local"},
                                    {program.spill_bytes, "spilled"}}) {
    if (bytes != 0) parts.push_back(fmt::format("{} B {}", count_text(bytes), what));
  }
  const ptx::Function& kernel = *program.kernel;
  if (kernel.required_threads) parts.push_back("block of " + extents_text(*kernel.required_threads));
  if (kernel.max_threads) parts.push_back(fmt::format("at most {} threads", kernel.max_threads->volume()));
  if (kernel.required_cluster) parts.push_back("cluster of " + extents_text(*kernel.required_cluster));
  return join(parts, ", ");
}

class CheckCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.positionals("FILE", paths_, "PTX or CUDA files, or workloads");
    flags.toggle("--machine-code", lists_, "Print the instructions that ptxas is expected to make, which are timed");
    workload_flags_.declare(flags);
    gpu_.declare(flags);
    flags.examples("  warpsim check kernels.ptx\n  warpsim check --gpu v100 *.cu");
  }

  int run() override {
    const Config config = gpu_.config();
    ModuleCache modules(workload_flags_.nvcc_flags);
    for (const std::string& path : paths_) {
      try {
        if (is_yaml_path(path)) {
          const Workload workload = read_workload(read_yaml_file(path), workload_flags_.options(config, {}), modules);
          for (const auto& module : workload.modules) check_module(module, config.target());
        } else {
          check_module(modules.load(path, config.compute_capability), config.target());
        }
      } catch (const InputError& error) {
        complain(error);
      }
    }
    return complaints_.empty() ? kDone : kBadInput;
  }

 private:
  // A function that several kernels call is reported once.
  void complain(const InputError& error) {
    if (complaints_.insert(error.what()).second) print_message(error.what());
  }

  void check_module(const std::shared_ptr<const ptx::Module>& module, const Target& target) {
    const Style style = Style::of(stdout);
    std::string text;
    std::vector<InputError> problems = ptx::find_syntax_errors(*module);
    u64 kernels = 0;
    for (u32 index = 0; index < module->functions.size(); ++index) {
      const ptx::Function& kernel = module->functions[index];
      if (!kernel.is_kernel || !kernel.is_defined) continue;
      ++kernels;
      const std::string name = readable_name(kernel.name);
      std::vector<InputError> found = find_unsupported(*module, index, target);
      std::string facts, code;
      try {
        if (found.empty()) {
          const auto program = lower(module, index, target);
          facts = resources_of(*program);
          if (lists_) code = listing(*program);
        }
      } catch (const InputError& error) {
        found.push_back(error);
      }
      if (!found.empty()) facts = style.red("cannot run: " + plural(found.size(), "problem"));
      text += fmt::format("  {}{}\n    {}{}\n", style.bold(name), signature_of(kernel), facts,
                          name == kernel.name ? "" : style.dim("; in the PTX, " + kernel.name));
      text += code;
      problems.insert(problems.end(), found.begin(), found.end());
    }
    fmt::print("{}: PTX {}.{} for sm_{}{}, {}\n{}", style.bold(printable(module->source.name)), module->version / 10,
               module->version % 10, module->target, module->target_suffix, plural(kernels, "kernel"), text);
    for (const InputError& problem : problems) complain(problem);
  }

  std::vector<std::string> paths_;
  bool lists_ = false;
  WorkloadFlags workload_flags_;
  GpuFlags gpu_;
  std::set<std::string> complaints_;
};

const RegisterCommand<CheckCommand> kCheck("check", "List a file's kernels and resources, and all that cannot run");

}  // namespace
}  // namespace warpsim
