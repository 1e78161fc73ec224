#include "sim/sanitizer/named_arrays.h"

#include <set>

namespace warpsim {
namespace {

using ptx::Opcode;
using ptx::Operand;

constexpr u32 kMostSweeps = 16;

// What a register's value is made from, wherever in the function it is set.
struct Ancestry {
  enum class Kind : u8 { no_array, one_array, unclear };
  Kind kind = Kind::no_array;
  const PlacedVariable* variable = nullptr;
  std::optional<u32> part;  // nvcc puts all of a function's local arrays in one variable; this is where one starts
  bool operator==(const Ancestry&) const = default;
};

constexpr Ancestry kUnclear{Ancestry::Kind::unclear};

Ancestry either(const Ancestry& a, const Ancestry& b) {
  if (a.kind == Ancestry::Kind::no_array) return b;
  return b.kind == Ancestry::Kind::no_array || a == b ? a : kUnclear;
}

class ArrayFinder {
 public:
  ArrayFinder(const Program& program, u32 function)
      : program_(program),
        function_(function),
        definition_(program.module->definition(program.functions[function].module_index)),
        registers_(definition_.registers.size()) {}

  void add_to(std::map<PlaceInText, NamedArray>& arrays) {
    for (u32 sweep = 0; this->sweep(); ++sweep) {
      if (sweep == kMostSweeps) return;
    }
    for (const ptx::Instruction& instruction : definition_.body) {
      const auto address = std::ranges::find(instruction.operands, Operand::Kind::address, &Operand::kind);
      if (address == instruction.operands.end() || address->parts.size() != 1) continue;
      if (const Ancestry from = ancestry_of(address->parts[0]); from.kind == Ancestry::Kind::one_array)
        arrays[{instruction.where.line, instruction.where.column}] = bounds_of(from);
    }
  }

 private:
  Ancestry ancestry_of(const Operand& operand) const {
    if (operand.kind == Operand::Kind::reg) return registers_[operand.index];
    const ptx::Variable* named = operand.kind == Operand::Kind::variable ? &definition_.variables[operand.index]
                                 : operand.kind == Operand::Kind::module_variable
                                     ? &program_.module->variables[operand.index]
                                     : nullptr;
    if (named == nullptr) return {};
    const auto placed = std::ranges::find(program_.variables, named, &PlacedVariable::variable);
    const bool is_array =
        named->space == ptx::Space::shared ||
        (named->space == ptx::Space::local && placed != program_.variables.end() && placed->function == function_);
    return is_array ? Ancestry{Ancestry::Kind::one_array, &*placed} : kUnclear;
  }

  bool starts_part(const ptx::Instruction& instruction) const {
    const std::vector<Operand>& operands = instruction.operands;
    return instruction.mnemonic.is(Opcode::add) && operands[1].kind == Operand::Kind::reg &&
           operands[2].kind == Operand::Kind::integer &&
           definition_.registers[operands[1].index].name.starts_with("%SP");
  }

  Ancestry result_of(const ptx::Instruction& instruction) {
    const ptx::Mnemonic& name = instruction.mnemonic;
    const std::span inputs = std::span(instruction.operands).subspan(1);
    if (name.is_any({Opcode::ld, Opcode::atom})) return {};
    const bool chooses = name.is_any({Opcode::mov, Opcode::selp, Opcode::cvt, Opcode::cvta});
    Ancestry result;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Ancestry input = ancestry_of(inputs[i]);
      if (input.kind == Ancestry::Kind::no_array) continue;
      const bool adds = name.is_any({Opcode::add, Opcode::bit_or}) || (name.is(Opcode::sub) && i == 0) ||
                        (name.is(Opcode::mad) && i == 2);
      result = chooses || (adds && result.kind == Ancestry::Kind::no_array) ? either(result, input) : kUnclear;
    }
    if (result.kind == Ancestry::Kind::one_array && starts_part(instruction))
      part_starts_.insert(result.part.emplace(static_cast<u32>(inputs[1].value)));
    return result;
  }

  // Returns whether anything has changed.
  bool sweep() {
    bool has_changed = false;
    for (const ptx::Instruction& instruction : definition_.body) {
      if (instruction.operands.size() < 2 || instruction.operands[0].kind != Operand::Kind::reg) continue;
      Ancestry& own = registers_[instruction.operands[0].index];
      Ancestry result = result_of(instruction);
      // A register that holds an array's address on one path and some other on another is of no one array.
      const bool is_choice = instruction.mnemonic.is(Opcode::selp) &&
                             ancestry_of(instruction.operands[1]) != ancestry_of(instruction.operands[2]);
      if (is_choice || (result.kind == Ancestry::Kind::no_array && own.kind == Ancestry::Kind::one_array))
        result = kUnclear;
      result = either(own, result);
      has_changed |= std::exchange(own, result) != result;
    }
    return has_changed;
  }

  NamedArray bounds_of(const Ancestry& from) const {
    const u32 start = from.variable->address, bytes = static_cast<u32>(from.variable->variable->bytes);
    if (bytes == 0 || from.variable->variable->is_extern()) return {from.variable, start, ~0U};
    if (!from.part) return {from.variable, start, start + bytes};
    const auto next = part_starts_.upper_bound(*from.part);
    return {from.variable, start + *from.part, start + (next != part_starts_.end() ? *next : bytes)};
  }

  const Program& program_;
  u32 function_;
  const ptx::Definition& definition_;
  std::vector<Ancestry> registers_;
  std::set<u32> part_starts_;
};

}  // namespace

std::map<PlaceInText, NamedArray> find_named_arrays(const Program& program) {
  std::map<PlaceInText, NamedArray> arrays;
  for (u32 function = 0; function < program.functions.size(); ++function) ArrayFinder(program, function).add_to(arrays);
  return arrays;
}

}  // namespace warpsim
