// Virtual memory management.
#include "frontend/cuda/driver/adapt.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

u32 device_of(Context& c, const CUmemLocation& where, cudaError_t no_such_device) {
  require_location(c, location_of(where), no_such_device);
  if (where.type != CU_MEM_LOCATION_TYPE_DEVICE) throw Unsupported{"virtual memory on the host"};
  return c.device_at(where.id);
}

// Any piece may be asked for as one that a file descriptor can share, as PyTorch does; only sharing it is refused.
void require_properties(Context& c, const CUmemAllocationProp& properties) {
  require(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED);
  device_of(c, properties.location, cudaErrorInvalidDevice);
  require((properties.requestedHandleTypes & CU_MEM_HANDLE_TYPE_FABRIC) == 0, cudaErrorNotPermitted);
  require(has_only(properties.requestedHandleTypes, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
}

}  // namespace

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags which) {
  return drive([&](Context&) {
    require(properties != nullptr && is_within(which, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    at(bytes) = VirtualMemory::kGranuleBytes;
  });
}

// The address that the program would like is only a hint, and is never followed.
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment, CUdeviceptr wanted,
                             unsigned long long flags) {
  return drive([&](Context& c) {
    require(address != nullptr && flags == 0 && wanted % VirtualMemory::kGranuleBytes == 0);
    *address = c.virtual_memory().reserve(bytes, alignment);
  });
}
CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return drive([&](Context& c) { c.virtual_memory().unreserve(address, bytes); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes, const CUmemAllocationProp* properties,
                     unsigned long long flags) {
  return drive([&](Context& c) {
    require(handle != nullptr && flags == 0);
    require_properties(c, at(properties));
    *handle = c.state().allocations.with_room(
        [&] { return c.virtual_memory().create(bytes, *properties, c.device_at(properties->location.id)); });
  });
}
CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle) {
  return drive([&](Context& c) { at(properties) = c.virtual_memory().piece(handle)->properties; });
}
CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* pointer) {
  return drive([&](Context& c) {
    require(handle != nullptr);
    *handle = c.virtual_memory().retain(address_of(pointer));
  });
}
CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return drive([&](Context& c) { c.virtual_memory().release(handle); });
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  return drive([&](Context& c) {
    require(flags == 0);
    c.virtual_memory().map(address, bytes, offset, handle);
  });
}
CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  return drive([&](Context& c) { c.virtual_memory().unmap(address, bytes); });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* accesses, size_t count) {
  return drive([&](Context& c) {
    require(count != 0);
    for (const auto& [where, flags] : std::span(&at(accesses), count)) {
      const u32 device = device_of(c, where, cudaErrorInvalidValue);
      require(flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE || is_within(flags, CU_MEM_ACCESS_FLAGS_PROT_READ));
      const auto* mapping = c.virtual_memory().mapping_at(address);
      require(mapping == nullptr || mapping->second.piece->device == device || c.config().links.peer_access,
              cudaErrorInvalidDevice);
      c.virtual_memory().set_access(address, bytes, device, flags);
    }
  });
}
CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* where, CUdeviceptr address) {
  return drive([&](Context& c) {
    const u32 device = device_of(c, at(where), cudaErrorInvalidValue);
    at(flags) = at(c.virtual_memory().mapping_at(address)).second.access[device];
  });
}
