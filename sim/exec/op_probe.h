#pragma once

#include "isa/ops/op.h"

namespace warpsim {

class Executor;

// Looks at the values of a timed warp's straight code, which is then interpreted. It changes nothing, not even where
// bursts end.
class OpProbe {
 public:
  virtual ~OpProbe() = default;
  virtual void before(const Executor& executor, const Op& op, LaneMask active) = 0;
  // Not called if the op's results are left to the commit.
  virtual void after(const Executor& executor, const Op& op, LaneMask active) = 0;
};

}  // namespace warpsim
