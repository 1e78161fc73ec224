#pragma once

#include <array>
#include <vector>

#include "sim/stats/counters.h"

namespace warpsim {

// The counters of the launches that are running, each of which has an account. Each host thread writes a page of its
// own, and sums do not depend on which thread counted what.
class Ledger {
 public:
  static constexpr u32 kAccounts = 128;
  static constexpr u8 kPeersAccount = kAccounts;  // for what other GPUs ask of this one's memory; nobody reads it
  using Page = std::array<Counters, kAccounts + 1>;

  explicit Ledger(u32 workers) : pages_(workers) {}

  Page& page(u32 worker) { return pages_[worker]; }

  u64 sum(u32 account, Count count) const {
    u64 total = 0;
    for (const Page& page : pages_) total += page[account][count];
    return total;
  }

  // Returns the account's sums, and empties it.
  Counters close(u32 account) {
    Counters sums;
    for (Page& page : pages_) {
      sums += page[account];
      page[account] = {};
    }
    return sums;
  }

 private:
  std::vector<Page> pages_;
};

}  // namespace warpsim
