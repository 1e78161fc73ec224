# wgmma on every mix of ordinary, tiny, huge and special values.
# Written by make_cases.py.
ptx: wgmma_bits.ptx
buffers:
  noise: {type: u32, count: 131072, init: {uniform: [0, 4294967296]}}
  masks_f16: {type: u32, count: 16, init: {values: [2684329983, 536879104, 3221209087, 0, 4294967295, 0, 2281670655, 0, 2147516416, 0, 2031647, 1071661024, 4227922944, 0, 2214560767, 2013296640]}}
  masks_f32: {type: u32, count: 16, init: {values: [2214592511, 1006632960, 3221225471, 0, 4294967295, 0, 2164260863, 0, 2147483648, 0, 262143, 1073479680, 4286578688, 0, 2155872255, 2130706432]}}
  masks_bf16: {type: u32, count: 16, init: {values: [2214560767, 1006648320, 3221209087, 0, 4294967295, 0, 2164228351, 0, 2147516416, 0, 196611, 1073496060, 4286644096, 0, 2155839615, 2130738944]}}
  masks_tf32: {type: u32, count: 16, init: {values: [2214592511, 1006632960, 3221225471, 0, 4294967295, 0, 2164260863, 0, 2147483648, 0, 262143, 1073479680, 4286578688, 0, 2155872255, 2130706432]}}
  masks_e4m3: {type: u32, count: 16, init: {values: [3217014719, 0, 3217014719, 0, 4294967295, 0, 2408550287, 0, 2155905152, 0, 0, 1061109567, 4177066232, 0, 2273806215, 1886417008]}}
  masks_e5m2: {type: u32, count: 16, init: {values: [2678038431, 538976288, 3217014719, 0, 4294967295, 0, 2273806215, 0, 2155905152, 0, 0, 1061109567, 4244438268, 0, 2206434179, 2021161080]}}
  masks_s8: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_u8: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_s32: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  wgmma_m64n8k16_f32_f16_f16_swizzle0: {type: u32, count: 262144}
  wgmma_m64n8k16_f16_f16_f16_swizzle0: {type: u32, count: 131072}
  wgmma_m64n8k16_f32_bf16_bf16_swizzle0: {type: u32, count: 262144}
  wgmma_m64n8k8_f32_tf32_tf32_swizzle0: {type: u32, count: 262144}
  wgmma_m64n8k32_f32_e4m3_e5m2_swizzle0: {type: u32, count: 262144}
  wgmma_m64n8k32_f16_e4m3_e4m3_swizzle0: {type: u32, count: 131072}
  wgmma_sp_m64n8k32_f32_f16_f16_swizzle0: {type: u32, count: 262144}
  wgmma_sp_m64n8k64_f32_e5m2_e4m3_swizzle0: {type: u32, count: 262144}
  wgmma_m64n8k32_satfinite_s32_s8_u8_swizzle0: {type: u32, count: 262144}
launches:
  - {kernel: wgmma_m64n8k16_f32_f16_f16_swizzle0, grid: 512, block: 128, args: [wgmma_m64n8k16_f32_f16_f16_swizzle0, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_m64n8k16_f16_f16_f16_swizzle0, grid: 512, block: 128, args: [wgmma_m64n8k16_f16_f16_f16_swizzle0, noise, masks_f16, masks_f16, masks_f16]}
  - {kernel: wgmma_m64n8k16_f32_bf16_bf16_swizzle0, grid: 512, block: 128, args: [wgmma_m64n8k16_f32_bf16_bf16_swizzle0, noise, masks_bf16, masks_bf16, masks_f32]}
  - {kernel: wgmma_m64n8k8_f32_tf32_tf32_swizzle0, grid: 512, block: 128, args: [wgmma_m64n8k8_f32_tf32_tf32_swizzle0, noise, masks_tf32, masks_tf32, masks_f32]}
  - {kernel: wgmma_m64n8k32_f32_e4m3_e5m2_swizzle0, grid: 512, block: 128, args: [wgmma_m64n8k32_f32_e4m3_e5m2_swizzle0, noise, masks_e4m3, masks_e5m2, masks_f32]}
  - {kernel: wgmma_m64n8k32_f16_e4m3_e4m3_swizzle0, grid: 512, block: 128, args: [wgmma_m64n8k32_f16_e4m3_e4m3_swizzle0, noise, masks_e4m3, masks_e4m3, masks_f16]}
  - {kernel: wgmma_sp_m64n8k32_f32_f16_f16_swizzle0, grid: 512, block: 128, args: [wgmma_sp_m64n8k32_f32_f16_f16_swizzle0, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wgmma_sp_m64n8k64_f32_e5m2_e4m3_swizzle0, grid: 512, block: 128, args: [wgmma_sp_m64n8k64_f32_e5m2_e4m3_swizzle0, noise, masks_e5m2, masks_e4m3, masks_f32]}
  - {kernel: wgmma_m64n8k32_satfinite_s32_s8_u8_swizzle0, grid: 512, block: 128, args: [wgmma_m64n8k32_satfinite_s32_s8_u8_swizzle0, noise, masks_s8, masks_u8, masks_s32]}
outputs:
  wgmma_m64n8k16_f32_f16_f16_swizzle0: exact
  wgmma_m64n8k16_f16_f16_f16_swizzle0: exact
  wgmma_m64n8k16_f32_bf16_bf16_swizzle0: exact
  wgmma_m64n8k8_f32_tf32_tf32_swizzle0: exact
  wgmma_m64n8k32_f32_e4m3_e5m2_swizzle0: exact
  wgmma_m64n8k32_f16_e4m3_e4m3_swizzle0: exact
  wgmma_sp_m64n8k32_f32_f16_f16_swizzle0: exact
  wgmma_sp_m64n8k64_f32_e5m2_e4m3_swizzle0: exact
  wgmma_m64n8k32_satfinite_s32_s8_u8_swizzle0: exact
