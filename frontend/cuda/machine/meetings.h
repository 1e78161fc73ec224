// Work that cannot end until other ranks or processes have done theirs, such as a collective.
//
// While only other processes are missing, the simulation stands still, since it must not pass the time at which the
// wait will turn out to end. If they all stand still, the one that is furthest behind goes on a little. So results do
// not depend on which process the host runs first. A wait that can never end becomes a fault that names who is missing.
#pragma once

#include <functional>
#include <list>

#include "frontend/cuda/machine/activity_watch.h"
#include "frontend/cuda/machine/process_table.h"
#include "sim/host/driver.h"

namespace warpsim::cuda {

struct Absentee {
  std::string name;            // "rank 3"
  std::optional<u32> process;  // if it is known
  bool has_left = false;       // as by destroying its communicator
};

struct Wait {
  std::string what;  // "rank 0's ncclAllReduce"
  // Who is still missing. If nobody is, it ends the wait. It may throw KernelFault.
  std::function<std::vector<Absentee>()> look;
  std::vector<Absentee> absent;
};

class Meetings final : public Outside {
 public:
  // What it needs to know of the program's threads.
  struct Host {
    std::function<bool()> should_yield;
    std::function<bool()> is_in_call;
    std::function<bool()> has_one_thread;
    std::function<void(const std::string&)> say;
  };

  // `folder` is that of `warpsim exec`, if any. A wait fails once the whole program has been idle for `timeout`.
  Meetings(std::string folder, std::chrono::seconds timeout) : folder_(std::move(folder)), timeout_(timeout) {}
  void start(Driver& driver, Host host);

  // The machine's time when this process's clock read 0: where the processes that had ended by then left off.
  double start_ns() const { return start_ns_; }
  Driver& driver() const { return *driver_; }

  // From now on, other processes may wait for this one. Throws InputError without `warpsim exec`.
  ProcessTable& link();
  bool is_linked() const { return is_linked_; }
  void note_rank_on(u32 device) { rank_devices_ |= 1U << device; }

  // For the simulation to wait for.
  void add(Wait wait);
  bool has_waits() const { return !waits_.empty(); }
  // Something in this process may have ended one.
  void look_again() { has_news_ = has_waits(); }
  void drop_waits() { waits_.clear(); }
  // For the host to wait for. It calls `pause` between looks. Throws KernelFault if they will never end.
  void wait_on_host(std::list<Wait> waits, const std::function<void()>& pause);

  bool has_news() const override { return has_news_; }
  double allowed_ns(double until_ns) override;
  // For a thread that waits while nothing can run.
  void look_for_hang();
  void end_call();

 private:
  ProcessTable& processes();
  static void look_at(std::list<Wait>& waits);
  void look();
  void fail(const KernelFault& fault);
  bool is_held() const;
  bool is_helpless() const;
  std::optional<double> soonest_of_others();
  bool others_are_helpless();
  void throw_if_hung(std::list<Wait>& waits, bool is_hopeless);

  std::string folder_;
  std::chrono::seconds timeout_;
  Driver* driver_ = nullptr;
  Host host_;
  std::optional<ProcessTable> processes_;
  std::optional<ActivityWatch> activity_;
  double start_ns_ = 0;
  bool is_linked_ = false;
  DeviceSet rank_devices_ = 0;

  std::list<Wait> waits_;
  bool has_news_ = false;
  u64 posts_seen_ = 0;
  // These start afresh with each post.
  ActivityWatch::Clock::time_point quiet_since_, checked_;
  bool others_sleep_ = false;
};

}  // namespace warpsim::cuda
