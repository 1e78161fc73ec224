// Include this before any Highway header: it leaves AVX2, AVX-512, NEON and the portable fallback. Older targets do not
// fuse MulAdd, and the scalable ones have no fixed number of lanes.
#pragma once

#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_AVX3 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

// True while hwy/foreach_target.h compiles a file for a target with real vectors.
#define WARPSIM_VECTOR_TARGET ((HWY_TARGET & (HWY_AVX2 | HWY_AVX3 | HWY_NEON)) != 0)
