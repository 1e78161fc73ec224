// What the planners of the products that TMA feeds share.
#pragma once

#include "frontend/stand_ins/product_parts.h"

namespace warpsim::product {

// Whether tensor cores can do it, and TMA can move its matrices.
bool suits_boxes(const Problem& problem);
// A box has at most 256 elements a side, and lands at a multiple of 128 bytes.
bool fits_boxes(const Problem& problem, const Matrix& matrix, u32 extent, u32 sharers);
// Of tiles of that extent, which so many blocks each fetch a share of. It fills in the tensor map.
SharedOperand share(const Problem& problem, const Matrix& matrix, u32 extent, u32 sharers, unsigned char* map);
void encode(const Matrix& matrix, u32 element_bytes, u32 box_width, u32 box_lines, u64 batch, unsigned char* to);

// With a block on each SM.
u64 clusters_that_fit(const Config& config, u32 cluster_blocks);
// How many of that size fit in a block's shared memory, beside its other uses.
u32 stages_that_fit(const Config& config, u32 stage_bytes, u32 other_bytes);
// A guess for one step along k: the slowest of the SM's own work, the way from L2 for the lines that it fetches, and
// the wait for a stage to come round.
double cycles_of_step(const Config& config, double working_cycles, double lines, u64 busy_sms, u32 stages);

}  // namespace warpsim::product
