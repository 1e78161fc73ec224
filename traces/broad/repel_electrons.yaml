# 3072 clouds against 1536, with a third of the pairs screened out. The tolerance allows for approximate roots, fused
# products and the order of the atomics.
ptx: ligands.ptx
buffers:
  bras: {type: f64, count: 12288, init: {uniform: [0.1, 8], seed: 1}}
  bra_bounds: {type: s32, count: 3072, init: {iota: [0, 1]}}
  kets: {type: f64, count: 6144, init: {uniform: [0.1, 8], seed: 3}}
  ket_bounds: {type: s32, count: 1536, init: {iota: [0, 2]}}
  densities: {type: f64, count: 1536, init: {uniform: [-0.1, 0.1], seed: 5}}
  coulomb: {type: f64, count: 3072}
launches:
  - kernel: repel_electrons
    grid: [24, 48]
    block: [128]
    args: [3640, bras, bra_bounds, kets, ket_bounds, densities, coulomb]
outputs:
  coulomb: {rtol: 1e-11, atol: 1e-12}
