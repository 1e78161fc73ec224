// The engines that move bytes over PCIe. Each takes its copies in order, and the two directions slow each other.
#pragma once

#include <array>
#include <deque>

#include "sim/config/host_config.h"
#include "sim/host/work.h"

namespace warpsim {

struct Dma {
  u32 stream = 0;
  bool to_device = true;
  double bytes = 0;
  double least_ns = 0;  // where something other than the link sets the pace
  double waited_ns = 0;
};

class CopyEngines {
 public:
  CopyEngines(const PcieConfig& pcie, u32 engines) : pcie_(pcie), shared_engine_(engines < 2) {}

  // With the link to itself.
  double bytes_per_ns(bool to_device) const;

  // `now_ns` must not be after next_end_ns().
  void start(const Dma& dma, double now_ns);
  double next_end_ns() const;
  // Takes the copy that ends at next_end_ns(). Its waited_ns is the time that it spent behind others.
  Dma finish();

 private:
  struct Flow {
    Dma dma;
    double queued_ns = 0;
    double bytes_left = 0;
  };
  std::array<double, 2> rates() const;
  std::array<double, 2> ends_ns() const;
  void flow_until(double now_ns);

  const PcieConfig& pcie_;
  bool shared_engine_;
  std::array<std::deque<Flow>, 2> queues_;
  double now_ns_ = 0;
};

}  // namespace warpsim
