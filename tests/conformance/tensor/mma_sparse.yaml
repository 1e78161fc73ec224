# mma.sp in each shape.
# Written by make_cases.py.
ptx: mma_sparse.ptx
buffers:
  noise: {type: u32, count: 131072, init: {uniform: [0, 4294967296]}}
  masks_f16: {type: u32, count: 16, init: {values: [2684329983, 536879104, 3221209087, 0, 4294967295, 0, 2281670655, 0, 2147516416, 0, 2031647, 1071661024, 4227922944, 0, 2214560767, 2013296640]}}
  masks_f32: {type: u32, count: 16, init: {values: [2214592511, 1006632960, 3221225471, 0, 4294967295, 0, 2164260863, 0, 2147483648, 0, 262143, 1073479680, 4286578688, 0, 2155872255, 2130706432]}}
  masks_bf16: {type: u32, count: 16, init: {values: [2214560767, 1006648320, 3221209087, 0, 4294967295, 0, 2164228351, 0, 2147516416, 0, 196611, 1073496060, 4286644096, 0, 2155839615, 2130738944]}}
  masks_tf32: {type: u32, count: 16, init: {values: [2214592511, 1006632960, 3221225471, 0, 4294967295, 0, 2164260863, 0, 2147483648, 0, 262143, 1073479680, 4286578688, 0, 2155872255, 2130706432]}}
  masks_s8: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_u8: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_s32: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_s4: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_u4: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_e4m3: {type: u32, count: 16, init: {values: [3217014719, 0, 3217014719, 0, 4294967295, 0, 2408550287, 0, 2155905152, 0, 0, 1061109567, 4177066232, 0, 2273806215, 1886417008]}}
  masks_e5m2: {type: u32, count: 16, init: {values: [2678038431, 538976288, 3217014719, 0, 4294967295, 0, 2273806215, 0, 2155905152, 0, 0, 1061109567, 4244438268, 0, 2206434179, 2021161080]}}
  mma_sp_m16n8k16_row_col_f32_f16_f16_f32: {type: u32, count: 65536}
  mma_sp_m16n8k32_row_col_f16_f16_f16_f16: {type: u32, count: 32768}
  mma_sp_m16n8k32_row_col_f32_bf16_bf16_f32: {type: u32, count: 65536}
  mma_sp_m16n8k8_row_col_f32_tf32_tf32_f32: {type: u32, count: 65536}
  mma_sp_m16n8k16_row_col_f32_tf32_tf32_f32: {type: u32, count: 65536}
  mma_sp_m16n8k32_row_col_s32_s8_u8_s32: {type: u32, count: 256}
  mma_sp_m16n8k64_row_col_s32_u8_s8_s32: {type: u32, count: 256}
  mma_sp_m16n8k64_row_col_s32_s4_s4_s32: {type: u32, count: 256}
  mma_sp_m16n8k128_row_col_s32_u4_s4_s32: {type: u32, count: 256}
  mma_sp_m16n8k64_row_col_f32_e4m3_e5m2_f32: {type: u32, count: 65536}
launches:
  - {kernel: mma_sp_m16n8k16_row_col_f32_f16_f16_f32, grid: 512, block: 32, args: [mma_sp_m16n8k16_row_col_f32_f16_f16_f32, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: mma_sp_m16n8k32_row_col_f16_f16_f16_f16, grid: 512, block: 32, args: [mma_sp_m16n8k32_row_col_f16_f16_f16_f16, noise, masks_f16, masks_f16, masks_f16]}
  - {kernel: mma_sp_m16n8k32_row_col_f32_bf16_bf16_f32, grid: 512, block: 32, args: [mma_sp_m16n8k32_row_col_f32_bf16_bf16_f32, noise, masks_bf16, masks_bf16, masks_f32]}
  - {kernel: mma_sp_m16n8k8_row_col_f32_tf32_tf32_f32, grid: 512, block: 32, args: [mma_sp_m16n8k8_row_col_f32_tf32_tf32_f32, noise, masks_tf32, masks_tf32, masks_f32]}
  - {kernel: mma_sp_m16n8k16_row_col_f32_tf32_tf32_f32, grid: 512, block: 32, args: [mma_sp_m16n8k16_row_col_f32_tf32_tf32_f32, noise, masks_tf32, masks_tf32, masks_f32]}
  - {kernel: mma_sp_m16n8k32_row_col_s32_s8_u8_s32, grid: 2, block: 32, args: [mma_sp_m16n8k32_row_col_s32_s8_u8_s32, noise, masks_s8, masks_u8, masks_s32]}
  - {kernel: mma_sp_m16n8k64_row_col_s32_u8_s8_s32, grid: 2, block: 32, args: [mma_sp_m16n8k64_row_col_s32_u8_s8_s32, noise, masks_u8, masks_s8, masks_s32]}
  - {kernel: mma_sp_m16n8k64_row_col_s32_s4_s4_s32, grid: 2, block: 32, args: [mma_sp_m16n8k64_row_col_s32_s4_s4_s32, noise, masks_s4, masks_s4, masks_s32]}
  - {kernel: mma_sp_m16n8k128_row_col_s32_u4_s4_s32, grid: 2, block: 32, args: [mma_sp_m16n8k128_row_col_s32_u4_s4_s32, noise, masks_u4, masks_s4, masks_s32]}
  - {kernel: mma_sp_m16n8k64_row_col_f32_e4m3_e5m2_f32, grid: 512, block: 32, args: [mma_sp_m16n8k64_row_col_f32_e4m3_e5m2_f32, noise, masks_e4m3, masks_e5m2, masks_f32]}
outputs:
  mma_sp_m16n8k16_row_col_f32_f16_f16_f32: exact
  mma_sp_m16n8k32_row_col_f16_f16_f16_f16: exact
  mma_sp_m16n8k32_row_col_f32_bf16_bf16_f32: exact
  mma_sp_m16n8k8_row_col_f32_tf32_tf32_f32: exact
  mma_sp_m16n8k16_row_col_f32_tf32_tf32_f32: exact
  mma_sp_m16n8k32_row_col_s32_s8_u8_s32: exact
  mma_sp_m16n8k64_row_col_s32_u8_s8_s32: exact
  mma_sp_m16n8k64_row_col_s32_s4_s4_s32: exact
  mma_sp_m16n8k128_row_col_s32_u4_s4_s32: exact
  mma_sp_m16n8k64_row_col_f32_e4m3_e5m2_f32: exact
