// The functions that a kernel may call without defining: vprintf, __assertfail, malloc, free and CUDA's own.
#pragma once

#include "sim/exec/executor.h"

namespace warpsim {

void call_builtin(Executor& executor, const Op& op, const LinkedFunction& callee, const CallSite& site,
                  LaneMask active);

}  // namespace warpsim
