#pragma once

#include <vector>

#include "isa/lower/ir.h"

namespace warpsim::ir {

// The bits of each word that are zero in every lane, in SSA form.
class KnownBits {
 public:
  explicit KnownBits(const Routine& routine);

  u32 zeros(const Value& value) const;
  // Whether or-ing the two is the same as adding them.
  bool are_disjoint(const Value& a, const Value& b) const { return (zeros(a) | zeros(b)) == ~0U; }

 private:
  u32 zeros_of(const Instruction& instruction) const;

  std::vector<u32> zeros_;
};

}  // namespace warpsim::ir
