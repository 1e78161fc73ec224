# Half a Metropolis sweep of 6144 x 4096 Ising spins, near the critical temperature.
ptx: matter.ptx
buffers:
  white: {type: u8, count: 12582912, init: {uniform: [0, 2], seed: 1}}
  black: {type: u8, count: 12582912, init: {uniform: [0, 2], seed: 2}}
launches:
  - {kernel: flip_spins, grid: [12, 1024], block: [64, 4], args: [768, 4096, 1, 738927063, 127128606, white, black]}
outputs:
  black: exact
