// Cache-conscious wavefront scheduling (Rogers, O'Connor and Aamodt, MICRO 2012), and the fixed limit on warps that
// the paper compares it with:
//   warpsim run thrash.yaml --set layout.sms=4 --plugin build/ccws.so --set sm.scheduler=ccws
#include <warpsim/policies.h>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <vector>

using namespace warpsim;

namespace {

// Greedy, then oldest, among the warps that a policy allows.
class Throttling : public WarpScheduler {
 public:
  explicit Throttling(const Shape& shape) : warps_(shape.warps) {}

  void on_start(u32 slot) override { oldest_first_.push_back(slot); }
  void on_end(u32 slot) override { std::erase(oldest_first_, slot); }

 protected:
  u32 pick_among(WarpSet allowed, u32 last) const {
    if ((allowed >> last & 1U) != 0) return last;
    const auto found = std::ranges::find_if(oldest_first_, [&](u32 slot) { return (allowed >> slot & 1U) != 0; });
    return found != oldest_first_.end() ? *found : kNoWarp;
  }

  const ResidentWarps& warps_;
  std::vector<u32> oldest_first_;
};

// Only the oldest few warps run. One that waits at a barrier gives up its place, or the others could never reach it.
class WarpLimit final : public Throttling {
 public:
  WarpLimit(const PolicySetup& setup, const Shape& shape)
      : Throttling(shape), limit_(static_cast<int>(setup.parameter("warps"))) {}

  u32 pick(WarpSet ready, u32 last, Cycle /*now*/) override {
    WarpSet allowed = 0;
    for (const u32 slot : oldest_first_) {
      if (std::popcount(allowed) < limit_ && !warps_.waits_for_others(slot)) allowed |= WarpSet{1} << slot;
    }
    return pick_among(ready & allowed, last);
  }

 private:
  int limit_;
};

// A warp that misses on a line which it brought in, and which was pushed out, has lost locality. Its score jumps, and
// then decays. Scores are stacked, the highest first, and warps that fall beyond a cutoff may issue no load.
class Ccws final : public Throttling {
 public:
  Ccws(const PolicySetup& setup, const Shape& shape)
      : Throttling(shape),
        throttle_(setup.parameter("throttle")),
        base_score_(static_cast<Cycle>(setup.parameter("base_score"))),
        victim_tags_(static_cast<size_t>(setup.parameter("victim_tags"))),
        lost_lines_(setup.counter("lost_lines")),
        declined_(setup.counter("declined")) {}

  void on_start(u32 slot) override {
    Throttling::on_start(slot);
    states_[slot] = {};
  }

  bool watches_l1() const override { return true; }

  void on_l1(const L1Event& event) override {
    if (event.kind == L1Event::Kind::eviction) return note_eviction(event.line);
    if (event.kind != L1Event::Kind::miss || event.slot == kNoWarp) return;
    owners_[event.line] = event.slot;
    WarpState& warp = states_[event.slot];
    if (std::erase(warp.victims, event.line) == 0) return;
    ++lost_lines_;
    const double lost_per_issue = ++lost_ / std::max(issued_, 1.0);
    warp.raised_until = event.time + static_cast<Cycle>(lost_per_issue * throttle_ * static_cast<double>(cutoff()));
  }

  u32 pick(WarpSet ready, u32 last, Cycle now) override {
    stack_.clear();
    for (const u32 slot : oldest_first_) {
      const Stacked warp{std::max(base_score_, states_[slot].raised_until - now), slot};
      stack_.insert(std::ranges::upper_bound(stack_, warp.score, std::greater{}, &Stacked::score), warp);
    }
    Cycle below = 0;
    for (const auto [score, slot] : stack_) {
      const WarpSet warp = ready & WarpSet{1} << slot;
      if (warp != 0 && below >= cutoff() && warps_.loads_next(slot)) ready &= ~warp;
      below += score;
    }
    const u32 slot = pick_among(ready, last);
    issued_ += slot != kNoWarp ? 1 : 0;
    declined_ += slot == kNoWarp ? 1 : 0;
    return slot;
  }

 private:
  struct WarpState {
    std::deque<LineNumber> victims;  // the oldest first
    Cycle raised_until = 0;          // its score falls by one each cycle, and would be 0 then
  };

  struct Stacked {
    Cycle score;
    u32 slot;
  };

  Cycle cutoff() const { return static_cast<Cycle>(oldest_first_.size()) * base_score_; }

  void note_eviction(LineNumber line) {
    const auto owner = owners_.extract(line);
    if (!owner) return;
    std::deque<LineNumber>& victims = states_[owner.mapped()].victims;
    if (victims.size() == victim_tags_) victims.pop_front();
    victims.push_back(line);
  }

  double throttle_;
  Cycle base_score_;
  size_t victim_tags_;
  u64& lost_lines_;  // counters start again with each launch, so the two totals below are kept apart
  u64& declined_;
  double lost_ = 0;
  double issued_ = 0;
  std::array<WarpState, kMostWarpsPerScheduler> states_;
  std::unordered_map<LineNumber, u32> owners_;  // of the lines that this scheduler's warps have brought in
  std::vector<Stacked> stack_;
};

const RegisterPolicy<WarpLimit> kWarpLimit{
    {"warp_limit", "Greedy, then oldest, among the oldest few warps", {{"warps", 4, 1, 64, "Of each scheduler"}}}};

// Tuned on thrash.yaml. An H100 has a far larger L1 than the paper's GPU and longer misses, so its warps need more
// victim tags, and scores that take longer to decay.
const RegisterPolicy<Ccws> kCcws{{"ccws",
                                  "Cache-conscious wavefront scheduling",
                                  {{"throttle", 2, 0, 1000, "How far lost locality raises a score", false},
                                   {"base_score", 6400, 1, 100000, "Of a warp that has lost none"},
                                   {"victim_tags", 32, 1, 1024, "Evicted lines that each warp remembers"}}}};

}  // namespace
