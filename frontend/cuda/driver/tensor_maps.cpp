// Tensor maps, which describe an array to the bulk copy engine.
#include <algorithm>
#include <cstring>

#include "frontend/cuda/driver/adapt.h"
#include "isa/ops/tensor_map.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

ptx::Type element_type(CUtensorMapDataType type) {
  using enum ptx::Type;
  constexpr auto kTypes =
      std::to_array({u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32, tf32, tf32, b4x16, b4x16_p64, b6x16_p32});
  require(static_cast<size_t>(type) < kTypes.size());
  return kTypes[type];
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* out, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* dims, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* element_strides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                CUtensorMapFloatOOBfill fill) {
  return drive([&](Context& c) {
    // Approximation: the promotion, which widens fetches into L2, is checked but not modelled.
    require(rank >= 1 && rank <= TensorMap::kMaxRank && is_within(swizzle, CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B) &&
            is_within(interleave, CU_TENSOR_MAP_INTERLEAVE_32B) &&
            is_within(promotion, CU_TENSOR_MAP_L2_PROMOTION_L2_256B));
    require(fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
            (fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA && type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16));
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE) throw Unsupported{"an interleaved tensor map"};
    TensorMap map;
    map.address = address_of(address);
    map.rank = static_cast<u8>(rank);
    map.type = element_type(type);
    const auto width = std::min(swizzle, CU_TENSOR_MAP_SWIZZLE_128B);
    map.swizzle_bytes = width == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : 16U << static_cast<u32>(width);
    map.swizzle_atom = static_cast<SwizzleAtom>(swizzle - width);
    require(c.config().compute_capability >= 100 || (swizzle == width && ptx::bits_of(map.type) >= 8));
    map.fill_with_nan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
    for (u32 i = 0; i < rank; ++i) {
      map.dims[i] = (&at(dims))[i];
      map.box[i] = static_cast<u16>(std::min<u32>((&at(box))[i], 0xffff));
      map.element_strides[i] = static_cast<u8>(std::min<u32>((&at(element_strides))[i], 0xff));
      if (i > 0) map.strides[i - 1] = (&at(strides))[i - 1];
    }
    require(find_tensor_map_problem(map).empty());
    std::memcpy(&at(out), &map, sizeof map);
  });
}
CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  return drive([&](Context&) {
    TensorMap changed = at(as<TensorMap*>(map));
    changed.address = address_of(address);
    require(find_tensor_map_problem(changed).empty());
    std::memcpy(map, &changed, sizeof changed);
  });
}
