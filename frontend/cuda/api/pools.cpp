// Stream-ordered allocation, and its pools.
#include "frontend/cuda/api/entry.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// In a capture it becomes a node, which takes over a block of that size that the stream has freed.
u64 capture_allocation(Context& c, Stream& stream, size_t bytes) {
  const auto freed = stream.point.freed_blocks.extract(bytes);
  const std::shared_ptr<GraphBlock> block =
      freed ? freed.mapped() : c.state().graph_memory.make_block(bytes, c.context_of(stream).device);
  c.streams().enqueue(stream, {.type = cudaGraphNodeTypeMemAlloc, .block = block});
  return block->address;
}

void allocate(Context& c, void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t handle) {
  Stream& stream = c.stream(handle);
  const bool is_on_host = c.pools()[pool].kind == RegionKind::pinned;
  at(pointer) = nullptr;
  if (bytes == 0) return;
  if (stream.point.is_active()) {
    if (is_on_host) throw Unsupported{"capturing an allocation from a pool on the host"};
    *pointer = pointer_to(capture_allocation(c, stream, bytes));
    return;
  }
  c.check_unsafe_call();
  const u32 id = c.streams().uncaptured(stream).id;
  *pointer = pointer_to(c.state().allocations.with_room([&] { return c.pools().allocate(pool, bytes, id); }));
}

// The three attributes that allow a kind of reuse. Here, reuse is always safe and costs nothing.
bool* reuse_policy(Pool& pool, cudaMemPoolAttr attribute) {
  const int index = attribute - cudaMemPoolReuseFollowEventDependencies;
  return is_within(index, std::ssize(pool.reuse_policies) - 1) ? &pool.reuse_policies.at(index) : nullptr;
}

// Only a GPU has a default pool and a current one here.
template <class Body>
cudaError_t with_pools_of(const cudaMemLocation* where, cudaMemAllocationType type, Body body) {
  return call([&](Context& c) {
    require_location(c, at(where), cudaErrorInvalidValue);
    require(type != cudaMemAllocationTypeInvalid);
    if (where->type != cudaMemLocationTypeDevice || type != cudaMemAllocationTypePinned)
      throw Unsupported{"a default pool of managed memory or on the host"};
    body(c.pools(), c.device_at(where->id));
  });
}

}  // namespace

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return call([&](Context& c) { allocate(c, pointer, bytes, pool, stream); });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return call([&](Context& c) {
    allocate(c, pointer, bytes, c.pools().current(c.context_of(c.stream(stream)).device), stream);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return call([&](Context& c) {
    Stream& stream = c.stream(handle);
    if (pointer == nullptr) return;
    DeviceState& state = c.state();
    const u64 address = address_of(pointer);
    const std::shared_ptr<GraphBlock> block = state.graph_memory.find(address);
    if (stream.point.is_active() || block != nullptr) {
      require(stream.point.is_active() ? block != nullptr : state.graph_memory.is_live(address));
      return state.streams.enqueue(stream, {.type = cudaGraphNodeTypeMemFree, .block = block});
    }
    c.check_unsafe_call();
    const u32 id = state.streams.uncaptured(stream).id;
    if (c.pools().pool_of(address) != nullptr) return c.pools().free(address, id);
    require(at(state.allocations.find(address)).kind == Allocation::Kind::device);
    state.allocations.free_later(address);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call([&](Context& c) { at(pool) = c.pools().default_pool(c.device_at(device)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return call([&](Context& c) { at(pool) = c.pools().current(c.device_at(device)); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return call([&](Context& c) { c.pools().make_current(c.device_at(device), pool); });
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* where, cudaMemAllocationType type) {
  return with_pools_of(where, type, [&](const Pools& pools, u32 device) { at(pool) = pools.default_pool(device); });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* where, cudaMemAllocationType type) {
  return with_pools_of(where, type, [&](const Pools& pools, u32 device) { at(pool) = pools.current(device); });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* where, cudaMemAllocationType type, cudaMemPool_t pool) {
  return with_pools_of(where, type, [&](Pools& pools, u32 device) { pools.make_current(device, pool); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call([&](Context& c) {
    const cudaMemPoolProps& wanted = at(properties);
    require_location(c, wanted.location, cudaErrorInvalidValue);
    require(wanted.allocType != cudaMemAllocationTypeInvalid &&
            wanted.location.type != cudaMemLocationTypeHostNumaCurrent);
    if (wanted.allocType != cudaMemAllocationTypePinned) throw Unsupported{"a pool of managed memory"};
    if (wanted.handleTypes != cudaMemHandleTypeNone) throw Unsupported{"a pool that other processes can share"};
    const bool is_on_device = wanted.location.type == cudaMemLocationTypeDevice;
    const u32 device = is_on_device ? c.device_at(wanted.location.id) : 0;
    c.pools().create(pool, {.kind = is_on_device ? RegionKind::device : RegionKind::pinned,
                            .most_bytes = wanted.maxSize != 0 ? wanted.maxSize : ~u64{0},
                            .device = device,
                            .open_to = is_on_device ? 1U << device : 0});
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call([&](Context& c) { c.pools().destroy(pool); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return call([&](Context& c) {
    Pool& pool = c.pools()[handle];
    if (bool* allowed = reuse_policy(pool, attribute)) {
      *allowed = at(static_cast<int*>(value)) != 0;
    } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
      pool.release_threshold = at(static_cast<u64*>(value));
    } else {
      // A high mark can only be started again.
      require((attribute == cudaMemPoolAttrUsedMemHigh || attribute == cudaMemPoolAttrReservedMemHigh) &&
              at(static_cast<u64*>(value)) == 0);
      Gauge& gauge = attribute == cudaMemPoolAttrUsedMemHigh ? pool.used : pool.reserved;
      gauge.most = gauge.now;
    }
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return call([&](Context& c) {
    Pool& pool = c.pools()[handle];
    auto* const size = static_cast<u64*>(value);
    switch (attribute) {
      case cudaMemPoolAttrReleaseThreshold: at(size) = pool.release_threshold; break;
      case cudaMemPoolAttrUsedMemCurrent: at(size) = pool.used.now; break;
      case cudaMemPoolAttrUsedMemHigh: at(size) = pool.used.most; break;
      case cudaMemPoolAttrReservedMemCurrent: at(size) = pool.reserved.now; break;
      case cudaMemPoolAttrReservedMemHigh: at(size) = pool.reserved.most; break;
      default: at(static_cast<int*>(value)) = at(reuse_policy(pool, attribute)) ? 1 : 0;
    }
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes_to_keep) {
  return call([&](Context& c) { c.pools()[pool].trim(c.driver(), bytes_to_keep); });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* accesses, size_t count) {
  return call([&](Context& c) {
    Pool& pool = c.pools()[handle];
    for (const auto& [where, flags] : std::span(&at(accesses), count)) {
      require_location(c, where);
      require(where.type == cudaMemLocationTypeDevice &&
              (flags == cudaMemAccessFlagsProtNone || flags == cudaMemAccessFlagsProtReadWrite));
      const u32 device = c.device_at(where.id);
      const bool has_access = flags == cudaMemAccessFlagsProtReadWrite;
      // A device cannot be shut out of its own memory, nor let into one that it has no way to.
      require(pool.kind == RegionKind::pinned || (device == pool.device ? has_access : c.config().links.peer_access),
              cudaErrorInvalidDevice);
      c.pools().set_access(handle, device, has_access);
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t handle, cudaMemLocation* where) {
  return call([&](Context& c) {
    const Pool& pool = c.pools()[handle];
    require_location(c, at(where));
    const bool has_access = where->type == cudaMemLocationTypeDevice
                                ? (pool.open_to >> c.device_at(where->id) & 1U) != 0
                                : pool.kind == RegionKind::pinned;
    at(flags) = has_access ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
  });
}
