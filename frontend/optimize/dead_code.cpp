// ptxas would drop the same, but a later pass must not take a dead reader for a reason to keep a value.
#include <algorithm>

#include "frontend/optimize/passes.h"

namespace warpsim {
namespace {

using ptx::Instruction;
using ptx::Opcode;

class DeadCode {
 public:
  explicit DeadCode(FunctionEdit& code)
      : code_(code), flow_(code.flow), body_(code.function.body), is_gone_(body_.size()), is_always_(body_.size()) {}

  void remove() {
    settle_branches();
    do {
      drop_unreachable();
      drop_unread();
    } while (drop_idle_branches());
    for (u32 place = 0; place < body_.size(); ++place) {
      if (is_gone_[place]) {
        code_.edit.replace(body_[place], "");
      } else if (is_always_[place] && body_[place].guard) {
        code_.edit.replace(body_[place], statement("bra.uni", code_.operands(body_[place])));
      }
    }
  }

 private:
  using Registers = std::vector<u64>;  // a bit for each

  void settle_branches() {
    for (u32 place = 0; place < body_.size(); ++place) {
      const Instruction& branch = body_[place];
      if (!branch.mnemonic.is(Opcode::bra)) continue;
      const std::optional<u64> value = branch.guard ? flow_.constant_of(branch, *branch.guard) : std::nullopt;
      is_always_[place] = !branch.guard || (value && (*value != 0) != branch.guard->negated);
      is_gone_[place] = value && !is_always_[place];
    }
  }

  std::vector<u32> successors(u32 block) const {
    const u32 place = flow_.blocks()[block].end - 1;
    const Instruction& last = body_[place];
    if (is_gone_[place]) return {block + 1};
    if (last.mnemonic.is_any({Opcode::ret, Opcode::exit}) && !last.guard) return {};
    if (!last.mnemonic.is(Opcode::bra)) return {block + 1};
    const u32 target = flow_.block_at(flow_.target_of(last));
    return is_always_[place] ? std::vector{target} : std::vector{target, block + 1};
  }

  void drop_unreachable() {
    std::vector<bool> is_reached(flow_.blocks().size() + 1);
    for (std::vector<u32> work{0}; !work.empty();) {
      const u32 block = work.back();
      work.pop_back();
      if (is_reached[block]) continue;
      is_reached[block] = true;
      if (block < flow_.blocks().size()) std::ranges::copy(successors(block), std::back_inserter(work));
    }
    for (u32 place = 0; place < body_.size(); ++place) {
      if (!is_reached[flow_.block_at(place)]) is_gone_[place] = true;
    }
  }

  // Only an instruction that is itself needed keeps its operands alive.
  void drop_unread() {
    const size_t blocks = flow_.blocks().size();
    std::vector<Registers> live_in(blocks + 1, Registers(code_.function.registers.size() / 64 + 1));
    std::vector<bool> is_needed(body_.size());
    for (bool changed = true; std::exchange(changed, false);) {
      for (u32 block = blocks; block-- > 0;) {
        Registers live = live_in.back();
        for (const u32 next : successors(block))
          std::ranges::transform(live, live_in[next], live.begin(), std::bit_or{});
        for (u32 place = flow_.blocks()[block].end; place-- > flow_.blocks()[block].begin;) {
          if (!is_gone_[place] && step_back(place, live)) is_needed[place] = true;
        }
        changed |= live != live_in[block];
        live_in[block] = std::move(live);
      }
    }
    for (u32 place = 0; place < body_.size(); ++place) is_gone_[place] = !is_needed[place];
  }

  bool step_back(u32 place, Registers& live) const {
    const Instruction& instruction = body_[place];
    const std::vector<u32> written = written_by(instruction);
    const bool only_computes =
        is_pure(instruction) || (instruction.mnemonic.is(Opcode::ld) && is_plain_access(instruction));
    if (only_computes &&
        std::ranges::none_of(written, [&](u32 reg) { return (live[reg / 64] >> (reg % 64) & 1) != 0; }))
      return false;
    if (is_always_[place]) return true;
    for (const u32 reg : written) {
      if (!instruction.guard) live[reg / 64] &= ~(u64{1} << (reg % 64));
    }
    for (const u32 reg : read_by(instruction)) live[reg / 64] |= u64{1} << (reg % 64);
    return true;
  }

  // The first place from here on that does something.
  u32 landing(u32 place) const {
    for (size_t steps = 0; place < body_.size() && steps < body_.size(); ++steps) {
      if (!is_gone_[place] && !is_always_[place]) break;
      place = is_gone_[place] ? place + 1 : flow_.target_of(body_[place]);
    }
    return place;
  }

  bool drop_idle_branches() {
    bool any = false;
    for (u32 place = body_.size(); place-- > 0;) {
      if (is_gone_[place] || !body_[place].mnemonic.is(Opcode::bra)) continue;
      const u32 target = flow_.target_of(body_[place]);
      if (target <= place) continue;
      const auto skipped = is_gone_.begin() + place + 1, after = is_gone_.begin() + target;
      if (is_always_[place] ? std::find(skipped, after, false) != after : landing(target) != landing(place + 1))
        continue;
      is_gone_[place] = true;
      any = true;
    }
    return any;
  }

  FunctionEdit& code_;
  const Flow& flow_;
  const std::vector<Instruction>& body_;
  std::vector<bool> is_gone_;
  std::vector<bool> is_always_;  // a branch that is always taken
};

}  // namespace

void remove_dead_statements(FunctionEdit& code) { DeadCode(code).remove(); }

}  // namespace warpsim
