#include "isa/native/native_code.h"
#include "tests/isa/ops/hot_form_cases.h"
#include "tests/support/catch.h"

#ifdef __x86_64__
namespace warpsim {
namespace {

// The instruction, and then a stop at an op that reads every row. Some inputs are made immediates, and it may be
// guarded.
class OneOp {
 public:
  OneOp(const Rig& rig, Handler handler, Inputs& inputs) {
    const Decoded& decoded = rig.decoded();
    Op op = decoded.op;
    op.run = handler;
    op.results = static_cast<u16>(decoded.results.size());
    op.inputs = static_cast<u16>(decoded.inputs.size());
    if (inputs.below(3) == 0) op.guard = Slot::predicate(3 + inputs.below(8), inputs.below(2) == 0);
    for (u32 i = 0; i < u32{op.results} + op.inputs; ++i) {
      const Word& word = i < op.results ? decoded.results[i] : decoded.inputs[i - op.results];
      op.predicate_operands |= word.is_predicate() ? u64{1} << i : 0;
      const bool is_immediate = i >= op.results && !word.is_predicate() && inputs.below(2) == 0;
      slots_.push_back(is_immediate ? immediate(inputs.below(2) == 0 ? inputs.draw() : inputs.below(66))
                                    : Rig::slot_of(word, i));
    }
    const auto rows = static_cast<u16>(Registers().rows.size());
    for (u32 row = 0; row < rows; ++row) slots_.push_back(Slot::row(row));
    op.operands = slots_.data();
    program_.ops = {op,
                    {.operands = &slots_[slots_.size() - rows], .inputs = rows, .action = Action::exit},
                    {.action = Action::trap}};
    program_.mnemonics.resize(1);
    program_.functions = {{.rows = rows}};
  }

  std::unique_ptr<native::Code> compile(bool for_whole_warps, simd::InstructionSet set) const {
    const std::array<native::Step, 3> steps{{{native::Step::Kind::straight}}};
    return native::Code::compile(program_, steps, for_whole_warps, set);
  }

  bool agrees(const native::Code& code, Registers expected, LaneMask lanes) const {
    Registers found = expected;
    const Op& op = program_.ops[0];
    Frame interpreted(expected.rows.data(), constants_.data(), expected.predicates.data());
    if (const LaneMask active = lanes & interpreted.test(op.guard); active != 0) op.run(op, interpreted, active);
    Frame frame(found.rows.data(), constants_.data(), found.predicates.data());
    native::Run run{.seat = {found.rows.data(), found.predicates.data()},
                    .frame = &frame,
                    .constants = constants_.data(),
                    .ops = &op};
    run.lanes = lanes;
    return code.run(0, run) == 1 && std::memcmp(&expected.rows, &found.rows, sizeof found.rows) == 0 &&
           expected.predicates == found.predicates;
  }

 private:
  Slot immediate(u32 value) {
    program_.constants.push_back({.value = value});
    std::ranges::fill(constants_.emplace_back().lanes, value);
    return Slot::constant(static_cast<u32>(constants_.size() - 1));
  }

  Program program_;
  std::vector<Slot> slots_;
  std::vector<Row> constants_;
};

TEST_CASE("native code gives the bits of every vector handler, on each instruction set that the host has") {
  Inputs inputs;
  for_each_hot_form([&](const simd::Shape& shape, const Rig& rig) {
    for (u32 trial = 0; trial < 24; ++trial) {
      const OneOp one(rig, simd::fastest_handler_for(shape), inputs);
      for (const simd::InstructionSet set : simd::instruction_sets()) {
        CAPTURE(shape.mnemonic, shape.results, shape.inputs, trial, set);
        const bool is_whole = trial % 2 == 0;
        const auto code = one.compile(is_whole, set);
        REQUIRE(code != nullptr);
        bool agrees = true;
        for (u32 values = 0; values < 8; ++values)
          agrees &= one.agrees(*code, inputs.registers(), is_whole ? kAllLanes : inputs.some_lanes());
        REQUIRE(agrees);
      }
    }
  });
}

}  // namespace
}  // namespace warpsim
#endif
