// The processes that share a simulated machine. Each simulates the work that it has queued, on its own clock. This is
// where they tell one another how far they have got, and find out which have ended.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "sim/gpu/system.h"

namespace warpsim::cuda {

// Of something that one process has made for others.
struct SharedName {
  u32 process = 0;
  u32 serial = 0;

  auto operator<=>(const SharedName&) const = default;
};

class ProcessTable final : public SharedMemoryLock {
 public:
  // Times are the machine's.
  struct Entry {
    std::atomic<pid_t> pid;
    std::atomic<bool> is_linked;  // it has a communicator, or shares memory or events
    std::atomic<double> host_ns;
    // While it waits for others: the count of posts that it has seen, plus one. Otherwise 0.
    std::atomic<u64> held_at;
    std::atomic<double> next_ns;    // then, the soonest that it can post anything
    std::atomic<bool> is_helpless;  // and whether none of its threads is likely to queue more
  };

  // Joins the table, for as long as the process lasts.
  explicit ProcessTable(std::string folder);

  u32 own() const { return own_; }
  Entry& operator[](u32 process) const { return shared_->entries[process]; }
  u32 size() const;
  bool is_alive(u32 process);

  // Counts whatever a process has done that another may be waiting for.
  u64 posts() const { return shared_->posts; }
  void note_post() { ++shared_->posts; }

  const std::string& folder() const { return folder_; }
  SharedName new_name() { return {own_, serial_++}; }
  std::string path_of(SharedName name) const;

  void lock() override;
  void unlock() override;

 private:
  static constexpr u32 kMostProcesses = 1U << 15U;

  struct Shared {
    std::atomic<u64> posts;
    std::atomic<u32> joined;
    Entry entries[kMostProcesses];
  };

  std::string folder_;
  std::shared_ptr<Shared> shared_;
  // Each process locks its own byte of this file. The system drops that lock however the process ends.
  int locks_;
  u32 own_;
  u32 serial_ = 0;
  std::vector<bool> has_ended_;
};

}  // namespace warpsim::cuda
