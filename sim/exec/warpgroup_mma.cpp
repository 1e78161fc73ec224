// wgmma.mma_async. Each warp computes its own 16 rows when it issues the instruction.
#include <algorithm>
#include <optional>

#include "isa/tensor/matrix_product.h"
#include "sim/exec/shared_operand.h"
#include "sim/exec/warpgroup.h"

namespace warpsim {
namespace {

constexpr u32 kFactorsInUse = 16;  // how far a warp may be ahead of its group and still help it
constexpr u32 kMostTiles = 32;
constexpr u32 kMostMatrices = kMostTiles * kMaxTileDepth;

class WarpProduct {
 public:
  WarpProduct(Executor& executor, const Op& op, LaneMask active)
      : executor_(executor), op_(op), active_(active), lane_(std::countr_zero(active)), next_input_(op.results) {}

  void run() {
    const TileProduct& product = flags_.product;
    const u32 tiles = op_.results / product.d_registers();
    if (executor_.grid().needs_products) compute(tiles);
    count_warpgroup_mma(executor_);
    if (!executor_.records(op_)) return;
    const u32 passes = (flags_.a_in_registers ? 0 : a_.size()) + ceil_div(tiles * product.depth, kWarpsInGroup);
    record_matrices(executor_, op_, AccessKind::load, passes, passes);
  }

 private:
  void compute(u32 tiles) {
    take_a();
    SharedFactor& b = take_b(tiles);
    std::array<Row*, kMostMatrices> b_registers;
    for (size_t i = 0; i < b.registers.size(); ++i) b_registers[i] = &b.registers[i];
    if (b.decoded.empty()) read_b(tiles, b_registers.data());
    next_input_ += 2;

    std::optional<DenseOperand> dense;
    if (flags_.sparse) dense.emplace(flags_, a_registers_.data(), executor_.in(op_.input(next_input_++)));
    accumulate(dense, b_registers.data(), tiles, b.decoded);
  }

  // With nothing decoded, unless another warp of the group has just done that. The sanitizer must see each warp's
  // reads.
  SharedFactor& take_b(u32 tiles) {
    const Warp& warp = executor_.warp();
    const SharedFactor::Use use{warp.block,
                                warp.block->index,
                                executor_.world().epoch,
                                &op_,
                                executor_.input64(op_, next_input_, lane_),
                                warp.index / kWarpsInGroup,
                                warp.warpgroup_mmas};
    auto& factors = executor_.scratch().factors;
    // Timed groups take turns, and so need places apart. Others run one after another, and share the host's cache.
    const size_t first = warp.block->timed ? use.group * factors.size() / 3 : 0;
    SharedFactor& factor = factors[(first + use.ordinal % kFactorsInUse) % factors.size()];
    if (std::exchange(factor.use, use) != use || executor_.checker() != nullptr) factor.decoded.clear();
    factor.registers.resize(tiles * flags_.product.depth);
    return factor;
  }

  void read_b(u32 tiles, Row* const* registers) {
    const SharedOperand b(executor_.input64(op_, next_input_, lane_), flags_.b_transposed);
    const u32 depth = flags_.product.depth;
    for (u32 tile = 0, i = 0; tile < tiles; ++tile) {
      for (u32 inner = 0; inner < depth; ++inner) b.find_rows(tile, inner, &offsets_[kMatrixRows * i++]);
    }
    read(b, tiles * depth, registers);
  }

  void take_a() {
    if (flags_.a_in_registers) {
      for (Row& row : a_) row = executor_.in(op_.input(next_input_++));
      return;
    }
    const SharedOperand a(executor_.input64(op_, next_input_, lane_), flags_.a_transposed);
    next_input_ += 2;
    const u32 top = executor_.warp().index % kWarpsInGroup * 2;
    for (u32 i = 0; i < a_.size(); ++i) a.find_rows(top + i % 2, i / 2, &offsets_[kMatrixRows * i]);
    read(a, a_.size(), a_registers_.data());
  }

  void read(const SharedOperand& operand, u32 matrices, Row* const* registers) {
    const std::span rows(offsets_.data(), matrices * kMatrixRows);
    if (executor_.checker() != nullptr || !holds_rows(executor_, rows)) [[unlikely]] {
      for (const u32 address : rows) {
        locate(executor_, op_, lane_, ptx::Space::shared, address, kMatrixRowBytes, kMatrixRowBytes, AccessKind::load);
        check_shared(executor_, op_, lane_, address, kMatrixRowBytes, AccessKind::load);
      }
    }
    tile_kernels().gather(executor_.block().shared.data(), rows.data(), matrices, operand.transposed(), registers);
  }

  void accumulate(const std::optional<DenseOperand>& dense, const Row* const* b, u32 tiles,
                  std::vector<Row>& decoded_b) {
    const bool keeps_sums = (executor_.test(op_.input(next_input_)) >> lane_ & 1U) != 0;
    const bool in_place = active_ == kAllLanes && (!keeps_sums || std::equal(op_.operands, op_.operands + op_.results,
                                                                             op_.operands + op_.results));
    std::array<const Row*, 4 * kMostTiles> c;
    std::array<Row*, 4 * kMostTiles> d;
    std::array<Row, 4 * kMostTiles> results;
    for (u32 i = 0; i < op_.results; ++i) {
      c[i] = keeps_sums ? &executor_.in(op_.input(i)) : &kZeroRow;
      d[i] = in_place ? &executor_.out(op_.result(i)) : &results[i];
    }
    multiply_tiles(flags_.product, dense
                                       ? dense->times(b, c.data(), d.data(), tiles)
                                       : Tiles{a_registers_.data(), b, c.data(), d.data(), tiles, nullptr, &decoded_b});
    if (!in_place) write_results(op_, executor_, results.data(), active_);
  }

  std::array<Row, 4> a_;
  std::array<u32, kMostMatrices * kMatrixRows> offsets_;
  const std::array<Row*, 4> a_registers_ = pointers_to(a_);
  Executor& executor_;
  const Op& op_;
  const MatrixFlags flags_ = MatrixFlags::of(op_);
  LaneMask active_;
  u32 lane_;
  u32 next_input_;
};

void multiply(const Op& op, Frame& frame, LaneMask active) { WarpProduct(Executor::of(frame), op, active).run(); }

const Binding kWarpgroupMma{Action::warpgroup_mma, multiply};

}  // namespace
}  // namespace warpsim
