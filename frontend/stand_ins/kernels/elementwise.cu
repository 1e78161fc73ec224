// Elementwise operators on tensors of one type: dense ones by vectors, and any others through their strides.
#include "operator.cuh"

constexpr unsigned kThreads = 128;

template <int kInputs>
struct Dense {
  unsigned vectors;
  Work work;
  struct {
    uintptr_t start;
    unsigned vector_bytes;
    unsigned unused;
  } tensor[1 + kInputs];  // the output first
};

// A thread loads all that it needs before it computes.
template <int kBytes, int kVectors, int kInputs>
__device__ void dense(const Dense<kInputs>& p) {
  const unsigned first = blockIdx.x * kThreads * kVectors + threadIdx.x;
  const auto address = [&](int t, int v) {
    return aligned<kBytes>(p.tensor[t].start + uintptr_t{first + v * kThreads} * p.tensor[t].vector_bytes);
  };
  unsigned loaded[kVectors][1 + kInputs]{};
#pragma unroll
  for (int t = 1; t <= kInputs; ++t) {
#pragma unroll
    for (int v = 0; v < kVectors; ++v) loaded[v][t] = load<kBytes>(address(t, v), first + v * kThreads, p.vectors);
  }
  unsigned word = 0;
#pragma unroll
  for (int v = 0; v < kVectors; ++v) {
#pragma unroll
    for (int t = 1; t <= kInputs; ++t) word ^= loaded[v][t];
  }
  word = compute(p.work, word);
#pragma unroll
  for (int v = 0; v < kVectors; ++v) store<kBytes>(address(0, v), word, first + v * kThreads, p.vectors);
}

template <int kInputs>
struct Strided {
  unsigned count;
  unsigned per_thread;
  Work work;
  uintptr_t start[1 + kInputs];
  Layout<1 + kInputs> layout;
};

// The output may overlap an input, so each element is stored before the next is loaded.
template <int kBytes, int kInputs>
__device__ void strided(const Strided<kInputs>& p) {
  unsigned element = blockIdx.x * kThreads * p.per_thread + threadIdx.x;
#pragma unroll
  for (int i = 0; i < 4; ++i, element += kThreads) {
    if (element >= p.count || (i == 2 && p.per_thread == 2)) return;
    const auto offsets = p.layout.offsets(element);
    unsigned loaded[1 + kInputs]{};
#pragma unroll
    for (int t = 1; t <= kInputs; ++t) loaded[t] = load<kBytes>(aligned<kBytes>(p.start[t] + offsets.of[t]));
#pragma unroll
    for (int t = 1; t <= kInputs; ++t) loaded[0] ^= loaded[t];
    store<kBytes>(aligned<kBytes>(p.start[0] + offsets.of[0]), compute(p.work, loaded[0]));
  }
}

#define DENSE(inputs, bytes, vectors)                                                                        \
  extern "C" __global__ void dense_##inputs##_##bytes##x##vectors(const __grid_constant__ Dense<inputs> p) { \
    dense<bytes, vectors>(p);                                                                                \
  }
#define STRIDED(inputs, bytes)                                                                       \
  extern "C" __global__ void strided_##inputs##_##bytes(const __grid_constant__ Strided<inputs> p) { \
    strided<bytes>(p);                                                                               \
  }

// clang-format off
#define KERNELS(n) \
  DENSE(n, 16, 1) DENSE(n, 16, 2) DENSE(n, 16, 4) DENSE(n, 8, 2) DENSE(n, 4, 2) DENSE(n, 4, 4) DENSE(n, 8, 4) DENSE(n, 2, 4) \
  STRIDED(n, 1) STRIDED(n, 2) STRIDED(n, 4) STRIDED(n, 8)
KERNELS(0) KERNELS(1) KERNELS(2) KERNELS(3)
