#pragma once

#include "isa/ops/form.h"

namespace warpsim {

// How two values can stand to each other. A comparison is the set of those for which it is true.
enum Relation : u8 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

template <class T>
constexpr Relation relation_of(T a, T b) {
  return a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered;
}

enum class Combine : u8 { with_and, with_or, with_xor };

// The flags of setp, set and slct.
struct Comparison {
  ptx::Type type;
  u8 relations;
  Combine combine = Combine::with_and;
  bool ftz = false;
};

// For one lane's bool, or for a LaneMask.
template <class T>
constexpr T combined(T test, T c, Combine combine) {
  return static_cast<T>(combine == Combine::with_and ? test & c : combine == Combine::with_or ? test | c : test ^ c);
}

// Takes .eq, .lo, .ltu or whichever other comparison the type has.
u8 take_comparison(Form& form, ptx::Type type);

}  // namespace warpsim
