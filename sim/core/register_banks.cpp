#include "sim/core/register_banks.h"

#include <span>

namespace warpsim {
namespace {

constexpr u32 kMostReads = 6;  // three pairs
constexpr s32 kMostLean = 3;

bool bank_of(u16 reg) { return (reg * 0x9e3779b1U * (reg + 0x85ebca6bU) >> 20U & 1U) != 0; }

// Approximation: registers fall in banks at random, but ptxas mostly keeps one instruction's operands apart. In its
// code for the traced workloads, a quarter of pairs share a bank, and hardly any three do.
BankReads draw_banks(const MachineInstruction& instruction, const MachineInstruction* before) {
  BankReads counts{};
  if (instruction.op_class == OpClass::tensor || instruction.op_class == OpClass::tensor_fp64) return counts;
  const std::span reads(instruction.reads);
  u32 total = 0, mixed = 0;
  for (const u32 i : Bits{instruction.general_reads}) {
    const bool is_reused = before != nullptr && i < before->reads.size() && before->reads[i] == reads[i] &&
                           std::ranges::count(before->writes, reads[i]) == 0;
    if (is_reused || std::ranges::count(reads.first(i), reads[i]) != 0 || total == kMostReads) continue;
    ++total;
    ++counts[bank_of(reads[i]) ? 1 : 0];
    mixed += reads[i];
  }
  if (total == 2 && bank_of(static_cast<u16>(mixed))) return counts;
  const auto fewer = static_cast<u8>(total / 2), more = static_cast<u8>(total - fewer);
  return counts[0] > counts[1] ? BankReads{more, fewer} : BankReads{fewer, more};
}

}  // namespace

// Chance alone could put all of a short loop in one bank.
BankReads BankAssigner::reads_of(const MachineInstruction& instruction, const MachineInstruction* before) {
  BankReads reads = draw_banks(instruction, before);
  if (std::abs(lean_ + reads[0] - reads[1]) > kMostLean) std::swap(reads[0], reads[1]);
  lean_ += reads[0] - reads[1];
  return reads;
}

}  // namespace warpsim
