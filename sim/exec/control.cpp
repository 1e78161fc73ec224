// Calls, returns, exits and jumps through a table. Plain branches are in the burst loop.
#include <fmt/core.h>

#include <algorithm>

#include "sim/exec/barriers.h"
#include "sim/exec/builtins.h"
#include "sim/exec/collectives.h"

namespace warpsim {
namespace {

constexpr u32 kReturnAddressBytes = 8;  // what a call costs in stack even if the callee has no variables

LaneMask lanes_equal_to_first(const Row& row, LaneMask active) {
  LaneMask same = 0;
  for (const u32 lane : Bits{active}) same |= row[lane] == row[std::countr_zero(active)] ? 1U << lane : 0;
  return same;
}

void indexed_branch(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  Paths& paths = executor.warp().paths;
  const std::vector<u32>& table = executor.grid().program.jump_tables[op.target];
  const u32 lane = std::countr_zero(active), index = frame.in(op.input(0))[lane];
  if (index >= table.size()) {
    executor.fault(FaultKind::illegal_instruction, op, lane,
                   fmt::format("index {} is past the end of a list of {} branch targets", index, table.size()));
  }
  // The other lanes stay here, and take their turn later.
  const LaneMask same = lanes_equal_to_first(frame.in(op.input(0)), active);
  if (same != active) return paths.split(same, table[index], op.reconverge);
  paths.current().pc = table[index];
}

void copy_spans(Storage& storage, LaneMask lanes, u32 to_base, std::span<const FrameSpan> to, u32 from_base,
                std::span<const FrameSpan> from) {
  for (size_t i = 0; i < std::min(to.size(), from.size()); ++i) {
    const u32 target = to_base + to[i].offset, source = from_base + from[i].offset;
    const u32 bytes = std::min(to[i].bytes, from[i].bytes);
    const u32 in_words = (target | source) % 4 == 0 ? bytes / 4 * 4 : 0;
    for (u32 at = 0; at < in_words; at += 4) {
      row_kernels().copy(storage.local[(target + at) / 4], storage.local[(source + at) / 4], lanes);
    }
    for (u32 at = in_words; at < bytes; ++at) {
      for (const u32 lane : Bits{lanes}) storage.local_byte(lane, target + at) = storage.local_byte(lane, source + at);
    }
  }
}

u32 function_at(Executor& executor, const Op& op, u32 lane) {
  const u64 address = executor.input64(op, 0, lane);
  const std::vector<LinkedFunction>& functions = executor.grid().program.functions;
  const auto found = std::find_if(functions.begin() + 1, functions.end(), [address](const LinkedFunction& function) {
    return address == address_map::kFunctionBegin + function.module_index * address_map::kFunctionStride;
  });
  if (found == functions.end()) {
    executor.fault(FaultKind::illegal_instruction, op, lane,
                   fmt::format("call through {}, which is no function's address",
                               address == 0 ? "a null pointer" : fmt::format("{:#x}", address)));
  }
  return static_cast<u32>(found - functions.begin());
}

void check_stack(Executor& executor, const Op& op, const CallFrame& frame, const LinkedFunction& callee) {
  const Grid& grid = executor.grid();
  const std::span<const CallFrame> frames = executor.warp().frames;
  u64 used = frame.local_base + callee.local_bytes - grid.program.functions[0].local_bytes;
  u32 depth = 1;
  bool recurses = false;
  for (u32 caller = frame.caller; caller != 0; caller = frames[caller].caller, ++depth) {
    recurses |= frames[caller].function == frame.function;
    // Parameters travel in registers on the card.
    const LinkedFunction& function = grid.program.functions[frames[caller].function];
    for (const auto* spans : {&function.parameters, &function.results}) {
      for (const FrameSpan& span : *spans) used -= std::min<u64>(used, 2 * span.bytes);
    }
  }
  // Without recursion the compiler knows the depth, and the driver makes room for it.
  if (!recurses || used + u64{depth} * kReturnAddressBytes <= grid.launch.stack_bytes) return;
  executor.fault(FaultKind::stack_overflow, op, std::countr_zero(frame.lanes),
                 fmt::format("stack overflow: calling {} at depth {} needs more than the {} bytes that a thread has",
                             callee.name, depth, grid.launch.stack_bytes),
                 "bound the recursion, or raise cudaLimitStackSize");
}

void call(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  Warp& warp = executor.warp();
  const Program& program = executor.grid().program;
  const CallSite& site = program.call_sites[op.target];
  const u32 pc = warp.paths.current().pc;
  const u32 function = site.callee ? *site.callee : function_at(executor, op, std::countr_zero(active));
  if (!site.callee) {
    const LaneMask same = lanes_equal_to_first(frame.in(op.input(0)), active);
    if (same != active) warp.paths.split(same, pc, pc + 1);
    active = same;
  }
  const LinkedFunction& callee = program.functions[function];
  if (callee.builtin != Builtin::none) {
    call_builtin(executor, op, callee, site, active);
    ++warp.paths.current().pc;
    return;
  }

  const u32 caller_index = warp.paths.current().frame;
  const CallFrame caller = warp.frames[caller_index];
  const LinkedFunction& running = program.functions[caller.function];
  const CallFrame entered{function,
                          caller.first_row + running.rows,
                          caller.first_predicate + running.predicates,
                          caller.local_base + running.local_bytes,
                          caller_index,
                          pc,
                          active};
  check_stack(executor, op, entered, callee);
  auto place =
      std::find_if(warp.frames.begin() + 1, warp.frames.end(), [](const CallFrame& f) { return f.lanes == 0; });
  if (place == warp.frames.end()) place = warp.frames.emplace(place);
  *place = entered;
  warp.make_room(entered, callee);
  copy_spans(*warp.storage, active, entered.local_base, callee.parameters, caller.local_base, site.arguments);

  warp.paths.open_join(pc + 1);
  warp.paths.current().frame = static_cast<u32>(place - warp.frames.begin());
  warp.paths.current().pc = callee.entry;
}

void exit(const Op& /*op*/, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  Warp& warp = executor.warp();
  ++warp.paths.current().pc;
  warp.paths.retire(active);
  if (warp.paths.alive() != 0) {
    for (CallFrame& open : warp.frames) open.lanes &= ~active;
    complete_collectives(executor);
  }
  excuse_from_barriers(executor);
}

void ret(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  Warp& warp = executor.warp();
  if (warp.paths.current().frame == 0) return exit(op, frame, active);
  const Program& program = executor.grid().program;
  CallFrame& left = warp.frames[warp.paths.current().frame];
  copy_spans(*warp.storage, active, warp.frames[left.caller].local_base,
             program.call_sites[program.ops[left.call_pc].target].results, left.local_base,
             program.functions[left.function].results);
  left.lanes &= ~active;
  warp.paths.leave_frame();
  warp.paths.current().frame = left.caller;
  warp.paths.current().pc = left.call_pc + 1;
}

void trap(const Op& op, Frame& frame, LaneMask active) {
  Executor::of(frame).fault(FaultKind::trap, op, std::countr_zero(active), "the kernel executed a trap");
}

const Binding kIndexedBranch{Action::indexed_branch, indexed_branch};
const Binding kCall{Action::call, call};
const Binding kRet{Action::ret, ret};
const Binding kExit{Action::exit, exit};
const Binding kTrap{Action::trap, trap};

}  // namespace
}  // namespace warpsim
