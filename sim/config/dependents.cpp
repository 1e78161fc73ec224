#include "sim/config/dependents.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/text.h"

namespace warpsim {
namespace {

constexpr u32 kMostTpcsInGpc = 64;

void scale(const Parameter& parameter, double factor) {
  const auto scaled = [&](double value) { return std::clamp(value * factor, parameter.least, parameter.most); };
  if (u32* const* whole = std::get_if<u32*>(&parameter.field)) {
    **whole = static_cast<u32>(std::lround(scaled(**whole)));
  } else {
    double* real = std::get<double*>(parameter.field);
    *real = with_digits(scaled(*real), 4);
  }
}

}  // namespace

void follow_changes(Config& config, const Config& before, const IsStated& is_stated) {
  const double slower_l2 = config.sm.clock_mhz / before.sm.clock_mhz * before.l2.clock_mhz / config.l2.clock_mhz;
  const double more_ways = static_cast<double>(config.l2.ways) / before.l2.ways;
  const std::map<std::string, double> factors{{"crossbar.latency", slower_l2},
                                              {"crossbar.merge_window", slower_l2},
                                              {"crossbar.gpc_read_bytes_per_cycle", 1 / slower_l2},
                                              {"crossbar.gpc_write_bytes_per_cycle", 1 / slower_l2},
                                              {"l2.latency", slower_l2},
                                              {"l2.far_latency", slower_l2},
                                              {"ops.fence.latency", slower_l2},
                                              {"l2.max_dirty_ways", more_ways},
                                              {"l2.max_partial_ways", more_ways}};
  Schema schema;
  describe(schema, config);
  for (const Parameter& parameter : schema.parameters()) {
    const auto factor = factors.find(parameter.key);
    // A file that is only there to be extended may have left a clock out.
    if (factor == factors.end() || factor->second == 1 || !std::isnormal(factor->second) || is_stated(parameter.key))
      continue;
    scale(parameter, factor->second);
  }

  // Either of these would be raised in vain without the other.
  SmConfig& sm = config.sm;
  if (is_stated("sm.max_warps") && !is_stated("sm.max_threads"))
    sm.max_threads = std::max(sm.max_threads, sm.max_warps * kWarpSize);
  if (is_stated("sm.max_threads") && !is_stated("sm.max_warps"))
    sm.max_warps = std::max(sm.max_warps, static_cast<u32>(ceil_div(sm.max_threads, kWarpSize)));

  const bool states_tpcs = is_stated("layout.tpcs_per_gpc") || is_stated("layout.disabled_tpcs");
  if (states_tpcs && !is_stated("layout.sms")) config.layout.sms = 0;
  if (!states_tpcs) fit_to_sm_count(config.layout);
}

void fit_to_sm_count(LayoutConfig& layout) {
  if (layout.sms == 0 || layout.sms == layout.sm_count()) return;
  if (layout.sms_per_tpc == 0 || layout.sms % layout.sms_per_tpc != 0) layout.sms_per_tpc = 1;
  const u32 tpcs = layout.sms / layout.sms_per_tpc;
  layout.gpcs = std::clamp(layout.gpcs, static_cast<u32>(ceil_div(tpcs, kMostTpcsInGpc)), tpcs);
  layout.tpcs_per_gpc = static_cast<u32>(ceil_div(tpcs, layout.gpcs));
  layout.disabled_tpcs.assign(layout.tpcs_per_gpc * layout.gpcs - tpcs, 1);
}

}  // namespace warpsim
