#include "sim/sanitizer/op_traits.h"

#include <algorithm>

#include "isa/lower/operands.h"
#include "sim/sanitizer/named_arrays.h"

namespace warpsim {
namespace {

using ptx::Modifier;

constexpr u32 kOpsFollowed = 96;

struct Uses {
  bool steers = false;  // a branch or an exit
  bool is_expected_by_swap = false;
};

// Follows a load's value down the code, whichever way the branches go.
Uses uses_of_load(const Program& program, u32 load) {
  std::vector<std::pair<bool, u32>> holders;
  const auto name = [](const Op& op, u32 i) { return std::pair(is_predicate(op, i), op.operands[i].bits >> 1U); };
  const auto holds = [&](const Op& op, u32 i) {
    return (is_predicate(op, i) || !is_constant(op.operands[i])) && std::ranges::count(holders, name(op, i)) != 0;
  };
  Uses uses;
  for (u32 pc = load; pc < std::min<size_t>(load + kOpsFollowed, program.ops.size() - 1); ++pc) {
    const Op& op = program.ops[pc];
    const bool is_guard = std::ranges::count(holders, std::pair(true, op.guard.bits >> 1U)) != 0;
    uses.steers |= is_guard && (op.action == Action::branch || op.action == Action::exit);
    if (op.action == Action::atomic && static_cast<AtomicOp>(op.flags) == AtomicOp::compare_and_swap)
      uses.is_expected_by_swap |= holds(op, op.results + 2);
    bool passes_on = pc == load;
    for (u32 i = 0; i < op.inputs && op.action <= Action::collective; ++i) passes_on |= holds(op, op.results + i);
    for (u32 i = 0; i < op.results; ++i) {
      if (!is_guarded(op)) std::erase(holders, name(op, i));
      if (passes_on) holders.push_back(name(op, i));
    }
    if (holders.empty()) break;
  }
  return uses;
}

OpTraits traits_of(const Program& program, u32 pc) {
  const Op& op = program.ops[pc];
  const ptx::Mnemonic& name = program.mnemonic_of(op);
  OpTraits traits{.reach = name.has(Modifier::cta) ? Reach::block : Reach::far,
                  .acquires = name.has_any({Modifier::acquire, Modifier::acq_rel}),
                  .releases = name.has_any({Modifier::release, Modifier::acq_rel}),
                  .skips_l1 = op.action != Action::load || op.access.ordered || op.access.hint == CacheHint::bypass_l1,
                  .may_reach_host = name.has_any({Modifier::sys, Modifier::is_volatile})};
  if (op.action < Action::load || op.action > Action::atomic) return traits;

  // Code from before PTX had a memory model uses these both for flags and for data. A load is of a flag if a branch
  // depends on it. So is the first guess of a compare-and-swap loop, however it is loaded.
  const bool may_be_flag = op.access.ordered || name.has(Modifier::cg);
  bool is_strong = op.action == Action::atomic || traits.acquires || traits.releases || name.has(Modifier::relaxed);
  if (!is_strong && op.action == Action::load) {
    const Uses uses = uses_of_load(program, pc);
    is_strong = uses.is_expected_by_swap || (may_be_flag && uses.steers);
  } else if (!is_strong && may_be_flag) {
    traits.visit = Visit::kStrong | Visit::kVolatile;
  }
  if (is_strong) traits.visit = Visit::kStrong | (traits.reach == Reach::block ? Visit::kNarrow : 0);
  return traits;
}

std::vector<u32> source_line_of(const Origin& origin) {
  if (origin.position == nullptr || origin.position->line == 0) return {origin.where.line, origin.where.column, 0};
  std::vector<u32> line;
  for (const ptx::SourcePosition* at = origin.position; at != nullptr; at = at->inlined_at)
    line.insert(line.end(), {at->file, at->line});
  return line;
}

}  // namespace

ProgramTraits::ProgramTraits(std::shared_ptr<const Program> whole) : program(std::move(whole)) {
  const std::map<PlaceInText, NamedArray> arrays = find_named_arrays(*program);
  ops.reserve(program->ops.size());
  std::map<std::vector<u32>, u32> lines;
  for (u32 pc = 0; pc + 1 < program->ops.size(); ++pc) {
    const Op& op = program->ops[pc];
    OpTraits& traits = ops.emplace_back(traits_of(*program, pc));
    reads_flags |= traits.is_strong() && op.results != 0;
    traits.line = lines.try_emplace(source_line_of(program->origins[op.origin]), pc).first->second;
    const Location where = program->origins[op.origin].where;
    if (const auto found = arrays.find({where.line, where.column}); found != arrays.end()) traits.array = found->second;
  }
}

}  // namespace warpsim
