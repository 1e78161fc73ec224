#include "sim/host/transfer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace warpsim {

namespace {

[[noreturn]] void refuse(const std::string& cause) { throw DriverError(DriverError::Kind::invalid_value, cause); }

// Null for pageable memory.
const Region* region_of(const AddressSpace& memory, const Pitched& side, const Extent& extent) {
  const Region* region = memory.find(side.address);
  if (region == nullptr) {
    if (side.address == 0 || side.address >= address_map::kDeviceBegin) {
      refuse(fmt::format("address {:#x} is in no allocation", side.address));
    }
    return nullptr;
  }
  const u64 span = span_of(side, extent);
  if (!region->holds(side.address, span)) {
    refuse(fmt::format("{} bytes at offset {} run past the end of {}, which has {} bytes", span,
                       side.address - region->address, region->name.empty() ? "the allocation" : region->name,
                       region->bytes));
  }
  return region;
}

bool on_device(const Region* region) { return region != nullptr && region->kind != RegionKind::pinned; }

u32 device_of(const Region* region, u32 otherwise) {
  return region != nullptr && region->is_remote_to(otherwise) ? region->device : otherwise;
}

TransferPath path_between(const AddressSpace& memory, const Region& from, const Region& to, u32 device) {
  const u32 source = device_of(&from, device), target = device_of(&to, device);
  const bool is_direct = memory.is_open_to(to, source) || memory.is_open_to(from, target);
  const TransferRoute route = source == target ? TransferRoute::on_device
                              : is_direct      ? TransferRoute::peer
                                               : TransferRoute::through_host;
  return {Direction::device_to_device, route, source, target};
}

u8* backing_of(const AddressSpace& memory, const Pitched& side, const Extent& extent) {
  const Region* region = region_of(memory, side, extent);
  return region != nullptr ? region->host_of(side.address) : reinterpret_cast<u8*>(side.address);
}

u64 offset_of_row(const Pitched& side, const Extent& extent, u64 row) {
  return row / extent.rows * side.slice_pitch + row % extent.rows * side.row_pitch;
}

// Pages that are zero already are not written, so that those never used still cost the host nothing.
void clear(u8* bytes, u64 count) {
  static constexpr std::array<u8, 4096> kZeros{};
  for (u64 done = 0; done < count; done += kZeros.size()) {
    const u64 part = std::min<u64>(kZeros.size(), count - done);
    if (std::memcmp(bytes + done, kZeros.data(), part) != 0) std::memset(bytes + done, 0, part);
  }
}

// Most of the time goes to the host's first touch of each page.
void move_bytes(u8* to, const u8* from, u64 bytes, Workers* workers) {
  const bool overlap = to < from + bytes && from < to + bytes;
  if (workers == nullptr || overlap || bytes < 2 * kHugePage) {
    std::memmove(to, from, bytes);
    return;
  }
  workers->for_each_range(ceil_div(bytes, kHugePage), true, [=](IndexRange pages, u32 /*worker*/) {
    const u64 first = pages.first * kHugePage;
    std::memcpy(to + first, from + first, std::min(pages.count * kHugePage, bytes - first));
  });
}

}  // namespace

u64 span_of(const Pitched& side, const Extent& extent) {
  using Wide = unsigned __int128;
  const Wide span =
      Wide{extent.slices - 1} * side.slice_pitch + Wide{extent.rows - 1} * side.row_pitch + extent.row_bytes;
  return static_cast<u64>(std::min<Wide>(span, ~u64{0}));
}

TransferPath path_of(const AddressSpace& memory, const HostConfig& host, const Copy& copy, u32 device) {
  const Region* to = region_of(memory, copy.to, copy.extent);
  const Region* from = region_of(memory, copy.from, copy.extent);
  if (on_device(to) && on_device(from)) return path_between(memory, *from, *to, device);
  const u32 own = device_of(on_device(to) ? to : from, device);
  const auto path = [&](Direction direction, TransferRoute route) { return TransferPath{direction, route, own, own}; };
  if (on_device(from))
    return path(Direction::device_to_host, to != nullptr ? TransferRoute::pinned : TransferRoute::pageable);
  if (!on_device(to)) return path(Direction::host_to_host, TransferRoute::on_host);
  if (copy.extent.bytes() <= host.mmio_write_limit.count) return path(Direction::host_to_device, TransferRoute::mmio);
  return path(Direction::host_to_device, from != nullptr ? TransferRoute::pinned : TransferRoute::pageable);
}

TransferPath path_of(const AddressSpace& memory, const HostConfig& host, const Memset& fill, u32 device) {
  const Region* to = region_of(memory, fill.to, fill.extent);
  if (to == nullptr) refuse(fmt::format("address {:#x} is in no allocation", fill.to.address));
  const TransferRoute route = fill.extent.bytes() <= host.inline_fill_limit.count ? TransferRoute::mmio
                              : on_device(to)                                     ? TransferRoute::on_device
                                                                                  : TransferRoute::pinned;
  return {Direction::memset, route, device_of(to, device), device_of(to, device)};
}

void perform(const AddressSpace& memory, const Copy& copy, Workers* workers) {
  const Extent& extent = copy.extent;
  u8* to = backing_of(memory, copy.to, extent);
  const u8* from = backing_of(memory, copy.from, extent);
  for (u64 row = 0; row < extent.rows * extent.slices; ++row) {
    const u64 offset = offset_of_row(copy.to, extent, row);
    const u8* source = from + offset_of_row(copy.from, extent, row);
    if (source != to + offset && !copy.only_takes_time) move_bytes(to + offset, source, extent.row_bytes, workers);
    memory.mark_written(copy.to.address + offset, extent.row_bytes);
  }
}

void perform(const AddressSpace& memory, const Memset& fill) {
  const Extent& extent = fill.extent;
  u8* to = backing_of(memory, fill.to, extent);
  for (u64 row = 0; row < extent.rows * extent.slices; ++row) {
    const u64 offset = offset_of_row(fill.to, extent, row);
    if (fill.value == 0) {
      clear(to + offset, extent.row_bytes);
    } else if (fill.value_bytes == 1) {
      std::memset(to + offset, static_cast<u8>(fill.value), extent.row_bytes);
    } else {
      for (u64 i = 0; i < extent.row_bytes; ++i) {
        to[offset + i] = static_cast<u8>(fill.value >> 8 * (i & (fill.value_bytes - 1)));
      }
    }
    memory.mark_written(fill.to.address + offset, extent.row_bytes);
  }
}

double staging_ns(const HostConfig& host, u64 bytes, bool to_device) {
  if (!to_device) return static_cast<double>(bytes) / host.staging_out_gb_per_s;
  const u64 cached = std::min(bytes, host.cpu_cache_size.count);
  return static_cast<double>(cached) / host.staging_cached_gb_per_s +
         static_cast<double>(bytes - cached) / host.staging_in_gb_per_s;
}

}  // namespace warpsim
