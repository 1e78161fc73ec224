// The context's part in --sanitize.
#include <sys/mman.h>

#include "frontend/cuda/context.h"
#include "sim/sanitizer/sanitizer.h"

namespace warpsim::cuda {
namespace {

[[gnu::destructor]] void check_at_exit() { Context::check_exit(); }

}  // namespace

void Context::begin_watched_call() {
  if (call_checks_ != nullptr) host_watch_.begin_call();
}

void Context::end_watched_call() {
  if (call_checks_ == nullptr) return;
  std::function<bool(const Region&)> is_registered;
  if (state_ != nullptr && host_can_see(Launch{})) {
    is_registered = [this](const Region& region) {
      const Allocation* allocation = state_->allocations.find(region.address);
      return allocation != nullptr && allocation->kind == Allocation::Kind::registered;
    };
  }
  attempt([&] { host_watch_.end_call(*driver_, is_registered); });
}

bool Context::on_host_fault(const HostFault& fault) {
  // A callback cannot take the context, so its touches are let through unseen.
  if (caller().in_callback) {
    const u64 page = fault.address / Sanitizer::kHostPageBytes * Sanitizer::kHostPageBytes;
    return mprotect(pointer_to(page), Sanitizer::kHostPageBytes, PROT_READ | PROT_WRITE) == 0;
  }
  if (caller().in_call) return false;
  bool goes_on = false;
  with_context([&](Context& c) {
    if (const std::optional<Bug> bug = c.host_watch_.new_bug_of(*c.driver_, fault)) {
      c.session_->journal().on_bug(*bug);
      c.on_bug(*bug);
    }
    goes_on = c.host_watch_.excuse(*c.driver_, fault);
  });
  return goes_on;
}

void Context::note_error_seen(std::optional<cudaError_t> code) {
  CallChecks* checks = instance().call_checks_;
  if (checks != nullptr)
    with_context([&](Context&) { code ? checks->note_error_seen(*code) : checks->note_errors_seen(); });
}

void Context::check_exit() {
  const CallChecks* checks = instance().call_checks_;
  if (checks == nullptr) return;
  with_context([&](Context& c) {
    // After a fault, every call fails and nothing can be freed.
    for (const Bug& bug : c.driver_->fault() ? std::vector<Bug>() : checks->bugs_at_exit()) {
      c.session_->journal().on_bug(bug);
      c.on_bug(bug);
    }
  });
}

}  // namespace warpsim::cuda
