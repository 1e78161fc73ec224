// Kernels that sort, look up and compress.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx storage.cu

// A merge sort of segments of 1792 keys, a block each. A thread sorts seven in registers, an odd number that spreads
// them over the banks. Then in each round it finds where its seven outputs start in two runs, and merges them.
extern "C" __global__ void __launch_bounds__(256) merge_segments(const int* __restrict__ keys, int* sorted) {
  constexpr int kEach = 7, kSegment = 256 * kEach;
  __shared__ int runs[kSegment];
  for (int i = threadIdx.x; i < kSegment; i += 256) runs[i] = keys[blockIdx.x * kSegment + i];
  __syncthreads();
  int own[kEach], first = threadIdx.x * kEach;
  for (int i = 0; i < kEach; ++i) own[i] = runs[first + i];
#pragma unroll
  for (int pass = 0; pass < kEach; ++pass)
#pragma unroll
    for (int i = pass % 2; i + 1 < kEach; i += 2) {
      int least = min(own[i], own[i + 1]);
      own[i + 1] = max(own[i], own[i + 1]), own[i] = least;
    }
  for (int i = 0; i < kEach; ++i) runs[first + i] = own[i];
  __syncthreads();
  for (int threads = 2; threads <= 256; threads *= 2) {
    int length = threads / 2 * kEach, start = (threadIdx.x & -threads) * kEach, middle = start + length;
    int before = first - start, low = max(0, before - length), high = min(before, length);
    while (low < high) {
      int taken = (low + high) / 2;
      if (runs[start + taken] <= runs[middle + before - 1 - taken])
        low = taken + 1;
      else
        high = taken;
    }
    int a = start + low, b = middle + before - low;
    auto peek = [&](int at) { return runs[min(at, kSegment - 1)]; };
    int left = peek(a), right = peek(b);
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      if (b >= middle + length || (a < middle && left <= right))
        own[i] = left, left = peek(++a);
      else
        own[i] = right, right = peek(++b);
    }
    __syncthreads();
    for (int i = 0; i < kEach; ++i) runs[first + i] = own[i];
    __syncthreads();
  }
  for (int i = threadIdx.x; i < kSegment; i += 256) sorted[blockIdx.x * kSegment + i] = runs[i];
}

struct Tree {
  const uint4* levels[6];
};

// Point queries in a full B+ tree of 16 keys a node, stored by levels. An inner key is the least under its child.
// Four lanes take a query, and read a node together. A key that is absent gives -1.
extern "C" __global__ void __launch_bounds__(256)
    look_up_in_tree(Tree tree, const int* __restrict__ values, const unsigned* __restrict__ queries, int* found) {
  int query = blockIdx.x * 64 + threadIdx.x / 4, part = threadIdx.x % 4, node = 0;
  unsigned wanted = queries[query];
  uint4 keys;
#pragma unroll
  for (int level = 0; level < 6; ++level) {
    keys = __ldg(tree.levels[level] + node * 4 + part);
    int under = (keys.x <= wanted) + (keys.y <= wanted) + (keys.z <= wanted) + (keys.w <= wanted);
    under += __shfl_xor_sync(~0u, under, 1);
    under += __shfl_xor_sync(~0u, under, 2);
    node = node * 16 + max(under - 1, 0);
  }
  if (node / 4 % 4 != part) return;
  bool present = keys.x == wanted || keys.y == wanted || keys.z == wanted || keys.w == wanted;
  found[query] = present ? values[node] : -1;
}

// Run-length codes of segmentation masks: the places at which a map of scores crosses the threshold, in order. A block
// takes a map of up to 65536 pixels, and a thread 16 of them at a time. Crossings past `room` are only counted.
extern "C" __global__ void __launch_bounds__(256)
    encode_masks(int pixels, int room, int threshold, const unsigned char* __restrict__ maps, unsigned short* crossings,
                 int* counts) {
  __shared__ int warp_totals[8];
  const unsigned char* map = maps + size_t(blockIdx.x) * pixels;
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, written = 0;
  for (int first = threadIdx.x * 16; first < pixels; first += 4096) {
    uint4 packed = *reinterpret_cast<const uint4*>(map + first);
    unsigned words[4] = {packed.x, packed.y, packed.z, packed.w}, inside = 0;
#pragma unroll
    for (int i = 0; i < 16; ++i) inside |= unsigned((words[i / 4] >> i % 4 * 8 & 255) > threshold) << i;
    unsigned changes = (inside ^ (inside << 1 | (first > 0 && map[first - 1] > threshold))) & 0xffff;
    int end = __popc(changes);
    for (int step = 1; step < 32; step *= 2) {
      int below = __shfl_up_sync(~0u, end, step);
      if (lane >= step) end += below;
    }
    if (lane == 31) warp_totals[warp] = end;
    __syncthreads();
    int at = written + end - __popc(changes);
    for (int i = 0; i < 8; ++i) {
      if (i < warp) at += warp_totals[i];
      written += warp_totals[i];
    }
    for (; changes && at < room; changes &= changes - 1)
      crossings[blockIdx.x * room + at++] = first + __ffs(changes) - 1;
    __syncthreads();
  }
  if (threadIdx.x == 0) counts[blockIdx.x] = written;
}

// Decodes range asymmetric numeral systems, with 32 symbols whose frequencies sum to 1024. A warp takes a chunk. Its
// 32 states share one stream, from which those that run low take 16 bits each, in the order of their lanes.
extern "C" __global__ void __launch_bounds__(256)
    decode_ans(int length, const int* __restrict__ starts, const unsigned* __restrict__ states,
               const unsigned short* __restrict__ streams, unsigned char* symbols) {
  __shared__ unsigned table[1024];
  int lane = threadIdx.x, chunk = blockIdx.x * 8 + threadIdx.y;
  for (int symbol = threadIdx.y; symbol < 32; symbol += 8) {
    int start = starts[symbol], frequency = starts[symbol + 1] - start;
    for (int i = lane; i < frequency; i += 32) table[start + i] = frequency << 20 | i << 8 | symbol;
  }
  __syncthreads();
  unsigned state = states[chunk * 32 + lane];
  const unsigned short* stream = streams + size_t(chunk) * length;
  for (int at = lane; at < length; at += 32) {
    unsigned entry = table[state % 1024];
    symbols[size_t(chunk) * length + at] = entry;
    state = (entry >> 20) * (state / 1024) + (entry >> 8 & 4095);
    unsigned low = __ballot_sync(~0u, state < 65536);
    if (state < 65536) state = state << 16 | stream[__popc(low & ((1u << lane) - 1))];
    stream += __popc(low);
  }
}
