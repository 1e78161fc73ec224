// ptxas unrolls an innermost loop that counts by a constant, whatever the front end has already done to it.
#include <algorithm>

#include "isa/lower/counted_loops.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// Sizes of a body, as measure_blocks() counts them, measured on ptxas 13. With an unknown number of trips:
constexpr u32 kLargestWithFarLoads = 49;
constexpr u32 kLargestWithoutLoads = 21, kMoreForSharedLoad = 5, kLargestWithSharedLoads = 99;
// With a known one:
constexpr u32 kLargestWhole = 400;             // all trips, laid end to end
constexpr u32 kLargestWholeTimesBody = 28000;  // a short body gains more from losing its counter, and may go further
constexpr u32 kLargestGathered = 75;           // otherwise, a body of which several become one
constexpr u32 kLargestUnrolled = 330;          // and that one

constexpr u32 kSizeOfCounting = 3;  // the add, the comparison and the branch

constexpr size_t kMostBlocksAdded = 5000;  // bounds the time to lower generated code with thousands of loops

// With an unknown number of trips, it is unrolled for the latency that its loads can then overlap.
bool is_worth_unrolling(const CountedLoop& loop) {
  return loop.size <=
             std::min(kLargestWithoutLoads + kMoreForSharedLoad * loop.shared_loads, kLargestWithSharedLoads) ||
         (loop.has_far_loads && loop.size <= kLargestWithFarLoads);
}

class Unroller {
 public:
  explicit Unroller(Routine& routine) : routine_(routine) {}

  void run() {
    const size_t most_blocks = routine_.blocks.size() + kMostBlocksAdded;
    for (const CountedLoop& loop : find_counted_loops(routine_)) {
      if (routine_.blocks.size() > most_blocks) break;
      place_ = routine_.blocks[loop.blocks[0]].place - 0.25;  // between the header and the block before it
      if (loop.trips) {
        unroll_known(loop, *loop.trips);
      } else if (is_worth_unrolling(loop)) {
        unroll_unknown(loop);
      }
    }
  }

 private:
  // Adds a block before the loop, after those added so far.
  u32 add_block(const CountedLoop& loop) {
    const u32 added = routine_.add_block(place_);
    routine_.blocks[added].origin = routine_.blocks[loop.blocks.back()].origin;
    return added;
  }

  // Adds copies of the body after block `from`. Returns the last block, which has no branch and no successor yet.
  u32 add_copies(const CountedLoop& loop, u64 count, u32 from) {
    for (u64 copy = 0; copy < count; ++copy) {
      const auto first = static_cast<u32>(routine_.blocks.size());
      routine_.blocks[from].successors = {first};
      for (const u32 b : loop.blocks) {
        BasicBlock block = routine_.blocks[b];
        block.place = place_;
        for (u32& next : block.successors)
          next = first + static_cast<u32>(std::ranges::lower_bound(loop.blocks, next) - loop.blocks.begin());
        routine_.blocks.push_back(std::move(block));
      }
      from = static_cast<u32>(routine_.blocks.size() - 1);
      routine_.blocks[from].code.pop_back();
      routine_.blocks[from].successors.clear();
    }
    return from;
  }

  void branch(u32 from, const Value& guard, u32 taken, u32 other) {
    BasicBlock& block = routine_.blocks[from];
    block.code.push_back(make_branch(block.origin));
    block.code.back().guard = guard;
    block.successors = {taken, other};
  }

  // All trips end to end if they are few. Otherwise a factor that divides them, if one is near the largest allowed, or
  // else that largest, with the odd trips peeled off in front.
  void unroll_known(const CountedLoop& loop, u64 trips) {
    const u64 whole = trips * loop.size;
    if (whole <= std::max(kLargestWhole, kLargestWholeTimesBody / loop.size)) {
      const u32 last = add_copies(loop, trips, loop.preheader);
      routine_.blocks[last].successors = {loop.exit};
      return;
    }
    if (loop.size > (loop.blocks.size() == 1 ? kLargestGathered : kLargestWithFarLoads)) return;
    const u64 most = std::min<u64>(kLargestUnrolled / std::max(loop.size - kSizeOfCounting, 1U), trips / 2);
    u64 factor = most;
    while (trips % factor != 0 && 2 * factor > most) --factor;
    if (trips % factor != 0) factor = most;
    const u32 peeled = add_copies(loop, trips % factor, loop.preheader),
              header = static_cast<u32>(routine_.blocks.size());
    branch(add_copies(loop, factor, peeled), loop.repeats, header, loop.exit);
  }

  // `name` lacks its width, which is that of the operands.
  Planes compute(u32 block, std::string_view name, const Planes& a, const Planes& b) {
    const bool compares = name.starts_with("setp"), is_wide = a.size() == 2;
    std::vector<Reg> results(compares ? 1 : a.size());
    Planes inputs = a, planes;
    inputs.insert(inputs.end(), b.begin(), b.end());
    for (Reg& reg : results)
      planes.push_back(Value::reg(reg = routine_.add_register(compares ? RegisterFile::flag : RegisterFile::row)));
    std::string shape(3, is_wide ? 'd' : 'w');
    if (compares) shape[0] = 'p';
    BasicBlock& to = routine_.blocks[block];
    to.code.push_back(routine_.make(std::string(name) + (is_wide ? "64" : "32"), shape, results, inputs, to.origin));
    return planes;
  }

  Value is_short_of(const CountedLoop& loop, u32 block, const Planes& limit) {
    const std::string compare = std::string(loop.step > 0 ? "setp.lt" : "setp.gt") + (loop.is_signed ? ".s" : ".u");
    return compute(block, compare, loop.counter, limit)[0];
  }

  // Whether so many more trips are certain.
  Value has_room(const CountedLoop& loop, u32 block, u32 trips) {
    const Planes distance = loop.step > 0 ? compute(block, "sub.s", loop.limit, loop.counter)
                                          : compute(block, "sub.s", loop.counter, loop.limit);
    const Value is_far =
        compute(block, "setp.gt.u", distance, literal_like(distance, std::abs(loop.step) * (trips - 1)))[0];
    if (loop.test == CountedLoop::Test::differs) return is_far;
    const Value is_short = is_short_of(loop, block, loop.limit);
    const Reg both = routine_.add_register(RegisterFile::flag);
    BasicBlock& to = routine_.blocks[block];
    to.code.push_back(routine_.make("and.pred", "ppp", {both}, {is_far, is_short}, to.origin));
    return Value::reg(both);
  }

  // Four trips at a time while there is room, then two, then one at a time.
  void unroll_unknown(const CountedLoop& loop) {
    const Reg has_more = routine_.add_register(RegisterFile::flag);
    const auto note = [&](u32 block, const Value& more) {
      routine_.blocks[block].code.push_back(routine_.make_copy(has_more, more, routine_.blocks[block].origin));
    };
    note(loop.preheader, Value::truth(true));
    const u32 before_four = add_block(loop), four = static_cast<u32>(routine_.blocks.size());
    // Once there has been room, moving the limit cannot overflow.
    const Planes near_limit = compute(before_four, "sub.s", loop.limit, literal_like(loop.limit, 3 * loop.step));
    const u32 four_end = add_copies(loop, 4, before_four), after_four = add_block(loop), before_two = add_block(loop);
    const u32 two = static_cast<u32>(routine_.blocks.size());
    const u32 two_end = add_copies(loop, 2, before_two), before_one = add_block(loop);

    branch(loop.preheader, !has_room(loop, loop.preheader, 4), before_two, before_four);
    branch(
        four_end,
        loop.test == CountedLoop::Test::differs ? has_room(loop, four_end, 4) : is_short_of(loop, four_end, near_limit),
        four, after_four);
    note(after_four, loop.repeats);
    routine_.blocks[after_four].successors = {before_two};
    branch(before_two, !has_room(loop, before_two, 2), before_one, two);
    note(two_end, loop.repeats);
    routine_.blocks[two_end].successors = {before_one};
    branch(before_one, !Value::reg(has_more), loop.exit, loop.blocks[0]);
  }

  Routine& routine_;
  double place_ = 0;
};

}  // namespace

void unroll(Routine& routine) {
  isolate_loops(routine);
  Unroller(routine).run();
  tidy(routine);
}

}  // namespace warpsim::ir
