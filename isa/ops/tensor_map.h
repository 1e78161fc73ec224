// A tiled tensor map. The card's CUtensorMap is opaque; on the simulated GPU its 128 bytes are this struct.
#pragma once

#include <array>
#include <string>

#include "isa/syntax/type.h"

namespace warpsim {

// What a swizzle of 128 bytes keeps together. The third also swaps the halves of each 16 bytes in every other line.
enum class SwizzleAtom : u8 { of_16_bytes, of_32_bytes, of_32_bytes_flipped, of_64_bytes };

// Dimensions go innermost first.
struct TensorMap {
  static constexpr u32 kMagic = 0x70616d74;
  static constexpr u32 kMaxRank = 5;

  u64 address = 0;
  std::array<u64, kMaxRank - 1> strides{};  // bytes, from dimension 1 up
  std::array<u64, kMaxRank> dims{};
  std::array<u16, kMaxRank> box{};
  std::array<u8, kMaxRank> element_strides{1, 1, 1, 1, 1};
  u8 rank = 0;
  ptx::Type type = ptx::Type::u8;
  u8 swizzle_bytes = 0;  // 0, 32, 64 or 128
  bool fill_with_nan = false;
  SwizzleAtom swizzle_atom = SwizzleAtom::of_16_bytes;
  std::array<u8, 24> unused{};
  u32 magic = kMagic;

  // Whether each sixteen elements of 4 or 6 bits take 16 bytes in shared memory.
  bool is_padded() const { return type == ptx::Type::b4x16_p64 || type == ptx::Type::b6x16_p32; }
  u32 shared_row_bytes() const { return is_padded() ? box[0] : box[0] * ptx::bits_of(type) / 8; }
};
static_assert(sizeof(TensorMap) == 128);

// Why cuTensorMapEncodeTiled would refuse it, or nothing.
std::string find_tensor_map_problem(const TensorMap& map);

}  // namespace warpsim
