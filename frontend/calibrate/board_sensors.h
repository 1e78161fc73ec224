// A real card's energy counter and clock, through NVML, which is loaded at run time. Nothing is ever set.
#pragma once

#include <optional>

#include "frontend/device/cuda_api.h"

namespace warpsim {

class BoardSensors {
 public:
  // Nothing if there is no NVML, or the card at that place on the PCI bus counts no energy.
  static std::optional<BoardSensors> open(const std::string& bus_id);

  double joules() const;  // since the driver was loaded; it moves about ten times a second
  double sm_mhz() const;
  double limit_w() const;
  // The mean over the last second. Only some cards tell it.
  std::optional<double> memory_w() const;

 private:
  BoardSensors(driver_api::Library nvml, driver_api::Handle card) : nvml_(std::move(nvml)), card_(card) {}

  template <class... Arguments>
  void ask(const char* function, Arguments... arguments) const;

  driver_api::Library nvml_;
  driver_api::Handle card_;
};

}  // namespace warpsim
