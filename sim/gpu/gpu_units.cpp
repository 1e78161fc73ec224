#include "sim/gpu/gpu_units.h"

#include <algorithm>
#include <ranges>

#include "sim/sanitizer/sanitizer.h"

namespace warpsim {
namespace {

constexpr size_t kMostCopiesRemembered = 1U << 16U;
constexpr size_t kMostRangesSearched = 2048;
constexpr u64 kProbes = 8;  // lines of an operand that are looked for

}  // namespace

GpuUnits::GpuUnits(const SystemParts& system, u32 device)
    : config(system.config),
      options(system.options),
      workers(system.workers),
      now(system.now),
      sanitizer(system.sanitizer),
      epoch(epoch_length(config)),
      world{config, options, system.memory, std::vector<ThreadScratch>(workers.count()), device},
      ledger(workers.count()),
      dispatcher(config, policy_counters),
      sms(world, ledger),
      bench(config, options) {
  world.checker = sanitizer;
}

void GpuUnits::prepare_memory() {
  if (options.cold_caches) drop_memory_if_unused();
  ready_memory();
}

MemorySystem& GpuUnits::ready_memory() {
  if (!memory_) memory_ = std::make_unique<MemorySystem>(config, workers, ledger);
  // Only the latest copies can still be in L2.
  auto first = copied_.end();
  for (u64 lines = 0; first != copied_.begin() && lines * kLineBytes < config.l2.size.count;) lines += (--first)->count;
  std::for_each(first, copied_.end(), [this](const LineRange& copy) { memory_->preload(copy.first, copy.count, now); });
  copied_.clear();
  return *memory_;
}

std::optional<GpuUnits::LineRange> GpuUnits::lines_of(u64 address, u64 bytes) const {
  const Region* region = world.memory.find(address);
  if (options.cold_caches || options.mode == Mode::functional || region == nullptr ||
      region->kind == RegionKind::pinned || region->is_remote_to(world.device))
    return std::nullopt;
  const u64 physical = region->physical + (address - region->address);
  return LineRange{static_cast<LineNumber>(physical / kLineBytes), ceil_div(physical % kLineBytes + bytes, kLineBytes)};
}

void GpuUnits::leave_in_l2(u64 address, u64 bytes) {
  const std::optional<LineRange> lines = lines_of(address, bytes);
  if (!lines) return;
  if (copied_.size() == kMostCopiesRemembered) copied_.pop_front();
  copied_.push_back(*lines);
}

void GpuUnits::renew_in_l2(u64 address, u64 bytes) {
  const std::optional<LineRange> lines = lines_of(address, bytes);
  if (!lines) return;
  if (copied_.size() >= kMostRangesSearched) prepare_memory();
  std::erase_if(copied_, [&](const LineRange& older) {
    return static_cast<LineNumber>(older.first - lines->first) + older.count <= lines->count;
  });
  copied_.push_back(*lines);
}

// With the whole of its own range, which a second pass in the same order must go through. Nothing if it has left L2.
std::optional<u64> GpuUnits::lines_touched_since(LineNumber line) const {
  u64 touched = 0;
  for (const LineRange& range : copied_ | std::views::reverse | std::views::take(kMostRangesSearched)) {
    touched += range.count;
    if (range.has(line)) return touched;
    if (touched * kLineBytes > config.l2.size.count) return std::nullopt;
  }
  return memory_ && memory_->holds(line) ? std::optional(touched) : std::nullopt;
}

// A partition keeps copies of what it reads from the others. So all of a stream stays only while it fits with those,
// and none once it outgrows L2 by itself.
double GpuUnits::share_kept_in_l2(u64 distance) const {
  const auto size = static_cast<double>(config.l2.size.count);
  const double roomy = size / (2 - 1.0 / config.l2.partitions);
  return std::clamp((size - static_cast<double>(distance)) / std::max(size - roomy, 1.0), 0.0, 1.0);
}

double GpuUnits::share_in_l2(u64 address, u64 bytes, u64 others) const {
  const std::optional<LineRange> lines = lines_of(address, bytes);
  double share = 0;
  for (u64 probe = 0; lines && probe < kProbes; ++probe) {
    const auto line = static_cast<LineNumber>(lines->first + lines->count * (2 * probe + 1) / (2 * kProbes));
    if (const std::optional<u64> touched = lines_touched_since(line))
      share += share_kept_in_l2(std::max(*touched * kLineBytes, bytes) + others) / kProbes;
  }
  return share;
}

void GpuUnits::flush_l2() {
  copied_.clear();
  drop_memory_if_unused();
}

void GpuUnits::drop_memory_if_unused() {
  if (timed_launches == 0 && memory_is_idle() && !sms.have_requests()) memory_.reset();
}

}  // namespace warpsim
