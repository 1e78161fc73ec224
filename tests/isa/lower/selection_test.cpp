// The machine instructions that operations become.
#include <fmt/format.h>

#include <set>

#include "tests/isa/lower/lowered.h"

namespace warpsim {
namespace {

// The arithmetic that makes %r9 of the words %r2 to %r5 and the halves %h2 to %h5, in order of name.
std::string steps_for(const std::string& body) {
  const Lowered lowered({".reg .b16 %h<10>;" +
                         repeated(4, "ld.global.u32 %r{0}, [%rd0+1{1}0]; ld.global.u16 %h{0}, [%rd0+2{1}0];", 2) +
                         body + "st.global.u32 [%rd0], %r9;"});
  std::multiset<std::string_view> names;
  for (const MachineInstruction& instruction : lowered->machine) names.insert(instruction.name);
  for (const char* other : {"LDG", "STG", "LDC", "ULDC", "EXIT"}) names.erase(other);
  return fmt::to_string(fmt::join(names, " "));
}

}  // namespace

TEST_CASE("an instruction has one slot for a constant, even if it names the same one twice") {
  const auto loads = [](const std::string& other) {
    return Lowered({.body = "ld.const.f32 %f0, [table]; cvt.rn.f32.u32 %f1, %r0; cvt.rn.f16x2.f32 %r2, %f0, " + other +
                            "; st.global.u32 [%rd1], %r2;",
                    .globals = ".const .f32 table[2];"})
        .count("LDC");
  };
  CHECK(loads("%f0") == loads("%f1") + 1);
}

TEST_CASE("one machine instruction does the work of several operations") {
  const auto steps = [](const std::string& body, Optimisation optimisation) {
    const Source source{repeated(3, "ld.global.u32 %r{0}, [%rd1+{1}];", 2) + body + "st.global.u32 [%rd1], %r9;"};
    return Lowered(source, optimisation).order_of({"IADD3", "LEA", "LOP3", "ISETP", "PLOP3", "FADD", "FMUL"});
  };
  const auto [body, before, after] = GENERATE(table<std::string, std::string, std::string>({
      {"add.s32 %r5, %r2, %r3; sub.s32 %r9, %r5, %r4;", "IADD3 IADD3", "IADD3"},
      {"shl.b32 %r5, %r2, 3; add.s32 %r9, %r5, %r4;", "IADD3", "LEA"},
      {"and.b32 %r5, %r2, %r3; xor.b32 %r9, %r5, %r4;", "LOP3 LOP3", "LOP3"},
      {"neg.f32 %r5, %r2; abs.f32 %r6, %r3; mul.f32 %r9, %r5, %r6;", "FADD FADD FMUL", "FMUL"},
      {"setp.lt.s32 %p1, %r2, 5; setp.lt.s32 %p2, %r3, 7; or.pred %p3, %p1, %p2; selp.b32 %r9, %r2, %r4, %p3;",
       "ISETP ISETP PLOP3", "ISETP ISETP"},
  }));
  CHECK(steps(body, Optimisation::none) == "IADD3 IADD3 " + before);  // after those of the address
  CHECK(steps(body, Optimisation::full) == after);
}

TEST_CASE("a conversion is quick from a zero-extended half, and does its own rounding") {
  const auto steps = [](const std::string& body) {
    return Lowered({".reg .b16 %h<2>;" + body + "st.global.u32 [%rd1], %r9;"})
        .order_of({"I2F", "I2FP", "FRND", "F2I", "PRMT"});
  };
  CHECK(steps("ld.global.u8 %h0, [%rd1]; cvt.rn.f32.u16 %r9, %h0;") == "I2FP");
  CHECK(steps("ld.global.v2.u16 {%h0, %h1}, [%rd1]; cvt.rn.f32.u16 %r9, %h0;") == "I2F");
  CHECK(steps("ld.global.v2.u16 {%h0, %h1}, [%rd1]; cvt.rn.f32.s16 %r9, %h1;") == "I2F");
  CHECK(steps("ld.global.s8 %h0, [%rd1]; cvt.rn.f32.s16 %r9, %h0;") == "I2F");
  CHECK(steps("ld.global.f32 %f0, [%rd1]; cvt.rmi.f32.f32 %f1, %f0; cvt.rzi.s32.f32 %r9, %f1;") == "F2I");
}

TEST_CASE("what is the same for a whole block runs on the uniform datapath") {
  const Source source{"mov.u32 %r2, %ctaid.x; mul.lo.s32 %r3, %r2, %r1; st.global.u32 [%rd1], %r3;"};
  CHECK(Lowered(source, Optimisation::none).order_of({"S2UR", "UIMAD"}).empty());
  CHECK(Lowered(source).order_of({"S2UR", "UIMAD"}) == "S2UR UIMAD");
}

TEST_CASE("two integer minima in a row are one instruction") {
  const auto made_of = [](const std::string& outer) {
    return Lowered({"ld.global.v2.u32 {%r2, %r3}, [%rd1]; min.s32 %r2, %r2, %r3;" + outer +
                    " %r2, %r2, %r0; st.global.u32 [%rd1], %r2;"})
        .order_of({"VIMNMX", "VIMNMX3"});
  };
  CHECK(made_of("min.s32") == "VIMNMX3");
  CHECK(made_of("max.s32") == "VIMNMX VIMNMX");
}

TEST_CASE("a mask that keeps all of a narrow load costs nothing") {
  const auto masks = [](const std::string& type, u32 mask) {
    return Lowered(
               {fmt::format("ld.global.{} %r2, [%rd1]; and.b32 %r2, %r2, {}; st.global.u32 [%rd1], %r2;", type, mask)})
        .count("LOP3");
  };
  CHECK(masks("u8", 255) == 0);
  CHECK(masks("u8", 127) == 1);
  CHECK(masks("s8", 255) == 1);
}

TEST_CASE("an integer atomic on one address is aggregated across the warp") {
  const auto is_aggregated = [](const std::string& atomic) {
    return Lowered({atomic}).first(Action::atomic).access.aggregated;
  };
  CHECK(is_aggregated("atom.global.add.u32 %r2, [%rd0], 1; st.global.u32 [%rd1], %r2;"));
  CHECK(is_aggregated("red.global.max.s32 [%rd0], %r0;"));
  CHECK_FALSE(is_aggregated("red.global.add.u32 [%rd1], 1;"));
  CHECK_FALSE(is_aggregated("red.global.add.f32 [%rd0], 0f3F800000;"));
}

TEST_CASE("a shared atomic on 64 bits is a loop, unless it swaps") {
  const auto loops = [](const std::string& atomic) { return Lowered({atomic}).count("LDS") != 0; };
  CHECK(loops("red.shared.add.u64 [%r0], %rd1;"));
  CHECK_FALSE(loops("red.shared.add.u32 [%r0], %r0;"));
  CHECK_FALSE(loops("atom.shared.exch.b64 %rd2, [%r0], %rd1; st.global.u64 [%rd1], %rd2;"));
}

TEST_CASE("a warp waits for an atomic that L2 may turn down") {
  const auto waits = [](const std::string& atomic) {
    return Lowered({".reg .b16 %h; cvt.u16.u32 %h, %r0;" + atomic}).first(Action::atomic).access.awaited;
  };
  CHECK_FALSE(waits("red.global.add.noftz.f16x2 [%rd1], %r0;"));
  CHECK(waits("red.add.noftz.f16x2 [%rd1], %r0;"));
  CHECK_FALSE(waits("red.add.u32 [%rd1], %r0;"));
  CHECK(waits("red.global.add.noftz.f16 [%rd1], %h;"));
}

TEST_CASE("two words of a const array come together if their alignment is certain") {
  const auto loads = [](u32 stride) {
    const std::string body = fmt::format(
        "mov.u64 %rd2, table; mul.wide.u32 %rd3, %r0, {}; add.s64 %rd2, %rd2, %rd3; ld.const.f32 %f1, [%rd2];"
        "ld.const.f32 %f2, [%rd2+4]; st.global.v2.f32 [%rd1], {{%f1, %f2}};",
        stride);
    return std::ranges::count_if(Lowered({body, "", ".const .align 8 .b8 table[16384];"})->machine,
                                 [](const auto& each) { return std::holds_alternative<IndexedConstant>(each.detail); });
  };
  CHECK(loads(8) == 1);
  CHECK(loads(12) == 2);
}

TEST_CASE("two shifts that add up to a rotation are a funnel shift for each plane") {
  const auto rotated_by = [](u32 left, u32 right) {
    return Lowered(
        {fmt::format("ld.global.u64 %rd2, [%rd0]; shl.b64 %rd3, %rd2, {}; shr.b64 %rd4, %rd2, {};"
                     "add.u64 %rd5, %rd3, %rd4; st.global.u64 [%rd0], %rd5;",
                     left, right)});
  };
  CHECK(rotated_by(13, 51).order_of({"SHF", "LEA", "IADD3"}) == "SHF SHF");
  CHECK(rotated_by(32, 32).order_of({"SHF", "LEA", "IADD3"}).empty());
  CHECK(rotated_by(13, 50).order_of({"SHF", "LEA", "IADD3"}) != "SHF SHF");
}

TEST_CASE("a choice of the lesser integer is a minimum, which can take in an add") {
  const auto chosen_by = [](const std::string& comparison) {
    return Lowered({"ld.global.u32 %r2, [%rd1]; add.s32 %r3, %r2, 7; setp." + comparison +
                    "; selp.b32 %r4, %r2, %r3, %p0; st.global.u32 [%rd1], %r4;"})
        .order_of({"ISETP", "VIMNMX", "VIADDMNMX"});
  };
  CHECK(chosen_by("lt.u32 %p0, %r2, %r3") == "VIADDMNMX");
  CHECK(chosen_by("lt.u32 %p0, %r2, %r0") == "ISETP");
}

TEST_CASE("an asynchronous copy takes the predicate of one choice of size, but not of two") {
  const auto sized_by = [](const std::string& size) {
    return Lowered(
        {".shared .align 16 .b8 tile[16]; setp.lt.u32 %p0, %r0, 5; setp.lt.u32 %p1, %r0, %r1;"
         "selp.b32 %r2, 16, 0, %p0; selp.b32 %r3, %r2, 0, %p1; cp.async.cg.shared.global [tile], [%rd0], 16, " +
         size + ";"});
  };
  CHECK(sized_by("%r2").count("SEL") == 0);
  CHECK(sized_by("%r3").count("SEL") == 2);
}

TEST_CASE("any logic on three values is one instruction") {
  const std::string majority =
      "xor.b32 %r6, %r4, %r3; and.b32 %r7, %r6, %r2; and.b32 %r8, %r4, {}; xor.b32 %r9, %r7, %r8;";
  CHECK(steps_for(fmt::format(fmt::runtime(majority), "%r3")) == "LOP3");
  CHECK(steps_for(fmt::format(fmt::runtime(majority), "%r5")) == "LOP3 LOP3");
}

TEST_CASE("a field that spans two words is a funnel shift") {
  CHECK(steps_for("shr.u32 %r6, %r2, 20; shl.b32 %r7, %r3, 12; or.b32 %r9, %r7, %r6;") == "SHF");
  CHECK(steps_for("shr.u32 %r6, %r2, 20; shl.b32 %r7, %r3, 13; or.b32 %r9, %r7, %r6;") == "LEA SHF");
}

TEST_CASE("a minimum or a maximum can be packed, and can cut its result off at zero") {
  CHECK(steps_for("min.s32 %r6, %r2, 255; max.s32 %r9, %r6, 0;") == "VIMNMX");
  CHECK(steps_for("max.s32 %r6, %r2, 0; min.s32 %r9, %r6, 255;") == "VIMNMX VIMNMX");
  CHECK(steps_for("add.s16x2 %r6, %r2, %r3; max.s16x2.relu %r9, %r6, %r4;") == "VIADDMNMX");
}

TEST_CASE("a choice between two results guards the second, and one between a result and another value does not") {
  const std::string start = "setp.gt.u32 %p0, %r2, %r3; xor.b32 %r6, %r2, %r3; add.s32 %r7, %r4, %r2;";
  CHECK(steps_for(start + "selp.b32 %r9, %r6, %r7, %p0;") == "IADD3 ISETP LOP3");
  CHECK(steps_for(start + "selp.b32 %r9, %r6, %r2, %p0;") == "ISETP LOP3");
  CHECK(steps_for(start + "selp.b32 %r9, %r6, %r5, %p0;") == "ISETP LOP3 SEL");
}

TEST_CASE("a comparison gives a float's one or zero itself, and a truth that is compared again costs nothing") {
  CHECK(steps_for("setp.gt.f32 %p0, %r2, %r3; selp.f32 %r9, 0f3F800000, 0f00000000, %p0;") == "FSET");
  CHECK(steps_for("set.gt.f16x2.f16x2 %r9, %r2, %r3;") == "HSET2");
  CHECK(steps_for("setp.gt.f16 %p0, %h2, %h3; selp.u16 %h6, 1, 0, %p0; setp.eq.s16 %p1, %h6, 0;"
                  "selp.b32 %r9, %r2, %r3, %p1;") == "HSETP2 SEL");
}

TEST_CASE("a half is extended for a multiply or a comparison, unless it is so already") {
  CHECK(steps_for("mul.wide.s16 %r9, %h2, %h3;") == "IMAD PRMT PRMT");
  CHECK(steps_for("mul.wide.u16 %r9, %h2, %h3;") == "IMAD");
  CHECK(steps_for("and.b16 %h6, %h2, 15; mul.wide.s16 %r9, %h6, %h3;") == "IMAD LOP3 PRMT");
  CHECK(steps_for("setp.lt.s16 %p0, %h2, %h3; selp.b32 %r9, %r2, %r3, %p0;") == "ISETP PRMT PRMT SEL");
}

TEST_CASE("a byte at either end of a word goes to the slow conversion, and one in the middle to the quick one") {
  CHECK(steps_for("and.b32 %r6, %r2, 255; cvt.rn.f32.u32 %r9, %r6;") == "I2F");
  CHECK(steps_for("shr.u32 %r6, %r2, 24; cvt.rn.f32.u32 %r9, %r6;") == "I2F");
  CHECK(steps_for("shr.u32 %r7, %r2, 8; and.b32 %r6, %r7, 255; cvt.rn.f32.u32 %r9, %r6;") == "I2FP LOP3 SHF");
}

TEST_CASE("signs cost a pair of words more than they do one") {
  const auto on_pairs = [](const std::string& operation) {
    return steps_for("mov.b64 %rd2, {%r2, %r3}; mov.b64 %rd3, {%r4, %r5};" + operation +
                     "st.global.u64 [%rd0+8], %rd4; mov.u32 %r9, %r2;");
  };
  CHECK(on_pairs("abs.s64 %rd4, %rd2;") == "IADD3 IADD3 ISETP SEL SEL");
  CHECK(on_pairs("mul.hi.u64 %rd4, %rd2, %rd3;") == "IADD3 IADD3 IMAD IMAD IMAD IMAD MOV");
  CHECK(on_pairs("mul.hi.s64 %rd4, %rd2, %rd3;") ==
        "IADD3 IADD3 IADD3 IADD3 IADD3 IADD3 IMAD IMAD IMAD IMAD ISETP ISETP MOV SEL SEL SEL SEL");
}

TEST_CASE("the leading bit of a pair is found in one of its words") {
  CHECK(Lowered({"ld.global.u64 %rd2, [%rd1]; clz.b64 %r2, %rd2; st.global.u32 [%rd1], %r2;"}).count("FLO") == 1);
}

}  // namespace warpsim
