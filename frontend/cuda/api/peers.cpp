// One GPU's access to another's memory.
#include "frontend/cuda/api/entry.h"

using namespace warpsim;
using namespace warpsim::cuda;

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return call(
      [&](Context& c) { at(can) = c.device_at(device) != c.device_at(peer) && c.config().links.peer_access ? 1 : 0; });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int from, int to) {
  constexpr int kOnlyPartialAtomics = 5;  // new in CUDA 13
  return call([&](Context& c) {
    require(c.device_at(from) != c.device_at(to), cudaErrorInvalidDevice);
    const LinksConfig& links = c.config().links;
    switch (static_cast<int>(attribute)) {
      case cudaDevP2PAttrAccessSupported:
      case cudaDevP2PAttrCudaArrayAccessSupported: at(value) = links.peer_access ? 1 : 0; break;
      case cudaDevP2PAttrNativeAtomicSupported: at(value) = links.peer_access && links.nvlinks != 0 ? 1 : 0; break;
      case cudaDevP2PAttrPerformanceRank:
      case kOnlyPartialAtomics: at(value) = 0; break;
      default: throw Failure{cudaErrorInvalidValue};
    }
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int ordinal, unsigned flags) {
  return call([&](Context& c) {
    const u32 peer = c.device_at(ordinal), device = c.current().device;
    require(flags == 0);
    require(peer != device && c.config().links.peer_access, cudaErrorPeerAccessUnsupported);
    require(!c.driver().memory().has_peer_access(device, peer), cudaErrorPeerAccessAlreadyEnabled);
    if (caller().api != Api::driver) c.activate_for_runtime(peer);
    c.driver().set_peer_access(device, peer, true);
  });
}

// The kernels that are queued still have it.
cudaError_t cudaDeviceDisablePeerAccess(int ordinal) {
  return call([&](Context& c) {
    const u32 peer = c.device_at(ordinal), device = c.current().device;
    require(c.driver().memory().has_peer_access(device, peer), cudaErrorPeerAccessNotEnabled);
    c.driver().synchronize_devices(1U << device);
    c.driver().set_peer_access(device, peer, false);
  });
}
