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
using TimedDetail = std::variant<std::monostate, ConstantRead, TensorTime, FenceBeyondBlock, GroupCommit, GroupWait,
                                 OnTensorMemory, IndexedConstant>;

// Scoreboard entries that no register has, which pad the lists in a TimedOp.
constexpr u16 kEntryNeverSet = 0, kEntryNeverRead = 1;

struct alignas(64) TimedOp {
  u32 pc = 0;
  u32 line = 0;       // of the instruction cache
  u32 fetch_set = 0;  // in which that line would lie
  u32 entries = 0;  // where its scoreboard entries start in TimedCode::entries: those it waits for, then those it sets
  // The first of each again. Few instructions have more, and a loop of fixed length costs the host no wrong guess.
  std::array<u16, 2> first_waits{kEntryNeverSet, kEntryNeverSet};
  std::array<u16, 4> first_sets{kEntryNeverRead, kEntryNeverRead, kEntryNeverRead, kEntryNeverRead};
  TimedDetail detail;
  u16 delay = 1;     // its stall count: the least cycles since the instruction before
  u16 interval = 1;  // its pipe is busy this long
  u16 latency = 0;
  // A wait this long needs a closer look. It is 0 if the instruction may wait for a fetch, or for more than
  // `first_waits`.
  u16 usual_wait_limit = 0;
  u16 wait_limit_once_fetched = 0;  // the same, if its line of instructions is there
  u8 waits = 0;                     // how many entries of each kind
  u8 sets = 0;
  OpClass op_class = OpClass::converge;
  Pipe pipe = Pipe::cbu;
  Stall pipe_stall = Stall::math_pipe_throttle;  // what waiting for that counts as, unless it leaves the SM
  bool has_fixed_latency = true;                 // so issuing it takes only its pipe
  bool starts_line = false;
  bool is_simple = false;  // of fixed latency, and with an interval under IssueBoard::kNearCycles
  u8 issue_cycles = 1;     // its scheduler is busy this long
  BankReads bank_reads{};
};

static_assert(sizeof(TimedOp) == 64);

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
  u32 scoreboard_size = kEntryNeverRead + 1;
};

}  // namespace warpsim
