// The host's side of a config. host_config.cpp gives each value's unit and meaning; the defaults are an H100's.
#pragma once

#include "sim/config/schema.h"

namespace warpsim {

struct PcieConfig {
  u32 generation = 5;
  u32 lanes = 16;
  double latency_ns = 530;
  double to_device_efficiency = 0.845;
  double to_host_efficiency = 0.876;
  double duplex_efficiency = 0.63;

  // One way, after line coding.
  double peak_bytes_per_ns() const;
};

struct HostConfig {
  u32 ring_entries = 1024;
  double doorbell_ns = 700;
  double semaphore_ns = 1300;
  double overlap_ns = 630;
  double graph_overlap_ns = 0;
  double callback_ns = 10000;

  double child_interval_ns = 210;
  double child_call_ns = 5250;
  double child_submit_ns = 1200;
  double child_gap_ns = 1000;
  double child_end_ns = 3700;
  double parent_end_ns = 3400;
  double condition_ns = 3150;
  double body_ns = 2000;

  u32 copy_engines = 3;
  double copy_start_ns = 2200;
  double device_copy_efficiency = 0.92;
  Bytes mmio_write_limit{256};
  Bytes inline_fill_limit{8U << 10U};
  Bytes staging_chunk{512U << 10U};
  Bytes cpu_cache_size{6U << 20U};
  double staging_cached_gb_per_s = 12;
  double staging_in_gb_per_s = 6.3;
  double staging_out_gb_per_s = 12.9;

  Bytes migration_granule{64U << 10U};
  u32 fault_batch = 4;
  double fault_ns = 35000;

  double context_ns = 238e6;
  double module_load_ns = 180000;
  double kernel_load_ns = 28000;
  double launch_call_ns = 4050;
  double copy_call_ns = 1500;
  double event_call_ns = 1150;
  double synchronize_call_ns = 430;
  double graph_node_ns = 100;
  double suballocate_ns = 2000;
  double map_ns = 35000;
  double map_ns_per_mib = 55;
  double unmap_ns_per_mib = 385;
  double pin_ns = 800000;
  double pin_ns_per_mib = 450000;
  double unpin_share = 0.25;
};

void describe(Schema& schema, PcieConfig& pcie);
void describe(Schema& schema, HostConfig& host);

}  // namespace warpsim
