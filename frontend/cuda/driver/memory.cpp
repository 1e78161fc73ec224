// Allocation, pools, and what a pointer points at.
#include "frontend/cuda/driver/adapt.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// False if the pointer has no such attribute. `region` is null for memory that CUDA does not know, which gives zeros.
bool get_pointer_attribute(Context& c, const Region* region, u64 address, CUpointer_attribute attribute, void* data) {
  const Region unknown;
  const Region& found = region != nullptr ? *region : unknown;
  const auto give = [&](auto value) {
    at(static_cast<decltype(value)*>(data)) = region != nullptr ? value : decltype(value){};
  };
  const Allocation* allocation = c.state().allocations.find(found.address);
  Pool* pool = c.pools().pool_of(found.address);
  const AddressRange range = c.virtual_memory().mapping_at(address) != nullptr
                                 ? c.virtual_memory().reserved_range(address)
                                 : AddressRange{found.address, found.bytes};
  const bool is_pinned = found.kind == RegionKind::pinned;
  const bool is_managed = found.kind == RegionKind::managed;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      give(handle_of(allocation != nullptr ? allocation->owner : pool != nullptr ? nullptr : &c.current_or_primary()));
      break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: give(is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE); break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: give(address); break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: give(is_pinned || is_managed ? address : 0); return is_pinned || is_managed;
    // Addresses on the device are never used again, so one serves as an id.
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: give(range.address); break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: give(range.bytes); break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: give(is_managed ? 1U : 0U); break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      at(static_cast<int*>(data)) = region != nullptr ? c.ordinal_of(found.device) : CU_DEVICE_INVALID;
      break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
      give(allocation != nullptr && allocation->kind == Allocation::Kind::device);
      break;
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE: give(false); break;
    case CU_POINTER_ATTRIBUTE_MAPPED: give(true); break;
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: give(CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE); break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: give(pool); break;
    default:
      require(attribute > 0 && attribute <= CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE);
      throw Unsupported{"that attribute of a pointer"};
  }
  return true;
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return bytes == 0 ? CUDA_ERROR_INVALID_VALUE : result(cudaMalloc(as<void**>(address), bytes));
}
CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned element) {
  if (width == 0 || height == 0 || (element != 4 && element != 8 && element != 16)) return CUDA_ERROR_INVALID_VALUE;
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
CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation to, unsigned flags, CUstream stream) {
  return result(prefetch(pointer_to(address), bytes, location_of(to), flags, stream));
}
CUresult cuMemAdvise_v2(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUmemLocation where) {
  return result(advise(pointer_to(address), bytes, advice, location_of(where)));
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return result(cudaDeviceGetDefaultMemPool(pool, device));
}
CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) { return result(cudaDeviceGetMemPool(pool, device)); }
CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) { return result(cudaDeviceSetMemPool(device, pool)); }
CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return result(cudaMemPoolCreate(pool, as<const cudaMemPoolProps*>(properties)));
}
CUresult cuMemPoolDestroy(CUmemoryPool pool) { return result(cudaMemPoolDestroy(pool)); }
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return result(cudaMemPoolSetAttribute(pool, static_cast<cudaMemPoolAttr>(attribute), value));
}
CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return result(cudaMemPoolGetAttribute(pool, static_cast<cudaMemPoolAttr>(attribute), value));
}
CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes_to_keep) {
  return result(cudaMemPoolTrimTo(pool, bytes_to_keep));
}
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* accesses, size_t count) {
  return result(cudaMemPoolSetAccess(pool, as<const cudaMemAccessDesc*>(accesses), count));
}
CUresult cuMemPoolGetAccess(CUmemAccess_flags* flags, CUmemoryPool pool, CUmemLocation* where) {
  return result(cudaMemPoolGetAccess(as<cudaMemAccessFlags*>(flags), pool, as<cudaMemLocation*>(where)));
}
extern "C" CUresult cuMemGetDefaultMemPool(CUmemoryPool* pool, CUmemLocation* where, CUmemAllocationType type) {
  return result(cudaMemGetDefaultMemPool(pool, as<cudaMemLocation*>(where), static_cast<cudaMemAllocationType>(type)));
}
extern "C" CUresult cuMemGetMemPool(CUmemoryPool* pool, CUmemLocation* where, CUmemAllocationType type) {
  return result(cudaMemGetMemPool(pool, as<cudaMemLocation*>(where), static_cast<cudaMemAllocationType>(type)));
}
extern "C" CUresult cuMemSetMemPool(CUmemLocation* where, CUmemAllocationType type, CUmemoryPool pool) {
  return result(cudaMemSetMemPool(as<cudaMemLocation*>(where), static_cast<cudaMemAllocationType>(type), pool));
}
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool, CUstream stream) {
  return result(cudaMallocFromPoolAsync(as<void**>(address), bytes, pool, stream));
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return drive([&](Context& c) {
    if (const auto* mapping = c.virtual_memory().mapping_at(address)) {
      offer(base, mapping->first);
      return offer(bytes, mapping->second.piece->bytes);
    }
    const Region* region = c.driver().memory().find(address);
    require(region != nullptr, cudaErrorSymbolNotFound);
    offer(base, region->address);
    offer(bytes, region->bytes);
  });
}
CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  return drive([&](Context& c) {
    require(get_pointer_attribute(c, &at(c.driver().memory().find(address)), address, attribute, data));
  });
}
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data, CUdeviceptr address) {
  return drive([&](Context& c) {
    const Region* region = c.driver().memory().find(address);
    for (unsigned i = 0; i < count; ++i)
      get_pointer_attribute(c, region, address, (&at(attributes))[i], (&at(data))[i]);
  });
}
