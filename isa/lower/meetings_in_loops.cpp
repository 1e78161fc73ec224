// A break moves a branch's post-dominator out of its loop, and lanes that waited there would run every later trip
// apart. As in ptxas, those that stay in the loop meet within the trip, as if the ways out of it were not there.
#include <algorithm>
#include <map>

#include "isa/lower/graph.h"

namespace warpsim::ir {
namespace {

// Each block is looked at once for every loop around it, so a routine with deeper nests is left alone.
constexpr u32 kDeepestNest = 8;

// By block, its post-dominator within one trip. The loop's header stands for the trip's end.
using TripPoints = std::map<u32, u32>;

TripPoints meet_in_a_trip(const Routine& routine, u32 header, const std::vector<u32>& blocks) {
  const auto node_of = [&](u32 block) {
    return static_cast<u32>(std::ranges::lower_bound(blocks, block) - blocks.begin()) + 1;
  };
  Edges backward(blocks.size() + 1);  // node 0 is the end
  for (const u32 block : blocks) {
    for (const u32 next : routine.blocks[block].successors) {
      if (std::ranges::binary_search(blocks, next))
        backward[next == header ? 0 : node_of(next)].push_back(node_of(block));
    }
  }
  const Dominators post_dominators(backward);
  TripPoints points;
  for (const u32 block : blocks) {
    const u32 node = post_dominators.parent(node_of(block));
    points[block] = node == 0 ? header : blocks[node - 1];
  }
  return points;
}

class Finder {
 public:
  Finder(const Routine& routine, const Loops& loops, const std::vector<u32>& points)
      : routine_(routine), loops_(loops), points_(points) {
    std::map<u32, std::vector<u32>> members;
    for (u32 block = 0; block < routine.blocks.size(); ++block) {
      for (u32 loop = loops.innermost(block); loop != kNone; loop = loops.outer(loop)) members[loop].push_back(block);
    }
    for (const auto& [loop, blocks] : members) trips_[loop] = meet_in_a_trip(routine, loop, blocks);
  }

  std::vector<u32> places_for(u32 branch) {
    u32 loop = loops_.innermost(branch);
    for (const u32 next : routine_.blocks[branch].successors) {
      while (loop != kNone && !loops_.contains(loop, next)) loop = loops_.outer(loop);
    }
    if (loop == kNone || trips_[loop][branch] == points_[branch]) return {};
    std::vector<u32> places = places_after(loop);
    places.push_back(trips_[loop][branch]);
    return places;
  }

 private:
  // Where the lanes that leave the loop may meet, the outermost first.
  const std::vector<u32>& places_after(u32 loop) {
    const auto [entry, is_new] = after_.try_emplace(loop);
    std::vector<u32>& places = entry->second;
    if (!is_new) return places;
    u32 last = loop, nearest = loop;
    while (last != kNone && loops_.contains(loop, last)) last = points_[last];
    const u32 outer = loops_.outer(loop);
    while (outer != kNone && loops_.contains(loop, nearest)) nearest = trips_[outer][nearest];
    if (outer == kNone || nearest == last) return places = {last};
    places = places_after(outer);
    places.push_back(nearest);
    return places;
  }

  const Routine& routine_;
  const Loops& loops_;
  const std::vector<u32>& points_;
  std::map<u32, TripPoints> trips_;        // by loop
  std::map<u32, std::vector<u32>> after_;  // likewise
};

}  // namespace

std::vector<std::vector<u32>> find_meetings_in_loops(const Routine& routine, const std::vector<u32>& meeting_points) {
  const Loops loops(routine, Dominators(routine));
  const auto count = static_cast<u32>(routine.blocks.size());
  std::vector<std::vector<u32>> places(count);
  for (u32 block = 0; block < count; ++block) {
    if (loops.depth(block) > kDeepestNest) return places;
  }
  Finder finder(routine, loops, meeting_points);
  for (u32 block = 0; block < count; ++block) {
    if (routine.blocks[block].branches() && routine.blocks[block].code.back().op.action == Action::branch)
      places[block] = finder.places_for(block);
  }
  return places;
}

}  // namespace warpsim::ir
