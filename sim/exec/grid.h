// A launch made ready to run: its constant pool filled, and its threads numbered.
#pragma once

#include <array>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/config/config.h"
#include "sim/exec/address_space.h"
#include "sim/exec/bound_code.h"
#include "sim/exec/fault.h"
#include "sim/exec/launch.h"

namespace warpsim {

// From a place in launch order, where x is fastest.
Dim3 unflatten(u64 index, Dim3 shape);

// Only read while SMs run in parallel.
struct Grid {
  // The config and the code must outlive it.
  Grid(const Config& config, const AddressSpace& memory, const BoundCode& code, Launch launch,
       bool needs_products = true);

  // A special register's value, given the block's index; not for those of a thread, a warp or a clock.
  u64 special(ptx::Special name, u64 block = 0) const;
  Dim3 coordinates_of(u64 block) const;
  // The index of the block with that rank in the `cluster`-th cluster.
  u64 block_of(u64 cluster, u32 rank) const;

  const Config& config;
  Launch launch;
  const Program& program;
  std::span<const Op> ops;
  std::span<const OpPlan> plans;  // beside ops
  HotCode& hot_code;
  bool runs_past_barriers;  // see BoundCode
  // If not, tensor cores and cp.async only say what they would touch, and `ops` refers to `idle_ops`.
  bool needs_products;
  std::vector<Op> idle_ops;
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
  // Takes a cluster that has not started off the dispatcher's hands, and returns its first block.
  std::function<std::optional<Dim3>()> cancel_next_cluster;
  std::set<u64> managed_granules;  // the address of each host.migration_granule that it has touched
};

}  // namespace warpsim
