// flags: -lcuda
// The driver API: virtual memory, pools, graphs' nodes, conditional nodes and user objects.
#include <cuda.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "answers.h"

__device__ int word;
__global__ void append(int digit) { word = word * 10 + digit; }
__global__ void set_to(CUgraphConditionalHandle handle, unsigned value) { cudaGraphSetConditional(handle, value); }
__device__ int rounds;
__global__ void go_round_twice(CUgraphConditionalHandle handle) { cudaGraphSetConditional(handle, ++rounds < 2); }

static constexpr size_t kPiece = 2 << 20;
static const CUmemLocation kDevice{CU_MEM_LOCATION_TYPE_DEVICE, 0};
static CUcontext context;
static CUgraph graph, other;
static CUgraphExec exec;
static CUgraphNode node;
static CUdeviceptr d;
static size_t size;

static void start() {
  DO(cudaFree(nullptr));
  DO(cuCtxGetCurrent(&context));
  DO(cuGraphCreate(&graph, 0));
}

static void virtual_memory() {
  start();
  const CUmemAllocationProp good{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, kDevice};
  CUmemAllocationProp p = good;
  CUmemGenericAllocationHandle one, two, found = 0;
  CUmemAccessDesc access{kDevice, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr base = 0;
  unsigned long long flags = 9;
  int n = 0;
  ASK((cuDeviceGetAttribute(&n, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0), n));
  ASK((cuDeviceGetAttribute(&n, CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, 0), n));
  ASK((cuMemGetAllocationGranularity(&size, &p, CU_MEM_ALLOC_GRANULARITY_MINIMUM), size));
  ASK((cuMemGetAllocationGranularity(&size, &p, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED), size));
  ASK(cuMemGetAllocationGranularity(&size, &p, CUmemAllocationGranularity_flags(2)));
  ASK(cuMemAddressReserve(&d, 0, 0, 0, 0));
  ASK(cuMemAddressReserve(&d, 4096, 0, 0, 0));
  ASK(cuMemAddressReserve(&d, kPiece, 3, 0, 0));
  ASK(cuMemAddressReserve(&d, kPiece, 0, 1, 0));
  ASK(cuMemAddressReserve(&d, kPiece, 0, 0, 1));
  ASK(cuMemAddressReserve(&d, size_t{1} << 60, 0, 0, 0));
  ASK(cuMemAddressReserve(&d, 8 * kPiece, 1 << 30, 0, 0));
  ASK(d % (1 << 30));
  ASK(cuMemCreate(&one, 0, &p, 0));
  ASK(cuMemCreate(&one, 4096, &p, 0));
  ASK(cuMemCreate(&one, kPiece, &p, 1));
  ASK(cuMemCreate(&one, size_t{1} << 40, &p, 0));
  ASK((p = good, p.type = CU_MEM_ALLOCATION_TYPE_INVALID, cuMemCreate(&one, kPiece, &p, 0)));
  ASK((p = good, p.location.id = 1, cuMemCreate(&one, kPiece, &p, 0)));
  ASK((p = good, p.location.type = CU_MEM_LOCATION_TYPE_INVALID, cuMemCreate(&one, kPiece, &p, 0)));
  ASK((p = good, p.requestedHandleTypes = CU_MEM_HANDLE_TYPE_FABRIC, cuMemCreate(&one, kPiece, &p, 0)));
  ASK((p = good, p.requestedHandleTypes = CU_MEM_HANDLE_TYPE_WIN32, cuMemCreate(&one, kPiece, &p, 0)));
  ASK((p = good, p.allocFlags.compressionType = 1, cuMemCreate(&one, kPiece, &p, 0)));
  ASK((p = good, cuMemGetAllocationPropertiesFromHandle(&p, one), p.allocFlags.compressionType));
  ASK(cuMemCreate(&two, 2 * kPiece, &good, 0));
  ASK(cuMemMap(d + 4096, kPiece, 0, one, 0));
  ASK(cuMemMap(d, 0, 0, one, 0));
  ASK(cuMemMap(d, 2 * kPiece, 0, one, 0));
  ASK(cuMemMap(d, kPiece, 0, two, 0));
  ASK(cuMemMap(d + 5 * kPiece, kPiece, kPiece, two, 0));
  ASK(cuMemMap(d, kPiece, 0, one, 1));
  ASK(cuMemMap(d, kPiece, 0, one, 0));
  ASK(cuMemMap(d, kPiece, 0, one, 0));
  ASK(cuMemMap(d + kPiece, 2 * kPiece, 0, two, 0));
  ASK((cuMemGetAccess(&flags, &kDevice, d), flags));
  ASK(cuMemGetAccess(&flags, &kDevice, d + 4 * kPiece));
  ASK(cuMemSetAccess(d, 4 * kPiece, &access, 1));
  ASK(cuMemSetAccess(d, 2 * kPiece, &access, 1));
  ASK(cuMemSetAccess(d, 0, &access, 1));
  ASK(cuMemSetAccess(d, kPiece, &access, 0));
  ASK((access.flags = CUmemAccess_flags(2), cuMemSetAccess(d, kPiece, &access, 1)));
  ASK((access = {{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READ}, cuMemSetAccess(d, kPiece, &access, 1)));
  ASK((access.location = kDevice, cuMemSetAccess(d, 3 * kPiece, &access, 1)));
  ASK((cuMemGetAccess(&flags, &kDevice, d + kPiece), flags));
  ASK((cuMemGetAddressRange(&base, &size, d + kPiece + 4), base - d));
  ASK(size);
  ASK((cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, d + kPiece + 4), base - d));
  ASK((cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, d + kPiece + 4), size));
  ASK((cuPointerGetAttribute(&n, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, d), n));
  ASK(cuMemRetainAllocationHandle(&found, reinterpret_cast<void*>(d + 4 * kPiece)));
  ASK((cuMemRetainAllocationHandle(&found, reinterpret_cast<void*>(d + 2 * kPiece)), found == two));
  ASK(cuMemFree(d + kPiece + 4));
  ASK(cuMemAddressFree(d, 8 * kPiece));
  ASK(cuMemUnmap(d + kPiece, kPiece));
  ASK(cuMemUnmap(d + 4 * kPiece, kPiece));
  ASK(cuMemUnmap(d, 0));
  ASK(cuMemUnmap(d, 4 * kPiece));
  ASK(cuMemUnmap(d, 3 * kPiece));
  ASK(cuMemAddressFree(d, kPiece));
  ASK(cuMemRelease(two));
  ASK(cuMemRelease(two));
}

static void pools() {
  start();
  CUmemoryPool usual, pool, seen;
  CUmemLocation where = kDevice;
  CUmemAccess_flags flags;
  const CUmemPoolProps properties{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, kDevice};
  const CUmemAccessDesc access{kDevice, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  DO(cuDeviceGetDefaultMemPool(&usual, 0));
  DO(cuMemPoolCreate(&pool, &properties));
  ASK(cuMemPoolSetAccess(pool, &access, 1));
  ASK((cuMemPoolGetAccess(&flags, pool, &where), flags));
  ASK(cuMemSetMemPool(&where, CU_MEM_ALLOCATION_TYPE_PINNED, pool));
  ASK((cuMemGetMemPool(&seen, &where, CU_MEM_ALLOCATION_TYPE_PINNED), seen == pool));
  ASK((cuMemGetDefaultMemPool(&seen, &where, CU_MEM_ALLOCATION_TYPE_PINNED), seen == usual));
  ASK(cuMemGetDefaultMemPool(&seen, &where, CU_MEM_ALLOCATION_TYPE_INVALID));
  ASK((where.id = 1, cuMemGetMemPool(&seen, &where, CU_MEM_ALLOCATION_TYPE_PINNED)));
}

static int word_after_launch() {
  int value = 0, zero = 0;
  DO(cuGraphLaunch(exec, nullptr));
  DO(cudaMemcpyFromSymbol(&value, word, sizeof value));
  DO(cudaMemcpyToSymbol(word, &zero, sizeof zero));
  return value;
}

template <class... Arguments>
static CUgraphNode add_kernel(CUgraph to, CUgraphNode after, void (*kernel)(Arguments...), Arguments... arguments) {
  void* pointers[] = {&arguments...};
  CUgraphNodeParams p{CU_GRAPH_NODE_TYPE_KERNEL};
  p.kernel = {nullptr, 1, 1, 1, 1, 1, 1, 0, pointers};
  DO(cudaGetFuncBySymbol(&p.kernel.func, reinterpret_cast<void*>(kernel)));
  CUgraphNode added = nullptr;
  DO(cuGraphAddNode(&added, to, &after, nullptr, after != nullptr, &p));
  return added;
}

static void nodes() {
  start();
  static int host[2] = {4, 6};
  DO(cudaGetSymbolAddress(reinterpret_cast<void**>(&d), word));
  CUDA_MEMCPY3D copy{}, copy_seen{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST;
  copy.srcHost = host;
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.dstDevice = d;
  copy.WidthInBytes = 4;
  copy.Height = copy.Depth = 1;
  CUgraphNode copying, filling, from[4], to[4];
  CUgraphNodeType type;
  CUDA_MEMSET_NODE_PARAMS fill{d, 0, 3, 4, 1, 1};
  ASK(cuGraphAddMemsetNode(&filling, graph, nullptr, 0, &fill, context));
  ASK(cuGraphAddMemcpyNode(&copying, graph, &filling, 1, &copy, context));
  node = add_kernel(graph, nullptr, append, 1);
  ASK(cuGraphAddDependencies(graph, &copying, &node, nullptr, 1));
  ASK((size = 4, cuGraphGetEdges(graph, from, to, nullptr, &size), size));
  ASK((size = 4, cuGraphGetRootNodes(graph, from, &size), from[0] == filling));
  ASK((size = 4, cuGraphNodeGetDependentNodes(copying, to, nullptr, &size), to[0] == node));
  ASK((cuGraphNodeGetType(copying, &type), type));
  ASK(cuGraphMemcpyNodeGetParams(node, &copy_seen));
  ASK((cuGraphMemcpyNodeGetParams(copying, &copy_seen), copy_seen.srcHost == host && copy_seen.dstDevice == d));
  ASK(copy_seen.srcMemoryType * 100 + copy_seen.dstMemoryType * 10 + copy_seen.WidthInBytes);
  cudaMemcpy3DParms runtime_copy{};
  ASK((cudaGraphMemcpyNodeGetParams(copying, &runtime_copy), runtime_copy.srcPtr.ptr == host));
  ASK((cuGraphMemsetNodeGetParams(filling, &fill), fill.value));
  CUDA_GRAPH_INSTANTIATE_PARAMS how{};
  ASK(cuGraphInstantiateWithParams(&exec, graph, &how));
  ASK(word_after_launch());
  ASK((copy.srcXInBytes = 4, copy.srcPitch = 8, cuGraphExecMemcpyNodeSetParams(exec, copying, &copy, context)));
  ASK(word_after_launch());
  ASK(cuGraphNodeSetEnabled(exec, copying, 0));
  ASK((fill.value = 7, cuGraphExecMemsetNodeSetParams(exec, filling, &fill, context)));
  ASK(word_after_launch());

  CUDA_KERNEL_NODE_PARAMS kernel{};
  ASK((cuGraphKernelNodeGetParams(node, &kernel), *static_cast<int*>(kernel.kernelParams[0])));
  int digit = 2;
  void* argument = &digit;
  ASK((kernel.kernelParams = &argument, cuGraphKernelNodeSetParams(node, &kernel)));
  CUgraphNodeParams p{CU_GRAPH_NODE_TYPE_MEMCPY};
  p.memcpy = {0, 0, context, copy};
  ASK(cuGraphNodeSetParams(copying, &p));
  CUgraphExecUpdateResultInfo info;
  ASK(cuGraphExecUpdate(exec, graph, &info));
  ASK(cuGraphNodeSetEnabled(exec, copying, 1));
  ASK(word_after_launch());

  DO(cuGraphCreate(&other, 0));
  CUDA_MEM_ALLOC_NODE_PARAMS block{{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, kDevice}, nullptr, 0, 256};
  CUgraphNode child, last;
  ASK(cuGraphAddChildGraphNode(&child, other, nullptr, 0, graph));
  ASK(cuGraphAddMemAllocNode(&node, other, &child, 1, &block));
  ASK(cuGraphAddMemFreeNode(&last, other, &node, 1, block.dptr));
  ASK((cuGraphMemFreeNodeGetParams(last, &d), d == block.dptr));
  ASK(cuGraphInstantiate(&exec, other, 0));
  ASK(word_after_launch());

  // A kernel that the runtime has captured is one that the driver can add.
  CUstream stream;
  CUstreamCaptureStatus status;
  DO(cuStreamCreate(&stream, 0));
  DO(cuGraphCreate(&graph, 0));
  ASK(cuStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, CU_STREAM_CAPTURE_MODE_GLOBAL));
  append<<<1, 1, 0, stream>>>(8);
  const CUgraphNode* frontier;
  ASK((cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &frontier, nullptr, &size), size));
  node = frontier[0];
  ASK(cuStreamEndCapture(stream, &graph));
  ASK(cuGraphKernelNodeGetParams(node, &kernel));
  ASK(cuGraphAddKernelNode(&last, graph, &node, 1, &kernel));
  DO(cuGraphInstantiate(&exec, graph, 0));
  ASK(word_after_launch());
}

static CUgraphNodeParams conditional;
static CUgraphConditionalHandle handle;

static int add_conditional(CUgraph to, int type, unsigned bodies, CUgraphNode after = nullptr) {
  conditional = {CU_GRAPH_NODE_TYPE_CONDITIONAL};
  conditional.conditional = {handle, CUgraphConditionalNodeType(type), bodies, nullptr, context};
  return cuGraphAddNode(&node, to, &after, nullptr, after != nullptr, &conditional);
}
static CUgraph body() { return conditional.conditional.phGraph_out[0]; }
static void new_handle(CUgraph of, unsigned value = 0, unsigned flags = 0) {
  DO(cuGraphConditionalHandleCreate(&handle, of, context, value, flags));
}
static int instantiate() {
  CUDA_GRAPH_INSTANTIATE_PARAMS how{};
  const int code = cuGraphInstantiateWithParams(&exec, graph, &how);
  return code * 100 + how.result_out;
}
static void new_graph_with_if(unsigned value) {
  DO(cuGraphCreate(&graph, 0));
  new_handle(graph, value, CU_GRAPH_COND_ASSIGN_DEFAULT);
  DO(add_conditional(graph, CU_GRAPH_COND_TYPE_IF, 1));
}

static void conditions() {
  start();
  CUgraphNode added;
  CUgraphNodeType type;
  CUevent event;
  ASK(cuGraphConditionalHandleCreate(&handle, graph, context, 0, 2));
  ASK(cuGraphConditionalHandleCreate(&handle, nullptr, context, 0, 0));
  ASK(cuGraphConditionalHandleCreate(&handle, graph, nullptr, 0, 0));
  DO(cuGraphCreate(&graph, 0));
  ASK(add_conditional(graph, CU_GRAPH_COND_TYPE_IF, 1));
  new_handle(graph);
  ASK(instantiate());
  ASK(cuGraphClone(&other, graph));
  ASK(add_conditional(graph, 3, 1));
  ASK(add_conditional(graph, CU_GRAPH_COND_TYPE_IF, 0));
  ASK(add_conditional(graph, CU_GRAPH_COND_TYPE_IF, 3));
  ASK(add_conditional(graph, CU_GRAPH_COND_TYPE_WHILE, 2));
  ASK(add_conditional(graph, CU_GRAPH_COND_TYPE_SWITCH, 0));
  DO(cuGraphCreate(&other, 0));
  ASK(add_conditional(other, CU_GRAPH_COND_TYPE_IF, 1));

  new_graph_with_if(1);
  ASK((cuGraphNodeGetType(node, &type), type));
  ASK(cuGraphChildGraphNodeGetGraph(node, &other));
  ASK(cuGraphNodeSetParams(node, &conditional));
  ASK(cuGraphClone(&other, body()));
  ASK(cuGraphClone(&other, graph));
  DO(cuGraphCreate(&other, 0));
  ASK(cuGraphAddChildGraphNode(&added, other, nullptr, 0, graph));
  ASK(instantiate());
  ASK(cuGraphNodeSetEnabled(exec, node, 0));
  ASK(instantiate());
  ASK(add_conditional(graph, CU_GRAPH_COND_TYPE_IF, 1));
  new_graph_with_if(1);
  ASK(cuGraphDestroyNode(node));
  ASK(instantiate());

  // What a body cannot hold.
  const CUDA_HOST_NODE_PARAMS call{[](void*) {}};
  CUDA_MEM_ALLOC_NODE_PARAMS block{{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, kDevice}, nullptr, 0, 256};
  DO(cuEventCreate(&event, 0));
  new_graph_with_if(0);
  ASK(cuGraphAddHostNode(&added, body(), nullptr, 0, &call));
  ASK(instantiate());
  new_graph_with_if(0);
  ASK(cuGraphAddEventRecordNode(&added, body(), nullptr, 0, event));
  ASK(instantiate());
  new_graph_with_if(0);
  ASK(cuGraphAddMemAllocNode(&added, body(), nullptr, 0, &block));
  ASK(instantiate());

  // A body's nodes can be changed, and an update brings new defaults.
  new_graph_with_if(1);
  added = add_kernel(body(), nullptr, append, 1);
  DO(instantiate());
  ASK(word_after_launch());
  ASK(cuGraphNodeSetEnabled(exec, added, 0));
  ASK(word_after_launch());
  DO(cuGraphNodeSetEnabled(exec, added, 1));
  new_graph_with_if(0);
  add_kernel(body(), nullptr, append, 2);
  CUgraphExecUpdateResultInfo info;
  ASK(cuGraphExecUpdate(exec, graph, &info));
  ASK(word_after_launch());

  // Is the default of a body's own handle assigned in each round, or once for the launch?
  DO(cuGraphCreate(&graph, 0));
  new_handle(graph, 1, CU_GRAPH_COND_ASSIGN_DEFAULT);
  const CUgraphConditionalHandle outer = handle;
  DO(add_conditional(graph, CU_GRAPH_COND_TYPE_WHILE, 1));
  const CUgraph loop = body();
  new_handle(loop, 1, CU_GRAPH_COND_ASSIGN_DEFAULT);
  DO(add_conditional(loop, CU_GRAPH_COND_TYPE_IF, 1));
  add_kernel(body(), add_kernel(body(), nullptr, append, 1), set_to, handle, 0U);
  add_kernel(loop, node, go_round_twice, outer);
  DO(instantiate());
  ASK(word_after_launch());

  // A handle of the whole graph, for a node in a body.
  new_graph_with_if(1);
  other = body();
  new_handle(graph, 1, CU_GRAPH_COND_ASSIGN_DEFAULT);
  ASK(add_conditional(other, CU_GRAPH_COND_TYPE_IF, 1));
  ASK(instantiate());
}

static std::atomic<int> destroyed;
static int times_destroyed(int expected) {
  for (int i = 0; i < (expected != 0 ? 10000 : 20) && destroyed == 0; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return destroyed.exchange(0);
}

static void user_objects() {
  start();
  const CUhostFn note = [](void*) { ++destroyed; };
  CUuserObject object;
  ASK(cuUserObjectCreate(&object, nullptr, note, 1, 0));
  ASK(cuUserObjectCreate(&object, nullptr, note, 0, 1));
  ASK(cuUserObjectCreate(&object, nullptr, note, 1U << 31, 1));
  ASK(cuUserObjectCreate(&object, nullptr, nullptr, 1, 1));
  ASK(cuUserObjectCreate(&object, nullptr, note, 1, 1));
  ASK(cuUserObjectRetain(object, 0));
  ASK(cuUserObjectRetain(nullptr, 1));
  ASK(cuUserObjectRelease(object, 0));
  ASK(cuGraphRetainUserObject(graph, object, 0, 0));
  ASK(cuGraphRetainUserObject(graph, object, 1, 2));
  ASK(cuGraphRetainUserObject(graph, object, 2, 0));
  ASK(cuUserObjectRelease(object, 1));
  ASK(cuGraphReleaseUserObject(graph, object, 1));
  ASK(times_destroyed(0));
  DO(cuGraphCreate(&other, 0));
  ASK(cuGraphAddChildGraphNode(&node, other, nullptr, 0, graph));
  ASK(cuGraphReleaseUserObject(graph, object, 1));
  ASK(times_destroyed(0));
  ASK(cuGraphInstantiate(&exec, other, 0));
  ASK(cuGraphDestroy(other));
  ASK(times_destroyed(0));
  DO(cuGraphCreate(&other, 0));
  DO(cuGraphAddChildGraphNode(&node, other, nullptr, 0, graph));
  CUgraphExecUpdateResultInfo info;
  ASK(cuGraphExecUpdate(exec, other, &info));
  ASK(times_destroyed(1));
}

int main(int, char** argv) {
  return ask_all(argv, {{"virtual_memory", virtual_memory},
                        {"pools", pools},
                        {"nodes", nodes},
                        {"conditions", conditions},
                        {"user_objects", user_objects}});
}
