# wgmma's descriptors, transposes and sparsity.
# Written by make_cases.py.
ptx: wgmma_layouts.ptx
buffers:
  noise: {type: u32, count: 131072, init: {uniform: [0, 4294967296]}}
  masks_f16: {type: u32, count: 16, init: {values: [2684329983, 536879104, 3221209087, 0, 4294967295, 0, 2281670655, 0, 2147516416, 0, 2031647, 1071661024, 4227922944, 0, 2214560767, 2013296640]}}
  masks_f32: {type: u32, count: 16, init: {values: [2214592511, 1006632960, 3221225471, 0, 4294967295, 0, 2164260863, 0, 2147483648, 0, 262143, 1073479680, 4286578688, 0, 2155872255, 2130706432]}}
  masks_bf16: {type: u32, count: 16, init: {values: [2214560767, 1006648320, 3221209087, 0, 4294967295, 0, 2164228351, 0, 2147516416, 0, 196611, 1073496060, 4286644096, 0, 2155839615, 2130738944]}}
  masks_tf32: {type: u32, count: 16, init: {values: [2214592511, 1006632960, 3221225471, 0, 4294967295, 0, 2164260863, 0, 2147483648, 0, 262143, 1073479680, 4286578688, 0, 2155872255, 2130706432]}}
  masks_u8: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_s8: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_s32: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_b1: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_e4m3: {type: u32, count: 16, init: {values: [3217014719, 0, 3217014719, 0, 4294967295, 0, 2408550287, 0, 2155905152, 0, 0, 1061109567, 4177066232, 0, 2273806215, 1886417008]}}
  wgmma_m64n24k16_f32_f16_f16_swizzle0_k_major: {type: u32, count: 1536}
  wgmma_m64n80k16_f16_f16_f16_swizzle0_mn_major: {type: u32, count: 2560}
  wgmma_sp_m64n16k32_f32_f16_f16_swizzle0_k_major: {type: u32, count: 1024}
  wgmma_m64n24k16_f32_f16_f16_swizzle32_k_major: {type: u32, count: 1536}
  wgmma_m64n80k16_f16_f16_f16_swizzle32_mn_major: {type: u32, count: 2560}
  wgmma_sp_m64n16k32_f32_f16_f16_swizzle32_k_major: {type: u32, count: 1024}
  wgmma_m64n24k16_f32_f16_f16_swizzle64_k_major: {type: u32, count: 1536}
  wgmma_m64n80k16_f16_f16_f16_swizzle64_mn_major: {type: u32, count: 2560}
  wgmma_sp_m64n16k32_f32_f16_f16_swizzle64_k_major: {type: u32, count: 1024}
  wgmma_m64n24k16_f32_f16_f16_swizzle128_k_major: {type: u32, count: 1536}
  wgmma_m64n80k16_f16_f16_f16_swizzle128_mn_major: {type: u32, count: 2560}
  wgmma_sp_m64n16k32_f32_f16_f16_swizzle128_k_major: {type: u32, count: 1024}
  wgmma_sp_m64n16k32_f32_bf16_bf16_swizzle64_mn_major: {type: u32, count: 1024}
  wgmma_m64n256k16_f16_f16_f16_swizzle128_registers: {type: u32, count: 8192}
  wgmma_m64n16k8_f32_tf32_tf32_swizzle128_along_k: {type: u32, count: 1024}
  wgmma_m64n16k16_f32_f16_f16_swizzle128_unaligned: {type: u32, count: 1024}
  wgmma_m64n16k16_f32_f16_f16_swizzle64_base_offset: {type: u32, count: 1024}
  wgmma_m64n16k16_f32_f16_f16_swizzle128_base_offset: {type: u32, count: 1024}
  wgmma_m64n48k32_s32_u8_s8_swizzle64_registers: {type: u32, count: 3072}
  wgmma_m64n16k256_s32_b1_b1_and_popc_swizzle32: {type: u32, count: 1024}
  wgmma_sp_m64n16k16_f32_tf32_tf32_swizzle128_registers: {type: u32, count: 1024}
  wgmma_sp_m64n16k64_f32_e4m3_e4m3_swizzle128: {type: u32, count: 1024}
  wgmma_sp_m64n16k64_s32_s8_s8_swizzle64_registers: {type: u32, count: 1024}
launches:
  - {kernel: wgmma_m64n24k16_f32_f16_f16_swizzle0_k_major, grid: 1, block: 128, args: [wgmma_m64n24k16_f32_f16_f16_swizzle0_k_major, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n80k16_f16_f16_f16_swizzle0_mn_major, grid: 1, block: 128, args: [wgmma_m64n80k16_f16_f16_f16_swizzle0_mn_major, noise, masks_f16, masks_f16, masks_f16]}
  - {kernel: wgmma_sp_m64n16k32_f32_f16_f16_swizzle0_k_major, grid: 1, block: 128, args: [wgmma_sp_m64n16k32_f32_f16_f16_swizzle0_k_major, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n24k16_f32_f16_f16_swizzle32_k_major, grid: 1, block: 128, args: [wgmma_m64n24k16_f32_f16_f16_swizzle32_k_major, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n80k16_f16_f16_f16_swizzle32_mn_major, grid: 1, block: 128, args: [wgmma_m64n80k16_f16_f16_f16_swizzle32_mn_major, noise, masks_f16, masks_f16, masks_f16]}
  - {kernel: wgmma_sp_m64n16k32_f32_f16_f16_swizzle32_k_major, grid: 1, block: 128, args: [wgmma_sp_m64n16k32_f32_f16_f16_swizzle32_k_major, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n24k16_f32_f16_f16_swizzle64_k_major, grid: 1, block: 128, args: [wgmma_m64n24k16_f32_f16_f16_swizzle64_k_major, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n80k16_f16_f16_f16_swizzle64_mn_major, grid: 1, block: 128, args: [wgmma_m64n80k16_f16_f16_f16_swizzle64_mn_major, noise, masks_f16, masks_f16, masks_f16]}
  - {kernel: wgmma_sp_m64n16k32_f32_f16_f16_swizzle64_k_major, grid: 1, block: 128, args: [wgmma_sp_m64n16k32_f32_f16_f16_swizzle64_k_major, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n24k16_f32_f16_f16_swizzle128_k_major, grid: 1, block: 128, args: [wgmma_m64n24k16_f32_f16_f16_swizzle128_k_major, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n80k16_f16_f16_f16_swizzle128_mn_major, grid: 1, block: 128, args: [wgmma_m64n80k16_f16_f16_f16_swizzle128_mn_major, noise, masks_f16, masks_f16, masks_f16]}
  - {kernel: wgmma_sp_m64n16k32_f32_f16_f16_swizzle128_k_major, grid: 1, block: 128, args: [wgmma_sp_m64n16k32_f32_f16_f16_swizzle128_k_major, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_sp_m64n16k32_f32_bf16_bf16_swizzle64_mn_major, grid: 1, block: 128, args: [wgmma_sp_m64n16k32_f32_bf16_bf16_swizzle64_mn_major, noise, masks_bf16, masks_bf16, masks_f32]}
  - {kernel: wgmma_m64n256k16_f16_f16_f16_swizzle128_registers, grid: 1, block: 128, args: [wgmma_m64n256k16_f16_f16_f16_swizzle128_registers, noise, masks_f16, masks_f16, masks_f16]}
  - {kernel: wgmma_m64n16k8_f32_tf32_tf32_swizzle128_along_k, grid: 1, block: 128, args: [wgmma_m64n16k8_f32_tf32_tf32_swizzle128_along_k, noise, masks_tf32, masks_tf32, masks_f32]}
  - {kernel: wgmma_m64n16k16_f32_f16_f16_swizzle128_unaligned, grid: 1, block: 128, args: [wgmma_m64n16k16_f32_f16_f16_swizzle128_unaligned, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n16k16_f32_f16_f16_swizzle64_base_offset, grid: 1, block: 128, args: [wgmma_m64n16k16_f32_f16_f16_swizzle64_base_offset, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n16k16_f32_f16_f16_swizzle128_base_offset, grid: 1, block: 128, args: [wgmma_m64n16k16_f32_f16_f16_swizzle128_base_offset, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n48k32_s32_u8_s8_swizzle64_registers, grid: 1, block: 128, args: [wgmma_m64n48k32_s32_u8_s8_swizzle64_registers, noise, masks_u8, masks_s8, masks_s32]}
  - {kernel: wgmma_m64n16k256_s32_b1_b1_and_popc_swizzle32, grid: 1, block: 128, args: [wgmma_m64n16k256_s32_b1_b1_and_popc_swizzle32, noise, masks_b1, masks_b1, masks_s32]}
  - {kernel: wgmma_sp_m64n16k16_f32_tf32_tf32_swizzle128_registers, grid: 1, block: 128, args: [wgmma_sp_m64n16k16_f32_tf32_tf32_swizzle128_registers, noise, masks_tf32, masks_tf32, masks_f32]}
  - {kernel: wgmma_sp_m64n16k64_f32_e4m3_e4m3_swizzle128, grid: 1, block: 128, args: [wgmma_sp_m64n16k64_f32_e4m3_e4m3_swizzle128, noise, masks_e4m3, masks_e4m3, masks_f32]}
  - {kernel: wgmma_sp_m64n16k64_s32_s8_s8_swizzle64_registers, grid: 1, block: 128, args: [wgmma_sp_m64n16k64_s32_s8_s8_swizzle64_registers, noise, masks_s8, masks_s8, masks_s32]}
outputs:
  wgmma_m64n24k16_f32_f16_f16_swizzle0_k_major: exact
  wgmma_m64n80k16_f16_f16_f16_swizzle0_mn_major: exact
  wgmma_sp_m64n16k32_f32_f16_f16_swizzle0_k_major: exact
  wgmma_m64n24k16_f32_f16_f16_swizzle32_k_major: exact
  wgmma_m64n80k16_f16_f16_f16_swizzle32_mn_major: exact
  wgmma_sp_m64n16k32_f32_f16_f16_swizzle32_k_major: exact
  wgmma_m64n24k16_f32_f16_f16_swizzle64_k_major: exact
  wgmma_m64n80k16_f16_f16_f16_swizzle64_mn_major: exact
  wgmma_sp_m64n16k32_f32_f16_f16_swizzle64_k_major: exact
  wgmma_m64n24k16_f32_f16_f16_swizzle128_k_major: exact
  wgmma_m64n80k16_f16_f16_f16_swizzle128_mn_major: exact
  wgmma_sp_m64n16k32_f32_f16_f16_swizzle128_k_major: exact
  wgmma_sp_m64n16k32_f32_bf16_bf16_swizzle64_mn_major: exact
  wgmma_m64n256k16_f16_f16_f16_swizzle128_registers: exact
  wgmma_m64n16k8_f32_tf32_tf32_swizzle128_along_k: exact
  wgmma_m64n16k16_f32_f16_f16_swizzle128_unaligned: exact
  wgmma_m64n16k16_f32_f16_f16_swizzle64_base_offset: exact
  wgmma_m64n16k16_f32_f16_f16_swizzle128_base_offset: exact
  wgmma_m64n48k32_s32_u8_s8_swizzle64_registers: exact
  wgmma_m64n16k256_s32_b1_b1_and_popc_swizzle32: exact
  wgmma_sp_m64n16k16_f32_tf32_tf32_swizzle128_registers: exact
  wgmma_sp_m64n16k64_f32_e4m3_e4m3_swizzle128: exact
  wgmma_sp_m64n16k64_s32_s8_s8_swizzle64_registers: exact
