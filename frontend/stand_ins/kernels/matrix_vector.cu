// A matrix times a vector, and the sum of a product's slices of k.
#include <cuda_fp16.h>

#include "frontend/stand_ins/kernels/product_common.cuh"

namespace warpsim::product {
namespace {

// Neighbouring threads read neighbouring packets, so they share a row if lines run along k, and a column if not.
template <class Element, class Sum, int kInPacket>
__device__ void multiply(const MatrixVector& p) {
  struct alignas(kInPacket * sizeof(Element)) Elements {
    Element of[kInPacket];
  };
  constexpr uint32_t kLoads = vector_loads_in_step(sizeof(Elements));
  __shared__ Sum parts[kVectorThreads];
  const Matrix& matrix = p.matrix;
  const bool along_k = matrix.lines_run_along_k;
  const uint32_t sharers = 1 << p.threads_along_k_log2, rows_in_block = kVectorThreads >> p.threads_along_k_log2;
  uint32_t batch = blockIdx.x;
  const uint32_t own_row = along_k ? threadIdx.x >> p.threads_along_k_log2 : threadIdx.x & (rows_in_block - 1);
  const uint32_t row = take_remainder(batch, p.blocks_in_matrix) * rows_in_block + own_row;
  const uint32_t first = along_k ? threadIdx.x & (sharers - 1) : threadIdx.x * sharers / kVectorThreads;
  const uint32_t packets = matrix.line_bytes / sizeof(Elements);
  const bool has_row = row < (along_k ? matrix.lines : packets);
  const uint64_t row_pitch = along_k ? matrix.pitch : sizeof(Elements),
                 k_pitch = along_k ? sizeof(Elements) : matrix.pitch;
  const uint32_t x_pitch = along_k ? sizeof(Elements) : sizeof(Element);

  uint64_t from = matrix.address + batch * matrix.batch_pitch + row * row_pitch + first * k_pitch;
  uint64_t x = p.x + batch * p.x_batch_pitch + first * x_pitch;
  int left = has_row ? (along_k ? packets : matrix.lines) - first : 0;
  Sum sum = 0;
#pragma unroll 1
  for (uint32_t step = 0; step < p.steps; ++step) {
    Packet<sizeof(Elements)> a[kLoads];
    Packet<sizeof(Element)> b[kLoads];
#pragma unroll
    for (uint32_t i = 0; i < kLoads; ++i, from += sharers * k_pitch, x += sharers * x_pitch, left -= sharers) {
      a[i].load_if(left > 0, from);
      b[i].load_if(left > 0, x);
    }
#pragma unroll
    for (uint32_t i = 0; i < kLoads; ++i) {
      Elements row_part;
      Element factor;
      memcpy(&row_part, &a[i], sizeof row_part);
      memcpy(&factor, &b[i], sizeof factor);
#pragma unroll
      for (const Element element : row_part.of) sum += static_cast<Sum>(element) * static_cast<Sum>(factor);
    }
  }

  // The threads of a row are added up within each warp, and then through shared memory.
#pragma unroll
  for (uint32_t distance = 1; distance < 32; distance *= 2) sum += __shfl_xor_sync(~0U, sum, distance);
  if (!along_k || sharers > 32) {
    parts[threadIdx.x] = sum;
    __syncthreads();
#pragma unroll
    for (uint32_t warp = 1; warp < kVectorThreads / 32; ++warp) sum += parts[32 * warp + threadIdx.x % 32];
  }
  if (first != 0 || !has_row) return;
  auto* y = reinterpret_cast<Element*>(p.y + batch * p.y_batch_pitch) + row;
  if (p.epilogue.reads_c) sum += static_cast<Sum>(*y);
  *y = static_cast<Element>(sum);
}

}  // namespace

#define WARPSIM_KERNELS(bits, Element, Sum)                                                                         \
  extern "C" __global__ void gemv_f##bits(const __grid_constant__ MatrixVector p) { multiply<Element, Sum, 1>(p); } \
  extern "C" __global__ void gemv_f##bits##_align16(const __grid_constant__ MatrixVector p) {                       \
    multiply<Element, Sum, 16 / sizeof(Element)>(p);                                                                \
  }
WARPSIM_KERNELS(16, __half, float)
WARPSIM_KERNELS(32, float, float)
WARPSIM_KERNELS(64, double, double)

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
