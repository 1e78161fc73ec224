#include "sim/exec/lane_values.h"

#include <cstring>

namespace warpsim {

void LaneWords::read_lane(u32 lane, u32 words, void* to) const {
  for (u32 i = 0; i < words; ++i) std::memcpy(static_cast<u8*>(to) + 4 * i, &rows[i][lane], 4);
}

void LaneWords::write_lane(u32 lane, u32 words, const void* from) {
  for (u32 i = 0; i < words; ++i) std::memcpy(&rows[i][lane], static_cast<const u8*>(from) + 4 * i, 4);
}

void pack_inputs(const Op& op, const Frame& frame, size_t first, LaneWords& words) {
  const u32 bits = ptx::bits_of(op.access.type);
  if (bits >= 32) {
    for (u32 i = 0; i < op.access.elements * bits / 32; ++i) words.rows[i] = frame.in(op.input(first + i));
    return;
  }
  for (u32 element = 0; element < op.access.elements; ++element) {
    const Row values = frame.in(op.input(first + element));
    Row& word = words.rows[element * bits / 32];
    const u32 shift = element * bits % 32, mask = (1U << bits) - 1;
    if (shift == 0) word = {};
    for (u32 lane = 0; lane < kWarpSize; ++lane) word[lane] |= (values[lane] & mask) << shift;
  }
}

void unpack_results(const Op& op, const Frame& frame, const LaneWords& words, LaneMask active) {
  const RowKernels& kernels = row_kernels();
  if (planes_are_words(op.access)) {
    for (u32 i = 0; i < op.results; ++i) kernels.copy(frame.out(op.result(i)), words.rows[i], active);
    return;
  }
  const u32 bits = ptx::bits_of(op.access.type), planes = op.access.element_planes;
  const u32 sign = ptx::is_signed(op.access.type) ? 1U << (bits - 1) : 0, mask = ~0U >> (32 - bits);
  for (u32 element = 0; element < op.access.elements; ++element) {
    const Row& word = words.rows[element * bits / 32];
    const u32 shift = element * bits % 32;
    Row value;
    for (u32 lane = 0; lane < kWarpSize; ++lane) value[lane] = ((word[lane] >> shift & mask) ^ sign) - sign;
    kernels.copy(frame.out(op.result(element * planes)), value, active);
    if (planes == 1) continue;
    for (u32& lane : value.lanes) lane = sign != 0 ? 0U - (lane >> 31U) : 0;
    kernels.copy(frame.out(op.result(element * planes + 1)), value, active);
  }
}

}  // namespace warpsim
