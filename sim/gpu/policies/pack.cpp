// Fill one SM before the next, so that neighbouring blocks share an L1.
#include <algorithm>

#include "sim/gpu/block_placer.h"

namespace warpsim {
namespace {

class Pack final : public BlockPlacer {
 public:
  Pack(const PolicySetup& /*setup*/, const Shape& /*shape*/) {}

  u32 place(std::span<const u16> room, u64 /*block*/, Cycle /*now*/) override {
    return static_cast<u32>(std::ranges::find_if(room, [](u16 blocks) { return blocks != 0; }) - room.begin());
  }
};

const RegisterPolicy<Pack> kPack{{"pack", "The first SM with room"}};

}  // namespace
}  // namespace warpsim
