// Kernels from hashing and search.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx lookup.cu

__device__ unsigned rotate_left(unsigned x, int by) { return __funnelshift_l(x, x, by); }

// SHA-1 of the single block that HMAC's inner and outer hashes each take: a digest, padded, after a block of key.
__device__ __forceinline__ void hash_digest(const unsigned* __restrict__ keyed, unsigned (&digest)[5]) {
  unsigned w[16] = {digest[0], digest[1], digest[2], digest[3], digest[4], 0x80000000};
  unsigned a = keyed[0], b = keyed[1], c = keyed[2], d = keyed[3], e = keyed[4];
  w[15] = (64 + 20) * 8;
#pragma unroll
  for (int t = 0; t < 80; ++t) {
    if (t >= 16) w[t % 16] = rotate_left(w[(t - 3) % 16] ^ w[(t - 8) % 16] ^ w[(t - 14) % 16] ^ w[t % 16], 1);
    unsigned mixed = t < 20   ? ((b & c) | (~b & d)) + 0x5a827999
                     : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                     : t < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                              : (b ^ c ^ d) + 0xca62c1d6;
    mixed += rotate_left(a, 5) + e + w[t % 16];
    e = d, d = c, c = rotate_left(b, 30), b = a, a = mixed;
  }
  digest[0] = keyed[0] + a, digest[1] = keyed[1] + b, digest[2] = keyed[2] + c;
  digest[3] = keyed[3] + d, digest[4] = keyed[4] + e;
}

// Some iterations of PBKDF2, from each key's inner and outer states.
extern "C" __global__ void stretch_keys(int iterations, const unsigned* __restrict__ states, unsigned* digests,
                                        unsigned* keys) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, count = gridDim.x * blockDim.x;
  unsigned keyed[10], digest[5], key[5] = {};
  for (int k = 0; k < 10; ++k) keyed[k] = states[k * count + i];
  for (int k = 0; k < 5; ++k) digest[k] = digests[k * count + i];
  for (int round = 0; round < iterations; ++round) {
    hash_digest(keyed, digest);
    hash_digest(keyed + 5, digest);
    for (int k = 0; k < 5; ++k) key[k] ^= digest[k];
  }
  for (int k = 0; k < 5; ++k) digests[k * count + i] = digest[k], keys[k * count + i] ^= key[k];
}

// XXH64 of pages of 4 KiB. Four lanes share a page, one for each of the hash's accumulators.
extern "C" __global__ void checksum_pages(const unsigned long long* __restrict__ pages, unsigned long long* sums) {
  using u64 = unsigned long long;
  constexpr u64 kP1 = 0x9e3779b185ebca87, kP2 = 0xc2b2ae3d27d4eb4f, kP3 = 0x165667b19e3779f9, kP4 = 0x85ebca77c2b2ae63;
  auto rotate = [](u64 x, int by) { return x << by | x >> (64 - by); };
  auto absorb = [&](u64 state, u64 word) { return rotate(state + word * kP2, 31) * kP1; };
  int page = (blockIdx.x * blockDim.x + threadIdx.x) / 4, part = threadIdx.x % 4;
  u64 state = part == 0 ? kP1 + kP2 : part == 1 ? kP2 : part == 2 ? 0 : 0 - kP1, parts[4];
#pragma unroll 8
  for (int stripe = 0; stripe < 128; ++stripe) state = absorb(state, pages[page * 512 + stripe * 4 + part]);
  for (int k = 0; k < 4; ++k) parts[k] = __shfl_sync(~0u, state, k, 4);
  u64 hash = rotate(parts[0], 1) + rotate(parts[1], 7) + rotate(parts[2], 12) + rotate(parts[3], 18);
  for (u64 each : parts) hash = (hash ^ absorb(0, each)) * kP1 + kP4;
  hash += 4096;
  hash = (hash ^ hash >> 33) * kP2;
  hash = (hash ^ hash >> 29) * kP3;
  if (part == 0) sums[page] = hash ^ hash >> 32;
}

// The nearest point to each query in a k-d tree that is stored as a heap, by backtracking with a bounded number of
// visits. The axes take turns by depth.
extern "C" __global__ void descend_kd_tree(int nodes, int visits, const float4* __restrict__ tree,
                                           const float4* __restrict__ queries, int* nearest) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, pending[24], top = 0, node = 1, found = 0;
  float4 query = queries[i];
  float gaps[24], best = INFINITY;
  for (int visit = 0; visit < visits; ++visit) {
    while (node >= nodes && top)
      if (gaps[--top] < best) node = pending[top];
    if (node >= nodes) break;
    float4 point = tree[node];
    float x = query.x - point.x, y = query.y - point.y, z = query.z - point.z;
    float square = fmaf(x, x, fmaf(y, y, z * z));
    if (square < best) best = square, found = node;
    int axis = (31 - __clz(node)) % 3;
    float gap = axis == 0 ? x : axis == 1 ? y : z;
    node = 2 * node + (gap > 0);
    if (node < nodes && gap * gap < best) pending[top] = node ^ 1, gaps[top++] = gap * gap;
  }
  nearest[i] = found;
}

// Subsequence dynamic time warping: the best match of a pattern of 128 samples in each recording. A lane holds four
// samples of the pattern, and runs one step behind the lane before it.
extern "C" __global__ void warp_series(int length, const float* __restrict__ pattern, const float* __restrict__ series,
                                       float* costs) {
  int recording = blockIdx.x * blockDim.y + threadIdx.y, lane = threadIdx.x;
  float own[4], cells[4], corner = lane ? INFINITY : 0, best = INFINITY;
  for (int k = 0; k < 4; ++k) own[k] = pattern[4 * lane + k], cells[k] = INFINITY;
  for (int step = 0; step < length + 31; ++step) {
    float above = __shfl_up_sync(~0u, cells[3], 1), diagonal = corner;
    corner = above = lane ? above : 0;
    if (step < lane || step - lane >= length) continue;
    float sample = series[recording * length + step - lane];
    for (int k = 0; k < 4; ++k) {
      float gap = sample - own[k], before = cells[k];
      above = cells[k] = fmaf(gap, gap, fminf(above, fminf(before, diagonal)));
      diagonal = before;
    }
    best = fminf(best, cells[3]);
  }
  if (lane == 31) costs[recording] = best;
}
