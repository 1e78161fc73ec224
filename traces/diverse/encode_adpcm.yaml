# 320 samples of each of 24K calls. Each step is a tenth larger than the last.
ptx: telephony.ptx
buffers:
  sizes: {type: s32, count: 89, init: {values: [7, 8, 8, 9, 10, 11, 12, 14, 15, 17, 18, 20, 22, 24, 27, 30, 33, 36, 39,
    43, 48, 53, 58, 64, 70, 77, 85, 94, 103, 113, 125, 137, 151, 167, 183, 202, 222, 245, 269, 296, 326, 359, 395, 435,
    479, 527, 580, 639, 703, 774, 852, 938, 1033, 1137, 1251, 1377, 1516, 1669, 1837, 2023, 2226, 2451, 2698, 2970,
    3269, 3599, 3961, 4361, 4800, 5284, 5817, 6403, 7049, 7759, 8541, 9402, 10350, 11393, 12542, 13806, 15197, 16729,
    18416, 20272, 22315, 24565, 27041, 29767, 32767]}}
  sound: {type: s16, count: 7864320, init: {uniform: [-6000, 6000], seed: 2}}
  predictions: {type: s32, count: 24576, init: {uniform: [-6000, 6000], seed: 3}}
  indices: {type: s32, count: 24576, init: {uniform: [0, 89], seed: 4}}
  codes: {type: u32, count: 983040}
launches:
  - {kernel: encode_adpcm, grid: [384], block: [64], args: [40, sizes, sound, predictions, indices, codes]}
outputs:
  predictions: exact
  indices: exact
  codes: exact
