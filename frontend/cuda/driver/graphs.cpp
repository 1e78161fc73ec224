// Graphs as wholes, executable graphs, their memory, and user objects.
#include <cstdio>

#include "frontend/cuda/driver/adapt.h"

using namespace warpsim;
using namespace warpsim::cuda;

// Bindings that find functions by name get the first revisions, whatever cuda.h now renames them to.
#undef cuGraphGetEdges
#undef cuGraphNodeGetDependencies
#undef cuGraphNodeGetDependentNodes
#undef cuGraphAddDependencies
#undef cuGraphRemoveDependencies
#undef cuGraphInstantiate
#undef cuGraphExecUpdate

extern "C" {

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) { return result(cudaGraphCreate(graph, flags)); }
CUresult cuGraphClone(CUgraph* clone, CUgraph graph) { return result(cudaGraphClone(clone, graph)); }
CUresult cuGraphDestroy(CUgraph graph) { return result(cudaGraphDestroy(graph)); }
CUresult cuGraphDestroyNode(CUgraphNode node) { return result(cudaGraphDestroyNode(node)); }
CUresult cuGraphDebugDotPrint(CUgraph graph, const char* path, unsigned flags) {
  return result(cudaGraphDebugDotPrint(graph, path, flags));
}
CUresult cuGraphNodeFindInClone(CUgraphNode* found, CUgraphNode node, CUgraph clone) {
  return result(cudaGraphNodeFindInClone(found, node, clone));
}
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return result(cudaGraphGetNodes(graph, nodes, count));
}
CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return result(cudaGraphGetRootNodes(graph, nodes, count));
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* data, size_t* count) {
  return result(get_edges(graph, from, to, as<cudaGraphEdgeData*>(data), count));
}
CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  return cuGraphGetEdges_v2(graph, from, to, nullptr, count);
}
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* data, size_t* count) {
  return result(get_neighbours(node, false, nodes, as<cudaGraphEdgeData*>(data), count));
}
CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  return cuGraphNodeGetDependencies_v2(node, nodes, nullptr, count);
}
CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* data, size_t* count) {
  return result(get_neighbours(node, true, nodes, as<cudaGraphEdgeData*>(data), count));
}
CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  return cuGraphNodeGetDependentNodes_v2(node, nodes, nullptr, count);
}
CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* data, size_t count) {
  return result(set_edges(graph, from, to, as<const cudaGraphEdgeData*>(data), count, true));
}
CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  return cuGraphAddDependencies_v2(graph, from, to, nullptr, count);
}
CUresult cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                      const CUgraphEdgeData* data, size_t count) {
  return result(set_edges(graph, from, to, as<const cudaGraphEdgeData*>(data), count, false));
}
CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  return cuGraphRemoveDependencies_v2(graph, from, to, nullptr, count);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* exec, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  return result(cudaGraphInstantiateWithParams(exec, graph, as<cudaGraphInstantiateParams*>(parameters)));
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long flags) {
  return result(cudaGraphInstantiateWithFlags(exec, graph, flags));
}
CUresult cuGraphInstantiate_v2(CUgraphExec* exec, CUgraph graph, CUgraphNode* bad_node, char* log, size_t log_bytes) {
  cudaGraphInstantiateParams parameters{};
  const cudaError_t code = cudaGraphInstantiateWithParams(exec, graph, &parameters);
  offer(bad_node, parameters.errNode_out);
  const bool has_cycle = parameters.result_out == cudaGraphInstantiateInvalidStructure;
  if (log != nullptr) std::snprintf(log, log_bytes, "%s", has_cycle ? "the graph has a cycle" : "");
  return result(code);
}
CUresult cuGraphInstantiate(CUgraphExec* exec, CUgraph graph, CUgraphNode* bad_node, char* log, size_t log_bytes) {
  return cuGraphInstantiate_v2(exec, graph, bad_node, log, log_bytes);
}
CUresult cuGraphExecGetFlags(CUgraphExec exec, cuuint64_t* flags) {
  return result(cudaGraphExecGetFlags(exec, as<unsigned long long*>(flags)));
}
CUresult cuGraphExecUpdate_v2(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo* info) {
  return result(cudaGraphExecUpdate(exec, graph, as<cudaGraphExecUpdateResultInfo*>(info)));
}
CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphNode* bad_node, CUgraphExecUpdateResult* outcome) {
  CUgraphExecUpdateResultInfo info{};
  const CUresult code = cuGraphExecUpdate_v2(exec, graph, &info);
  offer(bad_node, info.errorNode);
  offer(outcome, info.result);
  return code;
}
CUresult cuGraphNodeSetEnabled(CUgraphExec exec, CUgraphNode node, unsigned enabled) {
  return result(cudaGraphNodeSetEnabled(exec, node, enabled));
}
CUresult cuGraphNodeGetEnabled(CUgraphExec exec, CUgraphNode node, unsigned* enabled) {
  return result(cudaGraphNodeGetEnabled(exec, node, enabled));
}
CUresult cuGraphUpload(CUgraphExec exec, CUstream stream) { return result(cudaGraphUpload(exec, stream)); }
CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) { return result(cudaGraphLaunch(exec, stream)); }
CUresult cuGraphExecDestroy(CUgraphExec exec) { return result(cudaGraphExecDestroy(exec)); }

CUresult cuDeviceGraphMemTrim(CUdevice device) { return result(cudaDeviceGraphMemTrim(device)); }
CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void* value) {
  return result(cudaDeviceGetGraphMemAttribute(device, static_cast<cudaGraphMemAttributeType>(attribute), value));
}
CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void* value) {
  return result(cudaDeviceSetGraphMemAttribute(device, static_cast<cudaGraphMemAttributeType>(attribute), value));
}

CUresult cuUserObjectCreate(CUuserObject* object, void* pointer, CUhostFn destroy, unsigned count, unsigned flags) {
  return result(cudaUserObjectCreate(object, pointer, destroy, count, flags));
}
CUresult cuUserObjectRetain(CUuserObject object, unsigned count) { return result(cudaUserObjectRetain(object, count)); }
CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
  return result(cudaUserObjectRelease(object, count));
}
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  return result(cudaGraphRetainUserObject(graph, object, count, flags));
}
CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count) {
  return result(cudaGraphReleaseUserObject(graph, object, count));
}

}  // extern "C"
