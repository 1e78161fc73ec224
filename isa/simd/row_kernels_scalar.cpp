// The portable row kernels, which also define what the vector ones must do.
#include <algorithm>
#include <cstring>

#include "isa/simd/row_kernels.h"

namespace warpsim {
namespace {

void analyse(const Row& low, const Row& high, LaneMask active, u32 bias, u32 bytes, AddressPattern& pattern) {
  const u32 first = std::countr_zero(active);
  u32 lowest = ~0U;
  pattern = {.offsets = {}};
  for (const u32 lane : Bits{active}) {
    if (high[lane] != high[first]) continue;
    pattern.lanes |= 1U << lane;
    lowest = std::min(lowest, low[lane] + bias);
  }
  pattern.lowest = u64{high[first]} << 32U | lowest;
  pattern.contiguous = is_one_run(pattern.lanes);
  for (const u32 lane : Bits{pattern.lanes}) {
    const u32 offset = pattern.offsets[lane] = low[lane] + bias - lowest;
    pattern.span = std::max(pattern.span, offset);
    pattern.low_bits |= (offset & (bytes - 1)) != 0 ? 1 : 0;
    pattern.contiguous &= offset == (lane - first) * bytes;
  }
}

u32 hash(const Row& offsets) {
  u32 sum = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const u32 product = offsets[lane] * kHashFactors[lane];
    sum += product ^ product >> 15U;
  }
  return sum;
}

void fill(Row& to, u32 value, LaneMask active) {
  for (const u32 lane : Bits{active}) to[lane] = value;
}

void copy(Row& to, const Row& from, LaneMask active) {
  for (const u32 lane : Bits{active}) to[lane] = from[lane];
}

void gather(const u8* base, const AddressPattern& pattern, u32 words, Row* const* rows) {
  for (u32 i = 0; i < words; ++i) {
    Row& row = *rows[i];
    for (const u32 lane : Bits{pattern.lanes}) std::memcpy(&row[lane], base + pattern.offsets[lane] + 4 * i, 4);
  }
}

void scatter(u8* base, const AddressPattern& pattern, u32 words, const Row* const* rows) {
  for (u32 i = 0; i < words; ++i) {
    const Row& row = *rows[i];
    for (const u32 lane : Bits{pattern.lanes}) std::memcpy(base + pattern.offsets[lane] + 4 * i, &row[lane], 4);
  }
}

void gather_narrow(const u8* base, const AddressPattern& pattern, u32 bytes, Row& row) {
  for (const u32 lane : Bits{pattern.lanes}) {
    const u8* from = base + pattern.offsets[lane];
    row[lane] = bytes == 1 ? from[0] : from[0] | u32{from[1]} << 8U;
  }
}

void scatter_narrow(u8* base, const AddressPattern& pattern, u32 bytes, const Row& row) {
  for (const u32 lane : Bits{pattern.lanes}) {
    u8* to = base + pattern.offsets[lane];
    to[0] = static_cast<u8>(row[lane]);
    if (bytes == 2) to[1] = static_cast<u8>(row[lane] >> 8U);
  }
}

}  // namespace

const RowKernels& scalar_row_kernels() {
  static constexpr RowKernels kKernels{analyse, hash, fill, copy, gather, scatter, gather_narrow, scatter_narrow};
  return kKernels;
}

}  // namespace warpsim
