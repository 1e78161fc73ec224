// What all caches share, and L1 by itself.
#include <set>

#include "sim/cache/interleave.h"
#include "sim/config/load.h"
#include "sim/core/l1_cache.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

struct OneSet {
  explicit OneSet(const std::string& policy)
      : cache(1, 4, make_policy<Replacement>({policy}, "test", {1, 4}, counters)) {
    cache.make_sets();
  }

  bool hits(LineNumber line) {
    if (cache.find({.line = line}).line != nullptr) return true;
    SectorCache::Evicted evicted;
    cache.insert({.line = line}, evicted);
    return false;
  }
  void touch(std::initializer_list<LineNumber> lines) {
    for (const LineNumber line : lines) hits(line);
  }

  PolicyCounters counters;
  SectorCache cache;
};

TEST_CASE("LRU evicts the line that was used longest ago") {
  OneSet set("lru");
  set.touch({1, 2, 3, 4, 1, 5});
  CHECK(set.hits(1));
  CHECK(set.hits(3));
  CHECK(!set.hits(2));
}

TEST_CASE("SRRIP keeps a reused line through a scan that flushes LRU") {
  OneSet lru("lru"), srrip("srrip");
  for (OneSet* set : {&lru, &srrip}) set->touch({1, 1, 10, 11, 12, 13, 14});
  CHECK(!lru.hits(1));
  CHECK(srrip.hits(1));
  OneSet usual(load_config("h100", {}).l1.replacement.name);
  usual.touch({1, 1, 10, 11, 12, 13, 14});
  CHECK(usual.hits(1));
  CHECK(srrip.counters.at("policy__test.agings.sum") > 0);
}

TEST_CASE("a line that is being fetched is never the victim") {
  OneSet set(GENERATE("lru", "srrip", "random"));
  set.touch({1, 2, 3, 4});
  set.cache.pin(0, 0);
  set.touch({5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
  CHECK(set.hits(1));
}

TEST_CASE("a divisor gives the quotient at the edges of its range") {
  const u32 value = GENERATE(1U, 2U, 3U, 40U, 641U, 65537U, ~0U);
  const u32 last_multiple = ~0U / value * value;
  for (const u32 number : {0U, value - 1, value, last_multiple - 1, last_multiple, ~0U})
    CHECK(Divisor(value).quotient(number) == number / value);
}

TEST_CASE("every round of items covers every unit, whatever their number") {
  const u32 units = GENERATE(1U, 7U, 40U);
  std::set<u32> seen;
  for (u32 item = 9 * units; item < 10 * units; ++item) seen.insert(interleave(item, Divisor(units)).unit);
  CHECK(seen.size() == units);
  CHECK(*seen.rbegin() == units - 1);
}

struct L1Rig {
  explicit L1Rig(const std::vector<std::string>& overrides = {})
      : config(load_config("h100", overrides)), l1(config, 0, counters) {
    l1.reset(0);
  }
  L1Cache::Lookup load(LineNumber line, SectorMask sectors, Cycle time) {
    return l1.read({.time = time, .line = line, .sectors = sectors}, true);
  }

  Config config;
  PolicyCounters counters;
  L1Cache l1;
};

TEST_CASE("L1 fetches only the sectors that are neither there nor on their way") {
  L1Rig rig;
  rig.load(7, 0b0001, 0);
  rig.load(7, 0b0001, 1);
  REQUIRE(rig.l1.outbox.size() == 1);
  int resumed = 0;
  rig.l1.receive({300, rig.l1.outbox[0].token}, [&](u32, Cycle) { ++resumed; });
  CHECK(resumed == 2);
  CHECK(rig.load(7, 0b0001, 200).ready == 300);
  CHECK(rig.load(7, 0b0011, 400).fetched == 0b0010);
}

TEST_CASE("a load waits for its own sectors, and for no others of their line") {
  L1Rig rig;
  const auto load = [&](u32 token, SectorMask sectors) {
    rig.l1.read({.line = 7, .token = token, .sectors = sectors}, true);
  };
  load(0, 0b0001);
  load(1, 0b0010);
  load(2, 0b0011);
  load(3, 0b0110);
  REQUIRE(rig.l1.outbox.size() == 3);
  std::array<Cycle, 4> resumed{};
  const std::array<Cycle, 3> times{500, 300, 400};
  for (const size_t fetch : GENERATE(std::vector<size_t>{0, 1, 2}, std::vector<size_t>{1, 2, 0}))
    rig.l1.receive({times[fetch], rig.l1.outbox[fetch].token}, [&](u32 token, Cycle time) { resumed[token] += time; });
  CHECK(resumed == std::array<Cycle, 4>{500, 300, 500, 400});
  CHECK(rig.load(7, 0b0111, 600).ready == 600);
}

TEST_CASE("a store to a line that is in transit loses what the line held") {
  L1Rig rig;
  const auto store = [&](LineNumber line, Cycle time) {
    rig.l1.write(
        {.time = time, .line = line, .kind = AccessKind::store, .sectors = 1, .partial = 1, .partial_bytes = 4}, true);
  };
  const auto fill = [&] { rig.l1.receive({300, rig.l1.outbox[0].token}, [](u32, Cycle) {}); };
  rig.load(7, 0b1000, 0);
  SECTION("one that is being fetched") {
    store(7, 10);
    fill();
    CHECK(rig.load(7, 0b1000, 2000).fetched == 0b1000);
  }
  SECTION("one whose last store has yet to leave") {
    fill();
    const Cycle gap = GENERATE(32, 200);
    for (LineNumber line = 7; line < 7 + kWarpSize; ++line) store(line, 1000);
    store(7, 1000 + gap - 1);
    CHECK(rig.load(7, 0b1000, 2000).fetched == (gap == 32 ? 0b1000 : 0));
  }
}

TEST_CASE("partial stores to one line leave L1 as one, unless another line takes its place in the buffer") {
  L1Rig rig;
  const auto [pitch, leaving] = GENERATE(std::pair(1U, 2U), std::pair(32U, 8U));
  for (Cycle time = 0; time < 4; ++time) {
    for (const LineNumber line : {7U, 7 + pitch})
      rig.l1.write({.time = time, .line = line, .kind = AccessKind::store, .sectors = 0xf, .partial = 0xf}, true);
  }
  CHECK(rig.l1.outbox.size() == leaving);
}

TEST_CASE("the stride prefetcher runs ahead once a stride repeats") {
  L1Rig rig({"l1.prefetcher=stride", "l1.prefetcher.degree=3"});
  for (u32 step = 0; step < 3; ++step) rig.load(100 + 10 * step, kAllSectors, 10 * step);
  REQUIRE(rig.l1.outbox.size() == 6);
  CHECK(rig.l1.outbox.back().line == 150);
  CHECK(rig.counters.at("policy__l1.prefetcher.lines_wished.sum") == 3);
}

}  // namespace
}  // namespace warpsim
