#include "frontend/optimize/pointers.h"

#include <algorithm>

namespace warpsim {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Operand;

namespace {

constexpr u32 kLowBitsTracked = 8;

bool may_be_one(const FunctionFacts& facts, const PointerRoot& a, const PointerRoot& b) {
  if (a.variable != nullptr && b.variable != nullptr)
    return a == b || (a.variable->is_extern() && b.variable->is_extern());
  if (a.variable != nullptr) return facts.has_pointed_into(b.parameter, a.variable->name);
  if (b.variable != nullptr) return facts.has_pointed_into(a.parameter, b.variable->name);
  return facts.have_met(a.parameter, b.parameter);
}

}  // namespace

bool may_overlap(const FunctionFacts& facts, const PointerRoots& a, const PointerRoots& b) {
  return !a.is_certain() || !b.is_certain() || std::ranges::any_of(a.known, [&](const PointerRoot& one) {
    return std::ranges::any_of(b.known, [&](const PointerRoot& other) { return may_be_one(facts, one, other); });
  });
}

bool writes_memory(const Instruction& instruction) {
  using enum Opcode;
  const ptx::Mnemonic& name = instruction.mnemonic;
  if (name.is(wmma)) return name.has(Modifier::store);
  return address_in(instruction) != nullptr && !name.is_any({ld, ldu, ldmatrix, prefetch, prefetchu, tex, tld4, suld});
}

// A number that was loaded is an index when it is added to a known pointer, so those are found first.
Pointers::Pointers(const ptx::Module& module, const ptx::Definition& function, const FunctionFacts& facts)
    : module_(module),
      function_(function),
      facts_(facts),
      roots_(function.registers.size()),
      low_bits_(function.registers.size()) {
  find_roots(false);
  find_roots(true);
  find_low_bits();
}

const ptx::Variable* Pointers::variable_of(const Operand& operand) const {
  if (operand.kind == Operand::Kind::variable) return &function_.variables[operand.index];
  return operand.kind == Operand::Kind::module_variable ? &module_.variables[operand.index] : nullptr;
}

PointerRoots Pointers::roots_of(const Operand& operand) const {
  if (operand.kind == Operand::Kind::address) return roots_of(operand.parts[0]);
  if (const ptx::Variable* variable = variable_of(operand)) return {{{variable}}};
  return is_register(operand) ? roots_[operand.index] : PointerRoots{};
}

std::optional<u32> Pointers::pointer_loaded_by(const Instruction& instruction, u32 element) const {
  if (!instruction.mnemonic.is(Opcode::ld) || instruction.mnemonic.bits() != 64) return {};
  const std::optional<u32> offset = parameter_offset(function_, instruction.operands[1]);
  return offset && facts_.is_pointer(*offset + 8 * element) ? std::optional(*offset + 8 * element) : std::nullopt;
}

PointerRoots Pointers::roots_made_by(const Instruction& instruction, u32 element) const {
  using enum Opcode;
  const ptx::Mnemonic& name = instruction.mnemonic;
  if (const auto parameter = pointer_loaded_by(instruction, element)) return {{{nullptr, *parameter}}};
  const bool is_sum = name.is_any({add, sub, bit_and, bit_or, bit_xor});
  if (!is_sum && !name.is_any({mov, cvta, cvt, selp, mad, min, max})) return {{}, !is_pure(instruction)};
  PointerRoots roots;
  bool has_certain = false;
  for (size_t place = name.is(mad) ? 3 : 1; place < instruction.operands.size(); ++place) {
    if (name.is(selp) && place == 3) break;
    const PointerRoots part = roots_of(instruction.operands[place]);
    roots.known.insert(part.known.begin(), part.known.end());
    roots.has_others |= part.has_others || instruction.operands[place].kind == Operand::Kind::vector;
    has_certain |= part.is_certain();
  }
  if (is_sum && has_certain) roots.has_others = false;
  return roots;
}

void Pointers::find_roots(bool with_others) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Instruction& instruction : function_.body) {
      u32 element = 0;
      for (const u32 reg : written_by(instruction)) {
        PointerRoots roots = roots_made_by(instruction, element++);
        roots.known.insert(roots_[reg].known.begin(), roots_[reg].known.end());
        roots.has_others = with_others && (roots.has_others || roots_[reg].has_others);
        changed |= roots != roots_[reg];
        roots_[reg] = std::move(roots);
      }
    }
  }
}

std::optional<Pointers::LowBits> Pointers::low_bits_of(const Operand& operand) const {
  if (is_register(operand)) return low_bits_[operand.index];
  const auto value = static_cast<u64>(operand.value);
  if (const ptx::Variable* variable = variable_of(operand))
    return LowBits{static_cast<u32>(std::countr_zero(variable->alignment)), value};
  return operand.kind == Operand::Kind::integer ? LowBits{kLowBitsTracked, value} : LowBits{};
}

std::optional<Pointers::LowBits> Pointers::low_bits_made_by(const Instruction& instruction, u32 element) const {
  using enum Opcode;
  const ptx::Mnemonic& name = instruction.mnemonic;
  if (const auto parameter = pointer_loaded_by(instruction, element))
    return LowBits{static_cast<u32>(std::countr_zero(facts_.alignment(*parameter)))};
  if (!name.is_any({mov, cvta, cvt, add, sub, mul, mad, shl, bit_and, bit_or}) || is_float(name.type) ||
      is_float(name.source) || name.has_any({Modifier::hi, Modifier::sat}) || !is_register(instruction.operands[0])) {
    return LowBits{};
  }
  std::vector<LowBits> in;
  for (size_t place = 1; place < instruction.operands.size(); ++place) {
    const std::optional<LowBits> part = low_bits_of(instruction.operands[place]);
    if (!part) return std::nullopt;
    in.push_back(*part);
  }
  const auto zeros = [](const LowBits& a) { return std::min<u32>(a.bits, std::countr_zero(a.low)); };
  const auto sum = [](const LowBits& a, const LowBits& b) { return LowBits{std::min(a.bits, b.bits), a.low + b.low}; };
  const auto product = [&](const LowBits& a, const LowBits& b) {
    return LowBits{std::min(a.bits + zeros(b), b.bits + zeros(a)), a.low * b.low};
  };
  switch (name.opcode) {
    case add: return sum(in[0], in[1]);
    case sub: return sum(in[0], {in[1].bits, -in[1].low});
    case mul: return product(in[0], in[1]);
    case mad: return sum(product(in[0], in[1]), in[2]);
    case bit_and:
      return LowBits{std::max({std::min(in[0].bits, in[1].bits), zeros(in[0]), zeros(in[1])}), in[0].low & in[1].low};
    case bit_or: return LowBits{std::min(in[0].bits, in[1].bits), in[0].low | in[1].low};
    case shl: {
      if (instruction.operands[2].kind != Operand::Kind::integer) return LowBits{zeros(in[0])};
      const u32 amount = std::min<u64>(in[1].low, kLowBitsTracked);
      return LowBits{in[0].bits + amount, in[0].low << amount};
    }
    default: return in[0];
  }
}

void Pointers::find_low_bits() {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Instruction& instruction : function_.body) {
      u32 element = 0;
      for (const u32 reg : written_by(instruction)) {
        std::optional<LowBits> now = low_bits_made_by(instruction, element++);
        if (!now) continue;
        const LowBits before = low_bits_[reg].value_or(*now);
        now->bits = std::min<u32>(
            {now->bits, before.bits, kLowBitsTracked, static_cast<u32>(std::countr_zero(now->low ^ before.low))});
        now->low &= (u64{1} << now->bits) - 1;
        changed |= now != low_bits_[reg];
        low_bits_[reg] = now;
      }
    }
  }
}

bool Pointers::is_aligned(const Operand& address, u32 bytes) const {
  const LowBits base = low_bits_of(address.parts[0]).value_or(LowBits{});
  return (u64{1} << base.bits) >= bytes && (base.low + static_cast<u64>(address.value)) % bytes == 0;
}

}  // namespace warpsim
