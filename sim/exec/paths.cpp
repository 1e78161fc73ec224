#include "sim/exec/paths.h"

#include <algorithm>

namespace warpsim {

bool Paths::select_another() {
  for (size_t i = paths_.size(); i-- > 0;) {
    if (paths_[i].wait != Wait::none) continue;
    std::rotate(paths_.begin() + i, paths_.begin() + i + 1, paths_.end());
    if (!at_join(current())) return true;
    Join& join = joins_[current().join];
    join.arrived |= current().lanes;
    paths_.pop_back();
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

void Paths::open_join(u32 pc) {
  Path& path = current();
  if (path.join != kNoJoin && joins_[path.join].pc == pc && joins_[path.join].frame == path.frame) return;
  auto place = std::ranges::find(joins_, LaneMask{0}, &Join::expected);
  if (place == joins_.end()) place = joins_.emplace(place);
  *place = {.pc = pc, .frame = path.frame, .parent = path.join, .expected = path.lanes};
  path.join = static_cast<u32>(place - joins_.begin());
}

void Paths::split(LaneMask lanes, u32 pc, u32 reconverge) {
  if (reconverge != kNoReconvergence) open_join(reconverge);
  Path parted = current();
  parted.pc = pc;
  parted.lanes = lanes;
  current().lanes &= ~lanes;
  // A side that is already at the join need not become a path, which is the usual case.
  if (at_join(parted)) {
    joins_[parted.join].arrived |= lanes;
  } else if (at_join(current())) {
    joins_[parted.join].arrived |= current().lanes;
    current() = parted;
  } else {
    paths_.push_back(parted);
  }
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
