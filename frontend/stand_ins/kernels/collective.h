// What collective.cu and its planner agree on.
#pragma once

#include <cstdint>

namespace warpsim {

// How data passes along the GPUs. The first three go round a ring, the next two down a chain, and in an exchange every
// other block sends while the rest receive.
enum class CollectivePattern : uint32_t { all_reduce, all_gather, reduce_scatter, broadcast, reduce, exchange };

// Each block is a channel, with a share of the data and of the mailbox. Sizes count units of 16 bytes.
struct CollectiveArguments {
  enum Operand : uint32_t { kInput, kOutput, kMailbox, kOperands };
  static constexpr uint32_t kUnitBytes = 16;
  static constexpr uint32_t kSlots = 8;          // in a channel's queue
  static constexpr uint32_t kHeaderUnits = 256;  // before them: its counters, and the state of its connections

  uint32_t member;  // see StandIn::Team
  uint32_t members;
  uint64_t first_operand;
  uint64_t operand_stride;
  CollectivePattern pattern;
  uint32_t ranks;
  uint32_t units;  // that a channel moves in one step, over all rounds
  uint32_t round_units;
  uint32_t slot_units;
  uint32_t input_units;
  uint32_t output_units;
};

}  // namespace warpsim
