// Copies and memsets.
#include "frontend/cuda/driver/adapt.h"
#include "frontend/cuda/transfers.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

CUresult copy(u64 to, u64 from, size_t bytes, cudaMemcpyKind kind, When when) {
  return result(when ? cudaMemcpyAsync(pointer_to(to), pointer_to(from), bytes, kind, *when)
                     : cudaMemcpy(pointer_to(to), pointer_to(from), bytes, kind));
}

CUresult copy_3d(const CUDA_MEMCPY3D* given, When when) {
  return drive([&](Context& c) {
    const CUDA_MEMCPY3D& p = at(given);
    require(p.srcLOD == 0 && p.dstLOD == 0);
    const Extent extent{p.WidthInBytes, p.Height, p.Depth};
    const auto side = [&](CUmemorytype type, const void* host, u64 device, CUarray array, u64 pitch, u64 rows,
                          const cudaPos& from) {
      if (type == CU_MEMORYTYPE_ARRAY) return array_side(c.state().arrays[array], from, extent);
      require(type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_UNIFIED ||
              (type == CU_MEMORYTYPE_DEVICE && (extent.bytes() == 0 || c.driver().memory().find(device) != nullptr)));
      return pointer_side(type == CU_MEMORYTYPE_HOST ? address_of(host) : device, pitch, rows, from, extent);
    };
    const Copy copy{side(p.dstMemoryType, p.dstHost, p.dstDevice, p.dstArray, p.dstPitch, p.dstHeight,
                         {p.dstXInBytes, p.dstY, p.dstZ}),
                    side(p.srcMemoryType, p.srcHost, p.srcDevice, p.srcArray, p.srcPitch, p.srcHeight,
                         {p.srcXInBytes, p.srcY, p.srcZ}),
                    extent};
    run_copy(c, copy_operation(c, copy, cudaMemcpyDefault), when);
  });
}

// It has contexts where the other has reserved fields, and addresses are unified.
CUresult copy_3d(const CUDA_MEMCPY3D_PEER* given, When when) {
  if (given == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto plain = std::bit_cast<CUDA_MEMCPY3D>(*given);
  return copy_3d(&plain, when);
}

CUresult copy_2d(const CUDA_MEMCPY2D* p, When when) {
  if (p == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_MEMCPY3D deep{.srcXInBytes = p->srcXInBytes,
                           .srcY = p->srcY,
                           .srcMemoryType = p->srcMemoryType,
                           .srcHost = p->srcHost,
                           .srcDevice = p->srcDevice,
                           .srcArray = p->srcArray,
                           .srcPitch = p->srcPitch,
                           .dstXInBytes = p->dstXInBytes,
                           .dstY = p->dstY,
                           .dstMemoryType = p->dstMemoryType,
                           .dstHost = p->dstHost,
                           .dstDevice = p->dstDevice,
                           .dstArray = p->dstArray,
                           .dstPitch = p->dstPitch,
                           .WidthInBytes = p->WidthInBytes,
                           .Height = p->Height,
                           .Depth = 1};
  return copy_3d(&deep, when);
}

template <class Element>
CUresult fill(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height, When when) {
  return drive([&](Context& c) {
    run_fill(c, fill_operation({pointer_to(to), pitch, value, sizeof value, width, height}), when);
  });
}

}  // namespace

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy(to, from, bytes, cudaMemcpyDefault, {});
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(to, from, bytes, cudaMemcpyDefault, stream);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return copy(to, address_of(from), bytes, cudaMemcpyHostToDevice, {});
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy(to, address_of(from), bytes, cudaMemcpyHostToDevice, stream);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return copy(address_of(to), from, bytes, cudaMemcpyDeviceToHost, {});
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(address_of(to), from, bytes, cudaMemcpyDeviceToHost, stream);
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy(to, from, bytes, cudaMemcpyDeviceToDevice, {});
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}
CUresult cuMemcpy2D(const CUDA_MEMCPY2D* p) { return copy_2d(p, {}); }
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* p) { return copy_2d(p, {}); }
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* p, CUstream stream) { return copy_2d(p, stream); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* p) { return copy_3d(p, {}); }
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* p, CUstream stream) { return copy_3d(p, stream); }

CUresult cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* p) { return copy_3d(p, {}); }
CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* p, CUstream stream) { return copy_3d(p, stream); }

CUresult cuMemsetD8(CUdeviceptr to, u8 value, size_t count) { return fill(to, 0, value, count, 1, {}); }
CUresult cuMemsetD16(CUdeviceptr to, u16 value, size_t count) { return fill(to, 0, value, count, 1, {}); }
CUresult cuMemsetD32(CUdeviceptr to, u32 value, size_t count) { return fill(to, 0, value, count, 1, {}); }
CUresult cuMemsetD8Async(CUdeviceptr to, u8 value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD16Async(CUdeviceptr to, u16 value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD32Async(CUdeviceptr to, u32 value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD2D8(CUdeviceptr to, size_t pitch, u8 value, size_t width, size_t height) {
  return fill(to, pitch, value, width, height, {});
}
CUresult cuMemsetD2D16(CUdeviceptr to, size_t pitch, u16 value, size_t width, size_t height) {
  return fill(to, pitch, value, width, height, {});
}
CUresult cuMemsetD2D32(CUdeviceptr to, size_t pitch, u32 value, size_t width, size_t height) {
  return fill(to, pitch, value, width, height, {});
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, u8 value, size_t width, size_t height, CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}
CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, u16 value, size_t width, size_t height, CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}
CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, u32 value, size_t width, size_t height, CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}
