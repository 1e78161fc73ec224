// Memory that SMs borrow from the host thread that runs them. The thread's caches then hold one SM's worth, not all.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "isa/native/native_code.h"
#include "sim/exec/burst_record.h"
#include "sim/exec/warp.h"

namespace warpsim {

// The B of one wgmma, as the first warp of its group to get there has read it. PTX lets nothing change it meanwhile.
struct SharedFactor {
  struct Use {
    const Block* block = nullptr;
    u64 block_index = 0;
    u64 epoch = 0;  // in another, another thread may run the SM
    const Op* op = nullptr;
    u64 descriptor = 0;
    u32 group = 0;
    u32 ordinal = 0;  // among each warp's wgmma
    bool operator==(const Use&) const = default;
  };
  Use use;
  std::vector<Row> registers;
  std::vector<Row> decoded;  // see Tiles
};

struct alignas(kHostLineBytes) alignas(Row) ThreadScratch {
  std::vector<std::unique_ptr<Storage>> spare_storage;
  std::vector<ModelVector<Warp>> spare_warps;  // each of a whole block
  std::array<SharedFactor, 32> factors;
  native::LoadShapes load_shapes{};
  std::array<native::Seat, kMostWarpsInBlock> seats;  // of a block whose warps go abreast
  std::array<BurstRecord, kMostWarpsInBlock> bursts;  // by Warp::index
};

}  // namespace warpsim
