# Number-theoretic transforms of 40 polynomials modulo eight primes of 60 bits. The roots are random.
ptx: ciphers.ptx
buffers:
  primes:
    type: u64
    init:
      values: [1152921504606830593, 1152921504606748673, 1152921504606683137, 1152921504606601217, 1152921504606584833,
               1152921504606109697, 1152921504605962241, 1152921504605913089]
  inverses:
    type: u64
    init:
      values: [17365884561455595521, 949987710173185, 4398073354813441, 12769037612086444033, 17311837036331925505,
               472830125944815617, 692534778583154689, 6651153416750776321]
  roots: {type: u64, count: 32768, init: {uniform: [1, 1152921504605913089], seed: 3}}
  polynomials: {type: u64, count: 1310720, init: {uniform: [0, 1152921504605913089], seed: 4}}
launches:
  - {kernel: transform_residues, grid: [40, 8], block: [512], args: [primes, inverses, roots, polynomials]}
outputs:
  polynomials: exact
