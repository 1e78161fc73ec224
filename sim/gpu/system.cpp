#include "sim/gpu/system.h"

#include <algorithm>
#include <mutex>

#include "sim/gpu/gpu.h"
#include "sim/memory/fabric.h"
#include "sim/sanitizer/sanitizer.h"

namespace warpsim {
namespace {

constexpr size_t kStoresWorthOverlap = 64;  // lines

}  // namespace

System::System(Config config, SimOptions options, u32 devices)
    : config_(std::move(config)),
      options_(std::move(options)),
      memory_(config_.dram.size.count, options_.sanitize, devices),
      epoch_(epoch_length(config_)),
      sanitizer_(options_.sanitize ? std::make_unique<Sanitizer>(memory_) : nullptr),
      workers_(std::make_unique<Workers>(options_.is_followed() ? 1 : options_.jobs)),
      kernels_(std::make_unique<CompiledKernels>(config_, options_.sanitize)),
      gpus_(devices) {
  reset();
}

System::~System() = default;

void System::reset() {
  const auto devices = static_cast<u32>(gpus_.size());
  const SystemParts parts{config_, options_, memory_, *workers_, now_, sanitizer_.get()};
  for (u32 device = 0; device < devices; ++device) gpus_[device] = std::make_unique<Gpu>(parts, device);
  fabric_ = std::make_unique<Fabric>(config_, devices,
                                     [this](u32 device) -> MemorySystem& { return gpus_[device]->ready_memory(); });
  if (sanitizer_) sanitizer_->reset();
}

void System::submit(Launch launch, Cycle start) {
  Gpu& gpu = *gpus_.at(launch.device);
  CompiledKernel& kernel = kernels_->of(launch.program);
  gpu.submit(kernel, std::move(launch), start);
}

void System::note_copy_to(u32 device, u64 address, u64 bytes) { gpus_.at(device)->note_copy_to(address, bytes); }

bool System::busy() const { return std::ranges::any_of(gpus_, &Gpu::busy); }

Cycle System::first_event() const {
  Cycle first = kNever;
  for (const auto& gpu : gpus_) first = std::min(first, gpu->busy() ? gpu->first_event() : kNever);
  return first;
}

std::vector<LaunchResult> System::advance(Cycle until, const std::function<bool()>& should_stop) {
  std::vector<LaunchResult> results;
  busy_gpus_.clear();
  for (const auto& gpu : gpus_) {
    if (!gpu->busy()) continue;
    busy_gpus_.push_back(gpu.get());
    gpu->resume();
  }
  if (busy_gpus_.empty() && until != kNever) now_ = std::max(now_, until / epoch_ * epoch_);
  while (!busy_gpus_.empty() && results.empty() && now_ < until) {
    const Cycle first = first_event();
    if (first == kNever && until == kNever) break;
    if (first >= now_ + epoch_) {
      now_ = static_cast<Cycle>(std::min<u64>(first / epoch_, ceil_div(until, epoch_))) * epoch_;
    } else {
      run_epoch(until != kNever, results);
      report_progress();
      if (should_stop && should_stop()) break;
    }
  }
  return results;
}

// A GPU whose epoch takes no time runs it again and again, while the others wait at its end.
void System::run_epoch(bool host_may_act, std::vector<LaunchResult>& results) {
  due_gpus_.clear();
  for (Gpu* gpu : busy_gpus_) {
    if (gpu->ran_until() <= now_ && gpu->first_event() < now_ + epoch_) due_gpus_.push_back(gpu);
  }
  // Other processes are kept out while memory changes: at the commit or, if accesses are followed, as they run.
  std::unique_lock<SharedMemoryLock> shared;
  const auto lock_if = [&](bool is_time) {
    if (is_time && shared_lock_ != nullptr) shared = std::unique_lock(*shared_lock_);
  };
  lock_if(options_.is_followed());
  run_sms();
  if (!options_.observers.empty()) tell_observers_of_sms();
  lock_if(!options_.is_followed());
  commit_stores_and_advance_memory();
  shared = {};
  std::ranges::for_each(due_gpus_, &Gpu::end_epoch);

  std::erase_if(due_gpus_, std::not_fn(&Gpu::epoch_took_no_time));
  for (Gpu* gpu : due_gpus_) review(*gpu, host_may_act, results);
  if (!due_gpus_.empty()) return;
  for (Observer* observer : options_.observers) observer->on_epoch({now_, now_ + epoch_});
  now_ += epoch_;
  for (Gpu* gpu : busy_gpus_) {
    if (gpu->ran_until() == now_) review(*gpu, host_may_act, results);
  }
}

void System::review(Gpu& gpu, bool host_may_act, std::vector<LaunchResult>& results) {
  const auto may_act = [&gpu](const Gpu* other) { return other != &gpu && other->may_act(); };
  // One that has just gone idle has a stream that may have more for it.
  gpu.review_launches(host_may_act || !results.empty() || std::ranges::any_of(busy_gpus_, may_act), results);
}

// Global memory is frozen meanwhile, so the SMs of all devices can run on any threads, in any order.
void System::run_sms() {
  awake_.clear();
  logs_.clear();
  for (Gpu* gpu : due_gpus_) {
    const auto awake = gpu->begin_epoch();
    awake_.insert(awake_.end(), awake.begin(), awake.end());
  }
  workers_->for_each_range(
      awake_.size(), std::ranges::any_of(due_gpus_, &Gpu::is_worth_threads), [this](IndexRange range, u32 worker) {
        Multiprocessor::run_all(std::span(awake_).subspan(range.first, range.count), now_, now_ + epoch_, worker);
      });
}

void System::tell_observers_of_sms() {
  virtual_addresses_.allow_refresh();
  for (const Multiprocessor* sm : awake_) {
    if (Sm* timing = sm->timing_if_made())
      timing->observed().tell(options_.observers, [this](u64 physical) { return virtual_addresses_.of(physical); });
  }
}

// One commit for all devices puts every store in one order: by cycle, then device, then SM.
void System::commit_stores_and_advance_memory() {
  size_t entries = 0;
  bool has_stores = false;
  for (Multiprocessor* sm : awake_) {
    StoreLog& log = sm->executor.log;
    if (!log.empty()) logs_.push_back(&log);
    entries += log.size();
    has_stores |= log.take_has_stores();
  }
  if (has_stores) std::ranges::for_each(busy_gpus_, &Gpu::note_stores);
  workers_->side_by_side(
      entries >= kStoresWorthOverlap && std::ranges::any_of(due_gpus_, &Gpu::memory), [this] { advance_memory(); },
      [this] { StoreLog::commit(logs_, *workers_); });
}

void System::advance_memory() {
  DeviceSet to_run = 0;
  for (Gpu* gpu : due_gpus_) {
    if (MemorySystem* memory = gpu->send_requests()) {
      fabric_->take_requests(gpu->device(), *memory);
      to_run |= 1U << gpu->device();
    }
  }
  fabric_->deliver_requests();
  for (const u32 device : Bits{to_run | fabric_->asked()}) gpus_[device]->memory()->end_epoch(now_);
  fabric_->deliver_replies();
}

void System::report_progress() const {
  if (!options_.on_progress) return;
  if (const std::optional<Progress> progress = busy_gpus_.front()->progress()) options_.on_progress(*progress);
}

}  // namespace warpsim
