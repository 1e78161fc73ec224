#include "sim/sanitizer/undefined_values.h"

#include "isa/lower/operands.h"

namespace warpsim {
namespace {

using ptx::Opcode;

u64 register_key(const Executor& executor, Slot slot, bool is_flag) {
  const CallFrame& frame = executor.warp().frames[executor.warp().paths.current().frame];
  return is_flag ? 2 * u64{frame.first_predicate + (slot.bits >> 1U)} + 1
                 : 2 * u64{frame.first_row + index_of_row(slot)};
}

}  // namespace

void UndefinedValues::Mark::add(const Mark& other, LaneMask where) {
  if ((other.lanes & where) == 0) return;
  lanes |= other.lanes & where;
  read = other.read;
}

std::optional<UndefinedUse> UndefinedValues::use(const Mark& mark, LaneMask lanes, std::string_view how) {
  if ((mark.lanes & lanes) == 0) return std::nullopt;
  return UndefinedUse{mark.read, static_cast<u32>(std::countr_zero(mark.lanes & lanes)), how};
}

UndefinedValues::Mark UndefinedValues::of(const Executor& executor, Slot slot, bool is_flag) const {
  if (!is_flag && is_constant(slot)) return {};
  const auto found = registers_.find(register_key(executor, slot, is_flag));
  return found != registers_.end() ? found->second : Mark{};
}

UndefinedValues::Mark UndefinedValues::of_input(const Executor& executor, const Op& op, u32 input) const {
  return of(executor, op.input(input), is_predicate(op, op.results + input));
}

UndefinedValues::Mark UndefinedValues::of_inputs(const Executor& executor, const Op& op, u32 first, u32 end,
                                                 bool needs_all) const {
  Mark any;
  LaneMask all = kAllLanes;
  for (u32 i = first; i < std::min<u32>(end, op.inputs); ++i) {
    const Mark input = of_input(executor, op, i);
    any.add(input);
    if (!is_constant(op.input(i))) all &= input.lanes;
  }
  if (needs_all) any.lanes &= all;
  return any;
}

void UndefinedValues::set(const Executor& executor, const Op& op, u32 result, LaneMask active, const Mark& mark) {
  const u64 key = register_key(executor, op.result(result), is_predicate(op, result));
  if (mark.lanes == 0 && !registers_.contains(key)) return;
  Mark& own = registers_[key];
  own.lanes &= ~active;
  own.add(mark, active);
  if (own.lanes == 0) registers_.erase(key);
}

void UndefinedValues::mark(const Executor& executor, const Op& op, u32 result, LaneMask lanes,
                           std::shared_ptr<const UnwrittenRead> read) {
  set(executor, op, result, lanes, {lanes, std::move(read)});
}

// The same shuffle, of rows that say which lanes are marked.
UndefinedValues::Mark UndefinedValues::shuffled(const Executor& executor, const Op& op, LaneMask active) const {
  const Mark source = of_input(executor, op, 0);
  if (source.lanes == 0) return {};
  const u32 count = op.results + op.inputs;
  std::vector<Row> rows(count);
  std::vector<Slot> slots(count);
  std::array<LaneMask, 2> predicates{kAllLanes};
  for (u32 i = 0; i < count; ++i) {
    slots[i] = is_predicate(op, i) ? Slot::predicate(1) : Slot::row(i);
    if (i > op.results && !is_predicate(op, i)) rows[i] = executor.in(op.operands[i]);
  }
  for (const u32 lane : Bits{source.lanes}) rows[op.results][lane] = 1;
  Op copy = op;
  copy.operands = slots.data();
  Frame frame(rows.data(), nullptr, predicates.data());
  copy.run(copy, frame, active);
  Mark result{0, source.read};
  for (const u32 lane : Bits{active}) result.lanes |= rows[0][lane] << lane;
  return result;
}

UndefinedValues::Mark UndefinedValues::computed(const Executor& executor, const Op& op, LaneMask active) const {
  const Grid& grid = executor.grid();
  const ptx::Mnemonic& name = grid.program.mnemonic_of(op);
  if (name.is(Opcode::shfl)) return shuffled(executor, op, active);
  // What mixes lanes, as a tensor core does, may well leave some results whole.
  if (op.action != Action::compute || grid.plans[&op - grid.ops.data()].aligned) return {};
  Mark result;
  if (name.is(Opcode::selp)) {
    const u32 choice = op.inputs - 1U;
    const LaneMask takes_first = executor.test(op.input(choice));
    result = of_input(executor, op, choice);
    result.add(of_inputs(executor, op, 0, choice / 2), takes_first);
    result.add(of_inputs(executor, op, choice / 2, choice), ~takes_first);
    return result;
  }
  // Where pieces are packed into a word, some may be whole.
  result = of_inputs(executor, op, 0, op.inputs, name.is_any({Opcode::mov, Opcode::prmt, Opcode::bfi, Opcode::cvt}));
  const bool is_and = name.is(Opcode::bit_and) || name.has(ptx::Modifier::bit_and);
  if (is_and || name.is(Opcode::bit_or) || name.has(ptx::Modifier::bit_or)) {
    // A known false decides an `and`, and a known true an `or`.
    for (u32 i = 0; i < op.inputs; ++i) {
      if (is_predicate(op, op.results + i))
        result.lanes &= of_input(executor, op, i).lanes | (executor.test(op.input(i)) ^ (is_and ? 0 : kAllLanes));
    }
  }
  return result;
}

std::optional<UndefinedUse> UndefinedValues::follow(const Executor& executor, const Op& op, LaneMask lanes) {
  const LaneMask active = lanes & executor.test(op.guard);
  const Mark guard = of(executor, op.guard, true);
  const bool has_address = op.action >= Action::load && op.action <= Action::atomic;
  std::optional<UndefinedUse> found;
  if (op.action != Action::compute) found = use(guard, lanes, "decides a branch");
  if (!found && has_address) found = use(of_inputs(executor, op, 0, 2), active, "is part of an address");
  if (!found && op.action == Action::atomic)
    found = use(of_inputs(executor, op, 2, op.inputs), active, "goes to an atomic");
  stored_ = op.action == Action::store ? of_inputs(executor, op, 2, op.inputs, true) : Mark{};

  Mark result = computed(executor, op, active);
  result.lanes &= active;
  result.add(guard, lanes);
  for (u32 i = 0; i < op.results; ++i)
    set(executor, op, i, active | result.lanes, op.action == Action::collective && i != 0 ? Mark{} : result);
  return found;
}

}  // namespace warpsim
