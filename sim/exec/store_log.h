// What an SM did to memory that others can see. It takes effect when the epoch ends.
#pragma once

#include <array>
#include <functional>
#include <memory_resource>
#include <span>
#include <utility>
#include <vector>

#include "isa/native/load_shape.h"
#include "isa/simd/row_kernels.h"
#include "sim/config/config.h"
#include "sim/exec/address_space.h"
#include "sim/model_heap.h"
#include "sim/read_ahead.h"
#include "sim/time.h"
#include "sim/workers.h"

namespace warpsim {

class StoreLog {
 public:
  // Device buffers lie a zone apart, so the stores to one seldom widen the bounds of another.
  static constexpr u64 kZoneBytes = AddressSpace::kDeviceGap, kZones = 8;
  using Bounds = native::ByteRange;

  // Stores take effect at once, and handlers run their atomics at once. The SMs must then run on one host thread.
  bool is_direct = false;

  // Entries are stamped with this, which never goes back.
  void set_time(Cycle now) { now_ = std::max(now_, now); }

  // The bytes must lie in the region.
  void write(const Region& region, u64 address, const u8* data, u64 bytes);
  // The same for one whole line, of which the caller fills in the bytes. Null if it would take more than a few steps.
  u8* write_line_if_room(const Region& region, u64 address) noexcept {
    const bool has_room =
        store_count_ < std::min<size_t>(stores_.size(), kMostUnjoinedStores) && entries_.size() < entries_.capacity();
    if (!has_room || is_direct) return nullptr;
    LineStore& store = add_store_in_room(region, address / kLineBytes);
    store.mask.fill(~u64{0});
    return store.data.data();
  }
  // The same for a warp's lanes, whose `bytes` each lie packed by lane in `values`. The addresses must be aligned.
  void scatter(const Region& region, u64 lowest, const AddressPattern& pattern, const u8* values, u32 bytes);
  // Anything but a plain store: it runs at the commit, in its place among them.
  void defer(std::function<void()> effect);
  // Room for what an effect needs, which lasts until the commit. It spares a large effect an allocation of its own.
  template <class Item>
  Item& keep(const Item& item) {
    static_assert(std::is_trivially_destructible_v<Item>);
    return *new (kept_.allocate(sizeof(Item), alignof(Item))) Item(item);
  }
  // A deferred effect will change this line, so loads of it must be deferred too.
  void mark_unsettled(u64 address);
  // The same for the line of each lane. The pattern must have been kept.
  void mark_unsettled(u64 lowest, const AddressPattern& pattern);

  // False if no byte in the range can have been written or marked.
  bool may_hold(u64 address, u64 bytes) const {
    const u64 first = address / kZoneBytes, last = std::min((address + bytes) / kZoneBytes, first + kZones - 1);
    for (u64 zone = first; zone <= last; ++zone) {
      if (bounds_[zone % kZones].overlap(address, address + bytes)) return true;
    }
    return false;
  }
  const std::array<Bounds, kZones>& bounds() const { return bounds_; }
  bool holds_line_of(u64 address) { return find(address / kLineBytes) != nullptr; }
  bool is_unsettled(u64 address);
  // Lays this SM's own stores over bytes that were read from memory.
  void overlay(u64 address, u8* data, u64 bytes);

  bool empty() const { return entries_.empty(); }
  // Since it was last asked.
  bool take_has_stores() { return std::exchange(has_direct_stores_, false) || store_count_ != 0; }

  // Applies and empties the logs, in order of time, then of their place in `logs`, then of logging.
  static void commit(std::span<StoreLog* const> logs);
  // The same result, on all threads if there are many stores and nothing else.
  static void commit(std::span<StoreLog* const> logs, Workers& workers);
  size_t size() const { return entries_.size(); }

 private:
  static constexpr u32 kNone = ~0U;
  static constexpr u32 kMostUnjoinedStores = 1024;
  static constexpr size_t kFewestBuckets = 64;
  static constexpr u32 kRecentBits = 7;

  struct LineStore {
    std::array<u8, kLineBytes> data;
    std::array<u64, 2> mask;  // a bit for each byte
    const Region* region;
    u64 line;
    u32 earlier;  // the store to the same line before this one
  };
  struct Entry {
    Cycle time;
    u32 index;  // into stores_, or effects_
    bool is_effect;
    u8* target = nullptr;  // of a store: its line in the host's memory
  };
  // Of the index, a hash table by line. One of an older generation is empty, so a commit need not clear them.
  struct Bucket {
    u64 line = 0;
    u32 latest = kNone;
    u32 generation : 31 = 0;
    u32 unsettled : 1 = 0;
  };
  // Entries of one log with one time. There are far fewer runs than entries, so runs are what is sorted.
  struct Run {
    Cycle time;
    u32 log;
    u32 begin;
    u32 end;
    auto operator<=>(const Run&) const = default;
  };

  static std::vector<Run> runs_in_order(std::span<StoreLog* const> logs);
  static bool lie_apart(std::span<StoreLog* const> logs);
  static void apply_share(std::span<StoreLog* const> logs, std::span<const Run> runs, size_t share, size_t shares);
  void commit_alone();
  void index_new_lines();
  const Bucket* find(u64 line);
  Bucket& claim(u64 line);
  static size_t recent_place(u64 line) { return line * 0x9e3779b97f4a7c15 >> (64 - kRecentBits); }
  void cover(u64 line) {
    bounds_[line * kLineBytes / kZoneBytes % kZones].cover({line * kLineBytes, (line + 1) * kLineBytes});
  }
  LineStore& add_store_in_room(const Region& region, u64 line) {
    LineStore& store = stores_[store_count_];
    store.region = &region;
    store.line = line;
    recent_[recent_place(line)] = static_cast<u16>(store_count_);
    Entry& entry = entries_.emplace_back();
    entry.time = now_;
    entry.index = store_count_++;
    entry.target = region.host_of(std::max(line * kLineBytes, region.address));
    cover(line);
    return store;
  }
  LineStore& add_store(const Region& region, u64 line);
  LineStore& open_store(const Region& region, u64 line);
  template <u32 kBytes>
  void scatter_each(const Region& region, u64 lowest, const AddressPattern& pattern, const u8* values);
  void overlay_from(u32 store, u32 offset, u8* data, u32 bytes) const;
  void apply(const Entry& entry);
  void read_ahead_entry(u32 i) const;
  void clear();

  Cycle now_ = 0;
  bool has_direct_stores_ = false;
  ModelVector<Entry> entries_;
  ModelVector<LineStore> stores_;  // only the first `store_count_` are in use, so none is ever zeroed
  u32 store_count_ = 0;
  u32 indexed_ = 0;     // later stores enter the index only when it is next read
  u32 first_open_ = 0;  // earlier stores come before an effect, and must not take later bytes
  std::vector<std::function<void()>> effects_;
  std::pmr::monotonic_buffer_resource kept_;
  std::vector<std::pair<u64, const AddressPattern*>> unindexed_marks_;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(kFewestBuckets);
  u32 used_buckets_ = 0;
  u32 sparse_commits_ = 0;  // in a row
  u32 generation_ = 1;
  std::array<Bounds, kZones> bounds_;  // of the lines that are written or marked
  // By a hash of the line: its latest store, unless another line's has come since. Only for the unjoined stores.
  std::array<u16, 1U << kRecentBits> recent_{};
};

}  // namespace warpsim
