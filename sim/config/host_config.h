// The host's side of a config. host_config.cpp gives each value's unit and meaning.
#pragma once

#include "sim/config/schema.h"

namespace warpsim {

struct PcieConfig {
  u32 generation = 5;
  u32 lanes = 16;
};

struct HostConfig {
  u32 ring_entries = 1024;
};

void describe(Schema& schema, PcieConfig& pcie);
void describe(Schema& schema, HostConfig& host);

}  // namespace warpsim
