#include "isa/syntax/type.h"

#include <array>

namespace warpsim::ptx {
namespace {

enum Family : u8 { kOther, kSigned, kFloat };

struct TypeFacts {
  std::string_view name;
  u32 bits;
  Family family = kOther;
};

// In the order of Type.
// clang-format off
constexpr auto kTypes = std::to_array<TypeFacts>({
    {"pred", 1}, {"b8", 8}, {"b16", 16}, {"b32", 32}, {"b64", 64}, {"b128", 128},
    {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64},
    {"s8", 8, kSigned}, {"s16", 16, kSigned}, {"s32", 32, kSigned}, {"s64", 64, kSigned},
    {"f16", 16, kFloat}, {"f16x2", 32, kFloat}, {"bf16", 16, kFloat}, {"bf16x2", 32, kFloat},
    {"tf32", 32, kFloat}, {"f32", 32, kFloat}, {"f64", 64, kFloat}, {"u16x2", 32}, {"s16x2", 32, kSigned},
    {"e4m3", 8, kFloat}, {"e5m2", 8, kFloat}, {"e4m3x2", 16, kFloat}, {"e5m2x2", 16, kFloat},
    {"b1", 1}, {"u2", 2}, {"s2", 2, kSigned}, {"u4", 4}, {"s4", 4, kSigned},
    {"texref", 64}, {"samplerref", 64}, {"surfref", 64},
    {"f32x2", 64, kFloat}, {"e2m1", 4, kFloat}, {"e2m3", 6, kFloat}, {"e3m2", 6, kFloat}, {"ue8m0", 8, kFloat},
    {"ue4m3", 8, kFloat}, {"e2m1x2", 8, kFloat}, {"e2m3x2", 16, kFloat}, {"e3m2x2", 16, kFloat},
    {"ue8m0x2", 16, kFloat}, {"e2m1x4", 16, kFloat}, {"e2m3x4", 32, kFloat}, {"e3m2x4", 32, kFloat},
    {"e4m3x4", 32, kFloat}, {"e5m2x4", 32, kFloat},
    // Of one element among the sixteen.
    {"b8x16", 8}, {"b4x16", 4}, {"b4x16_p64", 4}, {"b6x16_p32", 6},
});
// clang-format on

// In the order of Space.
constexpr auto kSpaces = std::to_array<std::string_view>(
    {"generic", "reg", "global", "shared", "shared::cluster", "local", "const", "param"});

const TypeFacts& facts(Type type) { return kTypes[static_cast<size_t>(type)]; }

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  for (size_t i = 0; i < kTypes.size(); ++i) {
    if (kTypes[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

std::optional<Space> space_named(std::string_view name) {
  if (name == "shared::cta") return Space::shared;
  if (name == "param::entry" || name == "param::func") return Space::param;
  for (size_t i = 1; i < kSpaces.size(); ++i) {
    if (kSpaces[i] == name) return static_cast<Space>(i);
  }
  return std::nullopt;
}

std::string_view name_of(Type type) { return facts(type).name; }
std::string_view name_of(Space space) { return kSpaces[static_cast<size_t>(space)]; }
u32 bits_of(Type type) { return facts(type).bits; }
bool is_signed(Type type) { return facts(type).family == kSigned; }
bool is_float(Type type) { return facts(type).family == kFloat; }

}  // namespace warpsim::ptx
