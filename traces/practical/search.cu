// Kernels for hashing, search and signals.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx search.cu
#include <cstdint>

__device__ uint64_t rotate_left(uint64_t word, int by) { return word << by | word >> (64 - by); }

// SipHash-2-4 of a record of four words.
extern "C" __global__ void siphash_records(uint64_t key, const ulonglong2* records, uint64_t* hashes) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  uint64_t a = key ^ 0x736f6d6570736575, b = 0x646f72616e646f6d, c = key ^ 0x6c7967656e657261, d = 0x7465646279746573;
  auto mix = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      a += b, b = rotate_left(b, 13) ^ a, a = rotate_left(a, 32);
      c += d, d = rotate_left(d, 16) ^ c;
      a += d, d = rotate_left(d, 21) ^ a;
      c += b, b = rotate_left(b, 17) ^ c, c = rotate_left(c, 32);
    }
  };
  ulonglong2 first = records[2 * i], second = records[2 * i + 1];
  uint64_t words[] = {first.x, first.y, second.x, second.y, uint64_t{32} << 56};
  for (uint64_t word : words) d ^= word, mix(2), a ^= word;
  c ^= 0xff, mix(4);
  hashes[i] = a ^ b ^ c ^ d;
}

// Sets four bits of a Bloom filter for each key, all in one sector.
extern "C" __global__ void fill_bloom_filter(unsigned sectors, const uint64_t* keys, unsigned* filter) {
  uint64_t hash = keys[blockIdx.x * blockDim.x + threadIdx.x] * 0xff51afd7ed558ccd;
  hash = (hash ^ hash >> 33) * 0xc4ceb9fe1a85ec53;
  unsigned* sector = filter + 8 * __umulhi(hash >> 32, sectors);
  for (int i = 0; i < 4; ++i) atomicOr(&sector[2 * i + (hash >> 8 * i & 1)], 1u << (hash >> (8 * i + 1) & 31));
}

// A block takes a document, and each thread finds the least of its own hash of the tokens.
extern "C" __global__ void minhash_documents(int pitch, const int* lengths, const unsigned* tokens, const uint2* seeds,
                                             unsigned* signatures) {
  uint2 seed = seeds[threadIdx.x];
  unsigned least = ~0u;
  for (int i = 0; i < lengths[blockIdx.x]; ++i)
    least = min(least, static_cast<unsigned>((uint64_t{seed.x} * tokens[blockIdx.x * pitch + i] + seed.y) % 4294967291u));
  signatures[blockIdx.x * blockDim.x + threadIdx.x] = least;
}

// The eight least distances from each query to the points, kept in order in registers.
extern "C" __global__ void nearest_eight(int points, const float4* queries, const float4* __restrict__ cloud, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 query = queries[i];
  float best[8];
  for (float& distance : best) distance = 1e30f;
  for (int j = 0; j < points; ++j) {
    float dx = query.x - cloud[j].x, dy = query.y - cloud[j].y, dz = query.z - cloud[j].z;
    float distance = dx * dx + dy * dy + dz * dz;
    if (distance >= best[7]) continue;
#pragma unroll
    for (float& kept : best) {
      float less = fminf(kept, distance);
      distance = fmaxf(kept, distance);
      kept = less;
    }
  }
  for (int k = 0; k < 8; ++k) out[k * gridDim.x * blockDim.x + i] = best[k];
}

// The edit distance from a pattern of 64 letters to each word, a bit a letter (Myers, JACM 1999).
extern "C" __global__ void edit_distances(int length, const uint64_t* letter_masks, const uint8_t* words, int* out) {
  __shared__ uint64_t masks[32];
  if (threadIdx.x < 32) masks[threadIdx.x] = letter_masks[threadIdx.x];
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x, distance = 64;
  uint64_t up = ~0ull, down = 0;
  for (int place = 0; place < length; ++place) {
    uint64_t equal = masks[words[place * gridDim.x * blockDim.x + i]], vertical = equal | down;
    uint64_t horizontal = (((equal & up) + up) ^ up) | equal, plus = down | ~(horizontal | up), minus = up & horizontal;
    distance += static_cast<int>(plus >> 63) - static_cast<int>(minus >> 63);
    plus = plus << 1 | 1;
    up = minus << 1 | ~(vertical | plus);
    down = plus & vertical;
  }
  out[i] = distance;
}

// From 44.1 to 48 kHz in stereo, by a bank of 160 filters of 16 taps.
extern "C" __global__ void resample_audio(const float4* bank, const short2* in, short2* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, first = i * 147 / 160, phase = i * 147 % 160;
  float left = 0, right = 0;
  for (int part = 0; part < 4; ++part) {
    float4 four = bank[4 * phase + part];
    float taps[] = {four.x, four.y, four.z, four.w};
    for (int t = 0; t < 4; ++t) {
      short2 sample = in[first + 4 * part + t];
      left = fmaf(taps[t], sample.x, left), right = fmaf(taps[t], sample.y, right);
    }
  }
  out[i] = {static_cast<short>(__float2int_rn(left)), static_cast<short>(__float2int_rn(right))};
}

// Delay-and-sum imaging: each pixel adds every sensor's echo from the time that its distance implies.
extern "C" __global__ void focus_echoes(int sensors, int samples, const float2* echoes, float* image) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  float2 sum{};
  for (int sensor = 0; sensor < sensors; ++sensor) {
    float across = column - 8.0f * sensor, delay = row + sqrtf(across * across + row * row), sine, cosine;
    int whole = min(static_cast<int>(delay), samples - 2);
    float2 a = echoes[sensor * samples + whole], b = echoes[sensor * samples + whole + 1];
    float part = delay - whole, real = a.x + part * (b.x - a.x), imaginary = a.y + part * (b.y - a.y);
    __sincosf(1.5f * part, &sine, &cosine);
    sum = {sum.x + real * cosine - imaginary * sine, sum.y + real * sine + imaginary * cosine};
  }
  image[row * gridDim.x * blockDim.x + column] = sqrtf(sum.x * sum.x + sum.y * sum.y);
}

// The cosine transform of each 8 x 8 pixels, by rows and then by columns. A block has 32 x 8 pixels.
extern "C" __global__ void cosine_blocks(const float* basis, const uint8_t* pixels, int16_t* out) {
  __shared__ float cosines[8][9], tile[8][32], by_rows[8][32];
  int x = threadIdx.x, y = threadIdx.y, i = ((blockIdx.y * 8 + y) * gridDim.x + blockIdx.x) * 32 + x;
  if (x < 8) cosines[y][x] = basis[8 * y + x];
  tile[y][x] = pixels[i] - 128.0f;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum = fmaf(cosines[x % 8][k], tile[y][x / 8 * 8 + k], sum);
  by_rows[y][x] = sum;
  __syncthreads();
  sum = 0;
  for (int k = 0; k < 8; ++k) sum = fmaf(cosines[y][k], by_rows[k][x], sum);
  out[i] = __float2int_rn(sum / (1 + x % 8 + y));
}
