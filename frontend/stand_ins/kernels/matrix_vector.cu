// A matrix times a few vectors, and the sum of a product's slices of k.
#include <cuda_fp16.h>

#include "frontend/stand_ins/kernels/product_common.cuh"

namespace warpsim::product {
namespace {

template <class Element>
__device__ Element value_of(const Packet<sizeof(Element)>& packet) {
  Element value;
  memcpy(&value, &packet, sizeof value);
  return value;
}

// Neighbouring threads read neighbouring elements, so they share a row if lines run along k, and a column if not.
template <class Element, class Sum, int kVectors>
__device__ void multiply(const MatrixVector& p) {
  constexpr uint32_t kLoads = vector_loads_in_step(kVectors);
  __shared__ Sum parts[kVectors][kVectorThreads];
  const Matrix& matrix = p.matrix;
  const bool along_k = matrix.lines_run_along_k;
  const uint32_t sharers = 1 << p.threads_along_k_log2, rows_in_block = kVectorThreads >> p.threads_along_k_log2;
  uint32_t batch = blockIdx.x;
  const uint32_t own_row = along_k ? threadIdx.x >> p.threads_along_k_log2 : threadIdx.x & (rows_in_block - 1);
  const uint32_t row = take_remainder(batch, p.blocks_in_matrix) * rows_in_block + own_row;
  const uint32_t first = along_k ? threadIdx.x & (sharers - 1) : threadIdx.x * sharers / kVectorThreads;
  const uint32_t line_elements = matrix.line_bytes / sizeof(Element);
  const bool has_row = row < (along_k ? matrix.lines : line_elements);
  const uint64_t row_pitch = along_k ? matrix.pitch : sizeof(Element),
                 k_pitch = along_k ? sizeof(Element) : matrix.pitch;

  uint64_t from = matrix.address + batch * matrix.batch_pitch + row * row_pitch + first * k_pitch;
  const uint32_t step_length = kLoads * sharers, k = along_k ? line_elements : matrix.lines;
  Sum sums[kVectors] = {};
#pragma unroll 1
  for (uint32_t step = 0, at = 0; step < p.steps; ++step, at += step_length) {
    Packet<sizeof(Element)> a[kLoads];
#pragma unroll
    for (uint32_t i = 0; i < kLoads; ++i, from += sharers * k_pitch)
      a[i].load_if(has_row && at + first + i * sharers < k, from);
    // The block's rows all need the same piece of each vector, which so goes through shared memory.
    Packet<sizeof(Element)> x[kVectors];
#pragma unroll
    for (int vector = 0; vector < kVectors; ++vector) {
      x[vector].load_if(at + threadIdx.x < k && vector < p.vectors,
                        p.x + batch * p.x_batch_pitch + (uint64_t{k} * vector + at + threadIdx.x) * sizeof(Element));
    }
    __syncthreads();
#pragma unroll
    for (int vector = 0; vector < kVectors; ++vector) parts[vector][threadIdx.x] = value_of<Element>(x[vector]);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kLoads * kVectors; ++i) {
      sums[i % kVectors] +=
          static_cast<Sum>(value_of<Element>(a[i / kVectors])) * parts[i % kVectors][first % 16 + i / kVectors * 7];
    }
  }

  // The threads of a row are added up within each warp, and then through shared memory.
#pragma unroll
  for (int i = 0; i < 4 * kVectors; ++i)
    sums[i % kVectors] += __shfl_xor_sync(~0U, sums[i % kVectors], 1 << i / kVectors);
  Sum sum = 0;
#pragma unroll
  for (const Sum part : sums) sum += part;
  if (!along_k || sharers > 16) {
    __syncthreads();
    parts[0][threadIdx.x] = sum;
    __syncthreads();
#pragma unroll
    for (uint32_t warp = 1; warp < kVectorThreads / 32; ++warp) sum += parts[0][32 * warp + threadIdx.x % 32];
  }
  if (first >= p.vectors || !has_row) return;
  auto* y = reinterpret_cast<Element*>(p.y + batch * p.y_batch_pitch) + row * p.vectors + first;
  if (p.epilogue.reads_c) sum += static_cast<Sum>(*y);
  *y = static_cast<Element>(sum);
}

}  // namespace

#define WARPSIM_KERNEL(bits, Element, Sum, vectors)                                              \
  extern "C" __global__ void gemv_f##bits##_x##vectors(const __grid_constant__ MatrixVector p) { \
    multiply<Element, Sum, vectors>(p);                                                          \
  }
WARPSIM_KERNEL(16, __half, float, 1)
WARPSIM_KERNEL(32, float, float, 1)
WARPSIM_KERNEL(32, float, float, 2)
WARPSIM_KERNEL(32, float, float, 4)
WARPSIM_KERNEL(32, float, float, 8)
WARPSIM_KERNEL(64, double, double, 1)

// A thread has four words of the sums.
extern "C" __global__ void add_slices(const __grid_constant__ SliceSum p) {
  const uint64_t index = blockIdx.x * uint64_t{blockDim.x} + threadIdx.x;
  if (index >= p.quads) return;
  float4 sum{};
#pragma unroll 1
  for (uint32_t first = 0; first < p.slices; first += p.slices_at_once) {
    Packet<16> parts[kMostSlicesAtOnce];
#pragma unroll
    for (uint32_t i = 0; i < kMostSlicesAtOnce; ++i)
      parts[i].load_if(i < min(p.slices - first, p.slices_at_once), p.workspace + 16 * ((first + i) * p.quads + index));
#pragma unroll
    for (const Packet<16>& part : parts) {
      sum = {sum.x + __uint_as_float(part.w[0]), sum.y + __uint_as_float(part.w[1]), sum.z + __uint_as_float(part.w[2]),
             sum.w + __uint_as_float(part.w[3])};
    }
  }
  if (p.epilogue.has_gelu) sum = {gelu(sum.x), gelu(sum.y), gelu(sum.z), gelu(sum.w)};
  if (p.d_is_narrow) {
    auto* to = reinterpret_cast<float2*>(p.d) + index;
    const float2 c = p.epilogue.reads_c ? *to : float2{};
    *to = {sum.x + sum.y + c.x, sum.z + sum.w + c.y};
  } else {
    auto* to = reinterpret_cast<float4*>(p.d) + index;
    const float4 c = p.epilogue.reads_c ? *to : float4{};
    *to = {sum.x + c.x, sum.y + c.y, sum.z + c.z, sum.w + c.w};
  }
}

}  // namespace warpsim::product
