// What tests/conformance has no trace for, and the errors of decoding.
#include "isa/address_map.h"
#include "tests/isa/ops/rig.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

// The first result, with these values in the planes of the input registers.
u32 result_of(const std::string& instruction, std::initializer_list<u32> planes) {
  const Rig rig(instruction);
  Registers registers;
  Frame frame(registers.rows.data(), nullptr, registers.predicates.data());
  size_t place = 0;
  for (const u32 value : planes) {
    frame.out(Rig::slot_of(rig.decoded().inputs.at(place), rig.decoded().results.size() + place))[0] = value;
    ++place;
  }
  rig.run(rig.decoded().op.run, registers, 1);
  const Word& result = rig.decoded().results[0];
  return result.is_predicate() ? frame.test(Rig::slot_of(result, 0)) & 1U : frame.in(Rig::slot_of(result, 0))[0];
}

TEST_CASE("a scalar video instruction selects, saturates, and then merges or accumulates") {
  CHECK(result_of("vadd.s32.u32.s32 w0, w1.b1, w2.h1", {0xff00, 0xfffe'0000}) == 253);
  CHECK(result_of("vsub.u32.u32.u32.sat w0, w1, w2", {1, 2}) == 0);
  CHECK(result_of("vadd.s32.s32.s32.sat w0.b2, w1, w2, w3", {100, 100, 0x1122'3344}) == 0x117f'3344);
  CHECK(result_of("vabsdiff.u32.u32.u32.add w0, w1.b0, w2.b0, w3", {3, 10, 100}) == 107);
  CHECK(result_of("vshl.u32.u32.u32.wrap w0, w1, w2", {1, 33}) == 2);
  CHECK(result_of("vshr.s32.s32.u32.clamp w0, w1, w2", {0x8000'0000, 33}) == ~0U);
  CHECK(result_of("vset.s32.u32.lt w0, w1, w2", {~0U, ~0U}) == 1);
  CHECK(result_of("vmad.s32.u32.u32 w0, -w1, w2, w3", {3, 4, 20}) == 8);
  CHECK(result_of("vmad.u32.u32.u32.po.shr7 w0, w1, w2, w3", {16, 16, 127}) == 3);
}

TEST_CASE("a SIMD video instruction works on the ways in its mask") {
  CHECK(result_of("vadd4.u32.u32.u32.sat w0, w1, w2, w3", {0x01f0'0203, 0x0120'0203, 0}) == 0x02ff'0406);
  CHECK(result_of("vabsdiff4.u32.u32.u32.add w0, w1, w2, w3", {0x0102'0304, 0x0403'0201, 100}) == 108);
  CHECK(result_of("vavrg2.s32.s32.s32 w0, w1, w2, w3", {0xffff'0001, 0xfffe'0002, 0}) == 0xfffe'0002);
  CHECK(result_of("vmax2.u32.u32.u32 w0.h1, w1.h01, w2, w3", {0x0001'0009, 0x0005'0005, 0x7777'7777}) == 0x0009'7777);
  CHECK(result_of("vset4.u32.u32.eq w0, w1, w2, w3", {0x0102'0304, 0x0100'0300, 0}) == 0x0100'0100);
}

TEST_CASE("mapa names a block of the cluster, which getctarank and isspacep recognise") {
  constexpr u32 kWindow = address_map::kSharedWindow >> 32U;
  const u32 remote = result_of("mapa.shared::cluster.u32 w0, w1, w2", {0x480, 3});
  CHECK(result_of("getctarank.shared::cluster.u32 w0, w1", {remote, 1}) == 3);
  CHECK(result_of("getctarank.shared::cluster.u32 w0, w1", {0x480, 1}) == 1);
  CHECK(result_of("mapa.shared::cluster.u32 w0, w1, w2", {remote, 3}) == remote);
  CHECK(result_of("isspacep.shared p0, d0", {remote, kWindow, 1}) == 0);
  CHECK(result_of("isspacep.shared p0, d0", {remote, kWindow, 3}) == 1);
  CHECK(result_of("isspacep.shared::cluster p0, d0", {remote, kWindow}) == 1);
}

TEST_CASE("approximations are exact where programs rely on it") {
  const auto on = [](const std::string& opcode, float x) {
    return std::bit_cast<float>(result_of(opcode + ".approx.f32 w0, w1", {std::bit_cast<u32>(x)}));
  };
  CHECK(on("ex2", 0) == 1);
  CHECK(on("ex2", -149) == 0x1p-149F);
  CHECK(on("lg2", 0x1p-140F) == -140);
  CHECK(on("cos", 0) == 1);
  CHECK(on("rsqrt", 4) == 0.5F);
  CHECK(on("tanh", -100) == -1);
}

TEST_CASE("a malformed instruction is refused with its cause") {
  const auto [instruction, message] = GENERATE(table<std::string, std::string>({
      {"mull.lo.s32 w0, w1, w2", "test.ptx:2:1: error: unknown instruction 'mull.lo.s32'"},
      {"slep.b32 w0, w1, w2, p0", "did you mean 'selp'?"},
      {"add w0, w1, w2", "'add' lacks a type"},
      {"add.b32 w0, w1, w2", "'add' does not take the type .b32"},
      {"add.s32 w0, w1", "takes 3 operands, not 2"},
      {"add.s32 d0, w1, w2", "'d0' is a .b64 register"},
      {"add.s64 d0, d1, w2", "test.ptx:2:17: error: 'w2' is a .b32 register"},
      {"add.s32 1, w1, w2", "a result must be a register"},
      {"add.sat.u32 w0, w1, w2", "unsupported modifier '.sat'"},
      {"mul.s32 w0, w1, w2", "needs one of .lo .hi .wide"},
      {"fma.f32 w0, w1, w2, w3", "needs one of .rn .rz .rm .rp"},
      {"cvt.s32.f32 w0, w1", "needs one of .rni"},
      {"cvt.rn.f16x2.f64 w0, d1, d2", "no conversion from .f64 to .f16x2"},
      {"setp.ltu.s32 p0, w1, w2", "needs one of .lt"},
      {"mov.b64 d0, {w0, w1, w2}", "2 or 4 elements"},
      {"add.s32 w0, w1.b0, w2", "only video instructions"},
      {"vadd2.u32.u32.u32 w0, w1.h40, w2, w3", "no selector .h40"},
      {"tcgen05.fence::before_thread_sync", "exists only on compute capability 10.0"},
  }));
  CHECK_THROWS_WITH(Rig(instruction), says(message));
}

TEST_CASE("an instruction that is newer than the GPU is refused by name") {
  const auto [instruction, oldest] = GENERATE(table<std::string, u32>({
      {"tanh.approx.f32 w0, w1", 75},
      {"redux.sync.add.u32 w0, w1, -1", 80},
      {"cvt.rn.satfinite.e4m3x2.f32 h0, w1, w2", 89},
      {"add.bf16 h0, h1, h2", 90},
      {"elect.sync _|p0, -1", 90},
  }));
  CHECK_NOTHROW(Rig(instruction, {.compute_capability = oldest}));
  CHECK_THROWS_WITH(Rig(instruction, {.compute_capability = oldest - 1}),
                    says(instruction.substr(0, instruction.find(' ')) + "' needs compute capability"));
}

}  // namespace
}  // namespace warpsim
