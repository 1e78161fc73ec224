// A scheduler's register file has two banks. An instruction whose operands cannot all be read soon after its issue
// holds the scheduler up.
#pragma once

#include <algorithm>
#include <array>

#include "isa/lower/program.h"
#include "sim/config/config.h"
#include "sim/time.h"

namespace warpsim {

constexpr u32 kMostBankReads = 3;
using BankReads = std::array<u8, 2>;

// Takes a program's instructions in order, and says what each reads from the banks.
class BankAssigner {
 public:
  explicit BankAssigner(double same_bank_share) : same_bank_share_(same_bank_share) {}

  // It `follows_on` if no other warp is likely to issue between it and the one before. It must outlive the assigner.
  BankReads reads_of(const MachineInstruction& instruction, bool follows_on);

 private:
  bool is_reused(u16 reg, u32 place) const;
  BankReads draw_banks(const MachineInstruction& instruction) const;

  double same_bank_share_;
  std::array<const MachineInstruction*, 2> cached_{};  // those whose operands the reuse cache has, the latest first
  BankReads last_{};
  s32 imbalance_ = 0;  // reads of the first bank so far, less those of the second
};

// A bank serves its reads in order. If one cycle is enough for an instruction's, that is neither the first nor the last
// of the window. So an instruction that reads a bank twice mostly holds up the next one that needs it.
class RegisterBanks {
 public:
  RegisterBanks() = default;
  explicit RegisterBanks(const SmConfig& config);

  // Returns the cycles by which the instruction is late.
  Cycle read(BankReads reads, Cycle now) {
    const s64 excess = std::max(taken_[0] - latest_[reads[0]], taken_[1] - latest_[reads[1]]) - now * ports_;
    Cycle late = 0;
    if (excess > 0) [[unlikely]]
      late = (excess + ports_ - 1) / ports_;
    for (const size_t bank : {0U, 1U})
      taken_[bank] = std::max(taken_[bank], (now + late) * ports_ + earliest_[reads[bank]]) + reads[bank];
    return late;
  }

 private:
  s64 ports_ = 1;
  // These count reads, which are cycles times ports.
  std::array<s64, 2> taken_{};                                 // how far each bank is booked
  std::array<s16, kMostBankReads + 1> earliest_{}, latest_{};  // when so many reads may start, from the issue
};

}  // namespace warpsim
