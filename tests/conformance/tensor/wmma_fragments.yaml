# What wmma's registers hold, and how its sums round.
# Written by make_cases.py.
ptx: wmma_fragments.ptx
buffers:
  noise: {type: u32, count: 131072, init: {uniform: [0, 4294967296]}}
  masks_f16: {type: u32, count: 16, init: {values: [2684329983, 536879104, 3221209087, 0, 4294967295, 0, 2281670655, 0, 2147516416, 0, 2031647, 1071661024, 4227922944, 0, 2214560767, 2013296640]}}
  masks_f32: {type: u32, count: 16, init: {values: [2214592511, 1006632960, 3221225471, 0, 4294967295, 0, 2164260863, 0, 2147483648, 0, 262143, 1073479680, 4286578688, 0, 2155872255, 2130706432]}}
  masks_s8: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_s32: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_tf32: {type: u32, count: 16, init: {values: [2214592511, 1006632960, 3221225471, 0, 4294967295, 0, 2164260863, 0, 2147483648, 0, 262143, 1073479680, 4286578688, 0, 2155872255, 2130706432]}}
  masks_bf16: {type: u32, count: 16, init: {values: [2214560767, 1006648320, 3221209087, 0, 4294967295, 0, 2164228351, 0, 2147516416, 0, 196611, 1073496060, 4286644096, 0, 2155839615, 2130738944]}}
  masks_u4: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  masks_b1: {type: u32, count: 16, init: {values: [4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295, 4294967295, 0, 4095, 2147479552, 4095, 2147483648, 0, 4294967295]}}
  wmma_load_a_row_m16n16k16_f16: {type: u32, count: 256}
  wmma_load_b_row_m16n16k16_f16: {type: u32, count: 256}
  wmma_load_a_col_m16n16k16_bf16: {type: u32, count: 128}
  wmma_load_b_row_m16n16k16_s8: {type: u32, count: 64}
  wmma_load_c_row_m16n16k16_f32: {type: u32, count: 256}
  wmma_load_c_col_m16n16k16_f16: {type: u32, count: 128}
  wmma_mma_row_col_m16n16k16_f32_f32: {type: u32, count: 512}
  wmma_mma_col_row_m16n16k16_s32_s8_s8_s32: {type: u32, count: 512}
  wmma_load_a_row_m32n8k16_f16: {type: u32, count: 256}
  wmma_load_b_row_m32n8k16_f16: {type: u32, count: 256}
  wmma_load_a_col_m32n8k16_bf16: {type: u32, count: 256}
  wmma_load_b_row_m32n8k16_s8: {type: u32, count: 32}
  wmma_load_c_row_m32n8k16_f32: {type: u32, count: 256}
  wmma_load_c_col_m32n8k16_f16: {type: u32, count: 128}
  wmma_mma_row_col_m32n8k16_f32_f32: {type: u32, count: 512}
  wmma_mma_col_row_m32n8k16_s32_s8_s8_s32: {type: u32, count: 512}
  wmma_load_a_row_m8n32k16_f16: {type: u32, count: 256}
  wmma_load_b_row_m8n32k16_f16: {type: u32, count: 256}
  wmma_load_a_col_m8n32k16_bf16: {type: u32, count: 64}
  wmma_load_b_row_m8n32k16_s8: {type: u32, count: 128}
  wmma_load_c_row_m8n32k16_f32: {type: u32, count: 256}
  wmma_load_c_col_m8n32k16_f16: {type: u32, count: 128}
  wmma_mma_row_col_m8n32k16_f32_f32: {type: u32, count: 512}
  wmma_mma_col_row_m8n32k16_s32_s8_s8_s32: {type: u32, count: 512}
  wmma_load_a_row_m16n16k8_tf32: {type: u32, count: 128}
  wmma_load_b_row_m16n16k8_tf32: {type: u32, count: 128}
  wmma_load_a_col_m8n8k4_f64: {type: u32, count: 64}
  wmma_load_c_col_m8n8k4_f64: {type: u32, count: 128}
  wmma_load_a_row_m8n8k32_s4: {type: u32, count: 32}
  wmma_load_b_col_m8n8k128_b1: {type: u32, count: 32}
  wmma_mma_col_row_m16n16k16_f16_f16: {type: u32, count: 256}
  wmma_mma_col_row_m16n16k16_f16_f32: {type: u32, count: 256}
  wmma_mma_col_row_m16n16k16_f32_f16: {type: u32, count: 512}
  wmma_mma_row_col_m16n16k8_f32_tf32_tf32_f32: {type: u32, count: 512}
  wmma_mma_row_row_m8n32k16_f32_bf16_bf16_f32: {type: u32, count: 512}
  wmma_mma_row_col_m8n8k32_s32_u4_u4_s32: {type: u32, count: 128}
  wmma_mma_xor_popc_row_col_m8n8k128_s32_b1_b1_s32: {type: u32, count: 128}
launches:
  - {kernel: wmma_load_a_row_m16n16k16_f16, grid: 1, block: 32, args: [wmma_load_a_row_m16n16k16_f16, noise]}
  - {kernel: wmma_load_b_row_m16n16k16_f16, grid: 1, block: 32, args: [wmma_load_b_row_m16n16k16_f16, noise]}
  - {kernel: wmma_load_a_col_m16n16k16_bf16, grid: 1, block: 32, args: [wmma_load_a_col_m16n16k16_bf16, noise]}
  - {kernel: wmma_load_b_row_m16n16k16_s8, grid: 1, block: 32, args: [wmma_load_b_row_m16n16k16_s8, noise]}
  - {kernel: wmma_load_c_row_m16n16k16_f32, grid: 1, block: 32, args: [wmma_load_c_row_m16n16k16_f32, noise]}
  - {kernel: wmma_load_c_col_m16n16k16_f16, grid: 1, block: 32, args: [wmma_load_c_col_m16n16k16_f16, noise]}
  - {kernel: wmma_mma_row_col_m16n16k16_f32_f32, grid: 2, block: 32, args: [wmma_mma_row_col_m16n16k16_f32_f32, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wmma_mma_col_row_m16n16k16_s32_s8_s8_s32, grid: 2, block: 32, args: [wmma_mma_col_row_m16n16k16_s32_s8_s8_s32, noise, masks_s8, masks_s8, masks_s32]}
  - {kernel: wmma_load_a_row_m32n8k16_f16, grid: 1, block: 32, args: [wmma_load_a_row_m32n8k16_f16, noise]}
  - {kernel: wmma_load_b_row_m32n8k16_f16, grid: 1, block: 32, args: [wmma_load_b_row_m32n8k16_f16, noise]}
  - {kernel: wmma_load_a_col_m32n8k16_bf16, grid: 1, block: 32, args: [wmma_load_a_col_m32n8k16_bf16, noise]}
  - {kernel: wmma_load_b_row_m32n8k16_s8, grid: 1, block: 32, args: [wmma_load_b_row_m32n8k16_s8, noise]}
  - {kernel: wmma_load_c_row_m32n8k16_f32, grid: 1, block: 32, args: [wmma_load_c_row_m32n8k16_f32, noise]}
  - {kernel: wmma_load_c_col_m32n8k16_f16, grid: 1, block: 32, args: [wmma_load_c_col_m32n8k16_f16, noise]}
  - {kernel: wmma_mma_row_col_m32n8k16_f32_f32, grid: 2, block: 32, args: [wmma_mma_row_col_m32n8k16_f32_f32, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wmma_mma_col_row_m32n8k16_s32_s8_s8_s32, grid: 2, block: 32, args: [wmma_mma_col_row_m32n8k16_s32_s8_s8_s32, noise, masks_s8, masks_s8, masks_s32]}
  - {kernel: wmma_load_a_row_m8n32k16_f16, grid: 1, block: 32, args: [wmma_load_a_row_m8n32k16_f16, noise]}
  - {kernel: wmma_load_b_row_m8n32k16_f16, grid: 1, block: 32, args: [wmma_load_b_row_m8n32k16_f16, noise]}
  - {kernel: wmma_load_a_col_m8n32k16_bf16, grid: 1, block: 32, args: [wmma_load_a_col_m8n32k16_bf16, noise]}
  - {kernel: wmma_load_b_row_m8n32k16_s8, grid: 1, block: 32, args: [wmma_load_b_row_m8n32k16_s8, noise]}
  - {kernel: wmma_load_c_row_m8n32k16_f32, grid: 1, block: 32, args: [wmma_load_c_row_m8n32k16_f32, noise]}
  - {kernel: wmma_load_c_col_m8n32k16_f16, grid: 1, block: 32, args: [wmma_load_c_col_m8n32k16_f16, noise]}
  - {kernel: wmma_mma_row_col_m8n32k16_f32_f32, grid: 2, block: 32, args: [wmma_mma_row_col_m8n32k16_f32_f32, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wmma_mma_col_row_m8n32k16_s32_s8_s8_s32, grid: 2, block: 32, args: [wmma_mma_col_row_m8n32k16_s32_s8_s8_s32, noise, masks_s8, masks_s8, masks_s32]}
  - {kernel: wmma_load_a_row_m16n16k8_tf32, grid: 1, block: 32, args: [wmma_load_a_row_m16n16k8_tf32, noise]}
  - {kernel: wmma_load_b_row_m16n16k8_tf32, grid: 1, block: 32, args: [wmma_load_b_row_m16n16k8_tf32, noise]}
  - {kernel: wmma_load_a_col_m8n8k4_f64, grid: 1, block: 32, args: [wmma_load_a_col_m8n8k4_f64, noise]}
  - {kernel: wmma_load_c_col_m8n8k4_f64, grid: 1, block: 32, args: [wmma_load_c_col_m8n8k4_f64, noise]}
  - {kernel: wmma_load_a_row_m8n8k32_s4, grid: 1, block: 32, args: [wmma_load_a_row_m8n8k32_s4, noise]}
  - {kernel: wmma_load_b_col_m8n8k128_b1, grid: 1, block: 32, args: [wmma_load_b_col_m8n8k128_b1, noise]}
  - {kernel: wmma_mma_col_row_m16n16k16_f16_f16, grid: 2, block: 32, args: [wmma_mma_col_row_m16n16k16_f16_f16, noise, masks_f16, masks_f16, masks_f16]}
  - {kernel: wmma_mma_col_row_m16n16k16_f16_f32, grid: 2, block: 32, args: [wmma_mma_col_row_m16n16k16_f16_f32, noise, masks_f16, masks_f16, masks_f32]}
  - {kernel: wmma_mma_col_row_m16n16k16_f32_f16, grid: 2, block: 32, args: [wmma_mma_col_row_m16n16k16_f32_f16, noise, masks_f16, masks_f16, masks_f16]}
  - {kernel: wmma_mma_row_col_m16n16k8_f32_tf32_tf32_f32, grid: 2, block: 32, args: [wmma_mma_row_col_m16n16k8_f32_tf32_tf32_f32, noise, masks_tf32, masks_tf32, masks_f32]}
  - {kernel: wmma_mma_row_row_m8n32k16_f32_bf16_bf16_f32, grid: 2, block: 32, args: [wmma_mma_row_row_m8n32k16_f32_bf16_bf16_f32, noise, masks_bf16, masks_bf16, masks_f32]}
  - {kernel: wmma_mma_row_col_m8n8k32_s32_u4_u4_s32, grid: 2, block: 32, args: [wmma_mma_row_col_m8n8k32_s32_u4_u4_s32, noise, masks_u4, masks_u4, masks_s32]}
  - {kernel: wmma_mma_xor_popc_row_col_m8n8k128_s32_b1_b1_s32, grid: 2, block: 32, args: [wmma_mma_xor_popc_row_col_m8n8k128_s32_b1_b1_s32, noise, masks_b1, masks_b1, masks_s32]}
outputs:
  wmma_load_a_row_m16n16k16_f16: exact
  wmma_load_b_row_m16n16k16_f16: exact
  wmma_load_a_col_m16n16k16_bf16: exact
  wmma_load_b_row_m16n16k16_s8: exact
  wmma_load_c_row_m16n16k16_f32: exact
  wmma_load_c_col_m16n16k16_f16: exact
  wmma_mma_row_col_m16n16k16_f32_f32: exact
  wmma_mma_col_row_m16n16k16_s32_s8_s8_s32: exact
  wmma_load_a_row_m32n8k16_f16: exact
  wmma_load_b_row_m32n8k16_f16: exact
  wmma_load_a_col_m32n8k16_bf16: exact
  wmma_load_b_row_m32n8k16_s8: exact
  wmma_load_c_row_m32n8k16_f32: exact
  wmma_load_c_col_m32n8k16_f16: exact
  wmma_mma_row_col_m32n8k16_f32_f32: exact
  wmma_mma_col_row_m32n8k16_s32_s8_s8_s32: exact
  wmma_load_a_row_m8n32k16_f16: exact
  wmma_load_b_row_m8n32k16_f16: exact
  wmma_load_a_col_m8n32k16_bf16: exact
  wmma_load_b_row_m8n32k16_s8: exact
  wmma_load_c_row_m8n32k16_f32: exact
  wmma_load_c_col_m8n32k16_f16: exact
  wmma_mma_row_col_m8n32k16_f32_f32: exact
  wmma_mma_col_row_m8n32k16_s32_s8_s8_s32: exact
  wmma_load_a_row_m16n16k8_tf32: exact
  wmma_load_b_row_m16n16k8_tf32: exact
  wmma_load_a_col_m8n8k4_f64: exact
  wmma_load_c_col_m8n8k4_f64: exact
  wmma_load_a_row_m8n8k32_s4: exact
  wmma_load_b_col_m8n8k128_b1: exact
  wmma_mma_col_row_m16n16k16_f16_f16: exact
  wmma_mma_col_row_m16n16k16_f16_f32: exact
  wmma_mma_col_row_m16n16k16_f32_f16: exact
  wmma_mma_row_col_m16n16k8_f32_tf32_tf32_f32: exact
  wmma_mma_row_row_m8n32k16_f32_bf16_bf16_f32: exact
  wmma_mma_row_col_m8n8k32_s32_u4_u4_s32: exact
  wmma_mma_xor_popc_row_col_m8n8k128_s32_b1_b1_s32: exact
