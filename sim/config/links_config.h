// How the GPUs of one machine are joined.
#pragma once

#include "sim/config/host_config.h"

namespace warpsim {

constexpr u32 kMostDevices = 16;

struct LinksConfig {
  u32 nvlinks = 0;
  double nvlink_gb_per_s = 0;
  double efficiency = 0;
  u32 header_bytes = 0;
  double latency_ns = 0;
  bool peer_access = true;
  double copy_start_ns = 0;
  double staged_start_ns = 0;
  double staged_efficiency = 0;
  double ll_step_trips = 0;
  double simple_step_trips = 0;

  // Of the data in whole lines, out of one GPU or into one.
  double bytes_per_ns(const PcieConfig& pcie) const {
    return efficiency * (nvlinks != 0 ? nvlinks * nvlink_gb_per_s : pcie.peak_bytes_per_ns());
  }
};

void describe(Schema& schema, LinksConfig& links);

}  // namespace warpsim
