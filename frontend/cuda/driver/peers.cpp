// Other GPUs, and other processes.
#include "frontend/cuda/driver/adapt.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

int ordinal_of(Context& c, CUcontext handle) {
  const std::shared_ptr<DriverContext> context = c.find_context(handle);
  require(context != nullptr && context->is_active, cudaErrorDeviceUninitialized);
  return c.ordinal_of(context->device);
}

}  // namespace

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return result(cudaDeviceCanAccessPeer(can, device, peer));
}

CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute attribute, CUdevice from, CUdevice to) {
  return result(cudaDeviceGetP2PAttribute(value, static_cast<cudaDeviceP2PAttr>(attribute), from, to));
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return drive([&](Context& c) { check(cudaDeviceEnablePeerAccess(ordinal_of(c, peer), flags)); });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return drive([&](Context& c) { check(cudaDeviceDisablePeerAccess(ordinal_of(c, peer))); });
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes) {
  return drive([&](Context& c) {
    check(cudaMemcpyPeer(pointer_to(to), ordinal_of(c, to_context), pointer_to(from), ordinal_of(c, from_context),
                         bytes));
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes,
                           CUstream stream) {
  return drive([&](Context& c) {
    check(cudaMemcpyPeerAsync(pointer_to(to), ordinal_of(c, to_context), pointer_to(from), ordinal_of(c, from_context),
                              bytes, stream));
  });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return result(cudaIpcGetMemHandle(as<cudaIpcMemHandle_t*>(handle), pointer_to(address)));
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  return result(cudaIpcOpenMemHandle(as<void**>(address), std::bit_cast<cudaIpcMemHandle_t>(handle), flags));
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) { return result(cudaIpcCloseMemHandle(pointer_to(address))); }

CUresult cuIpcGetEventHandle(CUipcEventHandle* handle, CUevent event) {
  return result(cudaIpcGetEventHandle(as<cudaIpcEventHandle_t*>(handle), event));
}

CUresult cuIpcOpenEventHandle(CUevent* event, CUipcEventHandle handle) {
  return result(cudaIpcOpenEventHandle(event, std::bit_cast<cudaIpcEventHandle_t>(handle)));
}
