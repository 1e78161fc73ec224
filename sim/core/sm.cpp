#include "sim/core/sm.h"

#include <algorithm>

namespace warpsim {
namespace {

// How far the schedulers' clocks may drift apart. Longer turns are quicker to simulate, and at this length one can
// hardly affect another within a turn: no barrier or shared-memory access is much quicker.
constexpr Cycle kTurnCycles = 16;
constexpr u64 kLongestPerturbation = 64;  // cycles by which --seed may delay a warp's start

using State = TimedWarp::State;

template <class Item>
Item& reuse(ModelDeque<Item>& all, std::vector<Item*>& spare) {
  if (spare.empty()) return all.emplace_back();
  Item& item = *spare.back();
  spare.pop_back();
  return item;
}

}  // namespace

Sm::Sm(World& world, Executor& executor, Ledger& ledger)
    : config_(world.config),
      options_(world.options),
      executor_(executor),
      ledger_(ledger),
      lsu_(config_, options_, executor.sm(), policy_counters),
      schedulers_(config_.sm.schedulers),
      random_(options_.seed * 0x9e3779b97f4a7c15 + executor.sm()) {
  for (Scheduler& scheduler : schedulers_) {
    scheduler.policy =
        make_policy<WarpScheduler>(config_.sm.scheduler, "sm.scheduler", {executor.sm(), scheduler}, policy_counters);
    const auto* greedy = dynamic_cast<const GreedyScheduler*>(scheduler.policy.get());
    if (greedy != nullptr) scheduler.board.favour(greedy->favour);
    asks_policy_ = greedy == nullptr;
    scheduler.banks = RegisterBanks(config_.sm);
    scheduler.accesses = BoundedQueue(config_.l1.queue_depth);
    scheduler.warpgroup_mmas = BoundedQueue(config_.sm.warpgroup_queue_depth);
  }
  if (schedulers_.front().policy->watches_l1())
    lsu_.l1.on_event = [this](const L1Event& event) { tell_schedulers(event); };
}

void Sm::count_on_thread(u32 worker) {
  for (ResidentLaunch& resident : launches_) {
    resident.profile = resident.timed->profile(worker);
    resident.counters = &ledger_.page(worker)[resident.timed->account];
  }
}

ResidentLaunch& Sm::admit(TimedLaunch& launch) {
  const auto known = std::ranges::find(launches_, &launch, &ResidentLaunch::timed);
  if (known != launches_.end()) return *known;
  // L1 is not coherent, so each launch finds it empty, unless another is using it.
  if (std::ranges::all_of(launches_, [](const ResidentLaunch& resident) { return resident.blocks == 0; })) {
    lsu_.reset(launch.carve_out);
  }
  return launches_.emplace_back(ResidentLaunch{&launch});
}

bool Sm::has_met(const TimedLaunch& launch) const {
  return std::ranges::find(launches_, &launch, &ResidentLaunch::timed) != launches_.end() ||
         std::ranges::find(arrivals_, &launch, &Arrival::launch) != arrivals_.end();
}

// The block's warps start in advance(), when the SM's state is in the host's cache.
void Sm::start_block(TimedLaunch& launch, Block& block, Cycle time, Cycle code_ready) {
  arrivals_.push_back({&launch, &block, time, code_ready, warps_watched_in(block)});
  next_event_ = std::min(next_event_, time);
}

void Sm::start_warps(const Arrival& arrival, u32 worker) {
  const Cycle time = arrival.time;
  Block& block = *arrival.block;
  ResidentLaunch& resident = admit(*arrival.launch);
  count_on_thread(worker);
  resident.code_ready = std::max(resident.code_ready, arrival.code_ready);
  ++(*resident.counters)[Count::blocks];
  if (resident.blocks++ == 0) resident.active_since = std::max(time, resident.active_until);
  if (!block.has_warps) executor_.set_up(block);
  TimedBlock& timed = reuse(blocks_, spare_blocks_) = {&block, time, block.grid->warps, block.grid->warps};

  // Warps go round the schedulers, starting at the one that has the fewest.
  const auto count = static_cast<u32>(schedulers_.size());
  const auto load_of = [&](u32 scheduler) { return std::popcount(schedulers_[scheduler % count].resident); };
  u32 next = next_scheduler_;
  for (u32 i = 1; i < count; ++i) next = load_of(next_scheduler_ + i) < load_of(next) ? next_scheduler_ + i : next;
  for (Warp& warp : block.warps) {
    while (load_of(next) == kMostWarpsPerScheduler) ++next;
    const Cycle start = std::max(time, warp_starter_.reserve(time, warp_start_time_));
    start_warp(warp, timed, resident, next++ % count, start, (arrival.watched >> warp.index & 1U) != 0);
  }
  next_scheduler_ = next % count;
}

void Sm::start_warp(Warp& source, TimedBlock& block, ResidentLaunch& resident, u32 index, Cycle time, bool is_watched) {
  if (options_.seed != 0) {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    time += static_cast<Cycle>((random_ >> 33U) % kLongestPerturbation);
  }
  Scheduler& scheduler = schedulers_[index];
  const auto slot = static_cast<u8>(std::countr_one(scheduler.resident));
  TimedWarp& warp = reuse(warps_, spare_warps_);
  const TimedCode& code = resident.code();
  warp = {.op = code.ops.data(),
          .launch = &resident,
          .issued = time - 1,
          .lanes = source.paths.alive(),
          .id = static_cast<u16>(source.slot),
          .slot = slot,
          .scheduler = static_cast<u8>(index),
          .index = static_cast<u8>(source.index),
          .block = &block,
          .backlog = std::move(warp.backlog),
          .warp = &source,
          .started = time,
          .scoreboard_room = std::move(warp.scoreboard_room)};
  warp.backlog.clear();
  if (warp.scoreboard_room.size() < code.scoreboard_size)
    warp.scoreboard_room = ModelBuffer<Availability>(code.scoreboard_size);
  warp.scoreboard = warp.scoreboard_room.data();
  std::uninitialized_fill_n(warp.scoreboard, code.scoreboard_size, Availability{});
  const bool is_sampled = WarpProbe::samples(source.block->index * resident.grid().warps + source.index);
  warp.watched = is_watched;
  if (is_sampled || is_watched)
    source.probe = (warp.rare().probe = std::make_unique<WarpProbe>(is_sampled, is_watched)).get();
  if (warps_by_id_.size() <= source.slot) warps_by_id_.resize(source.slot + 1);
  warps_by_id_[source.slot] = scheduler.warps[slot] = &warp;
  scheduler.board.start(slot, scheduler.resident);
  scheduler.resident |= WarpSet{1} << slot;
  if (asks_policy_) scheduler.policy->on_start(slot);
  warp.hold_until(resident.code_ready, Stall::no_instruction);
  work_out_waits(warp);
}

void Sm::exit(TimedWarp& warp, Cycle time) {
  warp.state = State::exited;
  --warp.block->live_warps;
  release_barrier_if_full(*warp.block, time);
  on_completed(warp, std::max(time, warp.stores_sent));
}

void Sm::leave_scheduler(TimedWarp& warp, Cycle time) {
  Scheduler& scheduler = schedulers_[warp.scheduler];
  scheduler.resident &= ~(WarpSet{1} << warp.slot);
  if (asks_policy_) scheduler.policy->on_end(warp.slot);
  warp.state = State::gone;
  ResidentLaunch& resident = *warp.launch;
  (*resident.counters)[Count::warp_cycles] += std::max<Cycle>(time - warp.started, 0);

  TimedBlock& block = *warp.block;
  block.end = std::max(block.end, time);
  if (--block.running_warps != 0) return;
  ended.push_back({block.block, block.end});
  spare_blocks_.push_back(&block);
  resident.active_until = std::max(resident.active_until, block.end);
  resident.busy_until = std::max(resident.busy_until, block.end);
  if (--resident.blocks == 0)
    (*resident.counters)[Count::sm_active_cycles] += std::max<Cycle>(resident.active_until - resident.active_since, 0);
}

// One of the warp's accesses has completed, or it has exited.
void Sm::on_completed(TimedWarp& warp, Cycle time) {
  if (warp.state == State::awaiting_memory) return work_out_waits(warp);
  if (warp.state == State::exited) {
    warp.accesses_through = std::max(warp.accesses_through, time);
    if (warp.loads != 0) return;
    warp.launch->profile[warp.op->pc - 1].stalls[Stall::drain] +=
        std::max<Cycle>(warp.accesses_through - warp.issued - 1, 0);
    leave_scheduler(warp, warp.accesses_through);
  }
  if (warp.state == State::gone && warp.loads + warp.stores == 0) {
    warp.launch = nullptr;
    spare_warps_.push_back(&warp);
  }
}

void Sm::abort(const TimedLaunch& launch, Cycle now) {
  count_on_thread(0);
  for (TimedWarp& warp : warps_) {
    if (warp.state == State::gone || warp.launch->timed != &launch) continue;
    Scheduler& scheduler = schedulers_[warp.scheduler];
    scheduler.board.remove(warp.slot);
    scheduler.board.choose();
    scheduler.at_barrier &= ~(WarpSet{1} << warp.slot);
    awaiting_l1_.forget(warp);
    leave_scheduler(warp, now);
    on_completed(warp, now);
  }
  admit_to_l1(now);
  next_event_ = std::min(next_event_, first_event());
}

std::optional<Cycle> Sm::settled_at(const TimedLaunch& launch) const {
  const auto resident = std::ranges::find(launches_, &launch, &ResidentLaunch::timed);
  if (resident == launches_.end()) return 0;
  return resident->blocks + resident->accesses == 0 ? std::optional(resident->busy_until) : std::nullopt;
}

void Sm::add_open_time(const TimedLaunch& launch, Cycle now, Counters& counters) const {
  const auto resident = std::ranges::find(launches_, &launch, &ResidentLaunch::timed);
  if (resident == launches_.end() || resident->blocks == 0) return;
  counters[Count::sm_active_cycles] += std::max<Cycle>(now - resident->active_since, 0);
  for (const TimedWarp& warp : warps_) {
    if (warp.state != State::gone && warp.launch == &*resident)
      counters[Count::warp_cycles] += std::max<Cycle>(now - warp.started, 0);
  }
}

bool Sm::is_catching_up() const {
  return std::ranges::any_of(warps_, [](const TimedWarp& warp) {
    return warp.state < State::at_barrier && (warp.warp == nullptr || warp.warp->state == WarpState::blocked);
  });
}

void Sm::forget(const TimedLaunch& launch) {
  std::erase_if(launches_, [&](const ResidentLaunch& resident) { return resident.timed == &launch; });
}

// All the replies of an epoch are taken at its start. Each carries its time of arrival, and no warp acts on it sooner.
void Sm::receive(std::vector<Reply>& inbox) {
  for (const Reply& reply : inbox) {
    lsu_.receive(reply, [this](TimedWarp& warp, Cycle time) { on_completed(warp, time); });
    if (!awaiting_l1_.empty()) admit_to_l1(reply.time);
  }
  inbox.clear();
}

void Sm::complete_tickets(Cycle until) {
  while (!lsu_.tickets.empty() && lsu_.tickets.top().time < until) {
    const auto [time, ticket, warp] = lsu_.tickets.top();
    lsu_.tickets.pop();
    // A ticket may outlast an aborted launch.
    if (warp->state != State::gone) executor_.complete(ticket, time);
    wake_warps(time);
    --warp->loads;
    --warp->launch->accesses;
    on_completed(*warp, time);
  }
}

void Sm::wake_warps(Cycle time) {
  for (const Warp* woken : executor_.woken) {
    if (!woken->block->timed) continue;
    TimedWarp& warp = *warps_by_id_[woken->slot];
    if (warp.state != State::blocked) continue;
    warp.hold_until(std::max(time, woken->call_returns),
                    warp.op[-1].op_class == OpClass::barrier ? Stall::barrier : Stall::long_scoreboard);
    enter_next_segment(warp);
  }
  executor_.woken.clear();
}

Cycle Sm::first_event() const {
  Cycle first = lsu_.tickets.empty() ? kNever : lsu_.tickets.top().time;
  for (const Scheduler& scheduler : schedulers_) first = std::min(first, scheduler.board.first_time());
  return first;
}

void Sm::advance(Cycle now, Cycle until, std::vector<Reply>& inbox, u32 worker) {
  for (Scheduler& scheduler : schedulers_) scheduler.board.begin_epoch(now);
  count_on_thread(worker);
  for (const Arrival& arrival : arrivals_) start_warps(arrival, worker);
  arrivals_.clear();
  next_event_ = now;  // so that it stays awake if a fault is thrown below
  for (const Warp* woken : executor_.woken) {
    // A barrier that was released between epochs is a cluster's. On average that came half an epoch after the last
    // arrival, which is taken off its latency.
    TimedWarp* warp = woken->block->timed ? warps_by_id_[woken->slot] : nullptr;
    if (warp != nullptr && warp->state == State::blocked && warp->op[-1].op_class == OpClass::barrier) {
      warp->hold_until(now + config_.sm.cluster_barrier_latency - (until - now) / 2, Stall::barrier);
    }
  }
  wake_warps(now);
  receive(inbox);
  read_ahead_tags(until);
  // Time in which no scheduler has work is skipped.
  for (turn_start_ = std::max(first_event(), now); turn_start_ < until;) {
    const Cycle end = std::min(turn_start_ + kTurnCycles, until);
    lsu_.begin_turn(turn_start_);
    complete_tickets(end);
    run_turn(end);
    turn_start_ = std::max(first_event(), turn_start_);
  }
  next_event_ = turn_start_;
  lsu_.l1.tell_fills(until - 1, spare_blocks_.size() != blocks_.size());
}

}  // namespace warpsim
