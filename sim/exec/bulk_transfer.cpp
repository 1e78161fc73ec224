// cp.async.bulk, cp.reduce.async.bulk, st.async and red.async.
#include "sim/exec/bulk_transfer.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/exec/atomic_ops.h"
#include "sim/exec/mbarrier.h"
#include "sim/exec/sanitizer.h"

namespace warpsim {
namespace {

using ptx::Space;

constexpr u32 kBulkAlignment = 16;

void reduce_elements(AtomicOp reduction, ptx::Type type, const Place& place, std::span<const u8> data) {
  const u32 size = ptx::bytes_of(type);
  for (size_t at = 0; at + size <= data.size(); at += size) {
    apply_atomic(reduction, type, place.region == nullptr, place.host + at, &data[at], &data[at]);
  }
}

u64 in_rank(u64 address, u32 rank) {
  return (address & ((1U << address_map::kClusterRankShift) - 1)) | (rank + 1) << address_map::kClusterRankShift;
}

void copy_bytes(BulkTransfer transfer) {
  const u32 bytes = transfer.word(kBulkExtent);
  if (bytes % kBulkAlignment != 0) {
    transfer.fault(fmt::format("a bulk copy moves a multiple of {} bytes, not {}", kBulkAlignment, bytes));
  }
  if (bytes == 0) return;
  const Place shared = transfer.locate_shared(bytes, kBulkAlignment);
  transfer.begin_record(bytes);
  std::vector<u8> data(bytes);
  if (transfer.flags.direction == BulkDirection::global_to_shared) {
    transfer.read_global(transfer.address(kBulkSource), data);
  } else {
    read_bytes(transfer.executor, transfer.op, transfer.lane, shared, data.data(), bytes);
  }
  if (transfer.flags.direction == BulkDirection::shared_to_global) {
    return transfer.write_global(transfer.address(kBulkDestination), data, transfer.op.access.type);
  }
  transfer.write_cluster(data, kBulkAlignment);
}

void copy_registers(BulkTransfer transfer) {
  std::array<u32, 4> words{};
  const u32 count = transfer.op.inputs - kBulkExtent;
  for (u32 i = 0; i < count; ++i) words[i] = transfer.word(kBulkExtent + i);
  transfer.write_cluster({reinterpret_cast<const u8*>(words.data()), 4 * count}, 4 * count);
}

void copy_bulk(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  if (BulkFlags::of(op).direction != BulkDirection::registers_to_cluster) {
    for (const u32 lane : Bits{active}) copy_bytes({executor, op, lane});
    return;
  }
  for (const u32 lane : Bits{active}) copy_registers({executor, op, lane});
  if (!executor.records(op)) return;
  AccessRecord& record = executor.record(op, Route::remote_shared, AccessKind::store);
  record.lanes = static_cast<u8>(std::popcount(active));
  record.bytes = static_cast<u8>(4 * (op.inputs - kBulkExtent));
  record.passes = record.ideal_passes = static_cast<u16>(ceil_div(record.lanes * record.bytes, kLineBytes));
}

const Binding kCopyBulk{Action::copy_bulk, copy_bulk};

}  // namespace

u64 BulkTransfer::address(BulkInput input) const {
  return executor.input64(op, input, lane) + static_cast<u64>(s64{static_cast<s32>(word(input + 2))});
}

void BulkTransfer::fault(std::string_view cause) const {
  executor.fault(FaultKind::illegal_instruction, op, lane, cause);
}

Place BulkTransfer::locate_shared(u64 bytes, u32 alignment) const {
  if (flags.direction == BulkDirection::global_to_shared) {
    return locate(executor, op, lane, op.access.space, address(kBulkDestination), bytes, alignment, AccessKind::store);
  }
  return locate(executor, op, lane, Space::shared, address(kBulkSource), bytes, alignment, AccessKind::load);
}

void BulkTransfer::begin_record(u64 shared_bytes) {
  if (!records_) return;
  const bool stores = flags.direction == BulkDirection::shared_to_global;
  const AccessKind kind = !stores ? AccessKind::load : flags.reduces ? AccessKind::atomic : AccessKind::store;
  AccessRecord& record = executor.record(op, stores ? Route::bulk_store : Route::bulk_load, kind);
  record.passes = record.ideal_passes = static_cast<u16>(ceil_div(shared_bytes, kLineBytes));
  record.lanes = 1;
}

void BulkTransfer::read_global(u64 address, std::span<u8> data) {
  const Place place = locate(executor, op, lane, Space::global, address, data.size(), kBulkAlignment, AccessKind::load);
  if (moves_bytes()) read_bytes(executor, op, lane, place, data.data(), data.size());
  if (records_) executor.add_range(place.physical(), data.size());
}

void BulkTransfer::write_global(u64 address, std::span<const u8> data, ptx::Type type) {
  const Place place =
      locate(executor, op, lane, Space::global, address, data.size(), kBulkAlignment, AccessKind::store);
  put(place, data, type);
  if (records_) executor.add_range(place.physical(), data.size());
}

void BulkTransfer::write_cluster(std::span<const u8> image, u32 alignment, std::span<const Run> runs) {
  const Run all{0, static_cast<u32>(image.size())};
  if (runs.empty()) runs = {&all, 1};
  std::vector<Completion> completions;
  const auto write_block = [&](Space space, u64 destination, u64 mbarrier) {
    const Place whole = locate(executor, op, lane, space, destination, image.size(), alignment, AccessKind::store);
    Completion completion = locate_mbarrier(executor, op, lane, space, mbarrier);
    if (whole.block == nullptr) fault("the destination must be in shared memory");
    for (const Run& run : runs) {
      put({whole.space, whole.address + run.offset, whole.host + run.offset, nullptr, whole.block},
          image.subspan(run.offset, run.bytes), op.access.type);
      completion.bytes += run.bytes;
    }
    completions.push_back(completion);
  };
  if (flags.multicast) {
    for (const u32 rank : Bits{word(kBulkRanks) & 0xffffU}) {
      write_block(Space::shared_cluster, in_rank(address(kBulkDestination), rank),
                  in_rank(address(kBulkMbarrier), rank));
    }
  } else {
    write_block(op.access.space, address(kBulkDestination), address(kBulkMbarrier));
  }

  if (const auto& sanitizer = executor.block().sanitizer) {
    for (const Completion& completion : completions) sanitizer->release(executor.warp().index, completion.address);
  }
  if (flags.direction == BulkDirection::registers_to_cluster) return deliver(executor, completions[0]);
  const Ticket ticket = executor.complete_later(std::move(completions));
  if (records_) executor.warp().burst.latest_access().ticket = ticket;
}

void BulkTransfer::put(const Place& place, std::span<const u8> data, ptx::Type type) {
  if (!moves_bytes()) return;
  // An mbarrier in the same SM may complete before the commit, so the bytes that it stands for must be there sooner.
  const bool is_near = place.block != nullptr && place.block->executor == &executor;
  if (!flags.reduces && !(is_near && place.space == Space::shared_cluster)) {
    return write_bytes(executor, op, lane, place, data.data(), data.size());
  }
  if (is_near) {
    if (flags.reduces) {
      reduce_elements(flags.reduction, type, place, data);
    } else {
      std::ranges::copy(data, place.host);
    }
    if (const auto& sanitizer = place.block->sanitizer) {
      sanitizer->mark_written(place.address, data.size());
    }
    return;
  }
  executor.log.defer([reduction = flags.reduction, type, place, copy = std::vector(data.begin(), data.end())] {
    reduce_elements(reduction, type, place, copy);
  });
  if (place.region == nullptr) return;
  for (u64 line = place.address / kLineBytes; line * kLineBytes < place.address + data.size(); ++line) {
    executor.log.mark_unsettled(line * kLineBytes);
  }
  executor.note_logged_atomic();
}

}  // namespace warpsim
