// Kernels that hash.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx digests.cu

using Word = unsigned long long;

__device__ inline unsigned scramble(unsigned word) {
  word *= 0xcc9e2d51;
  return __funnelshift_l(word, word, 15) * 0x1b873593;
}

__device__ inline unsigned absorb(unsigned hash, unsigned word) {
  hash ^= scramble(word);
  return __funnelshift_l(hash, hash, 13) * 5 + 0xe6546b64;
}

__device__ inline unsigned finish(unsigned hash, int length) {
  hash ^= length;
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

// The first step of a table's shuffle: Murmur3 of a key made of a number and a string picks each row's partition, and
// the rows of each are counted. Strings start at any byte, so aligned words are read and shifted.
extern "C" __global__ void partition_strings(int rows, unsigned partitions, const uint2* __restrict__ numbers,
                                             const int* __restrict__ starts, const int* __restrict__ lengths,
                                             const unsigned* __restrict__ text, unsigned short* choices, int* counts) {
  extern __shared__ int tally[];
  for (int i = threadIdx.x; i < partitions; i += blockDim.x) tally[i] = 0;
  __syncthreads();
  for (int row = blockIdx.x * blockDim.x + threadIdx.x; row < rows; row += gridDim.x * blockDim.x) {
    uint2 number = numbers[row];
    int start = starts[row], length = lengths[row], shift = (start & 3) * 8;
    const unsigned* word = text + (start >> 2);
    unsigned hash = finish(absorb(absorb(42, number.x), number.y), 8), low = *word;
    for (int left = length; left >= 4; left -= 4) {
      unsigned high = *++word;
      hash = absorb(hash, __funnelshift_r(low, high, shift));
      low = high;
    }
    if (int tail = length & 3) hash ^= scramble(__funnelshift_r(low, word[1], shift) & ((1u << 8 * tail) - 1));
    unsigned choice = finish(hash, length) % partitions;
    choices[row] = choice;
    atomicAdd(tally + choice, 1);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < partitions; i += blockDim.x)
    if (tally[i]) atomicAdd(counts + i, tally[i]);
}

// The last phase of a radix hash join, with a count and a sum of products over the matches. A block chains up to 2048
// rows of one partition in shared memory, and streams the other table's rows past them. A row is a key and a value.
extern "C" __global__ void __launch_bounds__(512)
    join_partitions(int pitch, const int* __restrict__ build_sizes, const uint2* __restrict__ build,
                    const int* __restrict__ probe_sizes, const uint2* __restrict__ probe, unsigned* matches,
                    Word* totals) {
  __shared__ uint2 rows[2048];
  __shared__ int heads[2048];
  __shared__ short links[2048];
  auto bucket = [](unsigned key) { return key * 0x9e3779b1 >> 21; };
  int part = blockIdx.x, build_size = build_sizes[part], probe_size = probe_sizes[part];
  for (int i = threadIdx.x; i < 2048; i += 512) heads[i] = -1;
  __syncthreads();
  for (int i = threadIdx.x; i < build_size; i += 512) {
    uint2 row = rows[i] = build[part * 2048 + i];
    links[i] = atomicExch(heads + bucket(row.x), i);
  }
  __syncthreads();
  unsigned count = 0;
  Word total = 0;
  for (int i = threadIdx.x; i < probe_size; i += 512) {
    uint2 row = probe[part * pitch + i];
    for (int at = heads[bucket(row.x)]; at >= 0; at = links[at])
      if (uint2 other = rows[at]; other.x == row.x) ++count, total += Word(row.y) * other.y;
  }
  count = __reduce_add_sync(~0u, count);
  for (int step = 16; step; step /= 2) total += __shfl_xor_sync(~0u, total, step);
  if (threadIdx.x % 32 == 0) atomicAdd(matches + part, count), atomicAdd(totals + part, total);
}

__device__ inline Word diffuse(Word x, int a, int b) { return x ^ (x >> a | x << (64 - a)) ^ (x >> b | x << (64 - b)); }

__device__ inline void permute(Word (&s)[5]) {
#pragma unroll
  for (int round = 0; round < 12; ++round) {
    s[2] ^= 0xf0 - 15 * round;
    Word in[5] = {s[0] ^ s[4], s[1], s[2] ^ s[1], s[3], s[4] ^ s[3]}, t[5];
    for (int i = 0; i < 5; ++i) t[i] = in[i] ^ (~in[(i + 1) % 5] & in[(i + 2) % 5]);
    s[0] = diffuse(t[0] ^ t[4], 19, 28), s[1] = diffuse(t[1] ^ t[0], 61, 39), s[2] = diffuse(~t[2], 1, 6);
    s[3] = diffuse(t[3] ^ t[2], 10, 17), s[4] = diffuse(t[4], 7, 41);
  }
}

// Ascon-Hash256 of short messages, as a gateway for sensors checks them. A thread takes a message.
extern "C" __global__ void ascon_messages(int pitch, const int* __restrict__ lengths, const Word* __restrict__ messages,
                                          Word* digests) {
  int message = blockIdx.x * blockDim.x + threadIdx.x, length = lengths[message];
  const Word* words = messages + message * pitch;
  Word state[5] = {0x80100cc0002};
  permute(state);
  for (int i = 0; i < length / 8; ++i) state[0] ^= words[i], permute(state);
  Word pad = 1ull << length % 8 * 8;
  state[0] ^= (words[length / 8] & (pad - 1)) | pad;
#pragma unroll 1
  for (int i = 0; i < 4; ++i) permute(state), digests[4 * message + i] = state[0];
}
