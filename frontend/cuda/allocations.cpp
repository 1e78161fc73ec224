#include "frontend/cuda/allocations.h"

#include <algorithm>

namespace warpsim::cuda {

namespace {

RegionKind region_kind(Allocation::Kind kind) {
  using enum Allocation::Kind;
  if (kind == pinned || kind == registered) return RegionKind::pinned;
  return kind == managed ? RegionKind::managed : RegionKind::device;
}

}  // namespace

Allocations::~Allocations() {
  while (!live_.empty()) forget(live_.begin()->first);
  for (const u64 address : unwanted_pooled_) driver_.release_pooled(address);
}

u64 Allocations::allocate(u64 bytes, const Allocation& allocation, const std::string& name) {
  const u64 address =
      with_room([&] { return driver_.allocate(bytes, region_kind(allocation.kind), name, allocation.owner->device); });
  add(address, allocation);
  if (checks != nullptr && allocation.kind != Allocation::Kind::internal) checks->note_allocation(address, bytes);
  return address;
}

void Allocations::register_host(void* pointer, u64 bytes, const Allocation& allocation) {
  try {
    driver_.pin(pointer, bytes, allocation.owner->device);
  } catch (const DriverError&) {
    throw Failure{cudaErrorHostMemoryAlreadyRegistered};
  }
  add(address_of(pointer), allocation);
}

void Allocations::add(u64 address, const Allocation& allocation) {
  live_[address] = allocation;
  if (region_kind(allocation.kind) != RegionKind::device) ++host_visible_;
}

void Allocations::forget(u64 address) {
  if (checks != nullptr) checks->note_free(address);
  if (region_kind(live_.extract(address).mapped().kind) != RegionKind::device) --host_visible_;
}

const Allocation* Allocations::find(u64 address) const {
  const auto found = live_.find(address);
  return found != live_.end() ? &found->second : nullptr;
}

void Allocations::free(u64 address) {
  forget(address);
  driver_.release(address);
}

void Allocations::free_later(u64 address) {
  forget(address);
  unwanted_.push_back(address);
}

void Allocations::free_all_of(const DriverContext& owner) {
  std::vector<u64> addresses;
  for (const auto& [address, allocation] : live_) {
    if (allocation.owner == &owner) addresses.push_back(address);
  }
  std::ranges::sort(addresses);
  for (const u64 address : addresses) free_later(address);
}

void Allocations::collect() {
  if ((unwanted_.empty() && unwanted_pooled_.empty()) || !driver_.idle()) return;
  for (const u64 address : std::exchange(unwanted_pooled_, {})) driver_.release_pooled(address);
  for (const u64 address : std::exchange(unwanted_, {})) driver_.release(address);
}

void Allocations::make_room() {
  if (!unwanted_.empty()) driver_.synchronize();
  collect();
  pools_.release_spare(true);
}

}  // namespace warpsim::cuda
