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
  struct Limits {
    explicit Limits(const SmConfig& config)
        : ports(config.register_bank_ports), reads_in_window(ports * config.operand_window) {}

    s64 ports;
    s64 reads_in_window;  // of one bank, in the cycles within which an instruction's operands must be read
  };

  // Returns the cycles by which the instruction is late.
  Cycle read(BankReads reads, Cycle now, Limits limits) {
    const s64 free_from = now * limits.ports;
    for (const size_t bank : {0U, 1U}) taken_[bank] = std::max(taken_[bank], free_from) + reads[bank];
    const s64 excess = std::max(taken_[0], taken_[1]) - free_from - limits.reads_in_window;
    return excess <= 0 ? 0 : (excess + limits.ports - 1) / limits.ports;
  }

 private:
  std::array<s64, 2> taken_{};  // how far each bank's ports are booked, as cycles times ports
};

}  // namespace warpsim
