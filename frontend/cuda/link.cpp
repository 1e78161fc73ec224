#include "frontend/cuda/link.h"

#include <algorithm>
#include <map>

namespace warpsim::cuda {

namespace {

bool is_definition(const ptx::Variable& variable) { return !variable.is_extern; }
bool is_definition(const ptx::Function& function) { return function.is_defined; }

// Where each of a unit's symbols goes among the linked ones, which grow by a blank for each that is new.
template <class Symbol>
std::vector<u32> place(const std::vector<Symbol>& unit, std::vector<Symbol>& linked,
                       std::map<std::string, u32>& shared) {
  std::vector<u32> places;
  for (const Symbol& symbol : unit) {
    auto index = static_cast<u32>(linked.size());
    if (symbol.is_visible || !is_definition(symbol)) index = shared.emplace(symbol.name, index).first->second;
    if (index == linked.size()) linked.emplace_back();
    places.push_back(index);
  }
  return places;
}

// Renumbers all that one unit refers to.
struct Renumbering {
  std::vector<u32> variables;
  std::vector<u32> functions;
  u32 lines = 0;
  u32 positions = 0;

  void apply(Location& where) const { where.line += lines; }
  void apply(std::optional<u32>& position) const {
    if (position) *position += positions;
  }
  void apply(ptx::Operand& operand) const {
    if (operand.kind == ptx::Operand::Kind::module_variable) operand.index = variables[operand.index];
    if (operand.kind == ptx::Operand::Kind::function) operand.index = functions[operand.index];
    apply(operand.where);
    for (ptx::Operand& part : operand.parts) apply(part);
  }
  void apply(ptx::Variable& variable) const {
    apply(variable.where);
    for (ptx::Relocation& relocation : variable.relocations) apply(relocation.target);
  }
  void apply(ptx::Function& function) const {
    apply(function.where);
    for (ptx::Variable& variable : function.variables) apply(variable);
    for (ptx::Table& table : function.tables) {
      for (ptx::Operand& target : table.targets) apply(target);
    }
    for (ptx::Instruction& instruction : function.body) {
      apply(instruction.where);
      apply(instruction.position);
      for (ptx::Operand& operand : instruction.operands) apply(operand);
    }
  }

  // The first definition of a name wins.
  template <class Symbol>
  void merge(std::vector<Symbol>& unit, const std::vector<u32>& places, std::vector<Symbol>& linked) const {
    for (size_t i = 0; i < unit.size(); ++i) {
      Symbol& slot = linked[places[i]];
      if (!slot.name.empty() && (is_definition(slot) || !is_definition(unit[i]))) continue;
      slot = std::move(unit[i]);
      apply(slot);
    }
  }
};

}  // namespace

ptx::Module link(std::vector<ptx::Module> units) {
  if (units.size() == 1) return std::move(units.front());
  ptx::Module linked;
  std::map<std::string, u32> variable_names;
  std::map<std::string, u32> function_names;
  u32 lines = 0;
  u32 files = 0;
  for (ptx::Module& unit : units) {
    const Renumbering renumbering{place(unit.variables, linked.variables, variable_names),
                                  place(unit.functions, linked.functions, function_names), lines,
                                  static_cast<u32>(linked.positions.size())};
    renumbering.merge(unit.variables, renumbering.variables, linked.variables);
    renumbering.merge(unit.functions, renumbering.functions, linked.functions);

    for (ptx::SourcePosition position : unit.positions) {
      position.file += files;
      renumbering.apply(position.inlined_at);
      linked.positions.push_back(position);
    }
    for (const ptx::SourceFile& file : unit.files) linked.files.push_back({file.number + files, file.path});
    for (const ptx::SourceFile& file : linked.files) files = std::max(files, file.number + 1);

    linked.source.name = unit.source.name;
    linked.source.text.append(unit.source.text).push_back('\n');
    lines += static_cast<u32>(std::ranges::count(unit.source.text, '\n')) + 1;
    linked.version = std::max(linked.version, unit.version);
    linked.target = std::max(linked.target, unit.target);
    linked.arch_specific |= unit.arch_specific;
    linked.debug |= unit.debug;
  }
  return linked;
}

}  // namespace warpsim::cuda
