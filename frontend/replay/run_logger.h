// Writes a process's part of a RunLog.
#pragma once

#include <fstream>
#include <memory>

#include "frontend/replay/run_log.h"
#include "sim/exec/address_space.h"
#include "sim/host/launch_sink.h"

namespace warpsim {

class RunLogger final : public LaunchSink {
 public:
  // Null unless the program runs under `optimize`.
  static std::unique_ptr<RunLogger> from_environment();
  explicit RunLogger(const std::string& folder);

  // Sees every launch, in the order of their ids.
  void choose_mode(Launch& launch);
  void watch(const AddressSpace& memory) { memory_ = &memory; }

  void on_launch_end(const LaunchActivity& activity) override;
  void on_copy(const Copy& copy) override;

 private:
  const std::string& name_of_buffer(const Region& region);
  void save_what_the_host_sees(const Launch& launch);
  void append_readout(const std::string& buffer, u64 offset, u64 bytes);
  void flush();

  const RunOrders orders_;
  u32 process_ = 0;
  std::string folder_;
  std::ofstream log_;
  std::ofstream data_;
  const AddressSpace* memory_ = nullptr;  // once a kernel has started
  LaunchNoter noter_;
  u32 launches_ = 0;
  std::map<u64, std::string> buffer_names_;  // by address
  std::set<std::string> saved_buffers_;
  std::set<u64> saved_modules_;
};

}  // namespace warpsim
