// A matrix times a vector, and the sum of a product's slices of k.
#include <cuda_fp16.h>

#include "frontend/stand_ins/kernels/product_common.cuh"

namespace warpsim::product {
namespace {

// Neighbouring threads read neighbouring elements, so they share a row if lines run along k, and a column if not.
template <class Element, class Sum>
__device__ void multiply(const MatrixVector& p) {
  __shared__ Sum parts[kVectorThreads];
  const Matrix& matrix = p.matrix;
  const bool along_k = matrix.lines_run_along_k;
  const uint32_t sharers = 1 << p.threads_along_k_log2, rows_in_block = kVectorThreads >> p.threads_along_k_log2;
  uint32_t batch = blockIdx.x;
  const uint32_t own_row = along_k ? threadIdx.x >> p.threads_along_k_log2 : threadIdx.x & (rows_in_block - 1);
  const uint32_t row = take_remainder(batch, p.blocks_in_matrix) * rows_in_block + own_row;
  const uint32_t first = along_k ? threadIdx.x & (sharers - 1) : threadIdx.x >> (7 - p.threads_along_k_log2);
  const uint32_t line_elements = matrix.line_bytes / sizeof(Element);
  const bool has_row = row < (along_k ? matrix.lines : line_elements);
  const uint64_t row_pitch = along_k ? matrix.pitch : sizeof(Element),
                 k_pitch = along_k ? sizeof(Element) : matrix.pitch;

  uint64_t from = matrix.address + batch * matrix.batch_pitch + row * row_pitch + first * k_pitch;
  const auto* x = reinterpret_cast<const Element*>(p.x + batch * p.x_batch_pitch) + first;
  int left = has_row ? (along_k ? line_elements : matrix.lines) - first : 0;
  Sum sum = 0;
#pragma unroll 1
  for (uint32_t step = 0; step < p.steps; ++step) {
    Element a[kVectorLoadsInStep] = {}, b[kVectorLoadsInStep] = {};
#pragma unroll
    for (uint32_t i = 0; i < kVectorLoadsInStep; ++i, from += sharers * k_pitch, x += sharers, left -= sharers) {
      if (left > 0) a[i] = __ldg(reinterpret_cast<const Element*>(from));
      if (left > 0) b[i] = __ldg(x);
    }
#pragma unroll
    for (uint32_t i = 0; i < kVectorLoadsInStep; ++i) sum += static_cast<Sum>(a[i]) * static_cast<Sum>(b[i]);
  }

  parts[first * rows_in_block + own_row] = sum;
  __syncthreads();
  if (first != 0 || !has_row) return;
#pragma unroll 4
  for (uint32_t i = 1; i < sharers; ++i) sum += parts[i * rows_in_block + own_row];
  auto* y = reinterpret_cast<Element*>(p.y + batch * p.y_batch_pitch) + row;
  if (p.epilogue.reads_c) sum += static_cast<Sum>(*y);
  *y = static_cast<Element>(sum);
}

}  // namespace

extern "C" __global__ void gemv_f16(const __grid_constant__ MatrixVector p) { multiply<__half, float>(p); }
extern "C" __global__ void gemv_f32(const __grid_constant__ MatrixVector p) { multiply<float, float>(p); }
extern "C" __global__ void gemv_f64(const __grid_constant__ MatrixVector p) { multiply<double, double>(p); }

// A thread has four words of the sums.
extern "C" __global__ void add_slices(const __grid_constant__ SliceSum p) {
  const uint64_t index = blockIdx.x * uint64_t{blockDim.x} + threadIdx.x;
  if (index >= p.quads) return;
  float4 sum{};
#pragma unroll 4
  for (uint32_t slice = 0; slice < p.slices; ++slice) {
    const float4 part = __ldg(reinterpret_cast<const float4*>(p.workspace) + slice * p.quads + index);
    sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z, sum.w + part.w};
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
