#include "sim/gpu/gpu.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/exec/stepper.h"
#include "sim/gpu/deadlock_watch.h"
#include "sim/gpu/functional_runner.h"
#include "sim/gpu/sampled_runner.h"
#include "sim/gpu/stand_in_runner.h"

namespace warpsim {
namespace {

constexpr u64 kInstructionsWorthThreads = 1000;  // in an epoch

}  // namespace

Gpu::Gpu(const SystemParts& system, u32 device) : units_(system, device) {
  for (u32 account = Ledger::kAccounts; account-- > 0;) free_accounts_.push_back(static_cast<u8>(account));
}

std::unique_ptr<LaunchRunner> Gpu::make_runner(CompiledKernel& kernel, Launch launch, Cycle start) {
  if (launch.stand_in) return std::make_unique<StandInRunner>(units_, kernel, std::move(launch), start);
  if (launch.mode == Mode::functional)
    return std::make_unique<FunctionalRunner>(units_, kernel, std::move(launch), start);
  if (is_sampled(launch.mode) && SampledRunner::can_sample(launch, kernel.code(), units_.options))
    return std::make_unique<SampledRunner>(units_, kernel, std::move(launch), start);
  return std::make_unique<TimedRunner>(units_, kernel, std::move(launch), start);
}

void Gpu::submit(CompiledKernel& kernel, Launch launch, Cycle start) {
  // Any launch older than the newest has been told already.
  if (busy()) (waiting_.empty() ? running_.back() : waiting_.back())->note_company();
  waiting_.push_back(make_runner(kernel, std::move(launch), start));
  ++units_.launches;
  units_.only_spun = false;
}

void Gpu::note_copy_to(u64 address, u64 bytes) {
  units_.memo.note_copy(address, bytes);
  units_.leave_in_l2(address, bytes);
}

Cycle Gpu::first_event() const {
  if (!units_.memory_is_idle() || ran_until_ > units_.now) return units_.now;
  if (const BlockQueue* only = units_.dispatcher.reserved_for()) return only->not_before;
  Cycle first = kNever;
  for (const auto& launch : running_) first = std::min(first, launch->not_before);
  for (size_t i = 0; i < std::min(waiting_.size(), free_accounts_.size()); ++i)
    first = std::min(first, waiting_[i]->not_before);
  return first;
}

void Gpu::resume() {
  for (Multiprocessor* sm : units_.sms.in_use()) sm->executor.begin_epoch();
}

void Gpu::admit_launches() {
  for (; !waiting_.empty() && !free_accounts_.empty(); waiting_.pop_front(), free_accounts_.pop_back()) {
    LaunchRunner& launch = *running_.emplace_back(std::move(waiting_.front()));
    by_account_[free_accounts_.back()] = &launch;
    launch.admit(free_accounts_.back());
  }
}

std::span<Multiprocessor* const> Gpu::begin_epoch() {
  const Cycle until = units_.now + units_.epoch;
  admit_launches();
  units_.dispatcher.dispatch(units_.now, until);
  if (MemorySystem* memory = units_.memory()) memory->begin_epoch(units_.now, units_.sms.inboxes());
  awake_.clear();
  untimed_blocks_ = 0;
  for (Multiprocessor* sm : units_.sms.in_use()) {
    if (sm->has_work_before(until)) awake_.push_back(sm);
    untimed_blocks_ += sm->untimed_blocks();
  }
  if (units_.options.stepper != nullptr) tell_stepper();
  return awake_;
}

void Gpu::tell_stepper() const {
  std::vector<const Block*> blocks;
  for (const Multiprocessor* sm : units_.sms.in_use()) {
    for (const auto& block : sm->executor.blocks()) blocks.push_back(block.get());
  }
  std::ranges::sort(blocks, {}, [](const Block* block) { return std::pair(block->grid->launch.id, block->index); });
  units_.options.stepper->before_round(blocks, units_.world.memory);
}

bool Gpu::is_worth_threads() const {
  if (units_.memory() != nullptr && units_.memory()->is_busy()) return true;
  return instructions_in_epoch_ >= kInstructionsWorthThreads || 2 * untimed_blocks_ >= units_.sms.size();
}

MemorySystem* Gpu::send_requests() {
  MemorySystem* memory = units_.memory();
  if (memory == nullptr) return nullptr;
  for (const Multiprocessor* sm : units_.sms.in_use()) {
    Sm* timing = sm->timing_if_made();
    if (timing == nullptr || timing->outbox().empty()) continue;
    memory->offer(sm->executor.sm(), timing->outbox());
    for (const auto& launch : running_) launch->on_requests(timing->outbox());
  }
  memory->send(units_.now);
  return memory;
}

void Gpu::end_epoch() {
  units_.world.heap.collect();
  ++units_.world.epoch;

  block_ends_.clear();
  for (Multiprocessor* sm : awake_) {
    for (const auto& [grid, granule] : sm->executor.managed_touches) grid->managed_granules.insert(granule);
    sm->executor.managed_touches.clear();
    sm->take_ended(block_ends_);
  }
  const BlockQueue* only = units_.dispatcher.reserved_for();
  epoch_took_no_time_ = only != nullptr && !only->takes_time && units_.memory_is_idle() &&
                        std::ranges::any_of(block_ends_, [](const BlockEnd& block) { return !block.time; });
  ran_until_ = epoch_took_no_time_ ? -1 : units_.now + units_.epoch;
  for (const BlockEnd& block : block_ends_) by_account_[block.grid->account]->end_block(block);

  for (Multiprocessor* sm : awake_) {
    if (!sm->fault) continue;
    const auto id_of = [](const auto& launch) { return launch->grid().launch.id; };
    (*std::ranges::find(running_, sm->fault->launch, id_of))->stop(sm->fault->fault);
    sm->fault.reset();
  }
  resume();
}

void Gpu::review_launches(bool others_may_act, std::vector<LaunchResult>& results) {
  enforce_limits();
  for (const auto& launch : running_) launch->after_epoch();
  if (MemorySystem* memory = units_.memory())
    memory->hasten_write_backs(std::ranges::any_of(running_, &LaunchRunner::hastens_write_backs));
  watch_for_deadlock(units_, running_, instructions_in_epoch_ != 0, others_may_act);
  collect_ended(results);
}

void Gpu::enforce_limits() {
  const SimOptions& options = units_.options;
  u64 instructions = 0;
  for (const auto& launch : running_) {
    if (launch->is_stopped()) continue;
    const u64 own = units_.ledger.sum(launch->grid().account, Count::instructions);
    instructions += own;
    const bool is_cut_short = options.max_instructions && own >= *options.max_instructions && launch->has_blocks_left();
    if (launch->grid().fault || is_cut_short) {
      launch->stop(std::nullopt);
    } else if (options.max_cycles && units_.now - launch->start() > *options.max_cycles &&
               launch->resident_blocks() != 0) {
      launch->stop_and_show_warps(
          FaultKind::cycle_limit,
          fmt::format("cycle limit: the launch is still running after {} cycles", *options.max_cycles),
          "if it is only slow, raise --max-cycles");
    }
  }
  instructions_in_epoch_ = instructions - std::min(instructions, instructions_);
  instructions_ = instructions;
}

void Gpu::collect_ended(std::vector<LaunchResult>& results) {
  bool any = false;
  for (auto& launch : running_) {
    std::optional<LaunchResult> result = launch->take_result();
    if (!result) continue;
    results.push_back(std::move(*result));
    free_accounts_.push_back(launch->grid().account);
    --units_.launches;
    launch.reset();
    any = true;
  }
  if (!any) return;
  std::erase(running_, nullptr);
  units_.sms.drop_unused();
}

std::optional<Progress> Gpu::progress() const {
  if (running_.empty()) return std::nullopt;
  const LaunchRunner& oldest = *running_.front();
  const Grid& grid = oldest.grid();
  return Progress{grid.program.kernel->name, oldest.ended_blocks(), grid.launch.grid.volume(), instructions_};
}

}  // namespace warpsim
