// Device printf (mixed argument widths, nested calls, many threads), checked by capturing stdout; asserts that hold.
#include <cuda_runtime.h>
#include <unistd.h>
#include <cassert>
#include <string>

#include "check.h"

__device__ __noinline__ void inner(int t, double x) { printf("<t=%02d x=%.2f>\n", t, x); }
__device__ __noinline__ void outer(int t) { inner(t, t * 0.25); }

__global__ void formats(int i, long long big, float f) {
  assert(i < 0 && big > 0);
  printf("no arguments\n");
  printf("%d %lld %c %f %u\n", i, big, 'k', f, 4000000000u);
  printf("[%6d] [%-6d] [%#x] [%s] [%.3e]\n", i, i, 255, "text", 1024.0);
}

__global__ void many(int limit) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  assert(t < limit);
  if (t % 3 == 0) outer(t);
}

int main() {
  std::FILE* capture = std::tmpfile();
  CHECK(capture != nullptr);
  int saved = dup(STDOUT_FILENO);
  CHECK(saved >= 0 && dup2(fileno(capture), STDOUT_FILENO) >= 0);

  formats<<<1, 1>>>(-42, 1LL << 40, 1.5f);
  cudaError_t first = cudaDeviceSynchronize();
  many<<<2, 40>>>(80);
  cudaError_t second = cudaDeviceSynchronize();

  std::fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  CUDA(first);
  CUDA(second);
  CUDA(cudaGetLastError());

  char buffer[4096];
  ssize_t length = pread(fileno(capture), buffer, sizeof buffer, 0);
  CHECK(length > 0);
  std::string text(buffer, length);
  std::string head =
      "no arguments\n"
      "-42 1099511627776 k 1.500000 4000000000\n"
      "[   -42] [-42   ] [0xff] [text] [1.024e+03]\n";
  CHECK(text.compare(0, head.size(), head) == 0);

  // Threads may print in any order, but each line appears once.
  size_t total = head.size();
  for (int t = 0; t < 80; t += 3) {
    char line[64];
    total += std::snprintf(line, sizeof line, "<t=%02d x=%.2f>\n", t, t * 0.25);
    CHECK(text.find(line) != std::string::npos);
  }
  CHECK(text.size() == total);
  std::printf("PASS\n");
  return 0;
}
