// How long global accesses take. The figures are those of an H100.
#include <algorithm>
#include <span>

#include "tests/support/catch.h"
#include "tests/support/kernel_rig.h"

namespace warpsim {
namespace {

// The cycles of `timed`, which leaves a zero in %r0. In both parts %d0 points `stride` bytes further for each lane.
double cycles_of_part(u32 stride, const std::string& before, const std::string& timed, const std::string& after = "") {
  KernelRig rig({"instruction_cache.miss_latency=0"});
  rig.run("mov.u32 %r0, 0; mad.wide.u32 %d0, %t, " + std::to_string(stride) + ", %data;" + before +
          ".shared .b32 sink; st.volatile.shared.u32 [sink], %r0; mov.u32 %r8, %clock;" + timed +
          "st.volatile.shared.u32 [sink], %r0; mov.u32 %r9, %clock;" + after +
          "sub.u32 %r9, %r9, %r8; st.global.u32 [%data], %r9;");
  return rig.data[0];
}

const std::string kLoad = "ld.global.u32 %r0, [%d0];";

TEST_CASE("a hit takes a cycle more for each further line in its fullest bank of tags") {
  const auto hit = [](u32 stride) { return cycles_of_part(stride, kLoad, kLoad); };
  CHECK(hit(132) - hit(4) == 7);
  CHECK(hit(4100) - hit(4) == 7);
  CHECK(hit(364) - hit(4) > 7);  // 9 on the card, whose hash is not known
}

TEST_CASE("a wide local access takes a pass for each word, however few lanes are active") {
  const auto load = [](const std::string& lanes) {
    const std::string store = ".local .align 16 .b8 frame[16]; st.local.v4.u32 [frame], {%t, %t, %t, %t};";
    return cycles_of_part(4, store + "setp.lt.u32 %p0, %t, " + lanes + ";",
                          "@%p0 ld.volatile.local.v4.u32 {%r1, %r2, %r3, %r4}, [frame]; and.b32 %r0, %r4, 64;");
  };
  CHECK(load("1") == load("32"));
}

// %r1 is a word of a shared table, in bank %t / lanes_on_word, or in bank 0 if the rows are 32 words long.
double cycles_of_shared_atomic(u32 lanes_on_word, u32 row_words, const std::string& atomic) {
  return cycles_of_part(4,
                        ".shared .b32 table[1024]; mov.u32 %r2, table; div.u32 %r1, %t, " +
                            std::to_string(lanes_on_word) + "; mad.lo.u32 %r1, %r1, " + std::to_string(4 * row_words) +
                            ", %r2;",
                        atomic + atomic + "ld.volatile.shared.u32 %r0, [table+4092];");
}

TEST_CASE("lanes that count in one shared word go together, and those that add other amounts take turns") {
  const std::string count = "red.shared.add.u32 [%r1], 1;", add = "red.shared.add.u32 [%r1], %t;";
  CHECK(cycles_of_shared_atomic(16, 1, count) == cycles_of_shared_atomic(1, 1, count));
  CHECK(cycles_of_shared_atomic(16, 1, add) > cycles_of_shared_atomic(1, 1, add) + 10);
}

TEST_CASE("a float atomic in shared memory makes a trip for each lane in a bank, whatever their words") {
  const std::string add = "red.shared.add.f32 [%r1], 1.0;";
  CHECK(cycles_of_shared_atomic(1, 32, add) >= cycles_of_shared_atomic(32, 1, add));
  CHECK(cycles_of_shared_atomic(32, 1, add) - cycles_of_shared_atomic(1, 1, add) == Approx(2 * 31 * 94).epsilon(0.05));
}

TEST_CASE("a warp's misses in the constant cache follow one another") {
  const auto load = [](u32 stride) {
    KernelRig rig({"instruction_cache.miss_latency=0"});
    rig.run("cvta.to.const.u64 %d0, %data; mad.wide.u32 %d0, %t, " + std::to_string(stride) +
            ", %d0; mov.u32 %r8, %clock;"
            "ld.const.u32 %r0, [%d0]; st.global.u32 [%data+4], %r0; mov.u32 %r9, %clock;"
            "sub.u32 %r9, %r9, %r8; st.global.u32 [%data], %r9;");
    return static_cast<double>(rig.data[0]);
  };
  CHECK(load(64) - load(4) == Approx(28 * 75).epsilon(0.1));
}

TEST_CASE("an indexed constant that no lane loads still takes a turn at the constant cache") {
  const auto cycles = [](const std::string& guard) {
    KernelRig rig({"instruction_cache.miss_latency=0", "sm.constant_cycles_per_address=20"});
    const std::string start =
        "cvta.to.const.u64 %d0, %data; ld.global.u32 %r1, [%mine]; mad.wide.u32 %d0, %r1, 4, %d0;";
    const LaunchResult result =
        rig.run(start + "setp.eq.u32 %p0, %r1, 0; mov.u32 %r2, 0; mov.u32 %r3, 0; LOOP:" + guard +
                    " ld.const.u32 %r2, [%d0]; mad.wide.u32 %d0, %r2, %r1, %d0;"
                    "add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, 100; @%p1 bra LOOP;"
                    "st.global.u32 [%mine+4096], %r2;",
                1, 1024);
    REQUIRE(!result.fault);
    return static_cast<double>(result.end - result.start);
  };
  CHECK(cycles("@!%p0") == Approx(cycles("@%p0")).epsilon(0.05));
}

TEST_CASE("a hit waits behind scattered stores") {
  const std::string load = "ld.global.u32 %r0, [%mine+0x100000];";
  std::string stores;
  for (u32 i = 1; i <= 8; ++i) stores += "st.global.u32 [%d0+" + std::to_string(i * 8192) + "], %t;";
  CHECK(cycles_of_part(132, load, stores + load) == Approx(510).epsilon(0.05));
}

// Each thread walks a row of its own. Alone, a store takes 64 cycles and a load 32; an H100 takes 99 for both.
TEST_CASE("queued stores are not sent while a load's conflicts keep the banks") {
  KernelRig rig({"instruction_cache.miss_latency=0"});
  rig.run(
      "mad.wide.u32 %d0, %t, 1536, %data; mov.u32 %r1, 0; ld.global.u32 %r0, [%d0]; st.global.u32 [%d0+0x100000], %r0;"
      "bar.sync 0; mov.u32 %r8, %clock; ROW: .pragma \"nounroll\"; ld.global.u32 %r0, [%d0];"
      "st.global.u32 [%d0+0x100000], %r0; add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 50; @%p0 bra ROW;"
      "bar.sync 0; mov.u32 %r9, %clock; sub.u32 %r9, %r9, %r8; st.global.u32 [%data], %r9;",
      1, 256);
  CHECK(rig.data[0] / (50 * 8.0) == Approx(99).epsilon(0.1));
}

TEST_CASE("a hit in L2 waits for the warp's earlier miss, and a hit in L1 does not") {
  const auto behind_a_miss = [](const std::string& load) {
    return cycles_of_part(4, load + "st.volatile.global.u32 [%d0+8192], %r0; ld.global.u32 %r1, [%d0+0x100000];", load,
                          "st.global.u32 [%d0+4096], %r1;");
  };
  CHECK(behind_a_miss(kLoad) < 70);
  CHECK(behind_a_miss("ld.global.cg.u32 %r0, [%d0];") > 550);
}

TEST_CASE("a copy takes passes from shared loads if it goes through L1, and so does its group") {
  const auto cycles_per_trip = [](const std::string& copy) {
    const std::string load = "ld.volatile.shared.v4.u32 {%r4, %r5, %r6, %r7}, [%r1];";
    const auto cycles = [&](u32 trips) {
      KernelRig rig;
      return cycles_of(
          rig.run(".shared .align 16 .b8 tile[16384]; mov.u32 %r1, tile; mad.lo.u32 %r1, %t, 16, %r1;"
                  "mad.wide.u32 %d0, %t, 16, %data; mov.u32 %r0, 0; AGAIN: .pragma \"nounroll\";" +
                      repeated(copy + ".shared.global [%r1+8192], [%d0], 16;", 4) +
                      "cp.async.commit_group; cp.async.wait_group 2;" + repeated(load, 8) +
                      "add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, " + std::to_string(trips) + "; @%p0 bra AGAIN;",
                  1, 512));
    };
    return static_cast<double>(cycles(120) - cycles(20)) / 100 / 16;
  };
  CHECK(cycles_per_trip("cp.async.ca") == Approx(52.5).epsilon(0.03));
  CHECK(cycles_per_trip("cp.async.cg") == Approx(37.5).epsilon(0.1));
}

TEST_CASE("a copy hits in L1, unless it is told to bypass it") {
  const auto hits = [](const std::string& copy) {
    KernelRig rig;
    return rig
        .run(".shared .align 16 .b8 tile[16]; mov.u32 %r1, tile;" +
             repeated(copy + ".shared.global [%r1], [%data], 16; cp.async.wait_all;", 3))
        .counters[Count::global_load_hit_sectors];
  };
  CHECK(hits("cp.async.ca") == 2);
  CHECK(hits("cp.async.cg") == 0);
}

TEST_CASE("warps that wait for L1 are served in order, so they end together") {
  KernelRig rig({"l1.max_pending_reads=32"});
  const LaunchResult result = rig.run(R"(mad.wide.u32 %d0, %t, 128, %data; mov.u32 %r0, 0;
AGAIN: .pragma "nounroll";
  ld.global.cg.u32 %r1, [%d0]; add.u32 %r0, %r0, %r1; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 20; @%p0 bra AGAIN;
  mov.u32 %r9, %clock; st.global.u32 [%mine+0x100000], %r9;)",
                                      1, 1024);
  const auto [first, last] = std::ranges::minmax(std::span(rig.data).subspan(0x100000 / 4, 1024));
  CHECK(last - first < cycles_of(result) / 10);
}

TEST_CASE("the members of a struct leave L1 together, unless too many other lines come between") {
  const auto share_sent = [](u32 bytes, u32 threads) {
    std::string body = "mad.wide.u32 %d0, %t, " + std::to_string(bytes) + ", %data;";
    for (u32 round = 0; round < 16; ++round) {
      for (u32 member = 0; member < 4; ++member)
        body += "st.global.u32 [%d0+" + std::to_string(round * 0x20000 + 4 * member) + "], %t;";
    }
    const Counters counters = KernelRig().run(body, 1, threads).counters;
    return static_cast<double>(counters[Count::l2_write_sectors]) /
           static_cast<double>(counters[Count::global_store_sectors]);
  };
  CHECK(share_sent(32, 32) == Approx(0.25).margin(0.1));
  CHECK(share_sent(128, 32) == 1);
  CHECK(share_sent(16, 1024) == Approx(0.32).margin(0.1));
  CHECK(share_sent(32, 1024) > 2 * share_sent(32, 32));
}

TEST_CASE("a fence overlaps the store before it, but not an atomic that acquires") {
  const auto each = [](const std::string& step) { return cycles_of_part(4, kLoad, repeated(step, 8)) / 8; };
  const double after_a_store = each("st.global.u32 [%d0], %t; membar.gl;");
  CHECK(after_a_store == Approx(690).epsilon(0.1));
  CHECK(each("atom.acq_rel.gpu.global.add.u32 %r1, [%d0], 0;") > after_a_store + 200);
}

TEST_CASE("an SM has one fence in flight, and those that wait for it go together") {
  const auto each = [](u32 warps) {
    KernelRig rig({"instruction_cache.miss_latency=0"});
    const auto cycles = [&](u32 fences) {
      return cycles_of(rig.run(R"(mov.u32 %r0, 0;
AGAIN: .pragma "nounroll";
  st.global.u32 [%mine], %r0; membar.gl; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, )" +
                                   std::to_string(fences) + "; @%p0 bra AGAIN;",
                               1, warps * kWarpSize));
    };
    return static_cast<double>(cycles(30) - cycles(10)) / 20;
  };
  CHECK(each(1) == Approx(697).epsilon(0.05));
  CHECK(each(16) == Approx(928).epsilon(0.05));
  CHECK(each(32) == Approx(933).epsilon(0.05));
}

}  // namespace
}  // namespace warpsim
