#include "sim/gpu/deadlock_watch.h"

#include <algorithm>
#include <utility>

#include "sim/exec/spin_watch.h"

namespace warpsim {
namespace {

constexpr u64 kEpochsPerTimeOut = 64;   // of a suspended try_wait
constexpr u64 kEpochsPerPeriod = 1024;  // of the spin watch

bool nothing_is_scheduled(const GpuUnits& gpu) {
  return !gpu.dispatcher.has_work(gpu.now) && gpu.memory_is_idle() &&
         std::ranges::all_of(gpu.sms.in_use(), &Multiprocessor::is_quiet);
}

bool all_warps_are_stuck(const GpuUnits& gpu) {
  for (const Multiprocessor* sm : gpu.sms.in_use()) {
    if (const Sm* timing = sm->timing_if_made(); timing != nullptr && timing->is_catching_up()) return false;
    for (const auto& block : sm->executor.blocks()) {
      if (!std::ranges::all_of(block->warps, [&](const Warp& warp) { return is_stuck(warp, gpu.world.period); }))
        return false;
    }
  }
  return true;
}

// Ends a period of the spin watch.
bool only_spun_in_period(GpuUnits& gpu, bool others_may_act) {
  bool polled_host = false;
  for (Multiprocessor* sm : gpu.sms.in_use()) polled_host |= std::exchange(sm->executor.polled_host_memory, false);
  gpu.only_spun = !std::exchange(gpu.made_progress, false) && !polled_host && !gpu.dispatcher.has_work(gpu.now) &&
                  all_warps_are_stuck(gpu);
  ++gpu.world.period;
  return gpu.only_spun && !others_may_act;
}

}  // namespace

void watch_for_deadlock(GpuUnits& gpu, std::span<const std::unique_ptr<LaunchRunner>> launches, bool issued,
                        bool others_may_act) {
  bool stuck = !issued && nothing_is_scheduled(gpu);
  if (stuck || gpu.world.epoch % kEpochsPerTimeOut == 0) {
    for (Multiprocessor* sm : gpu.sms.in_use()) stuck &= !sm->executor.time_out_waits();
  }
  if (gpu.world.epoch % kEpochsPerPeriod == 0) stuck |= only_spun_in_period(gpu, others_may_act);
  if (!stuck || std::ranges::any_of(launches, &LaunchRunner::withholds_blocks)) return;

  for (const auto& launch : launches) {
    if (launch->is_stopped()) continue;
    if (launch->resident_blocks() != 0) {
      const bool on_stack = gpu.config.sm.divergence == "stack";
      return launch->stop_and_show_warps(
          FaultKind::deadlock, "deadlock: no warp can ever go on",
          on_stack ? "this GPU runs one side of a branch to its end, so lanes of a warp cannot wait for each other"
                   : "");
    }
    if (gpu.launches == 1 && launch->has_blocks_left()) {
      launch->stop(KernelFault(FaultKind::deadlock,
                               "error: deadlock: no GPC among this launch's SMs can hold one of its clusters"));
    }
  }
}

}  // namespace warpsim
