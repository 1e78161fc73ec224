// Correctly rounded arithmetic, in every format and rounding mode.
#include <cmath>

#include "isa/ops/arithmetic.h"
#include "isa/ops/float_mode.h"
#include "isa/ops/host_rounding.h"
#include "isa/ops/lanewise.h"

namespace warpsim {
namespace {

using ptx::Type;

// Formats up to f32 work in double. A product is exact there, and a quotient or a root has bits enough to be rounded
// again. A sum may not, so it is rounded to odd, which keeps the memory of what was lost.
double sum_to_odd(double a, double b, Rounding rounding) {
  const double sum = a + b;
  if (sum == 0) return rounding == Rounding::down ? -(-a - b) : sum;
  if (!std::isfinite(sum)) return sum;
  const double b_part = sum - a;
  const double lost = (a - (sum - b_part)) + (b - b_part);
  const auto bits = std::bit_cast<u64>(sum);
  if (lost == 0 || (bits & 1U) != 0) return sum;
  return std::bit_cast<double>(std::signbit(lost) == std::signbit(sum) ? bits + 1 : bits - 1);
}

// Each operation gives its value for the narrow formats, and its f64 result with the H100's choice among NaNs.
struct Add {
  static double narrow(Rounding rounding, double a, double b) { return sum_to_odd(a, b, rounding); }
  static double f64(double a, double b) { return with_f64_nan(a + b, {b, a}); }
};
struct Subtract {
  static double narrow(Rounding rounding, double a, double b) { return sum_to_odd(a, -b, rounding); }
  static double f64(double a, double b) { return with_f64_nan(a - b, {b, a}); }
};
struct Multiply {
  static double narrow(Rounding, double a, double b) { return a * b; }
  static double f64(double a, double b) { return with_f64_nan(a * b, {b, a}); }
};
struct MultiplyAdd {
  static double narrow(Rounding rounding, double a, double b, double c) { return sum_to_odd(a * b, c, rounding); }
  static double f64(double a, double b, double c) { return with_f64_nan(std::fma(a, b, c), {b, c, a}); }
};
struct Divide {
  static double narrow(Rounding, double a, double b) { return a / b; }
  static double f64(double a, double b) { return with_f64_nan(a / b, {a, b}); }
};
struct Reciprocal {
  static double narrow(Rounding, double a) { return 1 / a; }
  static double f64(double a) { return with_f64_nan(1 / a, {a}); }
};
struct SquareRoot {
  static double narrow(Rounding, double a) { return std::sqrt(a); }
  static double f64(double a) { return with_f64_nan(std::sqrt(a), {a}); }
};

template <class Operation, class... Registers>
struct Narrow {
  static u32 run(Registers... inputs, FloatMode mode) {
    return for_each_element(mode.type, [&](u32 shift) {
      return write_float(Operation::narrow(mode.rounding, read_float(mode.type, inputs >> shift, mode.ftz)...), mode);
    });
  }
};

// Of f32x2: the instruction for one float, on each plane in turn. A result may share its row with any input.
void run_on_pair(Handler single, const Op& op, Frame& frame, LaneMask active) {
  std::array<Row, 8> rows;  // the results, then the inputs
  for (u32 i = 0; i < op.inputs; ++i) rows[2 + i] = frame.in(op.input(i));
  Frame own(rows.data(), nullptr, nullptr);
  for (u32 plane = 0; plane < 2; ++plane) {
    const std::array slots{Slot::row(plane), Slot::row(2 + plane), Slot::row(4 + plane), Slot::row(6 + plane)};
    Op half = op;
    half.operands = slots.data();
    half.results = 1;
    half.inputs = op.inputs / 2;
    single(half, own, active);
    for (const u32 lane : Bits{active}) frame.out(op.result(plane))[lane] = rows[plane][lane];
  }
}

template <class Operation, class... Registers>
void run_f32x2(const Op& op, Frame& frame, LaneMask active) {
  run_on_pair(lanewise<&Narrow<Operation, Registers...>::run>, op, frame, active);
}

// All operands but the last are of the type `source`.
template <class Operation>
u32 mixed_sum(u32 a, u32 c, FloatMode mode) {
  return write_float(Operation::narrow(mode.rounding, read_float(mode.source, a, false), std::bit_cast<float>(c)),
                     mode);
}
u32 mixed_product(u32 a, u32 b, u32 c, FloatMode mode) {
  const double product = read_float(mode.source, a, false) * read_float(mode.source, b, false);
  return write_float(sum_to_odd(product, std::bit_cast<float>(c), mode.rounding), mode);
}

template <class Operation>
void run_f64(const Op& op, Frame& frame, LaneMask active) {
  run_with_rounding(std::bit_cast<FloatMode>(op.flags).rounding, lanewise<&Operation::f64>, op, frame, active);
}

template <class Operation, class... Registers>
void define_rounded(Form& form, FloatMode mode, OpClass op_class) {
  read_operands(form, mode.type, 1 + sizeof...(Registers));
  set_handler(form, mode.type == Type::f64 ? run_f64<Operation> : lanewise<&Narrow<Operation, Registers...>::run>,
              op_class, mode);
}

Rounding take_rounding(Form& form, Type type, bool required) {
  const auto take = [&](std::initializer_list<Modifier> names) {
    return static_cast<Rounding>(required ? form.require_one_of(names) : form.take_one_of(names).value_or(0));
  };
  const bool only_nearest = is_half(type) && !(required && is_bfloat(type));
  return only_nearest ? take({Modifier::rn}) : take({Modifier::rn, Modifier::rz, Modifier::rm, Modifier::rp});
}

FloatMode take_sum_mode(Form& form, bool rounding_required) {
  FloatMode mode = take_float_mode(form);
  mode.rounding = take_rounding(form, mode.type, rounding_required);
  mode.sat = mode.type != Type::f64 && !is_bfloat(mode.type) && form.take(Modifier::sat);
  return mode;
}

// The forms that came with Blackwell: of f32x2, and of halves with an f32. False if it is neither.
template <class Operation, class... Registers>
bool decode_paired_or_mixed(Form& form) {
  constexpr bool kFuses = sizeof...(Registers) == 3;
  const ptx::Mnemonic& name = form.mnemonic();
  const bool is_mixed = name.type == Type::f32 && name.source != Type::f32 && !name.is(Opcode::mul);
  if ((name.type != Type::f32x2 && !is_mixed) || name.is(Opcode::mad)) return false;
  form.require_capability(100);
  form.take_type();
  FloatMode mode{.rounding = take_rounding(form, Type::f32, kFuses)};
  if (!is_mixed) {
    mode.ftz = form.take(Modifier::ftz);
    read_operands(form, Type::f32x2, 1 + sizeof...(Registers));
    set_handler(form, run_f32x2<Operation, Registers...>, OpClass::fp32, mode);
    return true;
  }
  mode.source = form.take_type({Type::f16, Type::bf16});
  mode.sat = form.take(Modifier::sat);
  if constexpr (kFuses) {
    read_operands(form, {Type::f32, mode.source, mode.source, Type::f32});
    set_handler(form, lanewise<mixed_product>, OpClass::fp32, mode);
  } else {
    read_operands(form, {Type::f32, mode.source, Type::f32});
    set_handler(form, lanewise<mixed_sum<Operation>>, OpClass::fp32, mode);
  }
  return true;
}

template <class Operation>
void decode_binary(Form& form) {
  if (decode_paired_or_mixed<Operation, u32, u32>(form)) return;
  const FloatMode mode = take_sum_mode(form, false);
  if (is_bfloat(mode.type)) form.require_capability(90);
  define_rounded<Operation, u32, u32>(form, mode, arithmetic_class(mode.type));
}

// div, rcp and sqrt: the card refines an estimate with multiply-adds.
template <class Operation, class... Registers>
void decode_refined(Form& form) {
  FloatMode mode{.type = form.take_type({Type::f32, Type::f64})};
  mode.ftz = mode.type == Type::f32 && form.take(Modifier::ftz);
  mode.rounding = take_rounding(form, mode.type, true);
  define_rounded<Operation, Registers...>(form, mode, arithmetic_class(mode.type));
}

void decode_rcp(Form& form) {
  if (!floats::decode_approximate_rcp(form)) decode_refined<Reciprocal, u32>(form);
}

void decode_sqrt(Form& form) {
  if (!floats::decode_approximate_sqrt(form)) decode_refined<SquareRoot, u32>(form);
}

const Family kFloatArithmeticFamily{{Opcode::rcp, decode_rcp}, {Opcode::sqrt, decode_sqrt}};

}  // namespace

void floats::decode_add(Form& form) { decode_binary<Add>(form); }
void floats::decode_sub(Form& form) { decode_binary<Subtract>(form); }
void floats::decode_mul(Form& form) { decode_binary<Multiply>(form); }

void floats::decode_fma(Form& form) {
  if (decode_paired_or_mixed<MultiplyAdd, u32, u32, u32>(form)) return;
  FloatMode mode = take_sum_mode(form, true);
  mode.relu = is_half(mode.type) && !mode.sat && form.take(Modifier::relu);
  if (mode.relu) form.require_capability(80);
  define_rounded<MultiplyAdd, u32, u32, u32>(form, mode, arithmetic_class(mode.type));
}

void floats::decode_div(Form& form) {
  if (!decode_approximate_div(form)) decode_refined<Divide, u32, u32>(form);
}

}  // namespace warpsim
