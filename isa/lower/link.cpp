#include "isa/lower/link.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/address_map.h"

namespace warpsim::ir {
namespace {

using OperandKind = ptx::Operand::Kind;
using ptx::Space;

// Far more than any GPU has, and little enough that addresses stay within 32 bits.
constexpr u64 kMostBytes = u64{1} << address_map::kClusterRankShift;

template <class Visit>
void for_each_operand(const std::vector<ptx::Operand>& operands, const Visit& visit) {
  for (const ptx::Operand& operand : operands) {
    visit(operand);
    for_each_operand(operand.parts, visit);
  }
}

bool calls_indirectly(const ptx::Instruction& instruction) {
  return instruction.opcode == "call" && std::ranges::none_of(instruction.operands, [](const ptx::Operand& operand) {
           return operand.kind == OperandKind::function;
         });
}

std::vector<u32> address_taken_functions(const ptx::Module& module) {
  std::vector<u32> taken;
  const auto note = [&](const ptx::Operand& operand) {
    if (operand.kind != OperandKind::function || module.functions[operand.index].is_kernel) return;
    const ptx::Function& function = module.functions[operand.index];
    if (function.is_defined || builtin_named(function.name) != Builtin::none) taken.push_back(operand.index);
  };
  for (const ptx::Variable& variable : module.variables) {
    for (const ptx::Relocation& relocation : variable.relocations) note(relocation.target);
  }
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Table& table : function.tables) for_each_operand(table.targets, note);
    for (const ptx::Instruction& instruction : function.body) {
      if (instruction.opcode != "call") for_each_operand(instruction.operands, note);
    }
  }
  return taken;
}

// Hands out the addresses of one state space.
class Region {
 public:
  Region(const ptx::Module& module, u64 begin) : module_(module), end_(begin) {}

  u32 place(const ptx::Variable& variable) {
    const u64 address = round_up(end_, std::max(variable.alignment, 1U));
    if (variable.bytes > kMostBytes || address + variable.bytes > kMostBytes) {
      throw InputError(module_.source, variable.where,
                       fmt::format("'{}' does not fit in .{} memory", variable.name, name_of(variable.space)));
    }
    end_ = address + variable.bytes;
    return static_cast<u32>(address);
  }
  u32 end() const { return static_cast<u32>(end_); }

 private:
  const ptx::Module& module_;
  u64 end_;
};

void lay_out_shared(Program& program, Layout& layout) {
  const ptx::Module& module = *program.module;
  std::vector<std::pair<const ptx::Variable*, u32*>> used;
  std::vector<bool> named(module.variables.size());
  for (u32 f = 0; f < program.functions.size(); ++f) {
    const ptx::Function& function = module.functions[program.functions[f].module_index];
    std::vector<bool> named_here(function.variables.size());
    for (const ptx::Instruction& instruction : function.body) {
      for_each_operand(instruction.operands, [&](const ptx::Operand& operand) {
        if (operand.kind == OperandKind::module_variable) named[operand.index] = true;
        if (operand.kind == OperandKind::variable) named_here[operand.index] = true;
      });
    }
    for (u32 v = 0; v < function.variables.size(); ++v) {
      if (named_here[v]) used.emplace_back(&function.variables[v], &layout.addresses[f][v]);
    }
  }
  for (u32 v = 0; v < module.variables.size(); ++v) {
    if (named[v]) used.emplace_back(&module.variables[v], &layout.module_addresses[v]);
  }
  std::erase_if(used, [](const auto& entry) { return entry.first->space != Space::shared; });
  std::ranges::stable_sort(used, {}, [](const auto& entry) { return entry.first->where.line; });

  const auto is_dynamic = [](const ptx::Variable& variable) { return variable.is_extern || variable.bytes == 0; };
  Region region(module, address_map::kSharedBegin);
  u32 dynamic_alignment = 1;
  for (const auto& [variable, address] : used) {
    if (is_dynamic(*variable)) {
      dynamic_alignment = std::max({dynamic_alignment, variable->alignment, 16U});
    } else {
      *address = region.place(*variable);
    }
  }
  program.dynamic_shared_begin = static_cast<u32>(round_up(region.end(), dynamic_alignment));
  program.static_shared_bytes = program.dynamic_shared_begin - address_map::kSharedBegin;
  for (const auto& [variable, address] : used) {
    if (is_dynamic(*variable)) *address = program.dynamic_shared_begin;
  }
}

void lay_out_parameters(Program& program, std::vector<u32>& addresses) {
  Region region(*program.module, 0);
  for (const ptx::Operand& parameter : program.kernel->parameters) {
    if (parameter.kind != OperandKind::variable) {
      throw InputError(program.module->source, parameter.where, "a kernel's parameters must be in .param");
    }
    const ptx::Variable& variable = program.kernel->variables[parameter.index];
    addresses[parameter.index] = region.place(variable);
    program.parameters.push_back({variable.name, variable.type, addresses[parameter.index],
                                  static_cast<u32>(variable.bytes), variable.is_array});
  }
  program.parameter_bytes = region.end();
}

void lay_out_frame(const ptx::Module& module, LinkedFunction& linked, std::vector<u32>& addresses) {
  const ptx::Function& function = module.functions[linked.module_index];
  std::vector<bool> in_frame(function.variables.size(), true);
  for (const ptx::Operand& parameter : function.parameters) {
    if (function.is_kernel) in_frame[parameter.index] = false;
  }
  Region region(module, 0);
  for (const Space space : {Space::local, Space::param}) {
    for (u32 v = 0; v < function.variables.size(); ++v) {
      if (in_frame[v] && function.variables[v].space == space) addresses[v] = region.place(function.variables[v]);
    }
  }
  linked.local_bytes = region.end();
  if (function.is_kernel) return;

  const auto span_of = [&](const ptx::Operand& operand) {
    if (operand.kind == OperandKind::reg)
      return reserve(linked, 4 * planes_of(function.registers[operand.index].type), 8);
    return FrameSpan{addresses[operand.index], static_cast<u32>(function.variables[operand.index].bytes)};
  };
  for (const ptx::Operand& parameter : function.parameters) linked.parameters.push_back(span_of(parameter));
  for (const ptx::Operand& result : function.results) linked.results.push_back(span_of(result));
}

}  // namespace

Builtin builtin_named(std::string_view name) {
  if (name == "vprintf") return Builtin::vprintf;
  if (name == "__assertfail") return Builtin::assert_fail;
  if (name == "malloc") return Builtin::malloc;
  return name == "free" ? Builtin::free : Builtin::none;
}

std::vector<u32> reachable_functions(const ptx::Module& module, u32 kernel) {
  std::vector<u32> found;
  std::vector<bool> seen(module.functions.size());
  const auto reach = [&](u32 function) {
    if (!seen[function]) found.push_back(function);
    seen[function] = true;
  };
  reach(kernel);
  bool has_indirect_call = false;
  for (size_t next = 0; next < found.size();) {
    for (const ptx::Instruction& instruction : module.functions[found[next++]].body) {
      if (instruction.opcode != "call") continue;
      for (const ptx::Operand& operand : instruction.operands) {
        if (operand.kind == OperandKind::function && !module.functions[operand.index].is_kernel) reach(operand.index);
      }
      if (has_indirect_call || !calls_indirectly(instruction)) continue;
      has_indirect_call = true;
      std::ranges::for_each(address_taken_functions(module), reach);
    }
  }
  return found;
}

void check_defined(const ptx::Module& module, const ptx::Instruction& instruction) {
  const auto fail = [&](const ptx::Operand& operand, const std::string& cause, std::string_view hint = {}) {
    throw InputError(module.source, operand.where, cause, hint);
  };
  for_each_operand(instruction.operands, [&](const ptx::Operand& operand) {
    if (operand.kind == OperandKind::module_variable && module.variables[operand.index].space == Space::local) {
      fail(operand, fmt::format("the .local variable '{}' must be declared in a function",
                                module.variables[operand.index].name));
    }
    if (operand.kind != OperandKind::function || instruction.opcode != "call") return;
    const ptx::Function& callee = module.functions[operand.index];
    if (callee.is_kernel) fail(operand, fmt::format("'{}' is a kernel, and cannot be called", callee.name));
    if (!callee.is_defined && builtin_named(callee.name) == Builtin::none) {
      fail(operand, fmt::format("'{}' is declared but not defined", callee.name),
           "put its definition in this module; only vprintf, __assertfail, malloc and free are built in");
    }
    size_t results = 0, arguments = 0;
    for (const ptx::Operand& list : instruction.operands) {
      if (list.kind == OperandKind::list) (&list < &operand ? results : arguments) = list.parts.size();
    }
    if (arguments != callee.parameters.size() || results > callee.results.size()) {
      fail(operand, fmt::format("'{}' takes {} arguments and gives {} results, but this call has {} and {}",
                                callee.name, callee.parameters.size(), callee.results.size(), arguments, results));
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
  Layout layout{.linked = std::vector(module.functions.size(), kNone),
                .module_addresses = std::vector<u32>(module.variables.size())};
  for (const u32 index : reachable_functions(module, kernel)) {
    const ptx::Function& function = module.functions[index];
    layout.linked[index] = static_cast<u32>(program.functions.size());
    layout.addresses.emplace_back(function.variables.size());
    program.functions.push_back({.name = function.name,
                                 .module_index = index,
                                 .builtin = function.is_defined ? Builtin::none : builtin_named(function.name)});
    if (index == kernel) lay_out_parameters(program, layout.addresses.back());
    lay_out_frame(module, program.functions.back(), layout.addresses.back());
  }
  lay_out_shared(program, layout);
  return layout;
}

}  // namespace warpsim::ir
