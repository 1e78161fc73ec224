// Allocation, and what it costs.
#include <fmt/core.h>

#include <algorithm>

#include "sim/host/driver.h"

namespace warpsim {

namespace {

constexpr u64 kPageBytes = 2U << 20U;
constexpr u64 kSmallestBlock = 512;
constexpr u64 kMostManagedBytes = u64{1} << 40U;

double mebibytes(u64 bytes) { return static_cast<double>(bytes) / (1U << 20U); }

DriverError out_of_memory(const AddressSpace& memory, u64 bytes, const std::string& purpose, u32 device) {
  return {
      DriverError::Kind::out_of_memory,
      fmt::format("out of memory: cannot allocate {} bytes{}{}: {} of the GPU's {} are in use, or the host has no room",
                  bytes, purpose.empty() ? "" : " for ", purpose, memory.used(device), memory.capacity())};
}

}  // namespace

const Region& Driver::take_region(u64 bytes, RegionKind kind, std::string name, RegionOwner owner, u32 device) {
  const std::string purpose = name;
  const Region* region = nullptr;
  if (kind != RegionKind::managed) {
    region = memory_.allocate(bytes, kind, std::move(name), owner, device);
  } else if (bytes <= kMostManagedBytes) {
    const auto [address, backing] = managed_.allocate(bytes);
    if (address != nullptr) region = memory_.adopt(address, bytes, kind, std::move(name), backing, device);
  }
  if (region == nullptr) throw out_of_memory(memory_, bytes, purpose, device);
  return *region;
}

const Region& Driver::allocation_at(u64 address) const {
  if (!allocations_.contains(address)) {
    throw DriverError(DriverError::Kind::invalid_value, fmt::format("no allocation starts at {:#x}", address));
  }
  return *memory_.find(address);
}

// Blocks of up to half a page share pages, and only the one that opens or closes a page pays for it.
double Driver::mapping_ns(const Region& region, bool mapping) {
  const HostConfig& host = config_.host;
  if (region.bytes <= kPageBytes / 2) {
    u64& small = small_bytes_[{region.device, region.kind}];
    const u64 pages = ceil_div(small, kPageBytes);
    const u64 block = round_up(region.bytes, kSmallestBlock);
    small = mapping ? small + block : small - std::min(small, block);
    if (ceil_div(small, kPageBytes) == pages) return host.suballocate_ns;
  }
  if (region.kind == RegionKind::pinned) {
    return (host.pin_ns + host.pin_ns_per_mib * mebibytes(region.bytes)) * (mapping ? 1 : host.unpin_share);
  }
  return host.map_ns + (mapping ? host.map_ns_per_mib : host.unmap_ns_per_mib) * mebibytes(region.bytes);
}

u64 Driver::allocate(u64 bytes, RegionKind kind, std::string name, u32 device) {
  const Region& region = take_region(bytes, kind, std::move(name), RegionOwner::program, device);
  allocations_.insert(region.address);
  // The host may write its own memory unseen.
  if (kind != RegionKind::device) memory_.mark_written(region.address, bytes);
  spend(HostEvent::Kind::allocation, "allocate", mapping_ns(region, true));
  return region.address;
}

void Driver::allocate_at(u64 address, u64 bytes, RegionKind kind, std::string name) {
  const Region* region = memory_.allocate_at(address, bytes, kind, std::move(name));
  if (region == nullptr) {
    throw DriverError(
        DriverError::Kind::out_of_memory,
        fmt::format("cannot allocate {} bytes at {:#x}: they overlap another allocation, or there is no room", bytes,
                    address),
        "if no memory holds a pointer, remove every `address` and `memory` key");
  }
  allocations_.insert(address);
  spend(HostEvent::Kind::allocation, "allocate", mapping_ns(*region, true));
}

void Driver::pin(void* host, u64 bytes, u32 device) {
  const Region* region = memory_.adopt(host, bytes, RegionKind::pinned, {}, nullptr, device);
  if (region == nullptr) throw DriverError(DriverError::Kind::invalid_value, "that memory is already registered");
  allocations_.insert(region->address);
  memory_.mark_written(region->address, bytes);
  spend(HostEvent::Kind::allocation, "pin", mapping_ns(*region, true));
}

void Driver::release(u64 address) {
  const Region& region = allocation_at(address);
  DeviceSet users = 0;
  for (u32 device = 0; device < config_.devices; ++device)
    users |= memory_.is_open_to(region, device) ? 1U << device : 0;
  managed_.look_for_host_touches(address);
  drain(users);
  spend(HostEvent::Kind::allocation, "free", mapping_ns(allocation_at(address), false));
  give_back(address);
}

void Driver::give_back(u64 address) {
  if (allocations_.erase(address) == 0) return;
  memory_.release(address);
  managed_.release(address);
}

void Driver::reserve(u64 bytes, u32 device) {
  if (!memory_.reserve(bytes, device)) throw out_of_memory(memory_, bytes, "a pool", device);
  spend(HostEvent::Kind::allocation, "grow a pool",
        config_.host.map_ns + config_.host.map_ns_per_mib * mebibytes(bytes));
}

u64 Driver::allocate_pooled(u64 bytes, RegionKind kind, u32 device) {
  const Region* region =
      kind == RegionKind::device ? memory_.allocate_pooled(bytes, device) : memory_.allocate(bytes, kind);
  if (region == nullptr) throw out_of_memory(memory_, bytes, "a pool", device);
  return region->address;
}

}  // namespace warpsim
