// cuMemMap and its kin: addresses and memory are had apart, and then joined.
#pragma once

#include <cuda.h>

#include <map>

#include "frontend/cuda/status.h"
#include "sim/host/driver.h"

namespace warpsim::cuda {

// Pieces that are mapped side by side make one region, whose bytes lie side by side on the host too. So a copy, or a
// library's operand, may span them. Approximation: it is timed as memory of the GPU that has the first. It all outlasts
// a reset of the device.
class VirtualMemory {
 public:
  static constexpr u64 kGranuleBytes = u64{2} << 20U;

  // What a handle stands for. It lasts while it has a handle or a mapping.
  struct Piece {
    u64 bytes = 0;
    CUmemAllocationProp properties{};
    std::shared_ptr<u8> host;
    u32 device = 0;
    u64 handles = 0;
  };
  struct Mapping {
    std::shared_ptr<Piece> piece;
    std::array<CUmemAccess_flags, kMostDevices> access{};

    DeviceSet open_to() const;
  };

  explicit VirtualMemory(Driver& driver) : driver_(driver) {}

  u64 reserve(u64 bytes, u64 alignment);
  void unreserve(u64 address, u64 bytes);

  u64 create(u64 bytes, const CUmemAllocationProp& properties, u32 device);
  const std::shared_ptr<Piece>& piece(u64 handle) const;
  // Another handle to what is mapped at the address.
  u64 retain(u64 address);
  void release(u64 handle);

  void map(u64 address, u64 bytes, u64 offset, u64 handle);
  // Neither takes a part of a mapping. Both wait for the device before they take memory away from it.
  void unmap(u64 address, u64 bytes);
  void set_access(u64 address, u64 bytes, u32 device, CUmemAccess_flags access);

  // What holds the address, by its own start. Null if there is none.
  const std::pair<const u64, Mapping>* mapping_at(u64 address) const;
  // The address must lie in one.
  const AddressRange& reserved_range(u64 address) { return reservation_of(address, 1).range; }

 private:
  struct Reservation {
    AddressRange range;
    std::shared_ptr<u8> host;
    std::map<u64, u64> regions;  // the sizes of those that the device has, by address
  };

  u64 add_handle(const std::shared_ptr<Piece>& piece);
  Reservation& reservation_of(u64 address, u64 bytes);
  void require_whole_mappings(u64 address, u64 bytes) const;
  void update_regions(Reservation& reservation);

  Driver& driver_;
  std::map<u64, Reservation> reservations_;
  std::unordered_map<u64, std::shared_ptr<Piece>> pieces_;  // by handle
  std::map<u64, Mapping> mappings_;
};

}  // namespace warpsim::cuda
