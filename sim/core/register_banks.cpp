#include "sim/core/register_banks.h"

#include <span>

namespace warpsim {
namespace {

constexpr u32 kMostReads = 6;  // three pairs
// How many more reads one bank may have had than the other. Assumed.
constexpr s32 kMostImbalance = 3;

// From 0 to 1, by a hash, as we do not know the numbers that ptxas would give registers.
double draw(u16 reg) { return (reg * 0x9e3779b1U * (reg + 0x85ebca6bU) << 11U) * 0x1p-32; }

// Approximation: registers fall in banks at random, but ptxas mostly keeps one instruction's operands apart, and hardly
// ever puts three in one bank.
BankReads draw_banks(const MachineInstruction& instruction, const MachineInstruction* before, double same_bank_share) {
  BankReads counts{};
  if (instruction.op_class == OpClass::tensor || instruction.op_class == OpClass::tensor_fp64) return counts;
  const std::span reads(instruction.reads);
  u32 total = 0, sum_of_registers = 0;
  for (const u32 i : Bits{instruction.general_reads}) {
    const bool is_reused = before != nullptr && i < before->reads.size() && before->reads[i] == reads[i] &&
                           std::ranges::count(before->writes, reads[i]) == 0;
    if (is_reused || std::ranges::count(reads.first(i), reads[i]) != 0 || total == kMostReads) continue;
    ++total;
    ++counts[draw(reads[i]) < 0.5 ? 0 : 1];
    sum_of_registers += reads[i];
  }
  // Some pairs are left to chance, and half of those share a bank. Anything else is spread evenly.
  if (total == 2 && draw(static_cast<u16>(sum_of_registers)) >= 1 - 2 * same_bank_share) return counts;
  const auto fewer = static_cast<u8>(total / 2), more = static_cast<u8>(total - fewer);
  return counts[0] > counts[1] ? BankReads{more, fewer} : BankReads{fewer, more};
}

}  // namespace

// Chance alone could put all of a short loop in one bank, so the banks change places when one gets too far ahead.
BankReads BankAssigner::reads_of(const MachineInstruction& instruction, const MachineInstruction* before) {
  BankReads reads = draw_banks(instruction, before, same_bank_share_);
  if (std::abs(imbalance_ + reads[0] - reads[1]) > kMostImbalance) std::swap(reads[0], reads[1]);
  imbalance_ += reads[0] - reads[1];
  return reads;
}

}  // namespace warpsim
