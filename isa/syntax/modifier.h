// The dotted words after an opcode, apart from types, state spaces and matrix shapes.
#pragma once

#include <optional>
#include <string_view>

#include "support/types.h"

namespace warpsim::ptx {

// Each is spelt as in PTX where C++ allows: L1::no_allocate is l1_no_allocate, 2d is dim2, and NaN is keep_nan.
// clang-format off
enum class Modifier : u16 {
  // Rounding and floats.
  rn, rz, rm, rp, rna, rni, rzi, rmi, rpi, ftz, noftz, sat, satfinite, relu, approx, full, keep_nan, xorsign, abs,
  rs,
  // Integers and bits.
  lo, hi, wide, cc, pack, clamp, wrap, shiftamt, l, r, po, shr7, shr15, f4e, b4e, rc8, rc16, ecl, ecr,
  // Comparisons and tests.
  eq, ne, lt, le, gt, ge, ls, hs, equ, neu, ltu, leu, gtu, geu, num, nan, finite, infinite, number, notanumber, normal,
  subnormal,
  // Operations.
  add, min, max, inc, dec, bit_and, bit_or, bit_xor, exch, cas, popc, red, reduce, cvt, to,
  // Across a warp.
  sync, aligned, uni, up, down, bfly, idx, all, any, ballot, warp, mask,
  // Vectors.
  v2, v4, v8,
  // Order and scope.
  weak, is_volatile, relaxed, acquire, release, acq_rel, sc, mmio, cta, cluster, gl, gpu, sys,
  // Fences.
  proxy, alias, async, async_generic, tensormap_generic, mbarrier_init, sync_restrict_shared_cta,
  sync_restrict_shared_cluster,
  // Caches.
  ca, cg, cs, lu, cv, wb, wt, nc, l1, l1_evict_normal, l1_evict_first, l1_evict_last, l1_evict_unchanged,
  l1_no_allocate, l2, l2_evict_normal, l2_evict_first, l2_evict_last, l2_evict_unchanged, l2_64b, l2_128b, l2_256b,
  l2_cache_hint, fractional, range, prefetch,
  // Barriers.
  arrive, arrive_drop, wait, init, inval, expect_tx, complete_tx, test_wait, try_wait, parity, pending_count,
  no_complete, noinc, launch_dependents,
  // Asynchronous copies.
  bulk, tensor, tile, im2col, im2col_no_offs, mbarrier, mbarrier_complete_tx_bytes, bulk_group, commit_group,
  wait_group, wait_all, read, multicast_cluster, tile_gather4, tile_scatter4, im2col_w, im2col_w_128,
  // Tensor maps.
  tensormap, replace, cp_fenceproxy, b1024, global_address, rank, box_dim, global_dim, global_stride, element_stride,
  elemtype, interleave_layout, swizzle_mode, fill_mode, swizzle_atomicity,
  // Tensor cores.
  load, store, mma, mma_async, fence, sp, sp_ordered_metadata, a, b, c, d, row, col, trans, m8n8, m8n16, m16n8, m16n16,
  x1, x2, x4,
  // Tensor memory.
  alloc, dealloc, relinquish_alloc_permit, ld, st, cp, shift, commit, wait_ld, wait_st, fence_before_thread_sync,
  fence_after_thread_sync, cta_group_1, cta_group_2, mbarrier_arrive_one, pack_16b, unpack_16b, shape_32x32b,
  shape_16x64b, shape_16x128b, shape_16x256b, shape_16x32bx2, shape_128x256b, shape_128x128b, shape_64x128b,
  shape_32x128b, shape_4x256b, x8, x16, x32, x64, x128, warpx2_02_13, warpx2_01_23, warpx4,
  // Products of narrow floats, and in tensor memory.
  kind_f16, kind_tf32, kind_f8f6f4, kind_i8, kind_mxf8f6f4, kind_mxf4, kind_mxf4nvf4, block_scale, scale_vec_1x,
  scale_vec_2x, scale_vec_4x, block16, block32, ws, collector,
  // Cluster launch control.
  try_cancel, query_cancel, is_canceled, get_first_ctaid, get_first_ctaid_x, get_first_ctaid_y, get_first_ctaid_z,
  multicast_cluster_all,
  // Textures and surfaces.
  dim1, dim2, dim3, dim4, dim5, a1d, a2d, cube, acube, base, level, grad, g, width, height, depth, num_mipmap_levels,
  trap, zero,
};
// clang-format on

// Names go without the leading dot.
std::optional<Modifier> modifier_named(std::string_view name);
std::string_view name_of(Modifier modifier);

}  // namespace warpsim::ptx
