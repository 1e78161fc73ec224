// Blocks, warps and their storage; the burst loop is in burst.cpp.
#include "sim/exec/executor.h"

#include <algorithm>

#include "sim/exec/addressing.h"
#include "sim/exec/fault_message.h"
#include "sim/exec/mbarrier.h"
#include "sim/exec/stepper.h"

namespace warpsim {
namespace {

template <class Item>
Item take_last(std::vector<Item>& items) {
  Item item = std::move(items.back());
  items.pop_back();
  return item;
}

}  // namespace

Executor::Executor(World& world, u32 sm)
    : world_(world), sm_(sm), independent_(world.config.sm.divergence == "independent") {
  log.is_direct = world.options.is_followed();
}

Executor::~Executor() = default;

Block& Executor::start_block(Grid& grid, u64 index, bool timed) {
  Block& block = *blocks_.emplace_back(spare_blocks_.empty() ? std::make_unique<Block>() : take_last(spare_blocks_));
  block.grid = &grid;
  block.executor = this;
  block.index = index;
  block.rank = 0;
  block.timed = timed;
  block.successors = 0;
  block.instructions = 0;
  block.live_warps = grid.warps;
  block.tensor_memory.release_all();  // other blocks may look before it is set up
  if (grid.launch.cluster.volume() > 1 || world_.options.stepper != nullptr) set_up(block);
  return block;
}

void Executor::set_up(Block& block) {
  const Grid& grid = *block.grid;
  block.has_warps = true;
  block.coordinates = grid.coordinates_of(block.index);
  if (block.warps.empty() && !scratch_->spare_warps.empty()) block.warps = take_last(scratch_->spare_warps);
  block.warps.resize(grid.warps);
  for (u32 i = 0; i < grid.warps; ++i)
    block.slots[i] = static_cast<u16>(spare_slots_.empty() ? slots_++ : take_last(spare_slots_));
  block.has_unused_warps = false;
  restart(block);
}

void Executor::restart(Block& block) {
  const Grid& grid = *block.grid;
  for (const u32 id : Bits{block.open_barriers}) block.barriers[id] = {};
  block.suspended = block.open_barriers = 0;
  block.shared.resize(grid.shared_end);
  std::fill(block.shared.begin() + first_open_shared_byte(grid), block.shared.end(), 0);
  block.tensor_memory.release_all();
  if (checker() != nullptr) checker()->begin_block(block);
  if (std::exchange(block.has_unused_warps, true)) return;

  const bool is_stepped = world_.options.stepper != nullptr;
  const u64 period = world_.period;
  for (u32 i = 0, threads = grid.threads; Warp & warp : block.warps) {
    static_cast<WarpHistory&>(warp) = {};
    warp.started_in = warp.ran_in = period;
    warp.block = &block;
    warp.state = WarpState::ready;
    warp.is_stepped = is_stepped;
    warp.index = i;
    warp.slot = block.slots[i];
    warp.paths.start(kAllLanes >> (kWarpSize - std::min(kWarpSize, threads - i * kWarpSize)));
    ++i;
  }
}

void Executor::forget_warps_of(const Block& block) {
  const auto is_its = [&](const Warp* warp) { return warp->block == &block; };
  if (!woken.empty()) std::erase_if(woken, is_its);
  if (!awaiting_commit_.empty()) std::erase_if(awaiting_commit_, is_its);
}

// The next block to start on this host thread then finds them in the host's cache. The commit, the sanitizer and a
// debugger may still look at them.
void Executor::give_back_warps(Block& block) {
  if (block.warps.empty() || block.cluster || world_.options.is_followed()) return;
  forget_warps_of(block);
  scratch_->spare_warps.push_back(std::exchange(block.warps, {}));
}

void Executor::tear_down(Block& block) {
  block.has_warps = false;
  for (Warp& warp : block.warps) {
    if (warp.state != WarpState::done) end_warp(warp);
  }
  for (u32 i = block.grid->warps; i-- != 0;) spare_slots_.push_back(block.slots[i]);
  give_back_warps(block);
  forget_warps_of(block);
}

void Executor::start_successor(Block& block) {
  forget_warps_of(block);
  block.coordinates = block.grid->coordinates_of(++block.index);
  --block.successors;
  block.instructions = 0;
  block.live_warps = block.grid->warps;
  restart(block);
}

void Executor::end_block(Block& block) {
  if (block.has_warps) tear_down(block);
  if (checker() != nullptr) checker()->end_block(block);
  if (block.cluster) block.cluster->blocks[block.rank] = nullptr;
  block.cluster.reset();
  const auto place = std::ranges::find(blocks_, &block, &std::unique_ptr<Block>::get);
  spare_blocks_.push_back(std::move(*place));
  blocks_.erase(place);
}

void Executor::end_warp(Warp& warp) {
  warp.state = WarpState::done;
  warp.rows = {};
  if (warp.storage != nullptr) scratch_->spare_storage.push_back(std::move(warp.storage));
}

void Warp::make_room(const CallFrame& frame, const LinkedFunction& function) {
  const auto at_least = [](auto& items, size_t count) {
    if (items.size() < count) items.resize(count);
  };
  at_least(storage->rows, frame.first_row + function.rows);
  at_least(storage->predicates, frame.first_predicate + function.predicates);
  at_least(storage->local, (size_t{frame.local_base} + function.local_bytes) / 4);
  rows = {storage->rows.data(), block->grid->program.functions[0].rows};
  predicates = storage->predicates.data();
  predicates[0] = kAllLanes;
}

Frame Executor::frame_of(const Warp& warp, const Path& path) const {
  if (path.frame == 0) return {warp.rows.data(), warp.block->grid->constants.data(), warp.predicates};
  const CallFrame& frame = warp.frames[path.frame];
  LaneMask* predicates = warp.predicates + frame.first_predicate;
  predicates[0] |= path.lanes;  // other lanes may be using this word for another function's predicate
  return {warp.rows.data() + frame.first_row, warp.block->grid->constants.data(), predicates};
}

const Region* Executor::find_region(u64 address) {
  for (const Region* recent : recent_regions_) {
    if (recent != nullptr && recent->holds(address, 1)) return likely_region(address) = recent;
  }
  const Region* region = world_.memory.find(address);
  if (region == nullptr || !world_.memory.is_open_to(*region, world_.device)) return nullptr;
  return likely_region(address) = recent_regions_[next_recent_++ % recent_regions_.size()] = region;
}

void Executor::note_managed_touch(const Region& region, u64 address, u64 bytes) {
  // Warps go over the same few granules again and again, so most repeats are among the latest.
  constexpr size_t kLatest = 8;
  const u64 granule_bytes = world_.config.host.migration_granule.count;
  const u64 first = address - (address - region.address) % granule_bytes;
  for (u64 granule = first; granule < address + bytes; granule += granule_bytes) {
    const auto latest = std::span(managed_touches).last(std::min(kLatest, managed_touches.size()));
    const ManagedTouch touch{grid_, granule};
    if (std::ranges::find(latest, touch) == latest.end()) managed_touches.push_back(touch);
  }
}

void Executor::fault(FaultKind kind, const Op& op, u32 lane, std::string_view cause, std::string_view hint,
                     u32 byte) const {
  const std::string message = thread_message({*warp_, op, lane, byte}, "error", cause, hint);
  if (Stepper* stepper = world_.options.stepper) stepper->on_fault(message, warp_, lane);
  throw LaunchFault{grid_->launch.id, {kind, message}};
}

void Executor::warn(const Op& op, u32 lane, std::string_view cause) {
  if (grid_->warned_origins.contains(op.origin)) return;
  log.defer([&grid = *grid_, origin = op.origin, message = thread_message({*warp_, op, lane}, "warning", cause)] {
    if (grid.warned_origins.insert(origin).second) grid.warnings.push_back(message);
  });
}

void Executor::refresh_logged_state() {
  if (warp_->logged_in == world_.epoch) return;
  warp_->logged_in = world_.epoch;
  warp_->logged_atomic = false;
  warp_->awaited.clear();
}

void Executor::await_results(const Op& op) {
  refresh_logged_state();
  warp_->awaited.insert(warp_->awaited.end(), op.operands, op.operands + op.results);
  interrupted_ = true;
}

void Executor::note_logged_atomic() {
  refresh_logged_state();
  warp_->logged_atomic = true;
}

void Executor::await_commit() {
  warp_->state = WarpState::awaiting_commit;
  awaiting_commit_.push_back(warp_);
}

void Executor::begin_epoch() {
  if (native_.generation != world_.memory.generation()) {
    native_.generation = world_.memory.generation();
    likely_regions_ = {};
    recent_regions_ = {};
  }
  for (Warp* warp : awaiting_commit_) {
    warp->state = WarpState::blocked;
    wake(*warp);
  }
  awaiting_commit_.clear();
}

Ticket Executor::complete_later(std::vector<Completion> completions) {
  if (!timed_) {
    for (const Completion& completion : completions) deliver(*this, completion);
    return Ticket::none;
  }
  if (spare_tickets_.empty()) {
    spare_tickets_.push_back(static_cast<Ticket>(in_flight_.size()));
    in_flight_.emplace_back();
  }
  const Ticket ticket = take_last(spare_tickets_);
  in_flight_[static_cast<size_t>(ticket)] = {block().cluster, std::move(completions)};
  return ticket;
}

void Executor::complete(Ticket ticket, Cycle now) {
  log.set_time(now);
  const InFlight due = std::exchange(in_flight_[static_cast<size_t>(ticket)], {});
  spare_tickets_.push_back(ticket);
  for (const Completion& completion : due.completions) {
    // Another block of the cluster may have ended since.
    if (!due.cluster || std::ranges::count(due.cluster->blocks, completion.block) != 0) deliver(*this, completion);
  }
}

bool Executor::time_out_waits() {
  bool any = false;
  for (const auto& block : blocks_) {
    any |= block->suspended != 0;
    resume_suspended(*block, true);
  }
  return any;
}

}  // namespace warpsim
