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
  std::vector<simd::Handlers> sets;
  for (const simd::InstructionSet set : simd::instruction_sets()) sets.push_back(simd::handlers_for(set));
  const auto name_of = [](const simd::Shape& shape) {
    return shape.mnemonic + " " + std::to_string(shape.results) + "<-" + std::to_string(shape.inputs);
  };
  std::set<std::string> untested;
  for (const auto& [shape, handler] : simd::best_handlers()) untested.insert(name_of(shape));

  Inputs inputs;
  for_each_hot_form([&](const simd::Shape& shape, const Rig& rig) {
    untested.erase(name_of(shape));
    for (size_t set = 0; set < sets.size(); ++set) {
      CAPTURE(name_of(shape), set);
      CHECK(agree(rig, sets[set].at(shape), inputs));
    }
  });
  CAPTURE(untested);
  CHECK(untested.empty());
}

}  // namespace
}  // namespace warpsim
