#include "frontend/cuda/caller.h"

#include <atomic>

namespace warpsim::cuda {

namespace {

std::atomic<u64> callers = 0;

}  // namespace

u64 count_callers() { return callers; }

// Never destroyed, since a thread's own destructors still make calls.
Caller& caller() {
  thread_local auto* const own = new Caller{.id = callers++};
  return *own;
}

}  // namespace warpsim::cuda
