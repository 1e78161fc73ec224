// A scheduler's register file has two banks. An instruction whose operands cannot all be read soon after its issue
// holds the scheduler up.
#pragma once

#include <algorithm>
#include <array>

#include "isa/lower/program.h"
#include "sim/config/config.h"
#include "sim/time.h"

namespace warpsim {

using BankReads = std::array<u8, 2>;

// Takes a program's instructions in order, and says what each reads from the banks.
class BankAssigner {
 public:
  explicit BankAssigner(double same_bank_share) : same_bank_share_(same_bank_share) {}

  // `before` is the instruction that issues just ahead of it, if any; the reuse cache keeps that one's operands.
  BankReads reads_of(const MachineInstruction& instruction, const MachineInstruction* before);

 private:
  double same_bank_share_;
  s32 imbalance_ = 0;  // reads of the first bank so far, less those of the second
};

class RegisterBanks {
 public:
  RegisterBanks() = default;
  explicit RegisterBanks(const SmConfig& config)
      : ports_(config.register_bank_ports), reads_in_window_(ports_ * config.operand_window) {}

  // Returns the cycles by which the instruction is late.
  Cycle read(BankReads reads, Cycle now) {
    const s64 free_from = now * ports_;
    for (const size_t bank : {0U, 1U}) taken_[bank] = std::max(taken_[bank], free_from) + reads[bank];
    const s64 booked = std::max(taken_[0], taken_[1]) - free_from;
    if (booked <= reads_in_window_) [[likely]]
      return 0;
    return (booked - reads_in_window_ + ports_ - 1) / ports_;
  }

 private:
  s64 ports_ = 1;
  s64 reads_in_window_ = 0;     // of one bank, in the cycles within which an instruction's operands must be read
  std::array<s64, 2> taken_{};  // how far each bank's ports are booked, as cycles times ports
};

}  // namespace warpsim
