#include "isa/ops/arithmetic.h"

namespace warpsim {
namespace {

template <auto kOnIntegers, auto kOnFloats>
void by_type(Form& form) {
  for (const std::string& modifier : form.instruction().modifiers) {
    if (const auto type = ptx::type_named(modifier)) return is_float(*type) ? kOnFloats(form) : kOnIntegers(form);
  }
  const auto& modifiers = form.instruction().modifiers;
  if (!modifiers.empty() && modifiers.back() == "f32x2") form.require_capability(100);
  form.take_type();
}

const Family kFamily{
    {"add", by_type<integers::decode_add, floats::decode_add>},
    {"sub", by_type<integers::decode_sub, floats::decode_sub>},
    {"mul", by_type<integers::decode_mul, floats::decode_mul>},
    {"mad", by_type<integers::decode_mad, floats::decode_fma>},
    {"fma", by_type<floats::decode_fma, floats::decode_fma>},
    {"div", by_type<integers::decode_div, floats::decode_div>},
    {"min", by_type<integers::decode_min, floats::decode_min>},
    {"max", by_type<integers::decode_max, floats::decode_max>},
    {"abs", by_type<integers::decode_abs, floats::decode_abs>},
    {"neg", by_type<integers::decode_neg, floats::decode_neg>},
};

}  // namespace
}  // namespace warpsim
