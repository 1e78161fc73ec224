// The forms that native code computes in line. Each gives the bits of the vector handler in isa/simd that it replaces.
#pragma once

#include "isa/native/x86_vectors.h"
#include "isa/ops/comparison.h"
#include "isa/simd/hot_forms.h"

namespace warpsim::native {

// One part of each of an op's inputs.
class Inputs {
 public:
  virtual ~Inputs() = default;
  virtual Vector operator[](u32 input) const = 0;
  virtual Mask predicate(u32 input) const = 0;
  virtual u32 flags() const = 0;

  Wide wide(u32 input) const { return {(*this)[input], (*this)[input + 1]}; }
  u32 relations() const { return std::bit_cast<Comparison>(flags()).relations; }
};
using In = const Inputs&;

// One or two planes, or else a predicate.
struct Results {
  Results(Vector only) : planes{std::move(only)} {}
  Results(Wide wide) : planes{std::move(wide.low), std::move(wide.high)} {}
  Results(Mask mask) : truth(std::move(mask)) {}

  std::array<Vector, 2> planes;
  Mask truth;
};

struct InlineForm {
  enum Nans : u8 {
    exact,    // every bit of the inputs counts
    ignored,  // a NaN input may be any NaN
    left,     // that too, and the result is still to be made canonical
  };

  simd::Shape shape;  // one of those of its handler
  Results (*emit)(const Inputs& in);
  Nans nans = exact;
  u32 known_inputs = 0;  // a bit for each input that must be an immediate
};

std::vector<InlineForm> float_forms();

// Null if that handler has none.
const InlineForm* inline_form_of(Handler handler);

}  // namespace warpsim::native
