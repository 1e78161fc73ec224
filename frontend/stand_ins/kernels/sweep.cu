// Kernels whose threads walk along the rows of a few tensors, once or several times, and combine what they find:
// reductions, norms, softmax, scans, the passes of a sort. sweep.py describes each to this one.
#include "operator.cuh"

// Planes of rows of columns. Which of them is adjacent in memory is up to the strides, which are in bytes.
struct Stream {
  uintptr_t start;
  unsigned row_stride;
  unsigned column_stride;
  unsigned plane_stride;
  unsigned unused;
};

struct Step {
  Work work;
  unsigned short shuffles;   // one after another
  unsigned short exchanges;  // through shared memory, with a barrier each
};

struct Pass {
  unsigned trips;  // in each plane
  unsigned columns;
  unsigned planes;
  unsigned char inputs;
  unsigned char outputs;
  bool is_unrolled;    // a trip takes kUnroll columns, whose loads are in flight together
  bool is_last_block;  // of those that share a row; it alone goes on, to combine their results
  Step each_trip;
  Step after;
  Stream input[4];
  Stream output[3];
};

// A block has a few rows, and shares their columns with the blocks along y and their planes with those along z.
struct Sweep {
  unsigned rows;
  unsigned rows_are_along_x;  // of the block
  unsigned passes;
  unsigned unused;
  uintptr_t counters;
  Pass pass[6];
};

__device__ __forceinline__ unsigned take(Step step, unsigned word) {
  extern __shared__ unsigned exchanged[];
  word = compute(step.work, word);
  if ((step.shuffles | step.exchanges) == 0) return word;
  const unsigned lanes = __activemask();
#pragma unroll 1
  for (unsigned n = step.shuffles; n != 0; --n) word += __shfl_xor_sync(lanes, word, 1);
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (unsigned n = step.exchanges; n != 0; --n) {
    exchanged[thread] = word;
    __syncthreads();
    word += exchanged[thread & ~1U];
  }
  return word;
}

struct Place {
  unsigned row, column, columns_at_once;
  bool has_row;
};

template <int kBytes, int kUnroll, int kInputs>
__device__ __forceinline__ unsigned walk(const Pass& pass, Place place, unsigned plane, unsigned word) {
  const auto first_of = [&](const Stream& s) {
    return aligned<kBytes>(s.start + uintptr_t{place.row} * s.row_stride + uintptr_t{plane} * s.plane_stride +
                           uintptr_t{place.column} * s.column_stride);
  };
  const auto step_of = [&](const Stream& s) { return place.columns_at_once * s.column_stride & ~(kBytes - 1U); };
  const unsigned columns = place.has_row ? pass.columns : 0;
  uintptr_t from[kInputs], to[3];
#pragma unroll
  for (int s = 0; s < kInputs; ++s) from[s] = first_of(pass.input[s]);
#pragma unroll
  for (int s = 0; s < 3; ++s) {
    if (s >= pass.outputs) break;
    to[s] = first_of(pass.output[s]);
  }
  unsigned column = place.column;
#pragma unroll 1
  for (unsigned n = pass.trips; n != 0; --n, column += kUnroll * place.columns_at_once) {
    unsigned loaded[kUnroll][kInputs];
#pragma unroll
    for (int u = 0; u < kUnroll; ++u) {
#pragma unroll
      for (int s = 0; s < kInputs; ++s) {
        loaded[u][s] = load<kBytes>(from[s], column + u * place.columns_at_once, s < pass.inputs ? columns : 0);
        from[s] += step_of(pass.input[s]);
      }
    }
#pragma unroll
    for (int u = 0; u < kUnroll; ++u) {
#pragma unroll
      for (int s = 0; s < kInputs; ++s) word ^= loaded[u][s];
    }
    word = take(pass.each_trip, word);
#pragma unroll
    for (int s = 0; s < 3; ++s) {
      if (s >= pass.outputs) break;
#pragma unroll
      for (int u = 0; u < kUnroll; ++u) {
        store<kBytes>(to[s], word, column + u * place.columns_at_once, columns);
        to[s] += step_of(pass.output[s]);
      }
    }
  }
  return word;
}

template <int kBytes, int kUnroll, int kInputs>
__device__ void sweep(const Sweep& p) {
  const bool along_x = p.rows_are_along_x != 0;
  const unsigned columns_in_block = along_x ? blockDim.y : blockDim.x;
  const unsigned column_in_block = along_x ? threadIdx.y : threadIdx.x;
  Place place;
  place.row = along_x ? blockIdx.x * blockDim.x + threadIdx.x : blockIdx.x * blockDim.y + threadIdx.y;
  place.column = blockIdx.y * columns_in_block + column_in_block;
  place.columns_at_once = gridDim.y * columns_in_block;
  place.has_row = place.row < p.rows;
  unsigned word = 0;
#pragma unroll 1
  for (unsigned n = 0; n < p.passes; ++n) {
    const Pass& pass = p.pass[n];
    if (pass.is_last_block) {
      __threadfence();
      __syncthreads();
      if ((threadIdx.x | threadIdx.y) == 0) word += atomicAdd(reinterpret_cast<unsigned*>(p.counters) + blockIdx.x, 0);
      if (__syncthreads_or(word == 1) + blockIdx.y < gridDim.y - 1) return;
      __threadfence();
      place.column = column_in_block;
      place.columns_at_once = columns_in_block;
    }
#pragma unroll 1
    for (unsigned plane = blockIdx.z; plane < pass.planes; plane += gridDim.z) {
      word = kUnroll > 1 && pass.is_unrolled ? walk<kBytes, kUnroll, kInputs>(pass, place, plane, word)
                                             : walk<kBytes, 1, kInputs>(pass, place, plane, word);
    }
    word = take(pass.after, word);
  }
}

#define SWEEP(bytes, unroll, inputs)                                                         \
  extern "C" __global__ void __maxnreg__(unroll* inputs* bytes > 32 || inputs > 2 ? 64 : 32) \
      sweep_##inputs##_##bytes##x##unroll(const __grid_constant__ Sweep p) {                 \
    sweep<bytes, unroll, inputs>(p);                                                         \
  }

// clang-format off
#define KERNELS(bytes) SWEEP(bytes, 1, 1) SWEEP(bytes, 1, 2) SWEEP(bytes, 1, 4) SWEEP(bytes, 4, 1) SWEEP(bytes, 4, 2)
KERNELS(2) KERNELS(4) KERNELS(8) KERNELS(16)
SWEEP(2, 16, 1) SWEEP(4, 16, 1) SWEEP(2, 16, 2) SWEEP(4, 16, 2)
