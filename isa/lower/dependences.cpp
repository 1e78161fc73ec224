#include "isa/lower/dependences.h"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <ranges>
#include <tuple>
#include <unordered_map>

#include "isa/lower/load_motion.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

using ptx::Space;

// A load is compared with so many of the latest stores, and stays behind the rest.
constexpr size_t kStoresCompared = 32;
// Past so many loads, a store follows them all uncompared. Both limits keep the graph's cost linear.
constexpr size_t kLoadsCompared = 256;

// The latencies that the scheduler plans with, in cycles. They are round figures for an H100, and no config's: ptxas
// too must order the code without knowing which accesses will hit.
constexpr u32 kFarAccessCycles = 320;  // it starts a global load 80 dependent FFMAs before its use
constexpr u32 kNearAccessCycles = 40;  // and a shared one 10
constexpr u32 kSideUnitCycles = 25;    // tensor cores, shuffles, special registers and constants
constexpr u32 kTranscendentalCycles = 18;
constexpr u32 kGuardCycles = 13;  // a guard is read well before the operands
constexpr u32 kSlowArithmeticCycles = 8;
constexpr u32 kArithmeticCycles = 5;

u32 latency_of(const Instruction& instruction) {
  if (!instruction.step) return 0;
  switch (instruction.step->op_class) {
    case OpClass::memory: return goes_far(instruction) ? kFarAccessCycles : kNearAccessCycles;
    case OpClass::tensor:
    case OpClass::tensor_fp64:
    case OpClass::special_read:
    case OpClass::constant_load:
    case OpClass::shuffle:
    case OpClass::warp_match:
    case OpClass::warp_reduce: return kSideUnitCycles;
    case OpClass::transcendental: return kTranscendentalCycles;
    case OpClass::fp64:
    case OpClass::uniform: return kSlowArithmeticCycles;
    default: return kArithmeticCycles;
  }
}

// How far an instruction may move, from the loosest to the strictest.
enum class Mobility : u8 {
  free,     // only its operands hold it
  shuffle,  // a fence holds it too
  load,     // may pass what it cannot alias
  store,    // stays in order with stores and fences
  fence,    // no store passes it, and only the loads that first_to_pass() names
  pinned,   // nothing passes it
};

Mobility mobility_of(const Instruction& instruction, bool keeps_accesses, bool may_reorder_shuffles) {
  const Op& op = instruction.op;
  const bool is_plain = !op.access.ordered && !keeps_accesses;
  if (instruction.is_branch() || instruction.leaves() || op.action == Action::call) return Mobility::pinned;
  if (op.action == Action::read_special && !instruction.is_pure()) return Mobility::pinned;
  switch (op.action) {
    case Action::fill:
    case Action::load_matrix:
    case Action::load_fragment:
    case Action::load: return is_plain ? Mobility::load : Mobility::fence;
    case Action::spill:
    case Action::store: return is_plain ? Mobility::store : Mobility::fence;
    default: break;
  }
  // A product that is cut into steps has its operation with only one of them.
  const OpClass op_class = instruction.step ? instruction.step->op_class : instruction.op_class;
  if (op_class == OpClass::tensor || op_class == OpClass::tensor_fp64) return Mobility::free;
  if (instruction.is_shuffle() && !instruction.is_guarded() && !keeps_accesses && may_reorder_shuffles)
    return Mobility::shuffle;
  if (!instruction.is_pure()) return Mobility::fence;
  if (!instruction.step || !instruction.step->pinned) return Mobility::free;
  // ptxas schedules nothing across the branches of its own expansions.
  return instruction.step->op_class == OpClass::branch || instruction.step->opcode == Sass::bsync ? Mobility::pinned
                                                                                                  : Mobility::fence;
}

class Builder {
 public:
  Builder(Dependences& graph, const Routine& routine, const BasicBlock& block, RegisterFile counted)
      : graph_(graph), routine_(routine), code_(block.code), counted_(counted) {}

  void start_with(Reg reg) {
    if (routine_.files[reg] == counted_) word_of(reg);
  }
  void end_with(Reg reg) {
    if (routine_.files[reg] == counted_) graph_.words[word_of(reg)].lives_on = true;
  }

  void add(u32 node, Mobility mobility) {
    node_ = node;
    bases_.push_back(base_of(code_[node]));
    for_each_read(code_[node], [&](Reg reg) { read(reg); });
    for (const Result& result : code_[node].results) write(result.reg);
    follow(pinned_);
    if (mobility == Mobility::shuffle) order_shuffle();
    if (mobility == Mobility::load) order_load();
    if (mobility >= Mobility::store) order_effect(mobility);
    if (mobility == Mobility::pinned) {
      for (u32 earlier = pinned_ + 1; earlier < node; ++earlier) follow(earlier);
      pinned_ = node;
    }
    if (code_[node].mnemonic != nullptr && code_[node].mnemonic->is(Opcode::wgmma)) warpgroup_step_ = node;
  }

 private:
  struct Register {
    u32 writer = kNone;
    u32 word = kNone;
    ShortList<u32> readers;
  };
  // An address, less its offset; a register counts with the node that wrote it. Programs lean on a shuffle to order one
  // lane's access before another's, so no two bases are alike across one.
  using Base = std::tuple<Value, Value, u32, u32, u32>;

  // Makes the current node come after `earlier`, by at least `latency` cycles.
  void follow(u32 earlier, u32 latency = 0) {
    if (earlier == kNone || earlier == node_) return;
    ShortList<Dependences::Edge>& after = graph_.nodes[earlier].after;
    if (!after.empty() && after.back().node == node_ && after.back().latency >= latency) return;
    after.push_back({node_, latency});
    graph_.nodes[node_].before.push_back({earlier, latency});
  }

  u32 word_of(Reg reg) {
    u32& word = registers_[reg].word;
    if (word == kNone) {
      word = static_cast<u32>(graph_.words.size());
      graph_.words.emplace_back();
      ++graph_.live_at_start;
    }
    return word;
  }

  void read(Reg reg) {
    Register& state = registers_[reg];
    if (!state.readers.empty() && state.readers.back() == node_) return;
    state.readers.push_back(node_);
    const bool is_timed = state.writer != kNone && is_machine(routine_.files[reg]);
    const bool is_guard = code_[node_].step && code_[node_].step->guard == Value::reg(reg);
    follow(state.writer, is_timed ? std::max(latency_of(code_[state.writer]), is_guard ? kGuardCycles : 0) : 0);
    // Accumulators are in flight until a wait, and their product may be in another block.
    if (routine_.files[reg] == RegisterFile::general || routine_.files[reg] == RegisterFile::row) {
      if (state.writer == kNone || code_[state.writer].op.action == Action::warpgroup_mma) follow(warpgroup_step_);
    }
    if (routine_.files[reg] != counted_ || state.word == kNone) return;
    graph_.words[state.word].readers.push_back(node_);
    graph_.nodes[node_].reads.push_back(state.word);
  }

  void write(Reg reg) {
    Register& state = registers_[reg];
    follow(state.writer);
    for (const u32 reader : state.readers) follow(reader);
    state = {.writer = node_};
    if (routine_.files[reg] != counted_) return;
    state.word = static_cast<u32>(graph_.words.size());
    graph_.words.push_back({.writer = node_});
    graph_.nodes[node_].writes.push_back(state.word);
  }

  Base base_of(const Instruction& instruction) {
    if (instruction.op.action != Action::load && instruction.op.action != Action::store) return {};
    const auto version = [&](const Value& value) { return value.is_reg() ? registers_[value.index].writer : 0; };
    return {instruction.inputs[0], instruction.inputs[1], version(instruction.inputs[0]),
            version(instruction.inputs[1]), instruction.shuffles_before};
  }

  bool may_alias(u32 load, u32 store) const {
    const Op &a = code_[load].op, &b = code_[store].op;
    if (code_[load].is_shuffle()) return false;
    if (a.action == Action::fill || b.action == Action::spill)
      return a.action == Action::fill && b.action == Action::spill && a.offset == b.offset;
    const auto space = [](const Op& op) {
      return op.access.space == Space::shared_cluster ? Space::shared : op.access.space;
    };
    if (a.access.read_only || space(a) == Space::constant || space(a) == Space::param) return false;
    if (space(a) != space(b)) return space(a) == Space::generic || space(b) == Space::generic;
    const auto end = [](const Op& op) { return s64{op.offset} + op.access.elements * bytes_of(op.access.type); };
    return a.action != Action::load || bases_[load] != bases_[store] || (a.offset < end(b) && b.offset < end(a));
  }

  void order_shuffle() {
    follow(fence_);
    loads_.push_back(node_);
  }

  // Stores keep their order, so following the latest that it may alias puts a load behind all the earlier ones too.
  void order_load() {
    for (const u32 limit : load_limits_[static_cast<size_t>(kind_of_load(code_[node_].op))]) follow(limit);
    size_t compared = 0;
    for (const u32 store : stores_ | std::views::reverse) {
      if (++compared <= kStoresCompared && !may_alias(node_, store)) continue;
      follow(store);
      break;
    }
    loads_.push_back(node_);
  }

  void order_effect(Mobility mobility) {
    follow(stores_.empty() ? fence_ : stores_.back());
    const bool compares = mobility == Mobility::store && loads_.size() <= kLoadsCompared;
    std::erase_if(loads_, [&](u32 load) {
      if (compares && !may_alias(load, node_)) return false;
      follow(load);
      return true;
    });
    if (may_write_global(code_[node_])) global_write_ = node_;
    if (mobility == Mobility::store) return stores_.push_back(node_);
    limit_loads();
    stores_.clear();
    fence_ = node_;
  }

  // Programs lean on a shuffle or a barrier to order more than it must. So a load that passes the current node still
  // stays behind the stores that it could see, and a read-only one stays behind a barrier that follows such a store.
  void limit_loads() {
    const Instruction& fence = code_[node_];
    const bool synchronises = fence.mnemonic != nullptr && fence.mnemonic->is_any({Opcode::bar, Opcode::barrier});
    // Where the warp may be divided, a branch ahead of a block's first shuffle checks that it is not.
    const bool branches = fence.is_shuffle() && fence.shuffles_before == 0;
    const LoadKind passes = fence.is_pure() || branches ? LoadKind::none : first_to_pass(fence);
    for (const LoadKind kind : {LoadKind::any, LoadKind::global, LoadKind::read_only}) {
      auto& [stop, store] = load_limits_[static_cast<size_t>(kind)];
      if (kind < passes || (synchronises && global_write_ != kNone)) stop = node_;
      if (kind == LoadKind::any && !stores_.empty()) store = stores_.back();
      if (kind == LoadKind::global) store = global_write_;
    }
  }

  Dependences& graph_;
  const Routine& routine_;
  const std::vector<Instruction>& code_;
  const RegisterFile counted_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<Reg, Register> registers_{&arena_};
  std::vector<Base> bases_;          // by node
  std::vector<u32> loads_, stores_;  // since the last fence; of the loads, those that no store follows yet
  // By LoadKind: the last fence that it cannot pass, and the last store before those that it can.
  std::array<std::array<u32, 2>, 3> load_limits_{{{kNone, kNone}, {kNone, kNone}, {kNone, kNone}}};
  u32 node_ = 0, fence_ = kNone, global_write_ = kNone, pinned_ = kNone, warpgroup_step_ = kNone;
};

}  // namespace

bool goes_far(const Instruction& instruction) {
  const Space space = instruction.op.access.space;
  const Action action = instruction.op.action;
  const bool is_matrix = action == Action::load_matrix || action == Action::load_fragment;
  return instruction.step && instruction.step->op_class == OpClass::memory &&
         (space == Space::global || (space == Space::generic && !is_matrix));
}

Dependences::Dependences(const Routine& routine, u32 block, const Liveness& liveness, bool keeps_accesses,
                         RegisterFile counted)
    : nodes(routine.blocks[block].code.size()) {
  Builder builder(*this, routine, routine.blocks[block], counted);
  for (const Reg reg : liveness.in[block]) builder.start_with(reg);
  for (u32 node = 0; node < nodes.size(); ++node)
    builder.add(node, mobility_of(routine.blocks[block].code[node], keeps_accesses, routine.may_reorder_shuffles));
  for (const Reg reg : liveness.out[block]) builder.end_with(reg);
}

void count_shuffles(Routine& routine) {
  for (BasicBlock& block : routine.blocks) {
    for (u32 shuffles = 0; Instruction & instruction : block.code) {
      instruction.shuffles_before = shuffles;
      shuffles += instruction.is_shuffle() ? 1 : 0;
    }
  }
}

void reorder(BasicBlock& block, const std::vector<u32>& order) {
  std::vector<Instruction> code;
  code.reserve(order.size());
  for (const u32 node : order) code.push_back(std::move(block.code[node]));
  block.code = std::move(code);
}

}  // namespace warpsim::ir
