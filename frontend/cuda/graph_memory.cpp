#include "frontend/cuda/graph_memory.h"

namespace warpsim::cuda {

GraphMemory::GraphMemory(Driver& driver, Allocations& allocations)
    : driver_(driver), allocations_(allocations), used_(driver.config().devices) {
  for (u32 device = 0; device < used_.size(); ++device) pools_.push_back({.device = device});
}

std::shared_ptr<GraphBlock> GraphMemory::make_block(u64 bytes, u32 device) {
  require(bytes != 0);
  require(bytes <= driver_.memory().capacity(), cudaErrorMemoryAllocation);
  const u64 address = driver_.allocate_pooled(bytes, RegionKind::device, device);
  std::shared_ptr<GraphBlock> block(new GraphBlock{address, bytes, device}, [this](const GraphBlock* gone) {
    blocks_.erase(gone->address);
    allocations_.release_pooled_later(gone->address);
    delete gone;
  });
  blocks_[address] = block;
  return block;
}

std::shared_ptr<GraphBlock> GraphMemory::find(u64 address) const {
  const auto found = blocks_.find(address);
  return found != blocks_.end() ? found->second.lock() : nullptr;
}

void GraphMemory::set_live(const std::shared_ptr<GraphBlock>& block, bool live) {
  if (is_live(block->address) == live) return;
  Gauge& used = pools_[block->device].used;
  used.set(live ? used.now + block->bytes : used.now - block->bytes);
  if (live) {
    live_.emplace(block->address, block);
  } else {
    live_.erase(block->address);
  }
}

void GraphMemory::reserve(u64 bytes, u32 device) {
  Pool& pool = pools_[device];
  allocations_.with_room([&] { pool.reserve(driver_, pool.used.now + bytes); });
  used_[device].set(pool.reserved.now);
}

void GraphMemory::trim(u32 device) {
  pools_[device].trim(driver_, 0);
  used_[device].set(pools_[device].reserved.now);
}

GraphMemory::~GraphMemory() {
  live_.clear();
  for (Pool& pool : pools_) {
    pool.used = {};
    trim(pool.device);
  }
}

Gauge& GraphMemory::used(u32 device) {
  if (blocks_.size() == live_.size()) used_[device].set(round_up(pools_[device].used.now, Pool::kPieceBytes));
  return used_[device];
}

}  // namespace warpsim::cuda
