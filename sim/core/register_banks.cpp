#include "sim/core/register_banks.h"

#include <limits>
#include <span>

namespace warpsim {
namespace {

constexpr u32 kMostReads = 2 * kMostBankReads;  // three pairs
// How many more reads one bank may have had than the other. Assumed.
constexpr s32 kMostImbalance = 3;

// From 0 to 1, by a hash, as we do not know the numbers that ptxas would give registers.
double draw(u16 reg) { return (reg * 0x9e3779b1U * (reg + 0x85ebca6bU) << 11U) * 0x1p-32; }

}  // namespace

// The cache has room for each place among the operands, and ptxas swaps the first two to suit it.
bool BankAssigner::is_reused(u16 reg, u32 place) const {
  for (const MachineInstruction* before : cached_) {
    if (before == nullptr || std::ranges::count(before->writes, reg) != 0) break;
    const auto is_in = [&](u32 at) { return at < before->reads.size() && before->reads[at] == reg; };
    if (place < 2 ? is_in(0) || is_in(1) : is_in(place)) return true;
  }
  return false;
}

// Approximation: registers fall in banks at random, but ptxas mostly keeps one instruction's operands apart, and hardly
// ever puts three in one bank.
BankReads BankAssigner::draw_banks(const MachineInstruction& instruction) const {
  BankReads counts{};
  if (instruction.op_class == OpClass::tensor || instruction.op_class == OpClass::tensor_fp64) return counts;
  const std::span reads(instruction.reads);
  u32 total = 0, sum_of_registers = 0;
  for (const u32 i : Bits{instruction.general_reads}) {
    if (is_reused(reads[i], i) || std::ranges::count(reads.first(i), reads[i]) != 0 || total == kMostReads) continue;
    ++total;
    ++counts[draw(reads[i]) < 0.5 ? 0 : 1];
    sum_of_registers += reads[i];
  }
  // Some pairs are left to chance, and half of those share a bank. Anything else is spread evenly.
  if (total == 2 && draw(static_cast<u16>(sum_of_registers)) >= 1 - 2 * same_bank_share_) return counts;
  const auto fewer = static_cast<u8>(total / 2), more = static_cast<u8>(total - fewer);
  return counts[0] > counts[1] ? BankReads{more, fewer} : BankReads{fewer, more};
}

// The banks change places to spare one that the previous instruction has kept busy, as ptxas would, or one that is too
// far ahead: chance alone could put all of a short loop in it.
BankReads BankAssigner::reads_of(const MachineInstruction& instruction, bool follows_on) {
  if (!follows_on) cached_ = {};
  BankReads reads = draw_banks(instruction);
  const size_t busier = last_[1] > last_[0] ? 1 : 0;
  const bool piles_on = follows_on && last_[busier] > 1 && reads[busier] > reads[1 - busier];
  if (piles_on || std::abs(imbalance_ + reads[0] - reads[1]) > kMostImbalance) std::swap(reads[0], reads[1]);
  imbalance_ += reads[0] - reads[1];
  cached_ = {&instruction, cached_[0]};
  return last_ = reads;
}

RegisterBanks::RegisterBanks(const SmConfig& config) : ports_(config.register_bank_ports) {
  latest_[0] = std::numeric_limits<s16>::max();
  for (u32 reads = 1; reads <= kMostBankReads; ++reads) {
    earliest_[reads] = static_cast<s16>(reads <= ports_ ? ports_ : 0);
    latest_[reads] = static_cast<s16>(ports_ * config.operand_window - earliest_[reads] - reads);
  }
}

}  // namespace warpsim
