#include "isa/native/x86_doubles.h"
#include "isa/native/x86_forms.h"
#include "isa/ops/float_mode.h"

namespace warpsim::native {
namespace {

constexpr u32 kSign = 0x8000'0000;

// A number wins over a NaN, and -0 is below +0.
template <bool kGreatest>
Results extreme_float(In in) {
  Vector chosen = extreme_floats(in[0], in[1], kGreatest);
  chosen = select(compare_floats(in[1], in[1], kUnordered), in[0], std::move(chosen));
  return select(compare_floats(in[0], in[1], kEqual), kGreatest ? in[0] & in[1] : in[0] | in[1], std::move(chosen));
}

Vector f16_of(Vector a) { return half_of_float(canonical(std::move(a))); }

Vector bf16_of(Vector a) {
  Assembler& code = *a.code;
  Vector rounded = (a + code.splat(0x7fff) + (a >> 16 & 1)) >> 16;
  return select(compare_floats(a, a, kUnordered), code.splat(kBf16.nan()), std::move(rounded));
}

template <auto kNarrow>
Results pack_floats(In in) {
  const Vector upper = kNarrow(in[0]) << 16;
  return upper | kNarrow(in[1]);
}

// .ftz asks whether the result would be tiny with an unbounded exponent, which twice the result shows.
Vector flushed_result(Vector result, Vector doubled) {
  const Vector twice_least = result.code->splat(std::bit_cast<u32>(0x1p-125F));
  const Mask is_tiny = compare_floats(std::move(doubled) & ~kSign, twice_least, kLess);
  Vector zero = result & kSign;
  return select(is_tiny, std::move(zero), std::move(result));
}

Results multiply_ftz(In in) {
  const Vector a = flushed(in[0]), b = flushed(in[1]);
  return flushed_result(multiply_floats(a, b), multiply_floats(add_floats(a, a), b));
}

Results multiply_add_ftz(In in) {
  Vector a = flushed(in[0]), b = flushed(in[1]), c = flushed(in[2]);
  Vector doubled = multiply_add_floats(add_floats(a, a), b, add_floats(c, c));
  Vector result = multiply_add_floats(std::move(a), std::move(b), std::move(c));
  return flushed_result(std::move(result), std::move(doubled));
}

// A NaN is only made quiet.
Wide with_upper_word(const Wide& value, Vector upper) {
  Assembler& code = *upper.code;
  const Vector magnitude = (value.high & ~kSign) | extreme(value.low, code.splat(1), false, false);
  const Mask is_nan = compare_integers(magnitude, code.splat(0x7ff0'0000), kGreater, true);
  return {value.low, select(is_nan, value.high | code.splat(kF64Quiet >> 32U), std::move(upper))};
}

}  // namespace

std::vector<InlineForm> float_forms() {
  using enum InlineForm::Nans;
  using R = Results;
  // clang-format off
  return {
      {{"setp.eq.f32", 1, 2}, [](In in) -> R { return compare_floats(in[0], in[1], in.relations()); }, ignored},

      {{"add.f32", 1, 2}, [](In in) -> R { return add_floats(in[0], in[1]); }, left},
      {{"sub.f32", 1, 2}, [](In in) -> R { return subtract_floats(in[0], in[1]); }, left},
      {{"mul.f32", 1, 2}, [](In in) -> R { return multiply_floats(in[0], in[1]); }, left},
      {{"fma.rn.f32", 1, 3}, [](In in) -> R { return multiply_add_floats(in[0], in[1], in[2]); }, left},
      {{"div.rn.f32", 1, 2}, [](In in) -> R { return divide_floats(in[0], in[1]); }, left},
      {{"rcp.rn.f32", 1, 1}, [](In in) -> R { return divide_floats(in[0].code->splat(std::bit_cast<u32>(1.0F)), in[0]); }, left},
      {{"sqrt.rn.f32", 1, 1}, [](In in) -> R { return square_root(in[0]); }, left},
      {{"neg.f32", 1, 1}, [](In in) -> R { return in[0] ^ kSign; }, left},
      {{"abs.f32", 1, 1}, [](In in) -> R { return in[0] & ~kSign; }, left},
      {{"min.f32", 1, 2}, extreme_float<false>, left},
      {{"max.f32", 1, 2}, extreme_float<true>, left},

      {{"setp.eq.ftz.f32", 1, 2}, [](In in) -> R { return compare_floats(flushed(in[0]), flushed(in[1]), in.relations()); }, ignored},
      {{"add.ftz.f32", 1, 2}, [](In in) -> R { return flushed(add_floats(flushed(in[0]), flushed(in[1]))); }, left},
      {{"sub.ftz.f32", 1, 2}, [](In in) -> R { return flushed(subtract_floats(flushed(in[0]), flushed(in[1]))); }, left},
      {{"mul.ftz.f32", 1, 2}, multiply_ftz, left},
      {{"fma.rn.ftz.f32", 1, 3}, multiply_add_ftz, left},
      {{"neg.ftz.f32", 1, 1}, [](In in) -> R { return flushed(in[0]) ^ kSign; }, left},
      {{"abs.ftz.f32", 1, 1}, [](In in) -> R { return flushed(in[0]) & ~kSign; }, left},

      {{"add.f64", 2, 4}, [](In in) -> R { return add_doubles(in.wide(0), in.wide(2)); }},
      {{"sub.f64", 2, 4}, [](In in) -> R { return subtract_doubles(in.wide(0), in.wide(2)); }},
      {{"mul.f64", 2, 4}, [](In in) -> R { return multiply_doubles(in.wide(0), in.wide(2)); }},
      {{"fma.rn.f64", 2, 6}, [](In in) -> R { return multiply_add_doubles(in.wide(0), in.wide(2), in.wide(4)); }},
      {{"neg.f64", 2, 2}, [](In in) -> R { return with_upper_word(in.wide(0), in[1] ^ kSign); }},
      {{"abs.f64", 2, 2}, [](In in) -> R { return with_upper_word(in.wide(0), in[1] & ~kSign); }},
      {{"cvt.f64.f32", 2, 1}, [](In in) -> R { return double_of_float(in[0]); }},
      {{"cvt.rn.f32.f64", 1, 2}, [](In in) -> R { return float_of_double(in.wide(0)); }},

      {{"cvt.f32.f16", 1, 1}, [](In in) -> R { return canonical(float_of_half(in[0])); }},
      {{"cvt.f32.bf16", 1, 1}, [](In in) -> R { return in[0] << 16; }},
      {{"cvt.rn.f16.f32", 1, 1}, [](In in) -> R { return f16_of(in[0]); }, ignored},
      {{"cvt.rn.bf16.f32", 1, 1}, [](In in) -> R { return bf16_of(in[0]); }, ignored},
      {{"cvt.rn.f16x2.f32", 1, 2}, pack_floats<f16_of>, ignored},
      {{"cvt.rn.bf16x2.f32", 1, 2}, pack_floats<bf16_of>, ignored},
  };
  // clang-format on
}

}  // namespace warpsim::native
