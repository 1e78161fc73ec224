// Reads or writes each of a few tensors once, in whole vectors: the least that an operator on them can cost.
#include <cstdint>

constexpr int kStreams = 8;

struct Stream {
  uintptr_t start;
  unsigned is_written;
  unsigned vectors_per_block;
  unsigned long long bytes;
};

struct Streams {
  Stream of[kStreams];
  unsigned count;
  unsigned unused;
};

extern "C" __global__ void __launch_bounds__(128) traffic(const __grid_constant__ Streams streams) {
  uint4 sum{};
#pragma unroll 1
  for (unsigned s = 0; s < streams.count; ++s) {
    const Stream stream = streams.of[s];
    const uintptr_t first = (stream.start + 15) / 16;
    const uintptr_t end = (stream.start + stream.bytes) / 16;
    if (first >= end) {  // too small to hold a vector
      auto* byte = reinterpret_cast<volatile unsigned char*>(stream.start);
      if (blockIdx.x == 0 && stream.is_written) *byte = sum.x;
      if (blockIdx.x == 0 && !stream.is_written) sum.x ^= *byte;
      continue;
    }
    uint4 loaded[4]{};
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned in_block = threadIdx.x + 128 * i;
      const uintptr_t at = first + uintptr_t{blockIdx.x} * stream.vectors_per_block + in_block;
      if (in_block >= stream.vectors_per_block || at >= end) continue;
      auto* vector = reinterpret_cast<uint4*>(at * 16);
      if (stream.is_written) {
        *vector = sum;
      } else {
        loaded[i] = __ldg(vector);
      }
    }
#pragma unroll
    for (const uint4& v : loaded) sum = {sum.x ^ v.x, sum.y ^ v.y, sum.z ^ v.z, sum.w ^ v.w};
  }
}
