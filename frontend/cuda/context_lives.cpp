// CUDA's contexts: which is current, and how they begin and end.
#include "frontend/cuda/context.h"

namespace warpsim::cuda {

PrimaryContext& Context::primary(u32 device) {
  PrimaryContext& found = primaries_[device];
  if (!found.context)
    found.context = std::make_shared<DriverContext>(DriverContext{.flags = cudaDeviceMapHost, .device = device});
  return found;
}

std::shared_ptr<DriverContext> Context::find_context(const void* handle) const {
  for (const auto& [device, primary] : primaries_) {
    if (primary.context.get() == handle) return primary.context;
  }
  return created_contexts.contains(handle) ? created_contexts.share(handle) : nullptr;
}

void Context::activate_for_runtime(u32 device) {
  primary(device).is_used_by_runtime = true;
  activate(*primary(device).context);
}

DriverContext& Context::current() {
  driver();
  const auto& stack = caller().contexts;
  require(!stack.empty(), cudaErrorDeviceUninitialized);
  require(stack.back()->is_active, cudaErrorContextIsDestroyed);
  return *stack.back();
}

void Context::activate(DriverContext& context) {
  if (std::exchange(context.is_active, true)) return;
  context.id = next_context_++;
  ++active_contexts_;
  // The driver has charged for the first.
  const DeviceSet before = std::exchange(started_devices_, started_devices_ | 1U << context.device);
  if (before != 0 && before != started_devices_)
    driver_->spend(HostEvent::Kind::context, "create context", config().host.context_ns);
}

void Context::destroy(DriverContext& context) {
  if (!context.is_active) return;
  try {
    driver_->synchronize_devices(1U << context.device);
  } catch (const KernelFault& fault) {
    session_->note_fault(fault);
    tidy_up();
  }
  context = {.device = context.device};
  --active_contexts_;
  if (is_primary(context)) primary(context.device).is_used_by_runtime = false;
  for (const void* module : libraries.owned_by(&context)) unload(module);
  if (active_contexts_ == 0 || driver_->fault()) return reset_device();
  state_->destroy_all_of(context);
  if (!is_primary(context)) return;
  for (u32 peer = 0; peer < config().devices; ++peer) {
    driver_->set_peer_access(context.device, peer, false);
    driver_->set_peer_access(peer, context.device, false);
  }
  // The variables of the program's own code start afresh.
  for (const auto& [handle, library] : libraries.all()) {
    if (library->owner == nullptr) library->release_variables_on(context.device);
  }
}

void Context::reset_device() {
  meetings_->drop_waits();
  state_.reset();
  driver_->reset();
  pools_->note_reset();
  runner_.note_reset();
  for (const auto& [handle, library] : libraries.all()) {
    library->forget_module();
    if (library->has_managed_variables()) library->load(*driver_, visible_->front());
  }
}

}  // namespace warpsim::cuda
