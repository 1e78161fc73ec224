// A timed block is computed ahead of the clock, and neither its values nor its times may show that.
#include "sim/observer.h"
#include "tests/support/catch.h"
#include "tests/support/kernel_rig.h"

namespace warpsim {
namespace {

// A warp that is watched is computed an op at a time, each in its own cycle.
struct WatchAll final : Observer {
  bool watches_warps() const override { return true; }
};

// Each warp works for a time of its own between barriers, and they leave one by one.
constexpr const char* kUnevenWarps = R"(.shared .align 4 .b8 tile[1024]; mov.u64 %d0, tile;
    mad.wide.u32 %d1, %t, 4, %d0; xor.b32 %r0, %t, 32; mad.wide.u32 %d2, %r0, 4, %d0;
    shr.u32 %r1, %t, 5; mad.lo.u32 %r2, %r1, 9, 60; mov.u32 %r3, %t;
  ROUND:
    mov.u32 %r4, %r1;
  WORK:
    mad.lo.u32 %r3, %r3, 5, 1; setp.ne.u32 %p0, %r4, 0; sub.u32 %r4, %r4, 1; @%p0 bra WORK;
    st.shared.u32 [%d1], %r3; bar.sync 0; ld.shared.u32 %r5, [%d2]; add.u32 %r3, %r3, %r5; bar.sync 0;
    sub.u32 %r2, %r2, 1; setp.ne.u32 %p1, %r2, 0; @%p1 bra ROUND;
    st.global.u32 [%mine], %r3;)";

TEST_CASE("a block that runs ahead through its barriers takes the time of one that keeps step") {
  KernelRig rig;
  const LaunchResult ahead = rig.run(kUnevenWarps, 1, 256);
  const std::vector<u32> values = rig.data;
  WatchAll watcher;
  rig.options.observers = {&watcher};
  const LaunchResult in_step = rig.run(kUnevenWarps, 1, 256);
  REQUIRE_FALSE(ahead.fault);
  CHECK(std::memcmp(rig.data.data(), values.data(), 256 * sizeof(u32)) == 0);
  CHECK(ahead.warp_instructions == in_step.warp_instructions);
  CHECK(cycles_of(ahead) == cycles_of(in_step));
}

TEST_CASE("a clock read after a barrier is later than the slowest warp's before it") {
  KernelRig rig;
  rig.run(R"(setp.ge.u32 %p0, %t, 32; @%p0 bra MEET; ld.global.u32 %r0, [%data+4096];)" +
              repeated("mad.lo.u32 %r0, %r0, %r0, %t;", 300) +
              R"(st.global.u32 [%data+4096], %r0; mov.u32 %r1, %clock; st.global.u32 [%data+2048], %r1;
              MEET: bar.sync 0; mov.u32 %r1, %clock; st.global.u32 [%mine], %r1;)",
          1, 128);
  for (u32 warp = 0; warp < 4; ++warp) CHECK(rig.data[warp * kWarpSize] > rig.data[512]);
}

TEST_CASE("warps that a barrier has woken go on, though they are computed to their ends before they issue again") {
  KernelRig rig;
  const LaunchResult result =
      rig.run(R"(.shared .align 4 .b8 tile[512]; mov.u64 %d0, tile; mad.wide.u32 %d1, %t, 4, %d0;
      st.shared.u32 [%d1], %t; setp.eq.u32 %p0, %t, 5; bar.red.or.pred %p1, 0, %p0;
      ld.shared.u32 %r0, [%d0+8]; mad.wide.u32 %d2, %r0, 4, %data; ld.global.u32 %r1, [%d2+4096];
      st.shared.u32 [%d1], %r1; selp.u32 %r2, %r0, 0, %p1; st.global.u32 [%mine], %r2;)",
              1, 128);
  CHECK_FALSE(result.fault);
  CHECK(std::count(rig.data.begin(), rig.data.begin() + 128, 2) == 128);
}

TEST_CASE("a block that has been computed to its end is no deadlock, however long it takes to issue") {
  KernelRig rig({"ops.transcendental.latency=10000"});
  const LaunchResult result = rig.run("ld.global.f32 %f0, [%mine];" + repeated("ex2.approx.ftz.f32 %f0, %f0;", 200) +
                                          "bar.sync 0; st.global.f32 [%mine], %f0;",
                                      1, 64);
  CHECK_FALSE(result.fault);
  CHECK(cycles_of(result) > 2'000'000);
}

}  // namespace
}  // namespace warpsim
