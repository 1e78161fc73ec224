// ptxas unrolls an innermost loop that counts by a constant, whatever the front end has already done to it.
#include <algorithm>
#include <map>

#include "isa/lower/graph.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// In instructions, as measured on ptxas 13.
constexpr u32 kLargestWithLoads = 48;
constexpr u32 kLargestWithSharedLoads = 26;
constexpr u32 kLargestWithoutLoads = 18;
constexpr u32 kLargestWhole = 700;     // a known number of trips, all laid end to end
constexpr u32 kLargestUnrolled = 300;  // otherwise, the body that they are gathered into

// About how many machine instructions these become, which is what the sizes above count.
constexpr u32 kSizeOfEstimate = 4;  // div.approx, sqrt.approx and the like
constexpr u32 kSizeOfDivision = 20;
constexpr u32 kSizeOfWmma = 4;

constexpr s64 kLargestStep = s64{1} << 24;  // so that a few steps together still fit 32 bits
constexpr size_t kMostBlocksAdded = 5000;   // bounds the time to lower generated code with thousands of loops

enum class Test : u8 { less, less_or_equal, differs };  // mirrored when the counter goes down

// do { ...; counter += step; ... } while (counter TEST limit);
struct CountedLoop {
  std::vector<u32> blocks;  // in order, from the header to the latch
  u32 preheader = kNone;
  u32 exit = kNone;
  Reg counter = kNone;
  s64 step = 0;
  Value limit;
  Test test = Test::differs;
  bool is_signed = true;
  Value repeats;  // the latch's predicate
  u32 size = 0;
  u32 largest_unrolled = kLargestWithoutLoads;  // if its trips are unknown
};

u32 size_of(const Instruction& instruction) {
  const KnownMnemonic& name = *instruction.mnemonic;
  const bool is_expanded = name.is_any({Opcode::div, Opcode::rem, Opcode::sqrt, Opcode::rcp});
  if (is_expanded) return name.has_any({Modifier::approx, Modifier::full}) ? kSizeOfEstimate : kSizeOfDivision;
  if (name.is(Opcode::wmma)) return kSizeOfWmma;
  if (name.kind == Kind::move || name.kind == Kind::float_neg) return 0;
  return name.kind != Kind::other && name.bits() == 64 && !is_float(name.type) ? 2 : 1;
}

// Puts the latch's comparison in the form `counter TEST limit`. False if the counter moves away from the limit.
bool read_test(CountedLoop& loop, const KnownMnemonic& compare, bool is_swapped, bool is_negated) {
  if (compare.has_any({Modifier::eq, Modifier::ne})) return compare.has(Modifier::eq) == is_negated;
  const bool is_below = compare.has_any({Modifier::lt, Modifier::le, Modifier::lo, Modifier::ls});
  const bool is_strict = compare.has_any({Modifier::lt, Modifier::gt, Modifier::lo, Modifier::hi});
  loop.test = is_strict != is_negated ? Test::less : Test::less_or_equal;
  loop.is_signed = compare.is_signed();
  return ((is_below != is_swapped) != is_negated) == (loop.step > 0);
}

class Unroller {
 public:
  explicit Unroller(Routine& routine) : routine_(routine), dominators_(routine), loops_(routine, dominators_) {}

  void run() {
    std::map<u32, CountedLoop> found;
    for (u32 b = 0; b < routine_.blocks.size(); ++b) {
      if (loops_.innermost(b) != kNone) found[loops_.innermost(b)].blocks.push_back(b);
    }
    for (u32 b = 0; b < routine_.blocks.size(); ++b) {
      if (loops_.is_header(b)) found.erase(loops_.outer(b));
    }
    const size_t most_blocks = routine_.blocks.size() + kMostBlocksAdded;
    for (auto& [header, loop] : found) {
      if (routine_.blocks.size() > most_blocks) break;
      if (!has_simple_shape(loop, header) || !find_counter(loop)) continue;
      place_ = routine_.blocks[header].place - 0.25;  // between the header and the block before it
      if (const std::optional<u64> trips = count_trips(loop);
          trips && (loop.blocks.size() == 1 || loop.size <= kLargestWithLoads)) {
        unroll_known(loop, *trips);
      } else if (loop.size <= loop.largest_unrolled) {
        unroll_unknown(loop);
      }
    }
  }

 private:
  // One way in, one way out at the latch, and nothing that forbids copying the body. It also measures the body.
  bool has_simple_shape(CountedLoop& loop, u32 header) const {
    const u32 latch = loop.blocks.back();
    const BasicBlock& last = routine_.blocks[latch];
    loop.preheader = preheader_of(routine_, loops_, header);
    if (loop.blocks[0] != header || loop.preheader == kNone || routine_.blocks[header].predecessors.size() != 2)
      return false;
    if (!last.branches() || last.code.back().op.action != Action::branch) return false;
    const bool repeats_if_taken = last.successors[0] == header;
    loop.exit = last.successors[repeats_if_taken ? 1 : 0];
    loop.repeats = last.code.back().guard.negated_if(!repeats_if_taken);
    if (last.successors[repeats_if_taken ? 0 : 1] != header || loops_.innermost(loop.exit) == header) return false;
    for (const u32 b : loop.blocks) {
      const BasicBlock& block = routine_.blocks[b];
      const auto stays = [&](u32 next) { return next > b && loops_.innermost(next) == header; };
      if (block.no_unroll || (b != latch && !std::ranges::all_of(block.successors, stays))) return false;
      if (b != header) ++loop.size;
      for (const Instruction& instruction : block.code) {
        const Op& op = instruction.op;
        if (op.action == Action::call || instruction.op_class == OpClass::warpgroup_mma || instruction.leaves())
          return false;
        // Lanes with different numbers of trips would reach different copies.
        if (last.divergent && (instruction.mnemonic->crosses_lanes || op.action == Action::barrier)) return false;
        loop.size += size_of(instruction);
        if (op.action != Action::load) continue;
        const u32 largest = op.access.space == ptx::Space::shared ? kLargestWithSharedLoads : kLargestWithLoads;
        loop.largest_unrolled = std::max(loop.largest_unrolled, largest);
      }
    }
    return true;
  }

  // The latch must test a register that each trip adds a constant to, once, against a limit that the loop leaves alone.
  bool find_counter(CountedLoop& loop) const {
    struct Write {
      u32 count = 0, order = 0;
      const Instruction* instruction = nullptr;  // null unless it runs on every trip
    };
    std::map<Reg, Write> writes;
    u32 order = 0;
    for (const u32 b : loop.blocks) {
      for (const Instruction& instruction : routine_.blocks[b].code) {
        const bool always_runs = dominators_.dominates(b, loop.blocks.back()) && !instruction.is_guarded();
        for (const Result& result : instruction.results) {
          writes[result.reg] = {writes[result.reg].count + 1, ++order, always_runs ? &instruction : nullptr};
        }
      }
    }
    const auto only_write = [&](const Value& value, Kind kind) -> const Write* {
      const auto write = value.is_reg() ? writes.find(value.index) : writes.end();
      if (write == writes.end() || write->second.count != 1 || write->second.instruction == nullptr) return nullptr;
      return write->second.instruction->is(kind, 32) ? &write->second : nullptr;
    };
    const Write* test = only_write(loop.repeats, Kind::compare);
    if (test == nullptr || is_float(test->instruction->mnemonic->type)) return false;
    for (const size_t side : {0, 1}) {
      const Value& counter = test->instruction->inputs[side];
      const Write* add = only_write(counter, Kind::add);
      loop.limit = test->instruction->inputs[1 - side];
      if (add == nullptr || add->order > test->order || (loop.limit.is_reg() && writes.contains(loop.limit.index)))
        continue;
      if (add->instruction->inputs[0] != counter || !add->instruction->inputs[1].is_immediate()) continue;
      loop.counter = counter.index;
      loop.step = static_cast<s32>(add->instruction->inputs[1].index);
      return loop.step != 0 && std::abs(loop.step) < kLargestStep &&
             read_test(loop, *test->instruction->mnemonic, side == 1, loop.repeats.negated);
    }
    return false;
  }

  // Known only if the start and the limit are literals, and the counter does not wrap on the way.
  std::optional<u64> count_trips(const CountedLoop& loop) const {
    const std::vector<Instruction>& code = routine_.blocks[loop.preheader].code;
    const auto start = std::find_if(code.rbegin(), code.rend(), [&](const Instruction& instruction) {
      return std::ranges::find(instruction.results, loop.counter, &Result::reg) != instruction.results.end();
    });
    if (start == code.rend() || !start->is(Kind::move, 32) || start->is_guarded() || start->op_results != 1) return {};
    if (!start->inputs[0].is_immediate() || !loop.limit.is_immediate()) return {};
    const auto number = [&](u32 bits) { return loop.is_signed ? s64{static_cast<s32>(bits)} : s64{bits}; };
    const s64 first = number(start->inputs[0].index), stride = std::abs(loop.step);
    const s64 distance =
        (number(loop.limit.index) - first) * (loop.step > 0 ? 1 : -1) + (loop.test == Test::less_or_equal ? 1 : 0);
    if (distance <= 0 || (loop.test == Test::differs && distance % stride != 0)) return {};
    const u64 trips = ceil_div(distance, stride);
    const s64 end = first + static_cast<s64>(trips) * loop.step;
    return number(static_cast<u32>(end)) == end ? std::optional(trips) : std::nullopt;
  }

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
    const u64 most = kLargestUnrolled / loop.size;
    if (trips * loop.size <= kLargestWhole || trips < 2 * most) {
      const u32 last = add_copies(loop, trips, loop.preheader);
      routine_.blocks[last].successors = {loop.exit};
      return;
    }
    if (most < 2) return;
    u64 factor = most;
    while (trips % factor != 0 && 2 * factor > most) --factor;
    if (trips % factor != 0) factor = most;
    const u32 peeled = add_copies(loop, trips % factor, loop.preheader),
              header = static_cast<u32>(routine_.blocks.size());
    branch(add_copies(loop, factor, peeled), loop.repeats, header, loop.exit);
  }

  Value compute(u32 block, std::string_view mnemonic, std::string_view shape, const std::vector<Value>& inputs) {
    const Reg result = routine_.add_register(shape[0] == 'p' ? RegisterFile::flag : RegisterFile::row);
    routine_.blocks[block].code.push_back(
        routine_.make(mnemonic, shape, {result}, inputs, routine_.blocks[block].origin));
    return Value::reg(result);
  }

  Value is_short_of(const CountedLoop& loop, u32 block, const Value& limit) {
    const std::string compare = std::string(loop.step > 0 ? "setp.lt" : "setp.gt") + (loop.is_signed ? ".s32" : ".u32");
    return compute(block, compare, "pww", {Value::reg(loop.counter), limit});
  }

  // Whether so many more trips are certain.
  Value has_room(const CountedLoop& loop, u32 block, u32 trips) {
    std::vector<Value> ends{loop.limit, Value::reg(loop.counter)};
    if (loop.step < 0) std::swap(ends[0], ends[1]);
    const Value span = Value::immediate(static_cast<u32>(std::abs(loop.step) * (trips - 1)));
    const Value is_far = compute(block, "setp.gt.u32", "pww", {compute(block, "sub.s32", "www", ends), span});
    return loop.test == Test::differs
               ? is_far
               : compute(block, "and.pred", "ppp", {is_far, is_short_of(loop, block, loop.limit)});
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
    const Value near_limit =
        compute(before_four, "sub.s32", "www", {loop.limit, Value::immediate(static_cast<u32>(3 * loop.step))});
    const u32 four_end = add_copies(loop, 4, before_four), after_four = add_block(loop), before_two = add_block(loop);
    const u32 two = static_cast<u32>(routine_.blocks.size());
    const u32 two_end = add_copies(loop, 2, before_two), before_one = add_block(loop);

    branch(loop.preheader, !has_room(loop, loop.preheader, 4), before_two, before_four);
    branch(four_end, loop.test == Test::differs ? has_room(loop, four_end, 4) : is_short_of(loop, four_end, near_limit),
           four, after_four);
    note(after_four, loop.repeats);
    routine_.blocks[after_four].successors = {before_two};
    branch(before_two, !has_room(loop, before_two, 2), before_one, two);
    note(two_end, loop.repeats);
    routine_.blocks[two_end].successors = {before_one};
    branch(before_one, !Value::reg(has_more), loop.exit, loop.blocks[0]);
  }

  Routine& routine_;
  const Dominators dominators_;
  const Loops loops_;
  double place_ = 0;
};

}  // namespace

void unroll(Routine& routine) {
  isolate_loops(routine);
  Unroller(routine).run();
  tidy(routine);
}

}  // namespace warpsim::ir
