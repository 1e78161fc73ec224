// flags: -rdc=true -lcudadevrt
// The calls that a kernel can make.
#include "answers.h"

#define SAY(...) printf("%s -> %d\n", #__VA_ARGS__, static_cast<int>(__VA_ARGS__))
#define LAUNCH(...) \
  __VA_ARGS__;      \
  printf("%s -> %d\n", #__VA_ARGS__, static_cast<int>(cudaGetLastError()))

__device__ int words[64];

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void opted_in() {}
__global__ void __cluster_dims__(2, 1, 1) clustered() {}

__global__ void ask_launches() {
  LAUNCH(nothing<<<1, 1>>>());
  LAUNCH(nothing<<<0, 1>>>());
  LAUNCH(nothing<<<1, 0>>>());
  LAUNCH(nothing<<<1, 1025>>>());
  LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  LAUNCH(nothing<<<1, 1, 48 << 10>>>());
  LAUNCH(nothing<<<1, 1, 49 << 10>>>());
  LAUNCH(opted_in<<<1, 1, 49 << 10>>>());
  LAUNCH(bounded<<<1, 128>>>());
  LAUNCH(clustered<<<2, 1>>>());
  LAUNCH(nothing<<<1, 1, 0, cudaStreamPerThread>>>());
  SAY(cudaGetParameterBufferV2(reinterpret_cast<void*>(nothing), dim3(0), dim3(1), 0) != nullptr);
  SAY(cudaPeekAtLastError());
  SAY(cudaGetLastError());
  SAY(cudaGetLastError());
}

__global__ void ask_streams() {
  cudaStream_t stream;
  cudaEvent_t event;
  SAY(cudaStreamCreateWithFlags(&stream, 0));
  SAY(cudaStreamCreateWithFlags(&stream, 2));
  SAY(cudaEventCreateWithFlags(&event, 0));
  SAY(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync));
  SAY(cudaGetLastError());
  SAY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  SAY(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  SAY(cudaStreamWaitEvent(stream, event, 0));
  SAY(cudaEventRecord(event, nullptr));
  SAY(cudaEventRecord(event, cudaStreamTailLaunch));
  SAY(cudaEventRecord(event, cudaStreamFireAndForget));
  SAY(cudaStreamWaitEvent(cudaStreamTailLaunch, event, 0));
  SAY(cudaStreamWaitEvent(cudaStreamFireAndForget, event, 0));
  SAY(cudaStreamWaitEvent(stream, event, 1));
  SAY(cudaEventDestroy(event));
  SAY(cudaStreamDestroy(stream));
}

__global__ void ask_memory() {
  void* block = words;
  SAY(cudaMalloc(&block, size_t{1} << 40));
  SAY(cudaMalloc(&block, 0));
  SAY(cudaMalloc(&block, 16));
  SAY(cudaFree(block));
  SAY(cudaFree(nullptr));
  SAY(cudaMemcpyAsync(words, words + 8, 4, cudaMemcpyDeviceToDevice, nullptr));
  SAY(cudaMemcpyAsync(words, words + 8, 4, cudaMemcpyDefault, nullptr));
  SAY(cudaMemcpyAsync(words, words + 8, 4, cudaMemcpyHostToDevice, nullptr));
  SAY(cudaMemcpyAsync(words, words + 8, 0, cudaMemcpyDeviceToDevice, nullptr));
  SAY(cudaMemcpyAsync(words, words + 8, 4, cudaMemcpyDeviceToDevice, cudaStreamTailLaunch));
  SAY(cudaMemcpy2DAsync(words, 4, words + 8, 8, 8, 2, cudaMemcpyDeviceToDevice, nullptr));
  SAY(cudaMemsetAsync(words, 0, 4, cudaStreamFireAndForget));
  SAY(cudaMemsetAsync(words, 0, 0, nullptr));
  SAY(cudaMemset2DAsync(words, 4, 0, 8, 2, nullptr));
  SAY(cudaMemset3DAsync(cudaPitchedPtr{words, 8, 8, 2}, 0, cudaExtent{4, 2, 2}, nullptr));
  const cudaMemcpy3DParms copy{nullptr, {}, {words, 8, 8, 2}, nullptr, {}, {words + 32, 8, 8, 2}, {4, 2, 2}, cudaMemcpyDeviceToDevice};
  SAY(cudaMemcpy3DAsync(&copy, nullptr));
}

__global__ void ask_device() {
  int n = -1;
  size_t size = 0;
  cudaFuncCache cache;
  cudaFuncAttributes attributes;
  SAY((cudaGetDevice(&n), n));
  SAY((cudaGetDeviceCount(&n), n));
  SAY((cudaDeviceGetAttribute(&n, cudaDevAttrMultiProcessorCount, 0), n));
  SAY(cudaDeviceGetAttribute(&n, cudaDevAttrWarpSize, 1));
  SAY((cudaDeviceGetLimit(&size, cudaLimitDevRuntimePendingLaunchCount), size));
  SAY((cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), size));
  SAY(cudaDeviceGetLimit(&size, cudaLimitDevRuntimeSyncDepth));
  SAY((cudaDeviceGetCacheConfig(&cache), cache));
  SAY((cudaRuntimeGetVersion(&n), n));
  SAY((cudaFuncGetAttributes(&attributes, bounded), attributes.maxThreadsPerBlock));
  SAY((cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, nothing, 256, 0), n));
  for (const cudaError_t code : {cudaSuccess, cudaErrorInvalidValue, cudaErrorLaunchPendingCountExceeded})
    printf("%s: %s\n", cudaGetErrorName(code), cudaGetErrorString(code));
}

__device__ int launched, first_error;
__device__ bool went_well() {
  const cudaError_t code = cudaGetLastError();
  if (code == cudaSuccess) atomicAdd(&launched, 1);
  atomicCAS(&first_error, 0, code);
  return code == cudaSuccess;
}
__global__ void many(int count, cudaStream_t stream) {
  do {
    nothing<<<1, 1, 0, stream>>>();
  } while (went_well() && --count != 0);
}
__global__ void nest(int depth, cudaStream_t stream) {
  if (depth == 0) return;
  nest<<<1, 1, 0, stream>>>(depth - 1, stream);
  went_well();
}

static void tell(const char* scene) {
  int count = 0, code = 0;
  DO(cudaMemcpyFromSymbol(&count, launched, sizeof count));
  DO(cudaMemcpyFromSymbol(&code, first_error, sizeof code));
  std::printf("%s: %d launched, error %d\n", scene, count, code);
  count = 0;
  DO(cudaMemcpyToSymbol(launched, &count, sizeof count));
  DO(cudaMemcpyToSymbol(first_error, &count, sizeof count));
}

static void limits() {
  const auto tail = reinterpret_cast<cudaStream_t>(3), fire_and_forget = reinterpret_cast<cudaStream_t>(4);
  many<<<1, 1>>>(2100, tail);
  tell("2100 tail launches");
  nest<<<1, 1>>>(100, nullptr);
  tell("100 deep");
  nest<<<1, 1>>>(2100, fire_and_forget);
  tell("2100 deep");
  nest<<<1, 1>>>(2100, tail);
  tell("2100 deep in tails");
  DO(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 100));
  size_t limit = 0;
  ASK((cudaDeviceGetLimit(&limit, cudaLimitDevRuntimePendingLaunchCount), limit));
  many<<<1, 1>>>(2100, tail);
  tell("2100 tail launches");
}

template <void (*kKernel)()>
static void from_a_kernel() {
  DO(cudaFuncSetAttribute(opted_in, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
  kKernel<<<1, 1>>>();
  ASK(cudaDeviceSynchronize());
}

int main(int, char** argv) {
  return ask_all(argv, {{"launches", from_a_kernel<ask_launches>},
                        {"streams", from_a_kernel<ask_streams>},
                        {"memory", from_a_kernel<ask_memory>},
                        {"device", from_a_kernel<ask_device>},
                        {"limits", limits}});
}
