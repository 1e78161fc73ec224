#include "frontend/cuda/virtual_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace warpsim::cuda {

namespace {

constexpr int kVacantFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// It costs the host nothing until it is touched.
std::shared_ptr<u8> host_pages(u64 bytes, int protection, int flags) {
  void* start = mmap(nullptr, bytes, protection, flags, -1, 0);
  require(start != MAP_FAILED, cudaErrorMemoryAllocation);
  return {static_cast<u8*>(start), [bytes](u8* pages) { munmap(pages, bytes); }};
}

bool is_in_granules(u64 bytes) { return bytes != 0 && bytes % VirtualMemory::kGranuleBytes == 0; }

}  // namespace

DeviceSet VirtualMemory::Mapping::open_to() const {
  DeviceSet devices = 0;
  for (u32 device = 0; device < access.size(); ++device)
    devices |= access[device] != CU_MEM_ACCESS_FLAGS_PROT_NONE ? 1U << device : 0;
  return devices;
}

u64 VirtualMemory::reserve(u64 bytes, u64 alignment) {
  require(is_in_granules(bytes) && std::popcount(alignment) <= 1);
  require(alignment < address_map::kDeviceBegin, cudaErrorMemoryAllocation);
  std::shared_ptr<u8> host = host_pages(bytes, PROT_NONE, kVacantFlags);
  const AddressRange range = driver_.reserve_addresses(bytes, std::max(alignment, kGranuleBytes));
  reservations_[range.address] = {range, std::move(host)};
  return range.address;
}

void VirtualMemory::unreserve(u64 address, u64 bytes) {
  require(reservation_of(address, bytes).range.bytes == bytes &&
          mappings_.lower_bound(address) == mappings_.lower_bound(address + bytes));
  reservations_.erase(address);
}

VirtualMemory::Reservation& VirtualMemory::reservation_of(u64 address, u64 bytes) {
  const auto after = reservations_.upper_bound(address);
  require(after != reservations_.begin());
  auto& [start, reservation] = *std::prev(after);
  require(bytes <= reservation.range.bytes && address - start <= reservation.range.bytes - bytes);
  return reservation;
}

u64 VirtualMemory::create(u64 bytes, const CUmemAllocationProp& properties, u32 device) {
  require(is_in_granules(bytes));
  std::shared_ptr<u8> host = host_pages(bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE);
  driver_.reserve(bytes, device);
  return add_handle({new Piece{bytes, properties, std::move(host), device}, [this](const Piece* gone) {
                       driver_.unreserve(gone->bytes, gone->device);
                       delete gone;
                     }});
}

u64 VirtualMemory::add_handle(const std::shared_ptr<Piece>& piece) {
  ++piece->handles;
  return pieces_.try_emplace(address_of(piece.get()), piece).first->first;
}

const std::shared_ptr<VirtualMemory::Piece>& VirtualMemory::piece(u64 handle) const {
  require(pieces_.contains(handle));
  return pieces_.at(handle);
}

u64 VirtualMemory::retain(u64 address) { return add_handle(at(mapping_at(address)).second.piece); }

void VirtualMemory::release(u64 handle) {
  if (--piece(handle)->handles == 0) pieces_.erase(handle);
}

const std::pair<const u64, VirtualMemory::Mapping>* VirtualMemory::mapping_at(u64 address) const {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return nullptr;
  const auto& entry = *std::prev(after);
  return address - entry.first < entry.second.piece->bytes ? &entry : nullptr;
}

void VirtualMemory::map(u64 address, u64 bytes, u64 offset, u64 handle) {
  const std::shared_ptr<Piece>& mapped = piece(handle);
  require(is_in_granules(address) && is_in_granules(bytes));
  require(offset == 0 && bytes == mapped->bytes, cudaErrorNotSupported);
  const Reservation& reservation = reservation_of(address, bytes);
  require(mapping_at(address) == nullptr && mappings_.lower_bound(address) == mappings_.lower_bound(address + bytes));
  // With an old size of 0, shared pages are not moved but mapped again.
  u8* const place = reservation.host.get() + (address - reservation.range.address);
  require(mremap(mapped->host.get(), 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place,
          cudaErrorMemoryAllocation);
  mappings_[address] = {mapped};
}

void VirtualMemory::require_whole_mappings(u64 address, u64 bytes) const {
  require(bytes != 0);
  for (const u64 edge : {address, address + bytes}) require(mapping_at(edge) == nullptr || mappings_.contains(edge));
}

void VirtualMemory::unmap(u64 address, u64 bytes) {
  const auto* first = mapping_at(address);
  driver_.synchronize_devices(first != nullptr ? first->second.open_to() : 0);
  require_whole_mappings(address, bytes);
  require(is_in_granules(address) && is_in_granules(bytes));
  Reservation& reservation = reservation_of(address, bytes);
  u8* const place = reservation.host.get() + (address - reservation.range.address);
  require(mmap(place, bytes, PROT_NONE, kVacantFlags | MAP_FIXED, -1, 0) == place);
  mappings_.erase(mappings_.lower_bound(address), mappings_.lower_bound(address + bytes));
  update_regions(reservation);
}

void VirtualMemory::set_access(u64 address, u64 bytes, u32 device, CUmemAccess_flags access) {
  if (access == CU_MEM_ACCESS_FLAGS_PROT_NONE) driver_.synchronize_devices(1U << device);
  require_whole_mappings(address, bytes);
  Reservation& reservation = reservation_of(address, bytes);
  const auto first = mappings_.lower_bound(address), last = mappings_.lower_bound(address + bytes);
  u64 mapped = 0;
  for (auto entry = first; entry != last; ++entry) mapped += entry->second.piece->bytes;
  require(mapped == bytes);
  for (auto entry = first; entry != last; ++entry) entry->second.access[device] = access;
  update_regions(reservation);
}

void VirtualMemory::update_regions(Reservation& reservation) {
  const AddressRange& range = reservation.range;
  std::vector<std::pair<u64, u64>> runs;
  std::map<u64, DeviceSet> open_to;  // by run
  const auto last = mappings_.lower_bound(range.address + range.bytes);
  for (auto entry = mappings_.lower_bound(range.address); entry != last; ++entry) {
    const auto& [address, mapping] = *entry;
    if (mapping.open_to() == 0) continue;
    if (runs.empty() || runs.back().first + runs.back().second != address) runs.emplace_back(address, 0);
    runs.back().second += mapping.piece->bytes;
    open_to[runs.back().first] |= mapping.open_to();
  }
  std::erase_if(reservation.regions, [&](const std::pair<u64, u64>& region) {
    const bool is_stale = !std::ranges::binary_search(runs, region);
    if (is_stale) driver_.unmap(region.first);
    return is_stale;
  });
  for (const auto& [address, bytes] : runs) {
    if (reservation.regions.emplace(address, bytes).second)
      driver_.map(range, address, bytes, reservation.host.get() + (address - range.address),
                  mappings_.at(address).piece->device);
    driver_.open_to(address, open_to[address]);
  }
}

}  // namespace warpsim::cuda
