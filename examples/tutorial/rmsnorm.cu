// RMSNorm, as in Llama: each row is divided by its root mean square, and scaled by a weight for each column.
// Built with: nvcc -arch=sm_75 -O3 -lineinfo -ptx rmsnorm.cu

// Step 1: a thread for each row.
extern "C" __global__ void thread_per_row(int width, const float* x, const float* weight, float* y) {
  int start = (blockIdx.x * blockDim.x + threadIdx.x) * width;
  float squares = 0;
  for (int i = 0; i < width; ++i)
    squares += x[start + i] * x[start + i];
  for (int i = 0; i < width; ++i)
    y[start + i] = x[start + i] / sqrt(squares / width + 1e-6) * weight[i];
}

__device__ float sum_over_warp(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

// Step 2: a warp for each row, so that its lanes read neighbours.
extern "C" __global__ void warp_per_row(int width, const float* __restrict__ x, const float* __restrict__ weight,
                                        float* __restrict__ y) {
  int start = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * width, lane = threadIdx.x % 32;
  float squares = 0;
  for (int i = lane; i < width; i += 32)
    squares += x[start + i] * x[start + i];
  squares = sum_over_warp(squares);
  for (int i = lane; i < width; i += 32)
    y[start + i] = x[start + i] / sqrt(squares / width + 1e-6) * weight[i];
}

// Step 3: one reciprocal root in float, 16 bytes a load, and the row stays in registers. For rows of 512.
extern "C" __global__ void row_in_registers(const float4* __restrict__ x, const float4* __restrict__ weight,
                                            float4* __restrict__ y) {
  constexpr int kWidth = 512, kParts = kWidth / 4 / 32;
  int start = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * (kWidth / 4), lane = threadIdx.x % 32;
  float4 row[kParts];
  float squares = 0;
  for (int part = 0; part < kParts; ++part) {
    float4 v = row[part] = x[start + part * 32 + lane];
    squares += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
  }
  float scale = rsqrtf(sum_over_warp(squares) / kWidth + 1e-6f);
  for (int part = 0; part < kParts; ++part) {
    float4 v = row[part], w = weight[part * 32 + lane];
    y[start + part * 32 + lane] = {v.x * scale * w.x, v.y * scale * w.y, v.z * scale * w.z, v.w * scale * w.w};
  }
}
