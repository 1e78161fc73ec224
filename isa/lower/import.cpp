// From a function as written to blocks of decoded operations.
#include <algorithm>

#include "isa/address_map.h"
#include "isa/lower/link.h"
#include "isa/lower/passes.h"
#include "isa/syntax/expression.h"

namespace warpsim::ir {
namespace {

using OperandKind = ptx::Operand::Kind;
using ptx::Space;

Value plane_of(u64 address, u32 plane) { return Value::immediate(static_cast<u32>(address >> (32 * plane))); }

class Importer {
 public:
  Importer(Program& program, const Layout& layout, u32 index, Mnemonics& mnemonics)
      : program_(program),
        module_(*program.module),
        layout_(layout),
        addresses_(layout.addresses[index]),
        linked_(program.functions[index]),
        function_(module_.definition(linked_.module_index)),
        routine_(mnemonics),
        origin_{function_.where},
        is_kernel_parameter_(function_.variables.size()) {
    routine_.is_kernel = function_.is_kernel;
    routine_.parameter_bytes = program.parameter_bytes;
    for (const ptx::Register& reg : function_.registers) {
      first_planes_.push_back(routine_.registers());
      for (u32 plane = 0; plane < planes_of(reg.type); ++plane) {
        routine_.add_register(reg.type == ptx::Type::pred ? RegisterFile::flag : RegisterFile::row);
      }
    }
    carry_ = routine_.add_register(RegisterFile::flag);
    for (const ptx::Operand& parameter : function_.parameters) {
      if (function_.is_kernel) is_kernel_parameter_[parameter.index] = true;
    }
  }

  Routine run() {
    const size_t size = function_.body.size();
    block_ = routine_.add_block(-1);
    starts_.assign(size + 1, kNone);
    for (const ptx::Label& label : function_.labels)
      routine_.blocks[block_at(label.instruction)].no_unroll |= label.no_unroll;
    enter();
    fall_into(block_at(0));
    for (size_t i = 0; i < size; ++i) {
      if (i != 0 && starts_[i] != kNone) fall_into(starts_[i]);
      origin_ = {function_.body[i].where, function_.body[i].position};
      import(function_.body[i], i);
    }
    if (size != 0) fall_into(block_at(size));
    leave();
    for (BasicBlock& block : routine_.blocks) block.no_unroll |= function_.no_unroll;
    order_blocks(routine_);
    return std::move(routine_);
  }

 private:
  u32 block_at(size_t instruction) {
    if (starts_[instruction] == kNone) starts_[instruction] = routine_.add_block(static_cast<double>(instruction));
    return starts_[instruction];
  }
  u32 block_of(const ptx::Operand& label) {
    if (label.kind != OperandKind::label) throw InputError(module_.source, label.where, "a branch needs a label");
    return block_at(function_.labels[label.index].instruction);
  }

  void fall_into(u32 next) {
    BasicBlock& block = routine_.blocks[block_];
    if (block.successors.empty()) block.successors = {next};
    block.origin = origin_;
    block_ = next;
  }

  Instruction& add(Instruction instruction, const Value& guard = Value::truth(true)) {
    instruction.guard = guard;
    for (Result& result : instruction.results) {
      if (instruction.is_guarded()) result.prior = Value::reg(result.reg);
    }
    return routine_.blocks[block_].code.emplace_back(std::move(instruction));
  }

  Value compute(std::string_view mnemonic, std::string_view shape, const std::vector<Value>& inputs) {
    const Reg result = routine_.add_register(RegisterFile::row);
    add(routine_.make(mnemonic, shape, {result}, inputs, origin_));
    return Value::reg(result);
  }

  Value read_special(ptx::Special special, u32 plane) {
    if (is_launch_constant(special)) {
      return {.kind = Value::Kind::special, .plane = static_cast<u8>(plane), .index = static_cast<u32>(special)};
    }
    // The upper plane is asked for right after the lower, and both come from one reading.
    if (plane == 1) return routine_.blocks[block_].code.back().result(1);
    Instruction read{.mnemonic = &kReadSpecial,
                     .op = {.action = Action::read_special, .flags = static_cast<u32>(special)},
                     .op_class = OpClass::special_read,
                     .origin = origin_};
    read.op_results = special == ptx::Special::clock64 || special == ptx::Special::globaltimer ? 2 : 1;
    while (read.results.size() < read.op_results) read.results.push_back({routine_.add_register(RegisterFile::row)});
    return add(std::move(read)).result(0);
  }

  Value frame_address(u32 offset) {
    if (function_.is_kernel) return Value::immediate(offset);
    return compute("add.s32", "www", {frame_base_, Value::immediate(offset)});
  }

  Value address_of(const ptx::Variable& variable, u32 address, bool in_frame, const Word& word) {
    const u64 whole = address + static_cast<u64>(word.value);
    if (word.plane != 0) return plane_of(whole, word.plane);
    // On the card, a block's own addresses name its rank too. Only code for pairs of blocks looks at that.
    if (variable.space == Space::shared && layout_.runs_in_pairs) {
      return compute("mapa.shared::cluster.u32", "www",
                     {plane_of(whole, 0), read_special(ptx::Special::cluster_ctarank, 0)});
    }
    if (variable.space == Space::shared) return {.kind = Value::Kind::shared_address, .index = static_cast<u32>(whole)};
    return in_frame ? frame_address(static_cast<u32>(whole)) : plane_of(whole, 0);
  }

  Value value_of(const Word& word) {
    switch (word.kind) {
      case Word::Kind::reg:
      case Word::Kind::predicate: return Value::reg(first_planes_[word.index] + word.plane).negated_if(word.negated);
      case Word::Kind::carry: return Value::reg(carry_);
      case Word::Kind::constant_predicate: return Value::truth(!word.negated);
      case Word::Kind::immediate: return Value::immediate(static_cast<u32>(word.value));
      case Word::Kind::special: return read_special(static_cast<ptx::Special>(word.index), word.plane);
      case Word::Kind::variable:
        return address_of(function_.variables[word.index], addresses_[word.index], !is_kernel_parameter_[word.index],
                          word);
      case Word::Kind::module_variable:
        if (const ptx::Variable& variable = module_.variables[word.index];
            variable.space == Space::shared || variable.space == Space::local) {
          return address_of(variable, layout_.module_addresses.at(word.index), false, word);
        }
        return {.kind = Value::Kind::module_variable, .plane = word.plane, .index = word.index, .offset = word.value};
      case Word::Kind::function:
        return plane_of(address_map::kFunctionBegin + word.index * address_map::kFunctionStride, word.plane);
      case Word::Kind::sink: return Value::reg(routine_.add_register(RegisterFile::row));
      default: return Value::reg(routine_.add_register(RegisterFile::flag));
    }
  }

  // Moves a register or a literal to or from a span of the frame.
  void transfer(const ptx::Operand& operand, FrameSpan span, Action action, const Value& guard = Value::truth(true)) {
    const bool is_reg = operand.kind == OperandKind::reg;
    const bool is_flag = is_reg && function_.registers[operand.index].type == ptx::Type::pred;
    for (u32 plane = 0; plane < span.bytes / 4; ++plane) {
      Value word = is_reg ? Value::reg(first_planes_[operand.index] + plane) : plane_of(operand.value, plane);
      std::vector<Value> inputs{frame_address(span.offset + 4 * plane), Value::immediate(0)};
      if (action == Action::store) {
        inputs.push_back(is_flag ? compute("selp.b32", "wwwp", {Value::immediate(1), Value::immediate(0), word})
                                 : word);
        add(routine_.make("st.local.b32", "aw", {}, inputs, origin_)).op.access.in_registers = true;
        continue;
      }
      const Reg loaded = is_flag ? routine_.add_register(RegisterFile::row) : word.index;
      add(routine_.make("ld.local.b32", "wa", {loaded}, inputs, origin_), guard).op.access.in_registers = true;
      if (!is_flag) continue;
      add(routine_.make("setp.ne.b32", "pww", {word.index}, {Value::reg(loaded), Value::immediate(0)}, origin_), guard);
    }
  }

  void transfer_registers(const std::vector<ptx::Operand>& operands, const std::vector<FrameSpan>& spans, Action action,
                          const Value& guard = Value::truth(true)) {
    for (size_t i = 0; i < spans.size(); ++i) {
      if (operands[i].kind != OperandKind::variable) transfer(operands[i], spans[i], action, guard);
    }
  }

  void enter() {
    if (function_.is_kernel) return;
    frame_base_ = read_special(ptx::Special::frame_base, 0);
    transfer_registers(function_.parameters, linked_.parameters, Action::load);
  }

  void leave() {
    transfer_registers(function_.results, linked_.results, Action::store);
    add(routine_.make(function_.is_kernel ? "exit" : "ret", "", {}, {}, origin_));
    routine_.blocks[block_].origin = origin_;
  }

  FrameSpan span_of(const ptx::Operand& operand, bool is_result) {
    if (operand.kind == OperandKind::variable && !is_kernel_parameter_[operand.index] &&
        function_.variables[operand.index].space == Space::param) {
      return {addresses_[operand.index], static_cast<u32>(function_.variables[operand.index].bytes)};
    }
    if (operand.kind == OperandKind::reg)
      return reserve(linked_, 4 * planes_of(function_.registers[operand.index].type), 8);
    if (is_result && operand.kind == OperandKind::sink) return {};
    if (is_result || operand.kind < OperandKind::integer || operand.kind > OperandKind::f64) {
      throw InputError(module_.source, operand.where, "a call takes registers, literals and its own .param variables");
    }
    return reserve(linked_, operand.kind == OperandKind::f32 ? 4 : 8, 8);
  }

  // A float literal is passed in the type of its parameter.
  static void convert_literals(std::vector<ptx::Operand>& arguments, const ptx::Function& callee) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      ptx::Operand& argument = arguments[i];
      if (argument.kind != OperandKind::f32 && argument.kind != OperandKind::f64) continue;
      const ptx::Operand& parameter = callee.parameters[i];
      const ptx::Type type = parameter.kind == OperandKind::reg ? callee.registers[parameter.index].type
                                                                : callee.variables[parameter.index].type;
      argument.value = static_cast<s64>(literal_bits(argument, type));
      argument.kind = bits_of(type) == 64 ? OperandKind::f64 : OperandKind::f32;
    }
  }

  void call(const ptx::Instruction& written, Instruction instruction, const Value& guard) {
    CallSite site;
    std::vector<ptx::Operand> arguments, results;
    for (const ptx::Operand& operand : written.operands) {
      if (operand.kind == OperandKind::function) site.callee = layout_.linked.at(operand.index);
      if (operand.kind == OperandKind::list)
        (&operand == written.operands.data() ? results : arguments) = operand.parts;
    }
    if (site.callee) convert_literals(arguments, module_.functions[program_.functions[*site.callee].module_index]);
    for (const ptx::Operand& argument : arguments) site.arguments.push_back(span_of(argument, false));
    for (const ptx::Operand& result : results) site.results.push_back(span_of(result, true));
    transfer_registers(arguments, site.arguments, Action::store);
    instruction.op.target = static_cast<u32>(program_.call_sites.size());
    add(std::move(instruction), guard);
    transfer_registers(results, site.results, Action::load, guard);
    program_.call_sites.push_back(std::move(site));
  }

  void branch(u32 target, const Value& guard, size_t position) {
    const u32 next = block_at(position + 1);
    add(make_branch(origin_), guard);
    routine_.blocks[block_].successors = {target, next};
  }

  void branch_by_index(const ptx::Instruction& written, Instruction instruction, const Value& guard, size_t position) {
    const u32 chooser = routine_.add_block(static_cast<double>(position) + 0.5);
    branch(chooser, guard, position);
    fall_into(chooser);
    std::vector<u32> targets;
    for (const ptx::Operand& label : function_.tables[written.operands[1].index].targets)
      targets.push_back(block_of(label));
    if (targets.empty())
      throw InputError(module_.source, written.operands[1].where, "brx.idx needs a .branchtargets list");
    if (targets.size() > 1) add(std::move(instruction));
    routine_.blocks[block_].successors = targets;
  }

  // A function's parameters and a call's are in the frame; only a kernel's are in Space::param.
  void place_parameter(Access& access, const std::vector<Word>& inputs) const {
    if (access.space != Space::param) return;
    const bool is_named = inputs[0].kind == Word::Kind::variable;
    if (is_named ? is_kernel_parameter_[inputs[0].index] : function_.is_kernel) return;
    access.space = Space::local;
    access.in_registers = is_named;
  }

  void import(const ptx::Instruction& written, size_t position) {
    const Decoded decoded = routine_.mnemonics->decode(function_, written);
    check_defined(module_, written);
    Instruction instruction{.mnemonic = routine_.mnemonics->of(function_, written, decoded),
                            .op = decoded.op,
                            .op_class = decoded.op_class,
                            .detail = decoded.detail,
                            .op_results = static_cast<u16>(decoded.results.size()),
                            .op_inputs = static_cast<u16>(decoded.inputs.size()),
                            .origin = origin_};
    for (const Word& word : decoded.inputs) instruction.inputs.push_back(value_of(word));
    for (const Word& word : decoded.results) instruction.results.push_back({value_of(word).index});
    Value guard = Value::truth(true);
    if (written.guard) guard = Value::reg(first_planes_[written.guard->index]).negated_if(written.guard->negated);

    switch (decoded.op.action) {
      case Action::branch: return branch(block_of(written.operands[0]), guard, position);
      case Action::ret: return branch(block_at(function_.body.size()), guard, position);
      case Action::indexed_branch: return branch_by_index(written, std::move(instruction), guard, position);
      case Action::call: return call(written, std::move(instruction), guard);
      case Action::load:
      case Action::store: place_parameter(instruction.op.access, decoded.inputs); break;
      default: break;
    }
    add(std::move(instruction), guard);
  }

  static inline const KnownMnemonic kReadSpecial{ptx::parse_mnemonic("mov")};

  Program& program_;
  const ptx::Module& module_;
  const Layout& layout_;
  const std::vector<u32>& addresses_;
  LinkedFunction& linked_;
  const ptx::Definition& function_;
  Routine routine_;
  Origin origin_;
  std::vector<bool> is_kernel_parameter_;  // by variable
  std::vector<Reg> first_planes_;          // by PTX register
  std::vector<u32> starts_;                // by instruction: the block that it starts
  Reg carry_ = kNone;
  Value frame_base_;
  u32 block_ = 0;
};

}  // namespace

Routine import_function(Program& program, const Layout& layout, u32 index, Mnemonics& mnemonics) {
  return Importer(program, layout, index, mnemonics).run();
}

}  // namespace warpsim::ir
