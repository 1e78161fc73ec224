#include "frontend/cuda/machine/meetings.h"

#include <fmt/core.h>

#include <fstream>
#include <thread>

#include "frontend/exec/exec_settings.h"
#include "support/text.h"

namespace warpsim::cuda {
namespace {

using namespace std::chrono_literals;
using Clock = ActivityWatch::Clock;

// No wait is taken to end sooner than this after the last that it waits for has come.
constexpr double kLookAheadNs = 1000;
constexpr Clock::duration kShortestNap = 20us, kLongestNap = 2ms, kCheckPeriod = 20ms;
// When every rank waits, only a thread that has yet to show itself could still help.
constexpr auto kTimeForUnknownThreads = 3s;

std::string names_of(const std::vector<Absentee>& absent) {
  std::vector<std::string> names(absent.size());
  std::ranges::transform(absent, names.begin(), &Absentee::name);
  return join(names, ", ");
}

[[noreturn]] void give_up(const Wait& wait, const std::string& why, std::string_view hint) {
  throw KernelFault(FaultKind::deadlock, fmt::format("error: {} can never end: {}\nhint: {}", wait.what, why, hint));
}

}  // namespace

void Meetings::start(Driver& driver, Host host) {
  driver_ = &driver;
  host_ = std::move(host);
  if (driver.config().devices == 1 || folder_.empty()) return;
  for (u32 other = 0; other < processes().size(); ++other) {
    if (!processes().is_alive(other)) start_ns_ = std::max(start_ns_, processes()[other].host_ns.load());
  }
}

ProcessTable& Meetings::processes() {
  if (processes_) return *processes_;
  if (folder_.empty()) throw InputError("NCCL and IPC work only under `warpsim exec`");
  pid_t root = 0;
  std::ifstream(folder_ + kPidName) >> root;
  activity_.emplace(root);
  return processes_.emplace(folder_);
}

ProcessTable& Meetings::link() {
  ProcessTable& table = processes();
  table[table.own()].is_linked = is_linked_ = true;
  return table;
}

void Meetings::end_call() {
  if (!processes_) return;
  ProcessTable::Entry& own = (*processes_)[processes_->own()];
  own.host_ns = start_ns_ + driver_->now_ns();
  own.held_at = 0;
}

void Meetings::add(Wait wait) {
  waits_.push_back(std::move(wait));
  has_news_ = true;
}

void Meetings::look_at(std::list<Wait>& waits) {
  for (auto wait = waits.begin(); wait != waits.end();) {
    wait->absent = wait->look();
    wait = wait->absent.empty() ? waits.erase(wait) : std::next(wait);
  }
}

void Meetings::look() {
  // A look may itself post.
  while (std::exchange(has_news_, false) || processes().posts() != posts_seen_) {
    posts_seen_ = processes().posts();
    quiet_since_ = checked_ = Clock::now();
    others_sleep_ = false;
    activity_->restart();
    try {
      look_at(waits_);
    } catch (const KernelFault& fault) {
      fail(fault);
    } catch (const InputError& error) {
      fail({FaultKind::trap, error.what()});
    }
  }
}

void Meetings::fail(const KernelFault& fault) {
  driver_->fail(fault);
  waits_.clear();
}

bool Meetings::is_held() const {
  const auto is_here = [this](const Absentee& absentee) { return absentee.process == processes_->own(); };
  return std::ranges::any_of(waits_, [&](const Wait& wait) { return std::ranges::none_of(wait.absent, is_here); });
}

bool Meetings::is_helpless() const {
  return host_.is_in_call() && (std::popcount(rank_devices_) == 1 || host_.has_one_thread());
}

// The soonest that another process could post anything, if they all stand still or sleep.
std::optional<double> Meetings::soonest_of_others() {
  ProcessTable& table = processes();
  double soonest_ns = kNeverNs;
  bool all_are_held = true;
  std::vector<pid_t> held{table[table.own()].pid};
  for (u32 other = 0; other < table.size(); ++other) {
    if (other == table.own() || !table[other].is_linked) continue;
    if (table[other].held_at != posts_seen_ + 1) {
      all_are_held = all_are_held && !table.is_alive(other);
    } else if (table.is_alive(other)) {
      soonest_ns = std::min(soonest_ns, table[other].next_ns.load());
      held.push_back(table[other].pid);
    }
  }
  // One that sleeps may be waiting for this one's host, as at a barrier of its own.
  others_sleep_ = others_sleep_ || activity_->only_these_worked(held);
  return (all_are_held || others_sleep_) && table.posts() == posts_seen_ ? std::optional(soonest_ns) : std::nullopt;
}

bool Meetings::others_are_helpless() {
  ProcessTable& table = processes();
  for (u32 other = 0; other < table.size(); ++other) {
    const ProcessTable::Entry& entry = table[other];
    if (other == table.own() || !entry.is_linked || !table.is_alive(other)) continue;
    if (entry.held_at != posts_seen_ + 1 || !entry.is_helpless || entry.next_ns != kNeverNs) return false;
  }
  return true;
}

double Meetings::allowed_ns(double until_ns) {
  if (waits_.empty()) return kNeverNs;
  ProcessTable::Entry& own = processes()[processes().own()];
  for (Clock::duration nap = kShortestNap;; nap = std::min(nap + nap / 4, kLongestNap)) {
    look();
    if (!is_held()) {
      own.held_at = 0;
      return kNeverNs;
    }
    const double next_ns = start_ns_ + std::min(driver_->next_event_ns(), until_ns);
    own.next_ns = next_ns;
    own.is_helpless = is_helpless();
    own.held_at = posts_seen_ + 1;
    const std::optional<double> others_ns = soonest_of_others();
    if (others_ns && next_ns != kNeverNs && next_ns <= *others_ns) return *others_ns + kLookAheadNs - start_ns_;
    look_for_hang();
    if (driver_->fault() || host_.should_yield()) return kNotAtAll;
    std::this_thread::sleep_for(nap);
  }
}

void Meetings::look_for_hang() try {
  if (waits_.empty() || Clock::now() - checked_ < kCheckPeriod) return;
  checked_ = Clock::now();
  throw_if_hung(waits_, driver_->next_event_ns() == kNeverNs && is_helpless() && others_are_helpless());
} catch (const KernelFault& fault) {
  fail(fault);
}

void Meetings::throw_if_hung(std::list<Wait>& waits, bool is_hopeless) {
  activity_->look();
  const Wait* first = nullptr;
  for (const Wait& wait : waits) {
    for (const Absentee& absentee : wait.absent) {
      const bool has_ended = absentee.process && !processes().is_alive(*absentee.process);
      // It may have come just before it went.
      if ((!has_ended && !absentee.has_left) || processes().posts() != posts_seen_) continue;
      give_up(wait,
              absentee.has_left
                  ? absentee.name + " has closed its communicator without joining it"
                  : fmt::format("{} (process {}) has ended", absentee.name, processes()[*absentee.process].pid.load()),
              absentee.has_left ? "every rank must make the same collective calls" : "its own messages may say why");
    }
    if (first == nullptr && !wait.absent.empty()) first = &wait;
  }
  if (first == nullptr) return;
  const std::string missing = names_of(first->absent);
  if (is_hopeless && activity_->idle_for() >= kTimeForUnknownThreads) {
    give_up(
        *first, fmt::format("it waits for {}, and every rank is waiting", missing),
        "every rank must make the same collective calls in the same order; one thread that drives several ranks must "
        "put their calls between ncclGroupStart and ncclGroupEnd");
  }
  if (activity_->idle_for() >= timeout_) {
    give_up(*first,
            fmt::format("it waits for {}, and the whole program has been idle for {} s", missing, timeout_.count()),
            "if that is only a long pause, raise --rank-timeout");
  }
  if (Clock::now() - quiet_since_ > 2 * timeout_)
    host_.say(fmt::format("note: {} is still waiting for {}", first->what, missing));
}

void Meetings::wait_on_host(std::list<Wait> waits, const std::function<void()>& pause) {
  for (u64 seen = ~u64{0}; !waits.empty(); pause()) {
    if (!driver_->fault()) look();
    if (driver_->fault()) throw KernelFault(*driver_->fault());
    if (std::exchange(seen, posts_seen_) != posts_seen_) look_at(waits);
    if (waits.empty()) return;
    throw_if_hung(waits, false);
  }
}

}  // namespace warpsim::cuda
