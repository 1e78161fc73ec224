#include "sim/config/host_config.h"

#include <array>

namespace warpsim {

namespace {

constexpr double kLongestNs = 1e12;  // nanoseconds

void describe_front_end(Schema& s, HostConfig& c) {
  s.param("ring_entries", &c.ring_entries, "entries", "Slots in a stream's command ring; one always stays empty")
      .range(2, 1 << 20);
  s.param("doorbell_ns", &c.doorbell_ns, "ns", "From a doorbell's arrival to the fetch of its packet")
      .range(0, kLongestNs);
  s.param("semaphore_ns", &c.semaphore_ns, "ns", "A write by the front end itself: a timestamp, or a few bytes")
      .range(0, kLongestNs);
  s.param("overlap_ns", &c.overlap_ns, "ns", "Set-up of a queued kernel or copy that hides behind the command before")
      .range(0, kLongestNs);
  s.param("graph_overlap_ns", &c.graph_overlap_ns, "ns", "How much more of it hides for a kernel in a graph")
      .range(0, kLongestNs)
      .if_absent("0");
  s.param("callback_ns", &c.callback_ns, "ns", "How long a host function holds up its stream").range(0, kLongestNs);
}

// Configs that were saved without these could run no such work, so they take an H100's.
void describe_device_work(Schema& s, HostConfig& c) {
  const auto cost = [&s](std::string_view name, double& field, std::string_view if_absent, std::string_view meaning) {
    s.param(name, &field, "ns", meaning).range(0, kLongestNs).if_absent(if_absent);
  };
  cost("child_interval_ns", c.child_interval_ns, "210", "The least time between launches by the device's threads");
  cost("child_call_ns", c.child_call_ns, "5250", "A thread's preparing of a launch, which can then begin");
  cost("child_submit_ns", c.child_submit_ns, "1200", "The rest of that call, unless it is a tail launch");
  cost("child_gap_ns", c.child_gap_ns, "1000", "From a child's end to the beginning of one that follows it");
  cost("child_end_ns", c.child_end_ns, "3700", "From the end of a grid's last child to its own completion");
  cost("parent_end_ns", c.parent_end_ns, "3400", "Added to that if the host launched the grid");
  cost("condition_ns", c.condition_ns, "3150", "A conditional node that runs no body");
  cost("body_ns", c.body_ns, "2000", "Added each time that it runs one");
}

void describe_copies(Schema& s, HostConfig& c) {
  s.param("copy_engines", &c.copy_engines, "engines", "With two or more, both directions of the link work at once")
      .range(1, 64);
  s.param("copy_start_ns", &c.copy_start_ns, "ns", "Fixed cost of a copy on the device").range(0, kLongestNs);
  s.param("device_copy_efficiency", &c.device_copy_efficiency, "share",
          "Of DRAM's peak, reached by memsets and copies within the device")
      .range(0.01, 1);
  s.param("mmio_write_limit", &c.mmio_write_limit, "bytes", "Largest copy to the device that goes by MMIO, not DMA")
      .range(0, 1 << 20);
  s.param("inline_fill_limit", &c.inline_fill_limit, "bytes", "Largest memset that the front end does itself");
  s.param("staging_chunk", &c.staging_chunk, "bytes", "A pinned buffer through which pageable memory is copied")
      .range(1, 1 << 26);
  s.param("cpu_cache_size", &c.cpu_cache_size, "bytes", "How much of a pageable source the CPU finds in its caches");
  s.param("staging_cached_gb_per_s", &c.staging_cached_gb_per_s, "GB/s", "CPU copy from its caches to a staging buffer")
      .range(0.01, 1e6);
  s.param("staging_in_gb_per_s", &c.staging_in_gb_per_s, "GB/s", "CPU copy from pageable memory to a staging buffer")
      .range(0.01, 1e6);
  s.param("staging_out_gb_per_s", &c.staging_out_gb_per_s, "GB/s", "CPU copy from a staging buffer to pageable memory")
      .range(0.01, 1e6);
  s.param("migration_granule", &c.migration_granule, "bytes", "Managed memory that one page fault moves")
      .range(1 << 12, 1 << 30);
  s.param("fault_batch", &c.fault_batch, "faults", "Page faults that the driver serves together").range(1, 1 << 20);
  s.param("fault_ns", &c.fault_ns, "ns", "Serving a batch of page faults, without the transfer").range(0, kLongestNs);
}

void describe_calls(Schema& s, HostConfig& c) {
  const auto cost = [&s](std::string_view name, double& field, std::string_view meaning) {
    s.param(name, &field, "ns", meaning).range(0, kLongestNs);
  };
  cost("context_ns", c.context_ns, "Creating a program's context");
  cost("module_load_ns", c.module_load_ns, "Loading a module, at its first use");
  cost("kernel_load_ns", c.kernel_load_ns, "Loading a kernel, at its first use");
  cost("launch_call_ns", c.launch_call_ns, "The call that launches a kernel or a graph");
  cost("copy_call_ns", c.copy_call_ns, "The call that queues a copy");
  cost("event_call_ns", c.event_call_ns, "The call that records an event, or makes a stream wait");
  cost("synchronize_call_ns", c.synchronize_call_ns, "A query, or a wait for work that is already done");
  cost("graph_node_ns", c.graph_node_ns, "Added to a graph's launch for each node");
  cost("suballocate_ns", c.suballocate_ns, "Allocating or freeing within a page or a pool that is already mapped");
  cost("map_ns", c.map_ns, "Allocating or freeing device pages");
  cost("map_ns_per_mib", c.map_ns_per_mib, "Added to an allocation for each MiB");
  cost("unmap_ns_per_mib", c.unmap_ns_per_mib, "Added to a free for each MiB");
  cost("pin_ns", c.pin_ns, "Pinning host pages");
  cost("pin_ns_per_mib", c.pin_ns_per_mib, "Added to pinning for each MiB");
  s.param("unpin_share", &c.unpin_share, "share", "Cost of unpinning, against that of pinning").range(0, 100);
}

}  // namespace

double PcieConfig::peak_bytes_per_ns() const {
  // Gigatransfers a second, times the share that the line code leaves.
  constexpr auto kGigabitsPerLane =
      std::to_array({2.5 * 0.8, 5 * 0.8, 8 * 128.0 / 130, 16 * 128.0 / 130, 32 * 128.0 / 130, 64 * 242.0 / 256});
  return kGigabitsPerLane.at(generation - 1) * lanes / 8;
}

void describe(Schema& schema, PcieConfig& pcie) {
  schema.section("pcie");
  schema.param("generation", &pcie.generation, "", "PCI Express generation").range(1, 6);
  schema.param("lanes", &pcie.lanes, "lanes", "Width of the link").range(1, 1024);
  schema.param("latency_ns", &pcie.latency_ns, "ns", "One way; a read takes two").range(0, kLongestNs);
  schema.param("to_device_efficiency", &pcie.to_device_efficiency, "share", "Of the peak, reached by DMA reads")
      .range(0.01, 1);
  schema.param("to_host_efficiency", &pcie.to_host_efficiency, "share", "Of the peak, reached by DMA writes")
      .range(0.01, 1);
  schema.param("duplex_efficiency", &pcie.duplex_efficiency, "share", "Of both directions' peak, when both are busy")
      .range(0.01, 1);
}

void describe(Schema& schema, HostConfig& host) {
  schema.section("host");
  describe_front_end(schema, host);
  describe_device_work(schema, host);
  describe_copies(schema, host);
  describe_calls(schema, host);
}

}  // namespace warpsim
