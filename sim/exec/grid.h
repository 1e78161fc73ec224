// A launch made ready to run: its operations bound to handlers, and its constant pool filled.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "sim/config/config.h"
#include "sim/exec/address_space.h"
#include "sim/exec/fault.h"
#include "sim/exec/launch.h"

namespace warpsim {

// How the burst loop treats an op.
enum class Flow : u8 {
  plain,       // runs in a straight line with its neighbours
  collective,  // plain while the warp is converged
  on_time,     // plain, but other warps can tell when it ran, so in a timed launch it starts a burst
  branch,
  control,   // its handler moves the path on
  blocking,  // both on_time and control
};

struct Step {
  Flow flow = Flow::plain;
  bool recorded = false;           // the timing model expects a record of its accesses
  bool aligned = false;            // a collective of the whole warp, with no member mask
  bool counts_values = false;      // a collective whose time depends on how many values the lanes hold
  bool polls = false;              // a loop around it may be waiting for another thread
  bool after_own_atomics = false;  // asynchronous copies do not see atomics that are still in the log
  // The first op from here that is not plain, or that lanes may meet at; the second is for a converged warp.
  std::array<u32, 2> run_end{};
};

// Only read while SMs run in parallel.
struct Grid {
  Grid(const Config& config, const AddressSpace& memory, Launch launch);

  // A special register's value, given the block's index; not for those of a thread, a warp or a clock.
  u64 special(ptx::Special name, u64 block = 0) const;
  Dim3 coordinates_of(u64 block) const;
  // The index of the block with that rank in the `cluster`-th cluster.
  u64 block_of(u64 cluster, u32 rank) const;

  const Config& config;
  Launch launch;
  const Program& program;
  std::vector<Op> ops;
  std::vector<Step> steps;  // beside ops
  std::vector<Row> constants;
  std::vector<std::array<Row, 3>> thread_ids;  // for each warp of a block
  u8 account = 0;                              // its place in the Ledger
  u32 threads = 0;                             // a block
  u32 warps = 0;
  u32 shared_end = 0;   // the first shared address past the block's memory
  u32 local_words = 0;  // the room that a thread has in the physical layout, spills included

  // Written only at commits.
  std::string printed;
  std::vector<std::string> warnings;
  std::set<u32> warned_origins;
  std::optional<KernelFault> fault;
};

// A file of sim/exec supplies the handlers of an Action with one of these at namespace scope.
struct Binding {
  Binding(Action action, Handler (*choose)(const Op& op));
  Binding(Action action, Handler handler);
};

}  // namespace warpsim
