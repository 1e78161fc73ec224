# Bulk reductions, multicasts, copies between blocks, st.async and red.async.
# Written by make_cases.py.
ptx: bulk_copies.ptx
buffers:
  noise: {type: u32, count: 131072, init: {uniform: [0, 4294967296]}}
  bulk_add_u64: {type: u32, count: 1024, init: {uniform: [0, 4294967296], seed: 5}}
  bulk_dec_u32: {type: u32, count: 1024, init: {uniform: [0, 4294967296], seed: 5}}
  bulk_max_s64: {type: u32, count: 1024, init: {uniform: [0, 4294967296], seed: 5}}
  bulk_and_b32: {type: u32, count: 1024, init: {uniform: [0, 4294967296], seed: 5}}
  bulk_add_f32: {type: u32, count: 1024, init: {uniform: [0, 4294967296], seed: 5}}
  bulk_add_f64: {type: u32, count: 1024, init: {uniform: [0, 4294967296], seed: 5}}
  bulk_add_noftz_f16: {type: u32, count: 1024, init: {uniform: [0, 4294967296], seed: 5}}
  bulk_min_bf16: {type: u32, count: 1024, init: {uniform: [0, 4294967296], seed: 5}}
  bulk_with_hints: {type: u32, count: 2048}
  bulk_multicast: {type: u32, count: 2048}
  tensor_multicast: {type: u32, count: 2048}
  bulk_between_blocks: {type: u32, count: 2048}
  bulk_reduce_between_blocks: {type: u32, count: 2048}
  st_async_v4: {type: u32, count: 2048}
  st_async_b64: {type: u32, count: 2048}
  red_async_add: {type: u32, count: 2048}
launches:
  - {kernel: bulk_add_u64, grid: 1, block: 256, args: [bulk_add_u64, noise]}
  - {kernel: bulk_dec_u32, grid: 1, block: 256, args: [bulk_dec_u32, noise]}
  - {kernel: bulk_max_s64, grid: 1, block: 256, args: [bulk_max_s64, noise]}
  - {kernel: bulk_and_b32, grid: 1, block: 256, args: [bulk_and_b32, noise]}
  - {kernel: bulk_add_f32, grid: 1, block: 256, args: [bulk_add_f32, noise]}
  - {kernel: bulk_add_f64, grid: 1, block: 256, args: [bulk_add_f64, noise]}
  - {kernel: bulk_add_noftz_f16, grid: 1, block: 256, args: [bulk_add_noftz_f16, noise]}
  - {kernel: bulk_min_bf16, grid: 1, block: 256, args: [bulk_min_bf16, noise]}
  - {kernel: bulk_with_hints, grid: 2, block: 256, args: [bulk_with_hints, noise]}
  - {kernel: bulk_multicast, grid: 2, block: 256, args: [bulk_multicast, noise]}
  - {kernel: tensor_multicast, grid: 2, block: 256, args: [tensor_multicast, noise, {tensor_map: {buffer: noise, dims: [64, 64], strides: [256], box: [32, 8], swizzle: 128}}]}
  - {kernel: bulk_between_blocks, grid: 2, block: 256, args: [bulk_between_blocks, noise]}
  - {kernel: bulk_reduce_between_blocks, grid: 2, block: 256, args: [bulk_reduce_between_blocks, noise]}
  - {kernel: st_async_v4, grid: 2, block: 256, args: [st_async_v4, noise]}
  - {kernel: st_async_b64, grid: 2, block: 256, args: [st_async_b64, noise]}
  - {kernel: red_async_add, grid: 2, block: 256, args: [red_async_add, noise]}
outputs:
  bulk_add_u64: exact
  bulk_dec_u32: exact
  bulk_max_s64: exact
  bulk_and_b32: exact
  bulk_add_f32: exact
  bulk_add_f64: exact
  bulk_add_noftz_f16: exact
  bulk_min_bf16: exact
  bulk_with_hints: exact
  bulk_multicast: exact
  tensor_multicast: exact
  bulk_between_blocks: exact
  bulk_reduce_between_blocks: exact
  st_async_v4: exact
  st_async_b64: exact
  red_async_add: exact
