#include "frontend/diagnosis/profile.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontend/diagnosis/roofline.h"

namespace warpsim {
namespace {

u64 key_of(Location where) { return u64{where.line} << 32U | where.column; }

Role role_as_written(const ptx::Instruction& instruction) {
  using enum ptx::Opcode;
  const ptx::Mnemonic& name = instruction.mnemonic;
  if (name.is(cvt) && name.has(ptx::Type::f64) && name.has(ptx::Type::f32)) return Role::double_conversion;
  if (!name.is_any({div, rem, rcp, sqrt}) || name.has_any({ptx::Modifier::approx, ptx::Modifier::full}))
    return Role::other;
  const bool by_constant = instruction.operands.back().kind == ptx::Operand::Kind::integer;
  return by_constant ? Role::other : Role::division;
}

Role role_of_access(const Op& op) {
  if (op.action == Action::spill || op.action == Action::fill) return Role::local_access;
  if (op.action == Action::atomic) return Role::atomic;
  if (op.action == Action::load_matrix || op.action == Action::store_matrix) return Role::shared_access;
  const bool is_plain = op.action == Action::load || op.action == Action::store;
  if (!is_plain && op.action != Action::load_fragment && op.action != Action::store_fragment) return Role::other;
  switch (op.access.space) {
    case ptx::Space::local: return Role::local_access;
    case ptx::Space::shared: return Role::shared_access;
    case ptx::Space::global:
    case ptx::Space::generic: return Role::global_access;
    default: return Role::other;
  }
}

const std::string& pipe_of(const Config& config, const MachineInstruction& instruction) {
  return config.timing_of(instruction.op_class).pipe;
}

std::string busiest_pipe(const Config& config, const LaunchResult& result) {
  std::array<u64, kOpClasses> executed{};
  for (size_t pc = 0; pc < result.instructions.size(); ++pc) {
    executed[static_cast<size_t>(result.launch.program->machine[pc].op_class)] += result.instructions[pc].executed;
  }
  std::map<std::string, u64> busy;
  for (size_t i = 0; i < kOpClasses; ++i) busy[config.ops[i].pipe] += executed[i] * config.ops[i].interval;
  return std::ranges::max_element(busy, {}, &std::pair<const std::string, u64>::second)->first;
}

bool is_product(const MachineInstruction& instruction) {
  return instruction.op_class == OpClass::tensor || instruction.op_class == OpClass::tensor_fp64 ||
         instruction.op_class == OpClass::warpgroup_mma;
}

void count(LineProfile& line, const MachineInstruction& instruction, Role role, const InstructionCounters& counters) {
  auto& counts = line.counts;
  counts[Measure::executed] += counters.executed;
  counts[Measure::lanes] += counters.active_lanes;
  counts[Measure::sectors] += counters.sectors;
  counts[Measure::passes] += counters.passes;
  counts[Measure::memory_waits] += counters.stalls[Stall::long_scoreboard];
  if (is_product(instruction)) counts[Measure::products] += counters.executed;
  line.stalls += counters.stalls;
  // A generic address that moved no sectors was a shared one.
  if (role == Role::global_access && counters.sectors == 0) role = Role::shared_access;
  if (instruction.op_class == OpClass::fp64) counts[Measure::doubles] += counters.executed;
  switch (role) {
    case Role::global_access: counts[Measure::excess_sectors] += counters.sectors - counters.ideal_sectors; break;
    case Role::shared_access: counts[Measure::bank_conflicts] += counters.passes - counters.ideal_passes; break;
    case Role::local_access: counts[Measure::local_accesses] += counters.sectors; break;
    case Role::atomic: counts[Measure::atomics] += counters.sectors + counters.passes - counters.ideal_passes; break;
    case Role::double_conversion: counts[Measure::doubles] += counters.executed; break;
    case Role::division: counts[Measure::divisions] += counters.executed; break;
    case Role::other: break;
  }
}

// Finds the branch to blame for an instruction's idle lanes: the nearest above it that ran with more lanes. It must be
// shown the instructions in order.
class OpenBranches {
 public:
  LineProfile& blame(LineProfile& line, const MachineInstruction& instruction, const InstructionCounters& counters) {
    const double lanes = static_cast<double>(counters.active_lanes) / static_cast<double>(counters.executed);
    while (!open_.empty() && open_.back().second < lanes + 1) open_.pop_back();
    LineProfile& blamed = open_.empty() ? line : *open_.back().first;
    if (instruction.op_class == OpClass::branch) open_.emplace_back(&line, lanes);
    return blamed;
  }

 private:
  std::vector<std::pair<LineProfile*, double>> open_;
};

Metrics count_roles(const LaunchResult& result, const std::vector<Role>& roles) {
  const Program& program = *result.launch.program;
  u64 conversions = 0, atomic_conflicts = 0;
  FlopCounts flops;
  flops.add_tensor(static_cast<double>(result.counters[Count::tensor_memory_multiply_adds]));
  for (size_t pc = 0; pc < roles.size(); ++pc) {
    const InstructionCounters& counters = result.instructions[pc];
    if (counters.executed == 0) continue;
    const MachineInstruction& instruction = program.machine[pc];
    if (roles[pc] == Role::double_conversion) conversions += counters.executed;
    if (roles[pc] == Role::atomic && counters.sectors == 0) atomic_conflicts += counters.passes - counters.ideal_passes;
    flops.add(instruction, static_cast<double>(counters.executed), static_cast<double>(counters.active_lanes));
  }
  Metrics metrics = flops.metrics();
  metrics[metric::kDoubleConversions] = static_cast<double>(conversions);
  metrics[metric::kAtomicConflicts] = static_cast<double>(atomic_conflicts);
  metrics[metric::kSpillBytes] = program.spill_bytes;
  return metrics;
}

}  // namespace

std::vector<Role> roles_of(const Program& program) {
  std::map<u64, Role> written;
  for (const LinkedFunction& function : program.functions) {
    if (function.builtin != Builtin::none) continue;
    for (const ptx::Instruction& instruction : program.module->definition(function.module_index).body) {
      if (const Role role = role_as_written(instruction); role != Role::other)
        written[key_of(instruction.where)] = role;
    }
  }
  std::vector<Role> roles(program.machine.size(), Role::other);
  for (size_t pc = 0; pc < roles.size(); ++pc) {
    const auto found = written.find(key_of(program.origins[program.machine[pc].origin].where));
    if (found != written.end()) roles[pc] = found->second;
  }
  for (size_t i = 0; i + 1 < program.ops.size(); ++i) {
    const u32 pc = program.ops[i].machine;
    if (pc != program.ops[i + 1].machine && program.machine[pc].op_class == OpClass::memory) {
      roles[pc] = role_of_access(program.ops[i]);
    }
  }
  return roles;
}

size_t epilogue_start(const Program& program) {
  const auto last = std::find_if(program.machine.rbegin(), program.machine.rend(), is_product);
  if (last == program.machine.rend()) return program.machine.size();
  // The loop of products goes on to its branch.
  const auto is_branch = [](const MachineInstruction& one) { return one.op_class == OpClass::branch; };
  return std::find_if(last.base(), program.machine.end(), is_branch) - program.machine.begin();
}

std::optional<SourceLine> source_line_of(const ptx::Module& module, const ptx::SourcePosition* position) {
  if (position == nullptr) return std::nullopt;
  std::vector<const ptx::SourcePosition*> chain;
  for (; position != nullptr; position = position->inlined_at) chain.push_back(position);
  const u32 own_file = chain.back()->file;
  const auto inner = std::ranges::find_if(chain, [&](const auto* at) { return at->file == own_file && at->line != 0; });
  const auto file = std::ranges::find(module.files, own_file, &ptx::SourceFile::number);
  if (inner == chain.end() || file == module.files.end()) return std::nullopt;
  return SourceLine{file->path, (*inner)->line};
}

Profile::Profile(const Config& config, const LaunchResult& result, const std::vector<Role>& roles)
    : program_(*result.launch.program), metrics_(count_roles(result, roles)) {
  const std::string busiest = busiest_pipe(config, result);
  std::map<u32, LineProfile> by_line;
  OpenBranches branches;
  LineProfile* barrier = nullptr;
  const size_t epilogue = epilogue_start(program_);
  u64 warp_cycles = 0, epilogue_cycles = 0, last_product_runs = 0;
  for (size_t pc = 0; pc < roles.size(); ++pc) {
    const InstructionCounters& counters = result.instructions[pc];
    if (counters.executed == 0) continue;
    const MachineInstruction& instruction = program_.machine[pc];
    const Origin& origin = program_.origins[instruction.origin];
    const u32 number = origin.where.line != 0 ? origin.where.line : program_.kernel->where.line;
    LineProfile& line = by_line.try_emplace(number, LineProfile{number, origin.position}).first->second;
    count(line, instruction, roles[pc], counters);
    const u64 cycles = std::accumulate(counters.stalls.values.begin(), counters.stalls.values.end(), u64{0});
    warp_cycles += cycles;
    if (is_product(instruction)) last_product_runs = counters.executed;
    // What runs as often as the products is still part of their loop, or of a producer's.
    if (pc >= epilogue && counters.executed < last_product_runs) {
      epilogue_cycles += cycles;
      line.counts[Measure::epilogue] += cycles;
    }
    if (pipe_of(config, instruction) == busiest) line.counts[Measure::busiest_pipe] += counters.executed;
    branches.blame(line, instruction, counters).counts[Measure::idled_lanes] +=
        counters.executed * kWarpSize - counters.active_lanes;
    (barrier != nullptr ? *barrier : line).counts[Measure::barrier_waits] += counters.stalls[Stall::barrier];
    if (instruction.op_class == OpClass::barrier) barrier = &line;
  }
  metrics_[kEpilogueTime] =
      100 * static_cast<double>(epilogue_cycles) / static_cast<double>(std::max<u64>(warp_cycles, 1));
  double& excess = metrics_[metric::kExcessSectors];
  double& divisions = metrics_[metric::kDivisionInstructions];
  for (const auto& [number, line] : by_line) {
    lines_.push_back(line);
    excess += static_cast<double>(line.counts[Measure::excess_sectors]);
    divisions += static_cast<double>(line.counts[Measure::divisions]);
  }
}

std::vector<Site> Profile::sites(Measure measure) const {
  constexpr size_t kMostSites = 5;
  struct Group {
    Site site;
    u64 total = 0;
    u64 most = 0;
  };
  std::map<std::pair<std::optional<SourceLine>, u32>, Group> groups;
  u64 whole = 0;
  for (const LineProfile& line : lines_) {
    const u64 amount = measure != Measure::none ? line.counts[measure] : 0;
    if (amount == 0) continue;
    const auto source = source_line_of(module(), line.position);
    Group& group = groups[{source, source ? 0 : line.ptx_line}];
    if (amount > group.most) group = {{line.ptx_line, source}, group.total, amount};
    group.total += amount;
    whole += amount;
  }
  if (whole == 0) {
    const auto& body = program_.kernel->body;
    return {{program_.kernel->where.line, source_line_of(module(), body.empty() ? nullptr : body[0].position)}};
  }
  std::vector<Site> sites;
  for (auto& [key, group] : groups) {
    group.site.share = std::round(1000 * static_cast<double>(group.total) / static_cast<double>(whole)) / 1000;
    sites.push_back(group.site);
  }
  std::ranges::stable_sort(sites, std::greater{}, &Site::share);
  sites.resize(std::min(sites.size(), kMostSites));
  return sites;
}

}  // namespace warpsim
