// Numba's grid-wide barrier calls into NVIDIA's device runtime, which is machine code. This is ours.
#pragma once

#include <string_view>

namespace warpsim::cuda {

constexpr std::string_view kGridBarrierPrefix = "cudaCG";

// A unit of PTX with weak definitions of cudaCGGetIntrinsicHandle and cudaCGSynchronize.
// The handle is the address of a cooperative launch's workspace. Its second word counts arrivals as
// cooperative_groups does, so that a kernel may use both: together the blocks add 2^31, which flips the top bit.
constexpr std::string_view kGridBarrierPtx = R"(.version 6.0
.target sm_60
.address_size 64
.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope)
{
  .reg .b32 %high, %low;
  .reg .b64 %workspace;
  mov.u32 %high, %envreg1;
  mov.u32 %low, %envreg2;
  mov.b64 %workspace, {%low, %high};
  st.param.b64 [handle], %workspace;
  ret;
}
.weak .func (.param .b32 error) cudaCGSynchronize(.param .b64 handle, .param .b32 flags)
{
  .reg .pred %p;
  .reg .b32 %x, %y, %z, %share, %before, %now;
  .reg .b64 %workspace;
  ld.param.b64 %workspace, [handle];
  setp.eq.u64 %p, %workspace, 0;
  @%p trap;
  barrier.sync 0;
  mov.v4.u32 {%x, %y, %z, %now}, %tid;
  lop3.b32 %x, %x, %y, %z, 0xfe;
  setp.ne.u32 %p, %x, 0;
  @%p bra WAIT_FOR_LEADER;
  mov.v4.u32 {%x, %y, %z, %now}, %nctaid;
  mul.lo.u32 %x, %x, %y;
  mul.lo.u32 %x, %x, %z;
  sub.u32 %share, 0x80000001, %x;
  mov.v4.u32 {%x, %y, %z, %now}, %ctaid;
  lop3.b32 %x, %x, %y, %z, 0xfe;
  setp.eq.u32 %p, %x, 0;
  selp.u32 %share, %share, 1, %p;
  membar.gl;
  atom.global.add.u32 %before, [%workspace+4], %share;
WAIT_FOR_BLOCKS:
  ld.volatile.global.u32 %now, [%workspace+4];
  xor.b32 %now, %now, %before;
  setp.ge.s32 %p, %now, 0;
  @%p bra WAIT_FOR_BLOCKS;
  membar.gl;
WAIT_FOR_LEADER:
  barrier.sync 0;
  st.param.b32 [error], 0;
  ret;
}
)";

}  // namespace warpsim::cuda
