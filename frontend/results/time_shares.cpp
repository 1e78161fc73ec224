#include "frontend/results/time_shares.h"

#include <algorithm>

#include "frontend/results/time_splitter.h"

namespace warpsim {
namespace {

using Kind = TimeSplitter::Kind;

class Shares {
 public:
  explicit Shares(u32 devices) : devices_(devices > 1 ? devices : 0) {}

  // Reads up to the journal's next settled time, and gives that; infinity at its end.
  double read_on(JournalCursor& cursor, double offset_ns) {
    while (cursor.next()) {
      if (cursor.kind() == JournalRecord::settled) return offset_ns + cursor.record<double>();
      if (cursor.kind() == JournalRecord::launch) add(cursor.record<JournalLaunch>(), offset_ns);
      if (cursor.kind() == JournalRecord::transfer) add(cursor.record<TransferActivity>(), offset_ns);
      if (cursor.kind() != JournalRecord::call) continue;
      const auto call = cursor.record<JournalCall>();
      machine_.add(static_cast<Kind>(call.kind), offset_ns + call.start_ns, offset_ns + call.end_ns);
    }
    return kEndless;
  }

  void settle(double ns) {
    machine_.settle(ns);
    for (Device& device : devices_) {
      device.behind_compute.settle(ns);
      device.alone.settle(ns);
    }
  }

  void add_to(Report& report) const {
    for (const auto& [name, share] : kTimeShares) report.time_split.*share += machine_.split().*share;
    report.devices.resize(devices_.size());
    for (size_t i = 0; i < devices_.size(); ++i) {
      DeviceTotal& total = report.devices[i];
      total.launches += devices_[i].launches;
      total.compute_ns += devices_[i].behind_compute.split().kernels_ns;
      total.exposed_ns += devices_[i].behind_compute.split().transfers_ns;
      total.communication_ns += devices_[i].alone.split().transfers_ns;
    }
  }

  static constexpr double kEndless = std::numeric_limits<double>::infinity();

 private:
  // In both, communication counts as a transfer. Only the first has the kernels, which hide it.
  struct Device {
    u64 launches = 0;
    TimeSplitter behind_compute, alone;
  };

  void add_communication(u32 device, double start_ns, double end_ns) {
    devices_[device].behind_compute.add(Kind::transfer, start_ns, end_ns);
    devices_[device].alone.add(Kind::transfer, start_ns, end_ns);
  }

  void add(const JournalLaunch& launch, double offset_ns) {
    const double start_ns = offset_ns + launch.entry.start_ns, end_ns = offset_ns + launch.entry.end_ns;
    machine_.add(Kind::kernel, start_ns, end_ns);
    if (devices_.empty()) return;
    ++devices_[launch.entry.device].launches;
    if (launch.is_collective != 0) return add_communication(launch.entry.device, start_ns, end_ns);
    devices_[launch.entry.device].behind_compute.add(Kind::kernel, start_ns, end_ns);
  }

  void add(const TransferActivity& transfer, double offset_ns) {
    const double start_ns = offset_ns + transfer.start_ns, end_ns = offset_ns + transfer.end_ns;
    machine_.add(Kind::transfer, start_ns, end_ns);
    if (transfer.device == transfer.to_device) return;
    for (const u32 device : {transfer.device, transfer.to_device}) add_communication(device, start_ns, end_ns);
  }

  TimeSplitter machine_;
  std::vector<Device> devices_;
};

}  // namespace

// The journal that is furthest behind is read on, so that few spans are kept at a time.
void add_time_shares(Report& report, const std::vector<PlacedJournal>& journals) {
  const double start_ns = journals.front().offset_ns;
  Shares shares(report.config.devices);
  std::vector<JournalCursor> cursors;
  cursors.reserve(journals.size());
  for (const PlacedJournal& placed : journals) cursors.emplace_back(*placed.journal);
  std::vector<double> settled_ns(journals.size());
  while (true) {
    const size_t behind = std::ranges::min_element(settled_ns) - settled_ns.begin();
    shares.settle(std::min(settled_ns[behind], report.total_ns - start_ns));
    if (settled_ns[behind] == Shares::kEndless) break;
    settled_ns[behind] = shares.read_on(cursors[behind], journals[behind].offset_ns - start_ns);
  }
  shares.add_to(report);
}

}  // namespace warpsim
