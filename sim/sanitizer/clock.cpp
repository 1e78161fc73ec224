#include "sim/sanitizer/clock.h"

#include <array>

namespace warpsim {

struct VectorClock::Node {
  u64 prefix = 0;  // the bits above `bit` that all its actors share; a leaf's whole actor
  u64 bit = 0;     // that tells its sides apart; 0 in a leaf
  u32 time = 0;
  std::array<Tree, 2> sides;

  size_t side_of(u64 actor) const { return (actor & bit) != 0 ? 1 : 0; }
  bool spans(u64 actor) const { return (actor ^ prefix) < 2 * bit; }
};

u32 VectorClock::time_of(u64 actor) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->sides[node->side_of(actor)].get();
  return node != nullptr && node->prefix == actor ? node->time : 0;
}

void VectorClock::advance(u64 actor, u32 time) {
  if (time > time_of(actor)) root_ = joined(root_, std::make_shared<const Node>(Node{actor, 0, time}));
}

// It returns one of the two wherever that has it all, so that later joins find the same nodes and stop there.
VectorClock::Tree VectorClock::joined(const Tree& a, const Tree& b) {
  if (a == nullptr || a == b) return b;
  if (a->bit < b->bit) return joined(b, a);
  if (a->bit == 0 && a->prefix == b->prefix) return a->time >= b->time ? a : b;
  Node node = *a;
  if (!a->spans(b->prefix)) {
    const u64 bit = std::bit_floor(a->prefix ^ b->prefix);
    node = {a->prefix & ~(2 * bit - 1), bit};
    node.sides[node.side_of(a->prefix)] = a;
    node.sides[node.side_of(b->prefix)] = b;
  } else if (a->bit == b->bit) {
    node.sides = {joined(a->sides[0], b->sides[0]), joined(a->sides[1], b->sides[1])};
    if (node.sides == b->sides) return b;
  } else {
    Tree& side = node.sides[node.side_of(b->prefix)];
    side = joined(side, b);
  }
  return node.sides == a->sides ? a : std::make_shared<const Node>(std::move(node));
}

}  // namespace warpsim
