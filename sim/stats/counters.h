// What the machine counts during a launch. All are integers, so sums do not depend on the order of adding.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "isa/ops/op_class.h"
#include "sim/stall.h"
#include "support/types.h"

namespace warpsim {

// A fixed set of counters, indexed by an enum.
template <class Name, size_t kSize>
struct Tally {
  std::array<u64, kSize> values{};

  u64& operator[](Name name) { return values[static_cast<size_t>(name)]; }
  u64 operator[](Name name) const { return values[static_cast<size_t>(name)]; }
  Tally& operator+=(const Tally& other) {
    for (size_t i = 0; i < kSize; ++i) values[i] += other.values[i];
    return *this;
  }
};

using StallCycles = Tally<Stall, kStallNames.size()>;

// For one machine instruction, over all the warps that ran it.
struct InstructionCounters {
  u64 executed = 0;
  u64 active_lanes = 0;
  u64 requests = 0;       // executions that touched memory
  u64 sectors = 0;        // global and local
  u64 ideal_sectors = 0;  // had the same bytes been contiguous
  u64 passes = 0;         // through the shared-memory or L1 banks
  u64 ideal_passes = 0;
  u64 atomic_conflicts = 0;  // lanes that had to wait for another lane of the warp on the same address
  StallCycles stalls;        // cycles that warps waited to issue it
};

// Wires whose toggling is sampled: the ports of each kind of pipe, the factors of the tensor cores, and the values that
// go to or from shared memory, are read from other memory, and are written there.
enum class Signal : u8 { fp32, alu, multiply, fp16, fp64, transcendental, tensor, shared, read, written };
constexpr size_t kPipeSignals = 6, kSignals = 10;

constexpr std::optional<Signal> pipe_signal_of(OpClass op_class) {
  switch (op_class) {
    case OpClass::fp32: return Signal::fp32;
    case OpClass::alu:
    case OpClass::move: return Signal::alu;
    case OpClass::multiply:
    case OpClass::multiply_wide: return Signal::multiply;
    case OpClass::fp16:
    case OpClass::fp16_widen: return Signal::fp16;
    case OpClass::fp64: return Signal::fp64;
    case OpClass::transcendental: return Signal::transcendental;
    default: return std::nullopt;
  }
}

// For a whole launch. sim/metrics/declarations.cpp turns them into metrics, and says what each of those means.
enum class Count : u8 {
  instructions,
  blocks,
  sm_active_cycles,
  warp_cycles,  // from each warp's start to its end
  global_load_requests,
  global_store_requests,
  global_atomic_requests,
  global_load_sectors,
  global_load_hit_sectors,
  global_store_sectors,
  global_atomic_sectors,
  local_load_sectors,
  local_load_hit_sectors,
  local_store_sectors,
  l1_passes,                    // through the banks that L1 and shared memory have in common
  warpgroup_passes,             // those that feed wgmma, which are not in l1_passes
  tensor_memory_multiply_adds,  // counted as f16 ones
  shared_load_passes,
  shared_store_passes,
  shared_atomic_passes,
  shared_load_conflicts,
  shared_store_conflicts,
  direct_copy_passes,  // of copies that bypass L1, and hold up no access
  remote_shared_cycles,
  tensor_cycles,       // of wgmma; those of mma follow from how often each instruction ran
  match_extra_cycles,  // of its pipe, beyond those for one value
  sm_write_port_sectors,
  sm_read_port_sectors,
  merged_read_sectors,  // that shared another SM's access to L2
  l2_read_sectors,
  l2_write_sectors,
  l2_atomic_sectors,
  l2_fabric_sectors,  // that crossed between partitions
  l2_miss_sectors,
  // How long each of a slice's ports was busy, in the ticks of FineCycles.
  l2_input_ticks,
  l2_tag_ticks,
  l2_data_ticks,
  l2_fabric_ticks,
  l2_atomic_ticks,
  l2_atomic_wait_cycles,
  dram_read_sectors,
  dram_write_sectors,
  dram_row_hits,
  dram_row_misses,
  host_read_sectors,
  host_write_sectors,
  peer_read_sectors,
  peer_write_sectors,
  first_sampled_bits,  // and one for each further Signal
  first_toggled_bits = first_sampled_bits + kSignals,
  count = first_toggled_bits + kSignals,  // of the above
};

constexpr Count sampled_bits(Signal signal) {
  return static_cast<Count>(static_cast<u8>(Count::first_sampled_bits) + static_cast<u8>(signal));
}
constexpr Count toggled_bits(Signal signal) {
  return static_cast<Count>(static_cast<u8>(Count::first_toggled_bits) + static_cast<u8>(signal));
}

using Counters = Tally<Count, static_cast<size_t>(Count::count)>;

// Of the busiest kind of port, summed over L2's slices.
inline double busiest_l2_ticks(const Counters& counters) {
  return static_cast<double>(std::max({counters[Count::l2_input_ticks], counters[Count::l2_tag_ticks],
                                       counters[Count::l2_data_ticks], counters[Count::l2_fabric_ticks]}));
}

}  // namespace warpsim
