// What the timing of a machine instruction depends on besides its OpClass.
#pragma once

#include <variant>

#include "support/types.h"

namespace warpsim {

// Of a tensor instruction, for one warp. But for f64 ones, they are counted as f16 ones: tf32 twice, 8-bit half.
struct MultiplyAdds {
  u32 count = 0;
  bool has_narrow_sums = false;  // f16, integers or scaled; GeForce cards hold back only plain sums in f32
};

// A branch or converge instruction that costs what a taken branch does, though the next in the program follows it.
struct AlwaysJumps {};

// A load from a known place in the const Module::variables[variable].
struct ConstantPlace {
  u32 variable = 0;
  u16 offset = 0;
};

// A fence of a wider scope than the block, which has to wait for the warp's stores.
struct FenceBeyondBlock {};

// The kinds of asynchronous operation that a warp gathers in groups: cp.async, cp.async.bulk, and wgmma or
// the loads and stores of tensor memory.
enum class AsyncGroup : u8 { copy, bulk, warpgroup };

struct GroupCommit {
  AsyncGroup group = AsyncGroup::copy;
};

struct GroupWait {
  AsyncGroup group = AsyncGroup::copy;
  bool commits_first = false;  // cp.async.wait_all
  u16 most_pending = 0;        // the latest groups, which need not be done
};

// An instruction on tensor memory. Its shape is known only when it runs.
struct OnTensorMemory {};

// FFMA2 and its kin, which issue once and go through their pipe twice.
struct FloatPair {};

// A load through the constant cache at an address in a register.
struct IndexedConstant {};

using OpDetail = std::variant<std::monostate, MultiplyAdds, AlwaysJumps, ConstantPlace, FenceBeyondBlock, GroupCommit,
                              GroupWait, OnTensorMemory, FloatPair, IndexedConstant>;

// None, if it is no tensor instruction.
constexpr u32 multiply_adds_of(const OpDetail& detail) {
  const auto* multiply_adds = std::get_if<MultiplyAdds>(&detail);
  return multiply_adds != nullptr ? multiply_adds->count : 0;
}

}  // namespace warpsim
