// The first word of an instruction.
#pragma once

#include <span>
#include <string_view>

#include "support/types.h"

namespace warpsim::ptx {

// clang-format off
enum class Opcode : u8 {
  unknown,
  // Integer and float arithmetic.
  add, sub, mul, mad, fma, div, rem, abs, neg, min, max, addc, subc, madc, mul24, mad24, sad, dp4a, dp2a,
  // Floats alone.
  rcp, sqrt, rsqrt, sin, cos, tanh, lg2, ex2, copysign, testp,
  // Bits.
  bit_and, bit_or, bit_xor, bit_not, cnot, lop3, shl, shr, shf, popc, clz, bfind, fns, brev, bfe, bfi, bmsk, szext,
  prmt,
  // Comparing, converting and moving.
  setp, set, selp, slct, cvt, mov, cvta, isspacep, mapa, getctarank, createpolicy,
  // Video.
  vadd, vadd2, vadd4, vsub, vsub2, vsub4, vabsdiff, vabsdiff2, vabsdiff4, vavrg2, vavrg4, vmin, vmin2, vmin4, vmax,
  vmax2, vmax4, vset, vset2, vset4, vshl, vshr, vmad,
  // Across a warp.
  shfl, vote, match, redux, elect, activemask, movmatrix,
  // Memory.
  ld, ldu, st, atom, red, prefetch, prefetchu, applypriority, discard, cp, tensormap, tex, tld4, txq, suld, sust, suq,
  // Synchronisation.
  bar, barrier, mbarrier, membar, fence, griddepcontrol,
  // Control.
  bra, brx, call, ret, exit, trap, brkpt, nanosleep, pmevent, setmaxnreg, clusterlaunchcontrol,
  // Tensor cores.
  wmma, mma, wgmma, ldmatrix, stmatrix, tcgen05,
  // In the ISA, but not supported.
  istypep, sured, alloca, stacksave, stackrestore, multimem,
};
// clang-format on

Opcode opcode_named(std::string_view name);
// In the order of Opcode.
std::span<const std::string_view> opcode_names();
inline std::string_view name_of(Opcode opcode) { return opcode_names()[static_cast<size_t>(opcode)]; }

}  // namespace warpsim::ptx
