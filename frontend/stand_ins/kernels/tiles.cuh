// Attention and convolution, which have one form. A block streams tiles of two tensors through shared memory, and at
// each step multiplies, perhaps takes a softmax and multiplies again; then it stores its result. tiles.py describes
// each to these kernels. A tile is one stretch of memory here, which blocks share just as they would the real one.
#pragma once

#include "operator.cuh"

enum Role : int {
  kHeld,  // fetched once, such as the queries
  kLeft,  // these two are fetched for each step
  kRight,
  kDirect,  // loaded into registers at each step, such as a mask
  kAdded,   // added to at each step, such as the queries' gradient
  kResult,
  kRoles
};

struct Tiles {
  unsigned steps;
  unsigned causal_tiles;  // if not 0, the block at place n takes (causal_tiles - n) / causal_tiles of the steps
  unsigned stages;
  unsigned products[2];  // in rounds, for each warp or warpgroup
  unsigned scores;       // in rounds of 16 for each thread
  Work before;
  Work each_step;
  Work after;
  unsigned unused;
  struct {
    uintptr_t start;
    unsigned bytes;   // of a tile; a multiple of 16
    unsigned period;  // in bytes: successive steps take successive tiles, and then start again
  } tile[kRoles];
  Layout<kRoles + 1> layout;  // of the blocks' first tiles, and then of their places
};

// A block's way through the tiles of one tensor.
class Cursor {
 public:
  __device__ Cursor(const Tiles& p, Role role, const Layout<kRoles + 1>::Offsets& offsets)
      : bytes(p.tile[role].bytes),
        start_(aligned<16>(p.tile[role].start + offsets.of[role])),
        period_(p.tile[role].period) {}

  __device__ uintptr_t next() {
    const uintptr_t address = start_ + at_;
    at_ = at_ + bytes < period_ ? at_ + bytes : 0;
    return address;
  }

  const unsigned bytes;

 private:
  uintptr_t start_;
  unsigned period_;
  unsigned at_ = 0;
};

__device__ inline unsigned steps_of(const Tiles& p, unsigned place) {
  return p.causal_tiles == 0 ? p.steps : (p.steps * (p.causal_tiles - place) + p.causal_tiles - 1) / p.causal_tiles;
}

__device__ inline unsigned shared_start() {
  extern __shared__ __align__(1024) char shared_memory[];
  return static_cast<unsigned>(__cvta_generic_to_shared(shared_memory));
}

// A thread's share of a tile, in the pairs of 16-bit values that its accumulators are laid out by. The tile is a whole
// number of the 2 KiB that a warp loads at once.
__device__ inline unsigned load_pairs(Cursor& from, unsigned thread, unsigned threads) {
  unsigned word = 0;
  const uintptr_t tile = from.next();
#pragma unroll 1
  for (unsigned at = thread / 32 * 2048 + thread % 32 * 4; at < from.bytes; at += 64 * threads) {
    const auto* first = reinterpret_cast<const unsigned*>(tile + at);
#pragma unroll
    for (unsigned i = 0; i < 16; ++i) word ^= __ldg(first + 32 * i);
  }
  return word;
}

// The running maximum and sum of online softmax, with the scaling of the sums so far.
__device__ inline float softmax(unsigned rounds, float x) {
  if (rounds == 0) return x;
  float most[4] = {x, x + 1, x + 2, x + 3};
#pragma unroll 1
  for (unsigned n = rounds; n != 0; --n) {
#pragma unroll
    for (int i = 0; i < 16; ++i) asm volatile("max.f32 %0, %0, %1;" : "+f"(most[i % 4]) : "f"(most[(i + 1) % 4]));
  }
  x = fmaxf(fmaxf(most[0], most[1]), fmaxf(most[2], most[3]));
  x = fmaxf(x, __shfl_xor_sync(~0U, x, 1));
  x = fmaxf(x, __shfl_xor_sync(~0U, x, 2));
  float sum[4] = {};
#pragma unroll 1
  for (unsigned n = rounds; n != 0; --n) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      float weight = fmaf(x, i + 2.F, x);
      asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(weight));
      sum[i % 4] += weight;
      most[i % 4] = fmaf(most[i % 4], .5F, weight);
    }
    x += 1;
  }
  return sum[0] + sum[1] + sum[2] + sum[3] + most[0] + most[1] + most[2] + most[3];
}

// The result goes through shared memory, so that it is stored in whole lines.
template <class Barrier>
__device__ void store_result(const Tiles& p, Cursor result, unsigned word, unsigned thread, unsigned threads,
                             unsigned buffer, Barrier barrier) {
  word = compute(p.after, word);
  barrier();
#pragma unroll 4
  for (unsigned at = 16 * thread; at < result.bytes; at += 16 * threads)
    asm volatile("st.shared.v4.u32 [%0], {%1, %1, %1, %1};" ::"r"(buffer + 16 * thread), "r"(word));
  barrier();
  const uintptr_t tile = result.next();
#pragma unroll 4
  for (unsigned at = 16 * thread; at < result.bytes; at += 16 * threads) {
    asm volatile("{.reg .b32 t<3>; ld.shared.v4.u32 {%0, t0, t1, t2}, [%1];}" : "=r"(word) : "r"(buffer + 16 * thread));
    store<16>(tile + at, word);
  }
}
