#include "frontend/code/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/syntax/parser.h"
#include "isa/syntax/readable_name.h"

namespace warpsim {
namespace {

using ptx::Linkage;

bool is_definition(const ptx::Variable& variable) { return !variable.is_extern(); }
bool is_definition(const ptx::Function& function) { return function.is_defined; }

u64 size_of(const ptx::Variable& variable) { return variable.bytes; }
u64 size_of(const ptx::Function& /*function*/) { return 0; }

// Of the functions or variables that share a name, the one that ranks highest is kept, or else the first.
template <class Item>
std::pair<u32, u64> rank_of(const Item& item) {
  if (!is_definition(item)) return {0, 0};
  if (item.linkage == Linkage::weak) return {1, 0};
  return item.linkage == Linkage::common ? std::pair(2U, size_of(item)) : std::pair(3U, u64{0});
}

// The linked index of each of a module's functions or variables. `linked` grows by a blank for each that is new.
template <class Item>
std::vector<u32> assign_indices(const std::vector<Item>& items, std::vector<Item>& linked, ptx::NameMap<u32>& shared) {
  std::vector<u32> indices;
  for (const Item& item : items) {
    auto index = static_cast<u32>(linked.size());
    if (item.linkage != Linkage::internal || !is_definition(item))
      index = shared.emplace(item.name, index).first->second;
    if (index == linked.size()) linked.emplace_back();
    indices.push_back(index);
  }
  return indices;
}

// Moves one module's indices and places to where they lie in the linked module. Bodies need none of this: they are
// parsed later, from the joined text and with their own unit's names.
struct Renumbering {
  std::vector<u32> variables;
  std::vector<u32> functions;
  size_t bytes = 0;
  u32 lines = 0;
  u32 units = 0;
  u32 files = 0;

  void apply(ptx::Operand::Kind kind, u32& index) const {
    if (kind == ptx::Operand::Kind::module_variable) index = variables[index];
    if (kind == ptx::Operand::Kind::function) index = functions[index];
  }
  void apply(ptx::Variable& variable) const {
    variable.where.line += lines;
    for (ptx::Relocation& relocation : variable.relocations) apply(relocation.target.kind, relocation.target.index);
  }
  void apply(ptx::Function& function) const {
    function.where.line += lines;
    function.unit += units;
    function.text = {function.text.begin + bytes,
                     function.text.end + bytes,
                     {function.text.where.line + lines, function.text.where.column}};
    for (ptx::Variable& variable : function.variables) apply(variable);
    for (u32& index : function.static_variables) index = variables[index];
  }
  void apply(ptx::Unit& unit) const {
    unit.first_file += files;
    for (auto& [name, symbol] : unit.names) {
      apply(symbol.kind, symbol.index);
      symbol.declared_at += bytes;
    }
  }
};

class Linker {
 public:
  explicit Linker(size_t text_bytes) { linked_.source.text.reserve(text_bytes); }

  void add(ptx::Module module) {
    const Renumbering renumbering{assign_indices(module.variables, linked_.variables, variable_names_),
                                  assign_indices(module.functions, linked_.functions, function_names_),
                                  linked_.source.text.size(),
                                  lines_,
                                  static_cast<u32>(linked_.units.size()),
                                  files_};
    linked_.source.name = module.source.name;
    linked_.source.text.append(module.source.text).push_back('\n');
    lines_ += static_cast<u32>(std::ranges::count(module.source.text, '\n')) + 1;

    merge(module.variables, renumbering, renumbering.variables, linked_.variables);
    merge(module.functions, renumbering, renumbering.functions, linked_.functions);
    for (ptx::Unit& unit : module.units) renumbering.apply(linked_.units.emplace_back(std::move(unit)));
    for (const ptx::SourceFile& file : module.files) {
      linked_.files.push_back({file.number + renumbering.files, file.path});
      files_ = std::max(files_, linked_.files.back().number + 1);
    }
    linked_.version = std::max(linked_.version, module.version);
    linked_.target = std::max(linked_.target, module.target);
    if (!module.target_suffix.empty()) linked_.target_suffix = module.target_suffix;
    linked_.debug |= module.debug;
  }

  ptx::Module finish() {
    linked_.index_names();
    return std::move(linked_);
  }

 private:
  template <class Item>
  void merge(std::vector<Item>& items, const Renumbering& renumbering, const std::vector<u32>& indices,
             std::vector<Item>& linked) {
    for (size_t i = 0; i < items.size(); ++i) {
      Item &item = items[i], &kept = linked[indices[i]];
      renumbering.apply(item);
      const auto is_strong = [](const Item& one) { return is_definition(one) && one.linkage == Linkage::visible; };
      if (is_strong(kept) && is_strong(item)) {
        throw InputError(linked_.source, item.where, "'" + readable_name(item.name) + "' is defined in two modules");
      }
      if (kept.name.empty() || rank_of(item) > rank_of(kept)) kept = std::move(item);
    }
  }

  ptx::Module linked_;
  ptx::NameMap<u32> variable_names_;
  ptx::NameMap<u32> function_names_;
  u32 lines_ = 0;
  u32 files_ = 0;
};

}  // namespace

ptx::Module link(std::vector<ptx::Module> units) {
  if (units.size() == 1) return std::move(units.front());
  size_t text_bytes = 0;
  for (const ptx::Module& unit : units) text_bytes += unit.source.text.size() + 1;
  // Each unit's text is freed as soon as it has been copied.
  Linker linker(text_bytes);
  for (ptx::Module& unit : units) linker.add(std::move(unit));
  return linker.finish();
}

ptx::Module parse_and_link(SourceText source) {
  constexpr std::string_view kFirstDirective = "\n.version ";
  const std::string& text = source.text;
  const size_t first = text.starts_with(kFirstDirective.substr(1)) ? 0 : text.find(kFirstDirective);
  size_t end = first == std::string::npos ? first : text.find(kFirstDirective, first + 1);
  if (end == std::string::npos) return ptx::parse(std::move(source));
  std::vector<ptx::Module> units;
  for (size_t begin = 0; begin < text.size(); begin = end + 1, end = text.find(kFirstDirective, begin)) {
    end = std::min(end, text.size());
    units.push_back(
        ptx::parse({fmt::format("{} (module {})", source.name, units.size() + 1), text.substr(begin, end - begin)}));
  }
  units.back().source.name = source.name;  // which the linked module takes
  return link(std::move(units));
}

}  // namespace warpsim
