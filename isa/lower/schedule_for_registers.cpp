// The order within each block that needs few registers.
#include <algorithm>
#include <array>
#include <limits>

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

  // Places what was waiting only for this node, if that grows the live words by at most `most_growth`, and so on.
  void place_those_that_wait(u32 node, s32 most_growth) {
    for (ShortList<u32> work{node}; !work.empty();) {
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
    for (ShortList<std::pair<u32, size_t>> path{{node, 0}}; !path.empty();) {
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
    const ShortList<u32>& reads = graph.nodes[node].reads;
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
      placer.place_with_inputs(node, std::numeric_limits<s32>::min());
    }
    for (u32 node = 0; node < graph.nodes.size(); ++node) placer.place_with_inputs(node, -1);
    reorder(routine.blocks[b], placer.order());
  }
}

}  // namespace warpsim::ir
