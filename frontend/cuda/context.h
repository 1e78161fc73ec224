// The simulated GPUs of a process, behind both drop-in libraries.
#pragma once

#include <atomic>

#include "frontend/cuda/call_checks.h"
#include "frontend/cuda/caller.h"
#include "frontend/cuda/code.h"
#include "frontend/cuda/device_runner.h"
#include "frontend/cuda/device_state.h"
#include "frontend/cuda/host_watch.h"
#include "frontend/cuda/machine/meetings.h"
#include "frontend/cuda/session.h"
#include "frontend/cuda/virtual_memory.h"

namespace warpsim::cuda {

struct HostSymbol {
  Library* library = nullptr;
  std::string name;
};

// It lasts while the runtime has used it, or the driver API has retained it.
struct PrimaryContext {
  std::shared_ptr<DriverContext> context;
  u32 retains = 0;
  bool is_used_by_runtime = false;
};

class Context final : private LaunchSink {
 public:
  Session& session();
  const Config& config() { return session().config(); }
  // What cuInit and the runtime's first call do. It fails if CUDA_VISIBLE_DEVICES hides every GPU.
  void initialise();
  // A program knows the GPUs that it can see by their ordinals. Everything here goes by their numbers in the machine.
  const std::vector<u32>& visible_devices() {
    initialise();
    return *visible_;
  }
  // For a callback, which can make no call.
  static int count_visible_devices() { return static_cast<int>(instance().visible_->size()); }
  u32 device_at(int ordinal, cudaError_t otherwise = cudaErrorInvalidDevice);
  int ordinal_of(u32 device);  // cudaInvalidDeviceId if it is hidden
  u32 current_device() { return current_or_primary().device; }

  // The first call starts the simulated GPU. After a kernel's fault, each throws it.
  Driver& driver();
  DeviceState& state();
  Streams& streams() { return state().streams; }
  Pools& pools();
  VirtualMemory& virtual_memory();
  DeviceRunner& runner() { return runner_; }
  // The machine's other processes.
  Meetings& meetings() {
    driver();
    return *meetings_;
  }
  // For a query. A thread that only watches other threads' collectives, as PyTorch's watchdog does, must leave no mark
  // on the simulated time. This gives its answer, and nothing for any other thread.
  std::optional<bool> answer_for_watcher(const Fence& fence);
  // The error that every call now returns, if any: a kernel's fault, or the want of a GPU.
  void throw_lasting_error();

  // The calling thread's CUcontext. The runtime makes the primary one current where there is none; the driver API
  // fails.
  DriverContext& current();
  // For a call that needs no context, but heeds its settings.
  DriverContext& current_or_primary() {
    return caller().contexts.empty() ? *primary(device_at(caller().first_choice)).context : *caller().contexts.back();
  }
  PrimaryContext& primary(u32 device);
  bool is_primary(const DriverContext& context) { return primary(context.device).context.get() == &context; }
  // Null if the handle is not that of a context.
  std::shared_ptr<DriverContext> find_context(const void* handle) const;
  void activate_for_runtime(u32 device);
  void activate(DriverContext& context);
  // Waits for the device, and destroys all that the context owns. That also clears a fault.
  void destroy(DriverContext& context);
  Handles<DriverContext> created_contexts;

  // A default stream needs a current context, and belongs to it.
  Stream& stream(cudaStream_t handle);
  DriverContext& context_of(const Stream& stream) { return stream.owner != nullptr ? *stream.owner : current(); }
  // Waits for one whole GPU.
  void synchronize(u32 device);
  // See Captures::check_unsafe_call.
  void check_unsafe_call() { streams().captures().check_unsafe_call(); }

  // By the address of its host stub, or by its own.
  Kernel& kernel(const void* function);
  Kernel& add_kernel(Library& library, const std::string& name, const void* stub = nullptr);
  Symbol symbol(const void* host_variable);
  void add_symbol(Library& library, const std::string& name, const void* host_variable, bool is_managed = false);
  // The program can no longer name the library's kernels and variables.
  void forget_handles(Library& library);
  void unload(const void* library);
  Handles<Library> libraries;

  WeakHandles<UserObject> user_objects;
  UserReferences user_references;  // the program's own

  // Runs one API call, and turns whatever it throws into a code. Calls take turns, and give way while they wait.
  static cudaError_t run(Api api, void (*body)(void*, Context&), void* closure);
  // For the report, which lists launches that did not run. A graph's has no `function`.
  static void note_failed_launch(const void* function, const char* error);

  // For the sanitizer: the program has asked for this error's name, or for its last error.
  static void note_error_seen(std::optional<cudaError_t> code);
  // When the program's own destructors have run.
  static void check_exit();

 private:
  static Context& instance();
  static bool on_host_fault(const HostFault& fault);
  void begin_watched_call();
  void end_watched_call();
  template <class Action>
  cudaError_t attempt(Action action);
  cudaError_t code_of_current_exception();
  void start();
  void reset_device();
  void admit(Work& work);
  bool host_can_see(const Work& work) const;
  void tidy_up();
  void finish();
  void on_launch_start(const Launch& launch) override { session_->on_launch_start(launch, driver_->memory()); }
  void on_launch_end(const LaunchActivity& launch) override { session_->on_launch_end(launch.result); }
  void on_bug(const Bug& bug) override { session_->on_bug(bug); }

  DeviceRunner runner_;
  HostWatch host_watch_;
  std::atomic<CallChecks*> call_checks_ = nullptr;  // under the sanitizer
  std::optional<Session> session_;
  std::optional<std::vector<u32>> visible_;  // known from the first initialise()
  std::optional<Meetings> meetings_;
  std::optional<Driver> driver_;
  std::optional<Pools> pools_;
  std::optional<VirtualMemory> virtual_memory_;
  std::unique_ptr<DeviceState> state_;
  std::map<u32, PrimaryContext> primaries_;
  DeviceSet started_devices_ = 0;
  u32 active_contexts_ = 0;
  u64 next_context_ = 1;
  std::unordered_map<const void*, Kernel*> kernels_;
  std::unordered_map<const void*, HostSymbol> symbols_;
  bool has_managed_variables_ = false;
  bool launched_ = false;   // in the current call
  bool is_forked_ = false;  // from a process that had initialised CUDA; as on a card, no call then works
};

template <class Body>
cudaError_t with_context(Body body, Api api = Api::none) {
  return Context::run(api, [](void* closure, Context& context) { (*static_cast<Body*>(closure))(context); }, &body);
}

// For an entry point that is not implemented: see Unsupported.
int unsupported(const char* name);

std::string closed_library_message(std::string_view library);

}  // namespace warpsim::cuda
