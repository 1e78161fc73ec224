// Each warp goes again and again down the diagonals of a matrix of its own, so each lane reads another line. L1 holds
// the matrices of about 14 warps, and an SM runs 64.
//   nvcc -arch=sm_90 -ptx thrash.cu
constexpr int kRows = 128;

extern "C" __global__ void sum_diagonals(const float* matrices, float* sums, int passes) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, lane = thread % 32;
  const float* matrix = matrices + thread / 32 * kRows * 32;
  float sum = 0;
#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass) {
    for (int row = lane; row < lane + kRows; row += 32) sum += matrix[row * 32 + (lane + pass) % 32];
  }
  sums[thread] = sum;
}
