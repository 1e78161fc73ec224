// atom and red: at once in the block's own shared memory, and at the commit everywhere else.
#include <cstring>

#include "sim/exec/atomic_ops.h"
#include "sim/exec/coalescer.h"
#include "sim/exec/lane_values.h"

namespace warpsim {
namespace {

using ptx::Space;

// Each lane's operands as they would lie in memory: the value, then for cas the one compared.
template <u32 kWords>
using Operands = std::array<std::array<u32, kWords>, kWarpSize>;

template <u32 kWords>
Operands<kWords> read_operands(const Op& op, const Frame& frame, LaneMask active) {
  const u32 words = words_in(access_bytes(op.access));
  const bool compares = static_cast<AtomicOp>(op.flags) == AtomicOp::compare_and_swap;
  Operands<kWords> operands;
  if (kWords == 1 && op.access.elements == 1) {
    std::memcpy(operands.data(), &frame.in(op.input(2)), sizeof(Row));
    return operands;
  }
  LaneWords packed;
  pack_inputs(op, frame, compares ? 2 + words : 2, packed);
  for (const u32 lane : Bits{active}) packed.read_lane(lane, words, operands[lane].data());
  if (compares) {
    pack_inputs(op, frame, 2, packed);
    for (const u32 lane : Bits{active}) packed.read_lane(lane, words, operands[lane].data() + words);
  }
  return operands;
}

// Lanes take their turns in order.
template <u32 kWords>
void apply(const Op& op, const Frame& frame, const AddressPattern& pattern, const Place& place,
           const Operands<kWords>& operands) {
  const u32 element_bytes = ptx::bytes_of(op.access.type), bytes = op.access.elements * element_bytes;
  const u32 words = words_in(bytes);
  const auto operation = static_cast<AtomicOp>(op.flags);
  const bool is_beside_host = place.region != nullptr && place.region->is_written_from_outside();
  const bool counts = kWords == 1 && operation == AtomicOp::add && !is_beside_host &&
                      (op.access.type == ptx::Type::u32 || op.access.type == ptx::Type::s32);
  if (counts && op.results == 0 && (place.region == nullptr || place.region->written == nullptr)) {
    u8* const host = place.host;
    for (const u32 lane : Bits{pattern.lanes})
      *reinterpret_cast<u32*>(host + pattern.offsets[lane]) += operands[lane][0];
    return;
  }
  LaneWords old;
  for (const u32 lane : Bits{pattern.lanes}) {
    u8* target = place.host + pattern.offsets[lane];
    std::array<u32, kMostAccessWords> before{};
    if (op.results != 0 && !is_beside_host) std::memcpy(before.data(), target, kWords == 1 ? 4 : bytes);
    const auto* operand = reinterpret_cast<const u8*>(operands[lane].data());
    if (counts) *reinterpret_cast<u32*>(target) += operands[lane][0];
    for (u32 at = 0; !counts && at < bytes; at += element_bytes) {
      if (is_beside_host) {
        apply_atomic_beside_host(operation, op.access.type, target + at, operand + at, operand + 4 * words,
                                 reinterpret_cast<u8*>(before.data()) + at);
      } else {
        apply_atomic(operation, op.access.type, place.block != nullptr, target + at, operand + at, operand + 4 * words);
      }
    }
    if (op.results != 0) old.write_lane(lane, words, before.data());
    if (place.region != nullptr && place.region->written != nullptr) {
      std::memset(place.region->written + (target - place.region->host), 1, bytes);
    }
  }
  if (op.results != 0) unpack_results(op, frame, old, pattern.lanes);
}

template <u32 kWords>
struct Deferred {
  AddressPattern pattern;
  const Op* op;
  Frame frame;
  Place place;
  Operands<kWords> operands;
};

template <u32 kWords>
void atomic(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  const u32 bytes = access_bytes(op.access);
  const Operands<kWords> operands = read_operands<kWords>(op, frame, active);
  executor.warp().has_swapped |= static_cast<AtomicOp>(op.flags) == AtomicOp::compare_and_swap;
  for_each_group(executor, op, 0, op.offset, op.access.space, bytes, AccessKind::atomic, active,
                 [&](const AddressPattern& pattern, const Place& place) {
                   if (place.host == nullptr) {
                     executor.fault(FaultKind::illegal_address, op, std::countr_zero(pattern.lanes),
                                    "an atomic needs global or shared memory, and this address is local");
                   }
                   if (executor.records(op)) record_access(executor, op, pattern, place, bytes, AccessKind::atomic);
                   if (Checker* checker = executor.checker())
                     checker->on_lanes(executor, op, pattern, place, bytes, AccessKind::atomic);
                   executor.polled_host_memory |= place.region != nullptr && place.region->is_written_from_outside();
                   if (place.space == Space::shared || executor.log.is_direct)
                     return apply<kWords>(op, frame, pattern, place, operands);

                   const auto& later = executor.log.keep(Deferred<kWords>{pattern, &op, frame, place, operands});
                   executor.log.defer(
                       [&later] { apply<kWords>(*later.op, later.frame, later.pattern, later.place, later.operands); });
                   if (op.results != 0) executor.await_results(op);
                   if (place.region == nullptr) return;
                   executor.note_logged_atomic();
                   executor.log.mark_unsettled(place.address, later.pattern);
                 });
}

Handler choose_atomic(const Op& op) {
  const bool one_word = access_bytes(op.access) == 4 && static_cast<AtomicOp>(op.flags) != AtomicOp::compare_and_swap;
  return one_word ? atomic<1> : atomic<kMostAccessWords>;
}

const Binding kAtomic{Action::atomic, choose_atomic};

}  // namespace
}  // namespace warpsim
