// Built with: nvcc -arch=sm_75 -O3 -lineinfo -ptx divergence.cu

// How many halvings and triplings take each number to 1. Neighbours need very different counts.
extern "C" __global__ void collatz(unsigned* steps) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, count = 0;
  for (unsigned long long value = i + 1; value != 1; ++count)
    value = value % 2 ? 3 * value + 1 : value / 2;
  steps[i] = count;
}

// The lanes of a warp take a lock in turn.
extern "C" __global__ void take_turns(int* lock, volatile int* counter) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  *counter = *counter + 1;
  __threadfence();
  atomicExch(lock, 0);
}
