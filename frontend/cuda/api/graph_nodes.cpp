// Adding nodes to a graph, and reading and changing their parameters there or in an executable graph.
#include "frontend/cuda/api/entry.h"
#include "frontend/cuda/api/host_calls.h"
#include "frontend/cuda/graph_update.h"
#include "frontend/cuda/launches.h"
#include "frontend/cuda/transfers.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// Makes a node's operation from the program's parameters. `old` is the one that it replaces, or null.
using MakeOperation = std::function<Operation(Context&, const Operation* old)>;
using Nodes = const cudaGraphNode_t*;

constexpr u32 kMostCases = 1U << 20U;  // of a switch

Operation checked(Context& c, const MakeOperation& make, const Operation* old) {
  Operation operation = make(c, old);
  const auto* copy = std::get_if<Copy>(&operation.work);
  const auto* fill = std::get_if<Memset>(&operation.work);
  require((copy == nullptr || copy->extent.bytes() != 0) && (fill == nullptr || fill->extent.bytes() != 0));
  c.driver().validate(operation.work);
  return operation;
}

cudaError_t add(cudaGraphNode_t* handle, cudaGraph_t graph, Nodes after, size_t count, const MakeOperation& make,
                const cudaGraphEdgeData* data = nullptr) {
  return call([&](Context& c) {
    require(handle != nullptr);
    const std::vector<Edge> dependencies = edges_to(after, data, count);
    *handle = handle_of(&Graph::of(graph).add(checked(c, make, nullptr), dependencies));
  });
}

cudaError_t change(cudaGraphNode_t handle, const MakeOperation& make) {
  return call([&](Context& c) {
    Operation& old = Graph::node_of(handle).operation;
    Operation fresh = checked(c, make, &old);
    require(fresh.type == old.type && fresh.block == nullptr);
    old = std::move(fresh);
  });
}

cudaError_t change(cudaGraphExec_t executable, cudaGraphNode_t handle, const MakeOperation& make) {
  return call([&](Context& c) {
    require(c.state().graph_execs.contains(executable));
    const GraphExec& exec = c.state().graph_execs[executable];
    Operation& old = exec.node_for(Graph::node_of(handle)).operation;
    Operation fresh = checked(c, make, &old);
    require(check_change(old, fresh, exec.flags()) == cudaGraphExecUpdateSuccess && fresh.block == nullptr);
    if (old.children.empty()) {
      old = std::move(fresh);
    } else {
      require(update_graph(*old.children[0], *fresh.children[0], exec.flags()).result == cudaGraphExecUpdateSuccess,
              cudaErrorGraphExecUpdateFailure);
    }
  });
}

Operation& operation_of(cudaGraphNode_t node, cudaGraphNodeType type) {
  Operation& operation = Graph::node_of(node).operation;
  require(operation.type == type);
  return operation;
}

// A node that the driver API makes with no current context belongs to that of its function.
Operation node_operation(Context& c, KernelCall call, void** arguments, void** extra) {
  DriverContext* owner = c.kernel(call.function).library->owner;
  return kernel_operation(c, owner != nullptr ? *owner : c.current(), std::move(call), arguments, extra);
}

// New parameters leave a kernel's attributes as they were.
MakeOperation from(const cudaKernelNodeParams* p) {
  return [p](Context& c, const Operation* old) {
    KernelCall call{at(p).func, at(p).gridDim, at(p).blockDim, at(p).sharedMemBytes};
    if (old != nullptr && old->type == cudaGraphNodeTypeKernel) call.attributes = old->call().attributes;
    return node_operation(c, std::move(call), p->kernelParams, p->extra);
  };
}
MakeOperation from(const cudaMemcpy3DParms* p) {
  return [p](Context& c, const Operation*) { return copy_operation(c, at(p)); };
}
MakeOperation from(const cudaMemsetParams* p) {
  return [p](Context&, const Operation*) { return fill_operation(at(p)); };
}
MakeOperation from(const cudaHostNodeParams* p) {
  return [p](Context& c, const Operation*) { return host_operation(c, at(p)); };
}
MakeOperation from(cudaGraph_t child) {
  return [child](Context&, const Operation*) {
    require(!Graph::of(child).is_unique(), cudaErrorNotSupported);
    return Operation{.type = cudaGraphNodeTypeGraph, .children = {Graph::of(child).clone()}};
  };
}
MakeOperation from(cudaEvent_t event, cudaGraphNodeType type) {
  return [=](Context& c, const Operation*) {
    return Operation{type, Marker{type == cudaGraphNodeTypeEventRecord}, c.state().events.share(event)};
  };
}
MakeOperation from(void* to, const void* source, size_t bytes, cudaMemcpyKind kind) {
  return [=](Context& c, const Operation*) {
    return copy_operation(c, {{address_of(to)}, {address_of(source)}, {bytes}}, kind);
  };
}
MakeOperation from_symbol(bool to_symbol, const void* symbol, const void* other, size_t bytes, size_t offset,
                          cudaMemcpyKind kind) {
  return [=](Context& c, const Operation*) {
    return symbol_copy_operation(c, to_symbol, symbol, other, bytes, offset, kind);
  };
}
MakeOperation from(cudaMemAllocNodeParams* p) {
  return [p](Context& c, const Operation*) {
    const cudaMemPoolProps& pool = at(p).poolProps;
    require_location(c, pool.location, cudaErrorInvalidValue);
    require(pool.allocType == cudaMemAllocationTypePinned && pool.handleTypes == cudaMemHandleTypeNone);
    if (pool.location.type != cudaMemLocationTypeDevice) throw Unsupported{"a node that allocates on the host"};
    DeviceSet open_to = 0;
    for (size_t i = 0; i < p->accessDescCount; ++i) {
      const auto& [where, flags] = (&at(p->accessDescs))[i];
      require_location(c, where, cudaErrorInvalidValue);
      if (where.type == cudaMemLocationTypeDevice && flags != 0) open_to |= 1U << c.device_at(where.id);
    }
    const std::shared_ptr<GraphBlock> block =
        c.state().graph_memory.make_block(p->bytesize, c.device_at(pool.location.id));
    c.driver().open_to(block->address, open_to);
    p->dptr = pointer_to(block->address);
    return Operation{.type = cudaGraphNodeTypeMemAlloc, .block = block};
  };
}
MakeOperation freeing(const void* pointer) {
  return [pointer](Context& c, const Operation*) {
    const std::shared_ptr<GraphBlock> block = c.state().graph_memory.find(address_of(pointer));
    require(block != nullptr);
    return Operation{.type = cudaGraphNodeTypeMemFree, .block = block};
  };
}

// From CUDA 12.9, a word after the graph may ask for it to be moved into the node, and not cloned.
Operation child_operation(Context& c, const cudaGraphNodeParams& p, const Operation* old) {
  constexpr long long kMove = 1;
  if (old != nullptr || static_cast<int>(p.reserved1[1]) != kMove) return from(p.graph.graph)(c, old);
  require(c.state().graphs.contains(p.graph.graph));
  Operation operation{.type = cudaGraphNodeTypeGraph, .children = {c.state().graphs.share(p.graph.graph)}};
  c.state().graphs.remove(p.graph.graph);
  return operation;
}

// The node makes its own bodies, which the program then fills.
Operation conditional_operation(Context& c, cudaConditionalNodeParams& p, const Operation* old) {
  const std::shared_ptr<Condition> condition = c.streams().device_work().conditions.find(pointer_to(p.handle));
  require(old == nullptr, cudaErrorNotSupported);
  require(condition != nullptr && !condition->has_node && is_within(p.type, cudaGraphCondTypeSwitch));
  const u32 most_bodies = p.type == cudaGraphCondTypeWhile ? 1 : p.type == cudaGraphCondTypeIf ? 2 : kMostCases;
  require(p.size != 0 && p.size <= most_bodies);
  Operation operation{.type = cudaGraphNodeTypeConditional, .condition = condition};
  condition->bodies.resize(p.size);
  for (cudaGraph_t& handle : condition->bodies) {
    Graph& body = *operation.children.emplace_back(std::make_shared<Graph>());
    body.is_body = true;
    handle = handle_of(&body);
  }
  condition->type = p.type;
  p.phGraph_out = condition->bodies.data();
  return operation;
}

// Each of these structs begins as its older namesake does.
MakeOperation from(cudaGraphNodeParams* p) {
  return [p](Context& c, const Operation* old) -> Operation {
    switch (at(p).type) {
      case cudaGraphNodeTypeKernel: return from(reinterpret_cast<const cudaKernelNodeParams*>(&p->kernel))(c, old);
      case cudaGraphNodeTypeMemcpy: return from(&p->memcpy.copyParams)(c, old);
      case cudaGraphNodeTypeMemset: return from(reinterpret_cast<const cudaMemsetParams*>(&p->memset))(c, old);
      case cudaGraphNodeTypeHost: return host_operation(c, {p->host.fn, p->host.userData});
      case cudaGraphNodeTypeGraph: return child_operation(c, *p, old);
      case cudaGraphNodeTypeEmpty: return {};
      case cudaGraphNodeTypeWaitEvent: return from(p->eventWait.event, p->type)(c, old);
      case cudaGraphNodeTypeEventRecord: return from(p->eventRecord.event, p->type)(c, old);
      case cudaGraphNodeTypeMemAlloc: return from(reinterpret_cast<cudaMemAllocNodeParams*>(&p->alloc))(c, old);
      case cudaGraphNodeTypeMemFree: return freeing(p->free.dptr)(c, old);
      case cudaGraphNodeTypeConditional: return conditional_operation(c, p->conditional, old);
      default:
        require(is_within(p->type, cudaGraphNodeTypeCount - 1));
        throw Unsupported{"a graph's node for a semaphore or a value in memory"};
    }
  };
}

std::vector<void*> argument_pointers(Launch& launch) {
  std::vector<void*> pointers;
  pointers.reserve(launch.program->parameters.size());
  for (const KernelParameter& parameter : launch.program->parameters)
    pointers.push_back(launch.parameters.data() + parameter.offset);
  return pointers;
}

// Builds the launch again, since attributes may change its shape.
void set_attributes(Context& c, Operation& operation, Attributes attributes) {
  KernelCall call = operation.call();
  call.attributes = std::move(attributes);
  Operation fresh =
      node_operation(c, std::move(call), argument_pointers(std::get<Launch>(operation.work)).data(), nullptr);
  c.driver().validate(fresh.work);
  // The arguments stay where cudaGraphKernelNodeGetParams said that they are.
  std::swap(std::get<Launch>(fresh.work).parameters, std::get<Launch>(operation.work).parameters);
  operation = std::move(fresh);
}

cudaError_t get_event(cudaGraphNode_t node, cudaGraphNodeType type, cudaEvent_t* event) {
  return call([&](Context&) { at(event) = reinterpret_cast<cudaEvent_t>(operation_of(node, type).event.get()); });
}

}  // namespace

cudaError_t warpsim::cuda::add_node(cudaGraphNode_t* node, cudaGraph_t graph, Nodes dependencies,
                                    const cudaGraphEdgeData* data, size_t count, cudaGraphNodeParams* parameters) {
  return add(node, graph, dependencies, count, from(parameters), data);
}
cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* p) { return change(node, from(p)); }
cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node, cudaGraphNodeParams* p) {
  return change(exec, node, from(p));
}

// Most kinds of node have the same three calls: to add one, to change it, and to change it in an executable graph.
#define WARPSIM_NODE_CALLS(Add, Set, make, ...)                                                                     \
  cudaError_t cudaGraphAdd##Add(cudaGraphNode_t* node, cudaGraph_t graph, Nodes after, size_t count, __VA_ARGS__) { \
    return add(node, graph, after, count, make);                                                                    \
  }                                                                                                                 \
  cudaError_t cudaGraph##Set(cudaGraphNode_t node, __VA_ARGS__) { return change(node, make); }                      \
  cudaError_t cudaGraphExec##Set(cudaGraphExec_t exec, cudaGraphNode_t node, __VA_ARGS__) {                         \
    return change(exec, node, make);                                                                                \
  }

WARPSIM_NODE_CALLS(KernelNode, KernelNodeSetParams, from(p), const cudaKernelNodeParams* p)
WARPSIM_NODE_CALLS(MemcpyNode, MemcpyNodeSetParams, from(p), const cudaMemcpy3DParms* p)
WARPSIM_NODE_CALLS(MemsetNode, MemsetNodeSetParams, from(p), const cudaMemsetParams* p)
WARPSIM_NODE_CALLS(HostNode, HostNodeSetParams, from(p), const cudaHostNodeParams* p)
WARPSIM_NODE_CALLS(EventRecordNode, EventRecordNodeSetEvent, from(event, cudaGraphNodeTypeEventRecord),
                   cudaEvent_t event)
WARPSIM_NODE_CALLS(EventWaitNode, EventWaitNodeSetEvent, from(event, cudaGraphNodeTypeWaitEvent), cudaEvent_t event)
WARPSIM_NODE_CALLS(MemcpyNode1D, MemcpyNodeSetParams1D, from(to, source, bytes, kind), void* to, const void* source,
                   size_t bytes, cudaMemcpyKind kind)
WARPSIM_NODE_CALLS(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
                   from_symbol(true, symbol, source, bytes, offset, kind), const void* symbol, const void* source,
                   size_t bytes, size_t offset, cudaMemcpyKind kind)
WARPSIM_NODE_CALLS(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
                   from_symbol(false, symbol, to, bytes, offset, kind), void* to, const void* symbol, size_t bytes,
                   size_t offset, cudaMemcpyKind kind)

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, Nodes after, size_t count) {
  return add(node, graph, after, count, [](Context&, const Operation*) { return Operation{}; });
}
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, Nodes after, size_t count,
                                       cudaGraph_t child) {
  return add(node, graph, after, count, from(child));
}
cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node, cudaGraph_t child) {
  return change(exec, node, from(child));
}
cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, Nodes after, size_t count,
                                     cudaMemAllocNodeParams* p) {
  return add(node, graph, after, count, from(p));
}
cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, Nodes after, size_t count,
                                    void* pointer) {
  return add(node, graph, after, count, freeing(pointer));
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return call([&](Context&) { at(type) = Graph::node_of(node).operation.type; });
}
cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* p) {
  return call([&](Context&) {
    Operation& operation = operation_of(node, cudaGraphNodeTypeKernel);
    std::vector<void*>& arguments = Graph::node_of(node).argument_pointers;
    const std::vector<void*> fresh = argument_pointers(std::get<Launch>(operation.work));
    arguments.assign(fresh.begin(), fresh.end());
    const KernelCall& given = operation.call();
    at(p) = {const_cast<void*>(given.function), given.grid, given.block, static_cast<unsigned>(given.shared_bytes),
             arguments.data()};
  });
}
cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* p) {
  return call(
      [&](Context&) { at(p) = std::get<cudaMemcpy3DParms>(operation_of(node, cudaGraphNodeTypeMemcpy).given); });
}
cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* p) {
  return call([&](Context&) {
    const auto& [to, extent, value, size] = std::get<Memset>(operation_of(node, cudaGraphNodeTypeMemset).work);
    at(p) = {pointer_to(to.address), to.row_pitch, value, size, extent.row_bytes / size, extent.rows};
  });
}
cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* p) {
  return call([&](Context&) { at(p) = std::get<cudaHostNodeParams>(operation_of(node, cudaGraphNodeTypeHost).given); });
}
cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return call([&](Context&) { at(child) = handle_of(operation_of(node, cudaGraphNodeTypeGraph).children[0].get()); });
}
cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return get_event(node, cudaGraphNodeTypeEventRecord, event);
}
cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return get_event(node, cudaGraphNodeTypeWaitEvent, event);
}
cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* p) {
  return call([&](Context&) {
    const GraphBlock& block = *operation_of(node, cudaGraphNodeTypeMemAlloc).block;
    at(p) = {{cudaMemAllocationTypePinned, cudaMemHandleTypeNone, location_of(0)},
             nullptr,
             0,
             block.bytes,
             pointer_to(block.address)};
  });
}
cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return call(
      [&](Context&) { at(static_cast<u64*>(pointer)) = operation_of(node, cudaGraphNodeTypeMemFree).block->address; });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            cudaLaunchAttributeValue* value) {
  return call([&](Context&) {
    at(value) = operation_of(node, cudaGraphNodeTypeKernel).call().attributes.get(Attributes::Of::node, id);
  });
}
cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            const cudaLaunchAttributeValue* value) {
  return call([&](Context& c) {
    Operation& operation = operation_of(node, cudaGraphNodeTypeKernel);
    Attributes attributes = operation.call().attributes;
    attributes.set(Attributes::Of::node, id, at(value));
    set_attributes(c, operation, std::move(attributes));
  });
}
cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t source) {
  return call([&](Context& c) {
    set_attributes(c, operation_of(to, cudaGraphNodeTypeKernel),
                   operation_of(source, cudaGraphNodeTypeKernel).call().attributes);
  });
}
