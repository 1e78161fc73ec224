#include "sim/exec/coalescer.h"

#include <algorithm>
#include <utility>

namespace warpsim {
namespace {

using ptx::Space;
using Lines = std::array<LineAccess, kWarpSize>;

// Which bytes of a line are touched: a word of bits for each sector.
using Coverage = std::array<u32, kSectorsPerLine>;

void set_sectors(LineAccess& line, const Coverage& coverage) {
  u32 sectors = 0, partial = 0, partial_bytes = 0;
  for (u32 i = 0; i < kSectorsPerLine; ++i) {
    const auto bytes = static_cast<u32>(std::popcount(coverage[i]));
    sectors |= (bytes + kSectorBytes - 1) / kSectorBytes << i;
    partial |= (1 - bytes / kSectorBytes) << i;
    partial_bytes += bytes % kSectorBytes;
  }
  line.sectors = sectors;
  line.partial = sectors & partial;
  line.partial_bytes = partial_bytes;
  const u32 first = std::countr_zero(sectors);
  line.word = (first * kSectorBytes + std::countr_zero(coverage[first])) / 4;
}

u32 coalesce_range(u64 begin, u64 end, Lines& lines) {
  u32 count = 0;
  for (u64 line = begin / kLineBytes; line * kLineBytes < end; ++line) lines[count++] = part_in_line(line, begin, end);
  return count;
}

// The distinct lines of an access, numbered from its lowest, in the order that lanes first touch them.
class LineList {
 public:
  u32 size() const { return size_; }
  u32 operator[](u32 place) const { return numbers_[place]; }

  u32 find_or_add(u32 number) {
    const u64 bit = u64{1} << (number * 0x9e3779b1 >> 26U);
    if ((seen_ & bit) != 0) {
      const auto place =
          static_cast<u32>(std::find(numbers_.data(), numbers_.data() + size_, number) - numbers_.data());
      if (place != size_) return place;
    }
    seen_ |= bit;
    numbers_[size_] = number;
    return size_++;
  }

 private:
  std::array<u32, kWarpSize> numbers_;
  u32 size_ = 0;
  u64 seen_ = 0;  // a filter, so that a new line seldom needs a search
};

// Loads are most accesses, and it does not matter which bytes of a sector they touch.
u32 coalesce_load(const AddressPattern& pattern, u64 lowest_physical, Lines& lines) {
  const u64 lead = lowest_physical % kLineBytes;
  LineList list;
  std::array<u8, kWarpSize> sectors{};
  u64 line = (lead + pattern.offsets[std::countr_zero(pattern.lanes)]) / kLineBytes;
  u32 in_line = 0;
  for (const u32 lane : Bits{pattern.lanes}) {
    const u64 sector = (lead + pattern.offsets[lane]) / kSectorBytes;
    if (sector / kSectorsPerLine != line)
      sectors[list.find_or_add(static_cast<u32>(std::exchange(line, sector / kSectorsPerLine)))] |=
          std::exchange(in_line, 0);
    in_line |= 1U << sector % kSectorsPerLine;
  }
  sectors[list.find_or_add(static_cast<u32>(line))] |= in_line;
  for (u32 i = 0; i < list.size(); ++i) lines[i] = {.line = line_of(lowest_physical) + list[i], .sectors = sectors[i]};
  return list.size();
}

u32 coalesce_write(const AddressPattern& pattern, LaneMask lanes, u64 lowest_physical, u32 bytes,
                   std::span<LineAccess> lines) {
  const u32 lead = lowest_physical % kLineBytes, lane_bits = ~0U >> (kSectorBytes - bytes);
  LineList list;
  std::array<Coverage, kWarpSize> coverage{};
  u32 place = 0;
  for (const u32 lane : Bits{lanes}) {
    const u64 offset = u64{lead} + pattern.offsets[lane];
    const auto number = static_cast<u32>(offset / kLineBytes);
    if (list.size() == 0 || list[place] != number) place = list.find_or_add(number);
    coverage[place][offset / kSectorBytes % kSectorsPerLine] |= lane_bits << offset % kSectorBytes;
  }
  for (u32 i = 0; i < list.size(); ++i) {
    lines[i] = {.line = line_of(lowest_physical) + list[i]};
    set_sectors(lines[i], coverage[i]);
  }
  return list.size();
}

// A request has room for one operand of each word. So L1 sends the first lane at each address, then the second, and so
// on.
u32 coalesce_atomic(const AddressPattern& pattern, u64 lowest_physical, u32 bytes, Lines& lines) {
  std::array<LaneMask, kWarpSize> rounds{};
  for (const u32 lane : Bits{pattern.lanes}) {
    const LaneMask earlier = (1U << lane) - 1;
    rounds[std::popcount(lanes_at(pattern, pattern.offsets[lane]) & earlier)] |= 1U << lane;
  }
  u32 count = 0;
  for (const LaneMask lanes : rounds) {
    if (lanes == 0) break;
    count += coalesce_write(pattern, lanes, lowest_physical, bytes, std::span(lines).subspan(count));
  }
  return count;
}

// What the access would be if its lanes were adjacent. Warps that share these lines each take different ones.
u32 idealise(Lines& lines, u32 count, u32 bytes_moved, u64 lowest) {
  const auto ideal = static_cast<u32>(ceil_div(bytes_moved, kLineBytes));
  if (count <= ideal + 1) return count;
  std::rotate(lines.begin(), lines.begin() + lowest % kLineBytes / 4 % count, lines.begin() + count);
  for (u32 i = 0; i < ideal; ++i) lines[i] = {.line = lines[i].line, .sectors = kAllSectors};
  return ideal;
}

void add_local_lines(Executor& executor, const AddressPattern& pattern, u64 address, u32 bytes) {
  for (LaneMask rest = pattern.lanes; rest != 0;) {
    const auto word_of = [&](u32 lane) { return static_cast<u32>(address + pattern.offsets[lane]) / 4; };
    const u32 word = word_of(std::countr_zero(rest));
    LaneMask same = rest;
    if (pattern.span != 0) {
      for (const u32 lane : Bits{rest}) same &= word_of(lane) == word ? kAllLanes : ~(1U << lane);
    }
    rest &= ~same;
    Coverage coverage;
    for (u32 i = 0; i < kSectorsPerLine; ++i) {
      const u32 lanes = same >> (8 * i) & 0xffU;
      coverage[i] = static_cast<u32>((u64{1} << std::popcount(lanes) * std::min(bytes, 4U)) - 1);
    }
    for (u32 i = 0; i < std::max(bytes / 4, 1U); ++i) {
      LineAccess line{.line = local_line(executor, word + i)};
      set_sectors(line, coverage);
      executor.burst().add_line(line);
    }
  }
}

u32 count_distinct(const AddressPattern& pattern) {
  if (pattern.span == 0) return 1;
  u32 distinct = 0;
  for (LaneMask rest = pattern.lanes; rest != 0; ++distinct) {
    rest &= ~lanes_at(pattern, pattern.offsets[std::countr_zero(rest)]);
  }
  return distinct;
}

void add_constant_addresses(Executor& executor, const AddressPattern& pattern, u64 lowest) {
  if (pattern.span == 0) return executor.burst().add_range(lowest, 1);
  Lines lines;
  for (const LineAccess line : std::span(lines).first(coalesce_load(pattern, lowest, lines)))
    executor.burst().add_line(line);
}

// As in AccessRecord and SharedUse.
struct Cost {
  u32 passes;
  u32 repeats = 1;
  bool swap_loop = false;
};

// `passes` is what a store to the same addresses would take.
Cost cost_of_shared_atomic(const Op& op, const AddressPattern& pattern, u32 passes) {
  if (op.access.aggregated) return {passes};
  const auto operation = static_cast<AtomicOp>(op.flags);
  const u32 repeats = count_repeats(pattern), turns = count_bank_turns(pattern);
  // A compare-and-swap brings two words for each lane.
  if (!needs_swap_loop_in_shared(operation, op.access.type))
    return {std::max(passes, turns) * (operation == AtomicOp::compare_and_swap ? 2 : 1), repeats};
  // Approximation: a loop for a minimum or a maximum finds nothing to change, as most soon do, and so only loads.
  if (operation == AtomicOp::min || operation == AtomicOp::max) return {passes, repeats};
  return {.passes = turns, .repeats = repeats, .swap_loop = true};
}

// Each round takes passes of its own.
Cost cost_of_global_atomic(const Op& op, const AddressPattern& pattern, u32 passes, const Idealisation& ideal) {
  const bool one_lane_acts = op.access.aggregated && pattern.span == 0;
  const u32 repeats = one_lane_acts ? 1 : count_repeats(pattern);
  return {repeats == 1 || ideal.perfect_coalescing ? passes : std::max(passes, count_bank_turns(pattern)), repeats};
}

Route route_of(const Place& place) {
  switch (place.space) {
    case Space::shared_cluster: return Route::remote_shared;
    case Space::local: return Route::local;
    case Space::constant:
    case Space::param: return Route::constant;
    default: return Route::global;
  }
}

}  // namespace

u32 coalesce(const AddressPattern& pattern, u64 lowest_physical, u32 bytes, AccessKind kind, Lines& lines) {
  if (pattern.contiguous || pattern.span == 0) {
    const u32 count = coalesce_range(lowest_physical, lowest_physical + pattern.span + bytes, lines);
    if (kind != AccessKind::atomic || pattern.contiguous) return count;
    std::fill_n(lines.begin() + 1, std::popcount(pattern.lanes) - 1, lines[0]);
    return std::popcount(pattern.lanes);
  }
  switch (kind) {
    case AccessKind::load: return coalesce_load(pattern, lowest_physical, lines);
    case AccessKind::atomic: return coalesce_atomic(pattern, lowest_physical, bytes, lines);
    default: return coalesce_write(pattern, pattern.lanes, lowest_physical, bytes, lines);
  }
}

LineNumber local_line(const Executor& executor, u32 word) {
  const u64 warp = u64{executor.sm()} * executor.grid().config.sm.max_warps + executor.warp().slot;
  constexpr u64 kLines = (kPeerPhysical - kLocalPhysical) / kLineBytes;
  return line_of(kLocalPhysical) + static_cast<LineNumber>((warp * executor.grid().local_words + word) % kLines);
}

void record_access(Executor& executor, const Op& op, const AddressPattern& pattern, const Place& place, u32 bytes,
                   AccessKind kind) {
  const Idealisation& ideal = executor.world().options.ideal;
  const Route route = route_of(place);
  const bool in_shared = place.space == Space::shared || place.space == Space::shared_cluster;
  const bool is_atomic = kind == AccessKind::atomic;
  const auto lanes = static_cast<u32>(std::popcount(pattern.lanes));

  u32 ideal_passes = least_passes(pattern.lanes, bytes), passes = ideal_passes;
  if (route == Route::constant) {
    passes = count_distinct(pattern);
    ideal_passes = 1;
  } else if (route == Route::local) {
    // Each word lies in another line, and takes its pass however few lanes are active.
    passes = ideal_passes = std::max(bytes / 4, 1U);
  } else if (in_shared ? !ideal.no_bank_conflicts : route == Route::global && !ideal.perfect_coalescing) {
    passes = executor.banks().passes(pattern, bytes, in_shared && kind == AccessKind::load);
  }
  const Cost cost = !is_atomic  ? Cost{passes}
                    : in_shared ? cost_of_shared_atomic(op, pattern, passes)
                                : cost_of_global_atomic(op, pattern, passes, ideal);
  if (place.space == Space::shared) {
    SharedUse use = SharedUse::of(kind, cost.passes, ideal_passes);
    use.repeats = cost.repeats;
    use.swap_loop = cost.swap_loop;
    return executor.record(op, use);
  }

  AccessRecord& record = executor.record(op, route, kind);
  record.passes = static_cast<u16>(cost.passes);
  record.ideal_passes = static_cast<u16>(std::min(cost.passes, ideal_passes));
  record.lanes = static_cast<u8>(lanes);
  record.bytes = static_cast<u8>(bytes);
  record.repeats = static_cast<u8>(cost.repeats);
  record.float_atomic = is_atomic && ptx::is_float(op.access.type);

  if (route == Route::remote_shared) {
    Lines lines;
    u32 sectors = 0;
    for (const LineAccess line :
         std::span(lines).first(coalesce(pattern, place.address, bytes, AccessKind::load, lines))) {
      sectors += count_sectors(line.sectors);
    }
    record.remote_sectors = static_cast<u16>(sectors);
  } else if (route == Route::local) {
    add_local_lines(executor, pattern, place.address, bytes);
  } else if (route == Route::constant) {
    const u64 physical = place.region != nullptr ? place.physical(executor) : kCodePhysical + place.address;
    add_constant_addresses(executor, pattern, physical);
  } else if (place.region != nullptr) {
    Lines lines;
    // Without repeats, or where one lane acts for all, an atomic has the lines of a store.
    const AccessKind sent_as = is_atomic && cost.repeats == 1 ? AccessKind::store : kind;
    u32 count = coalesce(pattern, place.physical(executor), bytes, sent_as, lines);
    if (ideal.perfect_coalescing) count = idealise(lines, count, lanes * bytes, place.address);
    for (const LineAccess line : std::span(lines).first(count)) executor.burst().add_line(line);
  }
}

}  // namespace warpsim
