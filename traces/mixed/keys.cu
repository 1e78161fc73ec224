// Kernels from hashing.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx keys.cu

using u64 = unsigned long long;

__device__ u64 add_with_product(u64 a, u64 b) { return a + b + 2 * (u64(unsigned(a)) * unsigned(b)); }

__device__ u64 rotate_right(u64 x, int bits) { return x >> bits | x << (64 - bits); }

__device__ void mix(u64 (&v)[4]) {
  v[0] = add_with_product(v[0], v[1]), v[3] = rotate_right(v[3] ^ v[0], 32);
  v[2] = add_with_product(v[2], v[3]), v[1] = rotate_right(v[1] ^ v[2], 24);
  v[0] = add_with_product(v[0], v[1]), v[3] = rotate_right(v[3] ^ v[0], 16);
  v[2] = add_with_product(v[2], v[3]), v[1] = rotate_right(v[1] ^ v[2], 63);
}

// Four lanes each hold a column of 4 x 4 words. They mix the columns, then the diagonals.
__device__ void permute(u64 (&v)[4]) {
  mix(v);
#pragma unroll
  for (int i = 1; i < 4; ++i) v[i] = __shfl_sync(~0u, v[i], (threadIdx.x + i) % 4, 4);
  mix(v);
#pragma unroll
  for (int i = 1; i < 4; ++i) v[i] = __shfl_sync(~0u, v[i], (threadIdx.x + 4 - i) % 4, 4);
}

// The first pass of Argon2d with one lane: each block of 1 KiB mixes the last with an earlier one that the last
// chooses. A warp takes a password. Blocks are stored in the order that the warp holds them.
extern "C" __global__ void argon2_blocks(int blocks, const u64* __restrict__ seeds, u64* memory, u64* finals) {
  __shared__ u64 tiles[2][8][20];
  auto& tile = tiles[threadIdx.y];
  int lane = threadIdx.x, group = lane / 4, column = lane % 4, password = blockIdx.x * 2 + threadIdx.y;
  u64 *own = memory + size_t(password) * blocks * 128 + lane, last[4];
#pragma unroll
  for (int i = 0; i < 8; ++i) own[32 * i] = last[i % 4] = seeds[password * 256 + 32 * i + lane];
  for (int block = 2; block < blocks; ++block) {
    unsigned random = __shfl_sync(~0u, unsigned(last[0]), 0);
    int earlier = block - 2 - __umulhi(block - 1, __umulhi(random, random));
    auto in_row = [&](int i) -> u64& { return tile[group][4 * i + column]; };
    auto in_column = [&](int i) -> u64& { return tile[2 * i + column / 2][2 * group + column % 2]; };
    u64 v[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) v[i] = last[i] ^= own[earlier * 128 + 32 * i];
    permute(v);
#pragma unroll
    for (int i = 0; i < 4; ++i) in_row(i) = v[i];
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 4; ++i) v[i] = in_column(i);
    permute(v);
#pragma unroll
    for (int i = 0; i < 4; ++i) in_column(i) = v[i];
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 4; ++i) own[block * 128 + 32 * i] = last[i] ^= in_row(i);
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) finals[password * 128 + 32 * i + lane] = last[i];
}

// A minimal perfect hash as a cascade of bitmaps, each half the last. A key's number is the rank of the first set bit
// that it hits, or -1 if it hits none. A sector of 32 bytes holds 224 bits, then the count of set bits before it.
extern "C" __global__ void look_up_perfect_hash(unsigned sectors, int levels, const unsigned* __restrict__ bitmaps,
                                                const u64* __restrict__ keys, int* numbers) {
  int query = blockIdx.x * blockDim.x + threadIdx.x, number = -1;
  u64 key = keys[query];
  for (int level = 0; level < levels; ++level, bitmaps += 8 * sectors, sectors /= 2) {
    u64 hash = (key + level) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    const unsigned* sector = bitmaps + 8 * __umulhi(hash >> 32, sectors);
    int bit = __umulhi(hash, 224);
    if (!(sector[bit / 32] >> bit % 32 & 1)) continue;
    uint4 low = reinterpret_cast<const uint4*>(sector)[0], high = reinterpret_cast<const uint4*>(sector)[1];
    unsigned words[7] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z}, rank = high.w;
#pragma unroll
    for (int i = 0; i < 7; ++i) rank += __popc(words[i] & __funnelshift_lc(~0u, 0, max(bit - 32 * i, 0)));
    number = rank;
    break;
  }
  numbers[query] = number;
}
