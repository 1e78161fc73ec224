// The only place where the timing model looks at values: for energy, how many bits toggle in a sample of the warps,
// and for observers, the addresses of a warp that they watch.
#pragma once

#include <array>
#include <vector>

#include "sim/exec/op_probe.h"
#include "sim/stats/counters.h"

namespace warpsim {

class WarpProbe final : public OpProbe {
 public:
  // One warp in a prime number is sampled, so that all the roles of a block's warps are.
  static constexpr bool samples(u64 warp_in_grid) { return warp_in_grid % 61 == 30; }

  WarpProbe(bool is_sampled, bool is_watched) : is_sampled_(is_sampled), is_watched_(is_watched) {}

  void before(const Executor& executor, const Op& op, LaneMask active) override;
  void after(const Executor& executor, const Op& op, LaneMask active) override;

  Counters* counters = nullptr;  // of the host thread that runs the burst
  std::vector<u64> addresses;    // by lane, of the latest op if it was an access and the warp is watched

 private:
  static constexpr u32 kLanesSampled = 4;
  static constexpr u32 kInputPorts = 6, kPorts = 8;  // an fp64 multiply-add's
  // What one input or output of a pipe last carried, in some lanes.
  using Port = std::array<u32, kLanesSampled>;

  void count(Signal signal, u32 bits, u32 toggled) const;
  void sample_ports(const Executor& executor, const Op& op, LaneMask active, bool of_results);
  void sample_moved(const Executor& executor, const Op& op, LaneMask active, u32 first_operand, u32 planes) const;
  void sample_copied(const Executor& executor, const Op& op, LaneMask active) const;
  void sample_factors(const Executor& executor, const Op& op) const;
  void sample_neighbours(const u32* words) const;
  void keep_addresses(const Executor& executor, const Op& op, LaneMask active);

  bool is_sampled_;
  bool is_watched_;
  std::array<std::array<Port, kPorts>, kPipeSignals> ports_{};
};

}  // namespace warpsim
