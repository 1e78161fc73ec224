// Gathers and scatters. The indices that are loaded are all zero, so each is mixed with a hash of its place.
#include "operator.cuh"

enum Direction : unsigned { kGather, kScatter, kScatterAdd };

struct Indexed {
  unsigned count;
  unsigned per_thread;
  Direction direction;
  Work work;
  unsigned range;   // of an index
  unsigned stride;  // in bytes, of what it indexes
  uintptr_t plain;  // the side that is not indexed, if any
  uintptr_t index[2];
  uintptr_t indexed;
  Layout<3> layout;  // of plain, index and indexed
};

template <int kBytes>
__device__ void indexed(const Indexed& p) {
  unsigned element = blockIdx.x * blockDim.x * p.per_thread + threadIdx.x;
#pragma unroll 1
  for (unsigned n = p.per_thread; n != 0 && element < p.count; --n, element += blockDim.x) {
    const auto offsets = p.layout.offsets(element);
    unsigned index = offsets.of[1] + load<4>(aligned<4>(p.index[0] + offsets.of[1]));
    if (p.index[1] != 0) index += load<4>(aligned<4>(p.index[1] + offsets.of[1] + (index == 1)));
    index = (index + (compute(p.work, index) == 1)) * 0x9E3779B1U;
    index = __umulhi((index ^ index >> 15) * 0x85EBCA6BU, p.range);
    const uintptr_t there = aligned<kBytes>(p.indexed + offsets.of[2] + uintptr_t{index} * p.stride);
    const uintptr_t here = aligned<kBytes>(p.plain + offsets.of[0]);
    if (p.direction == kGather) {
      store<kBytes>(here, load<kBytes>(there));
    } else if (const unsigned word = load<kBytes>(here, 0, p.plain != 0); p.direction == kScatter) {
      store<kBytes>(there, word);
    } else {
      asm volatile("red.global.add.f32 [%0], %1;" ::"l"(aligned<4>(there)), "f"(__uint_as_float(word)) : "memory");
    }
  }
}

#define INDEXED(bytes) \
  extern "C" __global__ void indexed_##bytes(const __grid_constant__ Indexed p) { indexed<bytes>(p); }

// clang-format off
INDEXED(1) INDEXED(2) INDEXED(4) INDEXED(8) INDEXED(16)
