// One SM as the epoch loop sees it: the executor that computes its values and, once it has timed a block, its timing.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/core/sm.h"

namespace warpsim {

struct BlockEnd {
  const Grid* grid = nullptr;
  u64 index = 0;
  u64 instructions = 0;
  u32 sm = 0;
  std::optional<Cycle> time;   // none if the block was not timed
  bool has_successor = false;  // the next block of the grid took its place, so nothing is freed
};

class Multiprocessor {
 public:
  // All must outlive it. Replies from memory come in `inbox`.
  Multiprocessor(World& world, u32 index, Ledger& ledger, std::vector<Reply>& inbox)
      : executor(world, index), ledger_(ledger), inbox_(inbox) {}

  // The timing model, made now if need be.
  Sm& timing();
  // Null if it has never timed a block.
  Sm* timing_if_made() const { return timing_.get(); }

  Block& start_block(Grid& grid, u64 index, bool timed);
  u32 untimed_blocks() const { return untimed_blocks_; }
  bool has_work_before(Cycle until) const { return untimed_blocks_ != 0 || has_timed_work_before(until); }
  // Whether nothing is scheduled to happen here, at any time.
  bool is_quiet() const;

  // Runs an epoch on each, in turn. No other thread may touch them meanwhile.
  static void run_all(std::span<Multiprocessor* const> sms, Cycle now, Cycle until, u32 worker);

  // Ends the grid's untimed blocks where they stand.
  void abort_untimed(const Grid& grid);
  // Frees the blocks that have ended, and adds them to `ends`.
  void take_ended(std::vector<BlockEnd>& ends);

  Executor executor;
  std::optional<LaunchFault> fault;  // met in this epoch

 private:
  bool has_timed_work_before(Cycle until) const {
    return timing_ && (timing_->has_work_before(until) || !inbox_.empty());
  }
  void run(Cycle now, Cycle until, u32 worker);
  void run_timed(Cycle now, Cycle until, u32 worker);
  void run_untimed(Block& block, Cycle now, u32 worker);
  BlockEnd end_of(const Block& block) const { return {block.grid, block.index, block.instructions, executor.sm()}; }

  Ledger& ledger_;
  std::vector<Reply>& inbox_;
  std::unique_ptr<Sm> timing_;
  u32 untimed_blocks_ = 0;
  std::vector<Block*> ended_untimed_;
  std::vector<BlockEnd> freed_;  // in this epoch, by the SM itself
};

}  // namespace warpsim
