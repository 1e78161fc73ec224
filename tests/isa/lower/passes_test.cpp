// Each pass, seen in the program that comes out with it and without it.
#include <fmt/core.h>

#include <algorithm>

#include "isa/address_map.h"
#include "isa/lower/listing.h"
#include "tests/isa/lower/lowered.h"

namespace warpsim {
namespace {

std::string counted_loop(const std::string& body, const std::string& limit = "%r1") {
  return "mov.u32 %r2, 0; mov.f32 %f0, 0f00000000;\nLOOP: " + body + "\nadd.s32 %r2, %r2, 1; setp.lt.s32 %p0, %r2, " +
         limit + "; @%p0 bra LOOP; st.global.f32 [%rd1], %f0;";
}

const std::string kSumNext = "ld.global.f32 %f1, [%rd1]; add.s64 %rd1, %rd1, 512; add.f32 %f0, %f0, %f1;";

}  // namespace

TEST_CASE("a multiply is contracted only if all its uses are adds that name no rounding") {
  const auto fmas = [](const std::string& body, const std::string& target = "sm_90") {
    return Lowered({.body = kLoadThree + body + "st.global.f32 [%rd1], %f5;", .target = target}, Optimisation::none)
        .count("FFMA");
  };
  CHECK(fmas("mul.f32 %f4, %f1, %f2; sub.f32 %f5, %f3, %f4;") == 1);
  CHECK(fmas("mul.f32 %f4, %f1, %f2; neg.f32 %f4, %f4; add.f32 %f5, %f4, %f3; add.f32 %f5, %f5, %f4;") == 2);
  CHECK(fmas("mul.rn.f32 %f4, %f1, %f2; add.f32 %f5, %f3, %f4;") == 0);
  CHECK(fmas("mul.ftz.f32 %f4, %f1, %f2; add.f32 %f5, %f3, %f4;") == 0);
  CHECK(fmas("mul.f32 %f4, %f1, %f2; add.f32 %f5, %f3, %f4; st.global.f32 [%rd0], %f4;") == 0);
  CHECK(fmas("mul.f32 %f4, %f1, %f2; add.f32 %f5, %f3, %f4;", "sm_90, debug") == 0);
  CHECK(fmas("mul.f32 %f4, %f1, %f2; add.f32 %f5, %f4, %f4;") == 0);
}

// The counts are those of ptxas 13.
TEST_CASE("only a product with a constant is contracted in another block") {
  const auto fmas = [](const std::string& factor) {
    return Lowered(
               {.body = kLoadThree + factor + "mul.f32 %f4, %f1, %f2;" +
                        counted_loop("ld.global.f32 %f3, [%rd1]; add.f32 %f5, %f3, %f4; st.global.f32 [%rd0], %f5;"),
                .globals = ".const .f32 scale[2];"},
               Optimisation::none)
        .count("FFMA");
  };
  CHECK(fmas("") == 0);
  CHECK(fmas("mov.f32 %f2, 0f40400000;") == 1);
  CHECK(fmas("ld.const.f32 %f1, [scale+4];") == 1);
  CHECK(fmas("ld.const.f32 %f1, [%rd0];") == 0);
  CHECK(fmas("ld.param.f32 %f2, [n];") == 1);
}

TEST_CASE("of two products, an add takes one that it alone uses, else one that only adds use") {
  const auto fmas = [](const std::string& body) {
    return Lowered({kLoadThree + "mul.f32 %f4, %f1, %f2; mul.f32 %f5, %f1, %f3; add.f32 %f6, %f4, %f5;" + body +
                    "st.global.f32 [%rd1], %f6;"},
                   Optimisation::none)
        .count("FFMA");
  };
  const std::string first = "add.f32 %f6, %f6, %f4;", second = "add.f32 %f6, %f6, %f5;";
  CHECK(fmas(first) == 1);
  CHECK(fmas(first + second) == 3);
  CHECK(fmas("st.global.f32 [%rd0], %f4;" + second + second) == 3);
}

TEST_CASE("a negation folds into its user in a loop, and a double's literal takes no general register") {
  const std::string product = "ld.global.f32 %f5, [%rd1]; fma.rn.f32 %f0, %f4, %f5, %f0; st.global.f32 [%rd0], %f0;";
  CHECK(Lowered({kLoadThree + "neg.f32 %f4, %f1;" + counted_loop(product)}).count("FADD") == 0);
  const std::string step = "fma.rn.f64 %rd2, %rd2, %rd2, %rd3;";
  const Lowered doubles(
      {"ld.global.b64 %rd2, [%rd1]; mov.f64 %rd3, 0d3FC5555555555511;" + step + step + "st.global.b64 [%rd1], %rd2;"});
  CHECK(doubles.order_of({"MOV", "UMOV", "DFMA"}) == "UMOV UMOV DFMA DFMA");
}

// As ptxas 13 decides.
TEST_CASE("a local array stays in registers if few comparisons can stand for its indexing") {
  const auto local_loads = [](u32 words, const std::string& type, bool in_loop) {
    const std::string load = "ld.global.u32 %r3, [%rd1]; mad.wide.u32 %rd3, %r3, 4, %rd2; ld.local." + type +
                             " %r3, [%rd3]; st.global.u32 [%rd1], %r3;";
    return Lowered({fmt::format(".local .align 4 .b8 table[{}]; mov.u64 %rd2, table;", 4 * words) +
                    repeated(words, "st.local.u32 [%rd2+{1}], %r0;") +
                    (in_loop ? counted_loop(".pragma \"nounroll\";" + load + load) : load)})
        .count("LDL");
  };
  CHECK(local_loads(64, "u32", false) == 0);
  CHECK(local_loads(96, "u32", false) == 1);
  CHECK(local_loads(4, "u8", false) == 1);
  CHECK(local_loads(8, "u32", true) == 0);
  CHECK(local_loads(12, "u32", true) == 2);
}

TEST_CASE("what a barrier counts is fetched by a further instruction") {
  const Lowered lowered({"setp.eq.s32 %p0, %r0, 3; bar.red.popc.u32 %r2, 0, %p0; st.global.u32 [%rd1], %r2;"});
  CHECK(lowered.order_of({"BAR", "B2R", "STG"}) == "BAR B2R STG");
}

// All the real parts are stored before the first imaginary one, as in Triton's code.
TEST_CASE("two results that share their operands are computed together, so that those need not be kept") {
  const std::string sample =
      "ld.global.nc.v4.f32 {{%f90, %f91, %f92, %f93}}, [%rd1+{1}00]; mul.rn.f32 %f94, %f90, %f91;"
      "fma.rn.f32 %f{0}, %f92, %f93, %f94; mul.rn.f32 %f94, %f90, %f92; fma.rn.f32 %f95, %f91, %f93, %f94; mov.b32 "
      "%r{0}, %f95;";
  const Lowered lowered({repeated(20, sample, 10) + repeated(20, "st.global.f32 [%rd0+{1}], %f{0};", 10) +
                         repeated(20, "st.global.u32 [%rd1+{1}], %r{0};", 10)});
  CHECK(lowered->registers <= 48);
}

TEST_CASE("parameters, casts, moves and constants fold away") {
  const Source source{"mov.u32 %r2, 6; mul.lo.s32 %r3, %r2, 7; add.s64 %rd2, %rd1, 64; st.global.u32 [%rd2+4], %r3;"};
  CHECK(Lowered(source, Optimisation::none).count(Action::load) == 2);
  const Lowered folded(source);
  CHECK(folded.count(Action::load) == 0);
  CHECK(folded.count(Action::compute) == 1);
  CHECK(folded.first(Action::store).offset == 68);
  CHECK(std::ranges::count(folded->constants, Constant{.value = 42}) == 1);
}

TEST_CASE("what nothing reads is dropped, but for its effects") {
  const Source source{
      "ld.global.u32 %r2, [%rd1]; ld.volatile.global.u32 %r3, [%rd1]; atom.global.add.u32 %r4, [%rd1], 1;"};
  CHECK(Lowered(source, Optimisation::none).order_of({"LDG", "ATOMG", "REDG"}) == "LDG LDG ATOMG");
  const Lowered swept(source);
  CHECK(swept.order_of({"LDG", "ATOMG", "REDG"}) == "LDG REDG");
  CHECK(swept.first(Action::atomic).results == 0);
}

TEST_CASE("divisions by one divisor share its reciprocal, which leaves the loop") {
  const Lowered lowered({counted_loop(
      "div.u32 %r3, %r2, %r0; rem.u32 %r4, %r1, %r0; add.s32 %r3, %r3, %r4; st.global.u32 [%rd1], %r3;")});
  CHECK(lowered.order_of({"MUFU", "STG"}) == "MUFU STG STG");
  const auto reciprocal =
      std::ranges::find(lowered->machine, "MUFU", &MachineInstruction::name) - lowered->machine.begin();
  CHECK(reciprocal < lowered->ops[lowered.first(Action::branch).target].machine);
}

TEST_CASE("a division of doubles branches over its slow path") {
  const Source source{
      "ld.global.v2.b64 {%rd2, %rd3}, [%rd0]; div.rn.f64 %rd4, %rd2, %rd3; st.global.b64 [%rd0], %rd4;"};
  CHECK(Lowered(source, Optimisation::none).count("CALL") == 0);
  const Lowered lowered(source);
  const Op& branch = lowered.first(Action::branch);
  const auto call = std::ranges::find(lowered->machine, "CALL", &MachineInstruction::name) - lowered->machine.begin();
  CHECK(call > branch.machine);
  CHECK(call < lowered->ops[branch.target].machine);
}

TEST_CASE("only seven predicates are kept at once, and comparisons are put off to that end") {
  const auto spills = [](u32 count, const std::string& making) {
    return Lowered({repeated(count, making) + "bar.sync 0;" + repeated(count, "@%p{0} st.global.u32 [%rd1+{1}], %r0;")})
        .count("P2R");
  };
  const std::string comparison = "ld.volatile.global.u32 %r2, [%rd1]; setp.lt.s32 %p{0}, %r2, 5;";
  const std::string vote = comparison + "vote.sync.any.pred %p{0}, %p{0}, -1;";
  CHECK(spills(7, vote) == 0);
  CHECK(spills(9, vote) == 2);
  CHECK(spills(9, comparison) == 0);
}

TEST_CASE("adjacent shared accesses merge where their alignment is certain") {
  const auto source = [](u32 shift) {
    return Source{fmt::format("mov.u32 %r2, tile; shl.b32 %r3, %r0, {}; add.s32 %r2, %r2, %r3;\n", shift) +
                      repeated(4, "ld.shared.f32 %f{0}, [%r2+{1}];") + "bar.sync 0;\n" +
                      repeated(4, "st.shared.f32 [%r2+{1}], %f{0};"),
                  "", ".shared .align 4 .b8 tile[4096];"};
  };
  const Lowered merged(source(4));
  CHECK(merged.order_of({"LDS", "STS"}) == "LDS STS");
  const Op& load = merged.first(Action::load);
  CHECK(load.access.elements == 4);
  REQUIRE(merged->origins[load.origin].parts == 4);
  CHECK(merged->origins[load.origin + 3].where.line == merged->origins[load.origin].where.line + 3);
  CHECK(Lowered(source(3)).count("LDS") == 2);
  CHECK(Lowered(source(2)).count("LDS") == 4);
  CHECK(Lowered(source(4), Optimisation::in_order).count("LDS") == 4);
}

TEST_CASE("shared loads do not merge across what may call a subroutine") {
  const auto loads = [](const std::string& between) {
    return Lowered({"mov.u32 %r2, tile; shl.b32 %r3, %r0, 3; add.s32 %r2, %r2, %r3; ld.global.u64 %rd2, [%rd0];"
                    "ld.shared.f32 %f1, [%r2];" +
                        between +
                        "ld.shared.f32 %f2, [%r2+4]; st.global.v2.f32 [%rd0], {%f1, %f2}; st.global.u64 [%rd1], %rd2;",
                    "", ".shared .align 8 .b8 tile[4096];"})
        .count("LDS");
  };
  CHECK(loads("sqrt.approx.f32 %f1, %f1;") == 1);
  CHECK(loads("sqrt.rn.f32 %f1, %f1;") == 2);
  CHECK(loads("rsqrt.approx.ftz.f64 %rd2, %rd2;") == 1);
  CHECK(loads("rsqrt.approx.f64 %rd2, %rd2;") == 2);
}

TEST_CASE("a short conditional block is guarded, and a long one is branched over") {
  const auto source = [](u32 length) {
    return Source{kLoadThree + "setp.eq.s32 %p0, %r0, 3; @%p0 bra SKIP;\n" +
                  repeated(length, "fma.rn.f32 %f1, %f1, %f2, %f3;") + "SKIP: st.global.f32 [%rd1], %f1;"};
  };
  CHECK(Lowered(source(8), Optimisation::none).count(Action::branch) == 1);
  CHECK(Lowered(source(8)).order_of({"BSSY", "BRA", "BSYNC"}).empty());
  CHECK(Lowered(source(9)).order_of({"BSSY", "BRA", "BSYNC"}) == "BSSY BRA BSYNC");
}

TEST_CASE("a minimum that takes in an add counts as both, towards a block that is branched over") {
  const auto branches = [](u32 minima) {
    return Lowered({"mov.u32 %r2, %r0; setp.eq.s32 %p0, %r0, 3; @%p0 bra SKIP;" +
                    repeated(minima, "add.s32 %r3, %r2, {1}; min.s32 %r2, %r3, %r1;", 1) +
                    "st.global.u32 [%rd0], %r2; SKIP: st.global.u32 [%rd1+4], %r0;"})
        .count(Action::branch);
  };
  CHECK(branches(2) == 0);
  CHECK(branches(5) == 1);
}

TEST_CASE("a counted loop is unrolled unless it asks not to be") {
  CHECK(Lowered({counted_loop(kSumNext)}, Optimisation::none).count("LDG") == 1);
  CHECK(Lowered({counted_loop(kSumNext)}).count("LDG") == 4 + 2 + 1);
  CHECK(Lowered({counted_loop(".pragma \"nounroll\"; " + kSumNext)}).count("LDG") == 1);
  CHECK(Lowered({counted_loop(kSumNext + "div.rn.f32 %f0, %f1, %f0;")}).count("LDG") == 1);
  const Lowered whole({counted_loop(kSumNext, "12")});
  CHECK(whole.count("LDG") == 12);
  CHECK(whole.count(Action::branch) == 0);
}

// The limits are those of ptxas 13, on the same loops.
TEST_CASE("a loop is unrolled up to a size that its loads decide") {
  const auto longest_unrolled = [](const std::string& loads, const std::string& trips = "%r1") {
    u32 steps = 0;
    const auto copies = [&] {
      return Lowered({counted_loop(loads + repeated(steps + 1, "fma.rn.f32 %f0, %f0, %f0, %f1;"), trips)})
          .count("FFMA");
    };
    while (steps < 100 && copies() > steps + 1) ++steps;
    return steps;
  };
  const std::string shared = "ld.shared.f32 %f2, [%r0]; add.f32 %f0, %f0, %f2; add.s32 %r0, %r0, 512;";
  CHECK(longest_unrolled("") == 18);
  CHECK(longest_unrolled(shared) == 20);
  CHECK(longest_unrolled(shared + shared) == 22);
  CHECK(longest_unrolled(kSumNext) == 43);
  CHECK(longest_unrolled(kSumNext, "1000") == 69);
}

TEST_CASE("a loop that synchronises is unrolled only if its limit is a constant") {
  const auto loads = [](const std::string& step, const std::string& limit) {
    return Lowered({"shr.s32 %r3, %r1, 4;" + counted_loop(kSumNext + step, limit)}).count("LDG");
  };
  CHECK(loads("", "%r3") == 4 + 2 + 1);
  CHECK(loads("bar.sync 0;", "%r3") == 1);
  CHECK(loads("bar.sync 0;", "%r1") == 4 + 2 + 1);
}

TEST_CASE("a loop that copies by its counter is unrolled only if all lanes make as many trips") {
  const auto loads = [](const std::string& limit) {
    return Lowered(
               {counted_loop(
                   "mad.wide.s32 %rd2, %r2, 4, %rd0; ld.global.f32 %f1, [%rd2+64]; st.global.f32 [%rd2], %f1;", limit)})
        .count("LDG");
  };
  CHECK(loads("%r1") == 4 + 2 + 1);
  CHECK(loads("%r0") == 1);
}

TEST_CASE("a loop with a 64-bit counter is unrolled too") {
  const auto loads = [](const std::string& limit) {
    return Lowered({"mov.u64 %rd2, 0; cvt.u64.u32 %rd3, %r1; LOOP:" + kSumNext + "add.s64 %rd2, %rd2, 1;" +
                    "setp.lt.s64 %p0, %rd2, " + limit + "; @%p0 bra LOOP; st.global.f32 [%rd0], %f0;"})
        .count("LDG");
  };
  CHECK(loads("%rd3") == 4 + 2 + 1);
  CHECK(loads("12") == 12);
}

TEST_CASE("loads go first unless something may write what they read") {
  const auto order = [](const std::string& load, const std::string& between,
                        Optimisation optimisation = Optimisation::full) {
    const std::string body = "ld.global.f32 %f1, [%rd1]; add.f32 %f1, %f1, %f1;" + between + load +
                             " %f2, [%rd0]; add.f32 %f2, %f2, %f1; st.global.f32 [%rd0+4], %f2;";
    return Lowered({body}, optimisation).order_of({"LDG", "FADD", "CS2R"});
  };
  const std::string store = "st.global.f32 [%rd1], %f1;", hoisted = "LDG LDG FADD FADD", kept = "LDG FADD LDG FADD";
  CHECK(order("ld.global.f32", "", Optimisation::none) == kept);
  CHECK(order("ld.global.f32", "") == hoisted);
  CHECK(order("ld.global.f32", store) == kept);
  CHECK(order("ld.global.f32", "st.shared.f32 [%r0], %f1;") == hoisted);
  CHECK(order("ld.global.nc.f32", store) == hoisted);
  CHECK(order("ld.global.nc.f32", store, Optimisation::in_order) == kept);
  CHECK(order("ld.volatile.global.f32", store) == kept);
  CHECK(order("ld.global.nc.f32", "mov.u32 %r2, %clock;") == "LDG FADD CS2R LDG FADD");
}

TEST_CASE("a load passes what cannot order it") {
  const auto passes = [](const std::string& load, const std::string& between) {
    return Lowered({"ld.global.f32 %f1, [%rd1]; add.f32 %f1, %f1, %f1;" + between + load +
                    " %f2, [%rd0]; add.f32 %f2, %f2, %f1; st.global.f32 [%rd0+4], %f2;"})
               .order_of({"LDG", "FADD"}) == "LDG LDG FADD FADD";
  };
  const std::string plain = "ld.global.f32", read_only = "ld.global.nc.f32";
  const std::string shuffle = "shfl.sync.bfly.b32 %f1, %f1, 1, 31, -1;", store = "st.global.f32 [%rd1], %f1;";
  const std::string barrier = "st.shared.f32 [%r0], %f1; bar.sync 0;";
  CHECK(passes(plain, shuffle));
  CHECK_FALSE(passes(plain, store + shuffle));
  CHECK(passes(plain, "mov.b32 %r2, %f1; red.shared.add.u32 [%r0], %r2;"));
  CHECK_FALSE(passes(plain, "red.global.add.f32 [%rd1], %f1;"));
  CHECK(passes(read_only, "red.global.add.f32 [%rd1], %f1;"));
  CHECK_FALSE(passes(plain, barrier));
  CHECK(passes(read_only, barrier));
  CHECK_FALSE(passes(read_only, store + barrier));
  CHECK_FALSE(passes(read_only, "st.shared.f32 [%r0], %f1; membar.gl;"));
}

TEST_CASE("a load stays behind a store that a shuffle follows, however often the block is scheduled") {
  const auto order = [](const std::string& between) {
    return Lowered({"mov.b32 %f3, %r0; fma.rn.f32 %f1, %f3, %f3, %f3; st.global.f32 [%rd1], %f1;" + between +
                    "ld.global.f32 %f2, [%rd1+4]; add.f32 %f2, %f2, %f3; st.global.f32 [%rd0], %f2;"})
        .order_of({"LDG", "STG"});
  };
  CHECK(order("") == "LDG STG STG");
  CHECK(order("shfl.sync.bfly.b32 %f3, %f3, 1, 31, -1;") == "STG LDG STG");
}

TEST_CASE("a load starts only as early as its latency asks") {
  const std::string link = "ld.global.f32 %f{0}, [%rd1+{1}];" + repeated(40, "fma.rn.f32 %f0, %f0, %f0, %f{{0}};");
  const std::string order =
      Lowered({"mov.b32 %f0, %r0;" + repeated(8, link, 1) + "st.global.f32 [%rd1], %f0;"}).order_of({"LDG", "FFMA"});
  CHECK(order.starts_with("LDG LDG FFMA"));  // as in ptxas, though there are registers for all eight
}

TEST_CASE("loads pass a product that is cut into steps") {
  const std::string step =
      "wmma.load.a.sync.aligned.row.m16n16k16.global.s8 {{%r2, %r3}}, [%rd0+{1}00], 16;"
      "wmma.mma.sync.aligned.row.col.m16n16k16.s32.s8.s8.s32 {{%r10, %r11, %r12, %r13, %r14, %r15, %r16, %r17}},"
      "{{%r2, %r3}}, {{%r0, %r0}}, {{%r10, %r11, %r12, %r13, %r14, %r15, %r16, %r17}};";
  const Lowered lowered({repeated(8, "mov.u32 %r{0}, %r0;", 10) + repeated(2, step, 4) +
                         repeated(8, "st.global.u32 [%rd1+{1}], %r{0};", 10)});
  CHECK(lowered.order_of({"LDG", "IMMA"}) == "LDG LDG IMMA IMMA IMMA IMMA");
}

TEST_CASE("a product's operands are moved if wide loads have left their words in another order") {
  const auto moves = [](const std::string& a, const std::string& b) {
    const Lowered lowered(
        {"ld.global.v4.u32 {%r10, %r11, %r12, %r13}, [%rd1]; ld.global.v4.u32 {%r14, %r15, %r16, %r17}, [%rd1+16];"
         "ld.global.v2.u32 {%r18, %r19}, [%rd1+32]; ld.global.v2.u32 {%r20, %r21}, [%rd1+40];"
         "ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%rd1+48];"
         "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%f0, %f1, %f2, %f3}, {" +
         a + "}, {" + b + "}, {%f0, %f1, %f2, %f3}; st.global.v4.f32 [%rd1], {%f0, %f1, %f2, %f3};"});
    return lowered.count("MOV") + lowered.count("IMAD.MOV");
  };
  const size_t usual = moves("%r10, %r11, %r12, %r13", "%r14, %r15");
  CHECK(moves("%r10, %r11, %r12, %r13", "%r16, %r17") == usual);
  CHECK(moves("%r18, %r19, %r20, %r21", "%r14, %r15") == usual);
  CHECK(moves("%r10, %r11, %r12, %r13", "%r14, %r16") == usual + 2);
  CHECK(moves("%r10, %r14, %r11, %r15", "%r16, %r17") == usual + 4);
}

TEST_CASE("a warpgroup's accumulators lie above the first registers, and are dead before a product that ignores them") {
  const auto registers = [](u32 others, const std::string& adds) {
    const std::string sums = "{%f0" + repeated(31, ", %f{0}", 1) + "}";
    return Lowered({repeated(32, "ld.volatile.global.f32 %f{0}, [%rd1+{1}];") +
                    repeated(others, "ld.volatile.global.u32 %r{0}, [%rd1+{1}];", 10) +
                    repeated(others, "st.volatile.global.u32 [%rd1+{1}], %r{0};", 10) +
                    "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " + sums + ", %rd0, %rd0, " + adds +
                    ", 1, 1, 0, 0;" + repeated(32, "st.global.f32 [%rd1+{1}], %f{0};")})
        ->registers;
  };
  CHECK(registers(0, "1") >= 24 + 32 + 2);
  CHECK(registers(50, "1") > 50 + 32);
  CHECK(registers(50, "0") <= 64);
}

TEST_CASE("a load starts above a branch unless the side may write what it reads") {
  const auto order = [](const std::string& load, const std::string& last) {
    return Lowered({"ld.global.f32 %f1, [%rd1]; setp.eq.s32 %p0, %r0, 3; @%p0 bra SKIP;" +
                    repeated(20, "fma.rn.f32 %f1, %f1, %f1, %f1;") + last + "SKIP: " + load +
                    " %f2, [%rd0]; add.f32 %f2, %f2, %f1; st.global.f32 [%rd0+4], %f2;"})
        .order_of({"LDG", "BSYNC"});
  };
  const std::string store = "st.global.f32 [%rd1], %f1;";
  CHECK(order("ld.global.f32", "") == "LDG LDG BSYNC");
  CHECK(order("ld.global.f32", store) == "LDG BSYNC LDG");
  CHECK(order("ld.global.nc.f32", store) == "LDG LDG BSYNC");

  const std::string nested =
      "setp.gt.f32 %p1, %f1, 0f00000000; @%p1 bra SKIP;" + repeated(20, "mul.f32 %f1, %f1, %f1;");
  CHECK(order("ld.global.f32", nested) == "LDG LDG BSYNC");
  CHECK(order("ld.global.f32", nested + store) == "LDG BSYNC LDG");
}

TEST_CASE("a block does not repeat a load unless memory may have changed") {
  const auto loads = [](const std::string& load, const std::string& between,
                        Optimisation optimisation = Optimisation::full) {
    return Lowered({load + " %r2, [%rd1];" + between + load +
                    " %r3, [%rd1]; add.s32 %r2, %r2, %r3; st.global.u32 [%rd0], %r2;"},
                   optimisation)
        .count("LDG");
  };
  CHECK(loads("ld.global.u32", "") == 1);
  CHECK(loads("ld.global.u32", "", Optimisation::in_order) == 2);
  CHECK(loads("ld.volatile.global.u32", "") == 2);
  CHECK(loads("ld.global.u32", "st.global.u32 [%rd0], %r0;") == 2);
  CHECK(loads("ld.global.u32", "setp.eq.s32 %p0, %r0, 3; @%p0 st.global.u32 [%rd0], %r0;") == 2);
  CHECK(loads("ld.global.u32", "bar.sync 0;") == 2);
}

TEST_CASE("chains of shuffles are interleaved unless lanes could meet in different blocks") {
  const std::string step = "shfl.sync.bfly.b32 %f9, %f{0}, 1, 31, -1; add.f32 %f{0}, %f{0}, %f9;";
  const std::string chains = repeated(2, step + step + "st.global.f32 [%rd1+{1}], %f{0};", 1);
  const auto start = [](const std::string& body) {
    return Lowered({kLoadThree + body}).order_of({"SHFL", "FADD"}).substr(0, 9);
  };
  CHECK(start(chains) == "SHFL SHFL");
  const std::string saved_by_one = "setp.ne.s32 %p1, %r0, 0; @%p1 bra ON{0}; st.global.f32 [%rd0+{1}], %f{0}; ON{0}:";
  CHECK(start("setp.lt.s32 %p0, %r0, 32; @%p0 bra END;" + repeated(2, step + step + saved_by_one, 1) +
              "END: bar.sync 0;") == "SHFL SHFL");
  CHECK(start("setp.lt.s32 %p0, %r0, 3; @%p0 bra ELSE;" + chains + "bra END; ELSE:" + chains + "END: bar.sync 0;") ==
        "SHFL FADD");
}

TEST_CASE("a loop with no registers to spare gives up occupancy to overlap its loads") {
  const auto registers = [](const std::string& step) {
    return Lowered({repeated(25, "ld.shared.f32 %f{0}, [%r0+{1}];", 1) +
                    counted_loop(".pragma \"nounroll\";" + repeated(25, step, 1)) + "bar.sync 0;" +
                    repeated(25, "st.shared.f32 [%r0+{1}], %f{0};", 1)})
        ->registers;
  };
  CHECK(registers("add.f32 %f{0}, %f{0}, %f{0};") == 32);
  CHECK(registers("ld.global.v4.f32 {{%f90, %f91, %f92, %f93}}, [%rd1+{1}00]; fma.rn.f32 %f90, %f91, %f92, %f90;"
                  "fma.rn.f32 %f{0}, %f90, %f93, %f{0};") > 40);
}

TEST_CASE("two wide loads are in flight even where no register is left") {
  const std::string order =
      Lowered({repeated(25, "ld.shared.f32 %f{0}, [%r0+{1}];", 1) +
                   counted_loop(".pragma \"nounroll\";" +
                                repeated(8,
                                         "ld.global.v4.f32 {{%f90, %f91, %f92, %f93}}, [%rd1+{1}00];"
                                         "fma.rn.f32 %f90, %f91, %f92, %f90; fma.rn.f32 %f{0}, %f90, %f93, %f{0};",
                                         1)) +
                   "bar.sync 0;" + repeated(25, "st.shared.f32 [%r0+{1}], %f{0};", 1),
               ".maxnreg 36"})
          .order_of({"LDG", "FFMA"});
  CHECK(order.starts_with("LDG LDG"));
}

TEST_CASE("loads from two addresses leave room for one load fewer than those from one") {
  const auto loads_in_flight = [](const std::string& second) {
    const std::string order =
        Lowered({"ld.global.u64 %rd2, [%rd0]; mov.f32 %f0, 0f00000000; LOOP:" +
                     repeated(40, "ld.global.f32 %f{0}, [%rd1+{1}]; add.f32 %f0, %f0, %f{0};", 1) +
                     "ld.global.f32 %f50, [" + second + "]; add.f32 %f0, %f0, %f50; add.s64 %rd1, %rd1, %rd2;" +
                     "setp.lt.f32 %p0, %f0, 0f00000000; @%p0 bra LOOP;",
                 ".maxnreg 32"})
            .order_of({"LDG", "FADD"});
    return order.find("FADD") / std::string_view("LDG ").size();
  };
  CHECK(loads_in_flight("%rd2") + 1 == loads_in_flight("%rd1"));
}

TEST_CASE("short of registers, a parameter is converted again in each block") {
  const auto conversions = [](u32 held) {
    const std::string use = "fma.rn.f32 %f0, %f0, %f90, %f0;";
    return Lowered({"cvt.rn.f32.s32 %f90, %r1;" + repeated(held, "ld.shared.f32 %f{0}, [%r0+{1}];", 1) +
                    counted_loop(".pragma \"nounroll\"; add.f32 %f0, %f0, %f1;" + use) + "bar.sync 0;" +
                    repeated(held, "mul.f32 %f{0}, %f{0}, %f{0}; st.shared.f32 [%r0+{1}], %f{0};", 1) + "bar.sync 0;" +
                    "MORE: " + use + "setp.lt.f32 %p1, %f0, %f90; @%p1 bra MORE; st.global.f32 [%rd0], %f0;"})
        .count("I2FP");
  };
  CHECK(conversions(4) == 1);
  CHECK(conversions(24) > 1);
}

TEST_CASE("hoisting loads costs no occupancy where there are registers to spare") {
  const Lowered lowered({"mov.f32 %f0, 0f00000000;" +
                         repeated(64, "ld.global.f32 %f{0}, [%rd1+{1}]; add.f32 %f0, %f0, %f{0};", 1) +
                         "st.global.f32 [%rd1], %f0;"});
  CHECK(lowered->registers == 32);
  CHECK(lowered.order_of({"LDG", "FADD"}).find("FADD") > 20 * std::string("LDG ").size());
  CHECK(lowered->functions[0].rows <= 32);
}

// ptxas 13 gives these 32, 32, 56 and 94.
TEST_CASE("registers that shared memory would leave idle are spent, if the block's size is known") {
  const auto registers = [](u32 kib, const std::string& directives) {
    const std::string step =
        "ld.global.v4.f32 {{%f1, %f2, %f3, %f4}}, [%rd0+{1}00]; fma.rn.f32 %f0, %f1, %f2, %f0; fma.rn.f32 %f0, %f3, "
        "%f4, %f0;";
    return Lowered({fmt::format(".shared .b8 tile[{}]; st.shared.u32 [tile], %r0;", kib * 1024) + repeated(48, step) +
                        "st.global.f32 [%rd1], %f0;",
                    directives})
        ->registers;
  };
  CHECK(registers(40, "") == 32);
  CHECK(registers(16, ".maxntid 128") == 32);
  CHECK(registers(24, ".maxntid 128") == 56);
  CHECK(round_up(registers(40, ".maxntid 128"), 8) == 96);
}

TEST_CASE("a conversion that packs reads all of its operands") {
  const Lowered lowered(
      {"mul.hi.s32 %r2, %r0, %r1; mul.hi.s32 %r3, %r0, %r0; mul.hi.s32 %r4, %r2, %r0;"
       "cvt.pack.sat.u8.s32.b32 %r5, %r2, %r3, %r4; st.global.u32 [%rd0], %r5;"});
  CHECK(lowered.order_of({"IMAD", "I2IP"}) == "IMAD IMAD IMAD I2IP");
}

TEST_CASE("registers spill under a cap") {
  const std::string body = repeated(60, "ld.global.f32 %f{0}, [%rd1+{1}];") + "bar.sync 0;" +
                           repeated(60, "st.global.f32 [%rd1+{1}], %f{0};");
  const Lowered free({body});
  CHECK(free->registers > 60);
  CHECK(free->spill_bytes == 0);
  const Lowered capped({body, GENERATE(".maxnreg 32", ".maxntid 1024 .minnctapersm 2")});
  CHECK(capped->registers == 32);
  CHECK(capped->spill_bytes >= 4 * (60 - 32));
  CHECK(capped.count(Action::spill) == capped->spill_bytes / 4);
  CHECK(capped.count(Action::fill) >= capped.count(Action::spill));
  CHECK(Lowered({body}, LowerOptions{.registers = 72})->registers == 72);
}

TEST_CASE("an early return does not keep the other lanes from meeting") {
  const Source source{
      "setp.lt.u32 %p0, %r0, 8; setp.eq.u32 %p1, %r0, 9; @%p0 bra JOIN; @%p1 bra EARLY; red.global.add.u32 [%rd1], 1;\n"
      "JOIN: bar.sync 0; bra END;\nEARLY: st.global.u32 [%rd1], 7;\nEND:"};
  const Lowered lowered(source, GENERATE(Optimisation::none, Optimisation::full));
  CHECK(lowered.leads_to(lowered.first(Action::branch).reconverge, Action::barrier));
}

TEST_CASE("lanes meet after an irreducible loop") {
  const Lowered lowered(
      {"setp.lt.u32 %p0, %r0, 8; @%p0 bra B;\nA: atom.global.add.u32 %r2, [%rd1], 1;\n"
       "B: atom.global.add.u32 %r2, [%rd1], 2; setp.lt.u32 %p1, %r2, 50; @%p1 bra A; bar.sync 0;"});
  const auto last = std::ranges::find(lowered->ops.rbegin(), lowered->ops.rend(), Action::branch, &Op::action);
  CHECK(lowered.leads_to(last->reconverge, Action::barrier));
}

TEST_CASE("only the shared variables that a kernel names take room") {
  const Lowered lowered(
      {"st.shared.u32 [used], 1; st.shared.u32 [rest], 2;", "",
       ".shared .b8 unused[4096]; .shared .align 4 .b8 used[20]; .extern .shared .align 16 .b8 rest[];"});
  CHECK(lowered->static_shared_bytes == 32);
  CHECK(lowered->dynamic_shared_begin == address_map::kSharedBegin + 32);
  CHECK(lowered->parameter_bytes == 12);
}

TEST_CASE("an indirect call links every function whose address is taken") {
  const Lowered lowered({"ld.global.u64 %rd2, [table]; shape: .callprototype _ (.reg .b32 _); call %rd2, (%r0), shape;",
                         "", ".func taken(.reg .b32 x) { ret; } .func other() { ret; } .global .u64 table = taken;"});
  REQUIRE(lowered->functions.size() == 2);
  CHECK(lowered->functions[1].name == "taken");
  CHECK(lowered->functions[1].parameters.at(0).bytes == 4);
  CHECK(lowered.first(Action::store).access.in_registers);
  CHECK_FALSE(lowered->call_sites.at(0).callee);
}

TEST_CASE("what cannot run is refused where it stands, and only if the kernel can reach it") {
  const auto module =
      parse({"call missing;\ncall broken;", "", ".extern .func missing(); .func broken() { frobnicate; ret; }"});
  CHECK_THROWS_WITH(lower(module, kernel_of(*module), {}),
                    says("k.ptx:9:6: error: 'missing' is declared but not defined"));
  CHECK(find_unsupported(*module, kernel_of(*module), {}).size() == 2);
  CHECK_NOTHROW(Lowered({"", "", ".func broken() { frobnicate; ret; }"}));
  CHECK_THROWS_WITH(Lowered({"call one;", "", ".func one(.reg .b32 x) { ret; }"}), says("takes 1 arguments"));
  CHECK_THROWS_WITH(Lowered({".local .b8 huge[4000000000];"}), says("'huge' does not fit"));
}

TEST_CASE("sums that are written after all their loads take each as it comes") {
  std::string loads, sums = "mov.f32 %f90, 0.0; mov.f32 %f91, 0.0;";
  for (u32 i = 0; i < 64; ++i) loads += fmt::format("ld.global.f32 %f{}, [%rd1+{}];", i, 4 * i);
  for (const u32 sum : {90, 91}) {
    for (u32 i = 0; i < 63; ++i) sums += fmt::format("add.f32 %f{0}, %f{0}, %f{1};", sum, i + sum % 2);
  }
  CHECK(Lowered({loads + sums + "st.global.v2.f32 [%rd0], {%f90, %f91};"})->registers <= 32);
}

TEST_CASE("a loop's test starts early enough for its branch") {
  std::string body = "mov.u32 %r2, %r0; mov.f32 %f0, 1.0; LOOP: .pragma \"nounroll\";";
  for (u32 i = 0; i < 8; ++i) body += "fma.rn.f32 %f0, %f0, %f0, %f0;";
  const Lowered loop(
      {body + "sub.u32 %r2, %r2, 1; setp.gt.s32 %p0, %r2, 0; @%p0 bra LOOP; st.global.f32 [%rd1], %f0;"});
  CHECK(loop.order_of({"FFMA", "ISETP", "BRA"}).find("FFMA FFMA FFMA BRA") != std::string::npos);
}

TEST_CASE("a listing shows each machine instruction beside its PTX") {
  const std::string text = listing(*Lowered({"st.global.u32 [%rd1], %r0;"}));
  CHECK_THAT(text, says("k: 16 registers"));
  const size_t store = text.find("STG");
  CHECK_THAT(text.substr(store, text.find('\n', store) - store), says("9  st.global.u32 [%rd1], %r0;"));
}

}  // namespace warpsim
