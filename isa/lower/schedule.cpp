// The order within each block: first one that needs few registers, then one that hides latency with what is left.
#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "isa/lower/dependences.h"
#include "isa/lower/graph.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// Counts the live words as a block's instructions are placed one by one.
class Placer {
 public:
  explicit Placer(const Dependences& graph)
      : graph_(graph), is_placed_(graph.nodes.size()), live_(static_cast<s32>(graph.live_at_start)) {
    for (const Dependences::LiveWord& word : graph.words)
      unread_.push_back(static_cast<u32>(word.readers.size()) + (word.lives_on ? 1 : 0));
    for (const Dependences::Node& node : graph.nodes) waits_for_.push_back(static_cast<u32>(node.before.size()));
  }

  bool is_placed(u32 node) const { return is_placed_[node]; }
  bool is_ready(u32 node) const { return waits_for_[node] == 0; }
  s32 live() const { return live_; }
  s32 peak() const { return peak_; }
  const std::vector<u32>& order() const { return order_; }

  // Whether placing one of its readers would free the word.
  bool is_last_read(u32 word) const {
    const u32 writer = graph_.words[word].writer;
    return unread_[word] == 1 && (writer == kNone || is_placed_[writer]);
  }
  s32 words_written(u32 node) const {
    return static_cast<s32>(
        std::ranges::count_if(graph_.nodes[node].writes, [&](u32 word) { return unread_[word] != 0; }));
  }
  s32 growth(u32 node) const {
    return words_written(node) - static_cast<s32>(std::ranges::count_if(graph_.nodes[node].reads,
                                                                        [&](u32 word) { return is_last_read(word); }));
  }

  void place(u32 node) {
    live_ += growth(node);
    peak_ = std::max(peak_, live_);
    for (const u32 word : graph_.nodes[node].reads) --unread_[word];
    for (const auto& [later, latency] : graph_.nodes[node].after) --waits_for_[later];
    is_placed_[node] = true;
    order_.push_back(node);
  }

  // Places what was waiting only for this node, if that grows the live words by at most `most_growth`, and so on.
  void place_those_that_wait(u32 node, s32 most_growth) {
    for (std::vector<u32> work{node}; !work.empty();) {
      const u32 last = work.back();
      work.pop_back();
      for (const auto& [later, latency] : graph_.nodes[last].after) {
        if (is_placed_[later] || waits_for_[later] != 0 || growth(later) > most_growth) continue;
        if (growth(later) == 0 && words_written(later) == 0) continue;  // it would only hold a predicate for longer
        place(later);
        work.push_back(later);
      }
    }
  }

  // First places all that it depends on.
  void place_with_inputs(u32 node, s32 most_growth) {
    for (std::vector<std::pair<u32, size_t>> path{{node, 0}}; !path.empty();) {
      auto& [last, next] = path.back();
      if (const auto& before = graph_.nodes[last].before; next == before.size()) {
        if (!is_placed_[last]) place(last);
        place_those_that_wait(last, most_growth);
        path.pop_back();
      } else if (const u32 earlier = before[next++].node; !is_placed_[earlier]) {
        path.emplace_back(earlier, 0);
      }
    }
  }

 private:
  const Dependences& graph_;
  std::vector<u32> unread_;     // by word
  std::vector<u32> waits_for_;  // by node
  std::vector<bool> is_placed_;
  std::vector<u32> order_;
  s32 live_;
  s32 peak_ = 0;
};

// Each keeps the order as written, but puts off some instructions until something needs them.
enum class Frugality : u8 {
  eager,   // those that read no word
  lazy,    // all that would take another register; and it brings forward those that free one
  prompt,  // as eager; and it brings forward all that take none
};

Placer place_frugally(const BasicBlock& block, const Dependences& graph, Frugality frugality) {
  const bool is_lazy = frugality == Frugality::lazy;
  const s32 most_growth = frugality == Frugality::eager ? std::numeric_limits<s32>::min() : is_lazy ? -1 : 0;
  Placer placer(graph);
  for (u32 node = 0; node < graph.nodes.size(); ++node) {
    const std::vector<u32>& reads = graph.nodes[node].reads;
    const bool has_effect = !block.code[node].is_pure() && graph.nodes[node].writes.empty();
    const bool frees = std::ranges::any_of(reads, [&](u32 word) { return placer.is_last_read(word); });
    if (has_effect || (is_lazy ? frees && placer.growth(node) <= 0 : !reads.empty()))
      placer.place_with_inputs(node, most_growth);
  }
  for (u32 node = 0; node < graph.nodes.size(); ++node) placer.place_with_inputs(node, most_growth);
  return placer;
}

// Takes the one that needs the fewest registers. The lazy order wins on code that does one step for many elements
// before the next step, and loses on chains that share their operands. The prompt one wins where such chains follow all
// the loads.
std::vector<u32> frugal_order(const BasicBlock& block, Dependences& graph) {
  for (Dependences::Node& node : graph.nodes) std::ranges::sort(node.before, {}, &Dependences::Edge::node);
  const std::array placers{place_frugally(block, graph, Frugality::eager),
                           place_frugally(block, graph, Frugality::lazy),
                           place_frugally(block, graph, Frugality::prompt)};
  return std::ranges::min_element(placers, {}, &Placer::peak)->order();
}

// A segment tree: adds to a range of numbers, or finds their maximum, in logarithmic time.
class RangeMaxima {
 public:
  explicit RangeMaxima(size_t size) : leaves_(std::bit_ceil(size + 1)), most_(2 * leaves_), added_(2 * leaves_) {}

  void add(size_t begin, size_t end, s32 amount) { add(1, 0, leaves_, begin, end, amount); }
  s32 most(size_t begin, size_t end) const { return most(1, 0, leaves_, begin, end); }

 private:
  static constexpr s32 kNothing = -(1 << 30);

  void add(size_t node, size_t low, size_t high, size_t begin, size_t end, s32 amount) {
    if (end <= low || high <= begin) return;
    if (begin <= low && high <= end) {
      added_[node] += amount;
      most_[node] += amount;
      return;
    }
    add(2 * node, low, (low + high) / 2, begin, end, amount);
    add(2 * node + 1, (low + high) / 2, high, begin, end, amount);
    most_[node] = added_[node] + std::max(most_[2 * node], most_[2 * node + 1]);
  }

  s32 most(size_t node, size_t low, size_t high, size_t begin, size_t end) const {
    if (end <= low || high <= begin) return kNothing;
    if (begin <= low && high <= end) return most_[node];
    const size_t middle = (low + high) / 2;
    return added_[node] +
           std::max(most(2 * node, low, middle, begin, end), most(2 * node + 1, middle, high, begin, end));
  }

  size_t leaves_;
  std::vector<s32> most_, added_;
};

// The cycles between two instructions of a class that the scheduler plans with: a warp over the lanes of its pipe.
u32 issue_interval(OpClass op_class) {
  switch (op_class) {
    case OpClass::fp32:
    case OpClass::move: return 1;
    case OpClass::memory:
    case OpClass::multiply_wide: return 4;
    case OpClass::tensor:
    case OpClass::transcendental: return 8;
    default: return 2;
  }
}

// List scheduling. An instruction may go ahead of its place only if the registers suffice all the way back to there.
class LatencyScheduler {
 public:
  LatencyScheduler(const BasicBlock& block, const Dependences& graph, WordBudget budget)
      : code_(block.code),
        graph_(graph),
        budget_(static_cast<s32>(budget.words)),
        load_budget_(static_cast<s32>(budget.for_loads)),
        placer_(graph),
        live_after_(code_.size()),
        deadlines_(code_.size()),
        ready_at_(code_.size()) {
    Placer in_order(graph);
    s64 clock = 0;
    for (u32 node = 0; node < code_.size(); ++node) {
      in_order.place(node);
      live_after_.add(node, node + 1, in_order.live());
      deadlines_[node] = clock;
      clock += code_[node].step ? 1 : 0;
    }
    for (auto node = static_cast<u32>(code_.size()); node-- > 0;) {
      for (const auto& [later, latency] : graph.nodes[node].after)
        deadlines_[node] = std::min(deadlines_[node], deadlines_[later] - latency);
      if (placer_.is_ready(node)) candidates_.emplace(deadlines_[node], node);
    }
  }

  std::vector<u32> run() {
    for (; head_ < code_.size(); ++head_) {
      while (!placer_.is_placed(head_)) place(choose());
    }
    return placer_.order();
  }
  u64 clock() const { return clock_; }

 private:
  static constexpr size_t kCandidatesTried = 24;  // the most urgent; it bounds the time for each choice
  static constexpr s64 kFurthestAhead = 16;       // cycles; no register goes to what is needed later than that

  u64 start_of(u32 node) const {
    const std::optional<MachineStep>& step = code_[node].step;
    return step ? std::max({clock_, ready_at_[node], pipes_[static_cast<size_t>(step->op_class)]}) : clock_;
  }

  bool fits(u32 node, s32 growth) const {
    return deadlines_[node] <= deadlines_[head_] + kFurthestAhead &&
           std::max(placer_.live(), live_after_.most(head_, node)) + growth <=
               (goes_far(code_[node]) ? load_budget_ : budget_);
  }

  // Of the most urgent instructions that are ready and fit in the registers, the one that can start soonest. Once one
  // does not fit, no less urgent one may take a register. The next in the old order is always allowed.
  u32 choose() const {
    u32 best = kNone;
    size_t tried = 0;
    bool is_full = false;  // something more urgent is waiting for registers
    for (const auto& [deadline, node] : candidates_) {
      if (++tried > kCandidatesTried) break;
      if (const s32 growth = placer_.growth(node); growth > 0 && node != head_) {
        is_full = is_full || !fits(node, growth);
        if (is_full) continue;
      }
      if (best != kNone && start_of(node) >= start_of(best)) continue;
      best = node;
      if (start_of(best) == clock_) break;
    }
    return best == kNone || start_of(head_) < start_of(best) ? head_ : best;
  }

  // Going early makes its results live from here to its old place, and may end its operands' lives sooner.
  void place(u32 node) {
    live_after_.add(head_, node, placer_.words_written(node));
    for (const u32 word : graph_.nodes[node].reads) {
      if (placer_.is_last_read(word)) live_after_.add(head_, graph_.words[word].readers.back(), -1);
    }
    placer_.place(node);
    candidates_.erase({deadlines_[node], node});
    const u64 start = start_of(node);
    if (const std::optional<MachineStep>& step = code_[node].step) {
      clock_ = start + 1;
      pipes_[static_cast<size_t>(step->op_class)] = start + issue_interval(step->op_class);
    }
    for (const auto& [later, latency] : graph_.nodes[node].after) {
      ready_at_[later] = std::max(ready_at_[later], start + latency);
      if (placer_.is_ready(later)) candidates_.emplace(deadlines_[later], later);
    }
  }

  const std::vector<Instruction>& code_;
  const Dependences& graph_;
  const s32 budget_, load_budget_;
  Placer placer_;
  RangeMaxima live_after_;      // the words live after each instruction, if the rest keep their order
  std::vector<s64> deadlines_;  // when each must start for nothing to wait, in that order
  std::vector<u64> ready_at_;
  std::set<std::pair<s64, u32>> candidates_;
  std::array<u64, kOpClasses> pipes_{};
  u64 clock_ = 0;
  u32 head_ = 0;  // the first that is not yet placed
};

template <class Order>
void reorder_blocks(Routine& routine, bool keeps_accesses, Order order) {
  const Liveness liveness(routine);
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    BasicBlock& block = routine.blocks[b];
    Dependences graph(routine, block, liveness.in[b], liveness.out[b], keeps_accesses);
    std::vector<Instruction> code;
    code.reserve(block.code.size());
    for (const u32 node : order(block, graph)) code.push_back(std::move(block.code[node]));
    block.code = std::move(code);
  }
}

}  // namespace

void schedule_for_registers(Routine& routine, bool keeps_accesses) {
  reorder_blocks(routine, keeps_accesses, frugal_order);
}

void schedule_for_latency(Routine& routine, bool keeps_accesses, WordBudget budget) {
  reorder_blocks(routine, keeps_accesses, [&](const BasicBlock& block, const Dependences& graph) {
    return LatencyScheduler(block, graph, budget).run();
  });
}

double cycles_if_scheduled(const Routine& routine, bool keeps_accesses, WordBudget near_global, WordBudget elsewhere) {
  const Liveness liveness(routine);
  const Loops loops(routine, Dominators(routine));
  double cycles = 0;
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    const BasicBlock& block = routine.blocks[b];
    const Dependences graph(routine, block, liveness.in[b], liveness.out[b], keeps_accesses);
    LatencyScheduler scheduler(block, graph, std::ranges::any_of(block.code, goes_far) ? near_global : elsewhere);
    scheduler.run();
    cycles += loops.runs_assumed(b) * static_cast<double>(scheduler.clock());
  }
  return cycles;
}

}  // namespace warpsim::ir
