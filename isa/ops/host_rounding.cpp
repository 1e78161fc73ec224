#include "isa/ops/host_rounding.h"

#include <cfenv>

namespace warpsim {

void run_with_rounding(Rounding rounding, Handler handler, const Op& op, Frame& frame, LaneMask active) {
  if (rounding == Rounding::nearest_even) return handler(op, frame, active);
  // The compiler cannot see through this pointer, so it moves no arithmetic across the change of mode.
  const volatile Handler opaque = handler;
  std::fesetround(rounding == Rounding::toward_zero ? FE_TOWARDZERO
                  : rounding == Rounding::down      ? FE_DOWNWARD
                                                    : FE_UPWARD);
  opaque(op, frame, active);
  std::fesetround(FE_TONEAREST);
}

}  // namespace warpsim
