// Conditional nodes run the bodies that their kernels choose, and a graph keeps its user objects alive.
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "expect.h"

using Handle = cudaGraphConditionalHandle;

// Each step appends a digit, so the word shows what ran and in what order.
__device__ int word, choice, counters[2];
__global__ void append(int digit) { word = word * 10 + digit; }
__global__ void choose(Handle handle) { cudaGraphSetConditional(handle, choice); }
__global__ void start_count(Handle handle, int which, int rounds) {
  counters[which] = rounds;
  cudaGraphSetConditional(handle, rounds > 0);
}
__global__ void count_down(Handle handle, int which) { cudaGraphSetConditional(handle, --counters[which] > 0); }

static cudaStream_t stream, streams[3];
static int depth;

// Work that is queued meanwhile goes to `stream`, and so into the graph.
static void capture(cudaGraph_t graph, const std::function<void()>& work) {
  const cudaStream_t outer = stream;
  stream = streams[++depth % 3];
  CUDA(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeRelaxed));
  work();
  CUDA(cudaStreamEndCapture(stream, nullptr));
  --depth;
  stream = outer;
}

static Handle new_handle(unsigned value = 0, unsigned flags = 0) {
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  Handle handle = 0;
  CUDA(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph));
  CUDA(cudaGraphConditionalHandleCreate(&handle, graph, value, flags));
  return handle;
}

static cudaGraph_t* add_conditional(Handle handle, cudaGraphConditionalNodeType type, unsigned bodies) {
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  const cudaGraphNode_t* before;
  size_t count;
  cudaGraphNode_t node;
  cudaGraphNodeParams p{cudaGraphNodeTypeConditional};
  p.conditional = {handle, type, bodies};
  CUDA(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &before, nullptr, &count));
  CUDA(cudaGraphAddNode(&node, graph, before, nullptr, count, &p));
  CUDA(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, cudaStreamSetCaptureDependencies));
  return p.conditional.phGraph_out;
}

static cudaGraph_t graph_of(const std::function<void()>& work) {
  cudaGraph_t graph;
  CUDA(cudaGraphCreate(&graph, 0));
  capture(graph, work);
  return graph;
}

static cudaGraphExec_t instance_of(cudaGraph_t graph) {
  cudaGraphExec_t exec;
  CUDA(cudaGraphInstantiate(&exec, graph));
  CUDA(cudaGraphDestroy(graph));
  return exec;
}

static int take_word() {
  int got = 0, zero = 0;
  CUDA(cudaMemcpyFromSymbol(&got, word, sizeof got));
  CUDA(cudaMemcpyToSymbol(word, &zero, sizeof zero));
  return got;
}

static void gives(const char* scene, cudaGraphExec_t exec, int chosen, int wanted) {
  CUDA(cudaMemcpyToSymbol(choice, &chosen, sizeof chosen));
  CUDA(cudaGraphLaunch(exec, stream));
  const int got = take_word();
  EXPECT(got == wanted, "%s gave %d for %d, not %d", scene, got, chosen, wanted);
}

static cudaGraphExec_t choosing(cudaGraphConditionalNodeType type, unsigned count) {
  return instance_of(graph_of([&] {
    const Handle handle = new_handle();
    choose<<<1, 1, 0, stream>>>(handle);
    const cudaGraph_t* bodies = add_conditional(handle, type, count);
    for (unsigned i = 0; i < count; ++i) capture(bodies[i], [&] { append<<<1, 1, 0, stream>>>(1 + i); });
    append<<<1, 1, 0, stream>>>(9);
  }));
}

static void loop(int which, int rounds, const std::function<void()>& body) {
  const Handle handle = new_handle();
  start_count<<<1, 1, 0, stream>>>(handle, which, rounds);
  capture(*add_conditional(handle, cudaGraphCondTypeWhile, 1), [&] {
    body();
    count_down<<<1, 1, 0, stream>>>(handle, which);
  });
}

static cudaGraph_t nested_loops(int outer, int inner) {
  return graph_of([&] {
    loop(0, outer, [&] {
      append<<<1, 1, 0, stream>>>(1);
      loop(1, inner, [] { append<<<1, 1, 0, stream>>>(2); });
    });
  });
}

static void conditions() {
  const cudaGraphExec_t if_then = choosing(cudaGraphCondTypeIf, 1), if_else = choosing(cudaGraphCondTypeIf, 2);
  const cudaGraphExec_t cases = choosing(cudaGraphCondTypeSwitch, 3), loops = instance_of(nested_loops(2, 3));
  gives("if", if_then, 0, 9);
  gives("if", if_then, 7, 19);
  gives("if and else", if_else, 7, 19);
  gives("if and else", if_else, 0, 29);
  gives("switch", cases, 0, 19);
  gives("switch", cases, 2, 39);
  gives("switch", cases, 3, 9);
  gives("loops", loops, 0, 12221222);

  // A launch that is queued keeps the graph as it was.
  cudaGraphExecUpdateResultInfo info;
  CUDA(cudaGraphLaunch(loops, stream));
  CUDA(cudaGraphExecUpdate(loops, nested_loops(1, 0), &info));
  CUDA(cudaGraphLaunch(loops, stream));
  CUDA(cudaGraphExecDestroy(loops));
  const int got = take_word();
  EXPECT(got == 122212221, "updated loops gave %d", got);

  // The default is assigned at each launch, so this body always runs once.
  const cudaGraphExec_t once = instance_of(graph_of([] {
    const Handle handle = new_handle(1, cudaGraphCondAssignDefault);
    capture(*add_conditional(handle, cudaGraphCondTypeWhile, 1), [&] {
      void* address;
      CUDA(cudaGetSymbolAddress(&address, word));
      CUDA(cudaMemsetAsync(address, 4, 1, stream));
      append<<<1, 1, 0, stream>>>(5);
      choose<<<1, 1, 0, stream>>>(handle);
    });
  }));
  for (int i = 0; i < 2; ++i) gives("a default", once, 0, 45);
}

static std::atomic<int> destroyed{0}, destroyed_at_last_node{-1};

static void user_objects() {
  const cudaGraph_t graph = graph_of([] {
    append<<<1, 1, 0, stream>>>(1);
    CUDA(cudaLaunchHostFunc(stream, [](void*) { destroyed_at_last_node = destroyed.load(); }, nullptr));
  });
  cudaUserObject_t object;
  cudaGraph_t clone;
  CUDA(cudaUserObjectCreate(&object, nullptr, [](void*) { ++destroyed; }, 2, cudaUserObjectNoDestructorSync));
  CUDA(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  CUDA(cudaUserObjectRelease(object));
  CUDA(cudaGraphClone(&clone, graph));
  CUDA(cudaGraphDestroy(graph));
  const cudaGraphExec_t exec = instance_of(clone);
  CUDA(cudaGraphLaunch(exec, stream));
  CUDA(cudaGraphExecDestroy(exec));
  CUDA(cudaStreamSynchronize(stream));
  for (int i = 0; i < 10000 && destroyed == 0; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT(destroyed_at_last_node == 0 && destroyed == 1, "it was destroyed %d times, %d of them too soon", destroyed.load(),
         destroyed_at_last_node.load());
}

int main() {
  for (cudaStream_t& each : streams) CUDA(cudaStreamCreate(&each));
  stream = streams[0];
  conditions();
  user_objects();
  return verdict();
}
