// Whole launches come out the same in native code as in the interpreter: in values, counters, cycles and faults.
#include <fmt/core.h>

#include <random>

#include "sim/exec/bound_code.h"
#include "tests/support/catch.h"
#include "tests/support/compiling.h"
#include "tests/support/kernel_rig.h"

namespace warpsim {
namespace {

// Returns the interpreter's result.
LaunchResult run_both_ways(const std::string& body, Mode mode, u32 blocks, u32 threads) {
  INFO(body);
  static KernelRig rig;
  rig.options.mode = mode;
  const Compiling never(std::nullopt);
  const LaunchResult expected = rig.run(body, blocks, threads);
  const std::vector<u32> data = rig.data;
  for (const simd::InstructionSet set : simd::instruction_sets()) {
    const Compiling at_once(set);
    const LaunchResult found = rig.run(body, blocks, threads);
    CHECK(std::memcmp(rig.data.data(), data.data(), data.size() * sizeof(u32)) == 0);
    CHECK(found.counters.values == expected.counters.values);
    CHECK(found.end == expected.end);
    CHECK(found.warp_instructions == expected.warp_instructions);
    CHECK(std::string(found.fault ? found.fault->what() : "") == (expected.fault ? expected.fault->what() : ""));
  }
  return expected;
}

// Of any width, with lanes in a run, repeated, strided or scattered, and perhaps near the end of the memory.
std::string random_access(std::mt19937& random) {
  constexpr std::array kForms{"u8 %r1",
                              "u16 %r2",
                              "s16 %r3",
                              "u32 %r4",
                              "v2.u32 {%r1, %r3}",
                              "u64 %d3",
                              "v4.u32 {%r1, %r2, %r3, %r4}",
                              "u32 %r2",
                              "s8 %r4",
                              "v2.u8 {%r1, %r2}",
                              "v4.s8 {%r1, %r2, %r3, %r4}",
                              "v2.s16 {%r2, %r4}",
                              "v4.u16 {%r1, %r2, %r3, %r4}"};
  constexpr std::array kBytes{1, 2, 2, 4, 8, 8, 16, 4, 1, 2, 4, 4, 8};
  constexpr std::array kPlaces{"mov.u32 %r0, %t;",    "mov.u32 %r0, %t;",        "shr.u32 %r0, %t, 4;",
                               "and.b32 %r0, %t, 7;", "mul.lo.u32 %r0, %t, 33;", "sub.u32 %r0, 999, %t;",
                               "mov.u32 %r0, %r5;"};
  const size_t choice = random() % kForms.size();
  const std::string form = kForms[choice], type = form.substr(0, form.find(' ')), values = form.substr(type.size());
  const char* space = random() % 2 == 0 ? "shared" : "global";
  const char* guard = random() % 3 == 0 ? "@%p0 " : "";
  const std::string address =
      fmt::format("{} add.u32 %r0, %r0, {}; and.b32 %r0, %r0, {}; mad.wide.u32 %d1, %r0, {}, {};\n",
                  kPlaces[random() % kPlaces.size()], random() % 2 == 0 ? 0 : 4096 - random() % 70,
                  4096 / kBytes[choice] - 1, kBytes[choice], space[0] == 's' ? "%d0" : "%d2");
  const std::string access = random() % 2 == 0 ? fmt::format("{}ld.{}.{} {}, [%d1];\n", guard, space, type, values)
                                               : fmt::format("{}st.{}.{} [%d1], {};\n", guard, space, type, values);
  return address +
         (*guard != '\0' && random() % 2 == 0 ? "@%p0 add.u32 %r3, %r3, %r5; @%p0 xor.b32 %r1, %r1, %r3;" : "") +
         access +
         "cvt.u32.u64 %r0, %d3; xor.b32 %r0, %r0, %r1; mad.lo.u32 %r5, %r5, 77, %r0; add.u32 %r5, %r5, %r2;"
         "xor.b32 %r5, %r5, %r3; add.u32 %r5, %r5, %r4; \n" +
         (random() % 2 == 0 ? "setp.lt.s32 %p0, %r5, 0;" : "setp.lt.u32 %p0, %t, %r6;") +
         (random() % 3 == 0 ? "bar.sync 0;\n" : "");
}

TEST_CASE("random accesses come out the same in native code, races and all") {
  for (u32 seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    std::string body = R"(.shared .align 16 .b8 tile[4096]; mov.u64 %d0, tile; add.u64 %d2, %data, 4190208;
        mul.lo.u32 %r5, %t, 0x9e3779b1; mov.u32 %r1, %r5; mov.u32 %r2, %t; mov.u32 %r3, 5; mov.u32 %r4, %ctaid.x;
        cvt.u64.u32 %d3, %r5; setp.lt.u32 %p0, %t, 40; mov.u32 %r6, 40; AGAIN:)";
    for (u32 i = 0; i < 24; ++i) body += random_access(random);
    body += R"(sub.u32 %r6, %r6, 1; setp.ne.u32 %p1, %r6, 0; @%p1 bra AGAIN;
        mov.u32 %r0, %ctaid.x; mad.wide.u32 %d1, %r0, 1024, %mine; st.global.u32 [%d1], %r5;)";
    CHECK_FALSE(run_both_ways(body, seed % 2 == 0 ? Mode::functional : Mode::timing, 3, 80).fault);
  }
}

// Each trip's lanes lie as the last one's did, so that the load has a shape, until the last trip strays.
TEST_CASE("a load that has had one shape is still checked, and still sees its SM's stores") {
  const auto [form, bytes] = GENERATE(std::pair{"u32 %r1", 4}, std::pair{"s8 %r1", 1},
                                      std::pair{"v2.u32 {%r1, %r2}", 8}, std::pair{"v2.u16 {%r1, %r2}", 4});
  const std::string lanes = GENERATE("mov.u32 %r0, %t;", "shr.u32 %r0, %t, 4;", "mov.u32 %r0, 0;");
  const std::string guard = GENERATE("", "@%p2");
  const auto [stray, faults] =
      GENERATE(std::pair{"add.u64 %d1, %d1, 4194304;", true}, std::pair{"sub.u64 %d1, %d1, 8192;", true},
               std::pair{"cvt.u64.u32 %d3, %r4; mad.lo.u64 %d1, %d3, 0x100000000, %d1;", true},
               std::pair{"add.u64 %d1, %d1, 1;", true}, std::pair{"mad.wide.u32 %d1, %r4, 512, %d1;", false},
               std::pair{"st.global.u8 [%d1+8], 77;", false});
  const std::string body = fmt::format(
      R"(mov.u32 %r6, %t; FILL: mad.wide.u32 %d1, %r6, 4, %data; mul.lo.u32 %r5, %r6, 0x9e3779b1; st.global.u32 [%d1], %r5;
      add.u32 %r6, %r6, 32; setp.lt.u32 %p1, %r6, 1024; @%p1 bra FILL;
      atom.global.add.u32 %r6, [%mine+8192], 1; add.u32 %r6, %r6, 6; // waits until the stores have reached memory
      {} mad.wide.u32 %d1, %r0, {}, %data; mov.u32 %r1, 0; mov.u32 %r2, 0;
      setp.gt.u32 %p2, %t, 2; setp.eq.u32 %p0, %t, 21; selp.u32 %r4, 1, 0, %p0;
      AGAIN: .pragma "nounroll"; {} ld.global.{}, [%d1+8]; mad.lo.u32 %r5, %r5, 77, %r1; add.u32 %r5, %r5, %r2;
      add.u64 %d1, %d1, 264; sub.u32 %r6, %r6, 1; setp.ne.u32 %p1, %r6, 1; @%p1 bra NEXT; {}
      NEXT: setp.ne.u32 %p1, %r6, 0; @%p1 bra AGAIN; st.global.u32 [%mine], %r5;)",
      lanes, bytes, guard, form, stray);
  const bool is_aligned_anyway = bytes == 1 && std::string(stray).ends_with(", 1;");
  CHECK(run_both_ways(body, Mode::functional, 1, 32).fault.has_value() == (faults && !is_aligned_anyway));
}

// Loads at several offsets from two addresses, whose lanes may be alike, in a row, far apart or at the memory's end.
std::string random_tile_loads(std::mt19937& random) {
  constexpr std::array kPlaces{"mov.u32 {0}, %t;",       "shr.u32 {0}, %t, 4;", "and.b32 {0}, %t, 3;",
                               "mul.lo.u32 {0}, %t, 5;", "mov.u32 {0}, %r5;",   "or.b32 {0}, %t, 0xffc;"};
  constexpr std::array kForms{"u32 %r1", "v2.u32 {%r2, %r3}", "v4.u32 {%r1, %r2, %r3, %r4}"};
  constexpr u32 kOffsets = 8;
  const u32 width = random() % kForms.size(), bytes = 4U << width;
  const std::string form = kForms[width];
  std::string text;
  for (const char* address : {"%d1", "%d2"}) {
    text += fmt::format(fmt::runtime(kPlaces[random() % kPlaces.size()]), "%r0") +
            fmt::format("and.b32 %r0, %r0, {}; mad.wide.u32 {}, %r0, {}, %d0;\n", 2048 / bytes - 1, address, bytes);
  }
  const bool diverges = random() % 3 == 0;
  const u32 label = random();
  if (diverges) text += fmt::format("setp.lt.s32 %p0, %r5, 0; @%p0 bra SKIP{};\n", label);
  for (u32 i = 0; i < 6; ++i) {
    text +=
        fmt::format("ld.shared.{}, [%d{}+{}];", form, 1 + random() % 2, 2048 / kOffsets * (random() % (kOffsets + 1))) +
        "mad.lo.u32 %r5, %r5, 77, %r1; xor.b32 %r5, %r5, %r2; add.u32 %r5, %r5, %r3; xor.b32 %r5, %r5, %r4;\n";
    if (random() % 4 == 0) text += "st.shared.u32 [%d1+1024], %r5;\n";
  }
  return text + fmt::format("SKIP{}: {}\n", label, random() % 2 == 0 ? "bar.sync 0;" : "");
}

TEST_CASE("loads of a tile between barriers come out the same in native code, as warps leave one by one") {
  for (u32 seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::string body = R"(.shared .align 16 .b8 tile[4096]; mov.u64 %d0, tile; mul.lo.u32 %r5, %t, 0x9e3779b1;
        mov.u32 %r1, 1; mov.u32 %r2, 2; mov.u32 %r3, 3; mov.u32 %r4, 4; mad.wide.u32 %d1, %t, 4, %d0;)";
    for (u32 row = 0; row < 8; ++row)
      body += fmt::format("mad.lo.u32 %r5, %r5, 5, 1; st.shared.u32 [%d1+{}], %r5;", 512 * row);
    body += fmt::format("shr.u32 %r6, %t, 5; xor.b32 %r6, %r6, {}; add.u32 %r6, %r6, 30; AGAIN: bar.sync 0;", seed % 4);
    for (u32 i = 0; i < 5; ++i) body += random_tile_loads(random);
    body += R"(sub.u32 %r6, %r6, 1; setp.ne.u32 %p1, %r6, 0; @%p1 bra AGAIN;
        mov.u32 %r0, %ctaid.x; mad.wide.u32 %d1, %r0, 1024, %mine; st.global.u32 [%d1], %r5;)";
    CHECK_FALSE(run_both_ways(body, Mode::functional, 3, 128).fault);
    CHECK_FALSE(run_both_ways(body, Mode::timing, 3, 128).fault);
  }
}

TEST_CASE("short blocks come out the same in native code, whichever warp is the first to do more than run through") {
  const std::string more = GENERATE("", "atom.global.add.u32 %r2, [%data+4000000], 0; add.u32 %r5, %r5, %r2;",
                                    "red.global.add.u32 [%data+4000000], %r5;",
                                    "and.b32 %r2, %t, 1; setp.eq.u32 %p1, %r2, 0; @%p1 bra DONE; not.b32 %r5, %r5;",
                                    "mov.u32 %r2, 3000; AGAIN: mad.lo.u32 %r5, %r5, 5, 1; sub.u32 %r2, %r2, 1; "
                                    "setp.ne.u32 %p1, %r2, 0; @%p1 bra AGAIN;",
                                    "mov.u32 %r2, %warpid; add.u32 %r5, %r5, %r2;");
  const auto body_with = [](const std::string& extra) {
    return R"(mov.u32 %r0, %ctaid.x; mad.lo.u32 %r5, %r0, 1000, %t; rem.u32 %r1, %r0, 7; shr.u32 %r3, %t, 5;
        setp.ne.u32 %p0, %r1, %r3; @%p0 bra DONE;)" +
           extra + "DONE: mad.wide.u32 %d1, %r0, 512, %mine; st.global.u32 [%d1], %r5;";
  };
  for (const u32 threads : {32U, 80U, 128U})
    CHECK_FALSE(run_both_ways(body_with(more), Mode::functional, 3000, threads).fault);
  if (more.empty()) {
    const std::string faults = "setp.eq.u32 %p1, %r0, 2004; @%p1 st.global.u32 [%mine+4194304], %t;";
    CHECK(run_both_ways(body_with(faults), Mode::functional, 3000, 128).fault);
  }
}

TEST_CASE("a fault in native code names the same line and thread") {
  const std::string access =
      GENERATE("mad.wide.u32 %d1, %r0, 4096, %mine; ld.global.u32 %r1, [%d1];",
               "mad.wide.u32 %d1, %r0, 4096, %mine; st.global.u32 [%d1+4000], %r1;",
               "add.u32 %r2, %r0, %t; mad.wide.u32 %d1, %r2, 4, %d0; ld.shared.u32 %r1, [%d1];",
               "add.u32 %r2, %r0, %t; mad.wide.u32 %d1, %r2, 4, %d0; st.shared.u32 [%d1], %r1;",
               "shr.u32 %r2, %r0, 9; mad.wide.u32 %d1, %r2, %t, %d0; ld.shared.u32 %r1, [%d1];",
               "bar.sync 0; add.u32 %r2, %r0, %t; mad.wide.u32 %d1, %r2, 4, %d0; ld.shared.u32 %r1, [%d1];\n"
               "ld.shared.u32 %r3, [%d1+100]; add.u32 %r1, %r1, %r3;");
  const std::string body =
      ".shared .align 16 .b8 tile[1024]; mov.u64 %d0, tile; mov.u32 %r0, 0; mov.u32 %r1, 0; AGAIN:\n" + access +
      "\nadd.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r1, 7; @%p0 bra AGAIN;";
  CHECK(run_both_ways(body, GENERATE(Mode::functional, Mode::timing), 1, 64).fault);
}

#ifdef __x86_64__
TEST_CASE("a kernel is compiled only once it is hot, and only for the way in which it runs") {
  const Launch launch = KernelRig().prepare("st.global.u32 [%mine], %t;", 1, kWarpSize);
  const BoundCode code(*launch.program);
  const HotCode::Way way{.is_timed = false, .is_whole_warp = true};
  code.hot.note_interpreted(way, 100);
  CHECK(code.hot.find(way) == nullptr);
  code.hot.note_interpreted(way, 100'000);
  CHECK(code.hot.find(way) != nullptr);
  CHECK(code.hot.find({.is_timed = true, .is_whole_warp = true}) == nullptr);
}
#endif

}  // namespace
}  // namespace warpsim
