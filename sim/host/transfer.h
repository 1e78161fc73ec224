// Copies and memsets: which way they go, and their effect on memory.
#pragma once

#include "sim/config/host_config.h"
#include "sim/exec/address_space.h"
#include "sim/host/activity.h"
#include "sim/host/work.h"
#include "sim/workers.h"

namespace warpsim {

struct TransferPath {
  Direction direction = Direction::host_to_device;
  TransferRoute route = TransferRoute::pinned;
  u32 device = 0;  // as in TransferActivity
  u32 to_device = 0;
};

// These throw DriverError if a side runs outside its allocation. Managed memory counts as that of `device`.
TransferPath path_of(const AddressSpace& memory, const HostConfig& host, const Copy& copy, u32 device);
TransferPath path_of(const AddressSpace& memory, const HostConfig& host, const Memset& fill, u32 device);
// With `workers`, a large one is shared among them.
void perform(const AddressSpace& memory, const Copy& copy, Workers* workers = nullptr);
void perform(const AddressSpace& memory, const Memset& fill);

// From the first byte to the last.
u64 span_of(const Pitched& side, const Extent& extent);

// How long the CPU takes to copy pageable memory to or from the staging buffers.
double staging_ns(const HostConfig& host, u64 bytes, bool to_device);

}  // namespace warpsim
