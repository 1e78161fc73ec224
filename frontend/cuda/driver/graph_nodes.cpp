// Adding nodes to a graph, and reading and changing their parameters there or in an executable graph.
#include <cstring>

#include "frontend/cuda/driver/adapt.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

using DriverNodes = const CUgraphNode*;

// Only later revisions of the struct can name its kernel by a CUkernel.
template <class Parameters>
  requires requires(Parameters p) { p.kernelParams; }
cudaKernelNodeParams for_runtime(Context& /*c*/, const Parameters& p) {
  void* function = p.func;
  if constexpr (requires { p.kern; }) function = function != nullptr ? function : p.kern;
  return {function,
          dim3(p.gridDimX, p.gridDimY, p.gridDimZ),
          dim3(p.blockDimX, p.blockDimY, p.blockDimZ),
          p.sharedMemBytes,
          p.kernelParams,
          p.extra};
}

template <class Parameters>
CUresult get_kernel(CUgraphNode node, Parameters* out) {
  return drive([&](Context& c) {
    cudaKernelNodeParams p{};
    check(cudaGraphKernelNodeGetParams(node, &p));
    const auto function = as<CUfunction>(&c.kernel(p.func));
    const dim3 &grid = p.gridDim, &block = p.blockDim;
    at(out) = {function, grid.x, grid.y, grid.z, block.x, block.y, block.z, p.sharedMemBytes, p.kernelParams};
    if constexpr (requires { out->kern; }) out->kern = as<CUkernel>(function);
  });
}

// The driver API measures a copy in bytes, and the runtime in the elements of any array that takes part.
u64 element_bytes(Context& c, cudaArray_t one, cudaArray_t other) {
  return one != nullptr || other != nullptr ? c.state().arrays[one != nullptr ? one : other].format.bytes() : 1;
}

cudaMemcpy3DParms for_runtime(Context& c, const CUDA_MEMCPY3D& p) {
  const auto array_of = [](CUmemorytype type, CUarray array) {
    require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
    return type == CU_MEMORYTYPE_ARRAY ? as<cudaArray_t>(array) : nullptr;
  };
  cudaMemcpy3DParms copy{.srcArray = array_of(p.srcMemoryType, p.srcArray),
                         .srcPos = {p.srcXInBytes, p.srcY, p.srcZ},
                         .dstArray = array_of(p.dstMemoryType, p.dstArray),
                         .dstPos = {p.dstXInBytes, p.dstY, p.dstZ}};
  const u64 element = element_bytes(c, copy.srcArray, copy.dstArray);
  require(p.srcLOD == 0 && p.dstLOD == 0 && p.WidthInBytes % element == 0);
  copy.extent = {p.WidthInBytes / element, p.Height, p.Depth};
  const auto side = [&](CUmemorytype type, const void* host, u64 device, u64 pitch, u64 rows, cudaPos& place) {
    if (type == CU_MEMORYTYPE_ARRAY) {
      require(place.x % element == 0);
      place.x /= element;
      return cudaPitchedPtr{};
    }
    return cudaPitchedPtr{type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : pointer_to(device),
                          pitch == 0 && p.Height * p.Depth > 1 ? p.WidthInBytes : pitch, p.WidthInBytes,
                          rows == 0 && p.Depth > 1 ? p.Height : rows};
  };
  copy.srcPtr = side(p.srcMemoryType, p.srcHost, p.srcDevice, p.srcPitch, p.srcHeight, copy.srcPos);
  copy.dstPtr = side(p.dstMemoryType, p.dstHost, p.dstDevice, p.dstPitch, p.dstHeight, copy.dstPos);
  // A kind has a bit for each side that is on the device.
  const int on_device =
      (p.srcMemoryType != CU_MEMORYTYPE_HOST ? 2 : 0) + (p.dstMemoryType != CU_MEMORYTYPE_HOST ? 1 : 0);
  const bool is_unified = p.srcMemoryType == CU_MEMORYTYPE_UNIFIED || p.dstMemoryType == CU_MEMORYTYPE_UNIFIED;
  copy.kind = is_unified ? cudaMemcpyDefault : static_cast<cudaMemcpyKind>(on_device);
  return copy;
}

CUDA_MEMCPY3D for_driver(Context& c, const cudaMemcpy3DParms& p) {
  const u64 element = element_bytes(c, p.srcArray, p.dstArray);
  const auto type_of = [&p](cudaArray_t array, cudaMemcpyKind if_only_other_is_on_device) {
    if (array != nullptr) return CU_MEMORYTYPE_ARRAY;
    if (p.kind == cudaMemcpyDefault) return CU_MEMORYTYPE_UNIFIED;
    return p.kind == cudaMemcpyHostToHost || p.kind == if_only_other_is_on_device ? CU_MEMORYTYPE_HOST
                                                                                  : CU_MEMORYTYPE_DEVICE;
  };
  const CUmemorytype from = type_of(p.srcArray, cudaMemcpyHostToDevice);
  const CUmemorytype to = type_of(p.dstArray, cudaMemcpyDeviceToHost);
  return {.srcXInBytes = p.srcPos.x * (p.srcArray != nullptr ? element : 1),
          .srcY = p.srcPos.y,
          .srcZ = p.srcPos.z,
          .srcMemoryType = from,
          .srcHost = from == CU_MEMORYTYPE_HOST ? p.srcPtr.ptr : nullptr,
          .srcDevice = from == CU_MEMORYTYPE_HOST ? 0 : address_of(p.srcPtr.ptr),
          .srcArray = as<CUarray>(p.srcArray),
          .srcPitch = p.srcPtr.pitch,
          .srcHeight = p.srcPtr.ysize,
          .dstXInBytes = p.dstPos.x * (p.dstArray != nullptr ? element : 1),
          .dstY = p.dstPos.y,
          .dstZ = p.dstPos.z,
          .dstMemoryType = to,
          .dstHost = to == CU_MEMORYTYPE_HOST ? p.dstPtr.ptr : nullptr,
          .dstDevice = to == CU_MEMORYTYPE_HOST ? 0 : address_of(p.dstPtr.ptr),
          .dstArray = as<CUarray>(p.dstArray),
          .dstPitch = p.dstPtr.pitch,
          .dstHeight = p.dstPtr.ysize,
          .WidthInBytes = p.extent.width * element,
          .Height = p.extent.height,
          .Depth = p.extent.depth};
}

cudaMemsetParams for_runtime(Context& /*c*/, const CUDA_MEMSET_NODE_PARAMS& p) {
  return {pointer_to(p.dst), p.pitch, p.value, p.elementSize, p.width, p.height};
}

// Calls the runtime's function with the leading arguments, and then its own form of the parameters.
template <auto kFunction, class Parameters, class... Leading>
CUresult with_parameters(const Parameters* given, CUcontext context, Leading... leading) {
  return drive([&](Context& c) {
    require(context == nullptr || c.find_context(context) != nullptr, cudaErrorDeviceUninitialized);
    const auto parameters = for_runtime(c, at(given));
    check(kFunction(leading..., &parameters));
  });
}

// But for kernels and copies, the members of the two APIs' unions begin alike, their outputs included.
template <class Call>
CUresult with_any_parameters(CUgraphNodeParams* given, Call call) {
  return drive([&](Context& c) {
    cudaGraphNodeParams p{static_cast<cudaGraphNodeType>(at(given).type)};
    if (p.type == cudaGraphNodeTypeKernel) {
      const cudaKernelNodeParams kernel = for_runtime(c, given->kernel);
      std::memcpy(p.reserved1, &kernel, sizeof kernel);
    } else if (p.type == cudaGraphNodeTypeMemcpy) {
      p.memcpy.copyParams = for_runtime(c, given->memcpy.copyParams);
    } else {
      return check(call(as<cudaGraphNodeParams*>(given)));
    }
    check(call(&p));
  });
}

}  // namespace

// Bindings that find functions by name get the first revisions, whatever cuda.h now renames them to.
#undef cuGraphAddNode
#undef cuGraphAddKernelNode
#undef cuGraphKernelNodeGetParams
#undef cuGraphKernelNodeSetParams
#undef cuGraphExecKernelNodeSetParams

extern "C" {

CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, DriverNodes after, const CUgraphEdgeData* data,
                           size_t count, CUgraphNodeParams* given) {
  return with_any_parameters(given, [&](cudaGraphNodeParams* p) {
    return add_node(node, graph, after, as<const cudaGraphEdgeData*>(data), count, p);
  });
}
CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, DriverNodes after, size_t count, CUgraphNodeParams* given) {
  return cuGraphAddNode_v2(node, graph, after, nullptr, count, given);
}
CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* given) {
  return with_any_parameters(given, [&](cudaGraphNodeParams* p) { return cudaGraphNodeSetParams(node, p); });
}
CUresult cuGraphExecNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraphNodeParams* given) {
  return with_any_parameters(given, [&](cudaGraphNodeParams* p) { return cudaGraphExecNodeSetParams(exec, node, p); });
}
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return result(cudaGraphNodeGetType(node, as<cudaGraphNodeType*>(type)));
}
CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, DriverNodes after, size_t count) {
  return result(cudaGraphAddEmptyNode(node, graph, after, count));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIM_KERNEL_NODE_CALLS(revision, Parameters)                                                        \
  CUresult cuGraphAddKernelNode##revision(CUgraphNode* node, CUgraph graph, DriverNodes after, size_t count,   \
                                          const Parameters* p) {                                               \
    return with_parameters<cudaGraphAddKernelNode>(p, nullptr, node, graph, after, count);                     \
  }                                                                                                            \
  CUresult cuGraphKernelNodeSetParams##revision(CUgraphNode node, const Parameters* p) {                       \
    return with_parameters<cudaGraphKernelNodeSetParams>(p, nullptr, node);                                    \
  }                                                                                                            \
  CUresult cuGraphExecKernelNodeSetParams##revision(CUgraphExec exec, CUgraphNode node, const Parameters* p) { \
    return with_parameters<cudaGraphExecKernelNodeSetParams>(p, nullptr, exec, node);                          \
  }
// NOLINTEND(bugprone-macro-parentheses)
WARPSIM_KERNEL_NODE_CALLS(, CUDA_KERNEL_NODE_PARAMS_v1)
WARPSIM_KERNEL_NODE_CALLS(_v2, CUDA_KERNEL_NODE_PARAMS)
CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1* p) { return get_kernel(node, p); }
CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* p) { return get_kernel(node, p); }
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID id, CUkernelNodeAttrValue* value) {
  return result(cudaGraphKernelNodeGetAttribute(node, static_cast<cudaLaunchAttributeID>(id),
                                                as<cudaLaunchAttributeValue*>(value)));
}
CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id, const CUkernelNodeAttrValue* value) {
  return result(cudaGraphKernelNodeSetAttribute(node, static_cast<cudaLaunchAttributeID>(id),
                                                as<const cudaLaunchAttributeValue*>(value)));
}
CUresult cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from) {
  return result(cudaGraphKernelNodeCopyAttributes(to, from));
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, DriverNodes after, size_t count, const CUDA_MEMCPY3D* p,
                              CUcontext context) {
  return with_parameters<cudaGraphAddMemcpyNode>(p, context, node, graph, after, count);
}
CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* p) {
  return with_parameters<cudaGraphMemcpyNodeSetParams>(p, nullptr, node);
}
CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_MEMCPY3D* p, CUcontext context) {
  return with_parameters<cudaGraphExecMemcpyNodeSetParams>(p, context, exec, node);
}
CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* p) {
  return drive([&](Context& c) {
    cudaMemcpy3DParms copy{};
    check(cudaGraphMemcpyNodeGetParams(node, &copy));
    at(p) = for_driver(c, copy);
  });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, DriverNodes after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* p, CUcontext context) {
  return with_parameters<cudaGraphAddMemsetNode>(p, context, node, graph, after, count);
}
CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* p) {
  return with_parameters<cudaGraphMemsetNodeSetParams>(p, nullptr, node);
}
CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* p,
                                        CUcontext context) {
  return with_parameters<cudaGraphExecMemsetNodeSetParams>(p, context, exec, node);
}
CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* p) {
  return result(cudaGraphMemsetNodeGetParams(node, as<cudaMemsetParams*>(p)));
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, DriverNodes after, size_t count,
                            const CUDA_HOST_NODE_PARAMS* p) {
  return result(cudaGraphAddHostNode(node, graph, after, count, as<const cudaHostNodeParams*>(p)));
}
CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* p) {
  return result(cudaGraphHostNodeSetParams(node, as<const cudaHostNodeParams*>(p)));
}
CUresult cuGraphExecHostNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_HOST_NODE_PARAMS* p) {
  return result(cudaGraphExecHostNodeSetParams(exec, node, as<const cudaHostNodeParams*>(p)));
}
CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* p) {
  return result(cudaGraphHostNodeGetParams(node, as<cudaHostNodeParams*>(p)));
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, DriverNodes after, size_t count, CUgraph child) {
  return result(cudaGraphAddChildGraphNode(node, graph, after, count, child));
}
CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraph child) {
  return result(cudaGraphExecChildGraphNodeSetParams(exec, node, child));
}
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return result(cudaGraphChildGraphNodeGetGraph(node, child));
}

#define WARPSIM_EVENT_NODE_CALLS(Kind)                                                                          \
  CUresult cuGraphAdd##Kind(CUgraphNode* node, CUgraph graph, DriverNodes after, size_t count, CUevent event) { \
    return result(cudaGraphAdd##Kind(node, graph, after, count, event));                                        \
  }                                                                                                             \
  CUresult cuGraph##Kind##SetEvent(CUgraphNode node, CUevent event) {                                           \
    return result(cudaGraph##Kind##SetEvent(node, event));                                                      \
  }                                                                                                             \
  CUresult cuGraphExec##Kind##SetEvent(CUgraphExec exec, CUgraphNode node, CUevent event) {                     \
    return result(cudaGraphExec##Kind##SetEvent(exec, node, event));                                            \
  }                                                                                                             \
  CUresult cuGraph##Kind##GetEvent(CUgraphNode node, CUevent* event) {                                          \
    return result(cudaGraph##Kind##GetEvent(node, event));                                                      \
  }
WARPSIM_EVENT_NODE_CALLS(EventRecordNode)
WARPSIM_EVENT_NODE_CALLS(EventWaitNode)

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, DriverNodes after, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS* p) {
  return result(cudaGraphAddMemAllocNode(node, graph, after, count, as<cudaMemAllocNodeParams*>(p)));
}
CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* p) {
  return result(cudaGraphMemAllocNodeGetParams(node, as<cudaMemAllocNodeParams*>(p)));
}
CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, DriverNodes after, size_t count, CUdeviceptr address) {
  return result(cudaGraphAddMemFreeNode(node, graph, after, count, pointer_to(address)));
}
CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  return result(cudaGraphMemFreeNodeGetParams(node, address));
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph, CUcontext context,
                                        unsigned value, unsigned flags) {
  if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  return result(cudaGraphConditionalHandleCreate(as<cudaGraphConditionalHandle*>(handle), graph, value, flags));
}

}  // extern "C"
