// Kernels whose threads walk along the rows of a few tensors, once or several times, and combine what they find:
// reductions, norms, softmax, scans, the passes of a sort. sweep.py describes each to this one.
#include "operator.cuh"

// Planes of rows of columns. Which of them is adjacent in memory is up to the strides, which are in bytes.
struct Stream {
  uintptr_t start;
  unsigned row_stride;
  unsigned column_stride;
  unsigned plane_stride;
  unsigned step;  // from one of a thread's columns to its next
};

struct Step {
  Work work;
  unsigned short shuffles;   // one after another
  unsigned short exchanges;  // through shared memory, with a barrier each
};

// A pass's form is a number with four digits: whether only the last of the blocks that share a row makes it, its
// inputs, its outputs, and the logarithm of the columns that a thread has in flight together.
template <int kForm>
struct Pass {
  static constexpr bool kIsForLastBlock = kForm >> 12 != 0;
  static constexpr int kInputs = kForm >> 8 & 0xF, kOutputs = kForm >> 4 & 0xF, kUnroll = 1 << (kForm & 0xF);

  unsigned trips;
  unsigned columns;
  Step each_trip;
  Step after;
  Stream stream[kInputs + kOutputs];
};

template <int kForm, int... kLater>
struct Passes {
  Pass<kForm> first;
  Passes<kLater...> later;
};
template <int kForm>
struct Passes<kForm> {
  Pass<kForm> first;
};

// A block has a few rows of one plane, and shares their columns with the blocks along y.
template <int... kForms>
struct Sweep {
  unsigned rows;
  unsigned rows_are_along_x;  // of the block
  uintptr_t counters;         // of the blocks that have finished
  Passes<kForms...> passes;
};

__device__ __forceinline__ unsigned take(Step step, unsigned word, bool has_values = true) {
  extern __shared__ unsigned exchanged[];
  word = compute({has_values ? step.work.packed : 0}, word);
  if ((step.shuffles | step.exchanges) == 0) return word;
  const unsigned lanes = __activemask(), thread = threadIdx.y * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (unsigned n = step.shuffles; n != 0; --n) word += __shfl_xor_sync(lanes, word, 1);
#pragma unroll 1
  for (unsigned n = step.exchanges; n != 0; --n) {
    exchanged[thread] = word;
    __syncthreads();
    word += exchanged[thread & ~1U];
  }
  return word;
}

struct Place {
  unsigned row;
  bool has_row;
  unsigned column_in_block;
  unsigned columns_in_block;
};

template <int kBytes, int kForm>
__device__ __forceinline__ unsigned walk(const Pass<kForm>& pass, const Place& place, unsigned word) {
  using Form = Pass<kForm>;
  constexpr int kStreams = Form::kInputs + Form::kOutputs;
  const unsigned apart = Form::kIsForLastBlock ? place.columns_in_block : gridDim.y * place.columns_in_block;
  const unsigned columns = place.has_row ? pass.columns : 0;
  unsigned column = place.column_in_block + (Form::kIsForLastBlock ? 0 : blockIdx.y * place.columns_in_block);
  uintptr_t at[kStreams];
#pragma unroll
  for (int s = 0; s < kStreams; ++s) {
    const Stream& stream = pass.stream[s];
    at[s] = aligned<kBytes>(stream.start + (place.row * stream.row_stride + column * stream.column_stride +
                                            blockIdx.z * stream.plane_stride));
  }
  unsigned trips = pass.trips;
#pragma unroll 1
  do {
    unsigned loaded[Form::kUnroll][1 + Form::kInputs]{};
#pragma unroll
    for (int u = 0; u < Form::kUnroll; ++u) {
#pragma unroll
      for (int s = 0; s < Form::kInputs; ++s) {
        loaded[u][s] = load<kBytes>(at[s], column + u * apart, columns);
        at[s] += pass.stream[s].step;
      }
    }
#pragma unroll
    for (int i = 0; i < Form::kUnroll * Form::kInputs; ++i) word ^= loaded[i % Form::kUnroll][i / Form::kUnroll];
    word = take(pass.each_trip, word, column < columns);
#pragma unroll
    for (int u = 0; u < Form::kUnroll; ++u) {
#pragma unroll
      for (int s = Form::kInputs; s < kStreams; ++s) {
        store<kBytes>(at[s], word, column + u * apart, columns);
        at[s] += pass.stream[s].step;
      }
    }
    column += Form::kUnroll * apart;
  } while (--trips != 0);
  return word;
}

// The blocks finish at about one time, so the last in the grid stands for the last to finish.
__device__ __forceinline__ bool is_last_block(uintptr_t counters) {
  __threadfence();
  __syncthreads();
  unsigned finished = 0;
  if ((threadIdx.x | threadIdx.y) == 0) finished = atomicAdd(reinterpret_cast<unsigned*>(counters) + blockIdx.x, 0);
  return __syncthreads_or(finished == ~0U) + blockIdx.y + 1 >= gridDim.y;
}

template <int kBytes, int kForm, int... kLater>
__device__ __forceinline__ void run(const Passes<kForm, kLater...>& passes, const Place& place, uintptr_t counters,
                                    unsigned word) {
  if constexpr (Pass<kForm>::kIsForLastBlock) {
    if (!is_last_block(counters)) return;
    __threadfence();
  }
  word = walk<kBytes>(passes.first, place, word);
  if constexpr (sizeof...(kLater) != 0) run<kBytes>(passes.later, place, counters, take(passes.first.after, word));
}

template <int kBytes, int... kForms>
__device__ __forceinline__ void sweep(const Sweep<kForms...>& p) {
  const bool along_x = p.rows_are_along_x != 0;
  const unsigned row = along_x ? blockIdx.x * blockDim.x + threadIdx.x : blockIdx.x * blockDim.y + threadIdx.y;
  run<kBytes>(p.passes, {row, row < p.rows, along_x ? threadIdx.y : threadIdx.x, along_x ? blockDim.y : blockDim.x},
              p.counters, 0);
}

#define SWEEP_OF(bytes, name, ...)                                          \
  extern "C" __global__ void __launch_bounds__(1024)                        \
      sweep##bytes##_##name(const __grid_constant__ Sweep<__VA_ARGS__> p) { \
    sweep<bytes>(p);                                                        \
  }
#define SWEEP(name, ...) SWEEP_OF(4, name, __VA_ARGS__) SWEEP_OF(16, name, __VA_ARGS__)
#define ONE(a) SWEEP(a, 0x##a)
#define TWO(a, b) SWEEP(a##_##b, 0x##a, 0x##b)
#define THREE(a, b, c) SWEEP(a##_##b##_##c, 0x##a, 0x##b, 0x##c)
#define SPLIT(a) SWEEP(a##_010_1100_010, 0x##a, 0x010, 0x1100, 0x010)

// The forms that planners ask for.
// clang-format off
ONE(010) ONE(012) ONE(110) ONE(120) ONE(210)
TWO(100, 010) TWO(101, 010) TWO(102, 010) TWO(200, 010) TWO(202, 010) TWO(102, 012) TWO(202, 012)
TWO(100, 110) TWO(100, 210) TWO(200, 210) TWO(102, 112) TWO(202, 212) TWO(102, 222) TWO(202, 022)
THREE(100, 100, 010) THREE(100, 100, 110) THREE(102, 100, 012)
SPLIT(100) SPLIT(101) SPLIT(102) SPLIT(202)
SWEEP_OF(4, 104_014, 0x104, 0x014) SWEEP_OF(4, 204_014, 0x204, 0x014) SWEEP_OF(4, 104_010, 0x104, 0x010)
SWEEP_OF(4, 104_100_014, 0x104, 0x100, 0x014)
SWEEP_OF(4, 104_100_014_104_014, 0x104, 0x100, 0x014, 0x104, 0x014)
