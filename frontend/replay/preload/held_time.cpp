// `optimize` preloads this into a program, so that one which seeds its inputs from time() has the same ones in each
// run. After a minute the clock goes on, for the sake of a program that waits on it.
#include <cstdlib>
#include <ctime>

namespace {

time_t seconds_now(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec;
}

const time_t kStart = seconds_now(CLOCK_MONOTONIC);

}  // namespace

extern "C" time_t time(time_t* copy) noexcept {
  constexpr time_t kHeldSeconds = 60;
  const char* held = std::getenv("WARPSIM_HELD_TIME");
  const bool holds = held != nullptr && (kStart == 0 || seconds_now(CLOCK_MONOTONIC) - kStart < kHeldSeconds);
  const time_t now = holds ? std::strtoll(held, nullptr, 10) : seconds_now(CLOCK_REALTIME);
  if (copy != nullptr) *copy = now;
  return now;
}
