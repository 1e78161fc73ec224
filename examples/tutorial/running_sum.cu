// Each element becomes the sum of itself and all before it. It has a bug.
extern "C" __global__ void running_sum(int* values) {
  __shared__ int sums[64];
  const int me = static_cast<int>(threadIdx.x);
  sums[me] = values[me];
  for (int reach = 1; reach < 64; reach *= 2) {
    __syncthreads();
    const int before = me >= reach ? sums[me - reach] : 0;
    sums[me] += before;
  }
  values[me] = sums[me];
}
