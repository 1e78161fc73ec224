# 40K messages of 24 to 95 bytes.
ptx: digests.ptx
buffers:
  lengths: {type: s32, count: 40960, init: {uniform: [24, 96], seed: 1}}
  messages: {type: u8, count: 3932160, init: {uniform: [0, 256], seed: 2}}
  digests: {type: u64, count: 163840}
launches:
  - {kernel: ascon_messages, grid: [320], block: [128], args: [12, lengths, messages, digests]}
outputs:
  digests: exact
