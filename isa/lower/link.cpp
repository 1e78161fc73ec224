#include "isa/lower/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "isa/address_map.h"
#include "isa/syntax/readable_name.h"
#include "isa/syntax/unsupported_ptx.h"

namespace warpsim::ir {
namespace {

using OperandKind = ptx::Operand::Kind;
using ptx::Space;

// Far more than any GPU has, and little enough that addresses stay within 32 bits.
constexpr u64 kMostBytes = u64{1} << address_map::kClusterRankShift;

bool calls_indirectly(const ptx::Instruction& instruction) {
  return instruction.mnemonic.is(Opcode::call) &&
         std::ranges::none_of(instruction.operands,
                              [](const ptx::Operand& operand) { return operand.kind == OperandKind::function; });
}

bool can_be_called(const ptx::Function& function) {
  return !function.is_kernel && (function.is_defined || builtin_named(function.name) != Builtin::none);
}

// Hands out the addresses of one state space.
class Packer {
 public:
  Packer(const ptx::Module& module, u64 begin) : module_(module), end_(begin) {}

  u32 place(const ptx::Variable& variable) {
    const u64 address = round_up(end_, std::max(variable.alignment, 1U));
    if (variable.bytes > kMostBytes || address + variable.bytes > kMostBytes) {
      throw InputError(
          module_.source, variable.where,
          fmt::format("'{}' does not fit in .{} memory", readable_name(variable.name), name_of(variable.space)));
    }
    end_ = address + variable.bytes;
    return static_cast<u32>(address);
  }
  u32 end() const { return static_cast<u32>(end_); }

 private:
  const ptx::Module& module_;
  u64 end_;
};

// A variable that some instruction names, and where its address is to be noted.
using NamedVariable = std::pair<const ptx::Variable*, u32*>;

// The functions' own first, then the module's. A variable that nothing names takes no room, as in ptxas.
std::vector<NamedVariable> find_named_variables(Program& program, Layout& layout) {
  const ptx::Module& module = *program.module;
  std::vector<NamedVariable> named;
  for (u32 f = 0; f < program.functions.size(); ++f) {
    const ptx::Definition& function = module.definition(program.functions[f].module_index);
    std::set<u32> own;
    for (const ptx::Instruction& instruction : function.body) {
      layout.runs_in_pairs |= instruction.mnemonic.has(ptx::Modifier::cta_group_2);
      for_each_operand(instruction.operands, [&](const ptx::Operand& operand) {
        if (operand.kind == OperandKind::module_variable) layout.module_addresses[operand.index] = 0;
        if (operand.kind == OperandKind::variable) own.insert(operand.index);
        if (operand.kind == OperandKind::special && is_reserved_smem_offset(static_cast<ptx::Special>(operand.index)))
          program.uses_shared_scratch = true;
      });
    }
    for (const u32 v : own) named.emplace_back(&function.variables[v], &layout.addresses[f][v]);
  }
  for (auto& [v, address] : layout.module_addresses) named.emplace_back(&module.variables[v], &address);
  return named;
}

void lay_out_shared(Program& program, std::vector<NamedVariable> used) {
  const ptx::Module& module = *program.module;
  std::erase_if(used, [](const auto& entry) { return entry.first->space != Space::shared; });
  program.names_shared_variable = !used.empty();
  std::ranges::stable_sort(used, {}, [](const auto& entry) { return entry.first->where.line; });

  const auto is_dynamic = [](const ptx::Variable& variable) { return variable.is_extern() || variable.bytes == 0; };
  Packer packer(module, address_map::kSharedBegin);
  u32 dynamic_alignment = 1;
  for (const auto& [variable, address] : used) {
    if (is_dynamic(*variable)) {
      dynamic_alignment = std::max({dynamic_alignment, variable->alignment, 16U});
    } else {
      *address = packer.place(*variable);
    }
  }
  program.dynamic_shared_begin = static_cast<u32>(round_up(packer.end(), dynamic_alignment));
  program.static_shared_bytes = program.dynamic_shared_begin - address_map::kSharedBegin;
  for (const auto& [variable, address] : used) {
    if (is_dynamic(*variable)) *address = program.dynamic_shared_begin;
  }
}

void lay_out_parameters(Program& program, std::vector<u32>& addresses) {
  Packer packer(*program.module, 0);
  for (const ptx::Operand& parameter : program.kernel->parameters) {
    if (parameter.kind != OperandKind::variable) {
      throw InputError(program.module->source, parameter.where, "a kernel's parameters must be in .param");
    }
    const ptx::Variable& variable = program.kernel->variables[parameter.index];
    addresses[parameter.index] = packer.place(variable);
    program.parameters.push_back({variable.name, variable.type, addresses[parameter.index],
                                  static_cast<u32>(variable.bytes), variable.is_array});
  }
  program.parameter_bytes = packer.end();
}

// Old PTX has .local variables outside any function. They join the kernel's frame, whose addresses are absolute.
void lay_out_module_locals(Program& program, Layout& layout) {
  Packer packer(*program.module, program.functions[0].local_bytes);
  for (auto& [index, address] : layout.module_addresses) {
    const ptx::Variable& variable = program.module->variables[index];
    if (variable.space == Space::local) address = packer.place(variable);
  }
  program.functions[0].local_bytes = packer.end();
}

// The room for a last parameter that is an array of unstated size: the most that any of these functions passes last.
u64 largest_last_argument(const ptx::Module& module, const std::vector<u32>& functions) {
  u64 largest = 0;
  for (const u32 index : functions) {
    const ptx::Definition& function = module.definition(index);
    for (const ptx::Instruction& instruction : function.body) {
      for (const ptx::Operand& list : instruction.operands) {
        if (list.kind != OperandKind::list || list.parts.empty() || list.parts.back().kind != OperandKind::variable)
          continue;
        largest = std::max(largest, function.variables[list.parts.back().index].bytes);
      }
    }
  }
  return largest;
}

bool is_unsized(const ptx::Function& function, const ptx::Operand& parameter) {
  return parameter.kind == OperandKind::variable && function.variables[parameter.index].bytes == 0;
}

void lay_out_frame(const ptx::Module& module, LinkedFunction& linked, std::vector<u32>& addresses, u64 unsized_bytes) {
  const ptx::Definition& function = module.definition(linked.module_index);
  std::vector<bool> in_frame(function.variables.size(), true);
  for (const ptx::Operand& parameter : function.parameters) {
    if (function.is_kernel) in_frame[parameter.index] = false;
  }
  Packer packer(module, 0);
  for (const Space space : {Space::local, Space::param}) {
    for (u32 v = 0; v < function.variables.size(); ++v) {
      if (in_frame[v] && function.variables[v].space == space) addresses[v] = packer.place(function.variables[v]);
    }
  }
  linked.local_bytes = packer.end();
  if (function.is_kernel) return;

  const auto span_of = [&](const ptx::Operand& operand) {
    if (operand.kind == OperandKind::reg)
      return reserve(linked, 4 * planes_of(function.registers[operand.index].type), 8);
    if (is_unsized(function, operand)) {
      const FrameSpan span =
          reserve(linked, std::min(unsized_bytes, kMostBytes), function.variables[operand.index].alignment);
      addresses[operand.index] = span.offset;
      return span;
    }
    return FrameSpan{addresses[operand.index], static_cast<u32>(function.variables[operand.index].bytes)};
  };
  for (const ptx::Operand& parameter : function.parameters) linked.parameters.push_back(span_of(parameter));
  for (const ptx::Operand& result : function.results) linked.results.push_back(span_of(result));
}

void list_variables(Program& program, const Layout& layout) {
  const ptx::Module& module = *program.module;
  for (u32 f = 0; f < program.functions.size(); ++f) {
    const std::vector<ptx::Variable>& own = module.definition(program.functions[f].module_index).variables;
    for (u32 v = 0; v < own.size(); ++v) program.variables.push_back({&own[v], f, layout.addresses[f][v]});
  }
  for (const auto& [index, address] : layout.module_addresses) {
    const ptx::Variable& variable = module.variables[index];
    if (variable.space == Space::shared || variable.space == Space::local)
      program.variables.push_back({&variable, 0, address});
  }
}

}  // namespace

Builtin builtin_named(std::string_view name) {
  if (name == "vprintf") return Builtin::vprintf;
  if (name == "__assertfail") return Builtin::assert_fail;
  if (name == "malloc") return Builtin::malloc;
  if (name.starts_with("cuda") || name.starts_with("__cudaCDP2")) return Builtin::device_runtime;
  return name == "free" ? Builtin::free : Builtin::none;
}

std::vector<u32> reachable_functions(const ptx::Module& module, u32 kernel) {
  std::vector<u32> found;
  std::set<u32> seen;
  const auto reach = [&](u32 function) {
    if (seen.insert(function).second) found.push_back(function);
  };
  reach(kernel);
  bool has_indirect_call = false;
  for (size_t next = 0; next < found.size();) {
    for (const ptx::Instruction& instruction : module.definition(found[next++]).body) {
      if (!instruction.mnemonic.is(Opcode::call)) continue;
      for (const ptx::Operand& operand : instruction.operands) {
        if (operand.kind == OperandKind::function && !module.functions[operand.index].is_kernel) reach(operand.index);
      }
      if (has_indirect_call || !calls_indirectly(instruction)) continue;
      has_indirect_call = true;
      for (const u32 function : module.functions_with_address_taken()) {
        if (can_be_called(module.functions[function])) reach(function);
      }
    }
  }
  return found;
}

void check_defined(const ptx::Module& module, const ptx::Instruction& instruction) {
  const auto fail = [&](const ptx::Operand& operand, const std::string& cause, std::string_view hint = {}) {
    throw InputError(module.source, operand.where, cause, hint);
  };
  for_each_operand(instruction.operands, [&](const ptx::Operand& operand) {
    if (operand.kind == OperandKind::module_variable && module.variables[operand.index].type >= ptx::Type::texref) {
      throw UnsupportedPtx(module.source, operand.where, "texture, sampler and surface references are not supported",
                           "use texture and surface objects");
    }
    if (operand.kind != OperandKind::function || !instruction.mnemonic.is(Opcode::call)) return;
    const ptx::Function& callee = module.functions[operand.index];
    if (callee.is_kernel)
      fail(operand, fmt::format("'{}' is a kernel, and cannot be called", readable_name(callee.name)));
    if (!callee.is_defined && builtin_named(callee.name) == Builtin::none) {
      fail(operand, fmt::format("'{}' is declared but not defined", readable_name(callee.name)),
           "put its definition in this module; only vprintf, __assertfail, malloc, free and CUDA's device "
           "runtime are built in");
    }
    size_t results = 0, arguments = 0;
    for (const ptx::Operand& list : instruction.operands) {
      if (list.kind == OperandKind::list) (&list < &operand ? results : arguments) = list.parts.size();
    }
    const bool omits_array = arguments + 1 == callee.parameters.size() && is_unsized(callee, callee.parameters.back());
    if ((arguments != callee.parameters.size() && !omits_array) || results > callee.results.size()) {
      fail(operand, fmt::format("'{}' takes {} arguments and gives {} results, but this call has {} and {}",
                                readable_name(callee.name), callee.parameters.size(), callee.results.size(), arguments,
                                results));
    }
  });
}

FrameSpan reserve(LinkedFunction& function, u64 bytes, u32 alignment) {
  const FrameSpan span{static_cast<u32>(round_up(function.local_bytes, alignment)), static_cast<u32>(bytes)};
  function.local_bytes = span.offset + span.bytes;
  return span;
}

Layout link(Program& program, u32 kernel) {
  const ptx::Module& module = *program.module;
  Layout layout;
  const std::vector<u32> reachable = reachable_functions(module, kernel);
  const u64 unsized_bytes = largest_last_argument(module, reachable);
  for (const u32 index : reachable) {
    const ptx::Definition& function = module.definition(index);
    layout.linked[index] = static_cast<u32>(program.functions.size());
    layout.addresses.emplace_back(function.variables.size());
    program.functions.push_back({.name = function.name,
                                 .module_index = index,
                                 .builtin = function.is_defined ? Builtin::none : builtin_named(function.name)});
    if (index == kernel) lay_out_parameters(program, layout.addresses.back());
    lay_out_frame(module, program.functions.back(), layout.addresses.back(), unsized_bytes);
  }
  lay_out_shared(program, find_named_variables(program, layout));
  lay_out_module_locals(program, layout);
  list_variables(program, layout);
  return layout;
}

}  // namespace warpsim::ir
