// Policies that use each hook, policies that answer with nonsense, and an observer; for tests/cli/test_plugins.py.
#include <warpsim/policies.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

using namespace warpsim;

namespace {

u32 answer_of(const PolicySetup& setup) { return static_cast<u32>(setup.parameter("answer")); }
const PolicyParameter kAnswer{"answer", 0, 0, ~0U, "What it always says"};

// Issues only in every `period`-th cycle, and counts what happens in L1.
struct Listener final : WarpScheduler {
  Listener(const PolicySetup& setup, const Shape& /*shape*/)
      : period(static_cast<Cycle>(setup.parameter("period"))),
        events{&setup.counter("hits"), &setup.counter("misses"), &setup.counter("evictions")} {}
  bool watches_l1() const override { return true; }
  void on_l1(const L1Event& event) override { *events[static_cast<size_t>(event.kind)] += event.slot != kNoWarp; }
  u32 pick(WarpSet ready, u32 /*last*/, Cycle now) override {
    return now % period == 0 ? std::countr_zero(ready) : kNoWarp;
  }
  Cycle period;
  std::array<u64*, 3> events;
};

// Each fill asks for the next line, without end.
struct Chain final : Prefetcher {
  Chain(const PolicySetup& setup, const Shape& /*shape*/) : fills(setup.counter("fills")) {}
  void on_load(const Request& /*load*/, bool /*hit*/) override {}
  void on_fill(const CacheFill& fill) override {
    ++fills;
    wishes.push_back({fill.line + 1, kAllSectors});
  }
  u64& fills;
};

struct KeepNothing final : Replacement {
  KeepNothing(const PolicySetup& /*setup*/, const Shape& /*shape*/) {}
  bool bypasses(const CacheVisit& /*visit*/) override { return true; }
  void on_hit(const CacheVisit& /*visit*/, u8* /*marks*/, u32 /*way*/) override {}
  void on_fill(const CacheVisit& /*visit*/, u8* /*marks*/, u32 /*way*/) override {}
  u32 victim(const CacheVisit& /*visit*/, u8* /*marks*/, u64 ways) override { return std::countr_zero(ways); }
};

struct OneBlockAtATime final : BlockPlacer {
  OneBlockAtATime(const PolicySetup& /*setup*/, const Shape& /*shape*/) {}
  u32 place(std::span<const u16> /*room*/, u64 /*block*/, Cycle /*now*/) override {
    return std::exchange(is_busy, true) ? kNoSm : 0;
  }
  void on_block_end(u32 /*sm*/, Cycle /*now*/) override { is_busy = false; }
  bool is_busy = false;
};

struct StubbornScheduler final : WarpScheduler {
  StubbornScheduler(const PolicySetup& setup, const Shape& /*shape*/) : answer(answer_of(setup)) {}
  u32 pick(WarpSet /*ready*/, u32 /*last*/, Cycle /*now*/) override { return answer; }
  u32 answer;
};

struct Sleepless final : WarpScheduler {
  Sleepless(const PolicySetup& /*setup*/, const Shape& /*shape*/) { wake_at(0); }
  void on_wake(Cycle asked_for) override { wake_at(asked_for); }
  u32 pick(WarpSet ready, u32 /*last*/, Cycle /*now*/) override { return std::countr_zero(ready); }
};

struct StubbornReplacement final : Replacement {
  StubbornReplacement(const PolicySetup& setup, const Shape& /*shape*/) : answer(answer_of(setup)) {}
  void on_hit(const CacheVisit& /*visit*/, u8* /*marks*/, u32 /*way*/) override {}
  void on_fill(const CacheVisit& /*visit*/, u8* /*marks*/, u32 /*way*/) override {}
  u32 victim(const CacheVisit& /*visit*/, u8* /*marks*/, u64 /*ways*/) override { return answer; }
  u32 answer;
};

struct StubbornDram final : DramScheduler {
  StubbornDram(const PolicySetup& setup, const Shape& /*shape*/) : answer(answer_of(setup)) {}
  size_t pick(std::span<const DramRequest> /*window*/, const DramChannel& /*channel*/) override { return answer; }
  u32 answer;
};

struct StubbornPlacer final : BlockPlacer {
  StubbornPlacer(const PolicySetup& setup, const Shape& /*shape*/) : answer(answer_of(setup)) {}
  u32 place(std::span<const u16> /*room*/, u64 /*block*/, Cycle /*now*/) override { return answer; }
  u32 answer;
};

// With WITNESS in the environment, it prints what it saw, and a hash of the order in which it did.
struct Witness final : Observer {
  bool watches_warps() const override { return is_on; }
  bool watches(const WarpIdentity& warp) const override { return note_thread() && warp.block == 1 && warp.warp == 0; }
  bool watches_accesses() const override { return is_on; }
  void on_issue(const IssueEvent& event) override {
    if (event.addresses.empty() || lane_0 != 0) return;
    lane_0 = event.addresses[0];
    lane_1 = event.addresses[1];
  }
  void on_access(const AccessEvent& event) override {
    note_thread();
    ++accesses;
    order = order * 31 + event.address + static_cast<u64>(event.done);
    lines_of_lane_0 += lane_0 != 0 && event.address == lane_0 ? 1 : 0;
  }
  void on_epoch(const EpochEvent& event) override { cycles += event.end - event.begin; }
  void on_finish() override {
    if (!is_on) return;
    std::fprintf(stderr, "witness %lu %lu %lu %ld %d %lu\n", accesses, lane_1 - lane_0, lines_of_lane_0, cycles,
                 saw_other_thread ? 1 : 0, order);
  }
  bool note_thread() const {
    saw_other_thread |= std::this_thread::get_id() != thread;
    return true;
  }

  bool is_on = std::getenv("WITNESS") != nullptr;
  std::thread::id thread = std::this_thread::get_id();
  mutable bool saw_other_thread = false;
  u64 accesses = 0, order = 0, lane_0 = 0, lane_1 = 0, lines_of_lane_0 = 0;
  Cycle cycles = 0;
};

const RegisterPolicy<Listener> kListener{{"listener", "", {{"period", 1, 1, 100, ""}}}};
const RegisterPolicy<Chain> kChain{{"chain", ""}};
const RegisterPolicy<KeepNothing> kKeepNothing{{"keep_nothing", ""}};
const RegisterPolicy<OneBlockAtATime> kOneBlockAtATime{{"one_at_a_time", ""}};
const RegisterPolicy<Sleepless> kSleepless{{"sleepless", ""}};
const RegisterPolicy<StubbornScheduler> kStubbornScheduler{{"stubborn", "", {kAnswer}}};
const RegisterPolicy<StubbornReplacement> kStubbornReplacement{{"stubborn", "", {kAnswer}}};
const RegisterPolicy<StubbornDram> kStubbornDram{{"stubborn", "", {kAnswer}}};
const RegisterPolicy<StubbornPlacer> kStubbornPlacer{{"stubborn", "", {kAnswer}}};
const RegisterObserver<Witness> kWitness;

}  // namespace
