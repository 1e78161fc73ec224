// Kernels with one fault each, for the rules that no traced workload shows alone. All take (float* data, int steps).
// Built with: nvcc -arch=sm_75 -O3 -lineinfo -ptx symptoms.cu

#define KERNEL(name) extern "C" __global__ void name(float* data, int steps)

__device__ float& mine(float* data) { return data[blockIdx.x * blockDim.x + threadIdx.x]; }

KERNEL(increments) { mine(data) += steps; }

KERNEL(divides) {
  float x = mine(data);
  for (int i = 0; i < steps; ++i) x = sqrtf(x + 2) / (x + 1);
  mine(data) = x;
}

KERNEL(only_sines) {
  float x = mine(data), y = x + 1;
  for (int i = 0; i < steps; ++i) x = __sinf(x), y = __cosf(y);
  mine(data) = x + y;
}

KERNEL(one_lane_in_four) {
  float x = mine(data), y = x + 1;
  if (threadIdx.x % 4 == 0)
    for (int i = 0; i < 16 * steps; ++i) x = x * 0.5f + 1, y = y * 0.25f + 1;
  mine(data) = x + y;
}

KERNEL(one_warp_works) {
  float x = mine(data);
  for (int i = 0; i < steps; ++i) {
    if (threadIdx.x / 32 == i % 4)
      for (int j = 0; j < 64; ++j) x = x * 0.5f + 1;
    __syncthreads();
  }
  mine(data) = x;
}

// A chain of dependent loads, which only more warps could hide.
KERNEL(chases) {
  float x = 0;
  for (int i = 0; i < steps; ++i) x += __ldcg(&mine(data) + (x < 0));
  mine(data) = x;
}

KERNEL(one_counter) {
  __shared__ int counters[32];
  if (threadIdx.x < 32) counters[threadIdx.x] = 0;
  __syncthreads();
  int place = mine(data), taken = 0;
  for (int i = 0; i < steps; ++i) taken += atomicAdd(&counters[place], i + threadIdx.x) != 0;
  mine(data) = taken > steps;
}

// A warp reads eight rows of one bank.
KERNEL(one_bank) {
  __shared__ float tile[32][32];
  tile[threadIdx.x / 32][threadIdx.x % 32] = mine(data);
  float x = 0;
  for (int i = 0; i < steps; ++i) {
    __syncthreads();
    x += tile[threadIdx.x % 8][(threadIdx.x / 32 + i) % 32];
  }
  mine(data) = x;
}
