# Tensor copies: ranks, swizzles, edges, element strides, fills and reductions.
# Written by make_cases.py.
ptx: tensor_copies.ptx
buffers:
  noise: {type: u32, count: 131072, init: {uniform: [0, 4294967296]}}
  source_u32: {type: u32, count: 32768, init: {uniform: [0, 2147483648]}}
  source_u16: {type: u16, count: 32768, init: {uniform: [0, 65536]}}
  source_u8: {type: u8, count: 32768, init: {uniform: [0, 256]}}
  source_u64: {type: u64, count: 32768, init: {uniform: [0, 2147483648]}}
  built_map: {type: u8, count: 128}
  load_1d: {type: u32, count: 1024}
  load_2d_around_the_edges: {type: u32, count: 1024}
  load_3d: {type: u32, count: 1024}
  load_4d: {type: u32, count: 1024}
  load_5d: {type: u32, count: 1024}
  load_swizzle32: {type: u32, count: 1024}
  load_swizzle32_narrow: {type: u32, count: 1024}
  store_swizzle32: {type: u32, count: 4096, init: {uniform: [0, 2147483648]}}
  load_swizzle64: {type: u32, count: 1024}
  load_swizzle64_narrow: {type: u32, count: 1024}
  store_swizzle64: {type: u32, count: 4096, init: {uniform: [0, 2147483648]}}
  load_swizzle128: {type: u32, count: 1024}
  load_swizzle128_narrow: {type: u32, count: 1024}
  store_swizzle128: {type: u32, count: 4096, init: {uniform: [0, 2147483648]}}
  store_swizzle128_narrow: {type: u32, count: 4096, init: {uniform: [0, 2147483648]}}
  store_3d_past_the_edges: {type: u16, count: 4096, init: {uniform: [0, 65536]}}
  reduce_add_u32: {type: u32, count: 4096, init: {uniform: [0, 2147483648]}}
  reduce_min_s32: {type: s32, count: 4096, init: {uniform: [0, 2147483648]}}
  reduce_inc_u32: {type: u32, count: 4096, init: {uniform: [0, 2147483648]}}
  reduce_xor_u64: {type: u64, count: 4096, init: {uniform: [0, 2147483648]}}
  reduce_add_f32: {type: f32, count: 4096, init: {uniform: [-4, 4]}}
  reduce_max_f16: {type: f16, count: 4096, init: {uniform: [-4, 4]}}
  built_swizzle64: {type: u32, count: 1024}
  built_row_stride: {type: u32, count: 1024}
  built_ignored_inner_stride: {type: u32, count: 1024}
  built_tf32: {type: u32, count: 1024}
  built_nan_fill_f16: {type: u32, count: 1024}
  built_nan_fill_f32: {type: u32, count: 1024}
  built_nan_fill_f64: {type: u32, count: 1024}
launches:
  - {kernel: load_1d, grid: 1, block: 256, args: [load_1d, noise, {tensor_map: {buffer: source_u32, dims: [100], strides: [], box: [64], swizzle: 0}}]}
  - {kernel: load_2d_around_the_edges, grid: 1, block: 256, args: [load_2d_around_the_edges, noise, {tensor_map: {buffer: source_u16, dims: [21, 5], strides: [48], box: [40, 9], swizzle: 0}}]}
  - {kernel: load_3d, grid: 1, block: 256, args: [load_3d, noise, {tensor_map: {buffer: source_u8, dims: [50, 7, 6], strides: [64, 448], box: [32, 4, 3], swizzle: 0}}]}
  - {kernel: load_4d, grid: 1, block: 256, args: [load_4d, noise, {tensor_map: {buffer: source_u64, dims: [6, 5, 4, 3], strides: [48, 240, 960], box: [4, 3, 2, 2], swizzle: 0}}]}
  - {kernel: load_5d, grid: 1, block: 256, args: [load_5d, noise, {tensor_map: {buffer: source_u32, dims: [8, 3, 4, 3, 5], strides: [32, 96, 384, 1152], box: [4, 2, 3, 2, 2], swizzle: 0}}]}
  - {kernel: load_swizzle32, grid: 1, block: 256, args: [load_swizzle32, noise, {tensor_map: {buffer: source_u16, dims: [100, 30], strides: [208], box: [16, 19], swizzle: 32}}]}
  - {kernel: load_swizzle32_narrow, grid: 1, block: 256, args: [load_swizzle32_narrow, noise, {tensor_map: {buffer: source_u16, dims: [100, 30], strides: [208], box: [8, 19], swizzle: 32}}]}
  - {kernel: store_swizzle32, grid: 1, block: 256, args: [store_swizzle32, noise, {tensor_map: {buffer: store_swizzle32, dims: [40, 30], strides: [160], box: [8, 19], swizzle: 32}}]}
  - {kernel: load_swizzle64, grid: 1, block: 256, args: [load_swizzle64, noise, {tensor_map: {buffer: source_u16, dims: [100, 30], strides: [208], box: [32, 19], swizzle: 64}}]}
  - {kernel: load_swizzle64_narrow, grid: 1, block: 256, args: [load_swizzle64_narrow, noise, {tensor_map: {buffer: source_u16, dims: [100, 30], strides: [208], box: [16, 19], swizzle: 64}}]}
  - {kernel: store_swizzle64, grid: 1, block: 256, args: [store_swizzle64, noise, {tensor_map: {buffer: store_swizzle64, dims: [40, 30], strides: [160], box: [16, 19], swizzle: 64}}]}
  - {kernel: load_swizzle128, grid: 1, block: 256, args: [load_swizzle128, noise, {tensor_map: {buffer: source_u16, dims: [100, 30], strides: [208], box: [64, 19], swizzle: 128}}]}
  - {kernel: load_swizzle128_narrow, grid: 1, block: 256, args: [load_swizzle128_narrow, noise, {tensor_map: {buffer: source_u16, dims: [100, 30], strides: [208], box: [32, 19], swizzle: 128}}]}
  - {kernel: store_swizzle128, grid: 1, block: 256, args: [store_swizzle128, noise, {tensor_map: {buffer: store_swizzle128, dims: [40, 30], strides: [160], box: [32, 19], swizzle: 128}}]}
  - {kernel: store_swizzle128_narrow, grid: 1, block: 256, args: [store_swizzle128_narrow, noise, {tensor_map: {buffer: store_swizzle128_narrow, dims: [40, 30], strides: [160], box: [12, 9], swizzle: 128}}]}
  - {kernel: store_3d_past_the_edges, grid: 1, block: 256, args: [store_3d_past_the_edges, noise, {tensor_map: {buffer: store_3d_past_the_edges, dims: [21, 5, 4], strides: [48, 240], box: [16, 4, 3], swizzle: 0}}]}
  - {kernel: reduce_add_u32, grid: 1, block: 256, args: [reduce_add_u32, noise, {tensor_map: {buffer: reduce_add_u32, dims: [40, 30], strides: [160], box: [16, 9], swizzle: 0}}]}
  - {kernel: reduce_min_s32, grid: 1, block: 256, args: [reduce_min_s32, noise, {tensor_map: {buffer: reduce_min_s32, dims: [40, 30], strides: [160], box: [16, 9], swizzle: 0}}]}
  - {kernel: reduce_inc_u32, grid: 1, block: 256, args: [reduce_inc_u32, noise, {tensor_map: {buffer: reduce_inc_u32, dims: [40, 30], strides: [160], box: [16, 9], swizzle: 0}}]}
  - {kernel: reduce_xor_u64, grid: 1, block: 256, args: [reduce_xor_u64, noise, {tensor_map: {buffer: reduce_xor_u64, dims: [40, 30], strides: [320], box: [16, 9], swizzle: 0}}]}
  - {kernel: reduce_add_f32, grid: 1, block: 256, args: [reduce_add_f32, noise, {tensor_map: {buffer: reduce_add_f32, dims: [40, 30], strides: [160], box: [16, 9], swizzle: 0}}]}
  - {kernel: reduce_max_f16, grid: 1, block: 256, args: [reduce_max_f16, noise, {tensor_map: {buffer: reduce_max_f16, dims: [40, 30], strides: [80], box: [16, 9], swizzle: 0}}]}
  - {kernel: built_swizzle64, grid: 1, block: 256, args: [built_swizzle64, noise, built_map]}
  - {kernel: built_row_stride, grid: 1, block: 256, args: [built_row_stride, noise, built_map]}
  - {kernel: built_ignored_inner_stride, grid: 1, block: 256, args: [built_ignored_inner_stride, noise, built_map]}
  - {kernel: built_tf32, grid: 1, block: 256, args: [built_tf32, noise, built_map]}
  - {kernel: built_nan_fill_f16, grid: 1, block: 256, args: [built_nan_fill_f16, noise, built_map]}
  - {kernel: built_nan_fill_f32, grid: 1, block: 256, args: [built_nan_fill_f32, noise, built_map]}
  - {kernel: built_nan_fill_f64, grid: 1, block: 256, args: [built_nan_fill_f64, noise, built_map]}
outputs:
  load_1d: exact
  load_2d_around_the_edges: exact
  load_3d: exact
  load_4d: exact
  load_5d: exact
  load_swizzle32: exact
  load_swizzle32_narrow: exact
  store_swizzle32: exact
  load_swizzle64: exact
  load_swizzle64_narrow: exact
  store_swizzle64: exact
  load_swizzle128: exact
  load_swizzle128_narrow: exact
  store_swizzle128: exact
  store_swizzle128_narrow: exact
  store_3d_past_the_edges: exact
  reduce_add_u32: exact
  reduce_min_s32: exact
  reduce_inc_u32: exact
  reduce_xor_u64: exact
  reduce_add_f32: exact
  reduce_max_f16: exact
  built_swizzle64: exact
  built_row_stride: exact
  built_ignored_inner_stride: exact
  built_tf32: exact
  built_nan_fill_f16: exact
  built_nan_fill_f32: exact
  built_nan_fill_f64: exact
