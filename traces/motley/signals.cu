// Kernels from signal processing.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx signals.cu

// Undoes the delay of each radio channel for eight trial dispersions at once, and sums over the channels.
extern "C" __global__ void dedisperse(int channels, int pitch, float spacing, const float* __restrict__ delays,
                                      const unsigned char* __restrict__ powers, unsigned* out) {
  int time = blockIdx.x * blockDim.x + threadIdx.x, times = gridDim.x * blockDim.x, first = blockIdx.y * 8;
  unsigned sums[8] = {};
  for (int channel = 0; channel < channels; ++channel) {
    float delay = delays[channel] * spacing;
    for (int k = 0; k < 8; ++k) sums[k] += powers[channel * pitch + time + __float2int_rn(delay * (first + k))];
  }
  for (int k = 0; k < 8; ++k) out[(first + k) * times + time] = sums[k];
}

// Echo cancellation by normalised least mean squares. A warp adapts the 128 taps of one line, sample by sample.
extern "C" __global__ void cancel_echoes(float rate, const float* __restrict__ sent, const float* __restrict__ heard,
                                         float* taps, float* cleaned) {
  constexpr int kFrame = 160, kTaps = 128;
  __shared__ float history[4][kFrame + kTaps];
  int line = blockIdx.x * 4 + threadIdx.y, lane = threadIdx.x;
  float *past = history[threadIdx.y], weights[4];
  for (int k = lane; k < kFrame + kTaps; k += 32) past[k] = sent[line * (kFrame + kTaps) + k];
  for (int k = 0; k < 4; ++k) weights[k] = taps[line * kTaps + 32 * k + lane];
  __syncwarp();
  for (int t = 0; t < kFrame; ++t) {
    float x[4], echo = 0, energy = 1e-4f;
    for (int k = 0; k < 4; ++k) {
      x[k] = past[t + 32 * k + lane];
      echo = fmaf(weights[k], x[k], echo), energy = fmaf(x[k], x[k], energy);
    }
    for (int step = 16; step; step /= 2)
      echo += __shfl_xor_sync(~0u, echo, step), energy += __shfl_xor_sync(~0u, energy, step);
    float error = heard[line * kFrame + t] - echo, correction = rate * error / energy;
    for (int k = 0; k < 4; ++k) weights[k] = fmaf(correction, x[k], weights[k]);
    if (lane == 0) cleaned[line * kFrame + t] = error;
  }
  for (int k = 0; k < 4; ++k) taps[line * kTaps + 32 * k + lane] = weights[k];
}

// An FM receiver's discriminator: the turn of phase from each 16-bit sample to the next, averaged over four.
extern "C" __global__ void demodulate_fm(float gain, const short2* __restrict__ samples, float* audio) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  short2 last = samples[4 * i];
  float sum = 0;
  for (int k = 1; k <= 4; ++k) {
    short2 now = samples[4 * i + k];
    sum += atan2f(now.y * last.x - now.x * last.y, now.x * last.x + now.y * last.y);
    last = now;
  }
  audio[i] = gain * sum;
}
