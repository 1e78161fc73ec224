#include "sim/exec/paths.h"

#include <algorithm>
#include <utility>

namespace warpsim {

bool Paths::select_another() {
  for (size_t i = paths_.size(); i-- > 0;) {
    if (paths_[i].wait != Wait::none) continue;
    std::rotate(paths_.begin() + i, paths_.begin() + i + 1, paths_.end());
    const Path path = current();
    const u32 reached = join_at(path, path.pc);
    if (reached == kNoJoin) return true;
    paths_.pop_back();
    for (u32 passed = path.join; passed != reached; passed = joins_[passed].parent) excuse(joins_[passed], path.lanes);
    Join& join = joins_[reached];
    join.arrived |= path.lanes;
    if (join.arrived == join.expected) release(join);
    i = paths_.size();
  }
  return false;
}

void Paths::release(Join& join) {
  paths_.push_back({.pc = join.pc, .lanes = join.arrived, .frame = join.frame, .join = join.parent});
  join.expected &= ~join.arrived;
  join.arrived = 0;
}

void Paths::excuse(Join& join, LaneMask lanes) {
  join.expected &= ~lanes;
  if (join.arrived != 0 && join.arrived == join.expected) release(join);
}

void Paths::open_join(u32 pc, bool is_optional) {
  Path& path = current();
  if (join_at(path, pc) != kNoJoin) return;
  auto place = std::ranges::find(joins_, LaneMask{0}, &Join::expected);
  if (place == joins_.end()) place = joins_.emplace(place);
  *place = {.pc = pc, .frame = path.frame, .parent = path.join, .expected = path.lanes, .is_optional = is_optional};
  path.join = static_cast<u32>(place - joins_.begin());
}

void Paths::open_nested_joins(std::span<const u32> pcs) {
  drop_joins_if_converged();
  if (pcs.front() != kNoReconvergence) open_join(pcs.front());
  for (const u32 pc : pcs.subspan(1)) open_join(pc, true);
}

// A warp that is whole need not stop at a join, so whether it has closed one depends on how it was run.
void Paths::drop_joins_if_converged() {
  if (!converged()) return;
  for (Path& path = current(); path.join != kNoJoin && joins_[path.join].frame == path.frame;)
    joins_[std::exchange(path.join, joins_[path.join].parent)].expected = 0;
}

void Paths::split(LaneMask lanes, u32 pc, u32 reconverge) {
  if (reconverge != kNoReconvergence) {
    drop_joins_if_converged();
    open_join(reconverge);
  }
  const u32 join = current().join;
  const LaneMask rest = current().lanes & ~lanes;
  // A side that is already at the join need not become a path, which is the usual case.
  if (join != kNoJoin && join_at(current(), pc) == join) {
    joins_[join].arrived |= lanes;
    current().lanes = rest;
    return;
  }
  if (at_innermost_join(current())) {
    joins_[join].arrived |= rest;
  } else {
    paths_.push_back(current());
    paths_.end()[-2].lanes = rest;
  }
  current().pc = pc;
  current().lanes = lanes;
}

void Paths::leave_frame() {
  Path path = current();
  paths_.pop_back();
  while (path.join != kNoJoin && joins_[path.join].frame == path.frame) {
    excuse(joins_[path.join], path.lanes);
    path.join = joins_[path.join].parent;
  }
  paths_.push_back(path);
}

void Paths::retire(LaneMask lanes) {
  u32 join = current().join;
  alive_ &= ~lanes;
  current().lanes &= ~lanes;
  if (current().lanes == 0) paths_.pop_back();
  for (; join != kNoJoin; join = joins_[join].parent) excuse(joins_[join], lanes);
}

void Paths::merge_equal() {
  for (size_t i = paths_.size(); i-- > 1;) {
    const Path& path = paths_[i];
    const auto twin = std::find_if(paths_.begin(), paths_.begin() + i, [&](const Path& other) {
      return other.pc == path.pc && other.frame == path.frame && other.join == path.join && other.wait == Wait::none;
    });
    if (path.wait != Wait::none || twin == paths_.begin() + i) continue;
    twin->lanes |= path.lanes;
    paths_.erase(paths_.begin() + i);
  }
}

void Paths::yield() {
  std::rotate(paths_.begin(), paths_.end() - 1, paths_.end());
  merge_equal();
  // Those fill again on every trip, and would keep the lanes that have left the loop from ever going on.
  for (Join& join : joins_) {
    if (join.is_optional && join.arrived != 0) release(join);
  }
  release_waiting();
}

bool Paths::release_waiting() {
  // Lanes at an outer join may be waiting for these very lanes, so they are not released until later.
  Join* innermost = nullptr;
  for (Join& join : joins_) {
    if (join.arrived == 0) continue;
    if (innermost == nullptr || std::popcount(join.expected) < std::popcount(innermost->expected)) innermost = &join;
  }
  if (innermost != nullptr) release(*innermost);
  return innermost != nullptr;
}

}  // namespace warpsim
