#include "sim/gpu/launch_runner.h"

#include <algorithm>

#include "sim/exec/fault_message.h"
#include "sim/exec/stepper.h"
#include "sim/gpu/toggles.h"
#include "sim/sanitizer/sanitizer.h"

namespace warpsim {
namespace {

constexpr u64 kInstructionsPerTurn = 1024;  // of an SM; beside them, handing out a block costs little
constexpr u64 kMostSuccessors = 15;
constexpr u64 kFewestSampledWaves = 3;
constexpr u32 kNoLimit = ~0U;

Cycle head_start(const Config& config, const Launch& launch) {
  return launch.in_graph ? config.clocks().whole_cycles(Nanoseconds(config.host.graph_overlap_ns)) : 0;
}

// A launch that is large enough for `estimate` to pass blocks over leaves no values of use anyway.
bool needs_products(const Config& config, CompiledKernel& kernel, const Launch& launch) {
  if (launch.trial) return false;
  if (launch.mode != Mode::estimate || launch.stand_in || launch.runtime) return true;
  const u64 wave = u64{occupancy_of(config, launch).blocks} * config.layout.sm_count();
  return launch.grid.volume() < kFewestSampledWaves * wave || !kernel.steering().is_unsteered();
}

Grid make_grid(const GpuUnits& gpu, CompiledKernel& kernel, Launch launch) {
  const bool computes = gpu.options.is_followed() || needs_products(gpu.config, kernel, launch);
  return {gpu.config, gpu.world.memory, kernel.code(), std::move(launch), computes};
}

}  // namespace

LaunchRunner::LaunchRunner(GpuUnits& gpu, CompiledKernel& kernel, Launch launch, Cycle start)
    : gpu_(gpu),
      kernel_(kernel),
      grid_(make_grid(gpu, kernel, std::move(launch))),
      // The fixed cost of starting covers the part of an epoch by which the GPU may be ahead of the front end.
      start_(std::max(start, gpu.now - gpu.epoch - head_start(gpu.config, grid_.launch))) {
  const Launch& described = grid_.launch;
  occupancy = occupancy_of(gpu.config, described);
  cluster_blocks = static_cast<u32>(described.cluster.volume());
  clusters = described.grid.volume() / cluster_blocks;
  if (described.trial && described.trial->only_block) {
    next = *described.trial->only_block;
    clusters = next + 1;
  }
  first_block_at_ = not_before =
      std::max(start_ + gpu.config.clocks().whole_cycles(gpu.config.dispatch.start_ns), gpu.now);
  grid_.cancel_next_cluster = [this]() -> std::optional<Dim3> {
    if (stopped_ || next == clusters) return std::nullopt;
    if (next + 1 == clusters) gpu_.dispatcher.remove(*this);
    ended_blocks_ += cluster_blocks;
    gpu_.made_progress = true;
    return grid_.coordinates_of(grid_.block_of(next++, 0));
  };
  priority = described.priority;
  first_sm = described.first_sm;
  sm_count = described.sm_count;
  // One untimed block an SM at a time keeps the host's caches warm. Only blocks that wait for others could tell.
  if (gpu.launches == 0 && cluster_blocks == 1 && !kernel.code().polls_memory) untimed_per_sm = 1;
}

void LaunchRunner::note_company() {
  had_company_ = true;
  untimed_per_sm = kNoLimit;
}

void LaunchRunner::admit(u8 account) {
  grid_.account = account;
  gpu_.ledger.close(account);  // write-backs of its last holder may have been counted since
  populate_buffers();
  if (gpu_.sanitizer != nullptr) gpu_.sanitizer->begin_launch(grid_);
  if (is_sampled(grid_.launch.mode)) gpu_.memo.note_launch(grid_.launch);
  begin();
}

// The first store to a page of the host's would hold up every thread, so buffers that the launch is large enough to
// fill are touched beforehand, in parallel.
void LaunchRunner::populate_buffers() {
  constexpr double kLikelyBytesPerThread = 32;
  const Launch& launch = grid_.launch;
  if (gpu_.workers.count() == 1 || launch.mode == Mode::estimate || gpu_.options.max_instructions) return;
  const double threads = static_cast<double>(launch.grid.volume()) * static_cast<double>(launch.block.volume());
  for (const Region* buffer : gpu_.world.memory.pointed_into_by(launch.parameters)) {
    if (buffer->kind != RegionKind::device || static_cast<double>(buffer->bytes) > threads * kLikelyBytesPerThread)
      continue;
    gpu_.workers.for_each(buffer->bytes / kHugePage, true, [buffer](size_t page, u32 /*worker*/) {
      populate(buffer->host + page * kHugePage, kHugePage);
    });
  }
}

void LaunchRunner::start_cluster(u64 cluster, std::span<const u32> sms, Cycle time) {
  const auto members = sms.size() > 1 ? std::make_shared<Cluster>() : nullptr;
  for (u32 rank = 0; rank < sms.size(); ++rank) {
    Multiprocessor& sm = gpu_.sms.use(sms[rank]);
    Block& block = sm.start_block(grid_, grid_.block_of(cluster, rank), takes_time);
    if (members) {
      block.rank = rank;
      block.cluster = members;
      members->blocks.push_back(&block);
      members->live_warps += block.live_warps;
    }
    on_block_start(sm, block, time);
  }
  resident_blocks_ += sms.size();
  gpu_.resident_blocks += sms.size();
  gpu_.made_progress = true;
  on_cluster_start(time);
}

// Blocks are handed out on one host thread, which for short untimed ones is much of the work.
void LaunchRunner::add_successors(Block& block) {
  if (untimed_per_sm != 1 || untimed_block_instructions_ == 0 || grid_.launch.mode == Mode::estimate ||
      gpu_.options.max_instructions || gpu_.options.stepper != nullptr)
    return;
  const u64 share_of_rest = (clusters - next) / (2 * gpu_.sms.size());
  block.successors =
      static_cast<u32>(std::min({kInstructionsPerTurn / untimed_block_instructions_, share_of_rest, kMostSuccessors}));
  next += block.successors;
}

void LaunchRunner::end_block(const BlockEnd& block) {
  ++ended_blocks_;
  gpu_.made_progress = true;
  if (!block.time) untimed_block_instructions_ = block.instructions;
  const Cycle free_at = on_block_end(block);
  if (block.has_successor) return;
  gpu_.dispatcher.release(block.sm, occupancy, free_at);
  --resident_blocks_;
  --gpu_.resident_blocks;
}

void LaunchRunner::announce_start(u64 block, u32 sm, Cycle time) const {
  for (Observer* observer : gpu_.options.observers) observer->on_block_start({grid_.launch.id, block, sm, time});
}

void LaunchRunner::announce_end(const BlockEnd& block, Cycle time) const {
  for (Observer* observer : gpu_.options.observers)
    observer->on_block_end({grid_.launch.id, block.index, block.sm, time});
}

void LaunchRunner::stop(std::optional<KernelFault> fault) {
  if (!grid_.fault) grid_.fault = std::move(fault);
  if (grid_.fault && gpu_.options.stepper != nullptr) gpu_.options.stepper->on_fault(grid_.fault->what(), nullptr, 0);
  stopped_ = true;
  gpu_.dispatcher.remove(*this);
  abort_timed_blocks();
  std::vector<BlockEnd> ends;
  for (Multiprocessor* sm : gpu_.sms.in_use()) {
    sm->abort_untimed(grid_);
    sm->take_ended(ends);
  }
  for (const BlockEnd& block : ends) end_block(block);
}

void LaunchRunner::stop_and_show_warps(FaultKind kind, std::string_view cause, std::string_view hint) {
  std::vector<const Block*> blocks;
  for (const Multiprocessor* sm : gpu_.sms.in_use()) {
    for (const auto& block : sm->executor.blocks()) {
      if (block->grid == &grid_) blocks.push_back(block.get());
    }
  }
  std::ranges::sort(blocks, {}, &Block::index);
  stop(KernelFault(kind, whereabouts_message(blocks, cause, hint)));
}

std::optional<LaunchResult> LaunchRunner::take_result() {
  const std::optional<Cycle> settled = has_blocks_left() ? std::nullopt : settled_at();
  if (!settled) return std::nullopt;
  if (gpu_.sanitizer != nullptr) gpu_.sanitizer->end_launch(grid_);
  LaunchResult result{.launch = std::move(grid_.launch),
                      .occupancy = occupancy,
                      .start = start_,
                      .end = *settled + gpu_.config.clocks().whole_cycles(gpu_.config.dispatch.end_ns),
                      .partial = stopped_ && !grid_.fault,
                      .fault = std::move(grid_.fault),
                      .printed = std::move(grid_.printed),
                      .warnings = std::move(grid_.warnings),
                      .managed_granules = {grid_.managed_granules.begin(), grid_.managed_granules.end()},
                      .counters = gpu_.ledger.close(grid_.account)};
  result.warp_instructions = result.counters[Count::instructions];
  if (is_sampled(result.launch.mode)) result.sampling.emplace();
  const Cycle cycles = *settled - first_block_at_;
  complete(result, cycles);
  if (!result.was_timed()) return result;
  result.timed_code = kernel_.timed_code();
  if (!result.launch.trial)
    complete_toggles(result, gpu_.world.memory, grid_.needs_products && !result.launch.stand_in);
  if (gpu_.options.ideal.no_tail) {
    const auto mean = static_cast<Cycle>(result.counters[Count::sm_active_cycles] / gpu_.sms.size());
    result.end -= std::max<Cycle>(cycles - mean, 0);
  }
  return result;
}

}  // namespace warpsim
