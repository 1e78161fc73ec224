#include "sim/exec/tensor_product.h"

#include <fmt/core.h>

#include <cstring>

#include "isa/simd/tile_kernels.h"
#include "isa/tensor/wide_sum.h"

namespace warpsim {
namespace {

using ProductKind = TensorWork::Kind;
using ptx::Type;

constexpr u32 kLanes = TensorMemory::kLanes, kDeepest = 64, kWidest = 256;
constexpr u32 kLanesAtOnce = 8;  // as TileKernels::multiply_doubles takes them
constexpr u32 kColumnsOfA = 8;   // in tensor memory: K is always 32 bytes
constexpr u32 kRowsInHalf = 16;  // of a quarter's lanes, when only half are used

std::optional<Type> factor_type(ProductKind kind, u32 code) {
  const auto pick = [code](std::initializer_list<std::optional<Type>> types) {
    return code < types.size() ? types.begin()[code] : std::nullopt;
  };
  switch (kind) {
    case ProductKind::f16: return pick({Type::f16, Type::bf16});
    case ProductKind::tf32: return pick({std::nullopt, std::nullopt, Type::tf32});
    case ProductKind::i8: return pick({Type::u8, Type::s8});
    case ProductKind::f8f6f4:
    case ProductKind::mxf8f6f4: return pick({Type::e4m3, Type::e5m2, std::nullopt, Type::e2m3, Type::e3m2, Type::e2m1});
    default: return pick({std::nullopt, Type::e2m1});
  }
}

// Of the `index`-th element of a piece.
u32 element_bits(const u8* piece, u32 bits, u32 index) {
  if (bits <= 8) return packed_element(piece, bits, index);
  u16 halves[2]{};
  bits == 16 ? std::memcpy(halves, piece + 2 * index, 2) : std::memcpy(halves, piece + 4 * index, 4);
  return halves[0] | u32{halves[1]} << 16U;
}

}  // namespace

TensorProduct::TensorProduct(Executor& executor, const Op& op, u32 lane)
    : work_(std::bit_cast<TensorWork>(op.flags)),
      blocks_(blocks_of_group(executor, op, lane, work_.is_paired)),
      d_(tensor_address(executor, op, kProductD, lane)),
      a_address_(tensor_address(executor, op, kProductA, lane)) {
  read_descriptor(executor, op, lane);
  if ((executor.test(op.input(kProductKeepsSums)) >> lane & 1U) != 0)
    scale_of_sums_ = std::ldexp(1.0, -static_cast<int>(executor.in(op.input(kProductScaleOfSums))[lane]));
  if (work_.count != 0) {
    a_.scales = tensor_address(executor, op, kProductRest, lane);
    b_.scales = tensor_address(executor, op, kProductRest + 2, lane);
  } else {
    for (u32 i = kProductRest; i < op.inputs; ++i) lanes_left_alone_[i - kProductRest] = executor.in(op.input(i))[lane];
  }
  for (Block* block : blocks_) {
    if (!work_.a_in_tensor_memory) check_shared_operand(executor, op, lane, a_, *block);
    check_shared_operand(executor, op, lane, b_, *block);
    check_tensor_memory(executor, op, lane, *block);
  }
}

// PTX ISA, "Instruction descriptor".
void TensorProduct::read_descriptor(Executor& executor, const Op& op, u32 lane) {
  const u32 word = executor.in(op.input(kProductDescriptor))[lane];
  const auto field = [word](u32 first, u32 bits) { return word >> first & ((1U << bits) - 1); };
  const auto refuse = [&](std::string_view cause) {
    executor.fault(FaultKind::illegal_instruction, op, lane,
                   fmt::format("the instruction descriptor {:#010x} {}", word, cause));
  };
  const std::optional<Type> a = factor_type(work_.kind, field(7, 3)), b = factor_type(work_.kind, field(10, 3));
  if (!a || !b) return refuse("names a type of A or B that this kind lacks");
  if (field(2, 1) != 0) refuse("is of a sparse product");
  if (work_.count != 0) {
    scale_type_ = field(23, 1) != 0 ? Type::ue8m0 : Type::ue4m3;
    if (field(31, 1) != 0) refuse("has a K of 96, which is not supported");
    if (std::max(field(29, 2), field(4, 2)) + work_.count > 4) refuse("names scales past the end of a cell");
  } else {
    sums_ = std::array{Type::f16, Type::f32, Type::s32, Type::b32}[field(4, 2)];
    const bool may_be_half = work_.kind == ProductKind::f8f6f4 || (*a == Type::f16 && *b == Type::f16);
    if (work_.kind == ProductKind::i8 ? sums_ != Type::s32 : sums_ != Type::f32 && !(sums_ == Type::f16 && may_be_half))
      refuse("names a type of D that these factors cannot be summed in");
  }
  const auto group = static_cast<u32>(blocks_.size());
  const u32 m = field(24, 5) * 16, n = field(17, 6) * 8, rows = m / group;
  const bool has_rows =
      rows == kLanes || (rows == 64 && (work_.count == 0 || work_.is_paired)) || (rows == 32 && work_.keeps_weights);
  if (!has_rows || n == 0 || n > kWidest || n % (work_.keeps_weights ? 64 : 8 * group) != 0)
    return refuse(fmt::format("has M = {} and N = {}, which is no shape of this instruction", m, n));

  a_ = {*a, {executor.input64(op, kProductA, lane), field(15, 1) != 0}, rows, {}, field(29, 2)};
  b_ = {*b, {executor.input64(op, kProductB, lane), field(16, 1) != 0}, n / group, {}, field(4, 2)};
  depth_ = 2 * elements_in_piece(*a);
  parts_ = work_.is_paired || work_.keeps_weights ? kLanes / rows : 1;
  columns_ = n / parts_;
  negates_ = field(13, 1) != field(14, 1);
  saturates_ = field(3, 1) != 0;
  if (d_.lane != 0 && (d_.lane != kRowsInHalf || rows * parts_ == kLanes))
    executor.fault(FaultKind::illegal_address, op, lane,
                   fmt::format("D cannot start at lane {} of tensor memory", d_.lane));
}

template <class Visit>
void TensorProduct::for_each_piece(const Factor& factor, Visit visit) const {
  const bool transposed = factor.shared.transposed();
  const auto pieces = static_cast<u32>(ceil_div(transposed ? factor.lines : depth_, elements_in_piece(factor.type)));
  for (u32 line = 0; line < (transposed ? depth_ : factor.lines); ++line) {
    for (u32 piece = 0; piece < pieces; ++piece) visit(line, piece, factor.shared.offset_of(line, piece));
  }
}

void TensorProduct::check_shared_operand(Executor& executor, const Op& op, u32 lane, const Factor& factor,
                                         Block& block) const {
  const u32 rows = (executor.grid().shared_end - address_map::kSharedBegin) / kMatrixRowBytes;
  Checker* const checker = executor.checker();
  for_each_piece(factor, [&](u32 /*line*/, u32 /*piece*/, u32 offset) {
    if (checker == nullptr && (offset - address_map::kSharedBegin) / kMatrixRowBytes < rows) return;
    const Place place =
        locate(executor, op, lane, ptx::Space::shared_cluster, address_map::in_block_of_rank(offset, block.rank),
               kMatrixRowBytes, kMatrixRowBytes, AccessKind::load);
    if (checker != nullptr) checker->on_bytes(executor, op, place, {kMatrixRowBytes, lane}, AccessKind::load);
  });
}

void TensorProduct::check_tensor_memory(Executor& executor, const Op& op, u32 lane, Block& block) const {
  const auto check_read = [&](u32 first, u64 columns) {
    check_columns(executor, op, lane,
                  {.block = &block, .first_column = first, .columns = static_cast<u32>(columns), .reads = true});
  };
  if (work_.a_in_tensor_memory) check_read(a_address_.column, kColumnsOfA);
  if (work_.count != 0) {
    check_read(a_.scales.column, a_.lines / kWarpSize);
    check_read(b_.scales.column, ceil_div(columns_, kWarpSize));
  }
  check_columns(
      executor, op, lane,
      {.block = &block, .first_column = d_.column, .columns = columns_, .reads = scale_of_sums_ != 0, .writes = true});
}

void TensorProduct::describe(TensorRecord& record) const {
  constexpr u32 kLinesInPass = 4;
  record.kind = TensorRecord::Kind::product;
  record.lanes = static_cast<u8>(a_.lines * parts_);
  record.columns = static_cast<u16>(columns_);
  record.passes_of_a = static_cast<u16>(work_.a_in_tensor_memory ? 0 : a_.lines / kLinesInPass);
  record.passes = static_cast<u16>(record.passes_of_a + b_.lines / kLinesInPass);
}

// Fills values[lines][depth].
void TensorProduct::read_shared(const Factor& factor, const Block& block, double* values) const {
  const u32 each = elements_in_piece(factor.type), bits = bits_of(factor.type);
  const bool transposed = factor.shared.transposed();
  for_each_piece(factor, [&](u32 line, u32 piece, u32 offset) {
    const u32 first = piece * each, count = transposed ? std::min(each, factor.lines - first) : each;
    double* const to = values + (transposed ? first * depth_ + line : line * depth_ + first);
    for (u32 i = 0; i < count; ++i)
      to[transposed ? i * depth_ : i] = factor_value(factor.type, element_bits(&block.shared[offset], bits, i));
  });
}

// Each quarter of the lanes has its own copy of the scales, with those of 32 lines in a column.
double TensorProduct::scale_of(const Factor& factor, Block& block, u32 lane, u32 line, u32 k) const {
  const u32 cell = block.tensor_memory.at(factor.scales.column + line / kWarpSize, lane / kWarpSize)[line % kWarpSize];
  return factor_value(scale_type_, cell >> 8 * (factor.first_scale + k * work_.count / depth_));
}

void TensorProduct::multiply_eight_lanes(u32 side, u32 first_lane, const double* row_values, const double* b) const {
  TensorMemory& memory = blocks_[side]->tensor_memory;
  const u32 quarter = first_lane / kWarpSize, place = first_lane % kWarpSize;
  Row* const d = &memory.at(d_.column, quarter);
  std::array<double, kWidest * kLanesAtOnce> sums;
  const auto for_each_sum = [&](auto visit) {
    for (u32 column = 0; column < columns_; ++column) {
      for (u32 i = 0; i < kLanesAtOnce; ++i) visit(sums[column * kLanesAtOnce + i], d[column][place + i], i);
    }
  };
  const double scale = scale_of_sums_;
  if (scale == 0) {
    std::fill_n(sums.begin(), columns_ * kLanesAtOnce, 0.0);
  } else if (sums_ == Type::f32) {
    for_each_sum([scale](double& sum, u32 cell, u32 /*i*/) { sum = scale * std::bit_cast<float>(cell); });
  } else {
    for_each_sum([&](double& sum, u32 cell, u32 /*i*/) {
      sum = sums_ == Type::f16 ? scale * f16_to_float(cell) : static_cast<s32>(cell);
    });
  }
  tile_kernels().multiply_doubles(b, row_values, sums.data(), columns_, depth_);

  const u32 left_alone = lanes_left_alone_[side * TensorMemory::kQuarters + quarter] >> place;
  if (sums_ == Type::f32 && left_alone == 0)
    return for_each_sum([](double sum, u32& cell, u32 /*i*/) { cell = sum_to_f32(sum); });
  for_each_sum([&](double sum, u32& cell, u32 i) {
    if ((left_alone >> i & 1U) != 0) return;
    cell = sums_ == Type::f32 ? sum_to_f32(sum)
           : sums_ == Type::f16
               ? float_to_f16(sum)
               : static_cast<u32>(static_cast<s64>(saturates_ ? std::clamp(sum, -0x1p31, 0x1p31 - 1) : sum));
  });
}

void TensorProduct::compute() const {
  std::vector<double> b(blocks_.size() * b_.lines * depth_), a(a_.lines * depth_), scaled_b;
  for (size_t side = 0; side < blocks_.size(); ++side) read_shared(b_, *blocks_[side], &b[side * b_.lines * depth_]);
  const bool uses_half = a_.lines * parts_ < kLanes;
  const u32 bits = kColumnsOfA * 32 / depth_, shift = is_packed() ? 0 : shift_in_byte(bits_of(a_.type));
  for (u32 side = 0; side < blocks_.size(); ++side) {
    Block& block = *blocks_[side];
    if (!work_.a_in_tensor_memory) read_shared(a_, block, a.data());
    for (u32 lane = 0; lane < kLanes; lane += kLanesAtOnce) {
      const double* part = &b[(uses_half ? 0 : lane / a_.lines) * columns_ * depth_];
      if (work_.count != 0 && lane % kWarpSize == 0) {
        scaled_b.assign(part, part + columns_ * depth_);
        for (u32 first = 0, each = depth_ / work_.count; first < scaled_b.size(); first += each) {
          const double scale = scale_of(b_, block, lane, first / depth_, first % depth_);
          for (u32 i = first; i < first + each; ++i) scaled_b[i] *= scale;
        }
      }
      if (uses_half && lane % kWarpSize / kRowsInHalf != d_.lane / kRowsInHalf) continue;

      const u32 first_row = uses_half ? lane / kWarpSize * kRowsInHalf + lane % kRowsInHalf : lane % a_.lines;
      std::array<double, kDeepest * kLanesAtOnce> rows;
      for (u32 i = 0; i < depth_ * kLanesAtOnce; ++i) {
        const u32 k = i / kLanesAtOnce, own = i % kLanesAtOnce;
        rows[i] = !work_.a_in_tensor_memory
                      ? a[(first_row + own) * depth_ + k]
                      : factor_value(a_.type, block.tensor_memory.at(a_address_.column + k * bits / 32,
                                                                     lane / kWarpSize)[lane % kWarpSize + own] >>
                                                  (k * bits % 32 + shift));
        if (work_.count != 0) rows[i] *= scale_of(a_, block, lane, first_row + own, k);
        if (negates_) rows[i] = -rows[i];
      }
      multiply_eight_lanes(side, lane, rows.data(), work_.count != 0 ? scaled_b.data() : part);
    }
  }
}

}  // namespace warpsim
