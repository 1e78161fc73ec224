#include "isa/lower/mnemonic.h"

#include <algorithm>
#include <array>
#include <utility>

#include "isa/simd/hot_forms.h"

namespace warpsim::ir {
namespace {

using ptx::Type;

// An opcode has that Kind only in its plain form, which the number of its inputs tells from the others.
struct Pattern {
  Opcode opcode;
  Kind on_integers;
  Kind on_floats;
  u32 operands;  // inputs as wide as the type
  u32 extra_planes = 0;
};

constexpr auto kPatterns = std::to_array<Pattern>({
    {Opcode::add, Kind::add, Kind::float_add, 2},
    {Opcode::sub, Kind::sub, Kind::float_sub, 2},
    {Opcode::mul, Kind::mul, Kind::float_mul, 2},
    {Opcode::mad, Kind::mad, Kind::other, 3},
    {Opcode::neg, Kind::neg, Kind::float_neg, 1},
    {Opcode::abs, Kind::other, Kind::float_abs, 1},
    {Opcode::min, Kind::min, Kind::other, 2},
    {Opcode::max, Kind::max, Kind::other, 2},
    {Opcode::shl, Kind::shl, Kind::other, 1, 1},
    {Opcode::shr, Kind::shr, Kind::other, 1, 1},
    {Opcode::bit_and, Kind::bit_and, Kind::other, 2},
    {Opcode::bit_or, Kind::bit_or, Kind::other, 2},
    {Opcode::bit_xor, Kind::bit_xor, Kind::other, 2},
    {Opcode::bit_not, Kind::bit_not, Kind::other, 1},
    {Opcode::selp, Kind::select, Kind::select, 2, 1},
    {Opcode::setp, Kind::compare, Kind::compare, 2},
});

Kind kind_of(const ptx::Mnemonic& name, const ptx::Function& function, const Decoded& decoded) {
  const size_t planes = ptx::planes_of(name.type), inputs = decoded.inputs.size(), results = decoded.results.size();
  const bool is_float = ptx::is_float(name.type);
  if (decoded.op.action != Action::compute || name.type == Type::u16x2 || name.type == Type::s16x2) return Kind::other;
  if (name.type == Type::f32x2 || (is_float && name.type != name.source && name.is_any({Opcode::add, Opcode::sub})))
    return Kind::other;
  if (!is_float && (name.has_any({Modifier::cc, Modifier::sat, Modifier::hi, Modifier::relu}))) {
    if (!name.is(Opcode::setp)) return Kind::other;
  }
  if (name.is_any({Opcode::mov, Opcode::cvta})) {
    const bool copies = inputs == results && decoded.inputs[0].is_predicate() == decoded.results[0].is_predicate();
    return copies ? Kind::move : Kind::other;
  }
  if (name.is(Opcode::cvt)) {
    const bool is_plain = !is_float && !ptx::is_float(name.source) && name.suffixes.size() == 2;
    const Word& result = decoded.results[0];
    const bool fills_register =
        result.kind == Word::Kind::reg && bits_of(function.registers[result.index].type) == name.bits();
    return is_plain && fills_register && inputs == ptx::planes_of(name.source) ? Kind::convert : Kind::other;
  }
  if (name.has(Modifier::wide)) {
    if (name.bits() != 32) return Kind::other;
    return name.is(Opcode::mul) ? Kind::mul_wide : Kind::mad_wide;
  }
  const auto* pattern = std::ranges::find(kPatterns, name.opcode, &Pattern::opcode);
  if (pattern == kPatterns.end() || inputs != pattern->operands * planes + pattern->extra_planes) return Kind::other;
  if (results != (name.is(Opcode::setp) ? 1 : planes)) return Kind::other;
  return is_float ? pattern->on_floats : pattern->on_integers;
}

}  // namespace

Decoded Mnemonics::decode(const ptx::Function& function, const ptx::Instruction& instruction) const {
  Decoded decoded = warpsim::decode(module_, function, instruction, target_);
  simd::use_fastest_handler(instruction.mnemonic, decoded);
  return decoded;
}

const KnownMnemonic* Mnemonics::of(const ptx::Function& function, const ptx::Instruction& instruction,
                                   const Decoded& decoded) {
  KnownMnemonic name{instruction.mnemonic};
  name.kind = kind_of(name, function, decoded);
  name.crosses_lanes = name.has(Modifier::sync) || name.is_any({Opcode::activemask, Opcode::vote, Opcode::shfl});
  return &known_.try_emplace({name.text, name.kind}, name).first->second;
}

const Mnemonics::Prototype& Mnemonics::prototype(std::string_view text, std::string_view shape) {
  if (const auto found = prototypes_.find(text); found != prototypes_.end()) return found->second;

  ptx::Instruction instruction{.mnemonic = ptx::parse_mnemonic(std::string(text))};
  ptx::Function function;
  for (const char letter : shape) {
    const Type type = letter == 'p' ? Type::pred : letter == 'h' ? Type::b16 : letter == 'w' ? Type::b32 : Type::b64;
    ptx::Operand operand{.kind = ptx::Operand::Kind::reg, .index = static_cast<u32>(function.registers.size())};
    function.registers.insert(function.registers.end(), ptx::planes_of(type), {.type = type});
    if (letter == 'a') operand = {.kind = ptx::Operand::Kind::address, .parts = {operand}};
    instruction.operands.push_back(operand);
  }
  Prototype prototype{.decoded = decode(function, instruction)};
  prototype.mnemonic = of(function, instruction, prototype.decoded);
  return prototypes_.emplace(text, std::move(prototype)).first->second;
}

}  // namespace warpsim::ir
