// Level 1 of BLAS: a grid-stride loop over a few vectors, which updates them or sums them. A kernel's name has the
// bytes of an element.
#include "frontend/stand_ins/kernels/vector_pass_arguments.h"

using Arguments = warpsim::VectorPassArguments;

__device__ float value_of(unsigned char bits) { return bits; }
__device__ float value_of(unsigned short bits) { return __uint_as_float(unsigned{bits} << 16); }
__device__ float value_of(float value) { return value; }
__device__ double value_of(double value) { return value; }
__device__ double value_of(double2 value) { return value.x + value.y; }

template <class Element, class Sum>
__device__ Element element_of(Sum value) {
  if constexpr (sizeof(Element) > sizeof(Sum)) {
    return {value, value};
  } else {
    return static_cast<Element>(value);
  }
}

template <class Sum>
__device__ Sum sum_over_warp(Sum sum) {
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  return sum;
}

template <class Element>
__device__ void pass(const Arguments& arguments) {
  using Sum = decltype(value_of(Element()));
  Sum sum = 0;
  uint64_t index = blockIdx.x * Arguments::kThreads + threadIdx.x;
  const auto place = [&](const Arguments::Vector& vector) {
    auto* const pointer = reinterpret_cast<Element*>(vector.start + index * vector.step_bytes);
    __builtin_assume(__isGlobal(pointer));
    return pointer;
  };
#pragma unroll 1
  for (unsigned round = 0; round < arguments.rounds && index < arguments.length; ++round) {
    Element loaded[2]{};
    for (int i = 0; i < 2; ++i) {
      if (arguments.inputs[i].start != 0) loaded[i] = *place(arguments.inputs[i]);
    }
    sum = fma(value_of(loaded[0]), value_of(loaded[1]), sum);
    for (int i = 0; i < 2; ++i) {
      if (arguments.outputs[i].start != 0) *place(arguments.outputs[i]) = element_of<Element>(sum);
    }
    index += gridDim.x * Arguments::kThreads;
  }
  if (arguments.sums == 0) return;

  constexpr unsigned kWarps = Arguments::kThreads / 32;
  __shared__ Sum of_warps[kWarps];
  sum = sum_over_warp(sum);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = sum_over_warp(threadIdx.x < kWarps ? of_warps[threadIdx.x] : 0);
  if (threadIdx.x == 0) reinterpret_cast<Element*>(arguments.sums)[blockIdx.x] = element_of<Element>(sum);
}

#define VECTOR_PASS(bytes, Element)                                      \
  extern "C" __global__ void __launch_bounds__(Arguments::kThreads)      \
      vector_pass_##bytes(const __grid_constant__ Arguments arguments) { \
    pass<Element>(arguments);                                            \
  }

VECTOR_PASS(1, unsigned char)
VECTOR_PASS(2, unsigned short)
VECTOR_PASS(4, float)
VECTOR_PASS(8, double)
VECTOR_PASS(16, double2)
