// An operation as it runs: a handler, and the registers that it names.
#pragma once

#include "isa/ops/action.h"
#include "support/types.h"

namespace warpsim {

// One 32-bit plane of a register, for a whole warp. A 64-bit value is two planes, the low one first. The bits above
// an 8- or 16-bit value are arbitrary, so readers drop them.
struct alignas(128) Row {
  u32 lanes[kWarpSize];
  u32& operator[](size_t lane) { return lanes[lane]; }
  const u32& operator[](size_t lane) const { return lanes[lane]; }
};

// Where an operand lives. The low bit means "in the launch's constant pool" for a row, and "negated" for a predicate.
struct Slot {
  u32 bits = 0;
  static constexpr Slot row(u32 index) { return {index * u32{sizeof(Row)}}; }
  static constexpr Slot constant(u32 index) { return {index * u32{sizeof(Row)} | 1U}; }
  // Predicate 0 is always true, and is never written.
  static constexpr Slot predicate(u32 index, bool negated = false) { return {index << 1U | (negated ? 1U : 0U)}; }
  bool operator==(const Slot&) const = default;
};

// The registers of the function that a warp is running.
class Frame {
 public:
  Frame() = default;
  Frame(Row* rows, const Row* constants, LaneMask* predicates)
      : bases_{reinterpret_cast<std::uintptr_t>(rows), reinterpret_cast<std::uintptr_t>(constants) - 1},
        predicates_(predicates) {}

  const Row& in(Slot slot) const { return *reinterpret_cast<const Row*>(bases_[slot.bits & 1U] + slot.bits); }
  Row& out(Slot slot) const { return *reinterpret_cast<Row*>(bases_[0] + slot.bits); }
  LaneMask test(Slot slot) const { return predicates_[slot.bits >> 1U] ^ (0U - (slot.bits & 1U)); }
  void set(Slot slot, LaneMask value, LaneMask active) const {
    LaneMask& word = predicates_[slot.bits >> 1U];
    word = (word & ~active) | (value & active);
  }

  // Where native code finds them, when it moves on to another warp.
  static constexpr size_t kRowsOffset = 0, kPredicatesOffset = 2 * sizeof(std::uintptr_t);

 private:
  std::uintptr_t bases_[2] = {};
  LaneMask* predicates_ = nullptr;
};

struct Op;

// Changes only the `active` lanes, of which there is at least one. A result may share its row with any input, so a
// handler reads a lane's inputs before it writes that lane's results.
using Handler = void (*)(const Op& op, Frame& frame, LaneMask active);

struct Op {
  Handler run = nullptr;           // null where sim/exec supplies the handler for `action`
  const Slot* operands = nullptr;  // the results, then the inputs
  u16 results = 0;
  u16 inputs = 0;
  Slot guard = Slot::predicate(0);
  Action action = Action::compute;
  Access access;
  u32 flags = 0;               // the handler's own: rounding, comparison, shape
  s32 offset = 0;              // added to the address of a memory operation
  u32 target = 0;              // branch: an op; indexed_branch: a jump table; call: a call site
  u32 reconverge = 0;          // branches: the op at which the lanes meet again, or kNoReconvergence
  u32 machine = 0;             // its first machine instruction; the next op's `machine` ends them
  u32 origin = 0;              // index into Program::origins
  u32 mnemonic = 0;            // index into Program::mnemonics
  u64 predicate_operands = 0;  // bit i: operands[i] is a predicate; set for the first 64 operands

  Slot result(size_t i) const { return operands[i]; }
  Slot input(size_t i) const { return operands[results + i]; }
};

// Lanes that part here meet again only when their function returns.
constexpr u32 kNoReconvergence = ~0U;
// For lanes that may break out of a loop: they stop wherever any meet, to see whether they are awaited.
constexpr u32 kAnyJoin = ~1U;

}  // namespace warpsim
