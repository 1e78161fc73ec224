// Kernels from search.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx puzzles.cu

using u64 = unsigned long long;

// The longest matching prefix of each IPv6 network: a table of its first 16 bits, then a trie of six bits a level. A
// node has a bitmap of its children and one of where runs of equal leaves start, and both kinds are stored densely.
extern "C" __global__ void match_routes(const int* __restrict__ roots, const ulonglong2* __restrict__ bitmaps,
                                        const int2* __restrict__ firsts, const unsigned short* __restrict__ leaves,
                                        const u64* __restrict__ networks, unsigned short* hops) {
  int packet = blockIdx.x * blockDim.x + threadIdx.x;
  u64 network = networks[packet];
  int node = roots[network >> 48], leaf = ~node;  // a negative root is a leaf
  for (int shift = 42; node >= 0; shift -= 6) {
    int digit = network >> shift & 63;
    ulonglong2 maps = bitmaps[node];
    int2 first = firsts[node];
    if (shift == 0 || !(maps.x >> digit & 1)) {
      leaf = first.y + __popcll(maps.y << (63 - digit));
      break;
    }
    node = first.x + __popcll(maps.x << (63 - digit)) - 1;
  }
  hops[packet] = leaves[leaf];
}

// Counts the ways to place eight queens on the open squares of a board, by backtracking. A thread takes a board. A
// frame has a byte each for the squares left to try and for those attacked by column and along the two diagonals.
extern "C" __global__ void place_queens(const u64* __restrict__ boards, int* solutions, int* placements) {
  __shared__ uchar4 frames[7][128];
  int puzzle = blockIdx.x * 128 + threadIdx.x, row = 0, found = 0, placed = 0;
  u64 board = boards[puzzle];
  unsigned untried = board & 255, columns = 0, rising = 0, falling = 0;
  while (untried || row > 0) {
    if (!untried) {
      uchar4 frame = frames[--row][threadIdx.x];
      untried = frame.x, columns = frame.y, rising = frame.z, falling = frame.w;
      if (!untried) continue;
    }
    unsigned queen = untried & -untried, left = (rising | queen) << 1, right = (falling | queen) >> 1;
    untried ^= queen, ++placed;
    unsigned next = board >> 8 * (row + 1) & ~(columns | queen | left | right) & 255;
    if (row == 6) {
      found += next != 0;
    } else if (next) {
      frames[row++][threadIdx.x] = make_uchar4(untried, columns, rising, falling);
      untried = next, columns |= queen, rising = left, falling = right;
    }
  }
  solutions[puzzle] = found, placements[puzzle] = placed;
}

// WalkSAT on 256 clauses of three literals over 64 variables. A warp makes one try, with eight clauses in each lane's
// registers. It picks a false clause, and flips the variable that breaks fewest others or, at times, any of the three.
extern "C" __global__ void flip_variables(int flips, const uchar4* __restrict__ formulas, u64* assignments,
                                          int* false_clauses) {
  int lane = threadIdx.x, attempt = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.y + threadIdx.y;
  const uchar4* clauses = formulas + blockIdx.y * 256;
  u64 variables[8], negated[8], values = assignments[attempt];
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    uchar4 c = clauses[32 * i + lane];
    variables[i] = 1ull << c.x / 2 | 1ull << c.y / 2 | 1ull << c.z / 2;
    negated[i] = u64(c.x % 2) << c.x / 2 | u64(c.y % 2) << c.y / 2 | u64(c.z % 2) << c.z / 2;
  }
  unsigned random = values >> 32, failing;
  for (int flip = 0;; ++flip) {
    u64 holding[8];
    failing = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) holding[i] = variables[i] & (values ^ negated[i]), failing |= (holding[i] == 0) << i;
    unsigned lanes = __ballot_sync(~0u, failing);
    if (!lanes || flip == flips) break;
    random = random * 1664525 + 1013904223;
    int start = random >> 27, chosen = (start + __ffs(__funnelshift_r(lanes, lanes, start)) - 1) % 32;
    uchar4 c = clauses[32 * (__ffs(__shfl_sync(~0u, failing, chosen)) - 1) + chosen];
    int candidates[3] = {c.x / 2, c.y / 2, c.z / 2}, best = 1 << 30;
#pragma unroll
    for (int k = 0; k < 3; ++k) {
      int broken = 0;
#pragma unroll
      for (int i = 0; i < 8; ++i) broken += holding[i] == 1ull << candidates[k];
      best = min(best, __reduce_add_sync(~0u, broken) * 64 + candidates[k]);
    }
    int noise = (random >> 16 & 255) * 6 >> 8;
    if (best >= 64 && noise < 3) best = noise == 0 ? candidates[0] : noise == 1 ? candidates[1] : candidates[2];
    values ^= 1ull << best % 64;
  }
  int total = __reduce_add_sync(~0u, __popc(failing));
  __syncwarp();
  if (lane == 0) assignments[attempt] = values, false_clauses[attempt] = total;
}
