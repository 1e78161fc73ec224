// Elementwise operators on tensors of mixed types. Each access goes through a switch on the type, and since a value
// is converted inside its case, a thread has only one load in flight.
#include <cuda_fp16.h>

#include "operator.cuh"

constexpr unsigned kThreads = 128;
constexpr int kPerThread = 4;

// In the order of _TYPES in elementwise.py.
enum Type : unsigned { kU8, kI8, kI16, kI32, kI64, kF16, kF32, kF64, kComplex64, kComplex128, kBool, kBf16 };

__device__ __forceinline__ float load_as_float(Type type, uintptr_t at) {
  switch (type) {
    case kU8: return load<1>(at);
    case kI8: return static_cast<signed char>(load<1>(at));
    case kI16: return static_cast<short>(load<2>(at));
    case kI32: return static_cast<int>(load<4>(at));
    case kI64: return static_cast<long long>(load<8>(at));
    case kF16: return __half2float(__ushort_as_half(load<2>(at)));
    case kF32: return __uint_as_float(load<4>(at)) + 1;
    case kF64: return __hiloint2double(load<8>(at), 0);
    case kComplex64: return __uint_as_float(load<8>(at)) + 2;
    case kComplex128: return __hiloint2double(load<16>(at), 1);
    case kBool: return load<1>(at) != 0;
    default: return __uint_as_float(load<2>(at) << 16);
  }
}

__device__ __forceinline__ void store_from_float(Type type, uintptr_t at, float x) {
  switch (type) {
    case kU8: return store<1>(at, static_cast<unsigned>(x));
    case kI8: return store<1>(at, static_cast<int>(x));
    case kI16: return store<2>(at, static_cast<int>(x));
    case kI32: return store<4>(at, static_cast<int>(x));
    case kI64: return store<8>(at, static_cast<long long>(x));
    case kF16: return store<2>(at, __half_as_ushort(__float2half(x)));
    case kF32: return store<4>(at, __float_as_uint(x));
    case kF64: return store<8>(at, __double2hiint(x));
    case kComplex64: return store<8>(at, __float_as_uint(x));
    case kComplex128: return store<16>(at, __double2hiint(x));
    case kBool: return store<1>(at, x != 0);
    default: return store<2>(at, (__float_as_uint(x) + 0x7FFF) >> 16);
  }
}

template <int kInputs>
struct Casting {
  unsigned count;
  Work work;
  struct {
    uintptr_t start;
    Type type;
    unsigned bytes;
  } tensor[1 + kInputs];  // the output first
  Layout<1 + kInputs> layout;
};

template <int kInputs>
__device__ void dense(const Casting<kInputs>& p) {
  const unsigned first = blockIdx.x * kThreads * kPerThread + threadIdx.x;
  const auto address = [&](int t, int i) {
    return p.tensor[t].start + uintptr_t{first + i * kThreads} * p.tensor[t].bytes;
  };
  float x = 0;
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    if (first + i * kThreads >= p.count) break;
#pragma unroll
    for (int t = 1; t <= kInputs; ++t) x += load_as_float(p.tensor[t].type, address(t, i));
  }
  x = __uint_as_float(compute(p.work, __float_as_uint(x)));
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    if (first + i * kThreads >= p.count) break;
    store_from_float(p.tensor[0].type, address(0, i), x + i);
  }
}

template <int kInputs>
__device__ void strided(const Casting<kInputs>& p) {
  unsigned element = blockIdx.x * kThreads * kPerThread + threadIdx.x;
#pragma unroll
  for (int i = 0; i < kPerThread; ++i, element += kThreads) {
    if (element >= p.count) return;
    const auto offsets = p.layout.offsets(element);
    float x = 0;
#pragma unroll
    for (int t = 1; t <= kInputs; ++t) x += load_as_float(p.tensor[t].type, p.tensor[t].start + offsets.of[t]);
    x = __uint_as_float(compute(p.work, __float_as_uint(x)));
    store_from_float(p.tensor[0].type, p.tensor[0].start + offsets.of[0], x);
  }
}

#define KERNELS(inputs)                                                                                      \
  extern "C" __global__ void dense_casting_##inputs(const __grid_constant__ Casting<inputs> p) { dense(p); } \
  extern "C" __global__ void strided_casting_##inputs(const __grid_constant__ Casting<inputs> p) { strided(p); }

// clang-format off
KERNELS(1) KERNELS(2) KERNELS(3)
