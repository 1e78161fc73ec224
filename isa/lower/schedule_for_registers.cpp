// The order within each block that needs few registers.
#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "isa/lower/dependences.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// Counts the live words as a block's instructions are placed one by one.
class Placer {
 public:
  explicit Placer(const Dependences& graph)
      : graph_(graph), is_placed_(graph.nodes.size()), live_(static_cast<s32>(graph.live_at_start)) {
    unread_.reserve(graph.words.size());
    waits_for_.reserve(graph.nodes.size());
    order_.reserve(graph.nodes.size());
    for (const Dependences::LiveWord& word : graph.words)
      unread_.push_back(static_cast<u32>(word.readers.size()) + (word.lives_on ? 1 : 0));
    for (const Dependences::Node& node : graph.nodes) waits_for_.push_back(static_cast<u32>(node.before.size()));
  }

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

  // Places what now takes no further register, having waited for this node or shared an operand with it; and so on.
  void place_followers(u32 node) {
    for (ShortList<u32> work{node}; !work.empty();) {
      const Dependences::Node& last = graph_.nodes[work.back()];
      work.pop_back();
      const auto consider = [&](u32 other) {
        if (is_placed_[other] || waits_for_[other] != 0 || growth(other) > 0) return;
        if (growth(other) == 0 && words_written(other) == 0) return;  // it would only hold a predicate for longer
        place(other);
        work.push_back(other);
      };
      for (const auto& [later, latency] : last.after) consider(later);
      for (const u32 word : last.reads) {
        if (is_last_read(word)) std::ranges::for_each(graph_.words[word].readers, consider);
      }
    }
  }

  // First places all that it depends on.
  void place_with_inputs(u32 node, bool with_followers) {
    for (ShortList<std::pair<u32, size_t>> path{{node, 0}}; !path.empty();) {
      auto& [last, next] = path.back();
      if (const auto& before = graph_.nodes[last].before; next == before.size()) {
        if (!is_placed_[last]) place(last);
        if (with_followers) place_followers(last);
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

// Computes each value only when a store or the like needs it.
Placer place_on_demand(const BasicBlock& block, const Dependences& graph) {
  Placer placer(graph);
  for (u32 node = 0; node < graph.nodes.size(); ++node) {
    if (!block.code[node].is_pure() && graph.nodes[node].writes.empty()) placer.place_with_inputs(node, true);
  }
  for (u32 node = 0; node < graph.nodes.size(); ++node) placer.place_with_inputs(node, true);
  return placer;
}

// Which instruction goes next, when all that could would add to the live words.
enum class Preference : u8 {
  as_written,
  depth_first,  // that which has just become possible, so one tree of values is finished before the next
};

// From the end upwards, it takes first whatever adds no live word.
Placer place_from_end(const Dependences& graph, Preference preference) {
  constexpr size_t kCandidatesTried = 64;  // it bounds the time for each choice
  std::vector<bool> is_live;
  is_live.reserve(graph.words.size());
  for (const Dependences::LiveWord& word : graph.words) is_live.push_back(word.lives_on);
  const auto growth = [&](const std::pair<u32, u32>& candidate) {
    const auto live = [&](u32 word) { return is_live[word]; };
    const Dependences::Node& node = graph.nodes[candidate.second];
    return std::min<s64>(
        std::ssize(node.reads) - std::ranges::count_if(node.reads, live) - std::ranges::count_if(node.writes, live), 1);
  };
  std::set<std::pair<u32, u32>, std::greater<>> candidates;  // by rank, the node
  u32 offered = 0;
  const auto offer = [&](u32 node) {
    candidates.emplace(preference == Preference::as_written ? node : offered++, node);
  };
  std::vector<u32> unplaced_users, order;
  for (u32 node = 0; node < graph.nodes.size(); ++node) {
    if (unplaced_users.emplace_back(graph.nodes[node].after.size()) == 0) offer(node);
  }
  while (!candidates.empty()) {
    const auto best = std::ranges::min(candidates | std::views::take(kCandidatesTried), {}, growth);
    candidates.erase(best);
    const Dependences::Node& node = graph.nodes[order.emplace_back(best.second)];
    for (const u32 word : node.reads) is_live[word] = true;
    for (const auto& [earlier, latency] : node.before) {
      if (--unplaced_users[earlier] == 0) offer(earlier);
    }
  }
  Placer placer(graph);
  for (const u32 node : order | std::views::reverse) placer.place(node);
  return placer;
}

// The order nearest to that written, if it costs no occupancy; else whichever needs the fewest registers.
std::vector<u32> frugal_order(const BasicBlock& block, Dependences& graph) {
  constexpr s32 kFewEnough = 23;  // words; with the gaps between them they fit in 32 registers
  for (Dependences::Node& node : graph.nodes) std::ranges::sort(node.before, {}, &Dependences::Edge::node);
  const Placer plain = place_from_end(graph, Preference::as_written);
  if (plain.peak() <= kFewEnough) return plain.order();
  const std::array placers{plain, place_from_end(graph, Preference::depth_first), place_on_demand(block, graph)};
  return std::ranges::min_element(placers, {}, &Placer::peak)->order();
}

}  // namespace

void schedule_for_registers(Routine& routine, bool keeps_accesses) {
  const Liveness liveness(routine);
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    Dependences graph(routine, b, liveness, keeps_accesses);
    reorder(routine.blocks[b], frugal_order(routine.blocks[b], graph));
  }
}

void schedule_for_predicates(Routine& routine, bool keeps_accesses, u32 limit) {
  if (peak_pressure(routine, RegisterFile::predicate) <= limit) return;
  const Liveness liveness(routine);
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    const Dependences graph(routine, b, liveness, keeps_accesses, RegisterFile::predicate);
    Placer placer(graph);
    // The order stays, but that a predicate is made only when something needs it.
    for (u32 node = 0; node < graph.nodes.size(); ++node) {
      if (placer.growth(node) > 0) continue;
      placer.place_with_inputs(node, false);
    }
    for (u32 node = 0; node < graph.nodes.size(); ++node) placer.place_with_inputs(node, false);
    reorder(routine.blocks[b], placer.order());
  }
}

}  // namespace warpsim::ir
