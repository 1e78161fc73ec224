// Kernels from databases, graphs and text.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx data.cu
#include <cstdint>

// The indices of the values under a limit, in any order. One lane claims the places for its warp.
extern "C" __global__ void select_rows(int limit, const int* values, int* count, int* chosen) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32, first = 0;
  bool keeps = values[i] < limit;
  unsigned keepers = __ballot_sync(~0u, keeps);
  if (lane == 0 && keepers != 0) first = atomicAdd(count, __popc(keepers));
  first = __shfl_sync(~0u, first, 0);
  if (keeps) chosen[first + __popc(keepers & ((1u << lane) - 1))] = i;
}

// Each key's rank among those of its warp with the same digit, and each block's count of each digit.
extern "C" __global__ void rank_digits(int shift, const unsigned* keys, uint16_t* ranks, unsigned* counts) {
  __shared__ unsigned seen[8][256];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (int w = 0; w < 8; ++w) seen[w][threadIdx.x] = 0;
  __syncthreads();
  for (int round = 0; round < 8; ++round) {
    int i = (blockIdx.x * 8 + warp) * 256 + round * 32 + lane;
    unsigned digit = keys[i] >> shift & 255, peers = __match_any_sync(~0u, digit), before = seen[warp][digit];
    __syncwarp();
    if (lane == __ffs(peers) - 1) seen[warp][digit] = before + __popc(peers);
    __syncwarp();
    ranks[i] = before + __popc(peers & ((1u << lane) - 1));
  }
  __syncthreads();
  unsigned total = 0;
  for (int w = 0; w < 8; ++w) total += seen[w][threadIdx.x];
  counts[threadIdx.x * gridDim.x + blockIdx.x] = total;
}

// A thread takes one packet.
extern "C" __global__ void crc_packets(int words, const unsigned* packets, unsigned* sums) {
  __shared__ unsigned table[256];
  unsigned entry = threadIdx.x;
  for (int bit = 0; bit < 8; ++bit) entry = entry >> 1 ^ (entry & 1 ? 0xedb88320 : 0);
  table[threadIdx.x] = entry;
  __syncthreads();
  int packet = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned crc = ~0u;
  for (int i = 0; i < words; ++i) {
    crc ^= packets[packet * words + i];
    for (int byte = 0; byte < 4; ++byte) crc = table[crc & 255] ^ crc >> 8;
  }
  sums[packet] = ~crc;
}

extern "C" __global__ void pagerank_step(int n, const int* degrees, const int* sources, const float* shares, float* ranks) {
  int node = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int e = 0; e < degrees[node]; ++e) sum += shares[sources[e * n + node]];
  ranks[node] = 0.15f / n + 0.85f * sum;
}

extern "C" __global__ void find_pattern(int n, int length, const uint8_t* text, const uint8_t* pattern, int* found) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i + length <= n; i += gridDim.x * blockDim.x) {
    int same = 0;
    while (same < length && text[i + same] == pattern[same]) ++same;
    if (same == length) atomicAdd(found, 1);
  }
}

// The sum of price times quantity for each of 16 groups, over the rows in a range of days.
extern "C" __global__ void group_totals(int n, const int* days, const uint8_t* groups, const int* quantities,
                                        const long long* prices, unsigned long long* totals) {
  __shared__ unsigned long long partial[16];
  if (threadIdx.x < 16) partial[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    if (days[i] >= 100 && days[i] < 200) atomicAdd(partial + groups[i], prices[i] * quantities[i]);
  __syncthreads();
  if (threadIdx.x < 16) atomicAdd(totals + threadIdx.x, partial[threadIdx.x]);
}

// Each value goes to a place of its own, far from its neighbours'. `mask` + 1 is a power of two.
extern "C" __global__ void permute(unsigned mask, const unsigned* in, unsigned* out) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, place = i * 0x9e3779b1 & mask;
  place = (place ^ place >> 11) * 0x85ebca6b & mask;
  out[place ^ place >> 9] = in[i];
}
