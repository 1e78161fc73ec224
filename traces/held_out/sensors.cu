// Kernels on images and signals.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx sensors.cu

// The two horizontal paths of semi-global stereo matching, with costs from census signatures. A warp takes one row in
// one direction, and a lane two of 64 disparities.
extern "C" __global__ void __launch_bounds__(128)
    aggregate_disparities(int width, int height, int small_penalty, int large_penalty,
                          const unsigned* __restrict__ left, const unsigned* __restrict__ right, uchar2* costs) {
  int lane = threadIdx.x, row = blockIdx.x * 4 + threadIdx.y, backwards = blockIdx.y;
  int even = 0, odd = 0, least = 0;
  for (int step = 0; step < width; ++step) {
    int x = backwards ? width - 1 - step : step, match = x - 2 * lane;
    unsigned signature = left[row * width + x];
    int even_cost = match >= 0 ? __popc(signature ^ right[row * width + match]) : 32;
    int odd_cost = match >= 1 ? __popc(signature ^ right[row * width + match - 1]) : 32;
    // The lanes at the ends get their own values back, which changes no minimum.
    int below = __shfl_up_sync(~0u, odd, 1), above = __shfl_down_sync(~0u, even, 1), jump = least + large_penalty;
    even_cost += min(min(even, jump), min(below, odd) + small_penalty) - least;
    odd_cost += min(min(odd, jump), min(even, above) + small_penalty) - least;
    even = even_cost, odd = odd_cost;
    least = __reduce_min_sync(~0u, min(even, odd));
    costs[((backwards * height + row) * width + x) * 32 + lane] = make_uchar2(even, odd);
  }
}

// Gaussian splatting's last stage: blends a tile's splats from front to back, until its 16 x 16 pixels are opaque. A
// tile lists its splats with their centres relative to its corner. A shape is the Cholesky factor of the inverse
// covariance, and the logarithm of the opacity.
extern "C" __global__ void __launch_bounds__(256)
    blend_splats(int pitch, const int* __restrict__ counts, const int* __restrict__ lists,
                 const float2* __restrict__ centres, const float2* __restrict__ diagonals,
                 const float* __restrict__ shears, const float3* __restrict__ colours,
                 const float* __restrict__ log_opacities, float4* image) {
  __shared__ float2 batch_centres[256];
  __shared__ float4 batch_shapes[256];
  __shared__ float3 batch_colours[256];
  int tile = blockIdx.y * gridDim.x + blockIdx.x, thread = threadIdx.y * 16 + threadIdx.x, count = counts[tile];
  float3 colour = {0, 0, 0};
  float clear = 1;
  for (int first = 0; first < count; first += 256) {
    if (__syncthreads_and(clear < 1e-4f)) break;
    if (first + thread < count) {
      int entry = tile * pitch + first + thread, splat = lists[entry];
      batch_centres[thread] = centres[entry];
      batch_shapes[thread] = {diagonals[splat].x, diagonals[splat].y, shears[splat], log_opacities[splat]};
      batch_colours[thread] = colours[splat];
    }
    __syncthreads();
    for (int i = 0; i < min(256, count - first) && clear >= 1e-4f; ++i) {
      float4 shape = batch_shapes[i];
      float dx = batch_centres[i].x - threadIdx.x, dy = batch_centres[i].y - threadIdx.y;
      float u = fmaf(shape.x, dx, shape.z * dy), v = shape.y * dy, power = fmaf(-u, u, fmaf(-v, v, shape.w));
      // Under one part in 255, a splat cannot be seen.
      if (power < -5.54f) continue;
      float weight = clear * fminf(0.99f, __expf(power));
      colour.x += weight * batch_colours[i].x, colour.y += weight * batch_colours[i].y;
      colour.z += weight * batch_colours[i].z;
      clear -= weight;
    }
  }
  int pixel = (blockIdx.y * 16 + threadIdx.y) * gridDim.x * 16 + blockIdx.x * 16 + threadIdx.x;
  image[pixel] = {colour.x, colour.y, colour.z, 1 - clear};
}

// A digital down-converter: shifts each channel of a wide band to zero frequency, filters it with 64 taps and keeps
// one sample in eight. A block makes 128 outputs of one channel. A phase is a fraction of a turn in 32 bits.
extern "C" __global__ void __launch_bounds__(128)
    tune_channels(int outputs, const short2* __restrict__ samples, const unsigned* __restrict__ phase_steps,
                  const float* __restrict__ filter, float2* channels) {
  // Samples are stored by their place among the eight, so that the lanes read neighbours.
  __shared__ float2 mixed[8][138];
  __shared__ float taps[64];
  if (threadIdx.x < 64) taps[threadIdx.x] = filter[threadIdx.x];
  unsigned phase_step = phase_steps[blockIdx.y];
  for (int i = threadIdx.x; i < 1024 + 56; i += 128) {
    unsigned time = blockIdx.x * 1024 + i;
    short2 sample = samples[time];
    float sine, cosine;
    __sincosf(int(time * phase_step) * (3.14159265f / 2147483648.f), &sine, &cosine);
    mixed[i % 8][i / 8] = {sample.x * cosine + sample.y * sine, sample.y * cosine - sample.x * sine};
  }
  __syncthreads();
  float2 sum = {0, 0};
#pragma unroll
  for (int tap = 0; tap < 64; ++tap) {
    float2 value = mixed[tap % 8][threadIdx.x + tap / 8];
    sum.x += taps[tap] * value.x, sum.y += taps[tap] * value.y;
  }
  channels[blockIdx.y * outputs + blockIdx.x * 128 + threadIdx.x] = {sum.x / 32768, sum.y / 32768};
}
