// Modifiers and operands that the instructions which touch memory have in common.
#pragma once

#include "isa/ops/form.h"

namespace warpsim {

// Takes the memory-order and scope modifiers, and returns whether other threads may watch the access.
bool take_ordering(Form& form);

// Takes the cache operators, eviction priorities and prefetch sizes. `operands` is the count without a cache policy.
CacheHint take_cache_hints(Form& form, size_t operands);

AtomicOp take_atomic_op(Form& form);

// st.async and red.async, with the .async already taken.
void decode_store_async(Form& form);
void decode_reduce_async(Form& form);
// st.bulk, likewise.
void decode_store_bulk(Form& form);

}  // namespace warpsim
