#include "isa/native/load_groups.h"

#include <algorithm>

#include "isa/lower/operands.h"

namespace warpsim::native {
namespace {

class Grouper {
 public:
  Grouper(const std::vector<Op>& ops, std::span<const Step> steps) : groups(ops.size()), ops_(ops), steps_(steps) {}

  void add(u32 pc) {
    const Op& load = ops_[pc];
    const auto suits = [&](const Members& members) {
      if (members.empty()) return false;
      const Op& first = ops_[members[0]];
      return first.input(0) == load.input(0) && steps_[members[0]].aim == steps_[pc].aim &&
             (s64{load.offset} - first.offset) % (4 * s64{load.results}) == 0;
    };
    auto place = std::ranges::find_if(open_, suits);
    if (place == open_.end()) {
      // A free window, or else the one that has gone unused for longest.
      place =
          std::ranges::min_element(open_, {}, [](const Members& each) { return each.empty() ? 0 : each.back() + 1; });
      close(*place);
    }
    place->push_back(pc);
  }

  void close_overwritten(const Op& op) {
    for (Members& members : open_) {
      for (u32 i = 0; i < op.results && !members.empty(); ++i) {
        if (!is_predicate(op, i) && op.result(i) == ops_[members[0]].input(0)) close(members);
      }
    }
  }

  void close_all() {
    for (Members& members : open_) close(members);
  }

  std::vector<std::optional<LoadGroup>> groups;

 private:
  using Members = std::vector<u32>;

  void close(Members& members) {
    if (members.size() > 1) {
      const auto [lowest, highest] = std::ranges::minmax(members, {}, [this](u32 pc) { return ops_[pc].offset; });
      const LoadGroup group{members.front(), members.back(), static_cast<u32>(&members - open_.data()),
                            ops_[lowest].offset, ops_[highest].offset};
      for (const u32 pc : members) groups[pc] = group;
    }
    members.clear();
  }

  const std::vector<Op>& ops_;
  std::span<const Step> steps_;
  std::array<Members, Run::kWindows> open_;  // by window
};

}  // namespace

std::vector<std::optional<LoadGroup>> find_load_groups(const Program& program, std::span<const Step> steps,
                                                       u32 most_results) {
  constexpr s32 kFurthestOffset = 1 << 24;  // beyond any shared memory, and far from overflowing
  const std::vector<Op>& ops = program.ops;
  std::vector<bool> is_target(ops.size());
  for (const Op& op : ops) {
    if (op.action == Action::branch) is_target[op.target] = true;
  }
  Grouper grouper(ops, steps);
  for (u32 pc = 0; pc < ops.size(); ++pc) {
    const Op& op = ops[pc];
    const Step& step = steps[pc];
    if (is_target[pc] || step.is_join || step.kind > Step::Kind::collective) grouper.close_all();
    if (step.aim != nullptr && !is_guarded(op) && op.results <= most_results && op.offset < kFurthestOffset &&
        op.offset > -kFurthestOffset)
      grouper.add(pc);
    grouper.close_overwritten(op);
  }
  grouper.close_all();
  return std::move(grouper.groups);
}

}  // namespace warpsim::native
