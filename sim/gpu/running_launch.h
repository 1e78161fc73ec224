#pragma once

#include <optional>

#include "sim/core/timed_warp.h"
#include "sim/gpu/dispatcher.h"
#include "sim/gpu/launch_result.h"
#include "sim/gpu/timing_memo.h"

namespace warpsim {

// A launch from its submission to its end.
struct RunningLaunch : BlockQueue {
  RunningLaunch(const Config& config, const AddressSpace& memory, Launch launch, Cycle start);

  Grid grid;
  std::optional<TimedLaunch> timed;
  std::optional<u8> account;  // none while it waits for one
  Cycle start;
  Cycle opened = 0;  // when its first block could start
  Port code_source;  // every SM wants the same first lines, from the same slice of L2
  u64 resident_blocks = 0;
  u64 ended_blocks = 0;
  u64 untimed_instructions = 0;  // of the latest untimed block to end
  bool stopped = false;          // no more blocks will start
  bool partial = false;

  std::unique_ptr<Sampler> sampler;  // null if every block is to be treated alike
  std::optional<TimingMemo::Key> memo_key;
  bool repeats = false;      // it takes an earlier launch's timing
  bool had_company = false;  // another launch was submitted while it ran

  bool is_sampled() const { return grid.launch.mode == Mode::sampled || grid.launch.mode == Mode::estimate; }
  bool has_blocks_left() const { return resident_blocks != 0 || (!stopped && next != clusters); }
};

}  // namespace warpsim
