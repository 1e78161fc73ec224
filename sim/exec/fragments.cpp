// wmma.load and wmma.store.
#include <algorithm>
#include <cstring>

#include "isa/simd/tile_kernels.h"
#include "isa/tensor/fragment_layout.h"
#include "sim/exec/coalescer.h"
#include "sim/exec/matrix_rows.h"

namespace warpsim {
namespace {

constexpr u32 kMostRegisters = 8;

// The matrix that a fragment is read from or written to. It passes through a packed copy, a line at a time.
class FragmentMatrix {
 public:
  FragmentMatrix(Executor& executor, const Op& op, LaneMask active, AccessKind kind)
      : executor_(executor),
        op_(op),
        kind_(kind),
        lane_(std::countr_zero(active)),
        address_(executor.input64(op, 0, lane_) + static_cast<u64>(s64{op.offset})),
        stride_(u64{executor.in(op.input(2))[lane_]} * bits_ / 8) {}

  void load(LaneMask active) {
    move_lines();
    std::array<Row, kMostRegisters> registers;
    if (is_made_of_matrices()) {
      std::array<u32, kMostRegisters * kMatrixRows> offsets;
      std::array<Row*, kMostRegisters> rows{};
      for (u32 i = 0; i < layout_.patches(); ++i) rows[i] = &registers[i];
      find_rows(line_bytes_, offsets.data());
      tile_kernels().gather(packed_.data(), offsets.data(), layout_.patches(), layout_.transposed, rows.data());
    } else {
      for_each_piece(registers, [](u8* in_register, const u8* in_matrix, u32 bytes) {
        std::memcpy(in_register, in_matrix, bytes);
      });
    }
    const u32 distinct = layout_.patches() * planes_in_patch_;
    for (u32 i = 0; i < op_.results; ++i)
      executor_.kernels().copy(executor_.out(op_.result(i)), registers[i % distinct], active);
  }

  void store() {
    std::array<Row, kMostRegisters> registers;
    for (u32 i = 3; i < op_.inputs; ++i) registers[i - 3] = executor_.in(op_.input(i));
    for_each_piece(registers,
                   [](const u8* in_register, u8* in_matrix, u32 bytes) { std::memcpy(in_matrix, in_register, bytes); });
    move_lines();
  }

 private:
  // The card loads these with ldmatrix, if they are in shared memory.
  bool is_made_of_matrices() const {
    return !layout_.accumulator && (bits_ == 16 || (!layout_.transposed && bits_ <= 32));
  }

  u64 offset_of(u32 outer, u32 inner, u64 stride) const {
    return layout_.transposed ? inner * stride + outer * bits_ / 8 : outer * stride + inner * bits_ / 8;
  }

  void find_rows(u64 stride, u32* offsets) const {
    for (u32 patch = 0; patch < layout_.patches(); ++patch) {
      const auto corner = layout_.corner_of(patch);
      const u64 first = offset_of(corner.outer, corner.inner, stride);
      for (u32 row = 0; row < kMatrixRows; ++row) *offsets++ = static_cast<u32>(first + row * stride);
    }
  }

  // A lane's share of a patch is moved in pieces that lie together both in memory and in one plane.
  template <class Move>
  void for_each_piece(std::array<Row, kMostRegisters>& registers, Move move) {
    const u32 share = layout_.patch_width / 4, piece = layout_.transposed ? std::min(bits_ / 8, 4U) : 4;
    for (u32 patch = 0; patch < layout_.patches(); ++patch) {
      const auto corner = layout_.corner_of(patch);
      for (u32 byte = 0; byte < 4 * planes_in_patch_; byte += piece) {
        const u32 element = byte * 8 / bits_, within = byte - element * bits_ / 8;
        auto* const plane = reinterpret_cast<u8*>(&registers[patch * planes_in_patch_ + byte / 4]) + byte % 4;
        for (u32 lane = 0; lane < kWarpSize; ++lane) {
          u8* const in_matrix =
              &packed_[offset_of(corner.outer + lane / 4, corner.inner + lane % 4 * share + element, line_bytes_) +
                       within];
          piece == 4 ? move(plane + 4 * lane, in_matrix, 4) : move(plane + 4 * lane, in_matrix, piece);
        }
      }
    }
  }

  Place locate_line(u32 line) const {
    return locate(executor_, op_, lane_, op_.access.space, address_ + line * stride_, line_bytes_,
                  std::max(bits_ / 8, 4U), kind_);
  }

  void move_lines() {
    const u32 lines = layout_.transposed ? layout_.inner : layout_.outer;
    const Place first = locate_line(0);
    Place whole;
    const bool together = stride_ % 8 == 0 && try_locate(executor_, op_.access.space, address_,
                                                         (lines - 1) * stride_ + line_bytes_, kind_, whole);
    if (together && whole.region != nullptr) {
      for (u32 line = 0; line < lines; ++line)
        executor_.touch(*whole.region, whole.address + line * stride_, line_bytes_);
    }
    const bool direct =
        together && whole.space == ptx::Space::shared && kind_ == AccessKind::load && executor_.checker() == nullptr;
    for (u32 line = 0; line < lines; ++line) {
      u8* const packed = &packed_[line * line_bytes_];
      if (direct) {
        const u8* const from = whole.host + line * stride_;
        line_bytes_ == 32 ? std::memcpy(packed, from, 32) : std::memcpy(packed, from, line_bytes_);
        continue;
      }
      const Place place = locate_line(line);
      if (place.space != ptx::Space::shared && place.space != ptx::Space::global) {
        executor_.fault(FaultKind::illegal_address, op_, lane_,
                        "a fragment must lie in global memory, or in the block's own shared memory");
      }
      if (kind_ == AccessKind::load) {
        read_bytes(executor_, op_, lane_, place, packed, line_bytes_);
      } else {
        write_bytes(executor_, op_, lane_, place, packed, line_bytes_);
      }
    }
    if (executor_.records(op_) && first.host != nullptr) record(first);
  }

  // Records the accesses that the card would make: ldmatrix, or else one for each patch, and for each of a lane's
  // elements in it that do not lie together.
  void record(const Place& first) const {
    if (first.space == ptx::Space::shared && is_made_of_matrices()) {
      std::array<u32, kMostRegisters * kMatrixRows> offsets;
      find_rows(stride_, offsets.data());
      const u32 passes = count_matrix_passes({offsets.data(), layout_.patches() * kMatrixRows});
      return record_matrices(executor_, op_, kind_, passes, layout_.patches());
    }
    const bool by_element = layout_.transposed && bits_ != 16;
    const u32 share = layout_.patch_width / 4, bytes = by_element ? bits_ / 8 : 4 * planes_in_patch_;
    for (u32 patch = 0; patch < layout_.patches(); ++patch) {
      const auto corner = layout_.corner_of(patch);
      for (u32 element = 0; element < (by_element ? share : 1); ++element) {
        const u64 start = offset_of(corner.outer, corner.inner + element, stride_);
        AddressPattern pattern{.lowest = first.address + start, .lanes = kAllLanes};
        for (u32 lane = 0; lane < kWarpSize; ++lane) {
          pattern.offsets[lane] = static_cast<u32>(by_element ? offset_of(lane / 4, lane % 4 * share, stride_)
                                                              : lane / 4 * stride_ + lane % 4 * bytes);
          pattern.span = std::max(pattern.span, pattern.offsets[lane]);
          pattern.low_bits |= pattern.offsets[lane];
        }
        Place place = first;
        place.address += start;
        record_access(executor_, op_, pattern, place, bytes, kind_);
      }
    }
  }

  Executor& executor_;
  const Op& op_;
  const AccessKind kind_;
  const FragmentLayout layout_ = FragmentLayout::of(op_);
  const u32 bits_ = ptx::bits_of(op_.access.type);
  const u32 planes_in_patch_ = layout_.patch_width * bits_ / 128;
  const u32 line_bytes_ = (layout_.transposed ? layout_.outer : layout_.inner) * bits_ / 8;
  const u32 lane_;
  const u64 address_;
  const u64 stride_;  // bytes
  std::array<u8, kMostRegisters * sizeof(Row)> packed_;
};

void load_fragment(const Op& op, Frame& frame, LaneMask active) {
  FragmentMatrix(Executor::of(frame), op, active, AccessKind::load).load(active);
}

void store_fragment(const Op& op, Frame& frame, LaneMask active) {
  FragmentMatrix(Executor::of(frame), op, active, AccessKind::store).store();
}

const Binding kLoadFragment{Action::load_fragment, load_fragment};
const Binding kStoreFragment{Action::store_fragment, store_fragment};

}  // namespace
}  // namespace warpsim
