#include <random>

#include "sim/config/load.h"
#include "sim/core/fetch_path.h"
#include "sim/core/load_scoreboards.h"
#include "sim/core/register_banks.h"
#include "sim/core/warp_scheduler.h"
#include "tests/support/catch.h"
#include "tests/support/kernel_rig.h"

namespace warpsim {
namespace {

// What each further copy of `step` adds.
double cycles_per(KernelRig& rig, const std::string& step, u32 threads = kWarpSize) {
  const auto time = [&](u32 steps) {
    return cycles_of(rig.run("ld.global.f32 %f0, [%mine]; ld.global.f32 %f1, [%mine+4096];" + repeated(step, steps) +
                                 "st.global.f32 [%mine], %f0;",
                             1, threads));
  };
  return static_cast<double>(time(600) - time(100)) / 500;
}

struct NoWarps final : ResidentWarps {
  u32 pc_of(u32 /*slot*/) const override { return 0; }
  u64 block_of(u32 /*slot*/) const override { return 0; }
  bool waits_for_memory(u32 /*slot*/) const override { return false; }
};

// Slots start in the order 2, 0, 5, 1.
u32 picked_by(const std::string& name, WarpSet ready, u32 last) {
  const NoWarps warps;
  PolicyCounters counters;
  const auto policy = make_policy<WarpScheduler>({name}, "test", {0, warps}, counters);
  for (const u32 slot : {2, 0, 5, 1}) policy->on_start(slot);
  return policy->pick(ready, last, 0);
}

TEST_CASE("each scheduler picks by its own rule") {
  CHECK(picked_by("gty", 0b100111, 0) == 0);
  CHECK(picked_by("gty", 0b100110, 0) == 1);
  CHECK(picked_by("gto", 0b100110, 0) == 2);
  CHECK(picked_by("lrr", 0b100111, 2) == 5);
  CHECK(picked_by("two_level", 0b100111, 2) == 0);
  CHECK(picked_by("two_level", 0b100000, 2) == 5);
}

TEST_CASE("ages agree with the order of starting, as slots are reused") {
  WarpAges young(WarpAges::Favour::youngest), old(WarpAges::Favour::oldest);
  std::mt19937_64 random(3);
  std::vector<u32> order;
  for (int step = 0; step < 2000; ++step) {
    const u32 slot = random() % kMostWarpsPerScheduler;
    std::erase(order, slot);
    order.push_back(slot);
    young.start(slot);
    old.start(slot);
    std::vector<u32> ready;
    std::ranges::copy_if(order, std::back_inserter(ready), [&](u32 /*slot*/) { return random() % 8 == 0; });
    if (ready.empty()) continue;
    WarpSet set = 0;
    for (const u32 one : ready) set |= WarpSet{1} << one;
    REQUIRE(young.favoured(set) == ready.back());
    REQUIRE(old.favoured(set) == ready.front());
  }
}

TEST_CASE("one warp may free a wgmma's operands for its whole group, however late another warp is") {
  KernelRig rig;
  rig.options.mode = GENERATE(Mode::functional, Mode::timing);
  // A tile of ones is multiplied by itself, and the first warp then clears it. The last warp first has a long loop to
  // run.
  const LaunchResult result = rig.run(R"(.shared .align 128 .b8 tile[512]; .shared .align 8 .b64 freed;
      mov.u64 %d0, tile; mad.wide.u32 %d1, %t, 4, %d0; st.shared.u32 [%d1], 0x3c003c00; shr.u64 %d0, %d0, 4;
      setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [freed], 1; fence.proxy.async; bar.sync 0;
      setp.lt.u32 %p1, %t, 96; @%p1 bra MULTIPLY; mov.u32 %r2, 20000;
      LATE: sub.u32 %r2, %r2, 1; nanosleep.u32 1; setp.ne.u32 %p2, %r2, 0; @%p2 bra LATE;
      MULTIPLY: wgmma.fence.sync.aligned;
      wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %d0, %d0, 0, 1, 1, 0, 0;
      wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
      @%p0 mbarrier.arrive.shared.b64 _, [freed]; setp.lt.u32 %p3, %t, 32; @%p3 st.shared.u32 [%d1], 0;
      st.global.u32 [%mine], %r0;)",
                                      1, 128);
  REQUIRE_FALSE(result.fault);
  constexpr u32 kTwoSixteens = 0x4c004c00;
  CHECK(std::count(rig.data.begin(), rig.data.begin() + 128, kTwoSixteens) == 128);
}

TEST_CASE("a warp goes on past the wgmma that its tensor core can queue") {
  const std::string product = "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %d0, %d0, 1, 1, 1, 0, 0;";
  const auto cycles_to_issue = [&](u32 count) {
    KernelRig rig({"sm.warpgroup_fmas_per_cycle=2", "instruction_cache.miss_latency=0"});  // 1024 cycles each
    rig.run(
        ".shared .align 128 .b8 tile[256]; mov.u64 %d0, tile; shr.u64 %d0, %d0, 4; wgmma.fence.sync.aligned;"
        "mov.u32 %r2, %clock;" +
            repeated(product, count) +
            "mov.u32 %r3, %clock; sub.u32 %r3, %r3, %r2;"
            "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; st.global.v2.u32 [%data], {%r3, %r0};",
        1, 128);
    return rig.data[0];
  };
  CHECK(cycles_to_issue(7) == Approx(100).margin(99));
  CHECK(cycles_to_issue(9) == Approx(2048).margin(100));
}

TEST_CASE("wgmma and shared loads take turns at the banks") {
  const auto cycles = [](u32 products, u32 loads) {
    const std::string trip =
        repeated("wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r0, %r1}, %d0, %d0, 1, 1, 1, 0, 0;", products) +
        repeated("ld.volatile.shared.v4.u32 {%r4, %r5, %r6, %r7}, [%r2];", loads);
    KernelRig rig({"instruction_cache.miss_latency=0"});
    return static_cast<double>(cycles_of(
        rig.run(".shared .align 128 .b8 tile[2048]; mov.u64 %d0, tile; shr.u64 %d0, %d0, 4;"
                "mov.u32 %r2, tile; mad.lo.u32 %r2, %t, 16, %r2; wgmma.fence.sync.aligned;" +
                    repeated(trip, 200) + "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" +
                    "st.global.v2.u32 [%data], {%r0, %r1};",
                1, 128)));
  };
  const double empty = cycles(0, 0);
  CHECK(cycles(2, 2) - empty == Approx(cycles(2, 0) + cycles(0, 2) - 2 * empty).epsilon(0.1));
}

TEST_CASE("a dependent chain goes at its pipe's latency, and many warps at its rate") {
  KernelRig rig({"instruction_cache.miss_latency=0"}), slow({"instruction_cache.miss_latency=0", "ops.fp32.latency=9"});
  const std::string fma = "fma.rn.f32 %f0, %f0, %f1, %f1;", ex2 = "ex2.approx.ftz.f32 %f0, %f0;";
  CHECK(cycles_per(rig, fma) == Approx(4).margin(0.1));
  CHECK(cycles_per(slow, fma) == Approx(9).margin(0.1));
  CHECK(cycles_per(rig, ex2) == Approx(17).margin(0.1));
  // A greedy scheduler would leave its last warps to finish alone.
  KernelRig fair({"instruction_cache.miss_latency=0", "sm.scheduler=lrr"});
  CHECK(cycles_per(fair, ex2, 1024) == Approx(64).margin(0.1));
}

TEST_CASE("match.any takes a turn for each value that the lanes hold") {
  KernelRig rig({"instruction_cache.miss_latency=0", "sm.scheduler=lrr"});
  const auto cycles = [&](const std::string& lane_bits, u32 threads) {
    return cycles_per(rig,
                      "mov.b32 %r0, %f0; or.b32 %r0, %r0, %t; and.b32 %r0, %r0, " + lane_bits +
                          "; match.any.sync.b32 %r0, %r0, -1; and.b32 %r0, %r0, %f1; mov.b32 %f0, %r0;",
                      threads);
  };
  CHECK(cycles("31", kWarpSize) - cycles("1", kWarpSize) == Approx(11 * 30).margin(1));
  CHECK(cycles("15", 1024) / 32 == Approx(2 * 16).margin(0.5));
}

TEST_CASE("a wide multiply holds its scheduler for three cycles") {
  const auto cycles = [](const std::string& issue_cycles) {
    KernelRig rig({"instruction_cache.miss_latency=0", "sm.scheduler=lrr", "sm.register_bank_ports=3",
                   "sm.wide_multiply_issue_cycles=" + issue_cycles});
    return cycles_per(rig,
                      "mov.b32 %r0, %f0; mul.wide.s32 %d0, %r0, %r0; mov.b64 {%f2, %f0}, %d0;" +
                          repeated("fma.rn.f32 %f0, %f0, %f2, %f2;", 7),
                      1024);
  };
  CHECK((cycles("3") - cycles("1")) / 8 == Approx(2).margin(0.2));
}

TEST_CASE("halves issue one a cycle, but cost half an issue more among floats") {
  KernelRig rig({"instruction_cache.miss_latency=0", "sm.scheduler=lrr", "sm.register_bank_ports=3"});
  const std::string half = "mov.b32 %r0, %f0; fma.rn.f16x2 %r0, %r0, %r0, %r0; mov.b32 %f0, %r0;";
  CHECK(cycles_per(rig, half, 1024) / 8 == Approx(1).margin(0.1));
  CHECK(cycles_per(rig, half + repeated("fma.rn.f32 %f0, %f0, %f1, %f1;", 2), 1024) / 8 == Approx(3.5).margin(0.15));
}

TEST_CASE("other instructions take issues from the floats around them") {
  const auto [instruction, setting, saved] = GENERATE(table<std::string, std::string, double>({
      {"ex2.approx.ftz.f32 %f0, %f0;", "sm.xu_shares_float_port=false", 1},
      {"st.volatile.shared.f32 [tile], %f0;", "sm.store_issue_cycles=1", 1},
      {"ld.volatile.shared.v4.f32 {%f2, %f3, %r0, %r1}, [tile]; fma.rn.f32 %f0, %f0, %f2, %f3;"
       "fma.rn.f32 %f0, %f0, %r0, %r1;",
       "sm.wide_load_issue_cycles=1", 2},
      {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%f0, %f2, %f3, %r0}, {%t, %t, %t, %t}, {%t, %t},"
       "{%f0, %f2, %f3, %r0};",
       "sm.tensor_issue_cycles=1", 3},
  }));
  const std::string step =
      "{ .shared .align 16 .b8 tile[16];" + instruction + "}" + repeated("fma.rn.f32 %f0, %f0, %f1, %f1;", 20);
  std::vector<std::string> settings{"instruction_cache.miss_latency=0", "gpc_cache.size=1MiB",
                                    "gpc_cache.preloaded_code=1MiB", "sm.scheduler=lrr"};
  KernelRig usual(settings);
  settings.push_back(setting);
  KernelRig without(settings);
  CAPTURE(setting);
  CHECK((cycles_per(usual, step, 1024) - cycles_per(without, step, 1024)) / 8 == Approx(saved).margin(0.7));
}

TEST_CASE("the first three loads have a scoreboard each, and the rest are awaited together") {
  std::vector<MachineInstruction> code;
  code.reserve(12);
  for (u16 reg = 0; reg < 6; ++reg) code.push_back({.name = "LDG", .is_far_load = true, .writes = {reg}});
  for (u16 reg = 0; reg < 6; ++reg) code.push_back({.name = "FADD", .reads = {reg}});
  const auto awaited = loads_awaited_together(code, std::vector<bool>(code.size()), 4);
  CHECK(awaited[6 + 2] == std::vector<u16>{2});
  CHECK(awaited[6 + 3] == std::vector<u16>{3, 4, 5});
  CHECK(awaited[6 + 4].empty());
}

TEST_CASE("a register bank gives one operand a cycle, and a second read holds up the next instruction") {
  const Config config = load_config("h100", {});
  const auto cycles_for = [&](const std::vector<BankReads>& trip) {
    RegisterBanks banks(config.sm);
    Cycle now = 0;
    for (int i = 0; i < 100; ++i) {
      for (const BankReads reads : trip) now += 1 + banks.read(reads, now);
    }
    return Approx(static_cast<double>(now) / 100).margin(0.03);
  };
  CHECK(cycles_for({{2, 1}}) == 2);
  CHECK(cycles_for({{1, 1}}) == 1);
  CHECK(cycles_for({{2, 0}, {0, 2}}) == 2);
  CHECK(cycles_for({{1, 0}, {2, 0}, {1, 0}, {0, 1}}) == 5);
}

TEST_CASE("the reuse cache gives the operands of the last two instructions for nothing") {
  const MachineInstruction fma{.writes = {1}, .reads = {1, 2, 3}, .general_reads = 0b111};
  const auto reads_after = [&](const std::vector<MachineInstruction>& before, bool follows_on = true) {
    BankAssigner banks(0);
    for (const MachineInstruction& instruction : before) banks.reads_of(instruction, true);
    const BankReads reads = banks.reads_of(fma, follows_on);
    return reads[0] + reads[1];
  };
  const MachineInstruction neighbour{.writes = {4}, .reads = {2, 4, 5}}, other{.writes = {6}, .reads = {6}};
  CHECK(reads_after({neighbour}) == 2);
  CHECK(reads_after({neighbour, other}) == 2);
  CHECK(reads_after({neighbour, other, other}) == 3);
  CHECK(reads_after({neighbour}, false) == 3);
  CHECK(reads_after({neighbour, {.writes = {2}}}) == 3);
  CHECK(reads_after({{.writes = {4}, .reads = {3, 4, 2}}}) == 3);
}

TEST_CASE("the config says how many pairs of operands share a bank") {
  for (const double share : {0.0, 0.25, 0.5}) {
    double sharing = 0;
    for (u16 a = 0; a < 100; ++a) {
      for (u16 b = 100; b < 200; ++b) {
        const MachineInstruction add{.reads = {a, b}, .general_reads = 0b11};
        sharing += BankAssigner(share).reads_of(add, false) != BankReads{1, 1} ? 1e-4 : 0;
      }
    }
    CHECK(sharing == Approx(share).margin(0.04));
  }
}

TEST_CASE("a loop that outgrows the instruction cache waits for it on every trip") {
  const Config config = load_config("h100", {});
  const auto second_trip = [&](u64 bytes) {
    FetchPath path(config, false);
    const auto trip = [&](Cycle now) {
      for (u32 line = 0; line < bytes / config.instruction_cache.line.count; ++line)
        now = path.instructions(0, line, now);
      return now;
    };
    const Cycle first = trip(0);
    return trip(first) - first;
  };
  const u64 size = config.instruction_cache.size.count;
  CHECK(second_trip(size / 2) == 0);
  CHECK(second_trip(2 * size) > 0);
  CHECK(second_trip(8 * size) > 2 * 4 * second_trip(2 * size));
}

TEST_CASE("a loop that skips about keeps its place in the GPC's cache while its lines fit") {
  const auto later_trip = [](const std::string& ways) {
    const Config config = load_config("h100", std::vector{"gpc_cache.ways=" + ways});
    FetchPath path(config, false);
    const auto lines = static_cast<u32>(config.gpc_cache.size.count / config.instruction_cache.line.count);
    Cycle now = 0, start = 0;
    for (u32 trip = 0; trip < 4; ++trip) {
      start = now;
      for (u32 line = 0; line < lines / 2; ++line) now = path.instructions(0, line / 2 + line % 2 * lines, now);
    }
    return now - start;
  };
  CHECK(later_trip("1") > 2 * later_trip("8"));
}

TEST_CASE("a constant comes from memory once, and its neighbours from nearer") {
  const Config config = load_config("h100", {});
  FetchPath path(config, true);
  CHECK(path.constant(0, 0) > 600);
  CHECK(path.constant(4, 1000) == 1000);
  CHECK(path.constant(64, 1000) == 1000 + config.constant_cache.miss_latency);
}

TEST_CASE("a barrier takes 12 cycles and 2 for each warp") {
  KernelRig rig({"instruction_cache.miss_latency=0"});
  const u32 warps = GENERATE(1U, 8U, 32U);
  CHECK(cycles_per(rig, "bar.sync 0;", warps * kWarpSize) == Approx(12 + 2 * warps).epsilon(0.1));
}

TEST_CASE("every cycle of a warp's life is charged to one reason") {
  KernelRig rig;
  const LaunchResult result = rig.run(R"(ld.global.u32 %r0, [%mine]; bar.sync 0; and.b32 %r1, %t, 7;
LOOP: popc.b32 %r2, %r0; add.u32 %r0, %r2, %r1; sub.u32 %r1, %r1, 1; setp.gt.s32 %p0, %r1, 0; @%p0 bra LOOP;
st.global.u32 [%mine+4096], %r0;)",
                                      300, 256);
  u64 charged = 0;
  for (const InstructionCounters& instruction : result.instructions) {
    for (const u64 cycles : instruction.stalls.values) charged += cycles;
  }
  CHECK(charged == result.counters[Count::warp_cycles]);
}

}  // namespace
}  // namespace warpsim
