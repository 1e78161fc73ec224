// A value that the debugger shows, and its C++ type.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/syntax/type.h"

namespace warpsim::debug {

struct Type;
using TypeRef = std::shared_ptr<const Type>;

struct Member {
  std::string name;
  u64 offset = 0;
  TypeRef type;
};

struct Type {
  enum class Kind : u8 { nothing, number, boolean, pointer, array, record };

  Kind kind = Kind::nothing;
  std::string name = "void";
  u64 bytes = 0;
  ptx::Type number = ptx::Type::u64;
  std::vector<std::pair<s64, std::string>> enumerators;
  std::vector<Member> members;
  std::weak_ptr<const Type> weak_target;  // of a pointer in a struct that may be its own target; the DebugInfo owns it
  TypeRef own_target;

  // What a pointer points at, or an array's element.
  TypeRef target() const { return own_target ? own_target : weak_target.lock(); }
  bool is_float() const { return kind == Kind::number && ptx::is_float(number); }
};

TypeRef number_type(ptx::Type number, std::string name = {});
TypeRef boolean_type();
TypeRef pointer_to(const TypeRef& target);
TypeRef array_of(const TypeRef& element, u64 count);
// "float", "unsigned", "half", "u8" and their kin. Null for any other name.
TypeRef type_named(std::string_view name);

struct Value {
  TypeRef type;
  std::optional<u64> address;  // generic; then the bytes are read only when they are wanted
  std::vector<u8> bytes;

  static Value of_integer(s64 value, TypeRef type = number_type(ptx::Type::s64));
  static Value of_real(double value);
  // Of a number, a boolean or a pointer whose bytes have been read.
  s64 integer() const;
  double real() const;
  // A part that lies `offset` bytes in.
  Value part(const TypeRef& part_type, u64 offset) const;
};

// As gdb prints it. Long arrays are cut short, so only the first kMostBytesShown need have been read.
constexpr u64 kMostBytesShown = 16384;
std::string value_text(const Value& value, bool in_hex = false);

}  // namespace warpsim::debug
