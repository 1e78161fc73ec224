// The sanitizer's checks of a program's calls: errors that it never looks at, and memory that it never frees.
#pragma once

#include <driver_types.h>

#include <map>
#include <unordered_map>

#include "sim/exec/bug.h"
#include "support/call_stack.h"

namespace warpsim::cuda {

class CallChecks {
 public:
  void note_error(cudaError_t code, const std::string& cause);
  // The program has asked for its last error, or for this one's name.
  void note_errors_seen() { unseen_.clear(); }
  void note_error_seen(cudaError_t code);

  void note_allocation(u64 address, u64 bytes) { live_[address] = {bytes, CallStack::here()}; }
  void note_free(u64 address) { live_.erase(address); }

  std::vector<Bug> bugs_at_exit() const;

 private:
  struct Live {
    u64 bytes = 0;
    CallStack made_by;
  };

  std::map<std::pair<CallStack, cudaError_t>, std::string> unseen_;  // with its cause
  std::unordered_map<u64, Live> live_;
};

}  // namespace warpsim::cuda
