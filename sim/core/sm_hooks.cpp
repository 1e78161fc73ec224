// What an SM tells its policies and observers, and what it does when a scheduler picks no warp.
#include <fmt/core.h>

#include "sim/core/sm.h"

namespace warpsim {
namespace {

constexpr Cycle kDeclinesInEachCycle = 256, kCyclesBetweenLaterAsks = 16;
// Longer than a warp that the others are held back for could sleep.
constexpr Cycle kLongestDeclining = Cycle{1} << 22U;

}  // namespace

bool Sm::Scheduler::loads_next(u32 slot) const {
  const std::vector<MachineInstruction>& machine = warps[slot]->launch->grid().program.machine;
  return pc_of(slot) < machine.size() && machine[pc_of(slot)].is_far_load;
}

u32 Sm::warps_watched_in(const Block& block) const {
  u32 watched = 0;
  for (const Observer* observer : options_.observers) {
    if (!observer->watches_warps()) continue;
    for (u32 warp = 0; warp < block.grid->warps; ++warp)
      watched |= observer->watches({block.grid->launch.id, block.index, warp, executor_.sm()}) ? 1U << warp : 0;
  }
  return watched;
}

void Sm::report_issue(const TimedWarp& warp, Cycle now) {
  const Grid& grid = warp.launch->grid();
  const Cycle ready = schedulers_[warp.scheduler].board.ready_at(warp.slot);
  const bool mostly_passed_over = now - ready > ready - warp.issued - 1;
  const Stall stall = now == warp.issued + 1 ? Stall::selected
                      : mostly_passed_over   ? Stall::not_selected
                                             : warp.last_stall;
  lsu_.observed.add(
      IssueEvent{{grid.launch.id, warp.block->block->index, warp.index, executor_.sm()},
                 now,
                 &grid.program,
                 warp.op->pc,
                 warp.lanes,
                 now - warp.issued - 1,
                 stall,
                 written_,
                 warp.op->op_class == OpClass::memory ? warp.probe()->addresses : std::span<const u64>()});
  written_.clear();
  warp.probe()->addresses.clear();
}

void Sm::tell_schedulers(L1Event event) {
  const TimedWarp* warp = warps_by_id_[event.from.warp];
  for (u32 i = 0; i < schedulers_.size(); ++i) {
    event.slot = warp->state != TimedWarp::State::gone && warp->scheduler == i ? warp->slot : kNoWarp;
    schedulers_[i].policy->on_l1(event);
  }
}

// Returns kNoWarp if it lets none issue. The wait then counts as `not_selected`.
u32 Sm::ask_policy(Scheduler& scheduler, Cycle now) {
  const WarpSet able = scheduler.board.able_at(now);
  scheduler.policy->wake_if_due(now);
  const u32 picked = scheduler.policy->pick(able, scheduler.board.last_slot(), now);
  if (picked < kMostWarpsPerScheduler && (able >> picked & 1U) != 0) return picked;
  if (picked != kNoWarp)
    scheduler.policy->refuse(fmt::format("picked slot {}, which is not among the ready warps, {:#b}", picked, able));
  Cycle sum_of_issues = 0;
  for (const u32 slot : Bits{scheduler.resident}) sum_of_issues += scheduler.warps[slot]->issued;
  if (std::exchange(scheduler.sum_of_issues, sum_of_issues) != sum_of_issues) scheduler.declined = 0;
  const Cycle pause = scheduler.declined < kDeclinesInEachCycle ? 1 : kCyclesBetweenLaterAsks;
  if ((scheduler.declined += pause) > kLongestDeclining)
    scheduler.policy->refuse(fmt::format("has let no warp issue for {} cycles", kLongestDeclining));
  scheduler.board.rest_until(now + pause);
  // The policy may be waiting for a warp that is behind these in L1's queue.
  for (const u32 slot : Bits{able}) awaiting_l1_.withdraw_admission(*scheduler.warps[slot]);
  admit_to_l1(now + pause);
  return kNoWarp;
}

}  // namespace warpsim
