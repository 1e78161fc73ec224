# 120 shells of Gaussian orbitals on 16K points. The tolerance allows for products fused with sums.
ptx: matter.ptx
buffers:
  points: {type: f64, count: 49152, init: {uniform: [-3, 3], seed: 1}}
  centres: {type: f64, count: 360, init: {uniform: [-4, 4], seed: 2}}
  momenta: {type: s32, count: 120, init: {uniform: [0, 3], seed: 3}}
  primitives: {type: s32, count: 120, init: {uniform: [1, 7], seed: 4}}
  exponents: {type: f64, count: 720, init: {uniform: [0.1, 3], seed: 5}}
  coefficients: {type: f64, count: 720, init: {uniform: [-1, 1], seed: 6}}
  orbitals: {type: f64, count: 9830400}
launches:
  - kernel: evaluate_orbitals
    grid: [128, 120]
    block: [128]
    args: [16384, points, centres, momenta, primitives, exponents, coefficients, orbitals]
outputs:
  orbitals: {rtol: 1e-12, atol: 1e-14}
