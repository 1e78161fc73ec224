#include "sim/exec/paths.h"
#include "tests/support/catch.h"
#include "tests/support/kernel_rig.h"

namespace warpsim {
namespace {

// Each lane takes the lock in turn, and adds one to a counter under it.
const std::string kSpinLock = R"(
SPIN: atom.global.cas.b32 %r0, [%data], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra SPIN;
ld.volatile.global.u32 %r1, [%data+4]; add.u32 %r1, %r1, 1; st.volatile.global.u32 [%data+4], %r1;
membar.gl; atom.global.exch.b32 %r0, [%data], 0;)";

TEST_CASE("the sides of a branch run one after the other, and meet again") {
  Paths paths;
  paths.start(kAllLanes);
  paths.current().pc = 10;
  paths.split(0xff, 20, 30);
  for (const LaneMask side : {LaneMask{0xff}, ~LaneMask{0xff}}) {
    REQUIRE(paths.select());
    CHECK(paths.current().lanes == side);
    paths.current().pc = 30;
  }
  REQUIRE(paths.select());
  CHECK(paths.converged());
  CHECK(paths.current().pc == 30);
}

TEST_CASE("lanes that exit are not waited for") {
  Paths paths;
  paths.start(kAllLanes);
  paths.current().pc = 30;
  paths.split(1, 20, 30);
  paths.retire(1);
  REQUIRE(paths.select());
  CHECK(paths.current().lanes == ~LaneMask{1});
}

TEST_CASE("lanes reconverge after a loop of unequal trips, in both models and modes") {
  KernelRig rig({std::string("sm.divergence=") + GENERATE("stack", "independent")});
  rig.options.mode = GENERATE(Mode::timing, Mode::functional);
  rig.run(R"(mov.u32 %r0, 0;
LOOP: add.u32 %r0, %r0, 3; activemask.b32 %r1; setp.lt.u32 %p0, %r0, %t; @%p0 bra LOOP;
activemask.b32 %r2; st.global.u32 [%mine], %r2; st.global.u32 [%mine+128], %r1;)");
  CHECK(rig.data[0] == kAllLanes);
  CHECK(rig.data[31] == kAllLanes);
  CHECK(rig.data[32 + 31] == 1U << 31U);
}

TEST_CASE("lanes that stay in a loop meet on every trip, though others break out of it") {
  KernelRig rig({std::string("sm.divergence=") + GENERATE("stack", "independent")});
  rig.options.mode = GENERATE(Mode::timing, Mode::functional);
  // On trip n of an inner loop, odd lanes look whether to leave: lane 2n + 1 leaves that loop, and lane 31 both.
  rig.run(R"(mov.u32 %r0, 0; and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; mov.u32 %r5, 0;
OUTER: .pragma "nounroll"; mov.u32 %r2, 1;
INNER: .pragma "nounroll"; @%p0 bra STAY; st.global.u32 [%mine+512], %r2;
setp.eq.u32 %p1, %t, 31; @%p1 bra OUT; st.global.u32 [%mine+640], %r2; setp.eq.u32 %p1, %t, %r2; @%p1 bra NEXT;
STAY: activemask.b32 %r3; st.global.u32 [%mine], %r3; add.u32 %r2, %r2, 2; setp.lt.u32 %p2, %r2, 8; @%p2 bra INNER;
NEXT: activemask.b32 %r5; add.u32 %r0, %r0, 1; setp.lt.u32 %p3, %r0, 2; @%p3 bra OUTER;
OUT: activemask.b32 %r4; st.global.u32 [%mine+128], %r5; st.global.u32 [%mine+256], %r4;)");
  CHECK(rig.data[0] == 0x7fff'ff55);
  CHECK(rig.data[32] == 0x7fff'ffff);
  CHECK(rig.data[64] == kAllLanes);
}

TEST_CASE("a lane that breaks out with a lock gets to free it, while the rest diverge on every trip") {
  KernelRig rig;
  rig.options.mode = GENERATE(Mode::timing, Mode::functional);
  CHECK(!rig.run(R"(and.b32 %r1, %t, 1; setp.eq.u32 %p1, %r1, 0;
LOOP: @%p1 bra EVEN; atom.global.cas.b32 %r0, [%data], 0, 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra HELD; bra LOOP;
EVEN: atom.global.cas.b32 %r0, [%data], 0, 2; setp.ne.u32 %p0, %r0, 0; @%p0 bra LOOP;
HELD: red.global.add.u32 [%data+4], 1; membar.gl; atom.global.exch.b32 %r0, [%data], 0;)")
             .fault);
  CHECK(rig.data[1] == 32);
}

TEST_CASE("lanes do not wait long for those that loop on a compare-and-swap") {
  const auto lanes_after = [](const std::string& atomic) {
    KernelRig rig;
    rig.run("mov.u32 %r1, 0; and.b32 %r2, %t, 4; LOOP:" + atomic + R"(
add.u32 %r1, %r1, %r0; add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, %r2; @%p0 bra LOOP;
activemask.b32 %r3; st.global.u32 [%mine], %r3;)");
    return rig.data[0];
  };
  CHECK(lanes_after("atom.global.cas.b32 %r0, [%mine+128], 1, 2;") == 0x0f0f'0f0f);
  CHECK(lanes_after("atom.global.add.u32 %r0, [%mine+128], 0;") == kAllLanes);
}

TEST_CASE("a lock within a warp works with independent threads, and is a deadlock on a stack") {
  KernelRig independent, stack({"sm.divergence=stack"});
  independent.options.mode = stack.options.mode = GENERATE(Mode::timing, Mode::functional);
  CHECK(!independent.run(kSpinLock).fault);
  CHECK(independent.data[1] == 32);
  const auto fault = stack.run(kSpinLock).fault;
  REQUIRE(fault);
  CHECK(fault->kind() == FaultKind::deadlock);
  CHECK_THAT(fault->what(), says("k.ptx:8") && says("wait to reconverge"));
}

TEST_CASE("a long wait that ends is no deadlock") {
  KernelRig rig;
  const LaunchResult result = rig.run(R"(mov.u32 %r0, %ctaid.x; setp.eq.u32 %p0, %r0, 0; @%p0 bra WAIT;
nanosleep.u32 1000000; st.volatile.global.u32 [%data], 1;
WAIT: ld.volatile.global.u32 %r1, [%data]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT;)",
                                      2);
  CHECK(!result.fault);
  CHECK(cycles_of(result) > 1'980'000);
}

TEST_CASE("the sanitizer finds a race within a warp, which a warp barrier mends") {
  const auto exchange = [](const std::string& between) {
    return ".shared .align 4 .b8 s[128]; mov.u32 %r0, s; mad.lo.u32 %r1, %t, 4, %r0; st.volatile.shared.u32 [%r1], "
           "%t;" +
           between +
           "xor.b32 %r2, %t, 1; mad.lo.u32 %r1, %r2, 4, %r0; ld.volatile.shared.u32 %r3, [%r1]; st.global.u32 [%mine], "
           "%r3;";
  };
  KernelRig rig;
  rig.options.sanitize = true;
  const auto fault = rig.run(exchange("")).fault;
  REQUIRE(fault);
  CHECK(fault->kind() == FaultKind::sanitizer);
  CHECK(!rig.run(exchange("bar.warp.sync -1;")).fault);
}

TEST_CASE("a stray read faults, or with permission warns once and gives zero") {
  const std::string body = "ld.global.u32 %r0, [%data+-4]; add.u32 %r0, %r0, 5; st.global.u32 [%mine], %r0;";
  KernelRig rig;
  const auto fault = rig.run(body).fault;
  REQUIRE(fault);
  CHECK_THAT(fault->what(), says("4 bytes before the start of buffer 'data'") && says("--stray-reads warn"));
  rig.options.allow_stray_reads = true;
  CHECK(rig.run(body, 4).warnings.size() == 1);
  CHECK(rig.data[0] == 5);
}

}  // namespace
}  // namespace warpsim
