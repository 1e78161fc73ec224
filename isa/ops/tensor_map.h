// A tiled tensor map. The card's CUtensorMap is opaque; on the simulated GPU its 128 bytes are this struct.
#pragma once

#include <array>
#include <string>

#include "isa/syntax/type.h"

namespace warpsim {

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
  std::array<u8, 25> unused{};
  u32 magic = kMagic;
};
static_assert(sizeof(TensorMap) == 128);

// Why cuTensorMapEncodeTiled would refuse it, or nothing.
std::string find_tensor_map_problem(const TensorMap& map);

}  // namespace warpsim
