// mma, wmma, wgmma and tcgen05.
#include <algorithm>

#include "isa/lower/selector.h"
#include "isa/tensor/tensor_memory.h"

namespace warpsim::ir {
namespace {

// The multiply-adds of HMMA.16816, the largest product that one instruction does.
constexpr u32 kStepWork = 2048;
constexpr u32 kStepSums = 4;  // the most that a lane gets from one

bool has_integers(const KnownMnemonic& name) { return name.has(ptx::Type::s32); }

// A larger product is cut into steps, each with its share of the accumulators.
void select_product(Selector& s) {
  Instruction& instruction = s.instruction();
  const Sass step = instruction.op_class == OpClass::tensor_fp64                         ? Sass::dmma
                    : has_integers(s.name())                                             ? Sass::imma
                    : s.name().has_any({Modifier::kind_mxf4, Modifier::kind_mxf4nvf4})   ? Sass::omma
                    : s.name().has_any({Modifier::kind_f8f6f4, Modifier::kind_mxf8f6f4}) ? Sass::qmma
                                                                                         : Sass::hmma;
  const size_t results = instruction.op_results;
  const u32 multiply_adds = multiply_adds_of(instruction.detail);
  u32 parts = instruction.op_class == OpClass::tensor ? std::max(multiply_adds / kStepWork, 1U) : 1;
  if (has_integers(s.name())) parts = std::max(parts, static_cast<u32>(results) / kStepSums);
  while (results % parts != 0) --parts;
  instruction.detail = MultiplyAdds{multiply_adds / parts, s.name().has(Modifier::block_scale) ||
                                                               !s.name().has_any({ptx::Type::f32, ptx::Type::f64})};
  const size_t share = results / parts,
               factors = instruction.op_inputs - std::min<size_t>(results, instruction.op_inputs);
  for (size_t part = 0; part < parts; ++part) {
    Operands operands;
    for (size_t i = 0; i < instruction.op_inputs; ++i) {
      if (i < factors || (i - factors) / share == part) operands.push_back(s.in_registers(s.in(i)));
    }
    const std::vector<Value> sums = s.own(step, operands, share);
    for (size_t i = 0; i < share; ++i) s.define(part * share + i, sums[i]);
  }
}

// A fragment's address is the tile's, plus an offset for the lane that ptxas works out again in each block.
Operands fragment_address(Selector& s) {
  const auto step = [&](Sass opcode, const Operands& operands) {
    const Value word = s.word(opcode, operands);
    s.last_step().rematerialised = true;
    return word;
  };
  const Operand here = Value::immediate(s.block()), stride = s.in(2);
  const Operands row_and_column = s.once("lane", here, [&] {
    const Value lane = step(Sass::s2r, {});
    return Operands{step(Sass::lop3, {step(Sass::imad_shl, {step(Sass::shf, {lane})}), step(Sass::lop3, {lane})}),
                    step(Sass::imad_shl, {step(Sass::shf, {lane})})};
  });
  const Operands offset = s.once("lane's offset", {here.low, stride.low}, [&] {
    return Operands{step(Sass::imad, {row_and_column[0], stride, row_and_column[1]})};
  });
  if (s.name().has(ptx::Space::shared)) return {s.word(Sass::imad, {offset[0], s.in(0)})};
  return {s.wide(Sass::imad_wide, {offset[0], s.pair(0)})};
}

// Approximation: the card stores a fragment in four parts. One step stands for all their traffic.
void store_fragment(Selector& s) {
  Operands operands = fragment_address(s);
  for (u32 part = 1; part < 4; ++part) operands[0].low = s.word(Sass::iadd3, {operands[0].low, s.word(Sass::mov, {})});
  for (const Operand& operand : s.inputs(3)) operands.push_back(operand);
  s.own(s.name().has(ptx::Space::shared) ? Sass::sts : Sass::stg, operands);
}

// PTX holds each element of an f16 factor twice, and the card once.
void load_fragment(Selector& s) {
  const KnownMnemonic& name = s.name();
  const size_t results = s.instruction().op_results;
  const size_t words = name.has(ptx::Type::f16) && !name.has(Modifier::c) && name.has(ptx::MatrixShape{16, 16, 16})
                           ? results / 2
                           : results;
  const std::vector<Value> loaded =
      s.own(name.has(ptx::Space::shared) ? Sass::ldsm : Sass::ldg, fragment_address(s), words);
  for (size_t i = 0; i < results; ++i) s.define(i, loaded[i % words]);
}

// The accumulators stay in place, and the descriptors go in four uniform registers that are set up afresh each time.
void select_warpgroup_product(Selector& s) {
  const Instruction& instruction = s.instruction();
  const size_t sums = instruction.op_results, scale = instruction.op_inputs - 1;
  Operands operands;
  const bool reads_sums = !instruction.inputs[scale].is_false();
  for (size_t i = reads_sums ? 0 : sums; i < instruction.op_inputs; ++i) {
    const bool is_descriptor = i >= sums && i < scale && (scale - sums < 6 || i >= sums + 4);
    operands.push_back(is_descriptor ? s.in_uniform_registers(s.in(i)) : i < sums ? s.in(i) : s.in_registers(s.in(i)));
  }
  for (u32 descriptor = 0; descriptor < 2; ++descriptor) operands.push_back(s.in_uniform_registers(kLiteral));
  s.own(has_integers(s.name())                                 ? Sass::igmma
        : s.name().has_any({ptx::Type::e4m3, ptx::Type::e5m2}) ? Sass::qgmma
                                                               : Sass::hgmma,
        operands);
}

// Addresses and descriptors go in uniform registers.
void select_on_tensor_memory(Selector& s) {
  const KnownMnemonic& name = s.name();
  const Instruction& instruction = s.instruction();
  if (instruction.op_class == OpClass::none) return;
  const Action action = instruction.op.action;
  Operands operands;
  for (size_t i = 0; i < instruction.op_inputs; ++i) {
    if (action == Action::tensor_move && i >= kMovedValues) {
      operands.push_back(s.in_registers(s.in(i)));
    } else if (s.in(i).is_reg()) {
      operands.push_back(s.file(s.in(i)) == RegisterFile::predicate ? s.in(i) : s.in_uniform_registers(s.in(i)));
    }
  }
  s.own(action == Action::tensor_allocate  ? Sass::utcatomsws
        : action == Action::cancel_cluster ? Sass::ugetnextworkid
        : action == Action::nothing        ? Sass::nop
        : name.has(Modifier::ld)           ? Sass::ldtm
        : name.has(Modifier::st)           ? Sass::sttm
        : name.has(Modifier::mma)          ? Sass::utcmma
        : name.has(Modifier::cp)           ? Sass::utccp
        : name.has(Modifier::shift)        ? Sass::utcshift
                                           : Sass::utcbar,
        operands);
}

}  // namespace

bool select_tensor(Selector& s) {
  const Instruction& instruction = s.instruction();
  if (instruction.op_class == OpClass::tensor || instruction.op_class == OpClass::tensor_fp64) {
    select_product(s);
  } else if (instruction.op.action == Action::load_fragment) {
    load_fragment(s);
  } else if (instruction.op.action == Action::store_fragment) {
    store_fragment(s);
  } else if (instruction.op.action == Action::warpgroup_mma) {
    select_warpgroup_product(s);
  } else if (s.name().is(Opcode::tcgen05) || instruction.op.action == Action::cancel_cluster) {
    select_on_tensor_memory(s);
  } else if (s.name().is(Opcode::wgmma)) {
    s.own(Sass::warpgroup, {});
  } else {
    return false;
  }
  return true;
}

}  // namespace warpsim::ir
