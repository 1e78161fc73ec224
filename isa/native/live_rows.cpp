#include "isa/native/live_rows.h"

#include <algorithm>

namespace warpsim::native {
namespace {

constexpr size_t kMostWords = 1U << 22U;
constexpr u32 kMostSweeps = 32;

bool can_fall_through(const Op& op) {
  return is_guarded(op) || (op.action != Action::branch && op.action != Action::ret && op.action != Action::exit);
}

}  // namespace

std::optional<LiveRows> LiveRows::of(const Program& program, bool (*counts)(const Op& reader)) {
  LiveRows rows;
  rows.words_ = std::ranges::max(program.functions, {}, &LinkedFunction::rows).rows / 64 + 1;
  if (rows.words_ * program.ops.size() > kMostWords) return std::nullopt;
  rows.bits_.resize(rows.words_ * program.ops.size());
  std::vector<u64> scratch(rows.words_);
  std::vector<bool> is_counted(program.ops.size());
  std::transform(program.ops.begin(), program.ops.end(), is_counted.begin(), counts);
  for (u32 sweep = 0; sweep < kMostSweeps; ++sweep) {
    bool has_changed = false;
    for (auto pc = static_cast<u32>(program.ops.size() - 1); pc-- > 0;)
      has_changed |= rows.update(program, pc, is_counted[pc], scratch);
    if (!has_changed) return rows;
  }
  return std::nullopt;
}

// A call leaves its caller's rows alone, so it only falls through.
bool LiveRows::update(const Program& program, u32 pc, bool counts, std::vector<u64>& live) {
  const Op& op = program.ops[pc];
  std::ranges::fill(live, 0);
  const auto add_successor = [&](u32 next) {
    for (size_t word = 0; word < words_; ++word) live[word] |= bits_[next * words_ + word];
  };
  if (can_fall_through(op)) add_successor(pc + 1);
  if (op.action == Action::branch) add_successor(op.target);
  if (op.action == Action::indexed_branch) std::ranges::for_each(program.jump_tables[op.target], add_successor);

  // A predicate past the 64th operand passes for a row. That is only ever an input, and so does no harm.
  for (u32 i = is_guarded(op) ? op.results : 0; i < op.results + (counts ? op.inputs : 0U); ++i) {
    const u32 row = index_of_row(op.operands[i]);
    if (is_predicate(op, i) || is_constant(op.operands[i]) || row / 64 >= words_) continue;
    const u64 bit = u64{1} << row % 64;
    live[row / 64] = i < op.results ? live[row / 64] & ~bit : live[row / 64] | bit;
  }

  u64* const before = &bits_[pc * words_];
  if (std::equal(live.begin(), live.end(), before)) return false;
  std::ranges::copy(live, before);
  return true;
}

}  // namespace warpsim::native
