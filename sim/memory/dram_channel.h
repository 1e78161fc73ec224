// One DRAM channel's banks, each with at most one row open, and the data bus that they share. It says how soon a
// request could be served, which is what a DramScheduler goes by; the DramController keeps the queues.
#pragma once

#include <algorithm>
#include <vector>

#include "sim/cache/request.h"
#include "sim/time.h"

namespace warpsim {

struct Config;

struct DramRequest {
  Cycle arrival = 0;
  LineNumber line = 0;
  u32 miss = 0;  // of an awaited read: the slice's miss that it fills
  Requester from;
  u32 row = 0;
  u16 slice = 0;  // of L2, that sent it
  u8 bank = 0;
  u8 sectors : 3 = 0;  // how many
  bool is_write : 1 = false;
  bool is_awaited : 1 = false;  // not so a read that only completes a line before it is written back
  u8 account = 0;               // the launch's place in the Ledger
  u8 partition = 0;             // of L2
};

class DramChannel {
 public:
  DramChannel(const Config& config, u32 index);

  bool is_row_hit(const DramRequest& request) const {
    const Bank& bank = banks_[request.bank];
    return bank.row == request.row && FineCycles::at(request.arrival) <= bank.used_until + row_idle_;
  }
  FineCycles bus_free_at() const { return bus_free_at_; }
  // When its bank could start to send or take its data, were it served next.
  FineCycles data_ready_at(const DramRequest& request) const {
    const Bank& bank = banks_[request.bank];
    return is_row_hit(request) ? std::max(FineCycles::at(request.arrival), bank.used_until)
                               : activation_at(request) + activate_;
  }

  bool is_writing() const { return is_writing_; }
  FineCycles sector_time() const { return sector_time_; }  // on the bus
  FineCycles row_miss_time() const { return precharge_ + activate_; }

  // Takes the bus and the request's bank. Returns when its data has moved.
  Cycle serve(const DramRequest& request);
  // How much longer the bank is being refreshed at `time`, which must not go back from one call to the next.
  Cycle refresh_wait(u32 bank, Cycle time);
  void read_ahead() const;

 private:
  static constexpr u32 kClosed = ~0U;
  static constexpr FineCycles kLongAgo = FineCycles::at(-kNever / 2);
  struct Bank {
    u32 row = kClosed;
    FineCycles opened_at = kLongAgo;
    FineCycles used_until = kLongAgo;
    Cycle refreshed_at = 0;
  };

  // When its row could be opened. The open one closes when the request arrives, or sooner if it has been idle.
  FineCycles activation_at(const DramRequest& request) const {
    const Bank& bank = banks_[request.bank];
    const FineCycles arrival = FineCycles::at(request.arrival);
    const FineCycles closing = std::clamp(arrival, bank.used_until, bank.used_until + row_idle_);
    return std::max({arrival, closing + precharge_, bank.opened_at + row_cycle_, next_activation_});
  }

  // See the config's `dram` keys.
  FineCycles sector_time_, activate_, precharge_, row_cycle_, activate_gap_, sector_gap_, row_switch_, row_idle_,
      turnaround_;
  Cycle refresh_interval_, refresh_time_;
  u32 least_sectors_;

  std::vector<Bank> banks_;
  FineCycles bus_free_at_;
  FineCycles next_activation_;
  bool is_writing_ = false;
};

}  // namespace warpsim
