// Kernels from signal processing.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx receivers.cu

// YIN's estimate of pitch: the lag below 128 at which 256 samples differ least from themselves, relative to the shorter
// lags. A warp takes a frame. A lane takes four lags in a row, so that each load serves sixteen differences.
extern "C" __global__ void track_pitch(int hop, int shortest, const short* __restrict__ sound, int* periods,
                                       float* roughness) {
  __shared__ float4 frames[4][96];
  float4* samples = frames[threadIdx.y];
  int lane = threadIdx.x, frame = blockIdx.x * 4 + threadIdx.y;
  for (int i = lane; i < 384; i += 32) reinterpret_cast<float*>(samples)[i] = sound[frame * hop + i];
  __syncwarp();
  float sums[4] = {};
  float4 low = samples[lane];
#pragma unroll 4
  for (int i = 0; i < 64; ++i) {
    float4 own = samples[i], high = samples[i + lane + 1];
    float now[4] = {own.x, own.y, own.z, own.w}, later[7] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z};
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      float difference = now[k / 4] - later[k / 4 + k % 4];
      sums[k % 4] = fmaf(difference, difference, sums[k % 4]);
    }
    low = high;
  }
  float running = sums[0] + sums[1] + sums[2] + sums[3];
  for (int step = 1; step < 32; step *= 2) {
    float before = __shfl_up_sync(~0u, running, step);
    if (lane >= step) running += before;
  }
  unsigned best = ~0u;
#pragma unroll
  for (int k = 3; k >= 0; running -= sums[k--]) {
    int lag = 4 * lane + k;
    // Positive floats order as integers, and the lag takes the place of the lowest bits.
    if (lag >= shortest) best = min(best, (__float_as_uint(sums[k] * lag / running) & ~127u) | lag);
  }
  best = __reduce_min_sync(~0u, best);
  if (lane == 0) periods[frame] = best & 127, roughness[frame] = __uint_as_float(best & ~127u);
}

// Hogbom's deconvolution: finds the brightest pixel of a 64 x 64 facet and subtracts part of the beam around it, again
// and again. A block keeps a facet in registers. The beam is 128 x 128, and its centre counts as 1.
extern "C" __global__ void clean_images(int iterations, float gain, const float* __restrict__ beam, float* images,
                                        int* sources, float* fluxes) {
  __shared__ unsigned peaks[2][8];
  int thread = threadIdx.x;
  float pixels[16], *image = images + blockIdx.x * 4096;
#pragma unroll
  for (int i = 0; i < 16; ++i) pixels[i] = image[256 * i + thread];
  for (int iteration = 0; iteration < iterations; ++iteration) {
    // A key is 19 bits of magnitude, the sign and the place. The gain is far coarser than the bits that are lost.
    unsigned key = 0;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      unsigned bits = __float_as_uint(pixels[i]);
      key = max(key, (bits << 1 & ~8191u) | (bits >> 31 << 12) | (256 * i + thread));
    }
    key = __reduce_max_sync(~0u, key);
    if (thread % 32 == 0) peaks[iteration % 2][thread / 32] = key;
    __syncthreads();
    key = __reduce_max_sync(~0u, peaks[iteration % 2][thread % 8]);
    int place = key & 4095;
    float flux = gain * __uint_as_float((key & ~8191u) >> 1 | (key & 4096) << 19);
    const float* shifted = beam + (64 + thread / 64 - place / 64) * 128 + 64 + thread % 64 - place % 64;
#pragma unroll
    for (int i = 0; i < 16; ++i) pixels[i] = fmaf(-flux, 256 * i + thread == place ? 1 : shifted[512 * i], pixels[i]);
    if (thread == 0)
      sources[blockIdx.x * iterations + iteration] = place, fluxes[blockIdx.x * iterations + iteration] = flux;
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) image[256 * i + thread] = pixels[i];
}

// The cubic through four samples, at a time in 65536ths of a sample.
__device__ float2 interpolate(const short2* __restrict__ samples, int stride, int time) {
  float t = __fmul_rn(time & 65535, 1.0f / 65536), inner = t * (t - 1), outer = (t + 1) * (t - 2);
  float weights[4] = {inner * (t - 2) * (-1.0f / 6), outer * (t - 1) * 0.5f, outer * t * -0.5f,
                      inner * (t + 1) * (1.0f / 6)};
  float2 sum = {};
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    short2 sample = samples[((time >> 16) + k - 1) * stride];
    sum = make_float2(fmaf(weights[k], sample.x, sum.x), fmaf(weights[k], sample.y, sum.y));
  }
  return sum;
}

// Gardner's loop finds the symbol clock of each channel, at about four samples a symbol. A thread takes a channel. The
// clock may slip by an eighth of a sample a symbol at most, which bounds what is read.
extern "C" __global__ void recover_timing(int count, float proportional, float integral,
                                          const short2* __restrict__ samples, int* times, float2* symbols) {
  int channel = blockIdx.x * blockDim.x + threadIdx.x, channels = gridDim.x * blockDim.x, time = times[channel];
  float2 last = interpolate(samples + channel, channels, time);
  float drift = 0;
  int period = 4 << 16;
  for (int symbol = 0; symbol < count; ++symbol) {
    float2 middle = interpolate(samples + channel, channels, time + period / 2);
    time += period;
    float2 next = interpolate(samples + channel, channels, time);
    float error = fmaf(last.x - next.x, middle.x, __fmul_rn(last.y - next.y, middle.y));
    drift = fmaf(integral, error, drift);
    period = (4 << 16) + min(max(__float2int_rn(fmaf(proportional, error, drift)), -8192), 8192);
    symbols[symbol * channels + channel] = last = next;
  }
  times[channel] = time;
}
