#include "isa/lower/mnemonic.h"

#include <algorithm>
#include <array>
#include <utility>

namespace warpsim::ir {
namespace {

using ptx::Type;

struct Pattern {
  std::string_view opcode;
  Kind on_integers;
  Kind on_floats;
  u32 operands;  // inputs as wide as the type
  u32 extra_planes = 0;
};

constexpr auto kPatterns = std::to_array<Pattern>({
    {"add", Kind::add, Kind::float_add, 2},
    {"sub", Kind::sub, Kind::float_sub, 2},
    {"mul", Kind::mul, Kind::float_mul, 2},
    {"mad", Kind::mad, Kind::other, 3},
    {"neg", Kind::neg, Kind::float_neg, 1},
    {"abs", Kind::other, Kind::float_abs, 1},
    {"min", Kind::min, Kind::other, 2},
    {"max", Kind::max, Kind::other, 2},
    {"shl", Kind::shl, Kind::other, 1, 1},
    {"shr", Kind::shr, Kind::other, 1, 1},
    {"and", Kind::bit_and, Kind::other, 2},
    {"or", Kind::bit_or, Kind::other, 2},
    {"xor", Kind::bit_xor, Kind::other, 2},
    {"not", Kind::bit_not, Kind::other, 1},
    {"selp", Kind::select, Kind::select, 2, 1},
    {"setp", Kind::compare, Kind::compare, 2},
});

Kind kind_of(const Mnemonic& name, const ptx::Function& function, const Decoded& decoded) {
  const size_t planes = ptx::planes_of(name.type), inputs = decoded.inputs.size(), results = decoded.results.size();
  const bool is_float = ptx::is_float(name.type);
  if (decoded.op.action != Action::compute || name.type == Type::u16x2 || name.type == Type::s16x2) return Kind::other;
  if (!is_float && (name.has("cc") || name.has("sat") || name.has("hi") || name.has("relu"))) {
    if (name.opcode != "setp") return Kind::other;
  }
  if (name.opcode == "mov" || name.opcode == "cvta") {
    const bool copies = inputs == results && decoded.inputs[0].is_predicate() == decoded.results[0].is_predicate();
    return copies ? Kind::move : Kind::other;
  }
  if (name.opcode == "cvt") {
    const bool is_plain = !is_float && !ptx::is_float(name.source) && name.modifiers.size() == 2;
    const Word& result = decoded.results[0];
    const bool fills_register =
        result.kind == Word::Kind::reg && bits_of(function.registers[result.index].type) == name.bits();
    return is_plain && fills_register && inputs == ptx::planes_of(name.source) ? Kind::convert : Kind::other;
  }
  if (name.has("wide")) {
    if (name.bits() != 32) return Kind::other;
    return name.opcode == "mul" ? Kind::mul_wide : Kind::mad_wide;
  }
  const auto* pattern = std::ranges::find(kPatterns, name.opcode, &Pattern::opcode);
  if (pattern == kPatterns.end() || inputs != pattern->operands * planes + pattern->extra_planes) return Kind::other;
  if (results != (name.opcode == "setp" ? 1 : planes)) return Kind::other;
  return is_float ? pattern->on_floats : pattern->on_integers;
}

}  // namespace

bool Mnemonic::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

bool Mnemonic::has_rounding() const { return has("rn") || has("rz") || has("rm") || has("rp"); }

Mnemonics::Mnemonics(const ptx::Module& module, const Target& target)
    : source_(module),
      module_{.version = module.version, .target = module.target, .arch_specific = module.arch_specific},
      target_(target) {}

const Mnemonic* Mnemonics::of(const ptx::Function& function, const ptx::Instruction& instruction,
                              const Decoded& decoded) {
  Mnemonic name{.text = ptx::mnemonic(instruction), .opcode = instruction.opcode, .modifiers = instruction.modifiers};
  bool has_type = false;
  for (const std::string& modifier : name.modifiers) {
    const std::optional<Type> type = ptx::type_named(modifier);
    if (!type) continue;
    if (!std::exchange(has_type, true)) name.type = *type;
    name.source = *type;
  }
  name.kind = kind_of(name, function, decoded);
  name.crosses_lanes =
      name.has("sync") || name.opcode == "activemask" || name.opcode == "vote" || name.opcode == "shfl";
  return &known_.try_emplace({name.text, name.kind}, name).first->second;
}

const Mnemonics::Prototype& Mnemonics::decode(std::string_view text, std::string_view shape) {
  if (const auto found = prototypes_.find(text); found != prototypes_.end()) return found->second;

  ptx::Instruction instruction;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find('.', begin), text.size());
    (begin == 0 ? instruction.opcode : instruction.modifiers.emplace_back()) = text.substr(begin, end - begin);
    begin = end + 1;
  }
  ptx::Function function;
  for (const char letter : shape) {
    const Type type = letter == 'p' ? Type::pred : letter == 'h' ? Type::b16 : letter == 'w' ? Type::b32 : Type::b64;
    ptx::Operand operand{.kind = ptx::Operand::Kind::reg, .index = static_cast<u32>(function.registers.size())};
    function.registers.insert(function.registers.end(), ptx::planes_of(type), {.type = type});
    if (letter == 'a') operand = {.kind = ptx::Operand::Kind::address, .parts = {operand}};
    instruction.operands.push_back(operand);
  }
  Prototype prototype{.decoded = warpsim::decode(module_, function, instruction, target_)};
  prototype.mnemonic = of(function, instruction, prototype.decoded);
  return prototypes_.emplace(text, std::move(prototype)).first->second;
}

}  // namespace warpsim::ir
