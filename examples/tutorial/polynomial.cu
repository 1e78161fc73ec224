// Built with: nvcc -arch=sm_75 -O3 -lineinfo -ptx polynomial.cu

// y = 1 + x + x^2 + ...: one load, one store, and a multiply-add for each term.
extern "C" __global__ void polynomial(int n, int terms, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float value = x[i], sum = 1;
  for (int term = 0; term < terms; ++term) sum = sum * value + 1;
  y[i] = sum;
}
