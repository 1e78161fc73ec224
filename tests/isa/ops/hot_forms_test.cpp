#include "isa/simd/hot_forms.h"

#include <cstring>
#include <random>
#include <set>

#include "tests/isa/ops/rig.h"
#include "tests/support/catch.h"

namespace warpsim {
namespace {

// Every way in which a hot form's operands can be written; most results share a register with an input.
// clang-format off
constexpr const char* kOperands[] = {
    "w0,w0", "h0,h0", "d0,d0", "w0,h1", "h0,w1", "d0,w1", "w0,d1", "d0,h1", "h0,d1", "d0,1.0",
    "w0,w0,w1", "h0,h0,h1", "d0,d0,d1", "w0,h1,h2", "d0,w1,w2", "h0,h0,w1", "h0,w1,w2",
    "d0,d0,w1",
    "w0,w1,w2,w0", "h0,h1,h2,h0", "d0,d1,d2,d0", "d0,w1,w2,d0", "w0,w0,w1,w2,w3", "w0|p0,w0,w1,w2,w3", "w0,w0,w1,w2,0x9c",
    "w0,w0,w1,p0", "h0,h0,h1,!p0", "d0,d0,d1,p0", "p0,h0,h1", "p0,w0,w1", "p0,d0,d1", "p0|p1,w0,w1", "p0|p1,w0,w1,!p0",
    "w0,{h0,h1}", "{h0,h1},w0", "d0,{w0,w1}", "{w0,w1},d0", "w0,p0", "p0,!p0", "w0,p0,w0", "p0,!p0,w0"};

// The limits of integers, and of f32, f16, bf16 and the upper word of f64.
constexpr u32 kEdges[] = {
    0, 1, 2, 31, 32, 33, 64, 0xff, 0x7fff, 0x8000, 0xffff, 0x7fff'ffff, 0x007f'ffff, 0x0080'0000, 0x0080'0001,
    0x3f00'0000, 0x3f7f'ffff, 0x3f80'0000, 0x3fc0'0000, 0x4f00'0000, 0x4f80'0000, 0x7e80'0000, 0x7f7f'ffff, 0x7f80'0000,
    0x7f80'0001, 0x477f'f000, 0x3300'0000, 0x7c00'7bff, 0x0400'03ff, 0x7e00'3c00, 0x7ff0'0000, 0x7ff4'0000, 0x3ff0'0000,
    0x41df'ffff, 0x41e0'0000, 0x0010'0000, 0x3810'0000, 0x47ef'ffff};
// clang-format on

// Rows are drawn from a pool, since these tests are not optimised.
class Inputs {
 public:
  Inputs() : pool_(1U << 16U) {
    for (u32& word : pool_) word = draw();
  }

  Registers registers() {
    Registers registers;
    for (Row& row : registers.rows) std::memcpy(row.lanes, &pool_[random_() % (pool_.size() - kWarpSize)], sizeof row);
    for (size_t i = 1; i < registers.predicates.size(); ++i) registers.predicates[i] = random_();
    return registers;
  }
  LaneMask some_lanes() { return random_() | 1U << random_() % kWarpSize; }

 private:
  u32 draw() {
    const u32 bits = random_(), edge = kEdges[random_() % std::size(kEdges)];
    switch (random_() % 8) {
      case 0: return edge;
      case 1: return edge ^ 0x8000'0000;
      case 2: return 0 - edge;
      case 3: return bits % 70;
      case 4: return (bits & 0x87ff'ffff) | 0x4000'0000;
      case 5: return (bits & 0x87ff'87ff) | 0x3800'3800;
      default: return bits;
    }
  }

  std::mt19937 random_{1};
  std::vector<u32> pool_;
};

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
  std::set<std::string> mnemonics, untested;
  const auto name_of = [](const simd::Shape& shape) {
    return shape.mnemonic + " " + std::to_string(shape.results) + "<-" + std::to_string(shape.inputs);
  };
  for (const auto& [shape, handler] : simd::best_handlers()) {
    mnemonics.insert(shape.mnemonic);
    untested.insert(name_of(shape));
  }

  Inputs inputs;
  for (const std::string& mnemonic : mnemonics) {
    for (const char* operands : kOperands) {
      std::optional<Rig> rig;
      try {
        rig.emplace(mnemonic + " " + operands);
      } catch (const InputError&) {
        continue;
      }
      const simd::Shape shape{mnemonic, rig->decoded().results.size(), rig->decoded().inputs.size()};
      if (!simd::best_handlers().contains(shape)) continue;
      untested.erase(name_of(shape));
      for (size_t set = 0; set < sets.size(); ++set) {
        CAPTURE(mnemonic, operands, set);
        CHECK(agree(*rig, sets[set].at(shape), inputs));
      }
    }
  }
  CAPTURE(untested);
  CHECK(untested.empty());
}

}  // namespace
}  // namespace warpsim
