// The floating-point instructions that never round: min, max, abs, neg, copysign and testp.
#include <cmath>

#include "isa/ops/arithmetic.h"
#include "isa/ops/float_mode.h"
#include "isa/ops/lanewise.h"

namespace warpsim {
namespace {

using ptx::Type;

// A number wins over a NaN, and -0 is below +0.
template <bool kGreatest>
double choose(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == kGreatest ? b : a;
}

template <bool kGreatest>
u32 extreme(u32 a_bits, u32 b_bits, FloatMode mode) {
  return for_each_element(mode.type, [&](u32 shift) {
    const double a = read_float(mode.type, a_bits >> shift, mode.ftz);
    const double b = read_float(mode.type, b_bits >> shift, mode.ftz);
    if (mode.keeps_nan && std::isunordered(a, b)) return format_of(mode.type).nan();
    if (!mode.xorsign) return write_float(choose<kGreatest>(a, b), mode);
    const double magnitude = choose<kGreatest>(std::abs(a), std::abs(b));
    return write_float(((a_bits ^ b_bits) >> shift & format_of(mode.type).sign()) != 0 ? -magnitude : magnitude, mode);
  });
}

// Here `xorsign` stands for .abs alone.
template <bool kGreatest>
u32 extreme_of_three(u32 a, u32 b, u32 c, FloatMode mode) {
  const u32 kept = mode.xorsign ? kF32.nan() : ~0U;
  mode.xorsign = false;
  return extreme<kGreatest>(extreme<kGreatest>(a & kept, b & kept, mode), c & kept, mode);
}

template <bool kGreatest>
double extreme_f64(double a, double b) {
  return with_f64_nan(choose<kGreatest>(a, b), {b});
}

double absolute_f64(double a) { return std::abs(a); }
double negate_f64(double a) { return -a; }

// The card does these by adding zero, so a NaN comes out as it does from any arithmetic.
template <auto kChange>
u32 change_sign(u32 a, FloatMode mode) {
  return for_each_element(
      mode.type, [&](u32 shift) { return write_float(kChange(read_float(mode.type, a >> shift, mode.ftz)), mode); });
}

template <auto kChange>
double change_sign_f64(double a) {
  return with_f64_nan(kChange(a), {a});
}

// The sign is the first operand's.
template <class T>
T copy_sign(T a, T b) {
  return std::copysign(b, a);
}

struct Property {
  enum : u32 { finite, infinite, number, notanumber, normal, subnormal } which;
};

template <class T>
bool has_property(T a, Property property) {
  switch (property.which) {
    case Property::finite: return std::isfinite(a);
    case Property::infinite: return std::isinf(a);
    case Property::number: return !std::isnan(a);
    case Property::notanumber: return std::isnan(a);
    case Property::normal: return std::isnormal(a) || a == 0;
    default: return std::fpclassify(a) == FP_SUBNORMAL;
  }
}

template <bool kGreatest>
void decode_float_extreme(Form& form) {
  FloatMode mode = take_float_mode(form);
  if (mode.type == Type::f64) return define<extreme_f64<kGreatest>>(form, OpClass::fp64);
  mode.keeps_nan = form.take(Modifier::keep_nan);
  if (mode.type == Type::f32 && form.operand_count() == 4) {
    form.require_capability(100);
    mode.xorsign = form.take(Modifier::abs);
    read_operands(form, Type::f32, 4);
    return set_handler(form, lanewise<extreme_of_three<kGreatest>>, OpClass::alu, mode);
  }
  mode.xorsign = form.take(Modifier::xorsign);
  if (mode.xorsign) form.require_one_of({Modifier::abs});
  if (mode.xorsign || mode.keeps_nan || is_half(mode.type)) form.require_capability(mode.xorsign ? 86 : 80);
  read_operands(form, {mode.type, mode.type, mode.type});
  set_handler(form, lanewise<extreme<kGreatest>>, OpClass::alu, mode);
}

template <auto kChange>
void decode_sign(Form& form) {
  const FloatMode mode = take_float_mode(form);
  read_operands(form, {mode.type, mode.type});
  set_handler(form, mode.type == Type::f64 ? lanewise<change_sign_f64<kChange>> : lanewise<change_sign<kChange>>,
              arithmetic_class(mode.type), mode);
}

bool take_is_f64(Form& form) { return form.take_type({Type::f32, Type::f64}) == Type::f64; }

void decode_copysign(Form& form) {
  take_is_f64(form) ? define<copy_sign<double>>(form, OpClass::alu) : define<copy_sign<float>>(form, OpClass::alu);
}

void decode_testp(Form& form) {
  const u32 property = form.require_one_of({Modifier::finite, Modifier::infinite, Modifier::number,
                                            Modifier::notanumber, Modifier::normal, Modifier::subnormal});
  take_is_f64(form) ? define<has_property<double>>(form, OpClass::fp64, property)
                    : define<has_property<float>>(form, OpClass::alu, property);
}

const Family kFloatSignFamily{{Opcode::copysign, decode_copysign}, {Opcode::testp, decode_testp}};

}  // namespace

void floats::decode_min(Form& form) { decode_float_extreme<false>(form); }
void floats::decode_max(Form& form) { decode_float_extreme<true>(form); }
void floats::decode_abs(Form& form) { decode_sign<absolute_f64>(form); }
void floats::decode_neg(Form& form) { decode_sign<negate_f64>(form); }

}  // namespace warpsim
