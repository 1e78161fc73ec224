// mma with a .kind, which GeForce's Blackwell has. It is `D <- A, B, the scales, C`, where the scales, if it has them,
// are a word, a byte's number and a thread's, for A and then for B.
#include "isa/tensor/matrix_form.h"
#include "isa/tensor/wide_sum.h"

namespace warpsim {
namespace {

using ptx::Type;

constexpr u32 kRows = 16, kColumns = 8, kDeepest = 64;
constexpr u32 kFirstOfB = 4, kFirstOfScales = 6, kScaleInputs = 3;

struct NarrowProduct {
  Type a = Type::e4m3;
  Type b = Type::e4m3;
  Type scale = Type::ue8m0;
  u8 scales : 3 = 0;           // along K
  bool is_packed : 1 = false;  // two elements to a byte
  bool has_half_sums : 1 = false;
  u8 unused : 3 = 0;

  u32 depth() const { return is_packed ? 64 : 32; }
};

// Calls `put(line, k, value)` for each element of A or B, with its scale.
template <class Put>
void for_each_factor(const Op& op, const Frame& frame, bool is_a, Put put) {
  const auto product = std::bit_cast<NarrowProduct>(op.flags);
  const Type type = is_a ? product.a : product.b;
  const u32 bits = product.is_packed ? 4 : 8, shift = product.is_packed ? 0 : shift_in_byte(bits_of(type));
  const u32 lines = is_a ? kRows : kColumns, first = is_a ? 0 : kFirstOfB,
            scales = kFirstOfScales + (is_a ? 0 : kScaleInputs);
  for (u32 line = 0; line < lines; ++line) {
    const u32 quad = line % 8 * 4;
    std::array<double, 4> by_block{1};
    for (u32 block = 0; block < product.scales; ++block) {
      const u32 byte = frame.in(op.input(scales + 1))[quad] + block, thread = frame.in(op.input(scales + 2))[quad];
      const u32 holder = quad + (is_a ? 2 * thread + line / 8 : thread) % 4;
      by_block[block] = factor_value(product.scale, frame.in(op.input(scales))[holder] >> byte % 4 * 8);
    }
    for (u32 k = 0; k < product.depth(); ++k) {
      const u32 word = k * bits / 32;
      const u32 packed = frame.in(op.input(first + word / 4 * (lines / 8) + line / 8))[quad + word % 4];
      put(line, k,
          factor_value(type, packed >> (k * bits % 32 + shift)) * by_block[k * product.scales / product.depth()]);
    }
  }
}

void multiply(const Op& op, Frame& frame, LaneMask active) {
  const auto product = std::bit_cast<NarrowProduct>(op.flags);
  std::array<double, kRows * kDeepest> a;
  std::array<double, kDeepest * kColumns> b;
  std::array<double, kRows * kColumns> sums;
  for_each_factor(op, frame, true, [&](u32 row, u32 k, double value) { a[row * product.depth() + k] = value; });
  for_each_factor(op, frame, false, [&](u32 column, u32 k, double value) { b[k * kColumns + column] = value; });
  const auto for_each_sum = [&](auto visit) {
    for (u32 i = 0; i < sums.size(); ++i) {
      const u32 half = i / 64, side = i % 2;
      product.has_half_sums ? visit(sums[i], half, i % 64 / 2, 16 * side)
                            : visit(sums[i], 2 * half + side, i % 64 / 2, 0);
    }
  };
  for_each_sum([&](double& sum, u32 index, u32 lane, u32 shift) {
    const u32 word = frame.in(op.input(op.inputs - op.results + index))[lane];
    sum = product.has_half_sums ? f16_to_float(word >> shift) : std::bit_cast<float>(word);
  });
  tile_kernels().multiply_doubles(a.data(), b.data(), sums.data(), kRows, product.depth());
  std::array<Row, 4> results{};
  for_each_sum([&](double sum, u32 index, u32 lane, u32 shift) {
    results[index][lane] |= (product.has_half_sums ? float_to_f16(sum) : sum_to_f32(sum)) << shift;
  });
  write_results(op, frame, results.data(), active);
}

}  // namespace

u32 take_scale_count(Form& form, Modifier kind) {
  form.require_one_of({Modifier::block_scale});
  const u32 in_blocks_of_32 = kind == Modifier::kind_mxf8f6f4 ? 1 : 2;
  const auto written = form.take_one_of({Modifier::scale_vec_1x, Modifier::scale_vec_2x, Modifier::scale_vec_4x});
  const auto block = written || form.mnemonic().is(Opcode::mma)
                         ? std::nullopt
                         : form.take_one_of({Modifier::block32, Modifier::block16});
  const u32 count = written ? 1U << *written : block == 1U ? 4 : in_blocks_of_32;
  const bool may_choose = kind == Modifier::kind_mxf4nvf4;
  if (may_choose && !written && !block) form.fail(".kind::mxf4nvf4 needs .scale_vec::2X or .scale_vec::4X");
  if (count != in_blocks_of_32 && !(may_choose && count == 4)) form.fail("this kind has no such number of scales");
  // A family's code names the block's size instead, which holds whatever K is.
  if (written && form.mnemonic().is(Opcode::tcgen05)) form.require_specific_target({100, 101, 103, 110}, false);
  return count;
}

bool decode_narrow_mma(Form& form) {
  const std::initializer_list<Modifier> kinds{Modifier::kind_f8f6f4, Modifier::kind_mxf8f6f4, Modifier::kind_mxf4,
                                              Modifier::kind_mxf4nvf4};
  const auto kind = form.take_one_of(kinds);
  if (!kind) return false;
  form.require_specific_target({120});
  if (form.take_one_of({Modifier::sp, Modifier::sp_ordered_metadata}))
    form.refuse("a sparse mma with a .kind is not supported");
  take_sync_aligned(form);
  const MatrixShape shape = form.take_shape();
  if (!take_is_row_major(form) || take_is_row_major(form)) form.fail("this shape exists only as .row.col");
  NarrowProduct product{.is_packed = *kind >= 2};
  const Type sums = *kind == 0 ? form.take_type({Type::f32, Type::f16}) : form.take_type({Type::f32});
  for (Type* type : {&product.a, &product.b}) {
    *type = product.is_packed ? form.take_type({Type::e2m1})
                              : form.take_type({Type::e4m3, Type::e5m2, Type::e3m2, Type::e2m3, Type::e2m1});
  }
  form.take_type({sums});
  product.has_half_sums = sums == Type::f16;
  if (shape != MatrixShape{kRows, kColumns, product.depth()}) refuse_shape(form, shape, product.a);
  if (*kind != 0) {
    product.scales = take_scale_count(form, kinds.begin()[*kind]);
    product.scale = product.scales == 4 ? form.take_type({Type::ue4m3}) : form.take_type({Type::ue8m0});
  }

  form.expect_operands(*kind == 0 ? 4 : 8);
  const u32 registers = fragment_registers(kRows * kColumns, sums);
  fragment_result(form, form.operand(0), registers, sums);
  fragment_input(form, form.operand(1), kFirstOfB, Type::b32);
  fragment_input(form, form.operand(2), kFirstOfScales - kFirstOfB, Type::b32);
  for (size_t i = 4; i < form.operand_count(); i += 2) {
    form.input(form.operand(i), Type::b32);
    for (const ptx::Operand& selector : form.elements(form.operand(i + 1), 2)) form.input(selector, Type::b16);
  }
  fragment_input(form, form.operand(3), registers, sums);
  form.decoded.op.run = multiply;
  form.decoded.op.flags = std::bit_cast<u32>(product);
  form.decoded.op_class = OpClass::tensor;
  form.decoded.detail =
      as_f16_multiply_adds(kRows * kColumns * product.depth(), product.is_packed ? Type::e2m1 : Type::e4m3);
  return true;
}

}  // namespace warpsim
