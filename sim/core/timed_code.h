// A program's machine instructions with one config's timing built in. As on the card, a fixed latency becomes a stall
// count worked out beforehand, and only results of variable latency go through the scoreboard.
#pragma once

#include <span>
#include <vector>

#include "isa/lower/program.h"
#include "sim/config/config.h"
#include "sim/core/register_banks.h"
#include "sim/stats/counters.h"

namespace warpsim {

struct TimedOp {
  u32 pc = 0;
  u32 slots = 0;     // where its scoreboard slots start in TimedCode::slots: those it waits for, then those it sets
  u32 work = 0;      // of a warpgroup_mma, its cycles; otherwise see OpClass
  u16 delay = 1;     // from the instruction before
  u16 interval = 1;  // its pipe is busy this long
  u16 latency = 0;
  u8 waits = 0;
  u8 sets = 0;
  OpClass op_class = OpClass::converge;
  Pipe pipe = Pipe::cbu;
  bool is_plain = true;  // issuing it takes only its pipe
  u8 fetches = 0;
  u8 issue_cycles = 1;  // its scheduler is busy this long
  BankReads bank_reads{};

  static constexpr u8 kStartsLine = 1;     // of the instruction cache
  static constexpr u8 kReadsConstant = 2;  // at `work` in the bank
};

Pipe pipe_named(std::string_view name);

struct TimedCode {
  TimedCode(const Config& config, const Program& program);

  std::span<const u16> waited_by(const TimedOp& op) const { return {slots.data() + op.slots, op.waits}; }
  std::span<const u16> set_by(const TimedOp& op) const { return {slots.data() + op.slots + op.waits, op.sets}; }

  std::vector<TimedOp> ops;  // and one more, past the end
  std::vector<u16> slots;
  u32 scoreboard_size = 0;
  u32 ops_per_line = 1;
};

}  // namespace warpsim
