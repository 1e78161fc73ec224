#include "sim/config/links_config.h"

namespace warpsim {

// A config from before these keys has its GPUs joined by PCIe.
void describe(Schema& schema, LinksConfig& links) {
  constexpr double kLongestWaitNs = 1e6;
  schema.section("links");
  schema.param("nvlinks", &links.nvlinks, "links", "From each GPU to the switch; with 0, GPUs are joined by PCIe")
      .range(0, 256)
      .if_absent("0");
  schema.param("nvlink_gb_per_s", &links.nvlink_gb_per_s, "GB/s", "Of one link, each way")
      .range(1, 10'000)
      .if_absent("25");
  schema.param("efficiency", &links.efficiency, "share", "Of the peak, reached by the data of whole lines")
      .range(0.01, 1)
      .if_absent("0.84");
  schema.param("header_bytes", &links.header_bytes, "bytes", "Of each packet, so what small accesses lose")
      .range(0, 1024)
      .if_absent("16");
  schema.param("latency_ns", &links.latency_ns, "ns", "From one GPU's crossbar to another's; a read takes two")
      .range(0, kLongestWaitNs / 10)
      .if_absent("700");
  schema.param("peer_access", &links.peer_access, "", "Whether one GPU can reach another's memory").if_absent("true");
  schema.param("copy_start_ns", &links.copy_start_ns, "ns", "Before a copy to a peer moves its first byte")
      .range(0, kLongestWaitNs)
      .if_absent("2800");
  schema.param("staged_start_ns", &links.staged_start_ns, "ns", "The same without peer access, through the host")
      .range(0, kLongestWaitNs)
      .if_absent("16000");
  schema.param("staged_efficiency", &links.staged_efficiency, "share", "Of PCIe's peak, reached by such a copy")
      .range(0.01, 1)
      .if_absent("0.59");
  schema
      .param("ll_step_trips", &links.ll_step_trips, "latencies",
             "What NCCL, in choosing a protocol, expects a low-latency step to cost beyond its data")
      .range(0, 1000)
      .if_absent("2");
  schema.param("simple_step_trips", &links.simple_step_trips, "latencies", "The same for its simple protocol")
      .range(0, 1000)
      .if_absent("9");
}

}  // namespace warpsim
