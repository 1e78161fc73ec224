// The order within each block that hides latency with the registers that are left.
#include <algorithm>
#include <array>
#include <set>

#include "isa/lower/dependences.h"
#include "isa/lower/passes.h"
#include "isa/lower/range_maxima.h"

namespace warpsim::ir {
namespace {

// The cycles between two instructions of a class that the scheduler plans with: a warp over the lanes of its pipe.
u32 issue_interval(OpClass op_class) {
  switch (op_class) {
    case OpClass::fp32:
    case OpClass::move: return 1;
    case OpClass::memory: return 3;
    case OpClass::multiply_wide: return 4;
    case OpClass::tensor:
    case OpClass::transcendental: return 8;
    default: return 2;
  }
}

// List scheduling from the block's end upwards, which gives the orders that ptxas does: a load starts as late as its
// latency allows, and just before its use if registers are short. An instruction may sink below its place only if the
// registers suffice all the way down.
class LatencyScheduler {
 public:
  LatencyScheduler(const BasicBlock& block, const Dependences& graph, u32 budget)
      : code_(block.code),
        graph_(graph),
        budget_(static_cast<s32>(budget)),
        live_after_(code_.size()),
        nodes_(code_.size()) {
    start_at_end();
    for (auto node = static_cast<u32>(code_.size()); node-- > 0;) {
      live_after_.add(node, node + 1, live_);
      move_above(node);
    }
    start_at_end();
    s64 steps = 0;
    for (u32 node = 0; node < code_.size(); ++node) {
      s64 depth = steps;
      steps += code_[node].step ? 1 : 0;
      u32 trips = 0;
      for (const auto& [earlier, latency] : graph.nodes[node].before) {
        depth = std::max(depth, nodes_[earlier].depth + latency);
        trips = std::max(trips, nodes_[earlier].trips + (latency != 0 && goes_far(code_[earlier]) ? 1 : 0));
      }
      nodes_[node] = {
          .depth = depth, .trips = trips, .unplaced_users = static_cast<u32>(graph.nodes[node].after.size())};
      if (nodes_[node].unplaced_users == 0) candidates_.emplace(depth, node);
    }
  }

  // Raises the budget to so many words more than the present order needs.
  void ensure_spare(u32 words) {
    budget_ = std::max(budget_, live_after_.most(0, code_.size()) + static_cast<s32>(words));
  }

  std::vector<u32> run() {
    std::vector<u32> order;
    order.reserve(code_.size());
    for (tail_ = static_cast<u32>(code_.size()); tail_-- > 0;) {
      while (!nodes_[tail_].is_placed) place(order.emplace_back(choose()));
    }
    std::ranges::reverse(order);
    return order;
  }
  u64 clock() const { return clock_; }

 private:
  static constexpr size_t kCandidatesTried = 24;  // the deepest; it bounds the time for each choice
  static constexpr s64 kFurthestBehind = 80;      // cycles; what could issue longer before the deepest gets no register

  // Its times are counted back from the block's end, but for `depth`.
  struct Node {
    s64 depth = 0;  // the cycles from the block's start before it could issue
    u32 trips = 0;  // to global memory, one after another, before it can issue
    u64 ready_at = 0;
    u32 unplaced_users = 0;
    bool is_placed = false;
  };

  void start_at_end() {
    is_live_.clear();
    for (const Dependences::LiveWord& word : graph_.words) is_live_.push_back(word.lives_on);
    live_ = static_cast<s32>(std::ranges::count(is_live_, true));
  }
  // How many more words are live above it than below.
  s32 growth(u32 node) const {
    s32 words = 0;
    for (const u32 word : graph_.nodes[node].reads) words += is_live_[word] ? 0 : 1;
    for (const u32 word : graph_.nodes[node].writes) words -= is_live_[word] ? 1 : 0;
    return words;
  }
  void move_above(u32 node) {
    live_ += growth(node);
    for (const u32 word : graph_.nodes[node].reads) is_live_[word] = true;
  }

  u64 start_of(u32 node) const {
    const std::optional<MachineStep>& step = code_[node].step;
    return step ? std::max({clock_, nodes_[node].ready_at, pipes_[static_cast<size_t>(step->op_class)]}) : clock_;
  }
  bool fits(u32 node) const {
    const s32 words = growth(node);
    if (words <= 0 || node == tail_) return true;
    return nodes_[node].depth + kFurthestBehind >= candidates_.begin()->first &&
           std::max(live_, live_after_.most(node, tail_)) + words <= budget_;
  }

  // Of the deepest instructions that fit in the registers, the one that need wait least.
  u32 choose() const {
    u32 best = kNone;
    size_t tried = 0;
    for (const auto& [depth, node] : candidates_) {
      if (++tried > kCandidatesTried) break;
      if ((best != kNone && start_of(node) >= start_of(best)) || !fits(node)) continue;
      best = node;
      if (start_of(best) == clock_) break;
    }
    return best == kNone || start_of(tail_) < start_of(best) ? tail_ : best;
  }

  // Sinking keeps its operands live down to here, and its results no longer are above.
  void place(u32 node) {
    for (const u32 word : graph_.nodes[node].writes) {
      if (is_live_[word]) live_after_.add(node, tail_ + 1, -1);
    }
    for (const u32 word : graph_.nodes[node].reads) {
      if (!is_live_[word]) live_after_.add(graph_.words[word].readers.back(), tail_ + 1, 1);
    }
    move_above(node);
    nodes_[node].is_placed = true;
    candidates_.erase({nodes_[node].depth, node});
    const u64 start = start_of(node);
    if (const std::optional<MachineStep>& step = code_[node].step) {
      clock_ = start + 1;
      pipes_[static_cast<size_t>(step->op_class)] = start + issue_interval(step->op_class);
    }
    for (const auto& [earlier, latency] : graph_.nodes[node].before) {
      Node& maker = nodes_[earlier];
      // A load whose user also awaits a gather starts with that one's indices.
      const bool skips_trip = goes_far(code_[earlier]) && nodes_[node].trips > maker.trips + 1;
      maker.ready_at = std::max(maker.ready_at, start + u64{latency} * (skips_trip ? 2 : 1));
      if (--maker.unplaced_users == 0) candidates_.emplace(maker.depth, earlier);
    }
  }

  const std::vector<Instruction>& code_;
  const Dependences& graph_;
  s32 budget_;
  RangeMaxima live_after_;  // the words live after each instruction, if the rest keep their order
  std::vector<Node> nodes_;
  std::vector<bool> is_live_;  // by word: above all that has been placed
  s32 live_ = 0;
  std::set<std::pair<s64, u32>, std::greater<>> candidates_;  // by depth
  std::array<u64, kOpClasses> pipes_{};
  u64 clock_ = 0;
  u32 tail_ = 0;  // the last that is not yet placed
};

bool accesses_global(const BasicBlock& block) { return std::ranges::any_of(block.code, goes_far); }

// An access keeps its address for some time after its issue, so a block with several needs a pair for the next too.
u32 address_pairs_in(const BasicBlock& block) {
  constexpr size_t kMostPairs = 2;
  std::set<Value> addresses;
  for (const Instruction& instruction : block.code) {
    if (goes_far(instruction) && !instruction.inputs.empty()) addresses.insert(instruction.inputs[0]);
  }
  return static_cast<u32>(std::min(addresses.size(), kMostPairs));
}

const RegisterHabits& habits_of(const Routine& routine) { return routine.mnemonics->target().habits; }

// Pairs and quads of registers must be aligned, which leaves gaps.
u32 usable_in(const Routine& routine, const BasicBlock& block, u32 words) {
  return words - std::min(words, habits_of(routine).words_held_back + address_pairs_in(block));
}

// However short registers are, ptxas keeps room for a second load to be in flight.
u32 least_spare_in(const Routine& routine, const BasicBlock& block) {
  u32 words = habits_of(routine).least_spare_words;
  for (const Instruction& instruction : block.code) {
    if (goes_far(instruction))
      words = std::max(words, static_cast<u32>(instruction.results.size() - instruction.op_results));
  }
  return words;
}

}  // namespace

void schedule_for_latency(Routine& routine, bool keeps_accesses, std::optional<u32> words) {
  const Liveness liveness(routine);
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    BasicBlock& block = routine.blocks[b];
    const Dependences graph(routine, b, liveness, keeps_accesses);
    LatencyScheduler scheduler(block, graph, words ? usable_in(routine, block, *words) : 0);
    if (words) scheduler.ensure_spare(least_spare_in(routine, block));
    reorder(block, scheduler.run());
  }
}

double speedup_from_words(const Routine& routine, bool keeps_accesses, u32 words, u32 more_words) {
  const Liveness liveness(routine);
  const Loops loops(routine, Dominators(routine));
  double before = 1, after = 1;
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    const BasicBlock& block = routine.blocks[b];
    const Dependences graph(routine, b, liveness, keeps_accesses);
    const auto cycles_with = [&](u32 budget) {
      LatencyScheduler scheduler(block, graph, usable_in(routine, block, budget));
      scheduler.run();
      return loops.runs_assumed(b) * static_cast<double>(scheduler.clock());
    };
    const double cycles = cycles_with(words);
    before += cycles;
    after += accesses_global(block) ? cycles_with(more_words) : cycles;
  }
  return before / after;
}

}  // namespace warpsim::ir
