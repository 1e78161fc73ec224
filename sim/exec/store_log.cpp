#include "sim/exec/store_log.h"

#include <algorithm>
#include <cstring>

namespace warpsim {
namespace {

// How far a commit reads ahead.
constexpr size_t kRunsAhead = 4;
constexpr u32 kEntriesAhead = 64;
// The index is halved after kSparse commits in a row that each used under one bucket in kSparse.
constexpr u32 kSparse = 8;
constexpr size_t kStoresPerThread = 256;  // with fewer, waking a thread costs more than it saves
constexpr u64 kPageBytes = 4096;

size_t home_of(u64 line, size_t buckets) { return (line * 0x9e3779b97f4a7c15 >> 32U) & (buckets - 1); }

// The bits of [begin, end) that fall in one 64-bit half of a line's mask.
u64 half_mask(u32 begin, u32 end, u32 half) {
  const auto below = [half](u32 bit) {
    const u32 count = std::clamp(bit, 64 * half, 64 * half + 64) - 64 * half;
    return count == 64 ? ~u64{0} : (u64{1} << count) - 1;
  };
  return below(end) & ~below(begin);
}

// Calls `visit(offset, bytes)` for each run of set bits.
template <class Visit>
void for_each_run(const std::array<u64, 2>& mask, Visit visit) {
  if ((mask[0] & mask[1]) == ~u64{0}) return visit(0U, kLineBytes);
  for (u32 half = 0; half < 2; ++half) {
    for (u64 rest = mask[half]; rest != 0; rest &= rest + (rest & -rest)) {
      const auto first = static_cast<u32>(std::countr_zero(rest));
      visit(64 * half + first, static_cast<u32>(std::countr_one(rest >> first)));
    }
  }
}

// Most stores are one word, four, or a whole line, and a copy of known size needs no call.
void copy_bytes(u8* to, const u8* from, u32 bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 16) {
    std::memcpy(to, from, 16);
  } else if (bytes == kLineBytes) {
    std::memcpy(to, from, kLineBytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace

void StoreLog::index_new_lines() {
  for (; indexed_ != store_count_; ++indexed_) {
    LineStore& store = stores_[indexed_];
    store.earlier = std::exchange(claim(store.line).latest, indexed_);
  }
  for (const auto& [lowest, pattern] : unindexed_marks_) {
    for (const u32 lane : Bits{pattern->lanes}) claim((lowest + pattern->offsets[lane]) / kLineBytes).unsettled = 1;
  }
  unindexed_marks_.clear();
}

const StoreLog::Bucket* StoreLog::find(u64 line) {
  index_new_lines();
  for (size_t i = home_of(line, buckets_.size());; i = (i + 1) & (buckets_.size() - 1)) {
    if (buckets_[i].generation != generation_) return nullptr;
    if (buckets_[i].line == line) return &buckets_[i];
  }
}

StoreLog::Bucket& StoreLog::claim(u64 line) {
  if (2 * used_buckets_ >= buckets_.size()) {
    const std::vector<Bucket> old = std::exchange(buckets_, std::vector<Bucket>(2 * buckets_.size()));
    used_buckets_ = 0;
    for (const Bucket& bucket : old) {
      if (bucket.generation == generation_) claim(bucket.line) = bucket;
    }
  }
  for (size_t i = home_of(line, buckets_.size());; i = (i + 1) & (buckets_.size() - 1)) {
    Bucket& bucket = buckets_[i];
    if (bucket.generation != generation_) {
      ++used_buckets_;
      return bucket = {.line = line, .generation = generation_};
    }
    if (bucket.line == line) return bucket;
  }
}

inline StoreLog::LineStore& StoreLog::add_store(const Region& region, u64 line) {
  if (store_count_ == stores_.size()) stores_.resize(stores_.size() + stores_.size() / 2 + 8);
  LineStore& store = add_store_in_room(region, line);
  store.mask = {};
  return store;
}

[[gnu::always_inline]] inline StoreLog::LineStore& StoreLog::open_store(const Region& region, u64 line) {
  const auto is_open = [&](u32 index) {
    return index >= first_open_ && index < store_count_ && stores_[index].line == line &&
           stores_[index].region == &region;
  };
  // Joining an earlier store only keeps the log short, so while it is, a quick look will do.
  if (store_count_ < kMostUnjoinedStores) {
    const u32 recent = recent_[recent_place(line)];
    return is_open(recent) ? stores_[recent] : add_store(region, line);
  }
  if (is_open(store_count_ - 1)) return stores_[store_count_ - 1];
  if (!may_hold(line * kLineBytes, 1)) return add_store(region, line);
  const Bucket* bucket = find(line);
  return bucket != nullptr && is_open(bucket->latest) ? stores_[bucket->latest] : add_store(region, line);
}

void StoreLog::write(const Region& region, u64 address, const u8* data, u64 bytes) {
  if (is_direct) [[unlikely]] {
    std::memcpy(region.host_of(address), data, bytes);
    if (region.written != nullptr) std::memset(region.written + (address - region.address), 1, bytes);
    has_direct_stores_ = true;
    return;
  }
  for (; bytes >= kLineBytes && address % kLineBytes == 0; address += kLineBytes, data += kLineBytes) {
    // A whole line gains nothing from joining an earlier store, but that it keeps the log short.
    LineStore& store = store_count_ < kMostUnjoinedStores ? add_store(region, address / kLineBytes)
                                                          : open_store(region, address / kLineBytes);
    std::memcpy(store.data.data(), data, kLineBytes);
    store.mask.fill(~u64{0});
    bytes -= kLineBytes;
  }
  while (bytes != 0) {
    const auto offset = static_cast<u32>(address % kLineBytes);
    const auto count = static_cast<u32>(std::min<u64>(bytes, kLineBytes - offset));
    LineStore& store = open_store(region, address / kLineBytes);
    copy_bytes(&store.data[offset], data, count);
    for (const u32 half : {0U, 1U}) store.mask[half] |= half_mask(offset, offset + count, half);
    address += count;
    data += count;
    bytes -= count;
  }
}

template <u32 kBytes>
inline void StoreLog::scatter_each(const Region& region, u64 lowest, const AddressPattern& pattern, const u8* values) {
  constexpr u64 kBits = (u64{1} << kBytes) - 1, kHalfLine = kLineBytes / 2;
  // Neighbouring lanes mostly share half a line, as in the rows of a tile or the members of a struct.
  LineStore* store = nullptr;
  for (LaneMask rest = pattern.lanes; rest != 0;) {
    u32 lane = std::countr_zero(rest);
    const u64 half = (lowest + pattern.offsets[lane]) / kHalfLine, bias = lowest - half * kHalfLine;
    if (store == nullptr || store->line != half / 2) store = &open_store(region, half / 2);
    u8* const data = &store->data[half % 2 * kHalfLine];
    u64 written = 0;
    for (u64 offset = bias + pattern.offsets[lane]; offset < kHalfLine; offset = bias + pattern.offsets[lane]) {
      std::memcpy(data + offset, values + lane * kBytes, kBytes);
      written |= kBits << offset;
      if ((rest &= rest - 1) == 0) break;
      lane = std::countr_zero(rest);
    }
    store->mask[half % 2] |= written;
  }
}

void StoreLog::scatter(const Region& region, u64 lowest, const AddressPattern& pattern, const u8* values, u32 bytes) {
  switch (bytes) {
    case 1: return scatter_each<1>(region, lowest, pattern, values);
    case 2: return scatter_each<2>(region, lowest, pattern, values);
    case 4: return scatter_each<4>(region, lowest, pattern, values);
    case 8: return scatter_each<8>(region, lowest, pattern, values);
    case 16: return scatter_each<16>(region, lowest, pattern, values);
    default: return scatter_each<32>(region, lowest, pattern, values);
  }
}

void StoreLog::defer(std::function<void()> effect) {
  entries_.push_back({now_, static_cast<u32>(effects_.size()), true});
  effects_.push_back(std::move(effect));
  first_open_ = store_count_;
}

void StoreLog::mark_unsettled(u64 address) {
  cover(address / kLineBytes);
  claim(address / kLineBytes).unsettled = 1;
}

void StoreLog::mark_unsettled(u64 lowest, const AddressPattern& pattern) {
  const Bounds lines{lowest / kLineBytes * kLineBytes, round_up(lowest + pattern.span + 1, kLineBytes)};
  const u64 first = lines.begin / kZoneBytes, last = std::min(lines.end / kZoneBytes, first + kZones - 1);
  for (u64 zone = first; zone <= last; ++zone) bounds_[zone % kZones].cover(lines);
  unindexed_marks_.emplace_back(lowest, &pattern);
}

bool StoreLog::is_unsettled(u64 address) {
  const Bucket* bucket = find(address / kLineBytes);
  return bucket != nullptr && bucket->unsettled != 0;
}

void StoreLog::overlay(u64 address, u8* data, u64 bytes) {
  if (!may_hold(address, bytes)) return;
  while (bytes != 0) {
    const auto offset = static_cast<u32>(address % kLineBytes);
    const auto count = static_cast<u32>(std::min<u64>(bytes, kLineBytes - offset));
    if (const Bucket* bucket = find(address / kLineBytes)) overlay_from(bucket->latest, offset, data, count);
    address += count;
    data += count;
    bytes -= count;
  }
}

void StoreLog::overlay_from(u32 store, u32 offset, u8* data, u32 bytes) const {
  std::array<u64, 2> wanted{half_mask(offset, offset + bytes, 0), half_mask(offset, offset + bytes, 1)};
  for (; store != kNone && (wanted[0] | wanted[1]) != 0; store = stores_[store].earlier) {
    const LineStore& newest = stores_[store];
    for_each_run({wanted[0] & newest.mask[0], wanted[1] & newest.mask[1]},
                 [&](u32 first, u32 count) { copy_bytes(data + (first - offset), &newest.data[first], count); });
    for (const u32 half : {0U, 1U}) wanted[half] &= ~newest.mask[half];
  }
}

inline void StoreLog::apply(const Entry& entry) {
  if (entry.is_effect) return effects_[entry.index]();
  const LineStore& store = stores_[entry.index];
  if ((store.mask[0] & store.mask[1]) == ~u64{0}) {
    std::memcpy(entry.target, store.data.data(), kLineBytes);
    return;
  }
  const Region& region = *store.region;
  for_each_run(store.mask, [&](u32 first, u32 count) {
    const u64 offset = store.line * kLineBytes + first - region.address;
    copy_bytes(region.host + offset, &store.data[first], count);
  });
}

inline void StoreLog::read_ahead_entry(u32 i) const {
  if (entries_[i].is_effect) return;
  read_ahead(stores_[entries_[i].index]);
  read_ahead_bytes(entries_[i].target, kLineBytes);
}

void StoreLog::clear() {
  entries_.clear();
  if (!effects_.empty()) kept_.release();
  effects_.clear();
  unindexed_marks_.clear();
  // An index that one flood of stores has made large would stay out of the host's cache.
  sparse_commits_ = kSparse * used_buckets_ < buckets_.size() ? sparse_commits_ + 1 : 0;
  if (sparse_commits_ == kSparse && buckets_.size() > kFewestBuckets) {
    buckets_.resize(buckets_.size() / 2);
    sparse_commits_ = 0;
  }
  store_count_ = indexed_ = first_open_ = used_buckets_ = 0;
  bounds_ = {};
  if (++generation_ == 1U << 31U) {
    std::ranges::fill(buckets_, Bucket{});
    generation_ = 1;
  }
}

bool StoreLog::lie_apart(std::span<StoreLog* const> logs) {
  std::vector<std::pair<u64, u64>> ranges;
  ranges.reserve(logs.size());
  for (const StoreLog* log : logs) {
    for (const Bounds& bounds : log->bounds_) {
      if (bounds.end != 0) ranges.emplace_back(bounds.begin, bounds.end);
    }
  }
  std::ranges::sort(ranges);
  return std::ranges::adjacent_find(ranges, [](const auto& a, const auto& b) { return a.second > b.first; }) ==
         ranges.end();
}

void StoreLog::commit_alone() {
  for (u32 i = 0; i < entries_.size() + kEntriesAhead; ++i) {
    if (i < entries_.size()) read_ahead_entry(i);
    if (i >= kEntriesAhead) apply(entries_[i - kEntriesAhead]);
  }
  clear();
}

std::vector<StoreLog::Run> StoreLog::runs_in_order(std::span<StoreLog* const> logs) {
  std::vector<Run> runs;
  for (u32 log = 0; log < logs.size(); ++log) {
    const ModelVector<Entry>& entries = logs[log]->entries_;
    for (u32 i = 0; i < entries.size(); ++i) {
      if (i == 0 || entries[i].time != entries[i - 1].time) runs.push_back({entries[i].time, log, i, i});
      ++runs.back().end;
    }
  }
  if (!std::ranges::is_sorted(runs)) std::ranges::sort(runs);
  return runs;
}

void StoreLog::commit(std::span<StoreLog* const> logs) {
  const std::vector<Run> runs = runs_in_order(logs);
  for (size_t place = 0; place < runs.size(); ++place) {
    if (place + kRunsAhead < runs.size()) {
      const Run& ahead = runs[place + kRunsAhead];
      for (u32 i = ahead.begin; i < std::min(ahead.end, ahead.begin + kEntriesAhead); ++i)
        logs[ahead.log]->read_ahead_entry(i);
    }
    const Run& run = runs[place];
    for (u32 i = run.begin; i < run.end; ++i) logs[run.log]->apply(logs[run.log]->entries_[i]);
  }
  for (StoreLog* log : logs) log->clear();
}

// One host thread's part of a commit. A page of the host's belongs to one share, so the stores to a line keep their
// order.
void StoreLog::apply_share(std::span<StoreLog* const> logs, std::span<const Run> runs, size_t share, size_t shares) {
  std::vector<std::pair<StoreLog*, u32>> own;
  for (const Run& run : runs) {
    for (u32 i = run.begin; i < run.end; ++i) {
      const u64 page = reinterpret_cast<std::uintptr_t>(logs[run.log]->entries_[i].target) / kPageBytes;
      if (page % shares == share) own.emplace_back(logs[run.log], i);
    }
  }
  for (size_t i = 0; i < own.size() + kEntriesAhead; ++i) {
    if (i < own.size()) own[i].first->read_ahead_entry(own[i].second);
    if (i < kEntriesAhead) continue;
    const auto [log, entry] = own[i - kEntriesAhead];
    log->apply(log->entries_[entry]);
  }
}

void StoreLog::commit(std::span<StoreLog* const> logs, Workers& workers) {
  size_t entries = 0;
  for (const StoreLog* log : logs) entries += log->size();
  const size_t shares = std::min<size_t>(workers.count(), entries / kStoresPerThread);
  if (shares < 2 || std::ranges::any_of(logs, [](const StoreLog* log) { return !log->effects_.empty(); }))
    return commit(logs);
  if (lie_apart(logs))
    return workers.for_each(logs.size(), true, [logs](size_t i, u32 /*worker*/) { logs[i]->commit_alone(); });
  const std::vector<Run> runs = runs_in_order(logs);
  workers.for_each(shares, true, [&](size_t share, u32 /*worker*/) { apply_share(logs, runs, share, shares); });
  for (StoreLog* log : logs) log->clear();
}

}  // namespace warpsim
