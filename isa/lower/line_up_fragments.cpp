// Each operand of an mma is a run of adjacent registers, and so is what a wide load or an mma writes. Words that come
// from such a run in another order must be moved, and ptxas moves them anew for each product.
#include <algorithm>
#include <span>
#include <utility>

#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// Where a word lies among those that were written together.
struct Seat {
  Reg run = kNone;  // its first register; none if the word may be put anywhere
  u32 place = 0;
  u32 length = 0;
};

class Seats {
 public:
  explicit Seats(const Routine& routine) : seats_(routine.registers()) {}

  Seat of(const Value& word) const { return word.is_reg() && word.index < seats_.size() ? seats_[word.index] : Seat{}; }

  void note(const Phi& phi) {
    for (const Value& input : phi.inputs) {
      if (of(input).run != kNone) seats_[phi.reg] = of(input);
    }
  }
  void note(const Instruction& instruction) {
    const auto words = std::span(instruction.results).subspan(instruction.op_results);
    for (u32 i = 0; words.size() > 1 && i < words.size(); ++i)
      seats_[words[i].reg] = {words[0].reg, i, static_cast<u32>(words.size())};
  }

  // Runs are aligned to their length, so the operand must be an aligned part of one, or else consist of whole ones.
  bool are_lined_up(std::span<const Value> operand) const {
    for (size_t i = 0; i < operand.size(); ++i) {
      const Seat seat = of(operand[i]);
      if (seat.run == kNone) continue;
      const size_t shared = std::min<size_t>(seat.length, operand.size()), first = i - i % shared;
      if (seat.place % shared != i % shared) return false;
      for (size_t j = first; j < std::min(first + shared, operand.size()); ++j) {
        const Seat other = of(operand[j]);
        if (other.run != kNone && (other.run != seat.run || other.place + i != seat.place + j)) return false;
      }
    }
    return true;
  }

 private:
  std::vector<Seat> seats_;
};

// A, B and the sums, if the step is all of a product in which A has twice the words of B.
std::vector<std::span<Value>> operands_of_product(Instruction& instruction) {
  if (!instruction.step || (instruction.step->opcode != Sass::hmma && instruction.step->opcode != Sass::imma))
    return {};
  const std::span<Value> reads = std::span(instruction.inputs).subspan(instruction.op_inputs);
  const size_t sums = instruction.results.size() - instruction.op_results;
  if (reads.size() != sums + 3 && reads.size() != sums + 6) return {};
  const size_t b = (reads.size() - sums) / 3;
  return {reads.first(2 * b), reads.subspan(2 * b, b), reads.last(sums)};
}

}  // namespace

void line_up_fragments(Routine& routine) {
  Seats seats(routine);
  for (BasicBlock& block : routine.blocks) {
    for (const Phi& phi : block.phis) seats.note(phi);
    for (Instruction& instruction : std::exchange(block.code, {})) {
      for (const std::span<Value> operand : operands_of_product(instruction)) {
        if (seats.are_lined_up(operand)) continue;
        for (Value& word : operand) {
          if (seats.of(word).run == kNone) continue;
          const Reg moved = routine.add_register(RegisterFile::general);
          block.code.push_back(make_step({Sass::mov, OpClass::move}, {moved}, {word}, instruction.origin));
          word = Value::reg(moved);
        }
      }
      seats.note(instruction);
      block.code.push_back(std::move(instruction));
    }
  }
}

}  // namespace warpsim::ir
