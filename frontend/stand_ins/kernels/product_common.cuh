// What all the kernels of products use.
#pragma once

#include "frontend/stand_ins/kernels/product_shape.h"

// A call would put the sums in local memory.
#define WARPSIM_INLINE __device__ __forceinline__

namespace warpsim::product {

// Leaves the quotient in `value`.
__device__ inline uint32_t take_remainder(uint32_t& value, const Divisor& divisor) {
  const uint32_t whole = value;
  value = (__umulhi(whole, divisor.multiplier) + whole) >> divisor.shift;
  return whole - value * divisor.value;
}

struct Tile {
  uint32_t row;
  uint32_t column;
  uint32_t slice;
  uint32_t matrix;  // of the batch
  uint32_t result;  // counts both of those

  __device__ Tile(const TileOrder& order, uint32_t index) {
    row = take_remainder(index, order.rows_in_band);
    column = take_remainder(index, order.columns);
    row += take_remainder(index, order.bands) * order.rows_in_band.value;
    result = index;
    slice = take_remainder(index, order.slices);
    matrix = index;
  }
};

__device__ inline uint32_t shared_base() {
  extern __shared__ __align__(1024) char shared_memory[];
  return static_cast<uint32_t>(__cvta_generic_to_shared(shared_memory));
}

__device__ inline float gelu(float x) {
  const float inner = x * (0.7978846f + 0.0356774f * x * x);
  float tanh = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(tanh) : "f"(2.88539f * inner));
  return x - __fdividef(x, tanh + 1);
}

// As many bytes as one access moves. The accesses are volatile asm, or nvcc would drop those whose values go unused.
template <int kBytes>
struct alignas(kBytes < 4 ? 4 : kBytes) Packet {
  uint32_t w[(kBytes + 3) / 4];

  // Zeros, if it is not wanted.
  __device__ void load_if(bool is_wanted, uint64_t address) {
#pragma unroll
    for (uint32_t& word : w) word = 0;
#define WARPSIM_IF(wanted) "{.reg .pred wanted; setp.ne.u32 wanted, " wanted ", 0; @wanted "
    const uint32_t wanted = is_wanted;
    if constexpr (kBytes == 16) {
      asm volatile(WARPSIM_IF("%5") "ld.global.v4.u32 {%0, %1, %2, %3}, [%4];}"
                   : "+r"(w[0]), "+r"(w[1]), "+r"(w[2]), "+r"(w[3])
                   : "l"(address), "r"(wanted));
    } else if constexpr (kBytes == 8) {
      asm volatile(WARPSIM_IF("%3") "ld.global.v2.u32 {%0, %1}, [%2];}"
                   : "+r"(w[0]), "+r"(w[1])
                   : "l"(address), "r"(wanted));
    } else {
      asm volatile(WARPSIM_IF("%2") "ld.global.u%3 %0, [%1];}"
                   : "+r"(w[0])
                   : "l"(address), "r"(wanted), "n"(8 * kBytes));
    }
#undef WARPSIM_IF
  }

  __device__ void store(uint64_t address) const {
    if constexpr (kBytes == 16) {
      asm volatile("st.global.v4.u32 [%4], {%0, %1, %2, %3};" ::"r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]),
                   "l"(address));
    } else if constexpr (kBytes == 8) {
      asm volatile("st.global.v2.u32 [%2], {%0, %1};" ::"r"(w[0]), "r"(w[1]), "l"(address));
    } else {
      asm volatile("st.global.u%2 [%1], %0;" ::"r"(w[0]), "l"(address), "n"(8 * kBytes));
    }
  }

  // These two move at least a word.
  __device__ void load_shared(uint32_t address) {
    if constexpr (kBytes == 16) {
      asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                   : "r"(address));
    } else if constexpr (kBytes == 8) {
      asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];" : "=r"(w[0]), "=r"(w[1]) : "r"(address));
    } else {
      asm volatile("ld.shared.u32 %0, [%1];" : "=r"(w[0]) : "r"(address));
    }
  }

  __device__ void store_shared(uint32_t address) const {
    if constexpr (kBytes == 16) {
      asm volatile("st.shared.v4.u32 [%4], {%0, %1, %2, %3};" ::"r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]),
                   "r"(address));
    } else if constexpr (kBytes == 8) {
      asm volatile("st.shared.v2.u32 [%2], {%0, %1};" ::"r"(w[0]), "r"(w[1]), "r"(address));
    } else {
      asm volatile("st.shared.u32 [%1], %0;" ::"r"(w[0]), "r"(address));
    }
  }
};

}  // namespace warpsim::product
