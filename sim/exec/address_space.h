// The GPU's virtual memory: every byte that a kernel may touch outside its own block lies in a region.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "isa/address_map.h"
#include "sim/pages.h"

namespace warpsim {

class Shadow;

enum class RegionKind : u8 {
  device,
  constant,  // a .const variable
  heap,      // from malloc in a kernel
  managed,
  pinned,  // host memory, reached over PCIe
};

// Who asked for a region, which decides how a fault's message speaks of it.
enum class RegionOwner : u8 {
  program,
  module,  // a .global or .const variable
  driver,  // such as a command ring; never named
};

// A bit for each GPU.
using DeviceSet = u32;
constexpr DeviceSet kAllDevices = ~0U;

struct Region {
  u64 address = 0;
  u64 bytes = 0;
  u8* host = nullptr;  // its backing
  u64 physical = 0;    // all that timing sees; pinned regions lie from kHostPhysical up
  RegionKind kind = RegionKind::device;
  std::string name;  // for messages; may be empty
  // Under the sanitizer, a byte for each byte: whether it has been written. Otherwise null.
  u8* written = nullptr;
  RegionOwner owner = RegionOwner::program;
  u32 device = 0;                          // whose memory it is, or for managed and pinned memory, who asked for it
  DeviceSet open_to = 0;                   // the others that may reach it even without peer access
  bool is_shared = false;                  // another process may have its bytes too
  mutable std::shared_ptr<Shadow> shadow;  // the sanitizer makes it when a kernel first comes here

  // Managed memory comes to whichever GPU touches it, and pinned memory lies on none.
  bool is_remote_to(u32 viewer) const { return device != viewer && kind < RegionKind::managed; }
  // Whether a kernel that polls it may be released by something that the simulator does not see coming.
  bool is_written_from_outside() const { return kind >= RegionKind::managed || is_shared; }
  bool holds(u64 at, u64 count) const { return at - address < bytes && count <= bytes - (at - address); }
  // 0 within it, and just past its end.
  u64 distance_to(u64 at) const { return at < address ? address - at : at - address - std::min(at - address, bytes); }
  u8* host_of(u64 at) const { return host + (at - address); }
};

// Addresses that are kept for memory that is mapped later.
struct AddressRange {
  u64 address = 0;
  u64 bytes = 0;
  u64 physical = 0;
};

// Physical addresses wrap within these ranges, so that a line's number fits 32 bits.
constexpr u64 kLocalPhysical = u64{4} << 36U;  // threads' local memory
constexpr u64 kPeerPhysical = u64{5} << 36U;   // a window on each of the other GPUs
constexpr u64 kCodePhysical = u64{6} << 36U;   // instructions and parameters
constexpr u64 kHostPhysical = u64{7} << 36U;
constexpr u64 kPhysicalEnd = u64{8} << 36U;
constexpr u64 kPeerWindowBytes = u64{4} << 30U;

constexpr bool is_on_peer(u64 physical) { return physical >= kPeerPhysical && physical < kCodePhysical; }
// Whether the GPU's own L2 and DRAM have nothing to do with it.
constexpr bool is_off_board(u64 physical) { return physical >= kHostPhysical || is_on_peer(physical); }

// As that GPU's timing model sees the address.
inline u64 physical_address(const Region& region, u64 address, u32 viewer) {
  const u64 physical = region.physical + (address - region.address);
  if (!region.is_remote_to(viewer)) [[likely]]
    return physical;
  return kPeerPhysical + region.device * kPeerWindowBytes + physical % kPeerWindowBytes;
}

// Changed only between calls to System::advance, or at an epoch's end.
class AddressSpace {
 public:
  // Between device buffers: wide enough that an overrun seldom lands in the next one. Their addresses are never reused.
  static constexpr u64 kDeviceGap = u64{32} << 20U;

  // `capacity` is that of each GPU.
  AddressSpace(u64 capacity, bool track_writes, u32 devices = 1)
      : capacity_(capacity), track_writes_(track_writes), used_(devices), peers_(devices) {}

  // Zeroed, aligned to 512 bytes or more, with a gap on each side. Null if the device, or the host, has no room.
  // Managed and pinned regions have the same address on the host as on the device.
  const Region* allocate(u64 bytes, RegionKind kind, std::string name = {}, RegionOwner owner = RegionOwner::program,
                         u32 device = 0);
  // Device memory from a pool. It takes no room of its own: the pool reserves room, which its regions use in turn.
  const Region* allocate_pooled(u64 bytes, u32 device);
  bool reserve(u64 bytes, u32 device);  // false if there is no room
  void unreserve(u64 bytes, u32 device) { used_[device] -= bytes; }
  // For replaying a launch among the addresses that it had. Whatever the kind, the bytes lie elsewhere on the host.
  // Null if there is no room, or if it would overlap a region. Later allocations go above it.
  const Region* allocate_at(u64 address, u64 bytes, RegionKind kind, std::string name = {}, u32 device = 0);
  // Makes the caller's own memory visible to kernels. Null if it overlaps a region. With `backing`, the simulator
  // reaches the same bytes there.
  const Region* adopt(void* host, u64 bytes, RegionKind kind, std::string name = {}, u8* backing = nullptr,
                      u32 device = 0);
  AddressRange reserve_addresses(u64 bytes, u64 alignment);
  // Device memory within the range, whose bytes and room are the caller's. It must overlap no region.
  void map(const AddressRange& range, u64 address, u64 bytes, u8* host, u32 device);
  void unmap(u64 address);
  // False if no region starts there.
  bool release(u64 address);

  // From now on the region's bytes are those at `host`, which other processes have too.
  void share(u64 address, std::shared_ptr<u8> host);

  // Peer access opens all of one GPU's memory to another.
  bool has_peer_access(u32 device, u32 peer) const { return (peers_[device] >> peer & 1U) != 0; }
  void set_peer_access(u32 device, u32 peer, bool is_on);
  void open_to(u64 address, DeviceSet devices);
  bool is_open_to(const Region& region, u32 device) const {
    return !region.is_remote_to(device) || (region.open_to >> device & 1U) != 0 ||
           has_peer_access(device, region.device);
  }

  const Region* find(u64 address) const;
  // For messages, so neither gives a region of the driver's. The second looks among those most recently released, whose
  // bytes are gone.
  const Region* nearest(u64 address) const;
  const Region* nearest_released(u64 address) const;
  // Whether the address lies among device memory that was released too long ago for nearest_released to know of it.
  bool may_be_forgotten(u64 address) const { return address >= address_map::kDeviceBegin && address < forgotten_end_; }
  std::vector<const Region*> regions() const;  // by address
  // Each region, once, whose address is among these bytes at a multiple of eight.
  std::vector<const Region*> pointed_into_by(const std::vector<u8>& parameters) const;
  // Copies and memsets call this, so that the sanitizer knows those bytes to be initialised.
  void mark_written(u64 address, u64 bytes) const;

  u64 capacity() const { return capacity_; }
  u64 used(u32 device = 0) const { return used_[device]; }
  // Changes whenever a region goes or may be out of reach, so that cached lookups can be dropped.
  u64 generation() const { return generation_; }

 private:
  struct Entry {
    Region region;
    Pages backing;
    Pages written;
    u64 used = 0;  // of the capacity
    std::shared_ptr<u8> shared_backing;
  };
  const Region* place(u64 bytes, RegionKind kind, std::string name, RegionOwner owner, u32 device);
  bool is_vacant(u64 address, u64 bytes) const;
  const Region* insert(Region region, Pages backing);
  u64 take_physical(u64 bytes);
  void remember_released(Region region);

  u64 capacity_;
  bool track_writes_;
  std::vector<u64> used_;         // by device
  std::vector<DeviceSet> peers_;  // likewise
  u64 generation_ = 0;
  u64 next_device_ = address_map::kDeviceBegin;
  u64 next_constant_ = address_map::kConstantBegin;
  u64 next_physical_ = 0;
  u64 next_host_physical_ = kHostPhysical;
  std::multimap<u64, u64> freed_physical_;  // size to address
  std::map<u64, Entry> regions_;
  std::deque<Region> released_;  // the oldest first
  u64 forgotten_end_ = 0;
};

}  // namespace warpsim
