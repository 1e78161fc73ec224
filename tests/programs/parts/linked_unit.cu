// The other half of separate_compilation.cu.
__device__ int base = 20;
static __device__ int own = 1;
__device__ int twice(int x) { return 2 * x + own; }
