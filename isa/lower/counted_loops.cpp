#include "isa/lower/counted_loops.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "isa/lower/graph.h"

namespace warpsim::ir {
namespace {

constexpr s64 kLargestStep = s64{1} << 24;  // so that a few steps together still fit 32 bits

bool calls(const Instruction& instruction) {
  return instruction.op.action == Action::call || instruction.mnemonic->has_slow_path();
}

bool writes_counter(const Instruction& add, const Planes& counter) {
  return std::ranges::equal(add.results, counter, {}, &Result::reg, &Value::index);
}

// Puts the latch's comparison in the form `counter TEST limit`. False if the counter moves away from the limit.
bool read_test(CountedLoop& loop, const KnownMnemonic& compare, bool is_swapped, bool is_negated) {
  if (compare.has_any({Modifier::eq, Modifier::ne})) return compare.has(Modifier::eq) == is_negated;
  const bool is_below = compare.has_any({Modifier::lt, Modifier::le, Modifier::lo, Modifier::ls});
  const bool is_strict = compare.has_any({Modifier::lt, Modifier::gt, Modifier::lo, Modifier::hi});
  loop.test = is_strict != is_negated ? CountedLoop::Test::less : CountedLoop::Test::less_or_equal;
  loop.is_signed = compare.is_signed();
  return ((is_below != is_swapped) != is_negated) == (loop.step > 0);
}

class LoopFinder {
 public:
  explicit LoopFinder(const Routine& routine) : routine_(routine), dominators_(routine), loops_(routine, dominators_) {}

  std::vector<CountedLoop> run() const {
    std::map<u32, CountedLoop> found;
    for (u32 b = 0; b < routine_.blocks.size(); ++b) {
      if (loops_.innermost(b) != kNone) found[loops_.innermost(b)].blocks.push_back(b);
    }
    for (u32 b = 0; b < routine_.blocks.size(); ++b) {
      if (loops_.is_header(b)) found.erase(loops_.outer(b));
    }
    std::vector<CountedLoop> counted;
    for (auto& [header, loop] : found) {
      if (!has_simple_shape(loop, header) || !find_counter(loop)) continue;
      if (!may_copy_body(loop)) continue;
      loop.trips = count_trips(loop);
      counted.push_back(std::move(loop));
    }
    return counted;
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
      loop.size += block.written_size;
      for (const Instruction& instruction : block.code) {
        const Op& op = instruction.op;
        if (calls(instruction) || instruction.op_class == OpClass::warpgroup_mma || instruction.leaves()) return false;
        const bool loads = op.action == Action::load || op.action == Action::load_matrix;
        if (!loads || op.access.space == ptx::Space::constant) continue;
        const bool is_shared = op.action == Action::load_matrix || op.access.space == ptx::Space::shared;
        loop.shared_loads += is_shared ? 1 : 0;
        loop.has_far_loads |= !is_shared;
      }
    }
    return true;
  }

  // Where lanes may make different numbers of trips, ptxas copies nothing that synchronises, no atomic, and no loop
  // that indexes global memory by its counter to both load and store. For the first, it trusts only a constant limit.
  bool may_copy_body(const CountedLoop& loop) const {
    bool synchronises = false, has_atomic = false, stores = false, indexes = false;
    for (const u32 b : loop.blocks) {
      for (const Instruction& instruction : routine_.blocks[b].code) {
        const Op& op = instruction.op;
        synchronises |= instruction.mnemonic->crosses_lanes || op.action == Action::barrier;
        has_atomic |= op.action == Action::atomic && op.access.space == ptx::Space::global;
        stores |= op.action == Action::store && op.access.space == ptx::Space::global;
        indexes |= instruction.op_results == 2 && instruction.is_pure() &&
                   std::ranges::count(instruction.inputs, loop.counter[0]) != 0;
      }
    }
    if (!routine_.blocks[loop.blocks.back()].divergent) return !synchronises || !loop.limit[0].is_reg();
    return !synchronises && !has_atomic && !(indexes && stores && loop.has_far_loads);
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
      const Instruction& writer = *write->second.instruction;
      return writer.is(kind, 32) || writer.is(kind, 64) ? &write->second : nullptr;
    };
    const auto is_written = [&](const Value& value) { return value.is_reg() && writes.contains(value.index); };
    const Write* test = only_write(loop.repeats, Kind::compare);
    if (test == nullptr || is_float(test->instruction->mnemonic->type)) return false;
    for (const size_t side : {0, 1}) {
      loop.counter = operand_of(*test->instruction, side);
      loop.limit = operand_of(*test->instruction, 1 - side);
      const Write* add = only_write(loop.counter.front(), Kind::add);
      if (add == nullptr || only_write(loop.counter.back(), Kind::add) == nullptr || add->order > test->order) continue;
      const std::optional<s64> step = literal_of(operand_of(*add->instruction, 1));
      if (!step || operand_of(*add->instruction, 0) != loop.counter ||
          !writes_counter(*add->instruction, loop.counter) || std::ranges::any_of(loop.limit, is_written))
        continue;
      loop.step = *step;
      return loop.step != 0 && -kLargestStep < loop.step && loop.step < kLargestStep &&
             read_test(loop, *test->instruction->mnemonic, side == 1, loop.repeats.negated);
    }
    return false;
  }

  // What the preheader's last write to the register moves there. Undefined if that is no plain move.
  Value start_of(const CountedLoop& loop, const Value& plane) const {
    for (const Instruction& instruction : routine_.blocks[loop.preheader].code | std::views::reverse) {
      const auto result = std::ranges::find(instruction.results, plane.index, &Result::reg);
      if (result == instruction.results.end()) continue;
      if (instruction.kind() != Kind::move || instruction.is_guarded()) break;
      return instruction.inputs[static_cast<size_t>(result - instruction.results.begin())];
    }
    return {};
  }

  // Known only if the start and the limit are literals, and the counter does not wrap on the way.
  std::optional<u64> count_trips(const CountedLoop& loop) const {
    Planes start;
    for (const Value& plane : loop.counter) start.push_back(start_of(loop, plane));
    std::optional<s64> first = literal_of(start), limit = literal_of(loop.limit);
    if (!first || !limit) return {};
    const auto as_word = [&](s64 number) {
      return loop.is_signed ? s64{static_cast<s32>(number)} : s64{static_cast<u32>(number)};
    };
    if (start.size() == 1) first = as_word(*first), limit = as_word(*limit);
    if (*first != as_word(*first) || *limit != as_word(*limit)) return {};
    const s64 stride = std::abs(loop.step);
    const s64 distance =
        (*limit - *first) * (loop.step > 0 ? 1 : -1) + (loop.test == CountedLoop::Test::less_or_equal ? 1 : 0);
    if (distance <= 0 || (loop.test == CountedLoop::Test::differs && distance % stride != 0)) return {};
    const u64 trips = ceil_div(distance, stride);
    const s64 end = *first + static_cast<s64>(trips) * loop.step;
    return end == as_word(end) ? std::optional(trips) : std::nullopt;
  }

  const Routine& routine_;
  const Dominators dominators_;
  const Loops loops_;
};

}  // namespace

std::vector<CountedLoop> find_counted_loops(const Routine& routine) { return LoopFinder(routine).run(); }

}  // namespace warpsim::ir
