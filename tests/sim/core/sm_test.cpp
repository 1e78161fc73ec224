#include "sim/core/ready_queue.h"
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

TEST_CASE("warps become ready at their cycle, near or far") {
  ReadyQueue queue;
  queue.add(3, 1000);
  queue.add(4, 63);
  for (const auto& [time, slot] : {std::pair{63, 4}, std::pair{1000, 3}}) {
    REQUIRE(queue.next() == time);
    queue.move_to(time);
    CHECK(queue.ready() == WarpSet{1} << slot);
    queue.take(queue.ready());
  }
  CHECK(queue.next() == kNever);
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
