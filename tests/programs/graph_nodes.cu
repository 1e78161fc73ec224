// A graph built by hand and by a forked capture, updated, with its own memory; stream-ordered allocation.
#include "check.h"

__global__ void add(int* to, int amount) { atomicAdd(to, amount); }
__global__ void scale(int* to, int factor) { *to *= factor; }

static cudaKernelNodeParams call_of(void (*kernel)(int*, int), void** arguments) {
  return {reinterpret_cast<void*>(kernel), dim3(1), dim3(1), 0, arguments, nullptr};
}

static int run(cudaGraphExec_t exec, cudaStream_t stream, const int* result) {
  CUDA(cudaGraphLaunch(exec, stream));
  CUDA(cudaStreamSynchronize(stream));
  return *result;
}

// (0 + 2 + 3) * 10, with the additions side by side.
static void by_hand(cudaStream_t stream, int* cell, int* result) {
  cudaGraph_t graph;
  cudaGraphNode_t clear, sums[2], product, copy;
  CUDA(cudaGraphCreate(&graph, 0));
  const cudaMemsetParams zero{cell, 0, 0, 4, 1, 1};
  int amount = 10;
  void* arguments[] = {&cell, &amount};
  const cudaKernelNodeParams scaling = call_of(scale, arguments), adding = call_of(add, arguments);
  CUDA(cudaGraphAddKernelNode(&product, graph, nullptr, 0, &scaling));
  CUDA(cudaGraphAddMemcpyNode1D(&copy, graph, &product, 1, result, cell, 4, cudaMemcpyDeviceToHost));
  CUDA(cudaGraphAddMemsetNode(&clear, graph, nullptr, 0, &zero));
  for (amount = 2; amount <= 3; ++amount) {
    CUDA(cudaGraphAddKernelNode(&sums[amount - 2], graph, &clear, 1, &adding));
    CUDA(cudaGraphAddDependencies(graph, &sums[amount - 2], &product, nullptr, 1));
  }
  size_t edges = 0;
  CUDA(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  CHECK(edges == 5);

  cudaGraphExec_t exec, cyclic;
  CUDA(cudaGraphInstantiate(&exec, graph, 0));
  CHECK(run(exec, stream, result) == 50);
  CUDA(cudaGraphExecKernelNodeSetParams(exec, product, &scaling));
  CHECK(run(exec, stream, result) == 20);
  CUDA(cudaGraphNodeSetEnabled(exec, sums[0], 0));
  CHECK(run(exec, stream, result) == 12);

  CUDA(cudaGraphAddDependencies(graph, &copy, &clear, nullptr, 1));
  CHECK(cudaGraphInstantiate(&cyclic, graph, 0) == cudaErrorInvalidValue);
  cudaGraphExecUpdateResultInfo info;
  CHECK(cudaGraphExecUpdate(exec, graph, &info) == cudaErrorGraphExecUpdateFailure);
}

static cudaError_t capture_fork(cudaStream_t stream, int amount, bool join, int* result, cudaGraph_t* graph) {
  cudaStream_t side;
  cudaEvent_t event;
  int* cell;
  CUDA(cudaStreamCreate(&side));
  CUDA(cudaEventCreate(&event));
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA(cudaMallocAsync(&cell, 4, stream));
  CUDA(cudaMemsetAsync(cell, 0, 4, stream));
  CUDA(cudaEventRecord(event, stream));
  CUDA(cudaStreamWaitEvent(side, event));
  add<<<1, 1, 0, side>>>(cell, amount);
  add<<<1, 1, 0, stream>>>(cell, 1);
  CUDA(cudaEventRecord(event, side));
  if (join) CUDA(cudaStreamWaitEvent(stream, event));
  CUDA(cudaMemcpyAsync(result, cell, 4, cudaMemcpyDeviceToHost, stream));
  CUDA(cudaFreeAsync(cell, stream));
  return cudaStreamEndCapture(stream, graph);
}

static void by_capture(cudaStream_t stream, int* result) {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CHECK(capture_fork(stream, 5, false, result, &graph) == cudaErrorStreamCaptureUnjoined);
  CUDA(capture_fork(stream, 5, true, result, &graph));
  CUDA(cudaGraphInstantiate(&exec, graph, 0));
  CHECK(run(exec, stream, result) == 6);
  CUDA(capture_fork(stream, 8, true, result, &graph));
  cudaGraphExecUpdateResultInfo info;
  CUDA(cudaGraphExecUpdate(exec, graph, &info));
  CHECK(run(exec, stream, result) == 9);

  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaStreamSynchronize(stream) == cudaErrorStreamCaptureUnsupported);
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
}

int main() {
  cudaStream_t stream;
  int *cell, *result;
  CUDA(cudaStreamCreate(&stream));
  CUDA(cudaMallocHost(&result, 4));
  CUDA(cudaMallocAsync(&cell, 4, stream));
  by_hand(stream, cell, result);
  by_capture(stream, result);

  // The free comes after the kernel that is still queued.
  add<<<1, 1, 0, stream>>>(cell, 1);
  CUDA(cudaFreeAsync(cell, stream));
  CUDA(cudaStreamSynchronize(stream));
  CHECK(cudaFree(cell) == cudaErrorInvalidValue);
  std::printf("PASS\n");
}
