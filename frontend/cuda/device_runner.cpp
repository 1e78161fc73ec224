#include "frontend/cuda/device_runner.h"

#include <algorithm>
#include <thread>

#include "frontend/cuda/status.h"

namespace warpsim::cuda {

namespace {

using namespace std::chrono_literals;

// The simulator takes a kernel that spins for a deadlock only if it is told to run for ever. Another thread may yet end
// the spin, so a wait runs in slices until no other thread has made a call for this long.
constexpr auto kTimeForOtherThreads = 2s;
constexpr auto kPause = 3ms;
constexpr double kSliceNs = 20'000;

// The real time after which the background thread runs the device. Sooner would make more reports depend on real time.
constexpr auto kBackgroundDelay = 250ms;

// Shorter gaps between calls, and less in all, are noise of the host's and must not show in a report.
constexpr auto kShortestGap = 500us;
constexpr auto kLeastTimeAway = 20ms;

}  // namespace

void DeviceRunner::start(Driver& driver, Meetings& meetings, std::function<void(const std::function<void()>&)> step) {
  driver_ = &driver;
  meetings_ = &meetings;
  step_ = std::move(step);
}

void DeviceRunner::note_reset() {
  ++resets_;
  is_watched_ = false;
  stream_callbacks_.clear();
}

void DeviceRunner::begin_call() {
  ++calls_;
  if (driver_ == nullptr || driver_->idle()) return;
  if (const Clock::duration gap = Clock::now() - call_ended_; gap >= kShortestGap) away_ += gap;
}

void DeviceRunner::end_call() {
  if (driver_ == nullptr) return;
  call_ended_ = Clock::now();
  if (std::exchange(host_ns_, driver_->now_ns()) != driver_->now_ns()) host_moved_ = call_ended_;
  if (stalled_waits_ != 0) may_go_on_.notify_all();
  // The background thread stops once the device is idle.
  if (driver_->idle()) is_watched_ = false;
}

void DeviceRunner::wait(const Fence& fence) {
  struct Count {
    u32& count;
    explicit Count(u32& of) : count(++of) {}
    ~Count() { --count; }
  };
  const Count in_progress(waits_);
  const u64 resets = resets_;
  const auto is_over = [&] { return fence->released() || driver_->fault().has_value(); };
  for (Clock::time_point alone_since = Clock::now(); !is_over();) {
    const u64 calls = calls_;
    const bool is_alone = late_callbacks_ == 0 && Clock::now() - alone_since > kTimeForOtherThreads;
    // Two threads that both wait would swap after every epoch, so they finish their slices.
    const bool has_company = waits_ > 1 + stalled_waits_;
    if (!driver_->run_ahead(is_alone && !has_company ? kNeverNs : kSliceNs, fence,
                            has_company ? nullptr : is_wanted_)) {
      if (is_over()) break;
      if (late_callbacks_ == 0 && !meetings_->has_waits()) throw std::logic_error("a wait can never end");
      const Count stalled(stalled_waits_);
      meetings_->look_for_hang();
      pause();
    } else if (!is_over() && lock_.is_wanted()) {
      lock_.unlock();
      lock_.lock();
    }
    require(resets == resets_, cudaErrorContextIsDestroyed);
    if (calls != calls_) alone_since = Clock::now();
  }
}

void DeviceRunner::pause() { may_go_on_.wait_for(lock_, kPause); }

void DeviceRunner::catch_up(const Fence& fence, double least_ns) {
  if (fence == nullptr) return;
  const double away_ns =
      away_ < kLeastTimeAway ? 0 : std::chrono::duration<double, std::nano>(std::exchange(away_, {})).count();
  const double ns = std::max(least_ns, away_ns);
  if (ns == 0) return;
  if (!fence->released()) driver_->run_ahead(ns, fence);
  if (fence->released() && fence->released_ns > driver_->now_ns()) driver_->wait(fence);
}

void DeviceRunner::note_work(bool host_can_see) {
  away_ = {};
  if (host_can_see) watch();
}

void DeviceRunner::watch() {
  if (std::exchange(is_watched_, true)) return;
  if (!std::exchange(has_background_thread_, true)) std::thread([this] { run_in_background(); }).detach();
  watch_begun_.notify_one();
}

void DeviceRunner::run_in_background() {
  std::unique_lock held(lock_);
  while (true) {
    watch_begun_.wait(held, [this] { return is_watched_; });
    // A thread that waits runs the device itself.
    Clock::duration rest = waits_ != 0 ? kBackgroundDelay : host_moved_ + kBackgroundDelay - Clock::now();
    if (rest <= 0s) {
      bool ran = false;
      step_([&] { ran = driver_->run_ahead(kSliceNs, {}, is_wanted_); });
      is_watched_ = !driver_->idle() && (ran || late_callbacks_ != 0 || meetings_->has_waits());
      rest = ran ? 0ms : kPause;
    }
    held.unlock();
    std::this_thread::sleep_for(rest);
    held.lock();
  }
}

bool DeviceRunner::call_back(std::function<void()> function, u32 stream) {
  const bool returned = callback_thread_.run(std::move(function), [this, stream, resets = resets_] {
    const std::scoped_lock held(lock_);
    --late_callbacks_;
    if (resets == resets_ && !driver_->fault()) driver_->resume(stream);
    may_go_on_.notify_all();
  });
  if (!returned) ++late_callbacks_;
  return returned;
}

HostCall DeviceRunner::host_function(std::function<void()> function) {
  return {[this, function = std::move(function)](u32 stream) { return call_back(function, stream); }};
}

HostCall DeviceRunner::stream_callback(std::function<void(cudaError_t)> callback) {
  const u64 id = next_stream_callback_++;
  stream_callbacks_.emplace(id, std::move(callback));
  return {[this, id](u32 stream) {
    return call_back([own = std::move(stream_callbacks_.extract(id).mapped())] { own(cudaSuccess); }, stream);
  }};
}

void DeviceRunner::fail_stream_callbacks(cudaError_t error) {
  const auto call_all = [all = std::exchange(stream_callbacks_, {}), error] {
    for (const auto& [id, callback] : all) callback(error);
  };
  call_back(call_all);
}

}  // namespace warpsim::cuda
