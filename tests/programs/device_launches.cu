// flags: -rdc=true -lcudadevrt
// Launches from the device keep the order of their streams, and a grid ends only after all that it has set off.
#include <vector>

#include "expect.h"

// Each step appends a digit, so a word shows the order in which its steps ran. A slow one would be overtaken.
__global__ void append(int* word, int digit, bool is_slow = false) {
  for (int i = 0; is_slow && i < 40; ++i) atomicAdd(word + 1, atomicAdd(word + 1, 0) & 1);
  *word = *word * 10 + digit;
}

__global__ void append_by_child(int* word, int digit) { append<<<1, 1>>>(word, digit, true); }
__global__ void append_by_tail(int* word, int digit) { append<<<1, 1, 0, cudaStreamTailLaunch>>>(word, digit, true); }

// The threads of a block share its null stream, and each block has its own.
__global__ void null_stream(int* words) {
  int* word = words + 2 * blockIdx.x;
  if (threadIdx.x == 0) append_by_child<<<1, 1>>>(word, 1);
  __syncthreads();
  if (threadIdx.x == 32) append_by_tail<<<1, 1>>>(word, 2);
  __syncthreads();
  if (threadIdx.x == 1) append<<<1, 1>>>(word, 3);
}

__global__ void named_streams(int* word) {
  __shared__ cudaStream_t second;
  cudaStream_t first;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  append<<<1, 1, 0, first>>>(word, 1, true);
  append<<<1, 1, 0, first>>>(word, 2, true);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event, 0);
  append<<<1, 1, 0, second>>>(word, 3);
  cudaEventDestroy(event);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
}

// Tail launches follow their grid, its other children and one another.
__global__ void tails(int* word) {
  append_by_tail<<<1, 1, 0, cudaStreamTailLaunch>>>(word, 3);
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(word, 4);
  *word = 1;
  append_by_child<<<1, 1, 0, cudaStreamFireAndForget>>>(word, 2);
}

__global__ void fold(int* values, int count) {
  values[threadIdx.x] += values[threadIdx.x + count / 2];
  __syncthreads();
  if (threadIdx.x == 0 && count > 2) fold<<<1, count / 4, 0, cudaStreamTailLaunch>>>(values, count / 2);
}

struct Wide {
  char tag;
  double scale;
  short offsets[5];
};
__global__ void shaped(int* out, char first, Wide wide) {
  extern __shared__ int staged[];
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  staged[thread] = thread;
  __syncthreads();
  out[blockIdx.z * 6 + thread] = first + wide.tag + wide.offsets[4] + staged[5 - thread] * wide.scale;
}
__global__ void arguments(int* out) { shaped<<<dim3(1, 1, 2), dim3(3, 2), 6 * sizeof(int)>>>(out, 1, {2, 10, {0, 0, 0, 0, 4}}); }

// The interface that the manual gives for PTX.
__global__ void by_buffer(int* word) {
  struct Arguments {
    int* word;
    int digit;
    bool is_slow;
  };
  auto* buffer = static_cast<Arguments*>(cudaGetParameterBuffer(alignof(Arguments), sizeof(Arguments)));
  *buffer = {word, 7, false};
  cudaLaunchDevice(reinterpret_cast<void*>(append), buffer, dim3(1), dim3(1), 0, nullptr);
}

__device__ void (*chosen)(int*, int) = append_by_child;
__global__ void by_pointer(int* word) { chosen<<<1, 1>>>(word, 8); }

__global__ void release(int* block) { cudaFree(block); }
__global__ void transfers(int* out) {
  int* block;
  cudaMalloc(&block, 4 * sizeof(int));
  cudaMemsetAsync(block, 0, 4 * sizeof(int), nullptr);
  append<<<1, 1>>>(block, 5, true);
  cudaMemset2DAsync(block + 1, 2 * sizeof(int), 1, sizeof(int), 2, nullptr);
  cudaMemcpyAsync(out, block, 4 * sizeof(int), cudaMemcpyDeviceToDevice, nullptr);
  release<<<1, 1, 0, cudaStreamTailLaunch>>>(block);
}

// Each thread has its own last error.
__global__ void errors(int* out) {
  if (threadIdx.x == 1) append<<<1, 4096>>>(out, 1);
  __syncwarp();
  out[threadIdx.x] = cudaGetLastError() != cudaSuccess;
  out[2 + threadIdx.x] = cudaPeekAtLastError();
}

static int* memory;
static void gives(const char* scene, const std::vector<int>& wanted) {
  std::vector<int> got(wanted.size());
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpy(got.data(), memory, got.size() * sizeof(int), cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < got.size(); ++i) EXPECT(got[i] == wanted[i], "%s: word %zu is %d, not %d", scene, i, got[i], wanted[i]);
  CUDA(cudaMemset(memory, 0, 256));
}

int main() {
  CUDA(cudaMalloc(&memory, 256));
  CUDA(cudaMemset(memory, 0, 256));
  null_stream<<<2, 64>>>(memory);
  append<<<1, 1>>>(memory, 4);
  gives("null streams", {1234, 0, 123});
  named_streams<<<1, 1>>>(memory);
  gives("named streams", {123});
  tails<<<1, 1>>>(memory);
  append<<<1, 1>>>(memory, 5);
  gives("tails", {12345});
  CUDA(cudaMemset(memory, 1, 256));
  fold<<<1, 32>>>(memory, 64);
  gives("recursion", {64 * 0x01010101});
  arguments<<<1, 1>>>(memory);
  gives("arguments", {57, 47, 37, 27, 17, 7, 57, 47, 37, 27, 17, 7});
  by_buffer<<<1, 1>>>(memory);
  by_pointer<<<1, 1>>>(memory);
  gives("a buffer and a pointer", {78});
  transfers<<<1, 1>>>(memory);
  gives("transfers", {5, 0x01010101, 0, 0x01010101});
  errors<<<1, 2>>>(memory);
  gives("errors", {0, 1, 0, 0});

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CUDA(cudaStreamCreate(&stream));
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  append_by_tail<<<1, 1, 0, stream>>>(memory, 1);
  append<<<1, 1, 0, stream>>>(memory, 2);
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&exec, graph));
  for (int i = 0; i < 2; ++i) CUDA(cudaGraphLaunch(exec, stream));
  gives("a graph", {1212});
  return verdict();
}
