#include "isa/ops/tensor_map.h"

#include <fmt/core.h>

namespace warpsim {
namespace {

using ptx::Type;

bool is_element_type(Type type) {
  switch (type) {
    case Type::b4x16:
    case Type::b4x16_p64:
    case Type::b6x16_p32:
    case Type::u8:
    case Type::s8:
    case Type::e4m3:
    case Type::e5m2:
    case Type::u16:
    case Type::s16:
    case Type::u32:
    case Type::s32:
    case Type::u64:
    case Type::s64:
    case Type::f16:
    case Type::bf16:
    case Type::tf32:
    case Type::f32:
    case Type::f64: return true;
    default: return false;
  }
}

std::string find_dimension_problem(const TensorMap& map, u32 i) {
  if (map.dims[i] == 0 || map.dims[i] > u64{1} << 32U) {
    return fmt::format("dimension {} has {} elements, and must have 1 to 2^32", i, map.dims[i]);
  }
  if (map.box[i] == 0 || map.box[i] > 256) {
    return fmt::format("the box has {} elements in dimension {}, and must have 1 to 256", map.box[i], i);
  }
  if (map.element_strides[i] == 0 || map.element_strides[i] > 8) {
    return fmt::format("the element stride of dimension {} is {}, and must be 1 to 8", i, map.element_strides[i]);
  }
  if (i > 0 && (map.strides[i - 1] % 16 != 0 || map.strides[i - 1] >= u64{1} << 40U)) {
    return fmt::format("the stride of dimension {} is {} bytes, and must be a multiple of 16 below 2^40", i,
                       map.strides[i - 1]);
  }
  return {};
}

}  // namespace

std::string find_tensor_map_problem(const TensorMap& map) {
  if (map.magic != TensorMap::kMagic) return "it was not made by cuTensorMapEncodeTiled";
  if (map.rank == 0 || map.rank > TensorMap::kMaxRank) {
    return fmt::format("it has {} dimensions, and must have 1 to {}", map.rank, TensorMap::kMaxRank);
  }
  if (!is_element_type(map.type)) return "a tensor cannot have elements of this type";
  if (map.address % 16 != 0) return fmt::format("the tensor's address, {:#x}, is not a multiple of 16", map.address);
  for (u32 i = 0; i < map.rank; ++i) {
    if (std::string problem = find_dimension_problem(map, i); !problem.empty()) return problem;
  }
  const u32 row = map.shared_row_bytes(), swizzle = map.swizzle_bytes;
  if (map.is_padded() && (map.box[0] != 128 || map.dims[0] % 128 != 0))
    return "padded elements need a box of 128 in dimension 0, and a tensor of a multiple of that";
  if (map.type == Type::b4x16 && map.dims[0] % 2 != 0)
    return "a row of 4-bit elements must have an even number of them";
  if (map.swizzle_atom > SwizzleAtom::of_64_bytes || (map.swizzle_atom != SwizzleAtom::of_16_bytes && swizzle != 128))
    return "only a swizzle of 128 bytes can keep 32 or 64 bytes together";
  if (row % 16 != 0) return fmt::format("a row of the box is {} bytes, and must be a multiple of 16", row);
  if (swizzle != 0 && swizzle != 32 && swizzle != 64 && swizzle != 128) {
    return fmt::format("the swizzle is {} bytes, and must be 0, 32, 64 or 128", swizzle);
  }
  if (swizzle != 0 && row > swizzle) {
    return fmt::format("a row of the box is {} bytes, which is wider than the swizzle of {}", row, swizzle);
  }
  // A kernel can put any byte there.
  const u8 fill = *reinterpret_cast<const u8*>(&map.fill_with_nan);
  if (fill > 1) return "its fill mode is neither zero nor NaN";
  if (fill == 1 && (!ptx::is_float(map.type) || ptx::bits_of(map.type) < 16)) {
    return "only floating-point tensors can be filled with NaN";
  }
  return {};
}

}  // namespace warpsim
