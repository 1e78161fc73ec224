#include "frontend/calibrate/board_sensors.h"

#include <fmt/core.h>

#include "support/diagnostic.h"

namespace warpsim {
namespace {

constexpr int kSmClockDomain = 1;

// nvmlFieldValue_t, for NVML_FI_DEV_POWER_AVERAGE of the memory.
struct MemoryPowerField {
  u32 field = 185;
  u32 scope = 2;
  s64 timestamp = 0;
  s64 latency = 0;
  int type = 0;
  int status = 0;
  u32 milliwatts = 0;
  u32 rest = 0;
};

}  // namespace

std::optional<BoardSensors> BoardSensors::open(const std::string& bus_id) try {
  driver_api::Library nvml("libnvidia-ml.so.1");
  driver_api::Handle card = nullptr;
  unsigned long long millijoules = 0;
  if (nvml.try_call("nvmlInit_v2") != 0 ||
      nvml.try_call("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &card) != 0 ||
      nvml.try_call("nvmlDeviceGetTotalEnergyConsumption", card, &millijoules) != 0)
    return std::nullopt;
  return BoardSensors(std::move(nvml), card);
} catch (const InputError&) {
  return std::nullopt;
}

template <class... Arguments>
void BoardSensors::ask(const char* function, Arguments... arguments) const {
  if (const driver_api::Status status = nvml_.try_call(function, card_, arguments...); status != 0)
    throw InputError(fmt::format("NVML refused {} with error {}", function, status));
}

double BoardSensors::joules() const {
  unsigned long long millijoules = 0;
  ask("nvmlDeviceGetTotalEnergyConsumption", &millijoules);
  return static_cast<double>(millijoules) / 1000;
}

double BoardSensors::sm_mhz() const {
  u32 mhz = 0;
  ask("nvmlDeviceGetClockInfo", kSmClockDomain, &mhz);
  return mhz;
}

double BoardSensors::limit_w() const {
  u32 milliwatts = 0;
  ask("nvmlDeviceGetEnforcedPowerLimit", &milliwatts);
  return milliwatts / 1000.0;
}

std::optional<double> BoardSensors::memory_w() const {
  MemoryPowerField field;
  if (nvml_.try_call("nvmlDeviceGetFieldValues", card_, 1, &field) != 0 || field.status != 0) return std::nullopt;
  return field.milliwatts / 1000.0;
}

}  // namespace warpsim
