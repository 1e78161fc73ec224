#include "sim/core/observed_events.h"

namespace warpsim {

void ObservedEvents::add(const IssueEvent& event) {
  events_.emplace_back(Issue{event, event.written.size(), event.addresses.size()});
  written_.insert(written_.end(), event.written.begin(), event.written.end());
  addresses_.insert(addresses_.end(), event.addresses.begin(), event.addresses.end());
}

void ObservedEvents::tell(std::span<Observer* const> observers, const std::function<u64(u64)>& address_of) {
  std::span<const WrittenValue> written = written_;
  std::span<const u64> addresses = addresses_;
  for (auto& entry : events_) {
    if (auto* access = std::get_if<AccessEvent>(&entry)) {
      if (access->sectors != 0) access->address = address_of(access->physical_address);
      for (Observer* observer : observers) {
        if (observer->watches_accesses()) observer->on_access(*access);
      }
      continue;
    }
    Issue& issue = std::get<Issue>(entry);
    issue.event.written = std::exchange(written, written.subspan(issue.written)).first(issue.written);
    issue.event.addresses = std::exchange(addresses, addresses.subspan(issue.addresses)).first(issue.addresses);
    for (Observer* observer : observers) {
      if (observer->watches_warps() && observer->watches(issue.event.warp)) observer->on_issue(issue.event);
    }
  }
  events_.clear();
  written_.clear();
  addresses_.clear();
}

}  // namespace warpsim
