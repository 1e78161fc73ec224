#include "frontend/debug/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <span>

#include "frontend/debug/debug_sections.h"

namespace warpsim::debug {
namespace {

// PTX has no addresses, so these are made up: an instruction's from its place, and a symbol's from its number.
constexpr u64 kFirstSymbolAddress = u64{1} << 62U;
u64 code_address(u32 function, u32 instruction) { return u64{function + 1} << 32U | instruction; }

std::optional<Dwarf_Word> number_in(Dwarf_Die& entry, u32 name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &number) == 0 ? std::optional(number)
                                                                                       : std::nullopt;
}

std::string name_in(Dwarf_Die& entry) { return dwarf_diename(&entry) != nullptr ? dwarf_diename(&entry) : ""; }

std::vector<Dwarf_Die> children_of(Dwarf_Die& entry) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&entry, &child); end == 0; end = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

// A register's number spells its name, a byte a letter.
std::string register_named_by(u64 number) {
  std::string name;
  for (; number != 0; number >>= 8U) name.insert(name.begin(), static_cast<char>(number));
  return name;
}

ptx::Type base_type(Dwarf_Word encoding, u64 bytes) {
  const u32 step = std::min(std::countr_zero(bytes), 3);
  if (encoding == DW_ATE_float) return bytes == 8 ? ptx::Type::f64 : bytes == 4 ? ptx::Type::f32 : ptx::Type::f16;
  const bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  return static_cast<ptx::Type>(static_cast<u32>(is_signed ? ptx::Type::s8 : ptx::Type::u8) + step);
}

}  // namespace

class DebugInfo::Reader {
 public:
  Reader(DebugInfo& info, u64 pc) : info_(info), pc_(pc) {}

  void add_variables(Dwarf_Die& scope, std::vector<SourceVariable>& variables) {
    for (Dwarf_Die& entry : children_of(scope)) {
      const int tag = dwarf_tag(&entry);
      if (tag == DW_TAG_namespace) add_variables(entry, variables);
      if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) || name_in(entry).empty()) continue;
      const bool is_global = dwarf_tag(&scope) == DW_TAG_compile_unit || dwarf_tag(&scope) == DW_TAG_namespace;
      variables.push_back(
          {name_in(entry), type_in(entry), pieces_of(entry), tag == DW_TAG_formal_parameter, is_global});
    }
  }

 private:
  std::vector<Piece> pieces_of(Dwarf_Die& variable) const {
    if (const auto constant = number_in(variable, DW_AT_const_value)) return {{Piece::Kind::constant, "", *constant}};
    Dwarf_Attribute attribute;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (dwarf_getlocation_addr(dwarf_attr(&variable, DW_AT_location, &attribute), pc_, &steps, &count, 1) != 1)
      return {{}};
    std::vector<Piece> pieces(1);
    for (const Dwarf_Op& step : std::span(steps, count)) {
      Piece& piece = pieces.back();
      const u64 symbol = (step.number - kFirstSymbolAddress) >> 32U;
      if (step.atom == DW_OP_regx) {
        piece = {Piece::Kind::in_register, register_named_by(step.number)};
      } else if (step.atom == DW_OP_bregx) {
        piece = {Piece::Kind::behind_register, register_named_by(step.number), step.number2};
      } else if (step.atom == DW_OP_addr && symbol < info_.symbols_.size()) {
        piece = {Piece::Kind::at_symbol, info_.symbols_[symbol], static_cast<u32>(step.number)};
      } else if (step.atom == DW_OP_plus_uconst) {
        piece.number += step.number;
      } else if (step.atom == DW_OP_constu || step.atom == DW_OP_consts) {
        piece = {Piece::Kind::constant, "", step.number};
      } else if (step.atom == DW_OP_piece) {
        piece.bytes = step.number;
        if (&step != steps + count - 1) pieces.emplace_back();
      } else if (step.atom != DW_OP_stack_value) {
        return {{}};
      }
    }
    return pieces;
  }

  TypeRef type_in(Dwarf_Die& entry) {
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr ||
        dwarf_peel_type(&type, &type) != 0)
      return nothing_;
    if (const auto known = info_.types_.find(dwarf_dieoffset(&type)); known != info_.types_.end()) return known->second;
    // It is listed before its parts are read, as one of them may point back at it.
    const auto made = std::make_shared<Type>(Type{.name = name_in(type)});
    info_.types_[dwarf_dieoffset(&type)] = made;
    read_type(type, *made);
    return made;
  }

  void read_type(Dwarf_Die& entry, Type& type) {
    const u64 bytes = number_in(entry, DW_AT_byte_size).value_or(0);
    switch (dwarf_tag(&entry)) {
      case DW_TAG_base_type: {
        const Dwarf_Word encoding = number_in(entry, DW_AT_encoding).value_or(0);
        type = encoding == DW_ATE_boolean ? *boolean_type() : *number_type(base_type(encoding, bytes), type.name);
        break;
      }
      case DW_TAG_enumeration_type:
        type = *number_type(base_type(DW_ATE_signed, bytes), type.name);
        for (Dwarf_Die& one : children_of(entry))
          type.enumerators.emplace_back(number_in(one, DW_AT_const_value).value_or(0), name_in(one));
        break;
      case DW_TAG_pointer_type:
      case DW_TAG_reference_type:
      case DW_TAG_rvalue_reference_type:
        type = *pointer_to(type_in(entry));
        if (type.own_target != nothing_) type.weak_target = std::exchange(type.own_target, nullptr);
        break;
      case DW_TAG_array_type: type = *read_array(entry); break;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type: read_record(entry, type, bytes); break;
      default: break;
    }
  }

  TypeRef read_array(Dwarf_Die& entry) {
    TypeRef type = type_in(entry);
    std::vector<Dwarf_Die> ranges = children_of(entry);
    std::ranges::reverse(ranges);
    for (Dwarf_Die& range : ranges)
      type =
          array_of(type, number_in(range, DW_AT_count).value_or(number_in(range, DW_AT_upper_bound).value_or(-1) + 1));
    return type;
  }

  void read_record(Dwarf_Die& entry, Type& type, u64 bytes) {
    if (type.name == "__half" || type.name == "__nv_bfloat16") {
      type = *type_named(type.name);
      return;
    }
    type.kind = Type::Kind::record;
    type.bytes = bytes;
    for (Dwarf_Die& member : children_of(entry)) {
      const int tag = dwarf_tag(&member);
      if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || dwarf_hasattr(&member, DW_AT_declaration) != 0)
        continue;
      Dwarf_Attribute attribute;
      Dwarf_Op* steps = nullptr;
      size_t count = 0;
      dwarf_getlocation(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &steps, &count);
      const u64 offset = count != 0 ? steps->number : 0;
      const TypeRef own = type_in(member);
      if (!name_in(member).empty()) type.members.push_back({name_in(member), offset, own});
      // Those of a base, or of an unnamed union, count as its own.
      for (const Member& inner : name_in(member).empty() ? own->members : std::vector<Member>())
        type.members.push_back({inner.name, offset + inner.offset, inner.type});
    }
  }

  DebugInfo& info_;
  u64 pc_;
  const TypeRef nothing_ = std::make_shared<const Type>();
};

DebugInfo::DebugInfo(const Program& program, u32 function) {
  const ptx::Module& module = *program.module;
  if (!module.debug) return;
  const ptx::Function& own = module.functions[program.functions[function].module_index];
  ptx::NameMap<u64> addresses;
  for (u32 other = 0; other < program.functions.size(); ++other) {
    const ptx::Definition& definition = module.definition(program.functions[other].module_index);
    if (definition.unit != own.unit) continue;
    for (const ptx::Label& label : definition.labels) addresses[label.name] = code_address(other, label.instruction);
  }
  image_ = assemble_debug_sections(module, own, [&](std::string_view symbol) {
    const auto [entry, is_new] =
        addresses.try_emplace(std::string(symbol), kFirstSymbolAddress + (u64{symbols_.size()} << 32U));
    if (is_new) symbols_.emplace_back(symbol);
    return entry->second;
  });
  if (image_.empty()) return;
  elf_version(EV_CURRENT);
  elf_ = elf_memory(image_.data(), image_.size());
  dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
}

DebugInfo::~DebugInfo() {
  dwarf_end(dwarf_);
  elf_end(elf_);
}

std::vector<SourceVariable> DebugInfo::variables_at(u32 function, u32 instruction) {
  const u64 pc = code_address(function, instruction);
  Reader reader(*this, pc);
  std::vector<SourceVariable> variables;
  Dwarf_Die unit;
  for (Dwarf_CU* at = nullptr;
       dwarf_ != nullptr && dwarf_get_units(dwarf_, at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
    Dwarf_Die* scopes = nullptr;
    const int count = dwarf_getscopes(&unit, pc, &scopes);
    const std::unique_ptr<Dwarf_Die, decltype(&std::free)> owner(scopes, std::free);
    for (Dwarf_Die& scope : std::span(scopes, std::max(count, 0))) reader.add_variables(scope, variables);
  }
  return variables;
}

}  // namespace warpsim::debug
