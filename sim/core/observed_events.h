// What an SM has to tell observers. It is kept through the epoch, so that SMs can run on any host thread.
#pragma once

#include <functional>
#include <variant>
#include <vector>

#include "sim/observer.h"

namespace warpsim {

class ObservedEvents {
 public:
  // What the event's spans refer to is copied.
  void add(const IssueEvent& event);
  void add(const AccessEvent& event) { events_.emplace_back(event); }
  // Empties it. `address_of` turns a physical address into the kernel's.
  void tell(std::span<Observer* const> observers, const std::function<u64(u64)>& address_of);

 private:
  struct Issue {
    IssueEvent event;
    size_t written;  // how many
    size_t addresses;
  };

  std::vector<std::variant<Issue, AccessEvent>> events_;
  std::vector<WrittenValue> written_;
  std::vector<u64> addresses_;
};

}  // namespace warpsim
