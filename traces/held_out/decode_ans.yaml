# Entropy decoding of 3072 chunks of 4096 symbols, at about four bits each.
ptx: storage.ptx
buffers:
  starts:
    type: s32
    init:
      values: [0, 189, 333, 452, 551, 633, 701, 757, 804, 843, 875, 902, 924, 942, 957, 969, 979, 987, 994, 1000, 1005,
               1009, 1012, 1014, 1016, 1017, 1018, 1019, 1020, 1021, 1022, 1023, 1024]
  states: {type: u32, count: 98304, init: {uniform: [65536, 4294967296], seed: 2}}
  streams: {type: u16, count: 12582912, init: {uniform: [0, 65536], seed: 3}}
  symbols: {type: u8, count: 12582912}
launches:
  - {kernel: decode_ans, grid: [384], block: [32, 8], args: [4096, starts, states, streams, symbols]}
outputs:
  symbols: exact
