// What the stand-ins for PyTorch's operators are made of. Their values mean nothing, so a function such as tanh is
// here a count of the instructions that it takes, and tensors of several types share one width of access.
#pragma once

#include <cstdint>

// Loads if `at < limit`. The rest of a vector is fetched too, but one word is enough to wait for it.
template <int kBytes>
__device__ __forceinline__ unsigned load(uintptr_t address, unsigned at = 0, unsigned limit = 1) {
  unsigned word = 0;
#define LOAD(instruction)                                                                \
  asm volatile("{ .reg .pred p; .reg .b32 t<3>; setp.lt.u32 p, %2, %3; " instruction "}" \
               : "+r"(word)                                                              \
               : "l"(address), "r"(at), "r"(limit)                                       \
               : "memory")
  if constexpr (kBytes == 1) LOAD("@p ld.global.u8 %0, [%1];");
  if constexpr (kBytes == 2) LOAD("@p ld.global.u16 %0, [%1];");
  if constexpr (kBytes == 4) LOAD("@p ld.global.u32 %0, [%1];");
  if constexpr (kBytes == 8) LOAD("@p ld.global.v2.u32 {%0, t0}, [%1];");
  if constexpr (kBytes == 16) LOAD("@p ld.global.v4.u32 {%0, t0, t1, t2}, [%1];");
#undef LOAD
  return word;
}

template <int kBytes>
__device__ __forceinline__ void store(uintptr_t address, unsigned word, unsigned at = 0, unsigned limit = 1) {
#define STORE(instruction)                                                                                   \
  asm volatile("{ .reg .pred p; setp.lt.u32 p, %2, %3; " instruction "}" ::"r"(word), "l"(address), "r"(at), \
               "r"(limit)                                                                                    \
               : "memory")
  if constexpr (kBytes == 1) STORE("@p st.global.u8 [%1], %0;");
  if constexpr (kBytes == 2) STORE("@p st.global.u16 [%1], %0;");
  if constexpr (kBytes == 4) STORE("@p st.global.u32 [%1], %0;");
  if constexpr (kBytes == 8) STORE("@p st.global.v2.u32 [%1], {%0, %0};");
  if constexpr (kBytes == 16) STORE("@p st.global.v4.u32 [%1], {%0, %0, %0, %0};");
#undef STORE
}

// A tensor of a narrower type is reached by accesses that overlap, which touch the sectors that its own would.
template <int kBytes>
__device__ __forceinline__ uintptr_t aligned(uintptr_t address) {
  return address & ~uintptr_t{kBytes - 1};
}

// Rounds of three kinds, as arithmetic.py packs them. Each takes 16 issue slots, its loop included.
struct Work {
  unsigned packed;

  __device__ unsigned plain() const { return packed & 0xFFF; }
  __device__ unsigned special() const { return packed >> 12 & 0x3FF; }  // two are transcendental
  __device__ unsigned doubles() const { return packed >> 22; }          // eight are in double precision
};

template <int kCount, class Real>
__device__ __forceinline__ void multiply_add(Real (&x)[4]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) x[i % 4] = fma(x[i % 4], Real{.5}, x[i % 4]);
}

__device__ __forceinline__ unsigned compute(Work work, unsigned word) {
  if (work.packed == 0) return word;
  const float first = __uint_as_float(word);
  float x[4] = {first, first + 1, first + 2, first + 3};
#pragma unroll 1
  for (unsigned n = work.plain(); n != 0; --n) multiply_add<13>(x);
#pragma unroll 1
  for (unsigned n = work.special(); n != 0; --n) {
    asm volatile("ex2.approx.ftz.f32 %0, %0; ex2.approx.ftz.f32 %1, %1;" : "+f"(x[2]), "+f"(x[3]));
#pragma unroll
    for (int i = 0; i < 11; ++i) x[i % 2] = fmaf(x[i % 2], .5F, x[i % 2]);
  }
#pragma unroll 1
  for (unsigned n = work.doubles(); n != 0; --n) {
    double wide[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) wide[i] = __hiloint2double(__float_as_int(x[i]), 0);
    multiply_add<8>(wide);
#pragma unroll
    for (int i = 0; i < 4; ++i) x[i] = __int_as_float(__double2hiint(wide[i]));
  }
  return __float_as_uint(x[0]) ^ __float_as_uint(x[1]) ^ __float_as_uint(x[2]) ^ __float_as_uint(x[3]);
}

// Turns an element's number into its offsets in a few tensors, in bytes, with a multiply in place of each division.
template <int kTensors>
struct Layout {
  static constexpr int kMostDims = 8;

  struct Offsets {
    unsigned of[kTensors];
  };

  unsigned dims;
  struct {
    unsigned size, magic, shift;
  } divider[kMostDims];
  unsigned stride[kMostDims][kTensors];

  __device__ __forceinline__ Offsets offsets(unsigned element) const {
    Offsets offsets{};
#pragma unroll
    for (int dim = 0; dim < kMostDims; ++dim) {
      if (dim == dims) break;
      const unsigned rest = (__umulhi(element, divider[dim].magic) + element) >> divider[dim].shift;
      const unsigned at = element - rest * divider[dim].size;
      element = rest;
#pragma unroll
      for (int t = 0; t < kTensors; ++t) offsets.of[t] += at * stride[dim][t];
    }
    return offsets;
  }
};
