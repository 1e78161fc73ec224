// What work that the device queues by itself costs, in microseconds: the time that one more launch, node or round adds.
// It runs on a card and on the simulator alike. Its arguments are how many of them to add, and how often to try.
#include <algorithm>
#include <functional>

#include "../check.h"

__device__ long long calling_cycles;
__device__ int rounds_left;

__global__ void nothing() {}
__global__ void in_turn(int count, cudaStream_t stream) {
  const long long start = clock64();
  for (int i = 0; i < count; ++i) nothing<<<1, 1, 0, stream>>>();
  calling_cycles = clock64() - start;
}
__global__ void nest(int depth, cudaStream_t stream) {
  if (depth != 0) nest<<<1, 1, 0, stream>>>(depth - 1, stream);
}
__global__ void count_down(cudaGraphConditionalHandle handle) { cudaGraphSetConditional(handle, --rounds_left > 0); }
__global__ void set_rounds(int count) { rounds_left = count; }

static const auto kTail = reinterpret_cast<cudaStream_t>(3), kFireAndForget = reinterpret_cast<cudaStream_t>(4);
static cudaStream_t stream;
static int count, repeats;

static double least_us(const std::function<void()>& work) {
  cudaEvent_t start, end;
  CUDA(cudaEventCreate(&start));
  CUDA(cudaEventCreate(&end));
  float least = 1e9F, ms = 0;
  for (int i = 0; i < repeats; ++i) {
    CUDA(cudaEventRecord(start, stream));
    work();
    CUDA(cudaEventRecord(end, stream));
    CUDA(cudaStreamSynchronize(stream));
    CUDA(cudaEventElapsedTime(&ms, start, end));
    least = std::min(least, ms);
  }
  return least * 1e3;
}

static void show(const char* name, const std::function<double(int)>& us_for) {
  const double few = us_for(count), more = us_for(2 * count);
  std::printf("%s %.2f\n", name, (more - few) / count);
}

static void show_kernel(const char* name, const std::function<void(int)>& launch) {
  show(name, [&](int n) { return least_us([&] { launch(n); }); });
}

static void show_graph(const char* name, const std::function<void(cudaGraph_t, int)>& build) {
  show(name, [&](int n) {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CUDA(cudaGraphCreate(&graph, 0));
    build(graph, n);
    CUDA(cudaGraphInstantiate(&exec, graph));
    return least_us([&] { CUDA(cudaGraphLaunch(exec, stream)); });
  });
}

static void capture(cudaGraph_t graph, const std::function<void()>& work) {
  CUDA(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  work();
  CUDA(cudaStreamEndCapture(stream, &graph));
}

// It follows `last`, if any, and takes its place.
static cudaGraph_t add_conditional(cudaGraph_t graph, cudaGraphNode_t& last, cudaGraphConditionalNodeType type,
                                   cudaGraphConditionalHandle& handle, unsigned value) {
  CUDA(cudaGraphConditionalHandleCreate(&handle, graph, value, cudaGraphCondAssignDefault));
  cudaGraphNodeParams p{cudaGraphNodeTypeConditional};
  p.conditional = {handle, type, 1};
  const cudaGraphNode_t before = last;
  CUDA(cudaGraphAddNode(&last, graph, &before, nullptr, before != nullptr, &p));
  return p.conditional.phGraph_out[0];
}

int main(int, char** argv) {
  count = std::atoi(argv[1]);
  repeats = std::atoi(argv[2]);
  int kilohertz = 0;
  void* word;
  CUDA(cudaMalloc(&word, 4));
  CUDA(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0));
  CUDA(cudaStreamCreate(&stream));
  const auto calling_us = [&](int threads, cudaStream_t to) {
    return [=](int n) {
      long long cycles = 0;
      least_us([&] { in_turn<<<1, threads, 0, stream>>>(n, to); });
      CUDA(cudaMemcpyFromSymbol(&cycles, calling_cycles, sizeof cycles));
      return cycles * 1e3 / kilohertz;
    };
  };
  show("call_null", calling_us(1, nullptr));
  show("call_fire_and_forget", calling_us(1, kFireAndForget));
  show("call_tail", calling_us(1, kTail));
  show("call_by_8_lanes", calling_us(8, kFireAndForget));
  show_kernel("null_stream", [](int n) { in_turn<<<1, 1, 0, stream>>>(n, nullptr); });
  show_kernel("fire_and_forget", [](int n) { in_turn<<<1, 1, 0, stream>>>(n, kFireAndForget); });
  show_kernel("tail", [](int n) { in_turn<<<1, 1, 0, stream>>>(n, kTail); });
  show_kernel("nested_null", [](int n) { nest<<<1, 1, 0, stream>>>(n, nullptr); });
  show_kernel("nested_fire_and_forget", [](int n) { nest<<<1, 1, 0, stream>>>(n, kFireAndForget); });
  show_kernel("nested_tail", [](int n) { nest<<<1, 1, 0, stream>>>(n, kTail); });
  show_kernel("8_blocks_null", [](int n) { in_turn<<<8 * n, 1, 0, stream>>>(1, nullptr); });
  show_kernel("8_blocks_fire_and_forget", [](int n) { in_turn<<<8 * n, 1, 0, stream>>>(1, kFireAndForget); });
  show_kernel("8_threads_null", [](int n) { in_turn<<<1, 8 * n, 0, stream>>>(1, nullptr); });
  show_kernel("8_threads_fire_and_forget", [](int n) { in_turn<<<1, 8 * n, 0, stream>>>(1, kFireAndForget); });

  show_graph("kernel_node", [](cudaGraph_t graph, int n) {
    capture(graph, [&] {
      for (int i = 0; i < n; ++i) nothing<<<1, 1, 0, stream>>>();
    });
  });
  show_graph("memset_and_kernel_node", [&](cudaGraph_t graph, int n) {
    capture(graph, [&] {
      for (int i = 0; i < n; ++i) {
        CUDA(cudaMemsetAsync(word, 0, 4, stream));
        nothing<<<1, 1, 0, stream>>>();
      }
    });
  });
  for (const unsigned value : {0, 1}) {
    show_graph(value != 0 ? "if_taken" : "if_skipped", [&](cudaGraph_t graph, int n) {
      cudaGraphNode_t last = nullptr;
      cudaGraphConditionalHandle handle;
      for (int i = 0; i < n; ++i)
        capture(add_conditional(graph, last, cudaGraphCondTypeIf, handle, value), [] { nothing<<<1, 1, 0, stream>>>(); });
    });
  }
  for (const int others : {0, 4}) {
    show_graph(others != 0 ? "while_of_5_kernels" : "while", [&](cudaGraph_t graph, int n) {
      capture(graph, [&] { set_rounds<<<1, 1, 0, stream>>>(n); });
      cudaGraphNode_t last;
      size_t one = 1;
      cudaGraphConditionalHandle handle;
      CUDA(cudaGraphGetNodes(graph, &last, &one));
      capture(add_conditional(graph, last, cudaGraphCondTypeWhile, handle, 1), [&] {
        for (int i = 0; i < others; ++i) nothing<<<1, 1, 0, stream>>>();
        count_down<<<1, 1, 0, stream>>>(handle);
      });
    });
  }
}
