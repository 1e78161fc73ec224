# Run-length codes of 480 masks of 256 x 256 pixels, of which 2% are set.
ptx: storage.ptx
buffers:
  maps: {type: u8, count: 31457280, init: {uniform: [0, 256], seed: 1}}
  crossings: {type: u16, count: 1966080}
  counts: {type: s32, count: 480}
launches:
  - {kernel: encode_masks, grid: [480], block: [256], args: [65536, 4096, 250, maps, crossings, counts]}
outputs:
  crossings: exact
  counts: exact
