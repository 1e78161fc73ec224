// From a thread's address to the bytes behind it. Every function here faults rather than reach anything else.
#pragma once

#include "sim/exec/executor.h"

namespace warpsim {

// Where some bytes are.
struct Place {
  ptx::Space space = ptx::Space::global;  // shared_cluster only if it is another block's; never generic
  u64 address = 0;                        // in that space; for shared memory, without the rank
  u8* host = nullptr;                     // null for local memory, which is interleaved, and for a stray read
  const Region* region = nullptr;         // global and constant
  Block* block = nullptr;                 // shared

  u64 physical(const Executor& viewer) const { return physical_address(*region, address, viewer.world().device); }
  Place advanced(u32 bytes) const {
    return {space, address + bytes, host != nullptr ? host + bytes : host, region, block};
  }
};

// Where the program takes its shared memory to start, from which messages count offsets.
u32 shared_begin(const Grid& grid);

// No access can reach a lower shared address.
u32 first_open_shared_byte(const Grid& grid);

// Checks bounds and alignment (a power of two) for one lane, and names the lane's mistake if there is one. An address
// of the shared spaces may be given in 64 bits; only the low 32 count.
Place locate(Executor& executor, const Op& op, u32 lane, ptx::Space space, u64 address, u64 bytes, u32 alignment,
             AccessKind kind);

// The same, but returns false instead of faulting, and leaves Executor::touch to the caller.
bool try_locate(Executor& executor, ptx::Space space, u64 address, u64 bytes, AccessKind kind, Place& place);

// As the thread sees them, its SM's own stores included, and checked by the sanitizer. Writes to global memory, or to
// another block, go through the log. Another block's memory cannot be read this way.
void read_bytes(Executor& executor, const Op& op, u32 lane, const Place& place, void* to, u64 bytes);
void write_bytes(Executor& executor, const Op& op, u32 lane, const Place& place, const void* from, u64 bytes);

// For a handler that goes to Place::host itself, in its own block's shared memory: tells the sanitizer, if it is on.
void check_shared(Executor& executor, const Op& op, u32 lane, u32 address, u64 bytes, AccessKind kind,
                  const void* values = nullptr);

// The first lane of the pattern, with those of the rest that are valid and lie in the same region or space.
LaneMask lanes_beside_first(Executor& executor, ptx::Space space, const AddressPattern& pattern, u32 bytes,
                            AccessKind kind);

// Executor::touch for each lane of the pattern, whose lowest address is at `place`.
void touch_lanes(Executor& executor, const AddressPattern& pattern, const Place& place, u32 bytes);

// Calls `visit(pattern, place)` for groups of lanes that lie in one region or space, until all `active` are done. The
// address is the op's inputs `input` and `input + 1`, plus `offset`, and must be aligned to `bytes`. The place is
// that of the pattern's lowest address.
template <class Visit>
void for_each_group(Executor& executor, const Op& op, size_t input, s32 offset, ptx::Space space, u32 bytes,
                    AccessKind kind, LaneMask active, Visit visit) {
  const bool wraps = space == ptx::Space::shared || space == ptx::Space::shared_cluster || space == ptx::Space::local;
  LaneMask tried = active;
  while (active != 0) {
    AddressPattern pattern;
    executor.kernels().analyse(executor.in(op.input(input)), executor.in(op.input(input + 1)), tried,
                               wraps ? static_cast<u32>(offset) : 0, bytes, pattern);
    if (!wraps) pattern.lowest += static_cast<u64>(s64{offset});
    Place place;
    const bool aligned = (pattern.lowest & (bytes - 1)) == 0 && pattern.low_bits == 0;
    if (!aligned || !try_locate(executor, space, pattern.lowest, u64{pattern.span} + bytes, kind, place)) [[unlikely]] {
      if (!std::has_single_bit(pattern.lanes)) {
        tried = lanes_beside_first(executor, space, pattern, bytes, kind);
        continue;
      }
      place = locate(executor, op, std::countr_zero(pattern.lanes), space, pattern.lowest, bytes, bytes, kind);
    }
    if (place.region != nullptr && place.region->kind == RegionKind::managed) [[unlikely]]
      touch_lanes(executor, pattern, place, bytes);
    visit(pattern, place);
    tried = active &= ~pattern.lanes;
  }
}

}  // namespace warpsim
