#include "sim/memory/dram_channel.h"

#include "sim/config/config.h"
#include "sim/read_ahead.h"

namespace warpsim {

DramChannel::DramChannel(const Config& config, u32 index) : banks_(config.dram.banks) {
  const DramConfig& dram = config.dram;
  const Clocks clocks = config.clocks();
  const DramCycles sector_on_bus(8.0 * kSectorBytes / dram.channel_bits / dram.transfers_per_clock);
  sector_time_ = clocks.fine(sector_on_bus / (1 - dram.refresh_share));
  activate_ = clocks.fine(dram.activate_ns);
  precharge_ = clocks.fine(dram.precharge_ns);
  row_cycle_ = clocks.fine(dram.row_cycle_ns);
  activate_gap_ = clocks.fine(dram.activate_gap_ns);
  sector_gap_ = clocks.fine(dram.burst_gap_ns * kSectorBytes / static_cast<double>(dram.fetch_size.count));
  row_switch_ = clocks.fine(dram.row_switch_ns);
  row_idle_ = clocks.fine(dram.row_idle_ns);
  turnaround_ = clocks.fine(dram.turnaround_ns);
  refresh_interval_ = std::max<Cycle>(clocks.whole_cycles(dram.refresh_interval_ns), 1);
  refresh_time_ = clocks.whole_cycles(dram.refresh_ns);
  least_sectors_ = static_cast<u32>(dram.fetch_size.count / kSectorBytes);

  // Banks refresh in turn, and each channel starts its round at a moment of its own.
  const u32 phase = index * 0x9e3779b1U;
  for (u32 bank = 0; bank < dram.banks; ++bank)
    banks_[bank].refreshed_at = -((refresh_interval_ * bank / dram.banks + phase) % refresh_interval_);
}

Cycle DramChannel::serve(const DramRequest& request) {
  if (request.is_write != is_writing_) {
    is_writing_ = request.is_write;
    bus_free_at_ = bus_free_at_ + turnaround_;
  }
  Bank& bank = banks_[request.bank];
  if (!is_row_hit(request)) bus_free_at_ = bus_free_at_ + row_switch_;
  const FineCycles start = std::max(bus_free_at_, data_ready_at(request));
  if (!is_row_hit(request)) {
    bank.opened_at = activation_at(request);
    bank.row = request.row;
    // Counted from the arrival, since a bank that had to wait did not hold up the others' activations.
    next_activation_ = std::max(next_activation_, FineCycles::at(request.arrival)) + activate_gap_;
  }
  const u32 sectors = std::max<u32>(request.sectors, least_sectors_);
  bus_free_at_ = start + sector_time_ * sectors;
  bank.used_until = start + std::max(sector_time_, sector_gap_) * sectors;
  return bank.used_until.cycle();
}

Cycle DramChannel::refresh_wait(u32 bank, Cycle time) {
  Cycle& refreshed_at = banks_[bank].refreshed_at;
  const Cycle since = time - refreshed_at;
  if (since >= refresh_interval_) refreshed_at += since - since % refresh_interval_;
  return std::max<Cycle>(refreshed_at + refresh_time_ - time, 0);
}

void DramChannel::read_ahead() const { read_ahead_all(banks_); }

}  // namespace warpsim
