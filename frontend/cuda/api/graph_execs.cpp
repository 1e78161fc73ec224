// Executable graphs, and their memory.
#include <algorithm>

#include "frontend/cuda/api/entry.h"
#include "frontend/cuda/graph_update.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

constexpr u64 kAutoFree = cudaGraphInstantiateFlagAutoFreeOnLaunch;
constexpr u64 kDeviceLaunch = cudaGraphInstantiateFlagDeviceLaunch;

std::shared_ptr<GraphExec> exec_of(Context& c, cudaGraphExec_t handle) {
  require(c.state().graph_execs.contains(handle));
  return c.state().graph_execs.share(handle);
}

Node& switchable_node(Context& c, cudaGraphExec_t exec, cudaGraphNode_t handle) {
  Node& node = exec_of(c, exec)->node_for(Graph::node_of(handle));
  const cudaGraphNodeType type = node.operation.type;
  require(type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemcpy || type == cudaGraphNodeTypeMemset);
  return node;
}

Gauge& gauge_of(Context& c, int ordinal, cudaGraphMemAttributeType attribute) {
  const u32 device = c.device_at(ordinal);
  require(is_within(attribute, cudaGraphMemAttrReservedMemHigh));
  GraphMemory& memory = c.state().graph_memory;
  return attribute <= cudaGraphMemAttrUsedMemHigh ? memory.used(device) : memory.reserved(device);
}

bool is_high_mark(cudaGraphMemAttributeType attribute) {
  return attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
}

[[noreturn]] void refuse_graph(cudaGraphInstantiateParams& p, cudaGraphInstantiateResult why, const Node* node) {
  p.errNode_out = handle_of(node);
  p.result_out = why;
  throw Failure{cudaErrorInvalidValue};
}

// A body runs with no help from the host.
void check_body(const Graph& body, cudaGraphInstantiateParams& p) {
  constexpr std::array kAllowed{cudaGraphNodeTypeKernel, cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeMemset,
                                cudaGraphNodeTypeEmpty,  cudaGraphNodeTypeGraph,  cudaGraphNodeTypeConditional};
  for (const Node& node : body.nodes()) {
    if (std::ranges::count(kAllowed, node.operation.type) == 0)
      refuse_graph(p, cudaGraphInstantiateNodeOperationNotSupported, &node);
  }
}

void check_conditions(const Graph& graph, cudaGraphInstantiateParams& p) {
  for (const std::shared_ptr<Condition>& condition : graph.conditions) {
    if (!condition->has_node) refuse_graph(p, cudaGraphInstantiateConditionalHandleUnused, nullptr);
  }
  for (const Node& node : graph.nodes()) {
    if (node.operation.condition == nullptr) continue;
    for (const std::shared_ptr<Graph>& body : node.operation.children)
      body->for_each_graph([&p](const Graph& part) { check_body(part, p); });
  }
}

}  // namespace

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* exec, cudaGraph_t handle,
                                           cudaGraphInstantiateParams* parameters) {
  return call([&](Context& c) {
    cudaGraphInstantiateParams& p = at(parameters);
    p.errNode_out = nullptr;
    p.result_out = cudaGraphInstantiateError;
    require(has_only(p.flags, kAutoFree | kDeviceLaunch | cudaGraphInstantiateFlagUpload |
                                  cudaGraphInstantiateFlagUseNodePriority) &&
            (~p.flags & (kAutoFree | kDeviceLaunch)) != 0);
    if ((p.flags & cudaGraphInstantiateFlagUpload) != 0) c.streams().uncaptured(c.stream(p.uploadStream));
    Graph& graph = Graph::of(handle);
    if (const Node* node = find_cycle(graph)) refuse_graph(p, cudaGraphInstantiateInvalidStructure, node);
    graph.for_each_graph([&p](const Graph& part) { check_conditions(part, p); });
    DeviceState& state = c.state();
    state.graph_execs.adopt(
        exec, std::make_shared<GraphExec>(c.driver(), state.graph_memory, graph, p.flags, c.current_device()));
    p.result_out = cudaGraphInstantiateSuccess;
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long flags) {
  if ((flags & cudaGraphInstantiateFlagUpload) != 0) return noted(cudaErrorInvalidValue);  // it has no stream for that
  cudaGraphInstantiateParams parameters{flags};
  return cudaGraphInstantiateWithParams(exec, graph, &parameters);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(exec, graph, flags);
}

// The card reports only these two.
cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long* flags) {
  return call([&](Context& c) { at(flags) = exec_of(c, exec)->flags() & (kAutoFree | kDeviceLaunch); });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  return call([&](Context& c) {
    offer(info, cudaGraphExecUpdateResultInfo{cudaGraphExecUpdateError});
    const std::shared_ptr<GraphExec> exec = exec_of(c, handle);
    const cudaGraphExecUpdateResultInfo outcome = update_graph(exec->graph(), Graph::of(graph), exec->flags());
    offer(info, outcome);
    require(outcome.result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

// A launch here costs the same whether or not the graph has been uploaded.
cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream) {
  return call([&](Context& c) {
    exec_of(c, exec);
    c.streams().uncaptured(c.stream(stream));
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
  return launch_call(
      nullptr, [&](Context& c) { exec_of(c, exec)->launch(c.streams(), c.streams().uncaptured(c.stream(stream))); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
  return call([&](Context& c) { c.state().graph_execs.remove(exec_of(c, exec).get()); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled) {
  return call([&](Context& c) { switchable_node(c, exec, node).enabled = enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned* enabled) {
  return call([&](Context& c) { at(enabled) = switchable_node(c, exec, node).enabled ? 1 : 0; });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return call([&](Context& c) { c.state().graph_memory.trim(c.device_at(device)); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return call([&](Context& c) {
    const Gauge& gauge = gauge_of(c, device, attribute);
    at(static_cast<u64*>(value)) = is_high_mark(attribute) ? gauge.most : gauge.now;
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return call([&](Context& c) {
    Gauge& gauge = gauge_of(c, device, attribute);
    require(is_high_mark(attribute) && at(static_cast<u64*>(value)) == 0);
    gauge.most = gauge.now;
  });
}
