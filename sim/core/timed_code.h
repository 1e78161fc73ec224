// A program's machine instructions with one config's timing built in. As on the card, a fixed latency becomes a stall
// count worked out beforehand, and only results of variable latency go through the scoreboard.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "isa/lower/program.h"
#include "sim/config/config.h"
#include "sim/core/register_banks.h"
#include "sim/stats/counters.h"

namespace warpsim {

// A read of the constant bank that is part of the instruction's operand fetch.
struct ConstantRead {
  u32 address = 0;
};

// For how long a warpgroup's multiply keeps one warp's tensor core.
struct TensorTime {
  u32 cycles = 0;
};

// An OpDetail, with what depends on the module and the config worked out.
using TimedDetail =
    std::variant<std::monostate, ConstantRead, TensorTime, FenceBeyondBlock, GroupCommit, GroupWait, OnTensorMemory>;

struct TimedOp {
  u32 pc = 0;
  u32 entries = 0;  // where its scoreboard entries start in TimedCode::entries: those it waits for, then those it sets
  TimedDetail detail;
  u16 delay = 1;     // its stall count: the least cycles since the instruction before
  u16 interval = 1;  // its pipe is busy this long
  u16 latency = 0;
  u8 waits = 0;  // how many entries of each kind
  u8 sets = 0;
  OpClass op_class = OpClass::converge;
  Pipe pipe = Pipe::cbu;
  bool has_fixed_latency = true;     // so issuing it takes only its pipe
  bool starts_line = false;          // of the instruction cache
  bool may_wait_longer = false;      // than its delay: for the scoreboard, or for a fetch
  bool shares_port_with_xu = false;  // so its pipe runs at half rate while that one is busy
  u8 issue_cycles = 1;               // its scheduler is busy this long
  BankReads bank_reads{};
};

// What a tensor instruction asks of its core, in multiply-adds with f32 sums.
double tensor_work_of(const OpDetail& detail, const Config& config);

// Each register that an instruction of variable latency writes has an entry in a warp's scoreboard, which says when it
// can be read.
struct TimedCode {
  TimedCode(const Config& config, const Program& program);

  std::span<const u16> waited_by(const TimedOp& op) const { return {entries.data() + op.entries, op.waits}; }
  std::span<const u16> set_by(const TimedOp& op) const { return {entries.data() + op.entries + op.waits, op.sets}; }

  std::vector<TimedOp> ops;  // and one more, past the end
  std::vector<u16> entries;
  u32 scoreboard_size = 0;
  u32 ops_per_line = 1;
};

}  // namespace warpsim
