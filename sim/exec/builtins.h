// The functions that a kernel may call without defining: vprintf, __assertfail, malloc and free.
#pragma once

#include "sim/exec/executor.h"

namespace warpsim {

void call_builtin(Executor& executor, const Op& op, Builtin builtin, const CallSite& site, LaneMask active);

}  // namespace warpsim
