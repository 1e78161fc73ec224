#include "frontend/cuda/context.h"

#include <fmt/core.h>
#include <pthread.h>

#include <csignal>
#include <numeric>

#include "frontend/cuda/properties.h"

namespace warpsim::cuda {

namespace {

cudaError_t code_of(DriverError::Kind kind) {
  switch (kind) {
    case DriverError::Kind::invalid_value: break;
    case DriverError::Kind::out_of_memory: return cudaErrorMemoryAllocation;
    case DriverError::Kind::not_found: return cudaErrorSymbolNotFound;
    case DriverError::Kind::launch_shape:
      return caller().api == Api::runtime_12 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
    case DriverError::Kind::launch_resources: return cudaErrorLaunchOutOfResources;
    case DriverError::Kind::launch_cluster: return cudaErrorInvalidClusterSize;
    case DriverError::Kind::launch_cooperative: return cudaErrorCooperativeLaunchTooLarge;
  }
  return cudaErrorInvalidValue;
}

cudaError_t code_of(FaultKind kind) {
  switch (kind) {
    case FaultKind::illegal_address:
    case FaultKind::stack_overflow: return cudaErrorIllegalAddress;
    case FaultKind::misaligned_address: return cudaErrorMisalignedAddress;
    case FaultKind::illegal_instruction: return cudaErrorIllegalInstruction;
    case FaultKind::assertion: return cudaErrorAssert;
    case FaultKind::deadlock:
    case FaultKind::cycle_limit: return cudaErrorLaunchTimeout;
    default: return cudaErrorLaunchFailure;
  }
}

bool is_runtime(Api api) { return api == Api::runtime_12 || api == Api::runtime_13; }

}  // namespace

// Never destroyed, since a program's own destructors still make calls.
Context& Context::instance() {
  static auto* const context = new Context;
  return *context;
}

// It must not catch everything, since a thread that is cancelled unwinds through here.
template <class Action>
cudaError_t Context::attempt(Action action) {
  try {
    action();
    return cudaSuccess;
  } catch (const std::exception&) {
    return code_of_current_exception();
  } catch (const Unsupported&) {
    return code_of_current_exception();
  } catch (const Failure& failure) {
    return failure.code;
  }
}

Session& Context::session() {
  if (!session_) session_.emplace();
  return *session_;
}

void Context::initialise() {
  if (!visible_) {
    pthread_atfork(nullptr, nullptr, [] { instance().is_forked_ = true; });
    const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
    visible_.emplace(config().devices);
    std::iota(visible_->begin(), visible_->end(), 0);
    if (list != nullptr) visible_ = listed_devices(config(), list);
    if (visible_->empty()) {
      session().say_once(fmt::format("note: CUDA_VISIBLE_DEVICES={} hides the simulated {}", list,
                                     config().devices == 1
                                         ? "GPU, which is device 0"
                                         : fmt::format("GPUs, which are 0 to {}", config().devices - 1)));
    }
  }
  require(!visible_->empty(), cudaErrorNoDevice);
}

u32 Context::device_at(int ordinal, cudaError_t otherwise) {
  require(is_within(ordinal, std::ssize(visible_devices()) - 1), otherwise);
  return visible_devices()[ordinal];
}

int Context::ordinal_of(u32 device) {
  const auto found = std::ranges::find(visible_devices(), device);
  return found != visible_->end() ? static_cast<int>(found - visible_->begin()) : cudaInvalidDeviceId;
}

void Context::start() {
  LaunchSinks sinks = session().begin();
  sinks.push_back(this);
  const auto wait = [this](const Fence& fence) { runner_.wait(fence); };
  const auto call_site = [] { return [stack = CallStack::here()] { return stack.describe(); }; };
  meetings_.emplace(session_->folder(), session_->rank_timeout());
  driver_.emplace(config(), session().options(), DriverOptions{true, sinks, wait, call_site, &*meetings_});
  meetings_->start(*driver_, {.should_yield = [this] { return runner_.lock().is_wanted(); },
                              .is_in_call = [] { return caller().in_call; },
                              .has_one_thread = [] { return count_callers() == 1; },
                              .say = [this](const std::string& message) { session_->say_once(message); }});
  session_->journal().note_start(meetings_->start_ns());
  if (session().options().sanitize) {
    call_checks_ = new CallChecks;
    host_watch_.begin_call();
    HostWatch::catch_faults(on_host_fault);
  }
  pools_.emplace(*driver_);
  virtual_memory_.emplace(*driver_);
  runner_.start(*driver_, *meetings_, [this](const std::function<void()>& step) {
    begin_watched_call();
    attempt(step);
    attempt([this] { tidy_up(); });
    end_watched_call();
  });
  std::atexit([] { with_context([](Context& context) { context.finish(); }); });
}

Driver& Context::driver() {
  if (!driver_) start();
  if (driver_->fault()) throw KernelFault(*driver_->fault());
  if (state_ == nullptr) {
    state_ = std::make_unique<DeviceState>(*driver_, *pools_, [this](Work& work) { admit(work); });
    state_->allocations.checks = call_checks_;
  }
  if (Caller& thread = caller(); is_runtime(thread.api)) {
    if (thread.contexts.empty()) thread.contexts.push_back(primary(current_device()).context);
    if (is_primary(*thread.contexts.back())) activate_for_runtime(thread.contexts.back()->device);
  }
  return *driver_;
}

DeviceState& Context::state() {
  driver();
  return *state_;
}

Pools& Context::pools() {
  driver();
  return *pools_;
}

VirtualMemory& Context::virtual_memory() {
  driver();
  return *virtual_memory_;
}

void Context::throw_lasting_error() {
  require(!visible_ || !visible_->empty(), cudaErrorNoDevice);
  if (driver_ && driver_->fault()) throw KernelFault(*driver_->fault());
}

void Context::finish() {
  try {
    driver_->finish();
  } catch (const KernelFault& fault) {
    session_->note_fault(fault);
  }
  session_->finish(driver_->now_ns(), driver_->unfinished_launches());
}

Stream& Context::stream(cudaStream_t handle) {
  Stream& found = streams()[handle];
  context_of(found);
  return found;
}

std::optional<bool> Context::answer_for_watcher(const Fence& fence) {
  if (caller().has_queued_work || !meetings().is_linked()) return std::nullopt;
  runner_.watch();
  return driver_->has_passed(fence);
}

void Context::synchronize(u32 device) {
  streams().captures().check_device_wait();
  driver().synchronize_devices(1U << device);
  pools_->release_spare();
}

Kernel& Context::kernel(const void* function) {
  require(function != nullptr, cudaErrorInvalidDeviceFunction);
  const auto found = kernels_.find(function);
  require(found != kernels_.end(),
          caller().api == Api::runtime_12 ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidResourceHandle);
  return *found->second;
}

Kernel& Context::add_kernel(Library& library, const std::string& name, const void* stub) {
  Kernel& kernel = library.kernel(name);
  for (const void* handle : {static_cast<const void*>(&kernel), stub}) {
    if (handle != nullptr && std::exchange(kernels_[handle], &kernel) != &kernel) library.handles.push_back(handle);
  }
  return kernel;
}

Symbol Context::symbol(const void* host_variable) {
  if (const auto found = symbols_.find(host_variable); found != symbols_.end()) {
    return found->second.library->symbol(driver(), current_device(), found->second.name);
  }
  // A __managed__ variable goes by its own address.
  const Region* region = driver().memory().find(address_of(host_variable));
  require(region != nullptr && region->kind == RegionKind::managed && !region->name.empty(), cudaErrorInvalidSymbol);
  return {region->address, region->bytes, true};
}

void Context::add_symbol(Library& library, const std::string& name, const void* host_variable, bool is_managed) {
  symbols_[host_variable] = {&library, name};
  library.handles.push_back(host_variable);
  has_managed_variables_ |= is_managed;
}

// Two libraries may have registered one stub, as each that instantiates a template does. The later one keeps it.
void Context::forget_handles(Library& library) {
  for (const void* handle : std::exchange(library.handles, {})) {
    const auto kernel = kernels_.find(handle);
    if (kernel != kernels_.end() && kernel->second->library == &library) kernels_.erase(kernel);
    const auto symbol = symbols_.find(handle);
    if (symbol != symbols_.end() && symbol->second.library == &library) symbols_.erase(symbol);
  }
}

void Context::unload(const void* library) {
  const std::shared_ptr<Library> target = libraries.share(library);
  libraries.remove(library);
  forget_handles(*target);
  if (driver_) target->unload(*driver_);
}

// A kernel may find a pointer anywhere in memory, so any may write what the host can read.
bool Context::host_can_see(const Work& work) const {
  if (meetings_->is_linked()) return true;  // another process may be waiting for it
  if (std::holds_alternative<Launch>(work)) {
    return has_managed_variables_ || state_->allocations.has_host_visible() || pools_->has_host_blocks();
  }
  const auto* copy = std::get_if<Copy>(&work);
  const auto* fill = std::get_if<Memset>(&work);
  if (copy == nullptr && fill == nullptr) return std::holds_alternative<HostCall>(work);
  const Region* region = driver_->memory().find(copy != nullptr ? copy->to.address : fill->to.address);
  return region == nullptr || region->kind == RegionKind::pinned || region->kind == RegionKind::managed;
}

void Context::admit(Work& work) {
  if (auto* launch = std::get_if<Launch>(&work)) {
    driver_->validate(work);
    session_->choose_mode(*launch);
    launched_ = true;
  }
  caller().has_queued_work = true;
  runner_.note_work(host_can_see(work));
}

cudaError_t Context::code_of_current_exception() {
  const auto not_simulated = [this](const std::string& message, cudaError_t code) {
    session().say_once(message);
    session().note_bad_input();
    return code;
  };
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.code;
  } catch (const Unsupported& unsupported) {
    return not_simulated(fmt::format("error: {} is not supported", unsupported.what), cudaErrorNotSupported);
  } catch (const KernelFault& fault) {
    if (session().note_fault(fault) && session().is_debugged()) std::raise(SIGTRAP);
    return code_of(fault.kind());
  } catch (const DriverError& error) {
    caller().refusal = error.cause();
    return code_of(error.kind());
  } catch (const NoUsablePtx& error) {
    return not_simulated(error.what(), cudaErrorNoKernelImageForDevice);
  } catch (const InputError& error) {
    return not_simulated(error.what(), cudaErrorInvalidPtx);
  } catch (const std::bad_alloc&) {
    return not_simulated("error: the host ran out of memory", cudaErrorMemoryAllocation);
  } catch (const std::exception& error) {
    return not_simulated(fmt::format("error: a bug in warpsim: {}", error.what()), cudaErrorUnknown);
  }
}

// What follows from the device having run.
void Context::tidy_up() {
  if (state_ == nullptr) return;
  if (!driver_->fault()) return state_->allocations.collect();
  if (!runner_.has_stream_callbacks()) return;
  session_->note_fault(*driver_->fault());
  runner_.fail_stream_callbacks(code_of(driver_->fault()->kind()));
}

cudaError_t Context::run(Api api, void (*body)(void*, Context&), void* closure) {
  Context& context = instance();
  Caller& thread = caller();
  if (context.is_forked_) return cudaErrorInitializationError;
  if (thread.in_callback) return cudaErrorNotPermitted;
  if (thread.in_call) return context.attempt([&] { body(closure, context); });

  const std::scoped_lock turn(context.runner_.lock());
  thread.in_call = true;
  thread.api = api;
  thread.refusal.clear();
  context.runner_.begin_call();
  context.begin_watched_call();
  const cudaError_t code = context.attempt([&] {
    if (is_runtime(api)) context.initialise();
    if (api == Api::driver) require(context.visible_ && !context.visible_->empty(), cudaErrorInitializationError);
    body(closure, context);
    if (std::exchange(context.launched_, false) && context.session_->launches_block()) context.driver_->synchronize();
  });
  context.attempt([&] { context.tidy_up(); });
  if (CallChecks* checks = context.call_checks_; checks != nullptr && is_runtime(api))
    checks->note_error(code, thread.refusal);
  context.end_watched_call();
  context.runner_.end_call();
  if (const auto& driver = context.driver_) {
    context.session_->journal().checkpoint(driver->now_ns(), driver->unfinished_launches());
    context.meetings_->end_call();
  }
  thread.in_call = false;
  return code;
}

void Context::note_failed_launch(const void* function, const char* error) {
  Context& context = instance();
  if (context.is_forked_) {
    context.session().say_once(
        "error: a kernel was launched in a process forked after CUDA was initialised, which a card refuses too\n"
        "hint: fork before the first CUDA call, or use Python's 'spawn' start method");
    return context.session().note_bad_input();
  }
  const std::string cause = caller().refusal.empty() ? error : caller().refusal;
  with_context([&](Context& c) {
    const auto found = c.kernels_.find(function);
    const char* unnamed = function != nullptr ? "an unknown kernel" : "a graph";
    if (c.driver_) c.session_->journal().note_refusal(found != c.kernels_.end() ? found->second->name : unnamed, cause);
  });
}

int unsupported(const char* name) {
  return with_context([name](Context&) { throw Unsupported{name}; });
}

std::string closed_library_message(std::string_view library) {
  return fmt::format(
      "error: {} is closed machine code, which warpsim cannot run; replace the call with a kernel of your own, "
      "CUTLASS or Triton",
      library);
}

}  // namespace warpsim::cuda
