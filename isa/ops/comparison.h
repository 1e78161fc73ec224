#pragma once

#include "isa/ops/form.h"

namespace warpsim {

// How two values can stand to each other. A comparison is the set of those for which it is true.
enum Relation : u8 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

template <class T>
constexpr Relation relation_of(T a, T b) {
  return a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered;
}

// Takes .eq, .lo, .ltu or whichever other comparison the type has.
u8 take_comparison(Form& form, ptx::Type type);

}  // namespace warpsim
