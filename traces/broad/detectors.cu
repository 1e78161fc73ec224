// Kernels from quantised inference.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx detectors.cu

// RoIAlign on a map of 256 channels of bytes: each of a region's 7 x 7 bins is the mean of four bilinear samples. A
// warp takes a bin. Places are in sixteenths of a pixel, so a weighted byte fits 16 bits and a product serves two
// channels.
extern "C" __global__ void align_regions(int side, int per_image, const uint2* __restrict__ maps,
                                         const short2* __restrict__ corners, const short2* __restrict__ sizes,
                                         uint2* pooled) {
  int region = blockIdx.y, last = (side - 1) * 16 - 1;
  short2 corner = corners[region], size = sizes[region];
  const uint2* map = maps + region / per_image * side * side * 32 + threadIdx.x;
  unsigned totals[4] = {};
#pragma unroll
  for (int sample = 0; sample < 4; ++sample) {
    int x = min(corner.x + size.x * int(4 * threadIdx.y + 2 * (sample & 1) + 1) / 28, last);
    int y = min(corner.y + size.y * int(4 * blockIdx.x + (sample & 2) + 1) / 28, last);
    unsigned sums[4] = {};
#pragma unroll
    for (int tap = 0; tap < 4; ++tap) {
      uint2 pixel = map[(((y >> 4) + tap / 2) * side + (x >> 4) + tap % 2) * 32];
      unsigned weight = (tap % 2 ? x & 15 : 16 - (x & 15)) * (tap / 2 ? y & 15 : 16 - (y & 15));
      sums[0] += (pixel.x & 0xff00ff) * weight, sums[1] += __byte_perm(pixel.x, 0, 0x4341) * weight;
      sums[2] += (pixel.y & 0xff00ff) * weight, sums[3] += __byte_perm(pixel.y, 0, 0x4341) * weight;
    }
    for (int i = 0; i < 4; ++i) totals[i] += sums[i] >> 2 & 0x3fff3fff;
  }
  for (int i = 0; i < 4; ++i) totals[i] += 0x800080;
  pooled[((region * 7 + blockIdx.x) * 7 + threadIdx.y) * 32 + threadIdx.x] = {
      __byte_perm(totals[0], totals[1], 0x7351), __byte_perm(totals[2], totals[3], 0x7351)};
}

__device__ inline void multiply_bytes(int (&sums)[4], unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0,
                                      unsigned b1) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}

// Shifts two more bytes into a word. Saturation at zero is the ReLU.
__device__ inline unsigned push_bytes(unsigned word, int high, int low) {
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(high), "r"(low));
  return word;
}

// A whole perceptron of five layers of 64 bytes, on tensor cores. A warp takes 32 rows. The weights are stored in the
// order that lets one layer's sums be the next one's operands, so activations never leave the registers.
extern "C" __global__ void __launch_bounds__(256)
    chain_layers(int rows, const uint4* __restrict__ weights, const int2* __restrict__ biases,
                 const int* __restrict__ multipliers, const uint4* __restrict__ in, uint4* out) {
  constexpr int kLayers = 5;
  __shared__ uint4 fragments[kLayers * 256];
  __shared__ int2 offsets[kLayers * 32];
  int lane = threadIdx.x % 32;
  for (int i = threadIdx.x; i < kLayers * 256; i += 256) fragments[i] = weights[i];
  if (threadIdx.x < kLayers * 32) offsets[threadIdx.x] = biases[threadIdx.x];
  __syncthreads();
  for (int first = blockIdx.x * 256 + threadIdx.x - lane; first < rows; first += gridDim.x * 256) {
    uint4 x[4];
    for (int i = 0; i < 4; ++i) x[i] = in[(first + 8 * i) * 4 + lane];
#pragma unroll 1
    for (int layer = 0; layer < kLayers; ++layer) {
      int multiplier = multipliers[layer];
      unsigned next[4][4] = {};
#pragma unroll
      for (int tile = 0; tile < 8; ++tile) {
        uint4 w = fragments[(layer * 8 + tile) * 32 + lane];
        int2 bias = offsets[(layer * 8 + tile) * 4 + lane % 4];
#pragma unroll
        for (int i = 0; i < 4; i += 2) {
          int sums[4] = {bias.x, bias.y, bias.x, bias.y};
          multiply_bytes(sums, x[i].x, x[i + 1].x, x[i].y, x[i + 1].y, w.x, w.y);
          multiply_bytes(sums, x[i].z, x[i + 1].z, x[i].w, x[i + 1].w, w.z, w.w);
          for (int& sum : sums) sum = __mulhi(sum, multiplier);
          next[i][tile / 2] = push_bytes(next[i][tile / 2], sums[1], sums[0]);
          next[i + 1][tile / 2] = push_bytes(next[i + 1][tile / 2], sums[3], sums[2]);
        }
      }
      for (int i = 0; i < 4; ++i) x[i] = {next[i][0], next[i][1], next[i][2], next[i][3]};
    }
    for (int i = 0; i < 4; ++i) out[(first + 8 * i) * 4 + lane] = x[i];
  }
}
