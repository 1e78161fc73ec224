#include "frontend/cuda/machine/activity_watch.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

namespace warpsim::cuda {
namespace {

constexpr std::chrono::milliseconds kSamplePeriod{500};
constexpr double kIdleShare = 0.1;  // of a core; threads that wait by polling use less

struct ProcessState {
  pid_t parent = 0;
  u64 ticks = 0;  // with those of its children that have ended
  char state = 0;
};

// See proc(5).
std::map<pid_t, ProcessState> read_processes() {
  std::map<pid_t, ProcessState> processes;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    std::string line;
    if (pid == 0 || !std::getline(std::ifstream(entry.path() / "stat"), line)) continue;
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    ProcessState& process = processes[pid];
    fields >> process.state >> process.parent;
    constexpr int kFirstTime = 14, kLastTime = 17;
    s64 number = 0;
    for (int field = 5; field <= kLastTime && fields >> number; ++field)
      process.ticks += field >= kFirstTime ? number : 0;
  }
  return processes;
}

}  // namespace

void ActivityWatch::restart() { *this = ActivityWatch(root_); }

void ActivityWatch::look() {
  const Clock::time_point now = Clock::now();
  if (now - sampled_ < kSamplePeriod) return;
  const double most_ticks =
      kIdleShare * std::chrono::duration<double>(now - sampled_).count() * static_cast<double>(sysconf(_SC_CLK_TCK));
  const std::map<pid_t, ProcessState> processes = read_processes();
  const std::map<pid_t, u64> before = std::exchange(ticks_, {});
  workers_.clear();
  for (const auto& [pid, process] : processes) {
    pid_t ancestor = pid;
    while (ancestor != root_ && processes.contains(ancestor)) ancestor = processes.at(ancestor).parent;
    if (ancestor != root_) continue;
    ticks_[pid] = process.ticks;
    // One that waits for the disk, or that a debugger has stopped, will go on.
    const bool is_held_up = std::string_view("DTt").find(process.state) != std::string_view::npos;
    if (is_held_up || !before.contains(pid) || static_cast<double>(process.ticks - before.at(pid)) > most_ticks)
      workers_.push_back(pid);
  }
  sampled_ = now;
  if (!workers_.empty()) busy_at_ = now;
}

bool ActivityWatch::only_these_worked(const std::vector<pid_t>& allowed) const {
  return std::ranges::all_of(workers_, [&](pid_t pid) { return std::ranges::count(allowed, pid) != 0; });
}

}  // namespace warpsim::cuda
