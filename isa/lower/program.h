// A kernel as it runs, with every function that it can reach. It has two views of one instruction order: `ops`
// compute the values, and `machine` is what ptxas would have made of them, for timing.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "isa/ops/op.h"
#include "isa/ops/op_class.h"
#include "isa/ops/op_detail.h"
#include "isa/syntax/module.h"

namespace warpsim {

// The PTX instruction that an operation came from.
struct Origin {
  Location where;
  const ptx::SourcePosition* position = nullptr;
  // Of a merged access: how many origins, this one first, stand for its equal parts in address order.
  u32 parts = 1;
};

struct MachineInstruction {
  OpClass op_class = OpClass::alu;  // never none
  std::string_view name;            // the SASS opcode that it stands for, a literal: "FFMA"
  OpDetail detail;
  u32 origin = 0;
  bool is_far_load = false;  // a plain load that may leave the SM, for which ptxas sets a scoreboard aside
  // Machine registers of every file (general, predicate, uniform), numbered from 0 to Program::machine_registers.
  std::vector<u16> writes;
  std::vector<u16> reads;
  u32 general_reads = 0;     // a bit for each of the first reads that is of a general register
  std::optional<u16> guard;  // the predicate that it runs under, which must be ready sooner than an operand
};

// A row of the constant pool: the same word in every lane, filled in at launch.
struct Constant {
  enum class Kind : u8 {
    immediate,        // value
    parameter,        // the four bytes at offset `index` of the kernel's parameters, zero past their end
    special,          // `plane` of the ptx::Special `index`, a launch constant
    module_variable,  // `plane` of the address of the global or const Module::variables[index], plus value
    constant_word,    // the four bytes at offset `value` of the const Module::variables[index], which holds them all
  };
  Kind kind = Kind::immediate;
  u8 plane = 0;
  u32 index = 0;
  s64 value = 0;
  auto operator<=>(const Constant&) const = default;
};

// Bytes of a function's local frame.
struct FrameSpan {
  u32 offset = 0;
  u32 bytes = 0;
};

// Functions that the simulator supplies. The last is any of CUDA's own that a kernel can call.
enum class Builtin : u8 { none, vprintf, assert_fail, malloc, free, device_runtime };

// A callee's rows, predicates and local frame start where its caller's end.
struct LinkedFunction {
  std::string name;
  u32 module_index = 0;  // which gives its address
  Builtin builtin = Builtin::none;
  u32 entry = 0;  // its first op; every path ends in ret or exit
  u32 rows = 0;
  u32 predicates = 1;   // with predicate 0
  u32 local_bytes = 0;  // a multiple of 16
  std::vector<FrameSpan> parameters;
  std::vector<FrameSpan> results;
};

// A call copies `arguments` to the callee's parameters, and its return copies the callee's results to `results`.
struct CallSite {
  std::optional<u32> callee;  // index into Program::functions; none for an indirect call
  std::vector<FrameSpan> arguments;
  std::vector<FrameSpan> results;
};

struct KernelParameter {
  std::string name;
  ptx::Type type = ptx::Type::b8;
  u32 offset = 0;
  u32 bytes = 0;
  bool is_array = false;
};

// Where a variable lies that is neither global nor const.
struct PlacedVariable {
  const ptx::Variable* variable = nullptr;
  u32 function = 0;  // index into Program::functions
  u32 address = 0;   // in its space; within that function's frame, unless it is shared or the kernel's parameter
};

struct Program {
  std::shared_ptr<const ptx::Module> module;
  const ptx::Definition* kernel = nullptr;  // as written, for its name and directives

  // ops[i] owns machine[ops[i].machine, ops[i + 1].machine): first its own instruction if it has one, then steps that
  // only take time. The last op is a sentinel that never runs. An op that touches memory is timed as an access if
  // and only if its first machine instruction is of class `memory` or `warpgroup_mma`. An op that branches, waits or
  // calls owns no step that should come after it; an Action::nothing is placed to own those, and those that start a
  // block. In ops, Space::param means the kernel's parameters; a function's own and a call's are Space::local.
  std::vector<Op> ops;
  std::shared_ptr<const std::vector<Slot>> slots;  // what Op::operands point into, so a copy shares them
  // What each op does, for whoever cannot just call its handler. Passes may have changed a memory operation's width or
  // space, for which Op::action and Op::access hold. An op that only takes time has Opcode::unknown.
  std::vector<ptx::Mnemonic> mnemonics;
  std::vector<Constant> constants;
  std::vector<MachineInstruction> machine;
  std::vector<Origin> origins;
  std::vector<LinkedFunction> functions;  // the kernel first, with entry 0
  std::vector<CallSite> call_sites;
  std::vector<std::vector<u32>> jump_tables;
  // A branch that may lead to a break has for its flags a number from 1 into these. Each lists the ops at which the
  // lanes may meet, the outermost first, and stands in for Op::reconverge.
  std::vector<std::vector<u32>> nested_joins;

  std::vector<KernelParameter> parameters;
  std::vector<PlacedVariable> variables;
  u32 parameter_bytes = 0;
  u32 static_shared_bytes = 0;   // from address_map::kSharedBegin
  u32 dynamic_shared_begin = 0;  // the shared address of dynamic shared memory
  // Code that names no shared variable, as Halide's, can only mean its dynamic shared memory to start at address 0.
  bool names_shared_variable = false;
  bool uses_shared_scratch = false;  // it reads a %reserved_smem_offset register
  u32 spill_bytes = 0;               // a thread
  u32 registers = 0;                 // a thread, as ptxas would have allocated them
  u32 machine_registers = 0;
  u32 barriers = 0;  // the named barriers that a block holds

  const ptx::Mnemonic& mnemonic_of(const Op& op) const { return mnemonics[op.mnemonic]; }
};

}  // namespace warpsim
