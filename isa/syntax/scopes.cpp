#include "isa/syntax/scopes.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ranges>

namespace warpsim::ptx {
namespace {

constexpr size_t kMostDigits = 9;

// Calls `fits(prefix, number)` for each way of reading the name as one of a range, until it is true.
template <class Fits>
void for_each_split(std::string_view name, Fits fits) {
  for (size_t digits = 1; digits < name.size() && digits <= kMostDigits; ++digits) {
    const size_t split = name.size() - digits;
    if (name[split] < '0' || name[split] > '9') return;
    if (name[split] == '0' && digits > 1) continue;
    u32 number = 0;
    std::from_chars(name.data() + split, name.data() + name.size(), number);
    if (fits(name.substr(0, split), number)) return;
  }
}

}  // namespace

void Scopes::open_function(Function& function) {
  function_ = &function;
  open_block();
}

void Scopes::close_function() {
  const Scope& outermost = scopes_.back();
  for (const u32 index : outermost.unresolved) {
    const Token& name = references_[index].name;
    if (!outermost.labels.contains(name.text)) fail_undeclared(name.text, name.where);
  }
  close_block();
  const auto resolve = [&](std::vector<Operand>& operands) {
    for (Operand& operand : operands) {
      if (operand.kind != Operand::Kind::label) continue;
      const Symbol& target = references_[operand.index].target;
      operand.kind = target.kind;
      operand.index = target.index;
    }
  };
  for (Instruction& instruction : function_->body) resolve(instruction.operands);
  for (Table& table : function_->tables) resolve(table.targets);
  references_.clear();
  function_ = nullptr;
}

void Scopes::close_block() {
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (const u32 index : scope.unresolved) {
    const auto found = scope.labels.find(references_[index].name.text);
    if (found == scope.labels.end()) {
      scopes_.back().unresolved.push_back(index);
    } else {
      references_[index].target = found->second;
    }
  }
}

void Scopes::insert(Symbols& symbols, const Token& name, const Symbol& symbol) const {
  if (!symbols.emplace(name.text, symbol).second) lexer_.fail(name.where, quoted(name.text) + " is declared twice");
}

void Scopes::declare(const Token& name, const Symbol& symbol) {
  insert(symbol.count != 0 ? scopes_.back().ranges : scopes_.back().symbols, name, symbol);
}

void Scopes::declare_label(const Token& name, Operand::Kind kind, size_t index) {
  insert(scopes_.back().labels, name, {.kind = kind, .index = static_cast<u32>(index)});
}

Symbol* Scopes::find_in(Scope& scope, std::string_view name) {
  if (const auto found = scope.symbols.find(name); found != scope.symbols.end()) return &found->second;
  Symbol* member = nullptr;
  for_each_split(name, [&](std::string_view prefix, u32 number) {
    const auto range = scope.ranges.find(prefix);
    if (range == scope.ranges.end() || number >= range->second.count) return false;
    member = &scope.symbols.emplace(name, range->second).first->second;
    return true;
  });
  return member;
}

const Symbol* Scopes::find(std::string_view name) {
  for (Scope& scope : std::views::reverse(scopes_)) {
    Symbol* symbol = find_in(scope, name);
    if (symbol == nullptr) continue;
    if (symbol->index == Symbol::kUnused) {
      symbol->index = static_cast<u32>(function_->registers.size());
      for (u32 i = 0; i < symbol->elements; ++i) {
        Register& added = function_->registers.emplace_back(Register{std::string(name), symbol->type});
        if (symbol->elements > 1) added.name += {'.', "xyzw4567"[i]};
      }
    }
    return symbol;
  }
  return nullptr;
}

Operand Scopes::refer_to_label(const Token& name) {
  const auto index = static_cast<u32>(references_.size());
  references_.push_back({name, {}});
  scopes_.back().unresolved.push_back(index);
  return {.kind = Operand::Kind::label, .index = index, .where = name.where};
}

void Scopes::fail_undeclared(std::string_view name, Location where) const {
  std::string hint;
  std::vector<std::string> known(special_names().begin(), special_names().end());
  for (const Scope& scope : scopes_) {
    for (const auto& entry : scope.symbols) known.emplace_back(entry.first);
    for (const auto& entry : scope.labels) known.emplace_back(entry.first);
    for_each_split(name, [&](std::string_view prefix, u32) {
      const auto range = scope.ranges.find(prefix);
      if (range == scope.ranges.end()) return false;
      hint = fmt::format("{0}<{1}> declares {0}0 to {0}{2}", prefix, range->second.count, range->second.count - 1);
      return true;
    });
  }
  std::ranges::sort(known);
  lexer_.fail(where, quoted(name) + " is not declared", hint.empty() ? did_you_mean(name, known) : hint);
}

}  // namespace warpsim::ptx
