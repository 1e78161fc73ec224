// What an operation does beyond computing registers from registers. sim/exec carries these out.
#pragma once

#include "isa/syntax/type.h"

namespace warpsim {

// Comments give results <- inputs. An address is always two planes; a 32-bit one has zero for its high plane.
enum class Action : u8 {
  compute,       // `run` does it all, lane by lane
  collective,    // `run` does it, across lanes. The last input is the member mask, and exec gathers those lanes first
  nothing,       // only takes time: fences, prefetches, asynchronous groups
  read_special,  // one or two planes <- ; flags is a ptx::Special

  load,    // elements <- address
  store,   // <- address, elements
  atomic,  // old elements, or none <- address, elements (cas: compared, then new); flags is an AtomicOp
  spill,   // <- ; times a local store of one word at `offset` in the spill area, and moves no value
  fill,    // likewise a local load

  branch,          // to `target`
  indexed_branch,  // <- index; `target` is a jump table
  call,            // <- nothing, or a function's address (two planes); `target` is a call site
  ret,
  exit,
  trap,
  sleep,  // <- nanoseconds

  barrier,          // result or none <- id, threads (0: the whole block), predicate; flags is a BarrierOp
  cluster_arrive,   // <-
  cluster_wait,     // <-
  mbarrier,         // state, predicate or none <- address, two planes of argument; flags is an MbarrierOp
  copy_async,       // <- shared address, global address (its offset in flags), bytes to read
  copy_bulk,        // see isa/ops/async_copy.cpp
  copy_tensor,      // likewise
  tensor_map_edit,  // likewise

  load_matrix,      // ldmatrix; see isa/tensor/matrix_memory.cpp
  store_matrix,     // stmatrix
  load_fragment,    // wmma.load
  store_fragment,   // wmma.store
  warpgroup_mma,    // wgmma.mma_async
  tensor_allocate,  // tcgen05.alloc and its kin; see isa/tensor/tensor_memory.h
  tensor_move,      // tcgen05.ld and tcgen05.st
  tensor_work,      // tcgen05.mma, cp, shift and commit
  cancel_cluster,   // <- address of the answer, of the mbarrier, and that one's offset; flags is 1 for a multicast
  texture,          // tex, tld4, txq, suld, sust
};

enum class AtomicOp : u8 { add, min, max, inc, dec, bit_and, bit_or, bit_xor, exchange, compare_and_swap };

// Shared memory has atomics only for 32-bit integers, and for swapping. ptxas makes the rest loops of compare-and-swap.
inline bool needs_swap_loop_in_shared(AtomicOp operation, ptx::Type type) {
  return operation < AtomicOp::exchange && (ptx::is_float(type) || ptx::bits_of(type) == 64);
}

enum class BarrierOp : u8 { sync, arrive, popc, all, any };

enum class MbarrierOp : u8 {
  init,
  invalidate,
  arrive,  // the argument is the count, then the bytes to expect
  arrive_and_drop,
  expect_bytes,
  complete_bytes,
  test_state,
  test_parity,
  wait_state,  // try_wait, which may suspend the thread
  wait_parity,
  arrive_after_copies,  // cp.async.mbarrier.arrive; the argument is 1 for .noinc
};

enum class CacheHint : u8 {
  normal,
  bypass_l1,  // .cg, .cv, L1::no_allocate
  streaming,  // .cs, .lu, evict_first
};

// How an operation touches memory.
struct Access {
  ptx::Space space = ptx::Space::generic;
  ptx::Type type = ptx::Type::b32;  // of an element
  u8 elements = 1;
  u8 element_planes = 1;  // a load extends each element to this many planes
  CacheHint hint = CacheHint::normal;
  bool ordered = false;    // volatile, relaxed, acquire or release: never moved or merged, and seen by other SMs
  bool read_only = false;  // ld.global.nc
  // Set by lowering.
  bool in_registers = false;  // a call's parameter: kept in local memory here, but in registers on the card
  bool is_promoted = false;   // likewise, an element of a small local array
  bool aggregated = false;    // an atomic whose lanes on one address are combined before it is issued
  bool awaited = false;       // an atomic that acquires, and so waits for its answer even if nothing uses that
};

}  // namespace warpsim
