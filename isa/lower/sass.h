// The card's own opcodes, as far as the model of ptxas emits them.
#pragma once

#include <string_view>

#include "support/types.h"

namespace warpsim::ir {

// A few have variants that differ in timing: imad_wide is IMAD.WIDE, iadd3_of_two is an IADD3 of two terms, which may
// also run as IMAD.IADD, and lds_off is a load that its guard always turns off.
// clang-format off
enum class Sass : u8 {
  // Floats.
  fadd, fmul, ffma, fset, fsetp, fsel, fmnmx, fchk, hadd2, hadd2_f32, hmul2, hfma2, hset2, hsetp2, hmnmx2, dadd, dmul,
  dfma, dsetp, mufu, fadd2, fmul2, ffma2, fmnmx3,
  // Conversions.
  f2f, f2fp, f2i, i2f, i2fp, i2ip, frnd,
  // Integers and bits.
  iadd3, iadd3_of_two, imad, imad_shl, imad_wide, imad_hi, idp, iabs, isetp, lea, vimnmx, vimnmx3, viaddmnmx, vabsdiff, lop3,
  plop3, shf, sel, prmt, sgxt, bmsk, popc, flo, brev, mov, p2r, s2r, cs2r, qspc, iadd_wide,
  // The uniform datapath.
  uiadd3, uimad, uisetp, ulea, ulop3, uplop3, ushf, usel, uprmt, usgxt, uflo, umov, uldc, ldcu, s2ur, r2ur, voteu,
  // Across a warp.
  shfl, vote, match, redux, elect, movm,
  // Memory.
  ld, ldg, lds, lds_off, ldl, ldc, ldsm, st, stg, sts, stl, stsm, atom, atomg, atoms, redg, cctl, tex, tld4, txq, suld,
  sust,
  // Asynchronous copies.
  ldgsts, ldgdepbar, depbar, ublkcp, utmaldg, utmastg, utmacmdflush, syncs,
  // Tensor cores.
  hmma, imma, dmma, hgmma, igmma, qgmma, warpgroup, qmma, omma,
  // Tensor memory.
  utcatomsws, ldtm, sttm, utcmma, utccp, utcshift, utcbar,
  // Synchronisation.
  bar, b2r, ucgabar_arv, ucgabar_wait, warpsync, bssy, bsync, membar, fence, errbar, cgaerrbar,
  // Control.
  bra, bra_taken, brx, call, ret, exit, bpt, nanosleep, usetmaxreg, ugetnextworkid, nop,
};
// clang-format on

// As Nsight Compute counts it, without the variant: "IMAD" for imad_wide.
std::string_view name_of(Sass opcode);

// A plain load that may leave the SM.
constexpr bool is_far_load(Sass opcode) {
  return opcode == Sass::ld || opcode == Sass::ldg || opcode == Sass::ldl || opcode == Sass::tex;
}

}  // namespace warpsim::ir
