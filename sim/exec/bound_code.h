// A program's operations, each bound to its handler, with the plan that the burst loop follows through them.
#pragma once

#include <array>
#include <vector>

#include "isa/lower/program.h"
#include "sim/exec/hot_code.h"

namespace warpsim {

constexpr u32 kBarriersInBlock = 16;

// How the burst loop treats an op.
enum class Flow : u8 {
  plain,       // runs in a straight line with its neighbours
  collective,  // plain while the warp is converged
  on_time,     // plain, but other warps can tell when it ran
  branch,
  control,   // its handler moves the path on
  blocking,  // both on_time and control
};

struct OpPlan {
  Flow flow = Flow::plain;
  bool recorded = false;            // the timing model expects a record of its accesses
  bool aligned = false;             // a collective of the whole warp, with no member mask
  bool counts_values = false;       // a collective whose time depends on how many values the lanes hold
  bool polls = false;               // a loop around it may be waiting for another thread
  bool after_own_atomics = false;   // asynchronous copies do not see atomics that are still in the log
  bool keeps_time = false;          // in a timed launch it runs in its own cycle, and so starts a burst
  bool lets_others_run = false;     // on_time, and the block's other warps are to have had their turns first
  bool is_join = false;             // lanes that have parted may meet here
  std::optional<u8> block_barrier;  // of a bar.sync of all the block's threads, with no guard
  // The first op from here that is not plain, or that lanes may meet at; the second is for a converged warp.
  std::array<u32, 2> run_end{};

  bool is_straight_if_converged(bool is_checked) const {
    return flow == Flow::collective && !counts_values && (aligned || !is_checked);
  }
};

struct BoundCode {
  // Throws InputError if an instruction has no handler. The program must outlive it.
  explicit BoundCode(const Program& program, bool is_checked = false);

  bool is_checked;  // by the sanitizer, so no access, barrier or collective may take a short cut past its handler
  std::vector<Op> ops;
  std::vector<OpPlan> plans;      // beside ops
  bool reads_clock = false;       // so a block that is not timed would compute something else
  bool polls_memory = false;      // so a block may wait for another, or for the host
  bool cancels_clusters = false;  // so its first blocks do the work of all
  // Its only barriers are plain ones of the whole block. Timed warps are then computed through them ahead of the clock,
  // and the timing model counts their arrivals for itself.
  bool runs_past_barriers = false;
  mutable HotCode hot;
};

// A file of sim/exec supplies the handlers of an Action with one of these at namespace scope.
struct Binding {
  Binding(Action action, Handler (*choose)(const Op& op));
  Binding(Action action, Handler handler);
};

}  // namespace warpsim
