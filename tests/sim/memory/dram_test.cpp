// A channel of DRAM by itself.
#include <set>

#include "sim/config/load.h"
#include "sim/memory/dram_controller.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

struct DramRun {
  u64 row_hits;
  Cycle last;
};

DramRun read_rows(const std::string& scheduler, const std::vector<u32>& rows) {
  PolicyCounters counters;
  DramController channel(
      load_config("h100", std::vector<std::string>{"dram.scheduler=" + scheduler, "dram.refresh_ns=0"}), 0, counters);
  for (const u32 row : rows) channel.add({.row = row, .sectors = 4, .is_awaited = true});
  Ledger::Page ledger{};
  channel.advance(100000, ledger);
  return {ledger[0][Count::dram_row_hits], channel.fills.back().time};
}

TEST_CASE("reads of an open row hit, and are quicker than those that change it") {
  const DramRun same = read_rows("fcfs", {1, 1, 1, 1}), alternating = read_rows("fcfs", {1, 2, 1, 2});
  CHECK(same.row_hits == 3);
  CHECK(alternating.row_hits == 0);
  CHECK(same.last + 200 < alternating.last);
}

TEST_CASE("about one lone read in seven waits for its bank's refresh") {
  PolicyCounters counters;
  DramController channel(load_config("h100", {}), 3, counters);
  Ledger::Page ledger{};
  std::multiset<Cycle> latencies;
  for (Cycle time = 0; time < 1'000'000; time += 1001) {
    channel.add({.arrival = time, .sectors = 2, .is_awaited = true});
    channel.advance(time + 1, ledger);
    latencies.insert(channel.fills.back().time - time);
  }
  CHECK(latencies.size() - latencies.count(*latencies.begin()) == Approx(150).margin(10));
  CHECK(*latencies.rbegin() - *latencies.begin() == Approx(440).margin(15));
}

TEST_CASE("the first-ready scheduler gathers a row's reads") {
  CHECK(read_rows("fr_fcfs", {1, 2, 1, 2}).row_hits == 2);
}

}  // namespace
}  // namespace warpsim
