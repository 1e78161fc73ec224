// What the debugger's tests step through. They find a line by its comment.
#include <cstdio>

struct Offsets {
  float scale;
  int steps[2];
};

__device__ int bias = 3;

__device__ float twice(float value) {
  const float doubled = value * 2;  // double
  return doubled;                   // return
}

__global__ void gather(float* out, Offsets offsets, int trips) {
  __shared__ float tile[64];
  const int me = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const float terms[2] = {1, 2};
  float sum = 0;
  for (int trip = 0; trip < trips; ++trip) {
    sum += twice(terms[trip & 1]);  // add
  }
  if (me % 4 == 0) {
    sum += offsets.scale;  // some lanes
  }
  tile[threadIdx.x] = sum + static_cast<float>(me);  // share
  __syncthreads();
  out[me] = tile[63 - threadIdx.x] + static_cast<float>(bias);  // store
}

__global__ void show(const float* out) { printf("%g\n", out[70]); }  // show

int main() {
  float* out = nullptr;
  cudaMalloc(&out, 128 * sizeof(float));
  gather<<<2, 64>>>(out, Offsets{0.5F, {4, 5}}, 3);
  show<<<1, 1>>>(out);
  cudaFree(out);
}
