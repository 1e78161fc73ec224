#include "isa/ops/arithmetic.h"

namespace warpsim {
namespace {

template <auto kOnIntegers, auto kOnFloats>
void by_type(Form& form) {
  if (!form.mnemonic().has(form.mnemonic().type)) form.fail("'" + form.mnemonic().text + "' lacks a type");
  is_float(form.mnemonic().type) ? kOnFloats(form) : kOnIntegers(form);
}

const Family kArithmeticFamily{
    {Opcode::add, by_type<integers::decode_add, floats::decode_add>},
    {Opcode::sub, by_type<integers::decode_sub, floats::decode_sub>},
    {Opcode::mul, by_type<integers::decode_mul, floats::decode_mul>},
    {Opcode::mad, by_type<integers::decode_mad, floats::decode_fma>},
    {Opcode::fma, by_type<floats::decode_fma, floats::decode_fma>},
    {Opcode::div, by_type<integers::decode_div, floats::decode_div>},
    {Opcode::min, by_type<integers::decode_min, floats::decode_min>},
    {Opcode::max, by_type<integers::decode_max, floats::decode_max>},
    {Opcode::abs, by_type<integers::decode_abs, floats::decode_abs>},
    {Opcode::neg, by_type<integers::decode_neg, floats::decode_neg>},
};

}  // namespace
}  // namespace warpsim
