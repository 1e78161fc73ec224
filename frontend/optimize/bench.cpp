#include "frontend/optimize/bench.h"

#include <algorithm>

#include "frontend/replay/ptx_remarks.h"
#include "isa/syntax/readable_name.h"

namespace warpsim {
namespace {

// With the functions that it calls directly, but for libdevice's.
std::set<u32> functions_reached(const ptx::Module& module, u32 kernel) {
  std::set<u32> reached;
  for (std::vector<u32> work{kernel}; !work.empty();) {
    const u32 index = work.back();
    work.pop_back();
    if (!reached.insert(index).second) continue;
    for (const ptx::Instruction& instruction : module.definition(index).body) {
      for (const ptx::Operand& operand : instruction.operands) {
        if (operand.kind != ptx::Operand::Kind::function) continue;
        const ptx::Function& callee = module.functions[operand.index];
        if (callee.is_defined && !callee.is_kernel && !is_libdevice(callee)) work.push_back(operand.index);
      }
    }
  }
  return reached;
}

// Many instructions are folded into others and have no count, so each takes the greatest in its block.
void spread_counts(const ptx::Definition& function, LineCounts& counts) {
  const Flow flow(function);
  for (const Flow::Block& block : flow.blocks()) {
    u64 most = 0;
    for (const ptx::Instruction& instruction : flow.code_of(block))
      most = std::max(most, counts[instruction.where.line]);
    for (const ptx::Instruction& instruction : flow.code_of(block)) counts[instruction.where.line] = most;
  }
}

u64 key_of_code(const Code& code) {
  u64 key = 0;
  for (const auto& [index, module] : code.modules) key = key * 1'000'003 + code_key(module->source.text);
  return key;
}

}  // namespace

TrialBench::TrialBench(OptimizerSubject& subject, const Config& config, std::optional<double> tolerance)
    : subject_(subject), tolerance_(tolerance) {
  find_groups(config);
  const Measurement& whole = measure(subject.original(), Effort::whole);
  constexpr double kLeastShare = 0.01;
  for (const KernelGroup& group : groups_) {
    if (!group.functions.empty() && whole.group_ns.at(&group) >= kLeastShare * whole.ns) worthwhile_.push_back(&group);
  }
  std::ranges::stable_sort(worthwhile_, std::greater{},
                           [&](const KernelGroup* group) { return whole.group_ns.at(group); });
  choose_sample();
  check_that_it_repeats();
}

void TrialBench::find_groups(const Config& config) {
  std::map<std::pair<u64, std::string>, std::vector<const LaunchNote*>> kernels;
  for (const LaunchNote& launch : subject_.first_run().launches) {
    if (launch.is_stand_in || !subject_.original().modules.contains(launch.module)) continue;
    kernels[{launch.module, launch.kernel}].push_back(&launch);
    LineCounts& counts = line_counts_[launch.module];
    for (const auto& [line, count] : launch.line_counts) counts[line] += count;
  }
  for (const auto& [kernel, launches] : kernels) {
    const ptx::Module& module = *subject_.original().modules.at(kernel.first);
    const u32 entry = *module.kernel_named(kernel.second);
    const std::string name = readable_name(kernel.second);
    KernelGroup& group = groups_.emplace_back(KernelGroup{kernel.first, name.substr(0, name.find('(', 1))});
    for (const u32 index : functions_reached(module, entry))
      group.functions[index] = {&config, &line_counts_[kernel.first]};
    group.functions[entry].launches = launches;
    for (const auto& [index, facts] : group.functions)
      spread_counts(module.definition(index), line_counts_[kernel.first]);
    for (KernelGroup& other : groups_) {
      const auto is_shared = [&](const auto& function) { return group.functions.contains(function.first); };
      if (&other == &group || other.module != group.module || std::ranges::none_of(other.functions, is_shared))
        continue;
      group.name = other.name + ", " + group.name;
      group.functions.merge(std::exchange(other.functions, {}));
      for (auto& [member, its_group] : group_of_) its_group = its_group == &other ? &group : its_group;
    }
    group_of_[kernel] = &group;
  }
}

// A kernel's launches are put in order of length and cut into parts of equal time, and the middle of each is taken.
void TrialBench::choose_sample() {
  constexpr u32 kParts = 3;
  for (const KernelGroup* group : worthwhile_) {
    for (const auto& [index, facts] : group->functions) {
      std::vector<const LaunchNote*> launches = facts.launches;
      std::ranges::stable_sort(launches, {}, &LaunchNote::ns);
      double total = 0, so_far = 0;
      for (const LaunchNote* launch : launches) total += launch->ns;
      u32 part = 0;
      for (const LaunchNote* launch : launches) {
        if (launches.size() <= kParts) sample_[launch->key] = launch->ns;
        so_far += launch->ns;
        for (; launches.size() > kParts && part < kParts && so_far >= (part + 0.5) * total / kParts; ++part)
          sample_[launch->key] += total / kParts;
      }
    }
  }
}

void TrialBench::check_that_it_repeats() {
  if (all_within_tolerance(compare_outputs(subject_.first_run(), baseline(Effort::values), tolerance_))) return;
  // Outputs may depend on timing, through a race or a float atomic.
  ++runs_;
  const SubjectRun again = subject_.run(subject_.original(), {});
  const std::vector<OutputChange> changes = compare_outputs(subject_.first_run(), again, tolerance_);
  if (again.failure.empty() && all_within_tolerance(changes)) return;
  const auto differing = std::ranges::find(changes, false, &OutputChange::within_tolerance);
  throw InputError(fmt::format("two runs with no rewrite differ: {}",
                               again.failure.empty() ? "in " + differing->name : again.failure),
                   "a rewrite is judged by running again, so the inputs must be the same each time; fix the seed");
}

TimedLaunches TrialBench::timed_for(Effort effort) const {
  if (effort == Effort::whole) return {};
  std::set<LaunchKey> timed;
  for (const auto& [key, ns] : sample_) {
    if (effort == Effort::sample) timed.insert(key);
  }
  return timed;
}

const SubjectRun& TrialBench::baseline(Effort effort) {
  if (effort == Effort::whole) return subject_.first_run();
  if (!baselines_.contains(effort)) {
    ++runs_;
    baselines_[effort] = subject_.run(subject_.original(), timed_for(effort));
  }
  return baselines_[effort];
}

const Measurement& TrialBench::measure(const Code& code, Effort effort) {
  if (effort == Effort::sample && sample_.size() == subject_.first_run().launches.size()) effort = Effort::whole;
  const std::pair key(key_of_code(code), effort);
  if (const auto known = measured_.find(key); known != measured_.end()) return known->second;
  if (code.modules == subject_.original().modules) return measured_[key] = judge(baseline(effort), effort);
  ++runs_;
  return measured_[key] = judge(subject_.run(code, timed_for(effort)), effort);
}

Measurement TrialBench::judge(const SubjectRun& run, Effort effort) {
  const SubjectRun& before = baseline(effort);
  if (!run.failure.empty() || !before.failure.empty()) return {run.failure.empty() ? before.failure : run.failure};
  if (std::ranges::any_of(run.launches, &LaunchNote::was_cut_short))
    return {"a kernel runs ten times as long as it did"};
  if (run.launches.size() != before.launches.size()) return {"the program makes fewer launches than it did"};
  Measurement result{.outputs = compare_outputs(before, run, tolerance_)};
  const auto add = [&](const LaunchNote& launch, double ns) {
    result.ns += ns;
    if (const auto group = group_of_.find({launch.module, launch.kernel}); group != group_of_.end())
      result.group_ns[group->second] += ns;
  };
  for (const KernelGroup& group : groups_) result.group_ns[&group] = 0;
  for (const LaunchNote& launch : (effort == Effort::whole ? run : subject_.first_run()).launches)
    add(launch, launch.ns);
  if (effort != Effort::sample) return result;
  // The caches start otherwise after launches that were not timed, so only the ratio to a like run counts.
  std::map<LaunchKey, double> before_ns;
  for (const LaunchNote& launch : before.launches) before_ns[launch.key] = launch.ns;
  for (const LaunchNote& launch : run.launches) {
    if (sample_.contains(launch.key)) add(launch, sample_[launch.key] * (launch.ns / before_ns[launch.key] - 1));
  }
  return result;
}

}  // namespace warpsim
