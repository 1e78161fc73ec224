#include "frontend/debug/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/ops/float_formats.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace warpsim::debug {
namespace {

constexpr u64 kMostElementsShown = 200;

template <class Number>
Value holding(TypeRef type, Number number) {
  Value value{std::move(type)};
  value.bytes.resize(value.type->bytes);
  std::memcpy(value.bytes.data(), &number, std::min(sizeof number, value.bytes.size()));
  return value;
}

u64 bits_in(const Value& value) {
  const Type::Kind kind = value.type->kind;
  if (kind != Type::Kind::number && kind != Type::Kind::boolean && kind != Type::Kind::pointer)
    throw InputError(fmt::format("a {} is no number", value.type->name));
  u64 bits = 0;
  std::copy_n(value.bytes.begin(), std::min(sizeof bits, value.bytes.size()), reinterpret_cast<u8*>(&bits));
  return bits;
}

std::string parts_text(const Value& value, bool in_hex) {
  const Type& type = *value.type;
  std::vector<std::string> parts;
  const auto add = [&](const std::string& label, const TypeRef& part, u64 offset) {
    const bool is_shown = parts.size() < kMostElementsShown && offset < value.bytes.size();
    parts.push_back(is_shown ? label + value_text(value.part(part, offset), in_hex) : "...");
    return is_shown;
  };
  for (const Member& member : type.members) {
    if (!add(member.name + " = ", member.type, member.offset)) break;
  }
  for (u64 at = 0; type.kind == Type::Kind::array && at < type.bytes && add("", type.target(), at);)
    at += type.target()->bytes;
  return '{' + join(parts, ", ") + '}';
}

}  // namespace

TypeRef number_type(ptx::Type number, std::string name) {
  return std::make_shared<const Type>(Type{
      Type::Kind::number, name.empty() ? std::string(name_of(number)) : std::move(name), bytes_of(number), number});
}

TypeRef boolean_type() { return std::make_shared<const Type>(Type{Type::Kind::boolean, "bool", 1}); }

TypeRef pointer_to(const TypeRef& target) {
  return std::make_shared<const Type>(
      Type{.kind = Type::Kind::pointer, .name = target->name + " *", .bytes = sizeof(u64), .own_target = target});
}

TypeRef array_of(const TypeRef& element, u64 count) {
  return std::make_shared<const Type>(Type{.kind = Type::Kind::array,
                                           .name = fmt::format("{} [{}]", element->name, count),
                                           .bytes = element->bytes * count,
                                           .own_target = element});
}

TypeRef type_named(std::string_view name) {
  using T = ptx::Type;
  constexpr std::pair<std::string_view, T> kNames[] = {{"char", T::s8},
                                                       {"unsigned char", T::u8},
                                                       {"short", T::s16},
                                                       {"unsigned short", T::u16},
                                                       {"int", T::s32},
                                                       {"unsigned", T::u32},
                                                       {"unsigned int", T::u32},
                                                       {"long", T::s64},
                                                       {"long long", T::s64},
                                                       {"unsigned long", T::u64},
                                                       {"unsigned long long", T::u64},
                                                       {"size_t", T::u64},
                                                       {"half", T::f16},
                                                       {"__half", T::f16},
                                                       {"__nv_bfloat16", T::bf16},
                                                       {"float", T::f32},
                                                       {"double", T::f64}};
  for (const auto& [known, number] : kNames) {
    if (known == name) return number_type(number, std::string(name));
  }
  const std::optional<T> number = ptx::type_named(name);
  return number && *number != T::pred && *number <= T::e5m2 ? number_type(*number) : nullptr;
}

Value Value::of_integer(s64 value, TypeRef type) { return holding(std::move(type), value); }
Value Value::of_real(double value) { return holding(number_type(ptx::Type::f64, "double"), value); }

s64 Value::integer() const {
  if (type->is_float()) return std::llrint(std::trunc(real()));
  const u64 bits = bits_in(*this), unused = 64 - 8 * std::min(type->bytes, sizeof bits);
  return type->kind == Type::Kind::number && is_signed(type->number) ? static_cast<s64>(bits << unused) >> unused
                                                                     : static_cast<s64>(bits);
}

double Value::real() const {
  const u64 bits = bits_in(*this);
  const auto word = static_cast<u32>(bits);
  if (!type->is_float()) return is_signed(type->number) ? static_cast<double>(integer()) : static_cast<double>(bits);
  switch (type->number) {
    case ptx::Type::f64: return std::bit_cast<double>(bits);
    case ptx::Type::f16: return f16_to_float(word);
    case ptx::Type::bf16: return bf16_to_float(word);
    case ptx::Type::e4m3: return e4m3_to_float(word);
    case ptx::Type::e5m2: return e5m2_to_float(word);
    default: return std::bit_cast<float>(word);
  }
}

Value Value::part(const TypeRef& part_type, u64 offset) const {
  Value inner{part_type, address ? std::optional(*address + offset) : std::nullopt};
  if (offset < bytes.size())
    inner.bytes.assign(bytes.data() + offset, bytes.data() + std::min<u64>(offset + part_type->bytes, bytes.size()));
  return inner;
}

std::string value_text(const Value& value, bool in_hex) {
  const Type& type = *value.type;
  switch (type.kind) {
    case Type::Kind::nothing: return "<no value>";
    case Type::Kind::array:
    case Type::Kind::record: return parts_text(value, in_hex);
    case Type::Kind::pointer: return fmt::format("({}) {:#x}", type.name, bits_in(value));
    case Type::Kind::boolean: return bits_in(value) != 0 ? "true" : "false";
    case Type::Kind::number: break;
  }
  if (in_hex) return fmt::format("{:#x}", bits_in(value));
  if (type.is_float())
    return type.number == ptx::Type::f64 ? fmt::format("{}", value.real())
                                         : fmt::format("{}", static_cast<float>(value.real()));
  for (const auto& [number, name] : type.enumerators) {
    if (number == value.integer()) return name;
  }
  return is_signed(type.number) ? std::to_string(value.integer()) : std::to_string(bits_in(value));
}

}  // namespace warpsim::debug
