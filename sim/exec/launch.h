#pragma once

#include <memory>
#include <vector>

#include "isa/lower/program.h"
#include "sim/exec/stand_in.h"
#include "sim/options.h"

namespace warpsim {

class DeviceRuntime;
struct Task;

// A grid, as the front end hands it to the GPU.
struct Launch {
  u32 id = 0;
  u32 device = 0;
  std::shared_ptr<const Program> program;
  std::shared_ptr<const u64[]> variable_addresses;  // of Module::variables; only the global and const ones matter
  std::vector<u8> parameters;
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  bool explicit_cluster = false;
  u32 dynamic_shared_bytes = 0;
  std::optional<u32> shared_carve_out_percent;
  bool cooperative = false;
  u64 grid_workspace = 0;  // of a cooperative launch: the address that %envreg1 (high) and %envreg2 (low) hold
  Mode mode = Mode::timing;
  s32 priority = 0;  // lower goes first
  // The SMs that it may use, counted in dispatch order: a share of the GPU, as under MPS. A count of 0 means all.
  u32 first_sm = 0;
  u32 sm_count = 0;
  u32 stack_bytes = 1024;      // a thread, for calls, beyond the kernel's own frame
  u64 heap_bytes = 8U << 20U;  // for malloc in a kernel
  bool in_graph = false;
  u32 origin = 0;  // which of the program's operators asked for it, if it has named them
  std::shared_ptr<const StandIn> stand_in;
  std::shared_ptr<DeviceRuntime> runtime;  // a kernel that calls it must have one
  std::optional<u32> parent;               // the id of the launch that made this one
  std::shared_ptr<const Task> task;        // under the sanitizer, its place among the streams

  // A run on a GPU apart, whose values matter to nobody.
  struct Trial {
    bool finds_l2_dirty = false;  // so that its writes push others out from the start
    std::optional<u64> only_block;
    bool is_timed_whole = false;  // rather than sampled
  };
  std::optional<Trial> trial;
};

}  // namespace warpsim
