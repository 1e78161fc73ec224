// tensormap.replace and tensormap.cp_fenceproxy. A map is checked when a copy uses it, since it is built by parts.
#include <algorithm>
#include <cstddef>

#include "isa/ops/async_copy.h"
#include "isa/ops/tensor_map.h"
#include "sim/exec/coalescer.h"

namespace warpsim {
namespace {

constexpr u32 kMapAlignment = 64;

struct FieldBytes {
  u32 offset, count;
};

FieldBytes bytes_of(TensorMapEdit edit) {
  const auto at = [&](size_t offset, u32 count) {
    return FieldBytes{static_cast<u32>(offset) + edit.dimension * count, count};
  };
  switch (edit.field) {
    case TensorMapField::address: return at(offsetof(TensorMap, address), sizeof(u64));
    case TensorMapField::rank: return at(offsetof(TensorMap, rank), 1);
    case TensorMapField::box: return at(offsetof(TensorMap, box), sizeof(u16));
    case TensorMapField::dimension: return at(offsetof(TensorMap, dims), sizeof(u64));
    case TensorMapField::stride: return at(offsetof(TensorMap, strides), sizeof(u64));
    case TensorMapField::element_stride: return at(offsetof(TensorMap, element_strides), 1);
    case TensorMapField::type: return at(offsetof(TensorMap, type), 1);
    case TensorMapField::swizzle: return at(offsetof(TensorMap, swizzle_bytes), 1);
    case TensorMapField::fill: return at(offsetof(TensorMap, fill_with_nan), 1);
    case TensorMapField::swizzle_atom: return at(offsetof(TensorMap, swizzle_atom), 1);
    default: return at(offsetof(TensorMap, unused), 1);
  }
}

Place locate_map(Executor& executor, const Op& op, u32 lane) {
  const u64 address = executor.input64(op, 0, lane) + static_cast<u64>(s64{op.offset});
  const Place place =
      locate(executor, op, lane, op.access.space, address, sizeof(TensorMap), kMapAlignment, AccessKind::store);
  if (place.host == nullptr)
    executor.fault(FaultKind::illegal_address, op, lane, "a tensor map must be in global or shared memory");
  if (executor.records(op))
    record_access(executor, op, {.lowest = place.address, .lanes = 1U << lane}, place, sizeof(u64), AccessKind::store);
  return place;
}

void replace(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  const auto edit = std::bit_cast<TensorMapEdit>(op.flags);
  const FieldBytes field = bytes_of(edit);
  for (const u32 lane : Bits{active}) {
    const Place map = locate_map(executor, op, lane);
    const auto write = [&](FieldBytes bytes, u64 value) {
      // A value that is too large is kept too large, for the copy to refuse.
      value = std::min(value, ~u64{0} >> (64 - 8 * bytes.count));
      write_bytes(executor, op, lane,
                  {map.space, map.address + bytes.offset, map.host + bytes.offset, map.region, map.block}, &value,
                  bytes.count);
    };
    write(field, executor.input64(op, 2, lane) + (edit.field == TensorMapField::rank ? 1 : 0));
    // Kernels build maps from zeros.
    write({offsetof(TensorMap, magic), sizeof(u32)}, TensorMap::kMagic);
  }
}

void publish(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  const u32 lane = std::countr_zero(active);
  const u32 source = executor.in(op.input(2))[lane] + executor.in(op.input(4))[lane];
  std::array<u8, sizeof(TensorMap)> map{};
  read_bytes(executor, op, lane,
             locate(executor, op, lane, ptx::Space::shared, source, map.size(), kMapAlignment, AccessKind::load),
             map.data(), map.size());
  write_bytes(executor, op, lane, locate_map(executor, op, lane), map.data(), map.size());
}

Handler choose(const Op& op) {
  return std::bit_cast<TensorMapEdit>(op.flags).field == TensorMapField::all ? publish : replace;
}

const Binding kTensorMapEdit{Action::tensor_map_edit, choose};

}  // namespace
}  // namespace warpsim
