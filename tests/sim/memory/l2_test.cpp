// A slice of L2 by itself.
#include <functional>

#include "sim/config/load.h"
#include "sim/memory/l2_slice.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

struct L2Rig {
  explicit L2Rig(const std::vector<std::string>& overrides = {})
      : config(load_config("h100", overrides)), backlogs(config.dram.channels), slice(config, 0, backlogs, counters) {}

  // The latency, with DRAM answering at once. Lines of one index share a set.
  Cycle ask(Request request, u8 partition, std::optional<u32> index = {}) {
    request.time = now += 10000;
    request.partition = partition;
    request.index = index.value_or(request.line);
    slice.requests.push_back(&request);
    slice.serve(now, ledger);
    for (const L2Slice::ToDram& fetch : std::exchange(slice.to_dram, {})) {
      if (fetch.request.is_awaited) slice.fills.push_back({now, fetch.request.miss, 0, fetch.request.partition});
    }
    slice.serve(now, ledger);
    return slice.replies.back().time - now;
  }

  Config config;
  std::vector<Cycle> backlogs;
  PolicyCounters counters;
  L2Slice slice;
  Ledger::Page ledger{};
  Cycle now = 0;
};

TEST_CASE("a far line costs the crossing once, and then has a copy near") {
  L2Rig rig;
  const Request load{.line = 5, .sectors = kAllSectors};
  const Cycle near = rig.ask(load, 0);
  CHECK(rig.ask(load, 1) == near + rig.config.l2.far_latency);
  CHECK(rig.ask(load, 1) == near);
  CHECK(rig.ledger[0][Count::dram_read_sectors] == 4);
}

TEST_CASE("a far sector comes with its neighbour") {
  L2Rig rig;
  const Cycle near = rig.ask({.line = 5, .sectors = kAllSectors}, 0), far = rig.ask({.line = 5, .sectors = 1}, 1);
  CHECK(rig.ledger[0][Count::l2_fabric_sectors] == 2);
  CHECK(rig.ask({.line = 5, .sectors = 2}, 1) == near);
  CHECK(rig.ask({.line = 5, .sectors = 4}, 1) == far);
}

TEST_CASE("a slice goes at the rate of its busiest port") {
  // L2's cycles for each of many requests that come at once, for lines that are in their home.
  const auto cycles_each = [](AccessKind kind, SectorMask sectors, u8 partition) {
    constexpr u32 kLines = 1000;
    L2Rig rig({"sm.clock_mhz=1700"});
    std::deque<Request> requests;
    for (u32 line = 0; line < kLines; ++line) rig.ask({.line = line, .sectors = kAllSectors}, 0);
    const Cycle now = rig.now + 10000;
    for (u32 line = 0; line < kLines; ++line) {
      requests.push_back({.time = now, .line = line, .kind = kind, .sectors = sectors, .index = line});
      requests.back().partition = partition;
      rig.slice.requests.push_back(&requests.back());
    }
    rig.slice.replies.clear();
    rig.slice.serve(now, rig.ledger);
    return static_cast<double>(rig.slice.replies.back().time - rig.slice.replies.front().time) / kLines;
  };
  CHECK(cycles_each(AccessKind::load, 1, 0) == Approx(1.08).epsilon(0.01));             // tags
  CHECK(cycles_each(AccessKind::load, kAllSectors, 0) == Approx(2).epsilon(0.01));      // data
  CHECK(cycles_each(AccessKind::store, kAllSectors, 0) == Approx(4.27).epsilon(0.01));  // input
  CHECK(cycles_each(AccessKind::load, kAllSectors, 1) == Approx(8).epsilon(0.01));      // fabric
}

TEST_CASE("an atomic leaves no near copy of a far line, and a store does") {
  L2Rig rig;
  const Request load{.line = 5, .sectors = 1};
  const Cycle far = rig.ask(load, 1), near = rig.ask(load, 1);
  rig.ask({.line = 5, .kind = AccessKind::store, .sectors = 1}, 1);
  CHECK(rig.ask(load, 1) == near);
  rig.ask({.line = 5, .kind = AccessKind::atomic, .sectors = 1}, 1);
  CHECK(rig.ask(load, 1) == far);
  CHECK(far > near);
}

TEST_CASE("a store to part of a sector costs the near copy that sector alone") {
  L2Rig rig;
  const Request load{.line = 5, .sectors = 1};
  const Cycle far = rig.ask(load, 1);
  REQUIRE(rig.ask(load, 1) < far);
  rig.ask({.line = 5, .kind = AccessKind::store, .sectors = 2, .partial = 2, .partial_bytes = 4}, 1);
  CHECK(rig.ask(load, 1) < far);
  CHECK(rig.ask({.line = 5, .sectors = 2}, 1) == far);
}

TEST_CASE("a write beside the home waits for a copy that is crossing") {
  L2Rig rig;
  rig.ask({.line = 5, .sectors = kAllSectors}, 0);
  const Cycle now = rig.now + 20000;
  const Request read{.time = now, .line = 5, .sectors = 1, .partition = 1, .index = 5};
  const Request write{.time = now, .line = 5, .kind = AccessKind::store, .sectors = 1, .index = 5};
  const Cycle alone = rig.ask(write, 0);
  rig.slice.requests = {&read, &write};
  rig.slice.serve(now + 1000, rig.ledger);
  CHECK(rig.slice.replies.back().time - now >= alone + rig.config.l2.far_latency);
}

// L2's cycles for each of many requests to one line, which come at once. `vary` may change each by its number.
double cycles_on_one_line(Request request, const std::function<void(Request&, u32)>& vary) {
  constexpr u32 kRequests = 1000;
  L2Rig rig({"sm.clock_mhz=1700"});
  rig.ask({.line = 5, .sectors = kAllSectors}, 0);
  request.time = rig.now + 10000;
  request.line = request.index = 5;
  std::vector<Request> requests(kRequests, request);
  for (u32 i = 0; i < kRequests; ++i) {
    vary(requests[i], i);
    rig.slice.requests.push_back(&requests[i]);
  }
  rig.slice.replies.clear();
  rig.slice.serve(request.time + 10000, rig.ledger);
  return static_cast<double>(std::ranges::max(rig.slice.replies, {}, &Reply::time).time - request.time) / kRequests;
}

TEST_CASE("partial stores from both partitions share their home's data port") {
  const auto from_both = [](Request& request, u32 i) { request.partition = i % 2; };
  const Request whole{.kind = AccessKind::store, .sectors = 1};
  const Request part{.kind = AccessKind::store, .sectors = 1, .partial = 1, .partial_bytes = 4};
  CHECK(cycles_on_one_line(whole, from_both) < 1.5);
  CHECK(cycles_on_one_line(part, from_both) == Approx(2.3).margin(0.1));
}

TEST_CASE("float atomics wait for the last on their word, and let those on another pass") {
  const Request add{.kind = AccessKind::atomic,
                    .sectors = 1,
                    .partial = 1,
                    .partial_bytes = 4,
                    .float_atomic = true,
                    .returns = false};
  CHECK(cycles_on_one_line(add, [](Request&, u32) {}) == Approx(3.1).margin(0.1));
  CHECK(cycles_on_one_line(add, [](Request& request, u32 i) { request.word = i / 32 % 2; }) < 1.8);
}

TEST_CASE("doubles are added half a sector at a turn, and 64-bit integers a sector") {
  const auto ticks = [](bool is_float) {
    L2Rig rig;
    rig.ask({.line = 5,
             .kind = AccessKind::atomic,
             .sectors = kAllSectors,
             .float_atomic = is_float,
             .wide_atomic = true,
             .returns = false},
            0);
    return rig.ledger[0][Count::l2_atomic_ticks];
  };
  CHECK(ticks(true) == 2 * ticks(false));
}

TEST_CASE("a store beside a line's home costs the other partition all of its copy") {
  L2Rig rig;
  const Request load{.line = 5, .sectors = 1};
  const Cycle far = rig.ask(load, 1);
  REQUIRE(rig.ask(load, 1) < far);
  rig.ask({.line = 5, .kind = AccessKind::store, .sectors = 8}, 0);
  CHECK(rig.ask(load, 1) == far);
}

// How long a hit takes that follows a miss and a write, if DRAM needs 300 cycles.
Cycle hit_behind_write(LineNumber written, u8 hit_partition) {
  L2Rig rig;
  Request hit{.line = 9, .token = 3, .sectors = 1, .partition = hit_partition, .home = hit_partition, .index = 9};
  rig.ask(hit, hit_partition);
  const Cycle now = hit.time = rig.now + 10000;
  const Request miss{.time = now, .line = 5, .token = 1, .sectors = 1, .index = 5};
  const Request write{
      .time = now, .line = written, .token = 2, .kind = AccessKind::store, .sectors = 8, .index = written};
  rig.slice.replies.clear();
  rig.slice.requests = {&miss, &write, &hit};
  rig.slice.serve(now + 100, rig.ledger);
  rig.slice.fills.push_back({now + 300, rig.slice.to_dram.at(0).request.miss, 0, 0});
  rig.slice.serve(now + 200, rig.ledger);
  CHECK(rig.slice.has_stalled_requests() == (written == miss.line));
  rig.slice.serve(now + 400, rig.ledger);
  REQUIRE(rig.slice.replies.size() == 3);
  return std::ranges::find(rig.slice.replies, hit.token, &Reply::token)->time - now - rig.config.l2.latency;
}

TEST_CASE("a write to a line that is being fetched stalls its slice, and no other") {
  CHECK(hit_behind_write(5, 0) >= 300);
  CHECK(hit_behind_write(5, 0) < 310);
  CHECK(hit_behind_write(6, 0) < 10);
  CHECK(hit_behind_write(5, 1) < 10);
}

TEST_CASE("a miss that finds no room stalls its slice until a fetch is back") {
  const u32 room = GENERATE(1U, 2U);
  L2Rig rig({"l2.max_pending_fetches=" + std::to_string(room)});
  Request hit{.line = 9, .token = 3, .sectors = 1, .index = 9};
  rig.ask(hit, 0);
  const Cycle now = hit.time = rig.now + 10000;
  const Request first{.time = now, .line = 5, .token = 1, .sectors = 1, .index = 5};
  const Request second{.time = now, .line = 6, .token = 2, .sectors = 1, .index = 6};
  rig.slice.replies.clear();
  rig.slice.requests = {&first, &second, &hit};
  rig.slice.serve(now + 100, rig.ledger);
  REQUIRE(rig.slice.to_dram.size() == room);
  rig.slice.fills.push_back({now + 300, rig.slice.to_dram[0].request.miss, 0, 0});
  rig.slice.serve(now + 400, rig.ledger);
  CHECK(rig.slice.to_dram.size() == 2);
  const Cycle waited =
      std::ranges::find(rig.slice.replies, hit.token, &Reply::token)->time - now - rig.config.l2.latency;
  CHECK(waited == Approx(room == 1 ? 300 : 0).margin(10));
}

TEST_CASE("a far write waits until its own partition has the copy that it is fetching") {
  L2Rig rig;
  rig.ask({.line = 5, .sectors = kAllSectors}, 0);
  const Cycle now = rig.now + 10000;
  const Request read{.time = now, .line = 5, .token = 1, .sectors = 1, .partition = 1, .index = 5};
  Request write = read;
  write.kind = AccessKind::store;
  const Cycle alone = rig.ask(write, 1);
  rig.slice.requests = {&read, &write};
  rig.slice.serve(now + 1000, rig.ledger);
  CHECK(rig.slice.replies.back().time - now >= alone + rig.config.l2.far_latency);
}

TEST_CASE("a miss goes to DRAM only when it has had its turn at L2") {
  L2Rig rig;
  const Request write{.line = 9, .kind = AccessKind::store, .sectors = kAllSectors, .index = 9};
  const Request miss{.line = 5, .sectors = 1, .index = 5};
  rig.slice.requests.assign(20, &write);
  rig.slice.requests.push_back(&miss);
  rig.slice.serve(1000, rig.ledger);
  const DramRequest fetch = rig.slice.to_dram.at(0).request;
  CHECK(fetch.arrival > 80);

  DramController channel(rig.config, 0, rig.counters);
  channel.add(fetch);
  channel.advance(fetch.arrival, rig.ledger);
  CHECK(channel.fills.empty());  // an earlier one may yet come
  channel.advance(fetch.arrival + 1, rig.ledger);
  CHECK(channel.fills.size() == 1);
}

TEST_CASE("a peer's write that has yet to land holds up no other write") {
  L2Rig rig;
  const Request write{.time = 100, .line = 5, .kind = AccessKind::store, .sectors = 1, .landing_delay = 700};
  rig.slice.requests = {&write, &write};
  rig.slice.serve(200, rig.ledger);
  CHECK(rig.slice.replies.size() == 2);
}

TEST_CASE("a partly written line that is cleaned is fetched, and is then whole") {
  L2Rig rig({"l2.max_partial_ways=1"});
  for (const LineNumber line : {5, 6}) {
    const Request write{.line = line, .kind = AccessKind::store, .sectors = 1, .partial = 1, .partial_bytes = 4};
    rig.ask(write, 0, 5);
  }
  CHECK(rig.ledger[0][Count::dram_read_sectors] == 1);
  CHECK(rig.ledger[0][Count::dram_write_sectors] == 1);
  rig.ask({.line = 5, .sectors = 1}, 0);
  CHECK(rig.slice.replies.back().served_by == ServedBy::l2);
}

TEST_CASE("an atomic that returns values keeps the unit for longer, the more they are") {
  const auto ticks = [](bool returns, SectorMask sectors, SectorMask partial) {
    L2Rig rig;
    rig.ask({.line = 5, .kind = AccessKind::atomic, .sectors = sectors, .partial = partial, .returns = returns}, 0);
    return static_cast<double>(rig.ledger[0][Count::l2_atomic_ticks]);
  };
  const double one_word = ticks(true, 1, 1);
  CHECK(one_word / ticks(false, 1, 1) == Approx(1.35).margin(0.02));
  // An H100 takes 2.1 of L2's cycles for a word, 3.1 for a sector and 9.2 for a line.
  CHECK(ticks(true, 1, 0) / one_word == Approx(3.1 / 2.1).epsilon(0.1));
  CHECK(ticks(true, kAllSectors, 0) / one_word == Approx(9.2 / 2.1).epsilon(0.1));
}

// How many accesses L2 makes for reads of one line, which come `lag` apart from these GPCs.
u64 accesses_for(const std::vector<u32>& gpcs, Cycle lag, bool hits, const std::vector<std::string>& overrides = {}) {
  L2Rig rig(overrides);
  if (hits) rig.ask({.line = 5, .sectors = kAllSectors}, 0);
  rig.ledger = {};
  Cycle time = rig.now + 10000;
  std::deque<Request> requests;
  for (const u32 gpc : gpcs) {
    requests.push_back(
        {.time = time += lag, .line = 5, .token = gpc << kTokenBitsInGpc, .sectors = kAllSectors, .index = 5});
    rig.slice.requests.push_back(&requests.back());
  }
  rig.slice.serve(time, rig.ledger);
  CHECK(rig.ledger[0][Count::l2_read_sectors] + rig.ledger[0][Count::merged_read_sectors] == 4 * gpcs.size());
  return rig.ledger[0][Count::l2_read_sectors] / 4;
}

TEST_CASE("up to four reads from a GPC share an access, until its data has left L2") {
  CHECK(accesses_for({0, 0, 0, 0}, 1, true) == 1);
  CHECK(accesses_for({0, 0, 0, 0, 0}, 1, true) == 2);
  CHECK(accesses_for({0, 2}, 1, true) == 2);
  CHECK(accesses_for({0, 0}, 50, true) == 1);
  CHECK(accesses_for({0, 0}, 100, true) == 2);
  CHECK(accesses_for({0, 0}, 100, false) == 1);
  CHECK(accesses_for({0, 0}, 1, true, {"crossbar.merge_group=0"}) == 2);
}

TEST_CASE("hastened write-backs keep L2 as dirty as it is") {
  L2Rig rig({"l2.size=160KiB", "l2.ways=16", "l2.max_dirty_ways=6"});
  const auto write = [&](std::initializer_list<LineNumber> lines) {
    for (const LineNumber line : lines) rig.ask({.line = line, .kind = AccessKind::store, .sectors = kAllSectors}, 0);
    return rig.slice.dirty_lines();
  };
  CHECK(write({1, 2, 3}) == 3);
  rig.slice.hasten_write_backs(true);
  CHECK(write({3, 4, 5}) == 3);
  CHECK(rig.ledger[0][Count::dram_write_sectors] == 8);
  rig.slice.hasten_write_backs(false);
  CHECK(write({6, 7, 8, 9}) == 6);
}

TEST_CASE("L2 fetches 64 bytes for one sector") {
  L2Rig rig;
  rig.ask({.line = 5, .sectors = 0b0100}, 0);
  rig.ask({.line = 5, .sectors = 0b1000}, 0);
  CHECK(rig.ledger[0][Count::dram_read_sectors] == 2);
}

TEST_CASE("writes stay in L2 until a set has too many, and a partial sector is then read first") {
  L2Rig rig({"l2.size=160KiB", "l2.ways=16", "l2.max_dirty_ways=2"});
  for (LineNumber line = 0; line < 3; ++line) {
    CHECK(rig.ledger[0][Count::dram_write_sectors] == 0);
    rig.ask({.line = line, .kind = AccessKind::store, .sectors = 0b0011, .partial = 0b0001}, 0);
  }
  CHECK(rig.ledger[0][Count::dram_write_sectors] == 2);
  CHECK(rig.ledger[0][Count::dram_read_sectors] == 1);
}

TEST_CASE("a sector is whole once all its bytes are written, and a set keeps few lines that are not") {
  L2Rig rig({"l2.size=160KiB", "l2.ways=16", "l2.max_partial_ways=3"});
  const auto [quarters, lines_read] = GENERATE(std::pair(3, 2U), std::pair(4, 0U));
  for (LineNumber line = 0; line < 5; ++line) {
    for (int i = 0; i < quarters; ++i)
      rig.ask({.line = line, .kind = AccessKind::store, .sectors = 1, .partial = 1, .partial_bytes = 8}, 0);
  }
  CHECK(rig.ledger[0][Count::dram_read_sectors] == lines_read);
  CHECK(rig.ledger[0][Count::dram_write_sectors] == lines_read);
}

TEST_CASE("a write of one sector costs more than a quarter of a line, and part of one takes a second packet") {
  const auto busy_with = [](SectorMask sectors, SectorMask partial) {
    L2Rig rig;
    for (const u8 partition : {0, 1})
      rig.ask({.line = 5, .kind = AccessKind::store, .sectors = sectors, .partial = partial, .returns = false},
              partition);
    return busiest_l2_ticks(rig.ledger[0]);
  };
  const double line = busy_with(kAllSectors, 0);
  CHECK(busy_with(0b0011, 0) == Approx(line / 2));
  CHECK(busy_with(0b0001, 0) == Approx(line * 15 / 41).epsilon(0.05));
  CHECK(busy_with(0b0001, 0b0001) == Approx(line / 2));
}

}  // namespace
}  // namespace warpsim
