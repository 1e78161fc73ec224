// The board's short cuts give what a plain search of its warps would.
#include "sim/core/issue_board.h"

#include <map>
#include <random>
#include <tuple>

#include "tests/support/catch.h"

namespace warpsim {
namespace {

// Runs warps of random instructions on a board, and beside it on plain numbers.
class BoardRig {
 public:
  BoardRig(WarpAges::Favour favour, u32 slots) : favours_oldest_(favour == WarpAges::Favour::oldest), slots_(slots) {
    board_.favour(favour);
  }

  void step() {
    if (warps_.empty() || (warps_.size() < slots_ && random_() % 8 == 0)) start_warp();
    const auto [time, slot] = first_by_search();
    REQUIRE(board_.first_time() == time);
    REQUIRE(board_.first_slot() == slot);
    REQUIRE((board_.able_at(time) >> slot & 1U) == 1);
    board_.begin_epoch(time);
    issue(slot, time);
    board_.choose();
  }

 private:
  struct Plain {
    s64 started;
    Cycle ready;
    Pipe pipe;
  };

  // Mostly short, and now and then beyond what the board keeps near.
  Cycle any_wait() {
    const u64 most = random_() % 16 != 0 ? 8 : random_() % 8 != 0 ? 600 : 200'000;
    return 1 + static_cast<Cycle>(random_() % most);
  }
  Pipe any_pipe() { return static_cast<Pipe>(random_() % kPipeNames.size()); }

  void start_warp() {
    WarpSet others = 0;
    for (const auto& warp : warps_) others |= WarpSet{1} << warp.first;
    const auto slot = static_cast<u32>(std::countr_one(others));
    const Plain& warp = warps_[slot] = {++started_, now_ + any_wait(), any_pipe()};
    board_.start(slot, others);
    board_.add(slot, warp.pipe, warp.ready);
  }

  std::pair<Cycle, u32> first_by_search() {
    std::tuple first(kNever, true, s64{0}, 0U);
    for (const auto& [slot, warp] : warps_) {
      first = std::min(first, {std::max({now_, warp.ready, free_[warp.pipe]}), slot != last_,
                               favours_oldest_ ? warp.started : -warp.started, slot});
    }
    return {std::get<0>(first), std::get<3>(first)};
  }

  void issue(u32 slot, Cycle time) {
    Plain& warp = warps_[slot];
    now_ = time + 1;
    last_ = slot;
    board_.issue(slot, warp.pipe, time, time + 2, now_);
    board_.keep_busy_until(warp.pipe, free_[warp.pipe] = time + 1 + any_wait());
    warp = {warp.started, time + any_wait(), any_pipe()};
    if (random_() % 16 == 0) {
      warps_.erase(slot);
      board_.remove(slot);
    } else if (warp.ready - time < IssueBoard::kNearCycles) {
      board_.replace(slot, warp.pipe, warp.ready);
    } else {
      board_.remove(slot);
      board_.add(slot, warp.pipe, warp.ready);
    }
  }

  IssueBoard board_;
  bool favours_oldest_;
  u32 slots_;
  std::mt19937_64 random_{5};
  std::map<u32, Plain> warps_;
  std::map<Pipe, Cycle> free_;
  Cycle now_ = 0;
  s64 started_ = 0;
  u32 last_ = 0;
};

TEST_CASE("the first warp to issue is the soonest, then the last to have issued, then the favoured by age") {
  for (const WarpAges::Favour favour : {WarpAges::Favour::youngest, WarpAges::Favour::oldest}) {
    for (const u32 slots : {2U, 16U, kMostWarpsPerScheduler}) {
      CAPTURE(favour, slots);
      BoardRig rig(favour, slots);
      for (u32 step = 0; step < 20'000; ++step) rig.step();
    }
  }
}

TEST_CASE("a warp's wait is charged to its pipe only while that is blocked") {
  IssueBoard board;
  CHECK(board.first_time() == kNever);
  for (const u32 slot : {0U, 1U}) {
    board.start(slot, slot);
    board.add(slot, Pipe::xu, 10);
  }
  board.issue(0, Pipe::xu, 13, 21, 14);
  const IssueBoard::Waited waited = board.waited(1, Pipe::xu, 25);
  CHECK(waited.in_all == 15);
  CHECK(waited.for_pipe == 7);
}

}  // namespace
}  // namespace warpsim
