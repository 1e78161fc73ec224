#include "sim/exec/address_space.h"

#include <algorithm>
#include <cstring>

namespace warpsim {
namespace {

constexpr u64 kAlignment = 512;
constexpr u64 kLargePage = u64{2} << 20U;
constexpr u64 kConstantGap = 1024;
constexpr size_t kMostReleasedRemembered = 4096;

bool lives_on_device(RegionKind kind) { return kind != RegionKind::pinned; }

// Managed memory may be oversubscribed, and the heap is reserved as a whole.
bool counts_as_used(RegionKind kind) { return kind == RegionKind::device || kind == RegionKind::constant; }

u64 physical_bytes(u64 bytes) { return round_up(std::max<u64>(bytes, 1), kAlignment); }

}  // namespace

const Region* AddressSpace::allocate(u64 bytes, RegionKind kind, std::string name, RegionOwner owner, u32 device) {
  if (!counts_as_used(kind)) return place(bytes, kind, std::move(name), owner, device);
  const u64 room = capacity_ - used_[device];
  if (bytes > room || physical_bytes(bytes) > room) return nullptr;
  const Region* region = place(bytes, kind, std::move(name), owner, device);
  if (region != nullptr) used_[device] += regions_.at(region->address).used = physical_bytes(bytes);
  return region;
}

const Region* AddressSpace::allocate_pooled(u64 bytes, u32 device) {
  return place(bytes, RegionKind::device, {}, RegionOwner::program, device);
}

bool AddressSpace::reserve(u64 bytes, u32 device) {
  if (bytes > capacity_ - used_[device]) return false;
  used_[device] += bytes;
  return true;
}

const Region* AddressSpace::place(u64 bytes, RegionKind kind, std::string name, RegionOwner owner, u32 device) {
  if (kind == RegionKind::constant && bytes + 2 * kConstantGap > address_map::kConstantEnd - next_constant_) {
    return nullptr;
  }
  // The sanitizer watches the host by protecting pages, so what the host can reach must have its own.
  Pages backing(std::max<u64>(bytes, track_writes_ && kind >= RegionKind::managed ? Pages::kLeastMapped : 1));
  if (backing.data() == nullptr) return nullptr;

  Region region{
      .bytes = bytes, .host = backing.data(), .kind = kind, .name = std::move(name), .owner = owner, .device = device};
  if (kind == RegionKind::constant) {
    region.address = next_constant_;
    next_constant_ += round_up(bytes, kConstantGap) + kConstantGap;
  } else if (kind == RegionKind::device || kind == RegionKind::heap) {
    region.address = next_device_;
    next_device_ += round_up(bytes, kLargePage) + kDeviceGap;
  } else {
    region.address = reinterpret_cast<std::uintptr_t>(backing.data());
  }
  return insert(std::move(region), std::move(backing));
}

const Region* AddressSpace::allocate_at(u64 address, u64 bytes, RegionKind kind, std::string name, u32 device) {
  const u64 used = counts_as_used(kind) ? physical_bytes(bytes) : 0;
  if (!is_vacant(address, bytes) || used > capacity_ - used_[device]) return nullptr;
  const u64 lead = address % kAlignment;  // so that an aligned access is aligned on the host too
  Pages backing(lead + bytes);
  if (backing.data() == nullptr) return nullptr;
  const u64 end = address + bytes;
  if (address >= address_map::kDeviceBegin)
    next_device_ = std::max(next_device_, round_up(end, kLargePage) + kDeviceGap);
  if (address < address_map::kConstantEnd) {
    next_constant_ = std::clamp(round_up(end, kConstantGap) + kConstantGap, next_constant_, address_map::kConstantEnd);
  }
  u8* const host = backing.data() + lead;
  const Region* region = insert(
      {.address = address, .bytes = bytes, .host = host, .kind = kind, .name = std::move(name), .device = device},
      std::move(backing));
  used_[device] += regions_.at(address).used = used;
  return region;
}

// Approximation: a range is often far larger than what is ever mapped in it, so only its start has physical addresses
// to itself. Memory beyond that may share lines in the caches with other buffers.
AddressRange AddressSpace::reserve_addresses(u64 bytes, u64 alignment) {
  const u64 address = round_up(next_device_, alignment);
  next_device_ = address + round_up(bytes, kLargePage) + kDeviceGap;
  return {address, bytes, take_physical(std::min(bytes, kLocalPhysical / 16))};
}

void AddressSpace::map(const AddressRange& range, u64 address, u64 bytes, u8* host, u32 device) {
  const u64 physical = (range.physical + (address - range.address)) % kLocalPhysical;
  regions_[address].region = {.address = address, .bytes = bytes, .host = host, .physical = physical, .device = device};
}

void AddressSpace::unmap(u64 address) {
  regions_.erase(address);
  ++generation_;
}

void AddressSpace::share(u64 address, std::shared_ptr<u8> host) {
  Entry& entry = regions_.at(address);
  entry.region.host = host.get();
  entry.region.is_shared = true;
  entry.backing = {};
  entry.shared_backing = std::move(host);
  // The others write it unseen.
  mark_written(address, entry.region.bytes);
  ++generation_;
}

void AddressSpace::set_peer_access(u32 device, u32 peer, bool is_on) {
  peers_[device] = (peers_[device] & ~(1U << peer)) | (is_on ? 1U << peer : 0);
  ++generation_;
}

void AddressSpace::open_to(u64 address, DeviceSet devices) {
  if (std::exchange(regions_.at(address).region.open_to, devices) != devices) ++generation_;
}

bool AddressSpace::is_vacant(u64 address, u64 bytes) const {
  const auto next = regions_.lower_bound(address);
  return find(address) == nullptr && (next == regions_.end() || next->first - address >= std::max<u64>(bytes, 1));
}

const Region* AddressSpace::adopt(void* host, u64 bytes, RegionKind kind, std::string name, u8* backing, u32 device) {
  const auto address = reinterpret_cast<std::uintptr_t>(host);
  if (!is_vacant(address, bytes)) return nullptr;
  Region region{address, bytes, backing != nullptr ? backing : static_cast<u8*>(host), 0, kind, std::move(name)};
  region.device = device;
  return insert(std::move(region), {});
}

const Region* AddressSpace::insert(Region region, Pages backing) {
  // Lines and sectors must fall at the same places in both addresses.
  const u64 lead = region.address % kAlignment, extent = physical_bytes(lead + region.bytes);
  if (lives_on_device(region.kind)) {
    region.physical = take_physical(extent) + lead;
  } else {
    if (next_host_physical_ + extent >= kPhysicalEnd) next_host_physical_ = kHostPhysical;
    region.physical = next_host_physical_ + lead;
    next_host_physical_ += extent;
  }

  // The host writes pinned and managed memory unseen, so only the device's own can be tracked.
  const bool tracked = track_writes_ && (region.kind == RegionKind::device || region.kind == RegionKind::heap);
  Pages written = tracked ? Pages(std::max<u64>(region.bytes, 1)) : Pages();
  region.written = written.data();
  const u64 address = region.address;
  return &regions_.emplace(address, Entry{std::move(region), std::move(backing), std::move(written)})
              .first->second.region;
}

u64 AddressSpace::take_physical(u64 bytes) {
  if (const auto freed = freed_physical_.find(bytes); freed != freed_physical_.end()) {
    return freed_physical_.extract(freed).mapped();
  }
  // As the driver does: small allocations share a page, and large ones start their own.
  u64 start = round_up(next_physical_, bytes > kLargePage / 2 ? kLargePage : kAlignment);
  if (start + bytes > kLocalPhysical) start = 0;
  next_physical_ = start + bytes;
  return start;
}

bool AddressSpace::release(u64 address) {
  const auto found = regions_.find(address);
  if (found == regions_.end()) return false;
  const Region& region = found->second.region;
  const u64 lead = region.address % kAlignment;
  if (lives_on_device(region.kind))
    freed_physical_.emplace(physical_bytes(lead + region.bytes), region.physical - lead);
  used_[region.device] -= found->second.used;
  if (region.owner != RegionOwner::driver) remember_released(region);
  regions_.erase(found);
  ++generation_;
  return true;
}

void AddressSpace::remember_released(Region region) {
  region.host = region.written = nullptr;
  region.shadow.reset();
  released_.push_back(std::move(region));
  if (released_.size() <= kMostReleasedRemembered) return;
  const Region& oldest = released_.front();
  if (oldest.address >= address_map::kDeviceBegin)
    forgotten_end_ = std::max(forgotten_end_, oldest.address + oldest.bytes);
  released_.pop_front();
}

const Region* AddressSpace::find(u64 address) const {
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return nullptr;
  const Region& region = std::prev(after)->second.region;
  return address - region.address < region.bytes ? &region : nullptr;
}

const Region* AddressSpace::nearest(u64 address) const {
  const auto is_named = [](const auto& entry) { return entry.second.region.owner != RegionOwner::driver; };
  const auto after = regions_.upper_bound(address);
  const auto next = std::find_if(after, regions_.end(), is_named);
  const auto previous = std::find_if(std::make_reverse_iterator(after), regions_.rend(), is_named);
  const Region* above = next != regions_.end() ? &next->second.region : nullptr;
  if (previous == regions_.rend()) return above;
  const Region* below = &previous->second.region;
  return above != nullptr && above->distance_to(address) < below->distance_to(address) ? above : below;
}

const Region* AddressSpace::nearest_released(u64 address) const {
  // Host addresses are used again, so of two that are as near the later counts.
  const auto found = std::ranges::min_element(released_.rbegin(), released_.rend(), {},
                                              [&](const Region& region) { return region.distance_to(address); });
  return found != released_.rend() ? &*found : nullptr;
}

std::vector<const Region*> AddressSpace::regions() const {
  std::vector<const Region*> all;
  all.reserve(regions_.size());
  for (const auto& [address, entry] : regions_) all.push_back(&entry.region);
  return all;
}

std::vector<const Region*> AddressSpace::pointed_into_by(const std::vector<u8>& parameters) const {
  std::vector<const Region*> regions;
  for (size_t at = 0; at + sizeof(u64) <= parameters.size(); at += sizeof(u64)) {
    u64 address = 0;
    std::memcpy(&address, &parameters[at], sizeof(address));
    const Region* region = find(address);
    if (region != nullptr && std::ranges::count(regions, region) == 0) regions.push_back(region);
  }
  return regions;
}

void AddressSpace::mark_written(u64 address, u64 bytes) const {
  const Region* region = find(address);
  if (region == nullptr || region->written == nullptr) return;
  const u64 offset = address - region->address;
  std::memset(region->written + offset, 1, std::min(bytes, region->bytes - offset));
}

}  // namespace warpsim
