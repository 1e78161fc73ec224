#include "frontend/stand_ins/collective.h"

#include <algorithm>
#include <cmath>

#include "sim/lines.h"

namespace warpsim {
namespace {

using Arguments = CollectiveArguments;

struct Protocol {
  const char* kernel;
  u32 threads;
  u32 least_thread_bytes;  // with less to do, threads and channels are dropped
  u32 round_bytes;         // the most that a channel moves in a step
  double data_share;       // of the bytes that cross the link
  double LinksConfig::* trips_per_step;
  u32 most_channels;
  double channel_bytes_per_ns;  // for choosing: about the most that one moves here, however fast the links are
};

constexpr Protocol kLowLatency{"nccl_ll", 512, 8, 32U << 10U, 0.5, &LinksConfig::ll_step_trips, 16, 12};
constexpr Protocol kSimple{"nccl_simple", 512, 64, 1U << 20U, 1, &LinksConfig::simple_step_trips, 32, 24};

constexpr u32 kFewestThreads = 128;
constexpr u32 kChainRoundBytes = 64U << 10U;
// Larger steps keep the links full, so their time grows evenly.
constexpr u32 kEvenStepBytes = 32U << 10U;

bool is_ring(const Collective& c) { return c.pattern < CollectivePattern::broadcast; }

u32 hops_of(const Collective& c) {
  if (c.pattern == CollectivePattern::exchange) return 1;
  return (c.ranks - 1) * (c.pattern == CollectivePattern::all_reduce ? 2 : 1);
}

const Protocol& choose_protocol(const Config& config, const Collective& c) {
  const double sent = static_cast<double>(c.bytes) * (is_ring(c) ? 1.0 * hops_of(c) / c.ranks : 1);
  const auto guess_ns = [&](const Protocol& protocol) {
    const double bytes_per_ns = std::min(protocol.data_share * config.links.bytes_per_ns(config.pcie),
                                         protocol.most_channels * protocol.channel_bytes_per_ns);
    return (hops_of(c) + 2) * (config.links.*protocol.trips_per_step) * config.links.latency_ns + sent / bytes_per_ns;
  };
  return guess_ns(kLowLatency) <= guess_ns(kSimple) ? kLowLatency : kSimple;
}

// As many as fill the links.
u32 most_channels(const Config& config, const Protocol& protocol) {
  constexpr double kChannelBytesPerNs = 16;
  constexpr u32 kFewest = 2;
  const auto wanted = static_cast<u32>(std::ceil(config.links.bytes_per_ns(config.pcie) / kChannelBytesPerNs));
  return std::min(std::clamp(wanted, kFewest, protocol.most_channels), std::max(config.layout.sm_count() / 2, 1U));
}

}  // namespace

KernelPlan plan_collective(const Config& config, const Collective& c) {
  const Protocol& protocol = choose_protocol(config, c);
  const u32 blocks_per_channel = c.pattern == CollectivePattern::exchange ? 2 : 1;
  const u64 step_bytes = is_ring(c) ? ceil_div(c.bytes, c.ranks) : c.bytes;
  const u64 wanted = std::max<u64>(step_bytes / (protocol.threads * protocol.least_thread_bytes),
                                   c.pattern == CollectivePattern::exchange ? c.ranks : 1);
  const u32 allowed = std::max(std::min(most_channels(config, protocol), c.most_blocks / blocks_per_channel), 1U);
  const auto channels = static_cast<u32>(std::min<u64>(wanted, allowed));
  u32 threads = protocol.threads;
  while (threads > kFewestThreads && step_bytes < u64{threads} * protocol.least_thread_bytes) threads /= 2;

  const auto units_in = [](u64 bytes) {
    return static_cast<u32>(std::clamp<u64>(ceil_div(bytes, Arguments::kUnitBytes), 1, ~0U / 2));
  };
  const u32 units = units_in(ceil_div(step_bytes, channels));
  const bool is_chain = !is_ring(c) && c.pattern != CollectivePattern::exchange;
  const u32 round_units = std::min(units, units_in(std::min(protocol.round_bytes, is_chain ? kChainRoundBytes : ~0U)));
  const auto slot_units = static_cast<u32>(
      round_up(static_cast<u64>(round_units / protocol.data_share), kLineBytes / Arguments::kUnitBytes));
  // Every GPU of a ring does the same, so two can stand for all.
  const u32 members = is_chain ? c.ranks : 2;
  const Arguments arguments{0,
                            members,
                            StandIn::address_of(0),
                            StandIn::address_of(1) - StandIn::address_of(0),
                            c.pattern,
                            c.ranks,
                            units,
                            round_units,
                            slot_units,
                            units_in(c.input.bytes),
                            units_in(c.output.bytes)};

  const u64 mailbox_bytes =
      u64{channels} * (Arguments::kHeaderUnits + Arguments::kSlots * slot_units) * Arguments::kUnitBytes;
  const u32 even_units = units_in(is_chain ? kChainRoundBytes : kEvenStepBytes);
  const auto* bytes = reinterpret_cast<const u8*>(&arguments);
  return {.module = "collective",
          .kernel = protocol.kernel,
          .grid = {channels * blocks_per_channel},
          .block = {threads},
          .parameters = {bytes, bytes + offsetof(Arguments, output_units) + sizeof(u32)},
          .operands = {c.input, c.output, {kWorkspaceAddress, mailbox_bytes, true, true}},
          .loops = {{.parameter_offset = offsetof(Arguments, units), .stride = even_units, .least = even_units}},
          .team = {members, Arguments::kMailbox}};
}

}  // namespace warpsim
