#include "sim/exec/addressing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/exec/bad_address.h"

namespace warpsim {
namespace {

using ptx::Space;

constexpr u64 kStrayDistance = 2U << 20U;  // the card maps memory in pages of this size

// Generic addresses in a window become addresses of that space.
void resolve(Space& space, u64& address) {
  if (space == Space::generic) {
    const u64 window = address & ~u64{0xffff'ffff};
    space = window == address_map::kSharedWindow  ? Space::shared
            : window == address_map::kLocalWindow ? Space::local
            : window == address_map::kParamWindow ? Space::param
                                                  : Space::global;
  }
  if (space != Space::global && space != Space::constant) address = static_cast<u32>(address);
}

// The block whose memory a shared or shared::cluster address names. Null if there is none, or it has exited.
Block* block_at(Executor& executor, u64 shared_address) {
  Block& own = executor.block();
  const u32 rank = address_map::owner_rank(static_cast<u32>(shared_address), own.rank);
  if (rank == own.rank) return &own;
  return own.cluster && rank < own.cluster->blocks.size() ? own.cluster->blocks[rank] : nullptr;
}

u64 local_end(const Executor& executor) {
  const Warp& warp = executor.warp();
  const CallFrame& frame = warp.frames[warp.paths.current().frame];
  return frame.local_base + executor.grid().program.functions[frame.function].local_bytes;
}

std::string_view verb(AccessKind kind) {
  return kind == AccessKind::load ? "read" : kind == AccessKind::store ? "write" : "atomic update";
}

bool is_addressed_from_zero(const Grid& grid) {
  return !grid.program.names_shared_variable && grid.launch.dynamic_shared_bytes != 0;
}

// How much of the system's shared memory, from address 0, the launch may touch. The card allows all of it; allowing
// only what the code can mean to use keeps an index below a variable's start a fault.
u32 open_reserved_bytes(const Grid& grid) {
  if (is_addressed_from_zero(grid)) return address_map::kSharedBegin;
  return grid.program.uses_shared_scratch ? address_map::kSharedScratchEnd : 0;
}

bool holds_shared(const Grid& grid, u64 address, u64 bytes) {
  if (address + bytes > grid.shared_end) return false;
  if (address >= address_map::kSharedBegin) [[likely]]
    return true;
  return std::min<u64>(address + bytes, address_map::kSharedBegin) <= open_reserved_bytes(grid);
}

BadAddress explain(Executor& executor, Space space, u64 address, u64 bytes) {
  const Grid& grid = executor.grid();
  if (space == Space::global || space == Space::constant) {
    const World& world = executor.world();
    const Region* region = world.memory.find(address);
    if (region == nullptr || world.memory.is_open_to(*region, world.device))
      return explain_global(world.memory, grid.launch.parameters, address, bytes);
    return {
        fmt::format("in {} of GPU {}, which GPU {} has no access to", describe(*region), region->device, world.device),
        world.config.links.peer_access ? "call cudaDeviceEnablePeerAccess first, or launch on the GPU that has the data"
                                       : "these GPUs have no peer access; copy the data with cudaMemcpyPeer"};
  }
  if (space == Space::local) {
    return explain_overrun(address, 0, local_end(executor),
                           fmt::format("the thread's local memory ({} bytes)", local_end(executor)));
  }
  if (space == Space::param) return {"which is not among the kernel's parameters, or would change one"};
  if (block_at(executor, address) == nullptr && executor.block().cluster) {
    return {"in the shared memory of a block that is not in the cluster, or has exited",
            "a cluster barrier before exit keeps every block's memory in place"};
  }
  const u32 begin = shared_begin(grid);
  const u32 size = grid.shared_end - address_map::kSharedBegin;
  BadAddress miss =
      explain_overrun(block_at(executor, address) != nullptr ? address & address_map::kOffsetInBlock : address, begin,
                      begin + size, fmt::format("the block's shared memory ({} bytes)", size));
  if (grid.launch.dynamic_shared_bytes != 0 || size == 0)
    miss.hint = "does the launch ask for enough dynamic shared memory?";
  return miss;
}

}  // namespace

u32 shared_begin(const Grid& grid) { return is_addressed_from_zero(grid) ? 0 : address_map::kSharedBegin; }

u32 first_open_shared_byte(const Grid& grid) { return open_reserved_bytes(grid) != 0 ? 0 : address_map::kSharedBegin; }

bool try_locate(Executor& executor, Space space, u64 address, u64 bytes, AccessKind kind, Place& place) {
  resolve(space, address);
  if (space == Space::global || space == Space::constant) {
    const Region* region = executor.region_at(address);
    if (region == nullptr || !region->holds(address, bytes)) return false;
    place = {space, address, region->host_of(address), region};
    return kind == AccessKind::load || region->kind != RegionKind::constant;
  }
  if (space == Space::local) {
    place = {space, address};
    return address + bytes <= local_end(executor);
  }
  if (space == Space::param) {
    std::vector<u8>& parameters = executor.grid().launch.parameters;
    if (kind != AccessKind::load || address + bytes > parameters.size()) return false;
    place = {space, address, parameters.data() + address};
    return true;
  }
  Block* block = block_at(executor, address);
  address &= address_map::kOffsetInBlock;
  if (block == nullptr || !holds_shared(executor.grid(), address, bytes)) return false;
  place = {block == &executor.block() ? Space::shared : Space::shared_cluster, address, block->shared.data() + address,
           nullptr, block};
  return true;
}

Place locate(Executor& executor, const Op& op, u32 lane, Space space, u64 address, u64 bytes, u32 alignment,
             AccessKind kind) {
  Place place;
  const bool located = try_locate(executor, space, address, bytes, kind, place);
  if (located && place.region != nullptr) executor.touch(*place.region, place.address, bytes);
  if (located && (address & (alignment - 1)) == 0) return place;
  resolve(space, address);
  const std::string access =
      fmt::format("{} of {} bytes at {} address {:#x}", verb(kind), bytes, ptx::name_of(space), address);
  if (located) {
    const std::string within =
        place.region == nullptr
            ? ""
            : fmt::format(", offset {} of {},", address - place.region->address, describe(*place.region));
    executor.fault(FaultKind::misaligned_address, op, lane,
                   fmt::format("misaligned address: {}{} is not a multiple of {}", access, within, alignment));
  }
  BadAddress miss = explain(executor, space, address, bytes);
  const std::string cause =
      fmt::format("{}: {}, {}", miss.distance ? "out of bounds" : "illegal address", access, miss.where);
  if (op.action == Action::load && miss.distance && *miss.distance < kStrayDistance && space != Space::param) {
    if (executor.world().options.allow_stray_reads) {
      executor.warn(op, lane, cause + "; it reads as zero");
      return {Space::global, address};
    }
    if (miss.hint.empty()) miss.hint = "a real GPU often lets such a read pass; --stray-reads warn does too";
  }
  executor.fault(FaultKind::illegal_address, op, lane, cause, miss.hint, miss.first_bad_byte);
}

LaneMask lanes_beside_first(Executor& executor, Space space, const AddressPattern& pattern, u32 bytes,
                            AccessKind kind) {
  const auto try_lane = [&](u32 lane, Place& place) {
    const u64 address = pattern.lowest + pattern.offsets[lane];
    return (address & (bytes - 1)) == 0 && try_locate(executor, space, address, bytes, kind, place);
  };
  LaneMask lanes = pattern.lanes & -pattern.lanes;
  Place first, other;
  if (!try_lane(std::countr_zero(lanes), first)) return lanes;
  const auto beside_first = [&, from = pattern.offsets[std::countr_zero(lanes)]](u32 lane) {
    return first.address + pattern.offsets[lane] - from;
  };
  if (first.block != nullptr) {
    // Lanes often go to all the blocks of a cluster, at random.
    const u64 begin = open_reserved_bytes(executor.grid()) == address_map::kSharedBegin ? 0 : address_map::kSharedBegin;
    const u64 room = executor.grid().shared_end - begin;
    if (first.address < begin) return lanes;
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      const u64 offset = beside_first(lane) - begin;
      lanes |= (u32{offset < room} & u32{offset + bytes <= room} & u32{(offset & (bytes - 1)) == 0}) << lane;
    }
    return lanes & pattern.lanes;
  }
  for (const u32 lane : Bits{pattern.lanes & ~lanes}) {
    if (try_lane(lane, other) && other.region == first.region && other.address == beside_first(lane))
      lanes |= 1U << lane;
  }
  return lanes;
}

void touch_lanes(Executor& executor, const AddressPattern& pattern, const Place& place, u32 bytes) {
  if (pattern.contiguous) return executor.touch(*place.region, place.address, pattern.span + bytes);
  for (const u32 lane : Bits{pattern.lanes})
    executor.touch(*place.region, place.address + pattern.offsets[lane], bytes);
}

void check_shared(Executor& executor, const Op& op, u32 lane, u32 address, u64 bytes, AccessKind kind,
                  const void* values) {
  Block& block = executor.block();
  if (Checker* checker = executor.checker())
    checker->on_bytes(executor, op, {Space::shared, address, &block.shared[address], nullptr, &block},
                      {bytes, lane, 0, values}, kind);
}

void read_bytes(Executor& executor, const Op& op, u32 lane, const Place& place, void* to, u64 bytes) {
  // A load has told it of all its lanes at once.
  if (executor.checker() != nullptr && op.action != Action::load)
    executor.checker()->on_bytes(executor, op, place, {bytes, lane}, AccessKind::load);
  auto* target = static_cast<u8*>(to);
  if (place.space == Space::local) {
    for (u64 i = 0; i < bytes; ++i) target[i] = executor.warp().storage->local_byte(lane, place.address + i);
    return;
  }
  if (place.space == Space::shared_cluster) {
    executor.fault(FaultKind::illegal_address, op, lane, "this instruction cannot read another block's shared memory");
  }
  if (place.host == nullptr) {
    std::memset(to, 0, bytes);
    return;
  }
  std::memcpy(to, place.host, bytes);
  if (place.region != nullptr) executor.log.overlay(place.address, target, bytes);
}

void write_bytes(Executor& executor, const Op& op, u32 lane, const Place& place, const void* from, u64 bytes) {
  if (Checker* checker = executor.checker())
    checker->on_bytes(executor, op, place, {bytes, lane, 0, from}, AccessKind::store);
  const auto* source = static_cast<const u8*>(from);
  if (place.region != nullptr) return executor.log.write(*place.region, place.address, source, bytes);
  if (place.space == Space::local) {
    for (u64 i = 0; i < bytes; ++i) executor.warp().storage->local_byte(lane, place.address + i) = source[i];
  } else if (place.space == Space::shared_cluster && !executor.log.is_direct) {
    executor.log.defer(
        [place, data = std::vector<u8>(source, source + bytes)] { std::ranges::copy(data, place.host); });
  } else {
    std::memmove(place.host, from, bytes);
  }
}

}  // namespace warpsim
