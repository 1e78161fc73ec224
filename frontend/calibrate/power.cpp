// The board's power, its clock and the time of a round, under each load of power_loads.h.
#include <thread>

#include "frontend/calibrate/benchmarks.h"
#include "frontend/calibrate/board_sensors.h"
#include "frontend/calibrate/power_loads.h"
#include "sim/power/governor.h"

namespace warpsim {
namespace {

constexpr double kLaunchNs = 3e6;
constexpr double kSettlingNs = 0.5e9, kWindowNs = 1e9;
constexpr double kLongerWhenCapped = 2.5;  // the card hunts for its clock for seconds
constexpr u32 kLaunchesInFlight = 3, kFirstPowerEvent = 2;

struct BoardReading {
  double watts = 0;
  double mhz = 0;
  double round_ns = 0;
  double memory_w = 0;
};

// Calls `step`, which takes a few milliseconds, until the card has settled and its counter has covered a window.
BoardReading watch_board(Rig& rig, const BoardSensors& sensors, const std::function<void()>& step) {
  struct Tick {
    double ns;
    double joules;
    u64 steps;
  };
  const double start_ns = rig.device().now_ns(), top_mhz = rig.cycles_per_ns() * 1000;
  double stretch = 1, last_joules = sensors.joules(), mhz_sum = 0;
  std::vector<Tick> ticks;
  for (u64 steps = 1; ticks.size() < 2 || ticks.back().ns - ticks.front().ns < stretch * kWindowNs; ++steps) {
    step();
    const Tick tick{rig.device().now_ns() - start_ns, sensors.joules(), steps};
    if (tick.ns > 20 * kWindowNs) throw InputError("the card's energy counter does not move");
    if (std::exchange(last_joules, tick.joules) == tick.joules) continue;
    const double mhz = sensors.sm_mhz();
    if (stretch == 1 && mhz < 0.99 * top_mhz) {
      stretch = kLongerWhenCapped;
      ticks.clear();
      mhz_sum = 0;
    }
    if (tick.ns < stretch * stretch * kSettlingNs) continue;
    ticks.push_back(tick);
    mhz_sum += mhz;
  }
  const Tick &first = ticks.front(), &last = ticks.back();
  return {(last.joules - first.joules) / (last.ns - first.ns) * 1e9, mhz_sum / static_cast<double>(ticks.size()),
          (last.ns - first.ns) / static_cast<double>(last.steps - first.steps), sensors.memory_w().value_or(0)};
}

BoardReading read_card(Rig& rig, const BoardSensors& sensors, const PowerLoad& load) {
  TimedDevice& device = rig.device();
  const std::function<void(u32)> launch = set_up(rig, load);
  constexpr u32 kTrialRounds = 64;
  launch(1);
  const double trial_ns = rig.queued_ns([&] { launch(kTrialRounds); });
  const auto rounds = static_cast<u32>(std::ceil(kLaunchNs / trial_ns * kTrialRounds));
  u32 launches = 0;
  BoardReading reading = watch_board(rig, sensors, [&] {
    launch(rounds);
    device.record_event(kFirstPowerEvent + launches++ % kLaunchesInFlight);
    const u32 oldest = kFirstPowerEvent + launches % kLaunchesInFlight;
    if (launches >= kLaunchesInFlight) device.elapsed_ns(oldest, oldest);
  });
  device.synchronize();
  reading.round_ns /= rounds;
  return reading;
}

BoardReading read_idle_card(Rig& rig, const BoardSensors& sensors) {
  // An occasional launch keeps the card from lowering its clock.
  return watch_board(rig, sensors, [&] {
    rig.keep_busy(1000);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  });
}

BoardReading read_simulator(const Config& config, const PowerLoad& load, u32 jobs) {
  const SimulatedRound round = simulate_round(config, load, jobs);
  const LaunchCost cost(config, round.events, round.ns);
  const double pace = sustained_pace(config, {&cost, 1}, round.ns), ns = cost.ns_at(pace);
  const LaunchEnergy energy = cost.at(pace);
  return {energy.joules.total() / ns * 1e9, energy.clock_mhz, ns,
          config.power.memory_idle_w + energy.memory_j / ns * 1e9};
}

}  // namespace

void add_power(Suite& suite) {
  Rig& rig = suite.rig();
  const Config* config = rig.device().config();
  const std::optional<BoardSensors> sensors =
      rig.device().is_simulated() ? std::nullopt : BoardSensors::open(rig.device().bus_id());
  if (config != nullptr ? config->power.idle_w == 0 : !sensors) return;
  const bool tells_memory = config != nullptr || sensors->memory_w();

  const double limit_w = config != nullptr ? config->power.limit_w : sensors->limit_w();
  if (limit_w > 0) suite.add("power.limit", "W", [&] { return limit_w; });
  for (const PowerLoad& load : power_loads(rig.card())) {
    const auto reading = once([&] {
      return config != nullptr ? read_simulator(*config, load, suite.jobs()) : read_card(rig, *sensors, load);
    });
    suite.add(load.name + ".board", "W", [&] { return reading().watts; });
    suite.add(load.name + ".clock", "MHz", [&] { return reading().mhz; });
    suite.add(load.name + ".round", "ns", [&] { return reading().round_ns; });
    if (tells_memory && load.name.starts_with("power.dram"))
      suite.add(load.name + ".memory", "W", [&] { return reading().memory_w; });
  }
  // Last, so that the card is about as warm as under a load.
  const auto idle = once([&] {
    if (config == nullptr) return read_idle_card(rig, *sensors);
    return BoardReading{.watts = config->power.static_w_at(config->sm.clock_mhz),
                        .memory_w = config->power.memory_idle_w};
  });
  suite.add("power.idle.board", "W", [&] { return idle().watts; });
  if (tells_memory) suite.add("power.idle.memory", "W", [&] { return idle().memory_w; });
}

}  // namespace warpsim
