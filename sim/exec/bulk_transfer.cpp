// cp.async.bulk, cp.reduce.async.bulk, st.async and red.async.
#include "sim/exec/bulk_transfer.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/exec/atomic_ops.h"
#include "sim/exec/mbarrier.h"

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

void store_zeros(const BulkTransfer& transfer) {
  constexpr u32 kAlignment = 8;
  Executor& executor = transfer.executor;
  const u32 bytes = transfer.word(kBulkExtent);
  if (bytes % kAlignment != 0) transfer.fault(fmt::format("st.bulk stores a multiple of 8 bytes, not {}", bytes));
  if (bytes == 0) return;
  const Place place = locate(executor, transfer.op, transfer.lane, transfer.op.access.space,
                             transfer.address(kBulkDestination), bytes, kAlignment, AccessKind::store);
  if (place.space != Space::shared) transfer.fault("st.bulk stores only to the block's own shared memory");
  write_bytes(executor, transfer.op, transfer.lane, place, std::vector<u8>(bytes).data(), bytes);
  if (!executor.records(transfer.op)) return;
  constexpr u32 kBytesInRecord = 128 * kLineBytes;
  for (u32 done = 0; done < bytes; done += kBytesInRecord) {
    const auto passes = static_cast<u32>(ceil_div(std::min(bytes - done, kBytesInRecord), kLineBytes));
    executor.record(transfer.op, SharedUse::of(AccessKind::store, passes, passes));
  }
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
  if (const BulkDirection direction = BulkFlags::of(op).direction; direction != BulkDirection::registers_to_cluster) {
    for (const u32 lane : Bits{active})
      direction == BulkDirection::zeros_to_shared ? store_zeros({executor, op, lane})
                                                  : copy_bytes({executor, op, lane});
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
  if (records_) executor.burst().add_range(place.physical(executor), data.size());
}

void BulkTransfer::write_global(u64 address, std::span<const u8> data, ptx::Type type) {
  const Place place =
      locate(executor, op, lane, Space::global, address, data.size(), kBulkAlignment, AccessKind::store);
  put(place, data, type);
  if (records_) executor.burst().add_range(place.physical(executor), data.size());
}

void BulkTransfer::write_cluster(std::span<const u8> image, u32 alignment, std::span<const Run> runs, u32 padding) {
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
    completion.bytes -= padding;
    if (Checker* checker = executor.checker()) checker->on_copies_signal(executor, op, lane, completion);
    completions.push_back(completion);
  };
  if (flags.multicast) {
    const auto destination = static_cast<u32>(address(kBulkDestination)),
               mbarrier = static_cast<u32>(address(kBulkMbarrier));
    const u32 side = address_map::owner_rank(mbarrier, executor.block().rank) % 2;
    for (const u32 rank : Bits{word(kBulkRanks) & 0xffffU}) {
      write_block(Space::shared_cluster, address_map::in_block_of_rank(destination, rank),
                  address_map::in_block_of_rank(mbarrier, flags.signals_in_pair ? rank / 2 * 2 + side : rank));
    }
  } else {
    write_block(op.access.space, address(kBulkDestination), address(kBulkMbarrier));
  }

  if (flags.direction == BulkDirection::registers_to_cluster) return deliver(executor, completions[0]);
  const Ticket ticket = executor.complete_later(std::move(completions));
  if (records_) executor.burst().latest_access().ticket = ticket;
}

void BulkTransfer::put(const Place& place, std::span<const u8> data, ptx::Type type) {
  if (!moves_bytes()) return;
  // An mbarrier in the same SM may complete before the commit, so the bytes that it stands for must be there sooner.
  const bool is_near = place.block != nullptr && place.block->executor == &executor;
  if (!flags.reduces && (executor.log.is_direct || !is_near || place.space != Space::shared_cluster))
    return write_bytes(executor, op, lane, place, data.data(), data.size());
  if (Checker* checker = executor.checker())
    checker->on_bytes(executor, op, place, {data.size(), lane}, AccessKind::atomic);
  if (is_near || executor.log.is_direct) {
    if (flags.reduces) return reduce_elements(flags.reduction, type, place, data);
    std::ranges::copy(data, place.host);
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
