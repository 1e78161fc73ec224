// Kernels that work on many tensors in one launch: the foreach operators, fused optimizers, and cat.
#include "operator.cuh"

// The part of a launch that lies in one tensor of each list.
struct Piece {
  unsigned first_block;
  unsigned vectors;
  unsigned vectors_per_block;
  unsigned unused;
  uintptr_t input[4];
  uintptr_t output[3];
};

struct Lists {
  unsigned outputs;
  Work work;
  unsigned char piece_of_block[320];
  Piece piece[10];
};

template <int kBytes, int kInputs>
__device__ void lists(const Lists& p) {
  const Piece piece = p.piece[p.piece_of_block[blockIdx.x]];
  const unsigned first = (blockIdx.x - piece.first_block) * piece.vectors_per_block;
  const unsigned end = min(first + piece.vectors_per_block, piece.vectors);
#pragma unroll 1
  for (unsigned vector = first + threadIdx.x; vector < end; vector += blockDim.x) {
    const uintptr_t offset = uintptr_t{vector} * kBytes;
    unsigned loaded[1 + kInputs]{};
#pragma unroll
    for (int s = 0; s < kInputs; ++s) loaded[1 + s] = load<kBytes>(aligned<kBytes>(piece.input[s]) + offset);
#pragma unroll
    for (int s = 0; s < kInputs; ++s) loaded[0] ^= loaded[1 + s];
    const unsigned word = compute(p.work, loaded[0]);
#pragma unroll
    for (int s = 0; s < (kInputs > 2 ? 3 : 2); ++s) {
      store<kBytes>(aligned<kBytes>(piece.output[s]) + offset, word, s, p.outputs);
    }
  }
}

struct Cat {
  uintptr_t output;
  unsigned inputs;  // that are described; the blocks of any others take theirs in turn
  Work work;
  struct {
    uintptr_t start;
    unsigned count;
    unsigned last;  // offset
    unsigned output_offset;
    unsigned last_output_offset;
  } input[32];
  Layout<2> layout;  // of the output and of the largest input
};

template <int kBytes>
__device__ void cat(const Cat& p) {
  const auto input = p.input[blockIdx.y < p.inputs ? blockIdx.y : blockIdx.y % p.inputs];
  const unsigned threads = gridDim.x * blockDim.x;
#pragma unroll 1
  for (unsigned element = blockIdx.x * blockDim.x + threadIdx.x; element < input.count; element += threads) {
    const auto offsets = p.layout.offsets(element);
    const unsigned word =
        compute(p.work, element) ^ load<kBytes>(aligned<kBytes>(input.start + min(offsets.of[1], input.last)));
    store<kBytes>(aligned<kBytes>(p.output + min(input.output_offset + offsets.of[0], input.last_output_offset)), word);
  }
}

#define LISTS(bytes, inputs) \
  extern "C" __global__ void lists_##inputs##_##bytes(const __grid_constant__ Lists p) { lists<bytes, inputs>(p); }
#define CAT(bytes) \
  extern "C" __global__ void cat_##bytes(const __grid_constant__ Cat p) { cat<bytes>(p); }

// clang-format off
#define KERNELS(bytes) LISTS(bytes, 0) LISTS(bytes, 1) LISTS(bytes, 2) LISTS(bytes, 3) LISTS(bytes, 4)
KERNELS(8) KERNELS(16)
CAT(1) CAT(2) CAT(4) CAT(8) CAT(16)
