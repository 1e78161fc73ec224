// The types that matrices hold, and conversions between them and the types that the host computes in.
#pragma once

#include "support/types.h"

namespace warpsim::cublas {

enum class Format : u8 { f64, f32, s32, f16, bf16, e4m3, e5m2, s8 };

struct ElementType {
  Format format = Format::f32;
  bool is_complex = false;

  constexpr u32 part_bytes() const {
    return format == Format::f64 ? 8 : format <= Format::s32 ? 4 : format <= Format::bf16 ? 2 : 1;
  }
  constexpr u32 parts() const { return is_complex ? 2 : 1; }
  constexpr u32 bytes() const { return parts() * part_bytes(); }
  constexpr bool is_fp8() const { return format == Format::e4m3 || format == Format::e5m2; }
  bool operator==(const ElementType&) const = default;
};

// The most elements that one conversion takes.
constexpr u32 kLongestLine = 384;

// T is float or double.
template <class T>
void widen(Format format, const u8* from, u32 count, T* to);

// To nearest, ties to even. As on the card, 8-bit formats saturate and s32 wraps.
template <class T>
void narrow(Format format, const T* from, u32 count, u8* to);

}  // namespace warpsim::cublas
