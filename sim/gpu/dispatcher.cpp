#include "sim/gpu/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpsim {
namespace {

constexpr Cycle kLongestHoldingBack = Cycle{1} << 22U;

}  // namespace

Dispatcher::Dispatcher(const Config& config, PolicyCounters& policy_counters)
    : config_(config),
      sites_(sm_sites(config.layout)),
      placer_(make_policy<BlockPlacer>(config.dispatch.placer, "dispatch.placer", {sites_}, policy_counters)),
      usage_(sites_.size()),
      carve_outs_(sites_.size()) {}

Dispatcher::Usage Dispatcher::usage_of(const Occupancy& occupancy) {
  return {1, occupancy.warps, occupancy.warps * occupancy.registers_per_warp, occupancy.shared_bytes};
}

void Dispatcher::update_room(BlockQueue& queue, u32 sm) const {
  const Usage &used = usage_[sm], need = usage_of(queue.occupancy);
  u32 room = queue.occupancy.blocks;
  if (queue.sm_count != 0 && sm - queue.first_sm >= queue.sm_count) {
    room = 0;
  } else if (used.blocks != 0) {
    const auto fit = [&room](u32 capacity, u32 taken, u32 each) {
      if (each != 0) room = std::min(room, (capacity - std::min(capacity, taken)) / each);
    };
    // What the launch could use of an empty SM allows for each scheduler's having its own registers.
    const SmConfig& limits = config_.sm;
    const u32 registers = limits.registers / limits.schedulers / queue.occupancy.registers_per_warp *
                          queue.occupancy.registers_per_warp * limits.schedulers;
    fit(limits.max_blocks, used.blocks, 1);
    fit(std::min(limits.max_warps, limits.max_threads / kWarpSize), used.warps, need.warps);
    fit(registers, used.registers, need.registers);
    fit(carve_outs_[sm], used.shared_bytes, need.shared_bytes);
  }
  if (!queue.takes_time) room = std::min(room, queue.untimed_per_sm - std::min(queue.untimed_per_sm, used.blocks));
  queue.total_room += u64{room} - queue.room[sm];
  queue.room[sm] = static_cast<u16>(room);
}

void Dispatcher::change_usage(u32 sm, const Usage& usage, bool takes) {
  const u32 sign = takes ? 1 : ~0U;
  usage_[sm].blocks += sign * usage.blocks;
  usage_[sm].warps += sign * usage.warps;
  usage_[sm].registers += sign * usage.registers;
  usage_[sm].shared_bytes += sign * usage.shared_bytes;
  for (BlockQueue* queue : queues_) update_room(*queue, sm);
}

void Dispatcher::add(BlockQueue& queue) {
  queue.room.assign(sites_.size(), 0);
  queue.total_room = 0;
  for (u32 sm = 0; sm < sites_.size(); ++sm) update_room(queue, sm);
  queues_.insert(std::ranges::upper_bound(queues_, queue.priority, {}, &BlockQueue::priority), &queue);
  stalled_ = false;
}

void Dispatcher::remove(const BlockQueue& queue) { std::erase(queues_, &queue); }

void Dispatcher::release(u32 sm, const Occupancy& occupancy, Cycle time) {
  releases_.push({time, sm, usage_of(occupancy)});
}

bool Dispatcher::has_work(Cycle now) const {
  return std::ranges::any_of(queues_, [&](const BlockQueue* queue) {
    return !stalled_ || held_back_since_ || !releases_.empty() || queue->not_before >= now;
  });
}

u32 Dispatcher::ask_placer(std::span<const u16> room, u64 block, Cycle now) {
  const u32 sm = placer_->place(room, block, now);
  if (sm != kNoSm && (sm >= room.size() || room[sm] == 0))
    placer_->refuse(
        fmt::format("put block {} on SM {}, which {}", block, sm, sm < room.size() ? "has no room" : "does not exist"));
  if (sm != kNoSm || std::ranges::any_of(usage_, &Usage::blocks)) {
    held_back_since_.reset();
  } else if (now - held_back_since_.emplace(held_back_since_.value_or(now)) > kLongestHoldingBack) {
    placer_->refuse(fmt::format("has kept block {} from an empty GPU for {} cycles", block, kLongestHoldingBack));
  }
  return sm;
}

// A cluster lies within one GPC, on the SMs that have most room.
bool Dispatcher::choose_sms(BlockQueue& queue, Cycle now) {
  if (queue.total_room < queue.cluster_blocks) return false;
  placer_->wake_if_due(now);
  if (queue.next == 0) placer_->on_launch(queue.clusters * queue.cluster_blocks, queue.cluster_blocks);
  if (queue.cluster_blocks == 1) {
    chosen_.assign(1, ask_placer(queue.room, queue.next, now));
    return chosen_.front() != kNoSm;
  }
  std::vector<u32> gpc_room(config_.layout.gpcs);
  for (u32 sm = 0; sm < sites_.size(); ++sm) gpc_room[sites_[sm].gpc] += queue.room[sm];
  if (std::ranges::max(gpc_room) < queue.cluster_blocks) return false;
  std::vector<u16> room = queue.room;
  for (u32 sm = 0; sm < sites_.size(); ++sm) room[sm] = gpc_room[sites_[sm].gpc] >= queue.cluster_blocks ? room[sm] : 0;
  const u32 first = ask_placer(room, queue.next * queue.cluster_blocks, now);
  if (first == kNoSm) return false;
  const u32 gpc = sites_[first].gpc;
  for (u32 sm = 0; sm < sites_.size(); ++sm) room[sm] = sites_[sm].gpc == gpc ? room[sm] : 0;
  for (chosen_.clear(); chosen_.size() < queue.cluster_blocks; --room[chosen_.back()]) {
    chosen_.push_back(static_cast<u32>(std::ranges::max_element(room) - room.begin()));
  }
  return true;
}

bool Dispatcher::start_next(BlockQueue& queue, Cycle now) {
  if (queue.not_before > now || (reserved_for_ != nullptr && reserved_for_ != &queue) || !choose_sms(queue, now))
    return false;
  for (const u32 sm : chosen_) {
    if (usage_[sm].blocks == 0) carve_outs_[sm] = queue.occupancy.carve_out;
    change_usage(sm, usage_of(queue.occupancy), true);
  }
  if (queue.takes_time) rate_.reserve(now, FineCycles::of(config_.dispatch.cycles_per_block) * queue.cluster_blocks);
  const u64 cluster = queue.next++;
  if (queue.next == queue.clusters) remove(queue);
  queue.start_cluster(cluster, chosen_, now);
  return true;
}

void Dispatcher::dispatch(Cycle now, Cycle until) {
  stalled_ = false;
  for (now = std::max(now, rate_.free_at()); now < until;) {
    for (; !releases_.empty() && releases_.top().time <= now; releases_.pop()) {
      change_usage(releases_.top().sm, releases_.top().usage, false);
      placer_->on_block_end(releases_.top().sm, now);
    }
    // By index, since a queue that runs dry leaves the list.
    bool started = false;
    for (size_t i = 0; !started && i < queues_.size(); ++i) started = start_next(*queues_[i], now);
    stalled_ = !started;
    if (started) {
      now = std::max(now, rate_.free_at());
      continue;
    }
    Cycle next = releases_.empty() ? kNever : releases_.top().time;
    for (const BlockQueue* queue : queues_) next = std::min(next, queue->not_before > now ? queue->not_before : kNever);
    now = next;
  }
}

}  // namespace warpsim
