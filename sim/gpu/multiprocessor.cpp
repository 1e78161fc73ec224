#include "sim/gpu/multiprocessor.h"

#include <algorithm>

namespace warpsim {

Sm& Multiprocessor::timing() {
  if (!timing_) timing_ = std::make_unique<Sm>(executor.world(), executor, ledger_);
  return *timing_;
}

Block& Multiprocessor::start_block(Grid& grid, u64 index, bool timed) {
  untimed_blocks_ += timed ? 0 : 1;
  return executor.start_block(grid, index, timed);
}

bool Multiprocessor::is_quiet() const {
  const auto can_run = [](const auto& block) {
    return !block->timed && std::ranges::count(block->warps, WarpState::ready, &Warp::state) != 0;
  };
  return (!timing_ || (timing_->is_idle() && timing_->outbox().empty())) &&
         std::ranges::none_of(executor.blocks(), can_run);
}

// While one SM runs, the state of the next few is on its way into the host's cache, each a step further than the next.
void Multiprocessor::run_all(std::span<Multiprocessor* const> sms, Cycle now, Cycle until, u32 worker) {
  constexpr size_t kLastStep = Sm::kReadAheadSteps - 1;
  for (size_t i = 0; i < sms.size() + kLastStep; ++i) {
    for (u32 step = 0; step <= kLastStep; ++step) {
      Multiprocessor* const sm = i - step < sms.size() ? sms[i - step] : nullptr;
      if (sm != nullptr && sm->timing_) sm->timing_->read_ahead(step, until, sm->inbox_);
    }
    if (i >= kLastStep) sms[i - kLastStep]->run(now, until, worker);
  }
}

void Multiprocessor::run(Cycle now, Cycle until, u32 worker) {
  executor.run_on_thread(worker);
  if (untimed_blocks_ != 0) {
    for (const auto& block : executor.blocks()) {
      if (!block->has_warps && !block->timed) executor.set_up(*block);
    }
  }
  try {
    if (has_timed_work_before(until)) run_timed(now, until, worker);
    if (untimed_blocks_ == 0) return;
    for (const auto& block : executor.blocks()) {
      if (!block->timed) run_untimed(*block, now, worker);
    }
  } catch (LaunchFault& thrown) {
    fault = std::move(thrown);
  }
}

void Multiprocessor::run_timed(Cycle now, Cycle until, u32 worker) {
  timing_->advance(now, until, inbox_, worker);
  // What is left to take_ended() is done on one thread. The commit may yet need the blocks of a cluster.
  if (executor.world().options.is_followed()) return;
  std::erase_if(timing_->ended, [this](const Sm::Ended& ended) {
    if (ended.block->cluster) return false;
    freed_.emplace_back(end_of(*ended.block)).time = ended.time;
    executor.end_block(*ended.block);
    return true;
  });
}

void Multiprocessor::run_untimed(Block& block, Cycle now, u32 worker) {
  for (;; executor.start_successor(block)) {
    const u64 instructions = executor.run_round(block, now);
    block.instructions += instructions;
    ledger_.page(worker)[block.grid->account][Count::instructions] += instructions;
    if (block.live_warps != 0) return;
    if (block.successors == 0) break;
    freed_.emplace_back(end_of(block)).has_successor = true;
  }
  ended_untimed_.push_back(&block);
  executor.tear_down(block);
}

void Multiprocessor::abort_untimed(const Grid& grid) {
  for (const auto& block : executor.blocks()) {
    if (block->grid == &grid && !block->timed) ended_untimed_.push_back(block.get());
  }
}

void Multiprocessor::take_ended(std::vector<BlockEnd>& ends) {
  ends.insert(ends.end(), freed_.begin(), freed_.end());
  freed_.clear();
  for (Block* block : ended_untimed_) {
    ends.push_back(end_of(*block));
    executor.end_block(*block);
    --untimed_blocks_;
  }
  ended_untimed_.clear();
  if (!timing_) return;
  for (const Sm::Ended& ended : timing_->ended) {
    ends.emplace_back(end_of(*ended.block)).time = ended.time;
    executor.end_block(*ended.block);
  }
  timing_->ended.clear();
}

}  // namespace warpsim
