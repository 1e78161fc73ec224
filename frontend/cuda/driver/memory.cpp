// Memory, copies, arrays and textures.
#include <algorithm>

#include "frontend/cuda/driver/adapt.h"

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
    const Extent extent{p.WidthInBytes, p.Height, p.Depth};
    const auto side = [&](CUmemorytype type, const void* host, u64 device, CUarray array, u64 pitch, u64 rows,
                          const cudaPos& from) {
      if (type == CU_MEMORYTYPE_ARRAY) return array_side(c.state().arrays[array], from.x, from.y, from.z, extent);
      const u64 base = type == CU_MEMORYTYPE_HOST ? address_of(host) : device;
      return Pitched{base + (from.z * rows + from.y) * pitch + from.x, pitch, pitch * rows};
    };
    const Copy copy{side(p.dstMemoryType, p.dstHost, p.dstDevice, p.dstArray, p.dstPitch, p.dstHeight,
                         {p.dstXInBytes, p.dstY, p.dstZ}),
                    side(p.srcMemoryType, p.srcHost, p.srcDevice, p.srcArray, p.srcPitch, p.srcHeight,
                         {p.srcXInBytes, p.srcY, p.srcZ}),
                    extent};
    run_copy(c, copy_operation(c, copy, cudaMemcpyDefault), when);
  });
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

cudaChannelFormatDesc channels_of(CUarray_format format, unsigned count) {
  const bool is_float = format == CU_AD_FORMAT_HALF || format == CU_AD_FORMAT_FLOAT;
  const bool is_signed = format >= CU_AD_FORMAT_SIGNED_INT8 && format <= CU_AD_FORMAT_SIGNED_INT32;
  require(is_float || is_signed || (format >= CU_AD_FORMAT_UNSIGNED_INT8 && format <= CU_AD_FORMAT_UNSIGNED_INT32));
  const int first = is_signed ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8;
  const int bits = is_float ? static_cast<int>(format) : 8 << (format - first);
  const cudaChannelFormatKind integer = is_signed ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0,
          is_float ? cudaChannelFormatKindFloat : integer};
}

cudaResourceDesc resource_of(const CUDA_RESOURCE_DESC& given) {
  cudaResourceDesc resource{static_cast<cudaResourceType>(given.resType)};
  if (given.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& r = given.res.linear;
    resource.res.linear = {pointer_to(r.devPtr), channels_of(r.format, r.numChannels), r.sizeInBytes};
  } else if (given.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& r = given.res.pitch2D;
    resource.res.pitch2D = {pointer_to(r.devPtr), channels_of(r.format, r.numChannels), r.width, r.height,
                            r.pitchInBytes};
  } else {
    resource.res.array = {as<cudaArray_t>(given.res.array.hArray)};
  }
  return resource;
}

cudaTextureDesc sampling_of(const CUDA_TEXTURE_DESC& given) {
  cudaTextureDesc sampling{};
  for (size_t i = 0; i < 3; ++i) sampling.addressMode[i] = static_cast<cudaTextureAddressMode>(given.addressMode[i]);
  std::ranges::copy(given.borderColor, sampling.borderColor);
  sampling.filterMode = static_cast<cudaTextureFilterMode>(given.filterMode);
  sampling.readMode =
      (given.flags & CU_TRSF_READ_AS_INTEGER) != 0 ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
  sampling.normalizedCoords = static_cast<int>(given.flags & CU_TRSF_NORMALIZED_COORDINATES);
  sampling.sRGB = static_cast<int>(given.flags & CU_TRSF_SRGB);
  sampling.mipmapFilterMode = static_cast<cudaTextureFilterMode>(given.mipmapFilterMode);
  sampling.mipmapLevelBias = given.mipmapLevelBias;
  sampling.minMipmapLevelClamp = given.minMipmapLevelClamp;
  sampling.maxMipmapLevelClamp = given.maxMipmapLevelClamp;
  return sampling;
}

void get_pointer_attribute(const Region& region, u64 address, CUpointer_attribute attribute, void* data) {
  auto* const wide = static_cast<u64*>(data);
  auto* const narrow = static_cast<u32*>(data);
  const bool is_pinned = region.kind == RegionKind::pinned;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: at(wide) = address_of(primary_context()); break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: at(narrow) = is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE; break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: at(wide) = address; break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      at(wide) = is_pinned || region.kind == RegionKind::managed ? address : 0;
      break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: at(narrow) = region.kind == RegionKind::managed ? 1 : 0; break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: at(narrow) = 0; break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: at(wide) = region.address; break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: at(wide) = region.bytes; break;
    default: throw Failure{static_cast<cudaError_t>(unsupported("that attribute of a pointer"))};
  }
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return bytes == 0 ? CUDA_ERROR_INVALID_VALUE : result(cudaMalloc(as<void**>(address), bytes));
}
CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned /*element*/) {
  return result(cudaMallocPitch(as<void**>(address), pitch, width, height));
}
CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return result(cudaMallocManaged(as<void**>(address), bytes, flags));
}
CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return result(cudaMallocAsync(as<void**>(address), bytes, stream));
}
CUresult cuMemFree(CUdeviceptr address) { return result(cudaFree(pointer_to(address))); }
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return result(cudaFreeAsync(pointer_to(address), stream));
}
CUresult cuMemAllocHost(void** pointer, size_t bytes) { return result(cudaMallocHost(pointer, bytes)); }
CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return result(cudaHostAlloc(pointer, bytes, flags));
}
CUresult cuMemFreeHost(void* pointer) { return result(cudaFreeHost(pointer)); }
CUresult cuMemHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return result(cudaHostRegister(pointer, bytes, flags));
}
CUresult cuMemHostUnregister(void* pointer) { return result(cudaHostUnregister(pointer)); }
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return result(cudaHostGetDevicePointer(as<void**>(address), pointer, flags));
}
CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) { return result(cudaHostGetFlags(flags, pointer)); }
CUresult cuMemGetInfo(size_t* free, size_t* total) { return result(cudaMemGetInfo(free, total)); }
CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation to, unsigned /*flags*/,
                               CUstream stream) {
  return result(prefetch(pointer_to(address), bytes, to.type == CU_MEM_LOCATION_TYPE_DEVICE, stream));
}
CUresult cuMemAdvise_v2(CUdeviceptr address, size_t bytes, CUmem_advise /*advice*/, CUmemLocation /*where*/) {
  return result(advise(pointer_to(address), bytes));
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return drive([&](Context& c) {
    const Region* region = c.driver().memory().find(address);
    require(region != nullptr, cudaErrorSymbolNotFound);
    offer(base, region->address);
    offer(bytes, region->bytes);
  });
}
CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  return drive(
      [&](Context& c) { get_pointer_attribute(at(c.driver().memory().find(address)), address, attribute, data); });
}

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

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* p) {
  return drive([&](Context&) {
    const cudaChannelFormatDesc channels = channels_of(at(p).Format, at(p).NumChannels);
    check(cudaMalloc3DArray(as<cudaArray_t*>(array), &channels, {p->Width, p->Height, p->Depth}, p->Flags));
  });
}
CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* p) {
  if (p == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR deep{p->Width, p->Height, 0, p->Format, p->NumChannels};
  return cuArray3DCreate(array, &deep);
}
CUresult cuArrayDestroy(CUarray array) { return result(cudaFreeArray(as<cudaArray_t>(array))); }

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* given, const CUDA_TEXTURE_DESC* how,
                           const CUDA_RESOURCE_VIEW_DESC* view) {
  return drive([&](Context&) {
    const cudaResourceDesc resource = resource_of(at(given));
    const cudaTextureDesc sampling = sampling_of(at(how));
    check(cudaCreateTextureObject(texture, &resource, &sampling, as<const cudaResourceViewDesc*>(view)));
  });
}
CUresult cuTexObjectDestroy(CUtexObject texture) { return result(cudaDestroyTextureObject(texture)); }
CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* given) {
  return drive([&](Context&) {
    const cudaResourceDesc resource = resource_of(at(given));
    check(cudaCreateSurfaceObject(surface, &resource));
  });
}
CUresult cuSurfObjectDestroy(CUsurfObject surface) { return result(cudaDestroySurfaceObject(surface)); }
