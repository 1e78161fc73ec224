#include "sim/exec/collectives.h"

#include <algorithm>

#include "isa/lower/operands.h"

namespace warpsim {
namespace {

struct Party {
  Path* path;
  const Op* op;
  Frame frame;
  LaneMask active;
};

Party party_of(Executor& executor, Path& path) {
  const Op& op = executor.grid().ops[path.pc];
  const Frame frame = executor.frame_of(executor.warp(), path);
  return {&path, &op, frame, path.lanes & frame.test(op.guard)};
}

LaneMask members_of(Executor& executor, const Party& party) {
  const LaneMask alive = executor.warp().paths.alive();
  if (executor.grid().plans[party.path->pc].aligned) return party.active != 0 ? alive : 0;
  LaneMask members = 0;
  const Row& masks = party.frame.in(party.op->input(party.op->inputs - 1));
  for (const u32 lane : Bits{party.active}) members |= masks[lane];
  return members & alive;
}

// Lanes at different instructions each bring their own operands, so those are gathered into one frame.
void run_across_places(Executor& executor, std::span<const Party> parties, LaneMask active) {
  Op merged = *parties[0].op;
  const u32 count = merged.results + merged.inputs;
  std::vector<Row> rows(count);
  std::vector<LaneMask> predicates(count + 1);
  std::vector<Slot> slots(count);
  for (u32 i = 0; i < count; ++i) slots[i] = is_predicate(merged, i) ? Slot::predicate(i + 1) : Slot::row(i);
  merged.operands = slots.data();
  Frame common(rows.data(), nullptr, predicates.data());

  const auto move = [&](u32 i, const Frame& to, Slot target, const Frame& from, Slot source, LaneMask lanes) {
    if (is_predicate(merged, i)) return to.set(target, from.test(source), lanes);
    executor.kernels().copy(to.out(target), from.in(source), lanes);
  };
  for (const Party& party : parties) {
    for (u32 i = merged.results; i < count; ++i)
      move(i, common, slots[i], party.frame, party.op->operands[i], party.active);
  }
  merged.run(merged, common, active);
  for (const Party& party : parties) {
    for (u32 i = 0; i < merged.results; ++i)
      move(i, party.frame, party.op->operands[i], common, slots[i], party.active);
  }
}

// match.any has given each lane the mask of the lanes that share its value. So there are as many distinct values as
// there are lanes that come first in their own mask.
void record_match(Executor& executor, const Party& party) {
  const Row& peers = party.frame.in(party.op->result(0));
  u32 values = 0;
  for (const u32 lane : Bits{party.active}) values += std::countr_zero(peers[lane]) == static_cast<int>(lane) ? 1 : 0;
  auto& record = executor.burst().add<MatchRecord>(party.op->machine);
  record.distinct_values = std::max(values, 1U);
  record.words_per_value = party.op->inputs - 1U;
}

void run_together(Executor& executor, std::span<const Party> parties) {
  LaneMask active = 0;
  bool one_place = true;
  for (const Party& party : parties) {
    active |= party.active;
    one_place &= party.path->pc == parties[0].path->pc && party.path->frame == parties[0].path->frame;
  }
  if (Checker* checker = executor.checker()) {
    for (const Party& party : parties) checker->on_collective(executor, *party.op, party.frame, party.active, active);
  }
  if (!one_place) {
    run_across_places(executor, parties, active);
  } else if (active != 0) {
    static_cast<Frame&>(executor) = parties[0].frame;
    parties[0].op->run(*parties[0].op, executor, active);
    if (executor.grid().plans[parties[0].path->pc].counts_values && executor.records(*parties[0].op))
      record_match(executor, parties[0]);
  }
  for (const Party& party : parties) {
    party.path->wait = Wait::none;
    ++party.path->pc;
  }
}

bool can_meet(Executor& executor, const Party& a, const Party& b) {
  // An aligned operation is one instruction for the whole warp.
  if (executor.grid().plans[a.path->pc].aligned) return a.op == b.op && a.path->frame == b.path->frame;
  return a.op->run == b.op->run && a.op->flags == b.op->flags && a.op->results == b.op->results &&
         a.op->inputs == b.op->inputs && a.op->predicate_operands == b.op->predicate_operands;
}

bool try_meeting(Executor& executor, Path& first) {
  std::vector<Party> parties{party_of(executor, first)};
  LaneMask present = first.lanes, members = members_of(executor, parties[0]);
  for (LaneMask before = 0; before != present;) {
    before = present;
    for (Path& path : executor.warp().paths.all()) {
      if (path.wait != Wait::lanes || (path.lanes & members & ~present) == 0) continue;
      const Party party = party_of(executor, path);
      if (!can_meet(executor, parties[0], party)) continue;
      parties.push_back(party);
      present |= path.lanes;
      members |= members_of(executor, party);
    }
  }
  if ((members & ~present) != 0) return false;
  run_together(executor, parties);
  return true;
}

}  // namespace

void arrive_at_collective(Executor& executor) {
  Paths& paths = executor.warp().paths;
  Path& path = paths.current();
  const Party party = party_of(executor, path);
  if (!executor.has_independent_threads() || (members_of(executor, party) & ~path.lanes) == 0) {
    return run_together(executor, {&party, 1});
  }
  path.wait = Wait::lanes;
  if (try_meeting(executor, path)) paths.merge_equal();
}

void complete_collectives(Executor& executor) {
  Paths& paths = executor.warp().paths;
  bool met = false;
  for (Path& path : paths.all()) {
    if (path.wait == Wait::lanes) met |= try_meeting(executor, path);
  }
  if (met) paths.merge_equal();
}

}  // namespace warpsim
