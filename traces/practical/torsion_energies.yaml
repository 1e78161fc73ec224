# A chain of 512K atoms.
ptx: sparse.ptx
buffers:
  places: {type: f32, count: 2097164, init: {uniform: [-1, 1], seed: 1}}
  shapes: {type: f32, count: 1048576, init: {uniform: [0, 3], seed: 2}}
  out: {type: f32, count: 1048576}
launches:
  - {kernel: torsion_energies, grid: [4096], block: [128], args: [places, shapes, out]}
outputs:
  out: {rtol: 1.0e-3, atol: 1.0e-2}
