// The kinds of machine instruction that differ in timing. A config gives each a pipe, a latency and a rate.
#pragma once

#include "support/types.h"

namespace warpsim {

enum class OpClass : u8 {
  // Fixed latency.
  fp32,           // FADD, FMUL, FFMA
  alu,            // IADD3, LOP3, SHF, LEA, SEL, PRMT, FMNMX, ISETP, FSETP, F2FP, I2FP, VOTE
  move,           // MOV or IMAD.MOV, IMAD.IADD, IMAD.SHL: the compiler takes whichever pipe is idler
  multiply,       // IMAD, IDP
  multiply_wide,  // IMAD.WIDE, IMAD.HI
  fp16,           // HADD2, HMUL2, HFMA2
  fp16_widen,     // HADD2.F32
  fp64,           // DADD, DMUL, DFMA, DSETP
  uniform,        // the uniform datapath: ULDC, UIADD3, UMOV
  tensor,         // HMMA, IMMA
  tensor_fp64,    // DMMA
  branch,         // BRA, CALL, RET, EXIT
  converge,       // BSSY, BSYNC, WARPSYNC, NOP, CS2R
  // Variable latency: the scoreboard tracks the result.
  transcendental,  // MUFU, POPC, FLO, BREV, F2I, I2F, F2F, FCHK
  special_read,    // S2R, S2UR, R2UR
  constant_load,   // LDC from a known place
  shuffle,         // SHFL, MOVM
  warp_reduce,     // REDUX, MATCH.ALL
  warp_match,      // MATCH.ANY; exec says how many values the lanes hold
  memory,          // whatever touches memory; exec says what it touched
  // Waits and asynchronous work.
  barrier,        // BAR, and cluster barriers
  fence,          // MEMBAR
  sleep,          // NANOSLEEP
  warpgroup_mma,  // HGMMA, and the instructions on tensor memory
  group_commit,   // closes a group of asynchronous operations
  group_wait,     // waits for such groups
  none,           // ptxas leaves no instruction for it
};

constexpr size_t kOpClasses = static_cast<size_t>(OpClass::none);

}  // namespace warpsim
