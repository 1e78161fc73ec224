#include "sim/core/timed_code.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/core/fetch_path.h"
#include "sim/core/issue_board.h"
#include "sim/core/load_scoreboards.h"
#include "sim/time.h"

namespace warpsim {
namespace {

constexpr u32 kInstructionBytes = 16;
constexpr Cycle kWriteBack = 3;  // assumed: from when a result can be forwarded to when it is in its register
constexpr u16 kNoEntry = 0xffff;
constexpr u32 kNoSetter = ~0U;
constexpr size_t kMostEntriesListed = 255;
constexpr size_t kWordsOfWideLoad = 4;

bool has_fixed_latency(OpClass op_class) { return op_class < OpClass::transcendental; }

u16 clamp_cycles(double cycles) { return static_cast<u16>(std::clamp(std::round(cycles), 1.0, 65535.0)); }

// Where each of the module's variables would start in the constant bank, if it is const.
std::vector<u32> places_in_bank(const ptx::Module& module) {
  std::vector<u32> places;
  places.reserve(module.variables.size());
  u32 end = 0;
  for (const ptx::Variable& variable : module.variables) {
    places.push_back(end);
    if (variable.space == ptx::Space::constant) end += static_cast<u32>(variable.bytes);
  }
  return places;
}

void set_detail(TimedOp& op, const Config& config, const OpDetail& detail, std::span<const u32> bank) {
  if (const auto* place = std::get_if<ConstantPlace>(&detail))
    op.detail = ConstantRead{bank[place->variable] + place->offset};
  if (const auto* commit = std::get_if<GroupCommit>(&detail)) op.detail = *commit;
  if (const auto* wait = std::get_if<GroupWait>(&detail)) op.detail = *wait;
  if (std::holds_alternative<FenceBeyondBlock>(detail)) op.detail = FenceBeyondBlock{};
  if (op.op_class == OpClass::warpgroup_mma)
    op.detail = TensorTime{clamp_cycles(multiply_adds_of(detail) / config.sm.warpgroup_fmas_per_cycle)};
  if (std::holds_alternative<OnTensorMemory>(detail)) op.detail = OnTensorMemory{};
  if (std::holds_alternative<IndexedConstant>(detail)) op.detail = IndexedConstant{};
  if (std::holds_alternative<FloatPair>(detail)) op.interval *= 2;
}

// The part of an instruction's timing that does not depend on its neighbours.
TimedOp time_alone(const Config& config, const MachineInstruction& instruction, std::span<const u32> bank) {
  const OpClass op_class = instruction.op_class;
  const OpTiming& timing = config.timing_of(op_class);
  TimedOp op{.interval = static_cast<u16>(timing.interval),
             .latency = static_cast<u16>(timing.latency),
             .op_class = op_class,
             .pipe = pipe_named(timing.pipe),
             .has_fixed_latency = has_fixed_latency(op_class)};
  set_detail(op, config, instruction.detail, bank);
  if (op_class == OpClass::warpgroup_mma) op.pipe_stall = Stall::gmma;
  if (op.pipe == Pipe::lsu) op.pipe_stall = Stall::mio_throttle;
  if (op_class == OpClass::tensor || op_class == OpClass::tensor_fp64) {
    const double rate =
        op_class == OpClass::tensor ? config.sm.tensor_fmas_per_cycle : config.sm.tensor_fp64_fmas_per_cycle;
    const double multiplying = tensor_work_of(instruction.detail, config) / rate;
    op.interval = std::max(op.interval, clamp_cycles(multiplying));
    op.latency = clamp_cycles(op.latency + multiplying);
    op.issue_cycles = static_cast<u8>(std::min<u32>(op.interval, config.sm.tensor_issue_cycles));
  } else if (op_class == OpClass::multiply_wide) {
    op.issue_cycles = static_cast<u8>(config.sm.wide_multiply_issue_cycles);
  } else if (op_class == OpClass::memory && instruction.writes.size() >= kWordsOfWideLoad) {
    op.issue_cycles = static_cast<u8>(config.sm.wide_load_issue_cycles);
  } else if (op_class == OpClass::memory && instruction.writes.empty()) {
    op.issue_cycles = static_cast<u8>(config.sm.store_issue_cycles);
  } else if (op_class == OpClass::transcendental && config.sm.xu_shares_float_port) {
    op.issue_cycles = 2;
  }
  return op;
}

// Walks the code in order, as the compiler does when it writes stall counts. A taken branch costs more than most
// fixed latencies, so only falling through matters.
class StallCounter {
 public:
  StallCounter(const Config& config, u32 registers)
      : config_(config),
        multiplier_(pipe_named(config.timing_of(OpClass::multiply).pipe)),
        product_latency_(config.timing_of(OpClass::multiply).latency),
        writers_(registers) {}

  // Sets the instruction's pipe and stall count.
  void place(TimedOp& op, const MachineInstruction& instruction) {
    choose_pipe(op);
    Cycle& pipe_free = pipe_free_[static_cast<size_t>(op.pipe)];
    Cycle start = std::max(next_, pipe_free);
    // A float may go to either half of its pipe, so ptxas waits for both.
    if (op.pipe == Pipe::fma) start = std::max(start, pipe_free_[static_cast<size_t>(Pipe::fma_heavy)]);
    for (const u16 read : instruction.reads) {
      const Writer& writer = writers_[read];
      // A result takes longer to reach another pipe.
      const bool crosses = family_of(writer.pipe) != family_of(op.pipe);
      // An access reads its address late, so even the high half of a product is soon enough.
      const Cycle latency =
          op.op_class == OpClass::memory && writer.pipe == multiplier_ ? product_latency_ : writer.latency;
      start = std::max(start, writer.issued + latency + (crosses ? config_.sm.cross_pipe_latency : 0));
    }
    if (instruction.guard) {
      const Writer& writer = writers_[*instruction.guard];
      start = std::max(start, writer.issued + std::max<Cycle>(writer.latency, config_.sm.guard_latency));
    }
    const bool steers = op.op_class == OpClass::branch || op.op_class == OpClass::converge;
    const bool jumps = steers && std::holds_alternative<AlwaysJumps>(instruction.detail);
    // Lanes that meet may have come any way, so nothing is left in flight.
    if (jumps && op.op_class == OpClass::converge) start = std::max(start, settled_);
    op.delay = clamp_cycles(static_cast<double>(start - issued_));
    issued_ = start;
    next_ = start + (jumps ? config_.sm.taken_branch_latency : steers ? op.latency : 1);
    pipe_free = start + op.interval;
    for (const u16 write : instruction.writes)
      writers_[write] = op.has_fixed_latency ? Writer{start, op.latency, op.pipe} : Writer{};
    // The low half of a wide product comes as soon as a plain one.
    if (op.op_class == OpClass::multiply_wide && instruction.writes.size() == 2)
      writers_[instruction.writes[0]].latency = product_latency_;
    if (op.has_fixed_latency && !instruction.writes.empty())
      settled_ = std::max(settled_, start + op.latency + kWriteBack);

    for (double& load : pipe_loads_) load *= config_.ptxas.pipe_load_decay;
    pipe_loads_[static_cast<size_t>(op.pipe)] += op.interval;
  }

 private:
  struct Writer {
    Cycle issued = -kNever;
    Cycle latency = 0;
    Pipe pipe = Pipe::fma;
  };

  void choose_pipe(TimedOp& op) {
    if (op.op_class == OpClass::move && pipe_load_of(multiplier_) < pipe_load_of(op.pipe)) op.pipe = multiplier_;
    // Halves reach one a cycle by turns on two pipes. The second takes two issues, unless it overlaps the first.
    const bool takes_turns = op.op_class == OpClass::fp16 && op.interval == 1;
    if (takes_turns) {
      op.interval = 2;
      if (++halves_ % 2 != 0) {
        op.pipe = multiplier_;
      } else if (!follows_half_) {
        op.issue_cycles = 2;
      }
    }
    follows_half_ = takes_turns;
  }
  static Pipe family_of(Pipe pipe) { return pipe == Pipe::fma_heavy ? Pipe::fma : pipe; }
  double pipe_load_of(Pipe pipe) const {
    const double floats = pipe == Pipe::fma_heavy ? pipe_loads_[static_cast<size_t>(Pipe::fma)] : 0;
    return pipe_loads_[static_cast<size_t>(pipe)] + floats;
  }

  const Config& config_;
  Pipe multiplier_;
  Cycle product_latency_;
  std::vector<Writer> writers_;
  std::array<Cycle, kPipeNames.size()> pipe_free_{};
  std::array<double, kPipeNames.size()> pipe_loads_{};  // the cycles that recent instructions took in each pipe
  Cycle issued_ = -1;                                   // the previous instruction
  Cycle next_ = 0;                                      // the soonest that it lets this one go
  u32 halves_ = 0;
  bool follows_half_ = false;
  Cycle settled_ = 0;  // when all results so far are in their registers
};

void copy_first(std::span<const u16> from, std::span<u16> to) {
  std::ranges::copy(from.first(std::min(from.size(), to.size())), to.begin());
}

// The machine instructions that a warp can reach other than from the one before.
std::vector<bool> find_targets(const Program& program) {
  std::vector<bool> is_target(program.machine.size() + 1);
  const auto mark = [&](u32 op) { is_target[program.ops[op].machine] = true; };
  for (u32 pc = 0; pc + 1 < program.ops.size(); ++pc) {
    if (program.ops[pc].action == Action::branch) mark(program.ops[pc].target);
    if (program.ops[pc].action == Action::call) mark(pc + 1);
  }
  for (const std::vector<u32>& table : program.jump_tables) std::ranges::for_each(table, mark);
  for (const LinkedFunction& function : program.functions) mark(function.entry);
  return is_target;
}

}  // namespace

double tensor_work_of(const OpDetail& detail, const Config& config) {
  const auto* product = std::get_if<MultiplyAdds>(&detail);
  if (product == nullptr) return 0;
  return product->count / (product->has_narrow_sums ? config.sm.tensor_narrow_sum_speedup : 1);
}

TimedCode::TimedCode(const Config& config, const Program& program) {
  const auto ops_per_line = static_cast<u32>(config.instruction_cache.line.count / kInstructionBytes);
  std::vector<u16> entry_of(program.machine_registers, kNoEntry);
  for (const MachineInstruction& instruction : program.machine) {
    for (const u16 write : instruction.writes) {
      if (!has_fixed_latency(instruction.op_class) && entry_of[write] == kNoEntry)
        entry_of[write] = static_cast<u16>(scoreboard_size++);
    }
  }

  const std::vector<bool> is_target = find_targets(program);
  const std::vector<u32> bank = places_in_bank(*program.module);
  const auto awaited = loads_awaited_together(program.machine, is_target, config.ptxas.load_scoreboards);
  // Within a stretch of straight code, only the first use of any of an instruction's results has to wait for them.
  std::vector<u32> setter_of(scoreboard_size, kNoSetter);
  std::vector<u32> awaited_in(scoreboard_size);  // the stretch in which each entry was last waited for
  u32 stretch = 1, stretch_start = 0;
  BankAssigner banks(config.ptxas.same_bank_share);
  StallCounter stalls(config, program.machine_registers);
  for (const MachineInstruction& instruction : program.machine) {
    TimedOp op = time_alone(config, instruction, bank);
    op.pc = static_cast<u32>(ops.size());
    op.entries = static_cast<u32>(entries.size());
    op.line = op.pc / ops_per_line;
    op.fetch_set = op.line % FetchPath::instruction_sets(config);
    op.starts_line = op.pc % ops_per_line == 0;
    stalls.place(op, instruction);
    const bool follows_on = !is_target[op.pc] && op.delay <= op.interval + 1;
    const BankReads reads = banks.reads_of(instruction, follows_on);
    if (op.has_fixed_latency) op.bank_reads = reads;

    if (is_target[op.pc]) {
      ++stretch;
      stretch_start = op.pc;
    }
    const auto wait_for = [&](u16 reg) {
      const u16 entry = entry_of[reg];
      if (entry == kNoEntry || op.waits == kMostEntriesListed || std::exchange(awaited_in[entry], stretch) == stretch)
        return;
      entries.push_back(entry);
      ++op.waits;
      if (setter_of[entry] < stretch_start || setter_of[entry] == kNoSetter) return;
      for (const u16 other : set_by(ops[setter_of[entry]])) {
        if (setter_of[other] == setter_of[entry]) awaited_in[other] = stretch;
      }
    };
    std::ranges::for_each(instruction.reads, wait_for);
    std::ranges::for_each(instruction.writes, wait_for);
    if (instruction.guard) wait_for(*instruction.guard);
    std::ranges::for_each(awaited[op.pc], wait_for);
    for (const u16 write : instruction.writes) {
      if (op.has_fixed_latency || op.sets == kMostEntriesListed) break;
      entries.push_back(entry_of[write]);
      awaited_in[entry_of[write]] = 0;
      setter_of[entry_of[write]] = op.pc;
      ++op.sets;
    }
    copy_first(waited_by(op), op.first_waits);
    copy_first(set_by(op), op.first_sets);
    const bool waits_for_more = std::holds_alternative<ConstantRead>(op.detail) || op.waits > op.first_waits.size();
    op.wait_limit_once_fetched = waits_for_more ? 0 : IssueBoard::kNearCycles;
    op.usual_wait_limit = op.starts_line ? 0 : op.wait_limit_once_fetched;
    op.is_simple = op.has_fixed_latency && op.interval < IssueBoard::kNearCycles;
    ops.push_back(op);
  }
  ops.push_back({.pc = static_cast<u32>(ops.size())});
}

}  // namespace warpsim
