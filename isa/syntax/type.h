// PTX's fundamental types and state spaces.
#pragma once

#include <optional>
#include <string_view>

#include "support/types.h"

namespace warpsim::ptx {

// clang-format off
enum class Type : u8 {
  pred, b8, b16, b32, b64, b128, u8, u16, u32, u64, s8, s16, s32, s64,
  f16, f16x2, bf16, bf16x2, tf32, f32, f64, u16x2, s16x2, e4m3, e5m2, e4m3x2, e5m2x2, b1, u2, s2, u4, s4,
  texref, samplerref, surfref,
  // Saved tensor maps hold these numbers, so new types go last.
  f32x2, e2m1, e2m3, e3m2, ue8m0, ue4m3, e2m1x2, e2m3x2, e3m2x2, ue8m0x2, e2m1x4, e2m3x4, e3m2x4, e4m3x4, e5m2x4,
  b8x16, b4x16, b4x16_p64, b6x16_p32,
};
// clang-format on

enum class Space : u8 { generic, reg, global, shared, shared_cluster, local, constant, param };

// Names go without the leading dot.
std::optional<Type> type_named(std::string_view name);
std::optional<Space> space_named(std::string_view name);
std::string_view name_of(Type type);
std::string_view name_of(Space space);

u32 bits_of(Type type);
inline u32 bytes_of(Type type) { return (bits_of(type) + 7) / 8; }
// How many 32-bit planes of the register file a value takes.
inline u32 planes_of(Type type) { return (bits_of(type) + 31) / 32; }
bool is_signed(Type type);  // a signed integer
bool is_float(Type type);

}  // namespace warpsim::ptx
