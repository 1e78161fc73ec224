#include "sim/core/fetch_path.h"

namespace warpsim {
namespace {

constexpr u64 kParameterTag = u64{1} << 63U;  // keeps parameters' lines apart from those of constants

// A miss also starts on the line that follows.
template <class Fetch>
Cycle with_next(u64 line, Cycle now, Fetch fetch) {
  const Cycle ready = fetch(line, now);
  fetch(line + 1, ready);
  return ready;
}

}  // namespace

FetchPath::FetchPath(const Config& config, bool cold)
    : config_(config),
      l2_latency_(config.near_l2_round_trip() +
                  config.l2.far_latency * (config.l2.partitions - 1) / config.l2.partitions),
      first_latency_(l2_latency_),
      instructions_(instruction_sets(config)),
      constants_(config.constant_cache.size.count / config.constant_cache.line.count),
      gpc_code_(config.gpc_cache.size.count / config.gpc_cache.code_line.count, config.gpc_cache.ways),
      settled_(instruction_sets(config)) {
  if (cold) first_latency_ += config.clocks().nearest_cycle(config.dram.latency_ns + config.dram.activate_ns);
}

u32 FetchPath::instruction_sets(const Config& config) {
  return static_cast<u32>(std::max<u64>(config.instruction_cache.size.count / config.instruction_cache.line.count, 1));
}

// At random, since on the card a loop that is a little too long still mostly hits.
FetchPath::Tags::Entry& FetchPath::Tags::victim_in(std::span<Entry> set) {
  const auto empty = std::ranges::find(set, Entry{}.line, &Entry::line);
  return empty != set.end() ? *empty : set[random_() % ways_];
}

Cycle FetchPath::code_in_gpc(u32 launch, u64 offset, Cycle now) {
  const GpcCacheConfig& cache = config_.gpc_cache;
  return with_next(offset / cache.code_line.count, now, [&](u64 line, Cycle time) {
    return gpc_code_.fetch(tag_of(launch, line), time, [&] {
      if (!code_read_.insert(tag_of(launch, line)).second) return time + l2_latency_;
      return line * cache.code_line.count < cache.preloaded_code.count ? time : time + first_latency_;
    });
  });
}

Cycle FetchPath::instructions(u32 launch, u32 first, Cycle now) {
  const FetchCacheConfig& cache = config_.instruction_cache;
  const auto sets = static_cast<u32>(settled_.size());
  const Cycle ready = with_next(first, now, [&](u64 line, Cycle time) {
    return instructions_.fetch(tag_of(launch, line), time, [&] {
      settled_[line % sets] = settled_[(line + sets - 1) % sets] = {};
      return code_in_gpc(launch, line * cache.line.count, time) + cache.miss_latency;
    });
  });
  if (sets > 1) settled_[first % sets] = {tag_of(launch, first), ready};
  return ready;
}

// Approximation: a kernel has at most 64 KiB of constants, so the GPC's cache is taken to keep them.
Cycle FetchPath::constant(u64 address, Cycle now) {
  const FetchCacheConfig& cache = config_.constant_cache;
  return constants_.fetch(address / cache.line.count, now, [&] {
    const bool is_first = constants_read_.insert(address / config_.gpc_cache.constant_line.count).second;
    return now + cache.miss_latency + (is_first ? first_latency_ : 0);
  });
}

// The launch itself puts parameters in the GPC's cache.
Cycle FetchPath::parameter(u64 offset, Cycle now) {
  const FetchCacheConfig& cache = config_.constant_cache;
  return constants_.fetch(kParameterTag | offset / cache.line.count, now, [&] { return now + cache.miss_latency; });
}

void FetchPath::flush() {
  for (Tags* tags : {&instructions_, &constants_, &gpc_code_}) tags->flush();
  std::ranges::fill(settled_, Settled{});
  code_read_.clear();
  constants_read_.clear();
}

}  // namespace warpsim
