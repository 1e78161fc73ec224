#include "frontend/optimize/flow.h"

#include <algorithm>

namespace warpsim {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Operand;

namespace {

bool has_result(const Instruction& instruction) {
  using enum Opcode;
  const ptx::Mnemonic& name = instruction.mnemonic;
  if (instruction.operands.empty() || instruction.operands[0].kind == Operand::Kind::address) return false;
  if (name.is(call)) return instruction.operands[0].kind == Operand::Kind::list;
  if (name.is_any({bar, barrier})) return name.has(Modifier::red);
  return !name.is_any({bra, brx, nanosleep, stackrestore});
}

}  // namespace

std::vector<u32> written_by(const Instruction& instruction) {
  std::vector<u32> registers;
  if (has_result(instruction)) for_each_register(instruction.operands[0], [&](u32 reg) { registers.push_back(reg); });
  return registers;
}

std::vector<u32> read_by(const Instruction& instruction) {
  std::vector<u32> registers;
  if (instruction.guard) registers.push_back(instruction.guard->index);
  const bool skips_first = has_result(instruction) && !instruction.mnemonic.is(Opcode::wgmma);
  for (size_t place = skips_first ? 1 : 0; place < instruction.operands.size(); ++place)
    for_each_register(instruction.operands[place], [&](u32 reg) { registers.push_back(reg); });
  return registers;
}

bool is_pure(const Instruction& instruction) {
  using enum Opcode;
  const ptx::Mnemonic& name = instruction.mnemonic;
  const auto reads_clock = [](const Operand& operand) {
    return operand.kind == Operand::Kind::special && is_clock(static_cast<ptx::Special>(operand.index));
  };
  return name.opcode >= add && name.opcode <= cvta && !name.is_any({addc, subc, madc}) && !name.has(Modifier::cc) &&
         std::ranges::none_of(instruction.operands, reads_clock);
}

bool is_plain_access(const Instruction& instruction) {
  using enum Modifier;
  return instruction.mnemonic.is_any({Opcode::ld, Opcode::st}) && instruction.operands.size() == 2 &&
         address_in(instruction) != nullptr &&
         !instruction.mnemonic.has_any({is_volatile, relaxed, acquire, release, mmio, cv, async, bulk});
}

const Operand* address_in(const Instruction& instruction) {
  const auto found = std::ranges::find(instruction.operands, Operand::Kind::address, &Operand::kind);
  return found != instruction.operands.end() ? &*found : nullptr;
}

ptx::Space space_of(const Instruction& instruction) {
  for (const ptx::Suffix& suffix : instruction.mnemonic.suffixes) {
    if (const auto* space = std::get_if<ptx::Space>(&suffix)) return *space;
  }
  return ptx::Space::generic;
}

Flow::Flow(const ptx::Definition& function)
    : function_(function), writers_(function.registers.size()), readers_(function.registers.size()) {
  std::vector<bool> starts_block(function.body.size() + 1);
  starts_block[0] = true;
  for (const Instruction& instruction : function.body) {
    for (const u32 reg : written_by(instruction)) writers_[reg].push_back(&instruction);
    for (const u32 reg : read_by(instruction)) readers_[reg].push_back(&instruction);
    if (instruction.mnemonic.is(Opcode::bra)) starts_block[target_of(instruction)] = true;
    if (instruction.mnemonic.is_any({Opcode::bra, Opcode::ret, Opcode::exit}))
      starts_block[place_of(instruction) + 1] = true;
  }
  for (u32 place = 0; place < function.body.size(); ++place) {
    if (starts_block[place]) blocks_.push_back({place, place});
    ++blocks_.back().end;
    block_at_.push_back(blocks_.size() - 1);
  }
  block_at_.push_back(blocks_.size());
}

bool Flow::is_written_between(u32 reg, const Instruction& first, const Instruction& last) const {
  const auto next = std::ranges::upper_bound(writers_[reg], &first);
  return next != writers_[reg].end() && *next < &last;
}

const Instruction* Flow::source_of(const Instruction& reader, const Operand& operand) const {
  if (!is_register(operand)) return nullptr;
  const Instructions& all = writers_[operand.index];
  const auto next = std::ranges::lower_bound(all, &reader);
  const bool is_near = next != all.begin() && block_of(**std::prev(next)) == block_of(reader);
  const Instruction* source = is_near ? *std::prev(next) : all.size() == 1 ? all[0] : nullptr;
  return source != nullptr && source != &reader && !source->guard ? source : nullptr;
}

const Instruction* Flow::source_of(const Instruction* reader, size_t place, Opcode opcode) const {
  if (reader == nullptr || place >= reader->operands.size()) return nullptr;
  const Instruction* source = source_of(*reader, reader->operands[place]);
  return source != nullptr && source->mnemonic.is(opcode) ? source : nullptr;
}

std::optional<u64> Flow::constant_of(const Instruction& reader, const Operand& operand) const {
  const Instruction* source = source_of(reader, operand);
  const bool is_moved = source != nullptr && source->mnemonic.is(Opcode::mov) && is_register(source->operands[0]);
  const Operand& value = is_moved ? source->operands[1] : operand;
  using enum Operand::Kind;
  if (value.kind != integer && value.kind != f32 && value.kind != f64) return std::nullopt;
  return static_cast<u64>(value.value);
}

}  // namespace warpsim
