#include "isa/ops/form.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/address_map.h"
#include "isa/ops/float_formats.h"
#include "isa/syntax/expression.h"
#include "isa/syntax/unsupported_ptx.h"

namespace warpsim {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Type;

constexpr u32 kHopper = 90;

std::string capability_name(u32 capability) { return fmt::format("{}.{}", capability / 10, capability % 10); }

bool has_two_planes(ptx::Special special) {
  return special == ptx::Special::gridid || special == ptx::Special::clock64 || special == ptx::Special::globaltimer;
}

u64 window_of(ptx::Space space) {
  switch (space) {
    case ptx::Space::shared: return address_map::kSharedWindow;
    case ptx::Space::local: return address_map::kLocalWindow;
    case ptx::Space::param: return address_map::kParamWindow;
    default: return 0;
  }
}

u64 immediate_bits(const ptx::Operand& literal, Type type) {
  if (literal.kind == Kind::integer || (type != Type::f16 && type != Type::bf16)) return literal_bits(literal, type);
  return narrow_float(type == Type::f16 ? kF16 : kBf16, std::bit_cast<double>(literal_bits(literal, Type::f64)));
}

}  // namespace

Form::Form(const ptx::Module& module, const ptx::Function& function, const ptx::Instruction& instruction,
           const Target& target)
    : module_(module), function_(function), instruction_(instruction), target_(target) {}

template <class Wanted, class Fits>
std::optional<Wanted> Form::take_if(Fits fits) {
  const std::vector<ptx::Suffix>& suffixes = mnemonic().suffixes;
  for (size_t i = 0; i < suffixes.size(); ++i) {
    const Wanted* written = std::get_if<Wanted>(&suffixes[i]);
    if ((taken_ >> i & 1U) == 0 && written != nullptr && fits(*written)) {
      taken_ |= u64{1} << i;
      return *written;
    }
  }
  return std::nullopt;
}

bool Form::take(const ptx::Suffix& suffix) {
  return std::visit(
      [&]<class Wanted>(const Wanted& wanted) {
        return take_if<Wanted>([&](const Wanted& written) { return written == wanted; }).has_value();
      },
      suffix);
}

std::optional<u32> Form::take_one_of(std::initializer_list<Modifier> modifiers) {
  const auto taken = take_if<Modifier>([&](Modifier written) { return std::ranges::count(modifiers, written) != 0; });
  if (!taken) return std::nullopt;
  return static_cast<u32>(std::ranges::find(modifiers, *taken) - modifiers.begin());
}

u32 Form::require_one_of(std::initializer_list<Modifier> modifiers) {
  if (const auto place = take_one_of(modifiers)) return *place;
  std::string choices;
  for (const Modifier modifier : modifiers) choices.append(" .").append(name_of(modifier));
  fail(fmt::format("'{}' needs {}{}", mnemonic().text, modifiers.size() > 1 ? "one of" : "the modifier", choices));
}

ptx::MatrixShape Form::take_shape() {
  if (const auto shape = take_if<ptx::MatrixShape>([](const ptx::MatrixShape&) { return true; })) return *shape;
  fail(fmt::format("'{}' lacks a shape, such as .m16n8k16", mnemonic().text));
}

std::optional<Type> Form::take_optional_type() {
  return take_if<Type>([](Type) { return true; });
}

Type Form::take_type() {
  const auto type = take_optional_type();
  if (!type) fail(fmt::format("'{}' lacks a type", mnemonic().text));
  return *type;
}

Type Form::take_type(std::initializer_list<Type> allowed) {
  const auto type = take_optional_type();
  if (type && std::ranges::find(allowed, *type) != allowed.end()) return *type;
  std::string hint = "it takes";
  for (const Type choice : allowed) hint.append(" .").append(name_of(choice));
  fail(type ? fmt::format("'{}' does not take the type .{}", name_of(mnemonic().opcode), name_of(*type))
            : fmt::format("'{}' lacks a type", mnemonic().text),
       hint);
}

ptx::Space Form::take_space() {
  return take_if<ptx::Space>([](ptx::Space space) { return space != ptx::Space::reg; }).value_or(ptx::Space::generic);
}

u32 Form::take_vector() {
  const auto place = take_one_of({Modifier::v2, Modifier::v4, Modifier::v8});
  return place ? 2U << *place : 1;
}

const ptx::Operand& Form::operand(size_t i) const {
  if (i >= operand_count()) fail(fmt::format("'{}' has too few operands", mnemonic().text));
  return instruction_.operands[i];
}

void Form::expect_operands(size_t least, size_t most) const {
  if (operand_count() >= least && operand_count() <= most) return;
  const std::string wanted = least == most ? std::to_string(least) : fmt::format("{} to {}", least, most);
  fail(fmt::format("'{}' takes {} operand{}, not {}", mnemonic().text, wanted, most == 1 ? "" : "s", operand_count()));
}

std::span<const ptx::Operand> Form::elements(const ptx::Operand& operand, size_t count) const {
  const auto found = operand.kind == Kind::vector ? std::span(operand.parts) : std::span(&operand, 1);
  if (found.size() != count) {
    fail(operand, count == 1 ? "expected a single value" : fmt::format("expected a vector of {} elements", count));
  }
  return found;
}

s64 Form::literal(const ptx::Operand& operand) const {
  if (operand.kind != Kind::integer) fail(operand, "expected an integer constant");
  return operand.value;
}

u32 Form::register_planes(const ptx::Operand& operand, Type type) const {
  return planes_of(operand.kind == Kind::reg ? function_.registers[operand.index].type : type);
}

void Form::append_register(std::vector<Word>& words, const ptx::Operand& operand, Type type) const {
  const ptx::Register& reg = function_.registers[operand.index];
  if ((reg.type == Type::pred) != (type == Type::pred) || bits_of(reg.type) < bits_of(type)) {
    fail(operand, fmt::format("'{}' is a .{} register, but '{}' needs a .{} here", reg.name, name_of(reg.type),
                              mnemonic().text, name_of(type)));
  }
  if (type == Type::pred) {
    words.push_back({.kind = Word::Kind::predicate, .negated = operand.negated, .index = operand.index});
    return;
  }
  if (operand.negated || !operand.selector.empty()) fail(operand, "only video instructions take a sign or a selector");
  for (u32 plane = 0; plane < planes_of(type); ++plane) {
    words.push_back({.kind = Word::Kind::reg, .plane = static_cast<u8>(plane), .index = operand.index});
  }
}

void Form::result(const ptx::Operand& operand, Type type) {
  if (operand.kind == Kind::vector && operand.parts.size() == 1) return result(operand.parts[0], type);
  if (operand.kind == Kind::sink) {
    const Word sink{.kind = type == Type::pred ? Word::Kind::predicate_sink : Word::Kind::sink};
    decoded.results.insert(decoded.results.end(), planes_of(type), sink);
    return;
  }
  if (operand.kind != Kind::reg || operand.negated) fail(operand, "a result must be a register");
  append_register(decoded.results, operand, type);
}

void Form::input(const ptx::Operand& operand, Type type) {
  if (operand.kind == Kind::vector && operand.parts.size() == 1) return input(operand.parts[0], type);
  if (operand.kind == Kind::reg) return append_register(decoded.inputs, operand, type);
  if (type == Type::pred) {
    if (operand.kind != Kind::integer) fail(operand, "expected a predicate");
    return input({.kind = Word::Kind::constant_predicate, .negated = operand.value == 0});
  }
  for (u32 plane = 0; plane < planes_of(type); ++plane) {
    Word word{.plane = static_cast<u8>(plane), .index = operand.index, .value = operand.value};
    switch (operand.kind) {
      case Kind::integer:
      case Kind::f32:
      case Kind::f64:
        word = Word::immediate(static_cast<u32>(immediate_bits(operand, type) >> (plane % 2 * 32)));
        break;
      case Kind::special: word.kind = Word::Kind::special; break;
      case Kind::variable: word.kind = Word::Kind::variable; break;
      case Kind::module_variable: word.kind = Word::Kind::module_variable; break;
      case Kind::function: word.kind = Word::Kind::function; break;
      default: fail(operand, "expected a register or a constant");
    }
    const bool is_narrow = operand.kind == Kind::special && !has_two_planes(static_cast<ptx::Special>(operand.index));
    input(plane >= (is_narrow ? 1U : 2U) ? Word::immediate(0) : word);
  }
}

s32 Form::address(const ptx::Operand& operand, ptx::Space space) {
  // An array's element, a[1], needs no further brackets.
  const bool is_bare = operand.kind == Kind::variable || operand.kind == Kind::module_variable;
  if (!is_bare && (operand.kind != Kind::address || operand.parts.size() != 1)) {
    fail(operand, "expected an address, such as [%rd1+4]");
  }
  ptx::Operand base = is_bare ? operand : operand.parts[0];
  s64 offset = is_bare ? std::exchange(base.value, 0) : operand.value;

  if (base.kind == Kind::variable || base.kind == Kind::module_variable) {
    const ptx::Variable& variable = (base.kind == Kind::variable ? function_.variables : module_.variables)[base.index];
    if (space == ptx::Space::generic) {
      base.value = static_cast<s64>(window_of(variable.space));
    } else if (variable.space != (space == ptx::Space::shared_cluster ? ptx::Space::shared : space)) {
      fail(base, fmt::format("'{}' is in .{}, not .{}", variable.name, name_of(variable.space), name_of(space)));
    }
    if (!std::in_range<s32>(offset)) {
      base.value = static_cast<s64>(static_cast<u64>(base.value) + static_cast<u64>(std::exchange(offset, 0)));
    }
  } else if (base.kind != Kind::reg && base.kind != Kind::integer) {
    fail(base, "an address must be a register, a variable or an integer");
  }

  if (register_planes(base, Type::b64) == 1) {
    input(base, Type::b32);
    input(Word::immediate(0));
    if (std::in_range<u32>(offset)) return static_cast<s32>(offset);
  } else {
    input(base, Type::b64);
  }
  if (!std::in_range<s32>(offset)) fail(operand, "an address's offset must fit in 32 bits");
  return static_cast<s32>(offset);
}

void Form::require_capability(u32 least) const {
  if (target_.compute_capability < least) {
    fail(fmt::format("'{}' needs compute capability {}, and this GPU has {}", mnemonic().text, capability_name(least),
                     capability_name(target_.compute_capability)));
  }
  // Up to Hopper the GPU alone decides, as stored workloads rely on that.
  if (least > kHopper && module_.units[function_.unit].target < least)
    fail(fmt::format("'{}' needs .target sm_{} or later", mnemonic().text, least));
}

void Form::require_specific_target(std::initializer_list<u32> targets, bool or_family) const {
  const ptx::Unit& unit = module_.units[function_.unit];
  const u32 gpu = target_.compute_capability;
  const auto is_listed = [&](u32 capability) {
    return std::ranges::any_of(
        targets, [&](u32 listed) { return listed == capability || (or_family && listed / 10 == capability / 10); });
  };
  if (!is_listed(gpu)) {
    std::vector<std::string> names;
    for (const u32 listed : targets) names.push_back(capability_name(listed));
    fail(fmt::format("'{}' exists only on compute capability {}, and this GPU has {}", mnemonic().text,
                     fmt::join(names, ", "), capability_name(gpu)));
  }
  const bool is_for_family = or_family && unit.target_suffix == "f" && unit.target / 10 == gpu / 10;
  if (is_for_family ? unit.target > gpu : unit.target_suffix != "a" || unit.target != gpu)
    fail(fmt::format("'{}' needs .target sm_{}a", mnemonic().text, gpu), fmt::format("compile with -arch=sm_{}a", gpu));
}

void Form::fail(std::string_view cause, std::string_view hint) const {
  throw InputError(module_.source, instruction_.where, cause, hint);
}

void Form::fail(const ptx::Operand& operand, std::string_view cause) const {
  throw InputError(module_.source, operand.where, cause);
}

void Form::refuse(std::string_view cause, std::string_view hint) const {
  throw UnsupportedPtx(module_.source, instruction_.where, cause, hint);
}

Decoded Form::finish() {
  if (const auto left = static_cast<size_t>(std::countr_one(taken_)); left < mnemonic().suffixes.size()) {
    refuse(fmt::format("unknown or unsupported modifier '.{}' in '{}'", mnemonic().word(left + 1), mnemonic().text));
  }
  if (mnemonic().has(Type::f64) && module_.units[function_.unit].maps_f64_to_f32) {
    refuse("doubles are not supported under map_f64_to_f32", "compile for sm_13 or later");
  }
  return std::move(decoded);
}

}  // namespace warpsim
