// Device, pinned and managed memory, and what a pointer points at.
#include <algorithm>

#include "frontend/cuda/api/entry.h"
#include "frontend/cuda/properties.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

using Kind = Allocation::Kind;

cudaError_t allocate(void** pointer, size_t bytes, Kind kind, unsigned flags = 0) {
  return call([&](Context& c) {
    const DriverContext& owner = c.current();
    at(pointer) = nullptr;
    if (bytes == 0) return;
    c.check_unsafe_call();
    *pointer = pointer_to(c.state().allocations.allocate(bytes, {kind, &owner, flags}));
  });
}

bool starts_allocation(Context& c, const void* pointer, Kind kind) {
  const Allocation* allocation = c.state().allocations.find(address_of(pointer));
  return allocation != nullptr && allocation->kind == kind;
}

const Region& region_of_kind(Context& c, const void* pointer, RegionKind kind) {
  const Region* region = c.driver().memory().find(address_of(pointer));
  require(region != nullptr && region->kind == kind);
  return *region;
}

void require_managed(Context& c, const void* pointer, size_t bytes) {
  require(bytes != 0 && region_of_kind(c, pointer, RegionKind::managed).holds(address_of(pointer), bytes));
}

// It waits for the device, and so may find a fault.
void free_allocation(Context& c, const void* pointer) {
  c.state().allocations.free(address_of(pointer));
  c.throw_lasting_error();
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t bytes) { return allocate(pointer, bytes, Kind::device); }

// The flags matter only on GPUs that cannot share managed memory with a running host.
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  if (bytes == 0 || (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost)) return noted(cudaErrorInvalidValue);
  return allocate(pointer, bytes, Kind::managed, flags);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  if (pitch == nullptr) return noted(cudaErrorInvalidValue);
  const size_t row = round_up(width, kPitchAlignment);
  size_t bytes = 0;
  if (row < width || __builtin_mul_overflow(row, height, &bytes)) return noted(cudaErrorMemoryAllocation);
  *pitch = bytes != 0 ? row : 0;
  return cudaMalloc(pointer, bytes);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pointer, cudaExtent extent) {
  if (pointer == nullptr) return noted(cudaErrorInvalidValue);
  size_t rows = 0;
  if (__builtin_mul_overflow(extent.height, extent.depth, &rows)) return noted(cudaErrorMemoryAllocation);
  *pointer = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, rows);
}

// Only for memory from a pool or a graph does it not wait for the device.
cudaError_t cudaFree(void* pointer) {
  return call([&](Context& c) {
    c.check_unsafe_call();
    if (pointer == nullptr) return;
    DeviceState& state = c.state();
    const u64 address = address_of(pointer);
    if (state.graph_memory.is_live(address)) {
      state.graph_memory.set_live(state.graph_memory.find(address), false);
    } else if (c.pools().pool_of(address) != nullptr) {
      c.pools().disown(address);
      c.pools().release_spare();
      state.allocations.release_pooled_later(address);
    } else {
      require(starts_allocation(c, pointer, Kind::device) || starts_allocation(c, pointer, Kind::managed));
      free_allocation(c, pointer);
    }
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  if (!has_only(flags, cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)) {
    return noted(cudaErrorInvalidValue);
  }
  return allocate(pointer, bytes, Kind::pinned, flags);
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) { return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault); }

cudaError_t cudaFreeHost(void* pointer) {
  return call([&](Context& c) {
    if (pointer == nullptr) return;
    c.check_unsafe_call();
    require(starts_allocation(c, pointer, Kind::pinned));
    free_allocation(c, pointer);
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return call([&](Context& c) {
    c.check_unsafe_call();
    require(pointer != nullptr && bytes != 0 && address_of(pointer) < address_map::kDeviceBegin &&
            has_only(flags, cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory |
                                cudaHostRegisterReadOnly));
    const Region* region = c.driver().memory().find(address_of(pointer));
    require(region == nullptr || starts_allocation(c, pointer_to(region->address), Kind::registered));
    c.state().allocations.register_host(pointer, bytes, {Kind::registered, &c.current(), flags});
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return call([&](Context& c) {
    c.check_unsafe_call();
    require(pointer != nullptr);
    require(c.driver().memory().find(address_of(pointer)) != nullptr, cudaErrorHostMemoryNotRegistered);
    require(starts_allocation(c, pointer, Kind::registered));
    free_allocation(c, pointer);
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return call([&](Context& c) {
    require(flags == 0);
    region_of_kind(c, on_host, RegionKind::pinned);
    at(on_device) = on_host;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return call([&](Context& c) {
    const u64 start = region_of_kind(c, pointer, RegionKind::pinned).address;
    at(flags) = at(c.state().allocations.find(start)).flags | cudaHostAllocMapped;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return call([&](Context& c) {
    const u32 device = c.current().device;
    const AddressSpace& memory = c.driver().memory();
    offer(free, memory.capacity() - std::min(memory.used(device), memory.capacity()));
    offer(total, memory.capacity());
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call([&](Context& c) {
    const Region* region = c.driver().memory().find(address_of(pointer));
    cudaMemoryType type = region != nullptr ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
    if (region != nullptr && region->kind == RegionKind::pinned) type = cudaMemoryTypeHost;
    if (region != nullptr && region->kind == RegionKind::managed) type = cudaMemoryTypeManaged;
    // Field by field, since CUDA 12's struct is shorter.
    at(attributes).type = type;
    attributes->device = region != nullptr ? c.ordinal_of(region->device) : cudaInvalidDeviceId;
    attributes->devicePointer = region != nullptr ? const_cast<void*>(pointer) : nullptr;
    attributes->hostPointer = type != cudaMemoryTypeDevice ? const_cast<void*>(pointer) : nullptr;
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return call([&](Context& c) { at(pointer) = pointer_to(c.symbol(symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return call([&](Context& c) { at(bytes) = c.symbol(symbol).bytes; });
}

cudaError_t warpsim::cuda::prefetch(const void* pointer, size_t bytes, cudaMemLocation to, unsigned flags,
                                    cudaStream_t stream) {
  return call([&](Context& c) {
    require(flags == 0);
    require_location(c, to);
    require_managed(c, pointer, bytes);
    c.streams().enqueue(
        c.stream(stream),
        {.work = Prefetch{address_of(pointer), bytes,
                          to.type == cudaMemLocationTypeDevice ? std::optional(c.device_at(to.id)) : std::nullopt}});
  });
}

// Approximation: advice is checked, but pages always migrate.
cudaError_t warpsim::cuda::advise(const void* pointer, size_t bytes, int advice, cudaMemLocation where) {
  return call([&](Context& c) {
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    if (advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy) require_location(c, where);
    require_managed(c, pointer, bytes);
  });
}

// Like the flags of cudaMallocManaged, this changes nothing on a GPU that shares managed memory with a running host.
cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void* pointer, size_t bytes, unsigned flags) {
  return call([&](Context& c) {
    const Stream& stream = c.streams().uncaptured(c.stream(handle));
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
            (flags == cudaMemAttachSingle && !c.streams().is_legacy(stream)));
    const Region& region = region_of_kind(c, pointer, RegionKind::managed);
    require(bytes == 0 || bytes == region.bytes);
  });
}
