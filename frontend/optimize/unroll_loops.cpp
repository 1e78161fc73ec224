// A copy of the loop goes in front of it, which runs many trips as one block, on registers of its own: first the
// counters and addresses, then the loads, then the rest. If any of those trips would leave the loop, the copy drops its
// results, and the original loop finishes the work.
#include <algorithm>

#include "frontend/optimize/passes.h"
#include "frontend/optimize/pointers.h"

namespace warpsim {
namespace {

using ptx::Instruction;
using ptx::Opcode;

class LoopCopy {
 public:
  LoopCopy(FunctionEdit& code, const Pointers& pointers, const Instruction& latch)
      : code_(code),
        pointers_(pointers),
        flow_(code.flow),
        latch_(latch),
        body_(flow_.code_of({flow_.target_of(latch), flow_.place_of(latch) + 1})) {}

  void add_if_it_fits() {
    constexpr size_t kLongestCopy = 1000;
    constexpr u32 kMostWordsLoaded = 128;
    if (!is_straight()) return;
    find_loaded_values();
    u32 trips = code_.setting == 0 ? 4 : 16;
    while (trips * body_.size() > kLongestCopy || trips * words_loaded_early_ > kMostWordsLoaded) trips /= 2;
    if (trips < 2 || words_loaded_early_ == 0 || !can_run_ahead()) return;
    for (u32 trip = 0; trip < trips; ++trip) std::ranges::for_each(body_, [&](const Instruction& one) { copy(one); });
    write();
    code_.result.details.insert(fmt::format("by {}", trips));
  }

 private:
  enum Phase : u8 { kCounters, kLoads, kRest };

  bool holds(u32 place) const { return place >= flow_.place_of(body_.front()) && place <= flow_.place_of(latch_); }

  // Entered only at its head, and with no branches but exits.
  bool is_straight() const {
    for (const Instruction& branch : code_.function.body) {
      if (!branch.mnemonic.is(Opcode::bra) || &branch == &latch_ || !holds(flow_.target_of(branch))) continue;
      if (holds(flow_.place_of(branch)) || flow_.target_of(branch) != flow_.target_of(latch_)) return false;
    }
    return std::ranges::all_of(body_, [&](const Instruction& one) {
      if (one.mnemonic.is(Opcode::bra)) return one.guard || &one == &latch_;
      return !one.guard && (is_pure(one) || is_plain_access(one));
    });
  }

  bool reads_loaded(const Instruction& instruction) const {
    return std::ranges::any_of(read_by(instruction), [&](u32 reg) { return loaded_.contains(reg); });
  }

  void find_loaded_values() {
    for (size_t before = ~size_t{0}; std::exchange(before, loaded_.size()) != loaded_.size();) {
      for (const Instruction& one : body_) {
        if (!one.mnemonic.is(Opcode::ld) && !reads_loaded(one)) continue;
        for (const u32 reg : written_by(one)) loaded_.insert(reg);
      }
    }
    for (const Instruction& one : body_) {
      if (phase_of(one) != kLoads) continue;
      for (const u32 reg : written_by(one)) words_loaded_early_ += ceil_div(code_.bits_of_register(reg), 32);
    }
  }

  Phase phase_of(const Instruction& instruction) const {
    if (reads_loaded(instruction) || instruction.mnemonic.is(Opcode::st)) return kRest;
    if (!instruction.mnemonic.is(Opcode::ld)) return kCounters;
    const bool may_change =
        std::ranges::any_of(body_, [&](const Instruction& one) { return may_feed(one, instruction); });
    return !may_change || instruction.mnemonic.has(ptx::Modifier::nc) ? kLoads : kRest;
  }

  bool may_feed(const Instruction& store, const Instruction& load) const {
    if (!store.mnemonic.is(Opcode::st)) return false;
    const ptx::Space stored = space_of(store), loaded = space_of(load);
    if (stored != loaded && stored != ptx::Space::generic && loaded != ptx::Space::generic) return false;
    return may_overlap(code_.facts, pointers_.roots_of(*address_in(store)), pointers_.roots_of(*address_in(load)));
  }

  // Trips past an exit that depends on data must have no effect, and must read only what the counter's bound covers.
  bool can_run_ahead() const {
    bool has_bound = false, searches = false, has_late_access = false;
    for (const Instruction& one : body_) {
      if (one.guard) (phase_of(one) == kCounters ? has_bound : searches) = true;
      has_late_access |= is_plain_access(one) && phase_of(one) == kRest;
    }
    return has_bound && !(searches && has_late_access);
  }

  void copy(const Instruction& instruction) {
    const Phase phase = phase_of(instruction);
    if (instruction.mnemonic.is(Opcode::bra)) {
      if (!instruction.guard) return;
      ptx::Operand leaves = *instruction.guard;
      leaves.negated ^= &instruction == &latch_;
      std::string now = code_.text(leaves, names_);
      if (leaves.negated) {
        const std::string stays = std::exchange(now, code_.fresh(1)).substr(1);
        texts_[phase] += statement("not.pred", {now, stays});
      }
      if (!leaves_[phase].empty()) {
        const std::string own = std::exchange(now, code_.fresh(1));
        texts_[phase] += statement("or.pred", {now, leaves_[phase], own});
      }
      leaves_[phase] = now;
      return;
    }
    std::vector<std::string> operands;
    operands.reserve(instruction.operands.size());
    for (const ptx::Operand& operand : instruction.operands) operands.push_back(code_.text(operand, names_));
    for (const u32 reg : written_by(instruction)) names_[reg] = code_.fresh(code_.bits_of_register(reg));
    operands[0] = code_.text(instruction.operands[0], names_);
    texts_[phase] += statement(instruction.mnemonic.text, operands);
  }

  // Whether a later trip, or the code after the loop, may read what a trip leaves in it.
  bool is_carried(u32 reg) const {
    const Instruction* first_writer = *std::ranges::lower_bound(flow_.writers(reg), body_.data());
    return std::ranges::any_of(flow_.readers(reg),
                               [&](const Instruction* reader) { return reader <= first_writer || reader > &latch_; });
  }

  void write() {
    const std::string quick = code_.fresh_label(), slow = code_.fresh_label();
    std::string text = quick + ": .pragma \"nounroll\"; ";
    for (const Phase phase : {kCounters, kLoads, kRest}) {
      text += texts_[phase];
      if (!leaves_[phase].empty()) text += fmt::format("@{} bra {}; ", leaves_[phase], slow);
    }
    for (const auto& [reg, name] : names_) {
      if (!is_carried(reg)) continue;
      const u32 bits = code_.bits_of_register(reg);
      text +=
          statement(bits == 1 ? "mov.pred" : fmt::format("mov.b{}", bits), {code_.function.registers[reg].name, name});
    }
    code_.edit.prepend(body_.front(), text + fmt::format("bra.uni {}; {}: .pragma \"nounroll\"; ", quick, slow));
    code_.replace(latch_, code_.guard(latch_) + statement("bra", {slow}));
  }

  FunctionEdit& code_;
  const Pointers& pointers_;
  const Flow& flow_;
  const Instruction& latch_;
  std::span<const Instruction> body_;
  std::set<u32> loaded_;  // the registers that depend on a load
  u32 words_loaded_early_ = 0;
  FunctionEdit::Renaming names_;
  // By phase:
  std::array<std::string, 3> texts_;
  std::array<std::string, 3> leaves_;  // a predicate: whether any trip so far takes an exit
};

}  // namespace

void unroll_loops(FunctionEdit& code) {
  constexpr double kLeastShare = 0.03;
  const Pointers pointers(code.module, code.function, code.facts);
  double total = 0;
  for (const Instruction& instruction : code.function.body) total += code.weight(instruction);
  for (const Instruction& latch : code.function.body) {
    if (!latch.mnemonic.is(Opcode::bra) || code.flow.target_of(latch) > code.flow.place_of(latch)) continue;
    double own = 0;
    for (const Instruction& one : code.flow.code_of({code.flow.target_of(latch), code.flow.place_of(latch) + 1}))
      own += code.weight(one);
    if (own > kLeastShare * total) LoopCopy(code, pointers, latch).add_if_it_fits();
  }
}

}  // namespace warpsim
