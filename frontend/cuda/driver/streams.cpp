// Streams, events and stream capture.
#include "frontend/cuda/driver/adapt.h"

using namespace warpsim;
using namespace warpsim::cuda;

#undef cuEventElapsedTime
#undef cuStreamUpdateCaptureDependencies

extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { return result(cudaStreamCreateWithFlags(stream, flags)); }
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return result(cudaStreamCreateWithPriority(stream, flags, priority));
}
CUresult cuStreamDestroy(CUstream stream) { return result(cudaStreamDestroy(stream)); }
CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) { return result(cudaStreamGetFlags(stream, flags)); }
CUresult cuStreamGetPriority(CUstream stream, int* priority) { return result(cudaStreamGetPriority(stream, priority)); }
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) { return result(cudaStreamGetId(stream, id)); }
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return drive([&](Context& c) { at(context) = handle_of(&c.context_of(c.stream(stream))); });
}
CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green_context) {
  offer(green_context, nullptr);
  return cuStreamGetCtx(stream, context);
}
CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID id, CUstreamAttrValue* value) {
  return result(
      cudaStreamGetAttribute(stream, static_cast<cudaLaunchAttributeID>(id), as<cudaLaunchAttributeValue*>(value)));
}
CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID id, const CUstreamAttrValue* value) {
  return result(cudaStreamSetAttribute(stream, static_cast<cudaLaunchAttributeID>(id),
                                       as<const cudaLaunchAttributeValue*>(value)));
}
CUresult cuStreamCopyAttributes(CUstream to, CUstream from) { return result(cudaStreamCopyAttributes(to, from)); }
CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) { return result(cudaStreamGetDevice(stream, device)); }
CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t bytes, unsigned flags) {
  return result(cudaStreamAttachMemAsync(stream, pointer_to(address), bytes, flags));
}
CUresult cuStreamSynchronize(CUstream stream) { return result(cudaStreamSynchronize(stream)); }
CUresult cuStreamQuery(CUstream stream) { return result(cudaStreamQuery(stream)); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return result(cudaStreamWaitEvent(stream, event, flags));
}
CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* user_data, unsigned flags) {
  return result(cudaStreamAddCallback(stream, as<cudaStreamCallback_t>(as<void*>(callback)), user_data, flags));
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* user_data) {
  return result(cudaLaunchHostFunc(stream, function, user_data));
}

CUresult cuEventCreate(CUevent* event, unsigned flags) { return result(cudaEventCreateWithFlags(event, flags)); }
CUresult cuEventDestroy(CUevent event) { return result(cudaEventDestroy(event)); }
CUresult cuEventRecord(CUevent event, CUstream stream) { return result(cudaEventRecord(event, stream)); }
CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return result(cudaEventRecordWithFlags(event, stream, flags));
}
CUresult cuEventQuery(CUevent event) { return result(cudaEventQuery(event)); }
CUresult cuEventSynchronize(CUevent event) { return result(cudaEventSynchronize(event)); }
CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return result(cudaEventElapsedTime(milliseconds, start, end));
}
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(milliseconds, start, end);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return result(cudaStreamBeginCapture(stream, static_cast<cudaStreamCaptureMode>(mode)));
}
CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode* after,
                                     const CUgraphEdgeData* data, size_t count, CUstreamCaptureMode mode) {
  return result(cudaStreamBeginCaptureToGraph(stream, graph, after, as<const cudaGraphEdgeData*>(data), count,
                                              static_cast<cudaStreamCaptureMode>(mode)));
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) { return result(cudaStreamEndCapture(stream, graph)); }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return result(cudaThreadExchangeStreamCaptureMode(as<cudaStreamCaptureMode*>(mode)));
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return result(cudaStreamIsCapturing(stream, as<cudaStreamCaptureStatus*>(status)));
}
CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                   const CUgraphNode** frontier, const CUgraphEdgeData** data, size_t* count) {
  return result(get_capture_info(stream, as<cudaStreamCaptureStatus*>(status), as<unsigned long long*>(id), graph,
                                 frontier, as<const cudaGraphEdgeData**>(data), count));
}
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                   const CUgraphNode** frontier, size_t* count) {
  return cuStreamGetCaptureInfo_v3(stream, status, id, graph, frontier, nullptr, count);
}
CUresult cuStreamUpdateCaptureDependencies_v2(CUstream stream, CUgraphNode* nodes, const CUgraphEdgeData* data,
                                              size_t count, unsigned flags) {
  return result(update_capture(stream, nodes, as<const cudaGraphEdgeData*>(data), count, flags));
}
CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode* nodes, size_t count, unsigned flags) {
  return cuStreamUpdateCaptureDependencies_v2(stream, nodes, nullptr, count, flags);
}

}  // extern "C"
