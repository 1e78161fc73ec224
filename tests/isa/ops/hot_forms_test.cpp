#include "tests/isa/ops/hot_form_cases.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

// The bits above a 16-bit value are arbitrary.
void drop_spare_bits(const Rig& rig, Registers& registers) {
  for (const Word& word : rig.decoded().results) {
    if (word.kind != Word::Kind::reg || rig.function().registers[word.index].type != ptx::Type::b16) continue;
    for (u32& lane : registers.rows[word.index * 2].lanes) lane &= 0xffffU;
  }
}

bool agree(const Rig& rig, Handler vector, Inputs& inputs) {
  for (u32 trial = 0; trial < 200; ++trial) {
    Registers expected = inputs.registers(), found = expected;
    const LaneMask active = trial % 2 == 0 ? kAllLanes : inputs.some_lanes();
    rig.run(rig.decoded().op.run, expected, active);
    rig.run(vector, found, active);
    drop_spare_bits(rig, expected);
    drop_spare_bits(rig, found);
    if (std::memcmp(&expected.rows, &found.rows, sizeof found.rows) != 0 || expected.predicates != found.predicates) {
      return false;
    }
  }
  return true;
}

TEST_CASE("every vector handler gives the bits of the scalar one, on each instruction set that the host has") {
  const auto name_of = [](const simd::Shape& shape) {
    return std::string(shape.mnemonic) + " " + std::to_string(shape.results) + "<-" + std::to_string(shape.inputs);
  };
  std::set<std::string> untested;
  for (const simd::HotForm& form : fastest_forms()) {
    for (const std::string& mnemonic : spellings_of(form))
      untested.insert(name_of({mnemonic, form.results, form.inputs}));
  }

  Inputs inputs;
  for_each_hot_form([&](const simd::Shape& shape, const Rig& rig) {
    untested.erase(name_of(shape));
    for (const simd::InstructionSet set : simd::instruction_sets()) {
      CAPTURE(name_of(shape), set);
      CHECK(agree(rig, simd::handler_for(shape, set), inputs));
    }
  });
  CAPTURE(untested);
  CHECK(untested.empty());
}

TEST_CASE("a mnemonic that only begins or ends as a hot form does has no vector handler") {
  for (const char* mnemonic : {"add", "add.s3", "add.s32x", "xadd.s32", "add.sat.sat.f32", "setp..u32", ""})
    CHECK(simd::fastest_handler_for({mnemonic, 1, 2}) == nullptr);
  CHECK(simd::fastest_handler_for({"add.s32", 1, 3}) == nullptr);
}

}  // namespace
}  // namespace warpsim
