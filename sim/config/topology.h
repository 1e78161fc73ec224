#pragma once

#include <vector>

#include "sim/config/config.h"

namespace warpsim {

struct SmSite {
  u32 gpc;
  u32 tpc;    // in the GPC
  u32 index;  // in the TPC
};

// By %smid. As on the card, a TPC's SMs are neighbours, and consecutive TPCs go round the GPCs.
inline std::vector<SmSite> sm_sites(const LayoutConfig& layout) {
  std::vector<SmSite> sites;
  for (u32 tpc = 0; tpc < layout.tpcs_per_gpc; ++tpc) {
    for (u32 gpc = 0; gpc < layout.gpcs; ++gpc) {
      for (u32 index = 0; tpc < layout.tpcs_in(gpc) && index < layout.sms_per_tpc; ++index)
        sites.push_back({gpc, tpc, index});
    }
  }
  return sites;
}

}  // namespace warpsim
