#pragma once

#include "isa/ops/action.h"

namespace warpsim {

// Applies the operation to one element at `target`. `compared` matters only to compare_and_swap. The card's shared
// and global atomics differ on subnormals and signalling NaNs.
void apply_atomic(AtomicOp operation, ptx::Type type, bool in_shared, u8* target, const u8* operand,
                  const u8* compared);

// For memory that the host's threads may be changing meanwhile: up to 8 bytes change in one step. Gives what was there
// in `old`.
void apply_atomic_beside_host(AtomicOp operation, ptx::Type type, u8* target, const u8* operand, const u8* compared,
                              u8* old);

}  // namespace warpsim
