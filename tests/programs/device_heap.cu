// malloc and free inside kernels: blocks outlive their launch, are 16-byte aligned, and an oversized request gives
// null.
#include <cuda_runtime.h>

#include "check.h"

constexpr int kThreads = 64;
struct Node {
  int value;
  Node* next;
};
__device__ Node* heads[kThreads];
__device__ void* oversized;
__device__ int problems;

__global__ void build() {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  Node* head = nullptr;
  for (int k = 0; k <= t % 4; ++k) {
    Node* node = static_cast<Node*>(malloc(sizeof(Node) + 8 * k));
    if (!node) {
      atomicAdd(&problems, 1);
      break;
    }
    *node = Node{t * 10 + k, head};
    head = node;
  }
  heads[t] = head;
}

// Each thread sums and frees a list that another thread allocated.
__global__ void drain(int* sums) {
  int owner = kThreads - 1 - threadIdx.x, sum = 0;
  for (Node* node = heads[owner]; node;) {
    if (reinterpret_cast<size_t>(node) % 16) atomicAdd(&problems, 1);
    Node* next = node->next;
    sum += node->value;
    free(node);
    node = next;
  }
  sums[owner] = sum;
}

__global__ void ask(size_t bytes) { oversized = malloc(bytes); }

int main() {
  size_t heap = 0;
  CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  CUDA(cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize));
  CHECK(heap >= (16u << 20));

  int *d, h[kThreads];
  CUDA(cudaMalloc(&d, sizeof h));
  for (int round = 0; round < 2; ++round) {
    CUDA(cudaMemset(d, 0xff, sizeof h));
    build<<<2, kThreads / 2>>>();
    drain<<<1, kThreads>>>(d);
    CUDA(cudaGetLastError());
    CUDA(cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost));
    for (int t = 0; t < kThreads; ++t) {
      int nodes = t % 4 + 1;
      CHECK(h[t] == nodes * t * 10 + nodes * (nodes - 1) / 2);
    }
  }
  int count;
  CUDA(cudaMemcpyFromSymbol(&count, problems, sizeof count));
  CHECK(count == 0);

  void* p = &count;
  CUDA(cudaMemcpyToSymbol(oversized, &p, sizeof p));
  ask<<<1, 1>>>(heap * 8);
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpyFromSymbol(&p, oversized, sizeof p));
  CHECK(p == nullptr);
  CUDA(cudaFree(d));
  std::printf("PASS\n");
  return 0;
}
