#include "isa/syntax/modifier.h"

#include <algorithm>
#include <array>

namespace warpsim::ptx {
namespace {

// In the order of Modifier.
// clang-format off
constexpr auto kModifierNames = std::to_array<std::string_view>({
    "rn", "rz", "rm", "rp", "rna", "rni", "rzi", "rmi", "rpi", "ftz", "noftz", "sat", "satfinite", "relu", "approx",
    "full", "NaN", "xorsign", "abs", "rs",
    "lo", "hi", "wide", "cc", "pack", "clamp", "wrap", "shiftamt", "l", "r", "po", "shr7", "shr15", "f4e", "b4e", "rc8",
    "rc16", "ecl", "ecr",
    "eq", "ne", "lt", "le", "gt", "ge", "ls", "hs", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan", "finite",
    "infinite", "number", "notanumber", "normal", "subnormal",
    "add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas", "popc", "red", "reduce", "cvt", "to",
    "sync", "aligned", "uni", "up", "down", "bfly", "idx", "all", "any", "ballot", "warp", "mask",
    "v2", "v4", "v8",
    "weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc", "mmio", "cta", "cluster", "gl", "gpu", "sys",
    "proxy", "alias", "async", "async::generic", "tensormap::generic", "mbarrier_init", "sync_restrict::shared::cta",
    "sync_restrict::shared::cluster",
    "ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc", "L1", "L1::evict_normal", "L1::evict_first", "L1::evict_last",
    "L1::evict_unchanged", "L1::no_allocate", "L2", "L2::evict_normal", "L2::evict_first", "L2::evict_last",
    "L2::evict_unchanged", "L2::64B", "L2::128B", "L2::256B", "L2::cache_hint", "fractional", "range", "prefetch",
    "arrive", "arrive_drop", "wait", "init", "inval", "expect_tx", "complete_tx", "test_wait", "try_wait", "parity",
    "pending_count", "noComplete", "noinc", "launch_dependents",
    "bulk", "tensor", "tile", "im2col", "im2col_no_offs", "mbarrier", "mbarrier::complete_tx::bytes", "bulk_group",
    "commit_group", "wait_group", "wait_all", "read", "multicast::cluster", "tile::gather4", "tile::scatter4",
    "im2col::w", "im2col::w::128",
    "tensormap", "replace", "cp_fenceproxy", "b1024", "global_address", "rank", "box_dim", "global_dim",
    "global_stride", "element_stride", "elemtype", "interleave_layout", "swizzle_mode", "fill_mode",
    "swizzle_atomicity",
    "load", "store", "mma", "mma_async", "fence", "sp", "sp::ordered_metadata", "a", "b", "c", "d", "row", "col",
    "trans", "m8n8", "m8n16", "m16n8", "m16n16", "x1", "x2", "x4",
    "alloc", "dealloc", "relinquish_alloc_permit", "ld", "st", "cp", "shift", "commit", "wait::ld", "wait::st",
    "fence::before_thread_sync", "fence::after_thread_sync", "cta_group::1", "cta_group::2", "mbarrier::arrive::one",
    "pack::16b", "unpack::16b", "32x32b", "16x64b", "16x128b", "16x256b", "16x32bx2", "128x256b", "128x128b",
    "64x128b", "32x128b", "4x256b", "x8", "x16", "x32", "x64", "x128", "warpx2::02_13", "warpx2::01_23", "warpx4",
    "kind::f16", "kind::tf32", "kind::f8f6f4", "kind::i8", "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4",
    "block_scale", "scale_vec::1X", "scale_vec::2X", "scale_vec::4X", "block16", "block32", "ws", "collector",
    "try_cancel", "query_cancel", "is_canceled", "get_first_ctaid", "get_first_ctaid::x", "get_first_ctaid::y",
    "get_first_ctaid::z", "multicast::cluster::all",
    "1d", "2d", "3d", "4d", "5d", "a1d", "a2d", "cube", "acube", "base", "level", "grad", "g", "width", "height",
    "depth", "num_mipmap_levels", "trap", "zero",
});
// clang-format on
static_assert(kModifierNames[static_cast<size_t>(Modifier::zero)] == "zero");

}  // namespace

std::optional<Modifier> modifier_named(std::string_view name) {
  // Which buffer may keep an operand, and for how long, is only a hint.
  if (name.starts_with("collector::")) return Modifier::collector;
  const auto* found = std::ranges::find(kModifierNames, name);
  return found != kModifierNames.end() ? std::optional(static_cast<Modifier>(found - kModifierNames.begin()))
                                       : std::nullopt;
}

std::string_view name_of(Modifier modifier) { return kModifierNames[static_cast<size_t>(modifier)]; }

}  // namespace warpsim::ptx
