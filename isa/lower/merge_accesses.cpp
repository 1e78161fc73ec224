#include <algorithm>
#include <map>
#include <tuple>

#include "isa/lower/known_bits.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

constexpr u32 kWidestAccess = 16;

bool is_mergeable(const Instruction& instruction) {
  const Access& access = instruction.op.access;
  if (instruction.op.action != Action::load && instruction.op.action != Action::store) return false;
  if (access.space != ptx::Space::shared && access.space != ptx::Space::local) return false;
  return !access.ordered && !access.in_registers && bits_of(access.type) >= 32 &&
         access.element_planes == planes_of(access.type);
}

u32 bytes_of(const Instruction& instruction) {
  return instruction.op.access.elements * bytes_of(instruction.op.access.type);
}

// Collects a run of loads, or of stores from one base, that nothing between them could tell from one access.
class Merger {
 public:
  explicit Merger(const Routine& routine) : known_(routine) {}

  void run(BasicBlock& block) {
    for (Instruction& instruction : block.code) {
      if (instruction.mnemonic != nullptr && instruction.mnemonic->has_slow_path()) flush();
      if (instruction.is_pure()) continue;
      const Op& op = instruction.op;
      const bool is_plain = (op.action == Action::load || op.action == Action::store) && !op.access.ordered;
      if (is_plain && op.access.space == ptx::Space::global) continue;
      if (!is_mergeable(instruction)) {
        if (!is_plain || op.action == Action::store || action_ == Action::store) flush();
        continue;
      }
      add(instruction);
    }
    flush();
    remove_empty(block);
  }

 private:
  using Key = std::tuple<ptx::Space, Value, Value, Value, u32>;  // base, guard, and an element's bits
  using Group = std::map<s64, Instruction*>;                     // by address less the base

  void add(Instruction& instruction) {
    const Op& op = instruction.op;
    const Value& low = instruction.inputs[0];
    const bool is_fixed = low.is_immediate() || low.kind == Value::Kind::shared_address;
    const s64 place = op.offset + (is_fixed ? s64{low.index} : 0);
    const Key key{op.access.space, is_fixed ? Value::immediate(0) : low, instruction.inputs[1], instruction.guard,
                  bits_of(op.access.type)};
    // Stores from different bases may overlap, and so must keep their order.
    if (op.action != action_ || (op.action == Action::store &&
                                 (!groups_.contains(key) || overlaps(groups_[key], place, bytes_of(instruction))))) {
      flush();
    }
    action_ = op.action;
    groups_[key].try_emplace(place, &instruction);
  }

  static bool overlaps(const Group& group, s64 place, u32 bytes) {
    const auto next = group.lower_bound(place);
    if (next != group.end() && next->first < place + bytes) return true;
    return next != group.begin() && std::prev(next)->first + bytes_of(*std::prev(next)->second) > place;
  }

  void flush() {
    for (auto& [key, group] : groups_) {
      const u32 aligned_bits = std::countr_one(known_.zeros(std::get<1>(key)));
      for (u32 bytes = kWidestAccess; bytes >= 8; bytes /= 2) {
        if (aligned_bits >= static_cast<u32>(std::countr_zero(bytes))) merge_runs(group, bytes);
      }
    }
    groups_.clear();
  }

  // Merges each aligned stretch of `bytes` that equal accesses cover with no gap.
  static void merge_runs(Group& group, u32 bytes) {
    for (auto first = group.begin(); first != group.end();) {
      const u32 each = bytes_of(*first->second);
      std::vector<Instruction*> parts;
      auto next = first;
      for (; next != group.end() && parts.size() * each < bytes; ++next) {
        if (next->first != first->first + static_cast<s64>(parts.size() * each) || bytes_of(*next->second) != each)
          break;
        parts.push_back(next->second);
      }
      const bool is_whole = first->first % bytes == 0 && parts.size() > 1 && parts.size() * each == bytes;
      first = is_whole && merge(parts) ? group.erase(first, next) : std::next(first);
    }
  }

  // A load takes the place of its earliest part, and a store of its latest.
  static bool merge(const std::vector<Instruction*>& parts) {
    Instruction whole = *parts[0];
    if (!whole.merged.empty()) return false;
    whole.results.clear();
    whole.inputs.resize(2);
    for (const Instruction* part : parts) {
      // A prior might be written only after the earliest part.
      if (std::ranges::any_of(part->results, [](const Result& result) { return result.prior.is_reg(); })) return false;
      if (!part->merged.empty()) return false;
      whole.results.insert(whole.results.end(), part->results.begin(), part->results.end());
      whole.inputs.insert(whole.inputs.end(), part->inputs.begin() + 2, part->inputs.end());
      whole.merged.push_back(part->origin);
    }
    whole.op.access.elements = static_cast<u8>(whole.op.access.elements * parts.size());
    whole.op_results = static_cast<u16>(whole.results.size());
    whole.op_inputs = static_cast<u16>(whole.inputs.size());
    Instruction* place = whole.op.action == Action::load ? std::ranges::min(parts) : std::ranges::max(parts);
    for (Instruction* part : parts) *part = {};
    *place = std::move(whole);
    return true;
  }

  const KnownBits known_;
  std::map<Key, Group> groups_;
  Action action_ = Action::load;
};

}  // namespace

void merge_accesses(Routine& routine) {
  Merger merger(routine);
  for (BasicBlock& block : routine.blocks) merger.run(block);
}

}  // namespace warpsim::ir
