#pragma once

#include "isa/ops/action.h"

namespace warpsim {

// Applies the operation to one element at `target`. `compared` matters only to compare_and_swap. The card's shared
// and global atomics differ on subnormals and signalling NaNs.
void apply_atomic(AtomicOp operation, ptx::Type type, bool in_shared, u8* target, const u8* operand,
                  const u8* compared);

}  // namespace warpsim
