// When the device runs. The driver model simulates nothing until the host waits; a card runs all the time, beside all
// of the program's threads. This makes up the difference, where a program could tell.
#pragma once

#include <driver_types.h>

#include <chrono>
#include <condition_variable>
#include <map>

#include "frontend/cuda/callback_thread.h"
#include "frontend/cuda/fair_lock.h"
#include "frontend/cuda/machine/meetings.h"
#include "sim/host/driver.h"

namespace warpsim::cuda {

// All but lock() is for the thread that holds the lock. It is never destroyed.
class DeviceRunner {
 public:
  FairLock& lock() { return lock_; }
  // `step` runs its argument as it would a call, but on no thread of the program's: it must deal with any exception.
  void start(Driver& driver, Meetings& meetings, std::function<void(const std::function<void()>&)> step);
  // The driver has dropped its streams.
  void note_reset();

  void begin_call();
  void end_call();

  // Does the driver's waits. Other threads' calls go on meanwhile.
  void wait(const Fence& fence);
  // Work is being queued. If the host can see its effects without a call, and no call runs it soon, a thread does.
  void note_work(bool host_can_see);
  void watch();
  // Lets the other threads in for a moment.
  void pause();
  // For a query. The host's simulated clock leaves out the program's own time, so a program that has slept would never
  // find work done. This waits for the fence if the card would have reached it by now, or within `least_ns`.
  void catch_up(const Fence& fence, double least_ns = 0);

  // Work that calls the function on the callback thread. After a fault it is never called.
  HostCall host_function(std::function<void()> function);
  // The same, but this one is called exactly once: with the error, if there is a fault before its turn.
  HostCall stream_callback(std::function<void(cudaError_t)> callback);
  // Calls it there now, apart from any stream.
  void call_back(std::function<void()> function) {
    callback_thread_.run(std::move(function), [] {});
  }
  bool has_stream_callbacks() const { return !stream_callbacks_.empty(); }
  void fail_stream_callbacks(cudaError_t error);

 private:
  using Clock = std::chrono::steady_clock;

  bool call_back(std::function<void()> function, u32 stream);
  void run_in_background();

  FairLock lock_;
  std::function<bool()> is_wanted_ = [this] { return lock_.is_wanted(); };
  Driver* driver_ = nullptr;
  Meetings* meetings_ = nullptr;
  std::function<void(const std::function<void()>&)> step_;
  u64 resets_ = 0;

  u64 calls_ = 0;
  Clock::time_point call_ended_;
  Clock::duration away_{};  // between calls, since work was last queued
  double host_ns_ = 0;
  Clock::time_point host_moved_;  // when a call last changed host_ns_

  u32 waits_ = 0;  // in progress
  u32 stalled_waits_ = 0;
  std::condition_variable_any may_go_on_;

  bool is_watched_ = false;
  bool has_background_thread_ = false;
  std::condition_variable_any watch_begun_;

  CallbackThread callback_thread_;
  u32 late_callbacks_ = 0;
  std::map<u64, std::function<void(cudaError_t)>> stream_callbacks_;  // not yet called, in order
  u64 next_stream_callback_ = 0;
};

}  // namespace warpsim::cuda
