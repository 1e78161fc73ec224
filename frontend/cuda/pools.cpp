#include "frontend/cuda/pools.h"

#include <algorithm>

namespace warpsim::cuda {

void Pool::reserve(Driver& driver, u64 bytes) {
  if (bytes <= reserved.now) return;
  const u64 wanted = round_up(bytes, kPieceBytes);
  require(wanted >= bytes && wanted - kPieceBytes < most_bytes, cudaErrorMemoryAllocation);
  if (kind == RegionKind::device) driver.reserve(wanted - reserved.now, device);
  reserved.set(wanted);
}

void Pool::trim(Driver& driver, u64 keep) {
  const u64 kept = round_up(std::max(used.now, std::min(keep, reserved.now)), kPieceBytes);
  if (kept >= reserved.now) return;
  if (kind == RegionKind::device) driver.unreserve(reserved.now - kept, device);
  reserved.set(kept);
}

Pools::Pools(Driver& driver) : driver_(driver), defaults_(driver.config().devices) {
  for (u32 device = 0; device < defaults_.size(); ++device)
    pools_.add(&defaults_[device], {.device = device, .open_to = 1U << device});
  currents_ = defaults_;
}

Pool& Pools::operator[](cudaMemPool_t handle) const {
  require(pools_.contains(handle));
  return pools_[handle];
}

void Pools::destroy(cudaMemPool_t handle) {
  Pool& pool = (*this)[handle];
  require(handle != defaults_[pool.device]);
  if (currents_[pool.device] == handle) currents_[pool.device] = defaults_[pool.device];
  pool.release_threshold = 0;
  pool.trim(driver_, 0);
  pools_.remove(handle);
}

void Pools::make_current(u32 device, cudaMemPool_t handle) {
  require((*this)[handle].kind == RegionKind::device && (*this)[handle].device == device);
  currents_[device] = handle;
}

void Pools::set_access(cudaMemPool_t handle, u32 device, bool has_access) {
  Pool& pool = (*this)[handle];
  pool.open_to = (pool.open_to & ~(1U << device)) | (has_access ? 1U << device : 0);
  for (const auto& [address, block] : blocks_) {
    if (block.pool.get() == &pool) driver_.open_to(address, pool.open_to);
  }
}

u64 Pools::allocate(cudaMemPool_t handle, u64 bytes, u32 stream) {
  Pool& pool = (*this)[handle];
  require(pool.used.now + bytes >= bytes, cudaErrorMemoryAllocation);
  pool.reserve(driver_, pool.used.now + bytes);
  driver_.spend(HostEvent::Kind::allocation, "allocate", driver_.config().host.suballocate_ns, stream);

  const auto freed = queued_frees_.lower_bound({stream, &pool, bytes, 0});
  const bool reuses = freed != queued_frees_.end() && freed->first < FreeKey{stream, &pool, bytes + 1, 0};
  const u64 address =
      reuses ? queued_frees_.extract(freed).mapped() : driver_.allocate_pooled(bytes, pool.kind, pool.device);
  driver_.open_to(address, pool.open_to);
  pool.used.set(pool.used.now + bytes);
  blocks_[address] = {pools_.share(handle), bytes};
  if (pool.kind == RegionKind::pinned) ++host_blocks_;
  return address;
}

Pool* Pools::pool_of(u64 address) const {
  const auto found = blocks_.find(address);
  return found != blocks_.end() ? found->second.pool.get() : nullptr;
}

void Pools::disown(u64 address) {
  const Block block = std::move(blocks_.extract(address).mapped());
  block.pool->used.now -= block.bytes;
  if (block.pool->kind == RegionKind::pinned) --host_blocks_;
  freed_into_.insert(block.pool);
}

void Pools::free(u64 address, u32 stream) {
  const Block& block = blocks_.at(address);
  const FreeKey key{stream, block.pool.get(), block.bytes, next_free_++};
  const std::shared_ptr<Pool> pool = block.pool;  // kept, so that no other takes its address
  disown(address);
  queued_frees_.emplace(key, address);
  const auto release_unless_reused = [this, key, pool](u32 /*stream*/) {
    if (const auto entry = queued_frees_.extract(key)) driver_.release_pooled(entry.mapped());
    return true;
  };
  driver_.submit(stream, HostCall{release_unless_reused, false}, {}, 0);
  driver_.spend(HostEvent::Kind::allocation, "free", driver_.config().host.suballocate_ns, stream);
}

void Pools::release_spare(bool memory_is_short) {
  for (const auto& pool : std::exchange(freed_into_, {})) {
    pool->trim(driver_, pool->release_threshold / Pool::kPieceBytes * Pool::kPieceBytes);
  }
  if (!memory_is_short) return;
  for (const auto& [handle, pool] : pools_.all()) pool->trim(driver_, 0);
}

void Pools::note_reset() {
  for (const auto& [key, address] : std::exchange(queued_frees_, {})) driver_.release_pooled(address);
  release_spare();
}

}  // namespace warpsim::cuda
