// A forward data-flow analysis over the program's ops. Where it cannot tell, it says that unknown data steers.
#include "sim/gpu/steering.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "isa/lower/operands.h"
#include "isa/tensor/tensor_memory.h"

namespace warpsim {
namespace {

using Root = Steering::Root;
using RootSet = Steering::RootSet;

constexpr u32 kMostNamed = 63;
constexpr u64 kUnknown = u64{1} << kMostNamed;
constexpr size_t kMostTrackedValues = 4U << 20U;  // registers times branch targets
constexpr size_t kAddressInputs = 2;

// The item's bit, by its place in the list, to which a new one is added.
template <class Item>
u64 bit_for(std::vector<Item>& items, const Item& item) {
  const auto place = static_cast<size_t>(std::ranges::find(items, item) - items.begin());
  if (place == kMostNamed) return kUnknown;
  if (place == items.size()) items.push_back(item);
  return u64{1} << place;
}

// What a register's value may depend on.
struct Sources {
  RootSet roots = 0;
  u64 loads = 0;  // a bit for each of Analysis::loads_

  // Whether that added anything.
  bool join(const Sources& other) {
    const bool grows = (other.roots & ~roots) != 0 || (other.loads & ~loads) != 0;
    roots |= other.roots;
    loads |= other.loads;
    return grows;
  }
};

class Analysis {
 public:
  Analysis(const Program& program, const BoundCode& code) : program_(program), code_(code) {}

  Steering::Accesses run() {
    const LinkedFunction& kernel = program_.functions[0];
    entries_[0];
    for (const Op& op : code_.ops) {
      for (const u32 target : targets_of(op)) entries_[target];
    }
    const size_t registers = size_t{kernel.rows} + kernel.predicates;
    if (program_.functions.size() > 1 || entries_.size() * registers > kMostTrackedValues) return {{}, {kUnknown}};
    entries_[0].resize(registers);
    for (waiting_ = {0}; !waiting_.empty();) follow(waiting_.extract(waiting_.begin()).value());

    for (const u32 load : Bits{steering_}) found_.steering_loads.push_back(load < kMostNamed ? loads_[load] : kUnknown);
    found_.stores.assign(stores_.begin(), stores_.end());
    return std::move(found_);
  }

 private:
  std::span<const u32> targets_of(const Op& op) const {
    if (op.action == Action::branch) return {&op.target, 1};
    return op.action == Action::indexed_branch ? program_.jump_tables[op.target] : std::span<const u32>();
  }

  // From one branch target to the next, or to where every lane leaves.
  void follow(u32 pc) {
    registers_ = entries_[pc];
    for (; pc + 1 < code_.ops.size(); ++pc) {
      const Op& op = code_.ops[pc];
      apply(op, code_.plans[pc]);
      for (const u32 target : targets_of(op)) arrive_at(target);
      const bool leaves = !targets_of(op).empty() || op.action == Action::ret || op.action == Action::exit;
      if (leaves && op.guard == Slot::predicate(0)) return;
      if (entries_.contains(pc + 1)) return arrive_at(pc + 1);
    }
  }

  void arrive_at(u32 pc) {
    std::vector<Sources>& known = entries_[pc];
    bool grows = known.empty();
    known.resize(registers_.size());
    for (size_t i = 0; i < known.size(); ++i) grows |= known[i].join(registers_[i]);
    if (grows) waiting_.insert(pc);
  }

  Sources& predicate(Slot slot) { return registers_[program_.functions[0].rows + (slot.bits >> 1U)]; }
  Sources& register_of(const Op& op, size_t operand) {
    const Slot slot = op.operands[operand];
    return is_predicate(op, operand) ? predicate(slot) : registers_[index_of_row(slot)];
  }

  Sources sources_of(const Constant& constant) {
    switch (constant.kind) {
      case Constant::Kind::parameter: return {bit_for(found_.roots, Root{false, constant.index / 8 * 8})};
      case Constant::Kind::module_variable: return {bit_for(found_.roots, Root{true, constant.index})};
      case Constant::Kind::constant_word: return {kUnknown};
      default: return {};
    }
  }

  Sources inputs_of(const Op& op, size_t first, size_t end) {
    Sources all;
    for (size_t operand = op.results + first; operand < op.results + std::min<size_t>(end, op.inputs); ++operand) {
      const Slot slot = op.operands[operand];
      const bool is_constant = !is_predicate(op, operand) && slot == Slot::constant(index_of_row(slot));
      all.join(is_constant ? sources_of(program_.constants[index_of_row(slot)]) : register_of(op, operand));
    }
    return all;
  }

  static bool may_be_global(ptx::Space space) {
    return space == ptx::Space::global || space == ptx::Space::constant || space == ptx::Space::generic;
  }
  static bool may_be_scratch(ptx::Space space) { return space == ptx::Space::generic || !may_be_global(space); }

  Sources load(const Op& op, const Sources& address) {
    if (op.access.space == ptx::Space::param) return {kUnknown};
    Sources value = may_be_scratch(op.access.space) ? scratch_ : Sources{};
    if (!may_be_global(op.access.space)) return value;
    const bool may_be_pointer = ptx::bits_of(op.access.type) >= 64 && !ptx::is_float(op.access.type);
    value.join({may_be_pointer ? kUnknown : 0, bit_for(loads_, address.roots)});
    return value;
  }

  void store(const Op& op, const Sources& address, const Sources& value) {
    if (may_be_global(op.access.space)) stores_.insert(address.roots);
    if (may_be_scratch(op.access.space)) write_scratch(value);
  }

  // Any load from shared or local memory may see the value, so all that has been followed is followed again.
  void write_scratch(const Sources& value) {
    if (!scratch_.join(value)) return;
    for (const auto& [pc, known] : entries_) {
      if (!known.empty()) waiting_.insert(pc);
    }
  }

  void apply(const Op& op, const OpPlan& plan) {
    const Sources guard = predicate(op.guard), address = inputs_of(op, 0, kAddressInputs);
    Sources result = inputs_of(op, 0, op.inputs), steers = result;
    switch (op.action) {
      case Action::compute:
      case Action::collective:
        if (!plan.counts_values) steers = {};
        if (plan.aligned) result.join({0, kUnknown});
        break;
      case Action::tensor_work: steers = inputs_of(op, kProductDescriptor, kProductDescriptor + 1); break;
      case Action::tensor_allocate: steers = {}; break;
      case Action::tensor_move:
      case Action::warpgroup_mma:
        steers = {};
        result.join(scratch_);
        result.join({0, kUnknown});
        break;
      case Action::load:
      case Action::load_matrix:
      case Action::load_fragment: result = load(op, address); break;
      case Action::store:
      case Action::store_matrix:
      case Action::store_fragment:
      case Action::atomic:
        steers = address;
        store(op, address, inputs_of(op, kAddressInputs, op.inputs));
        if (op.results != 0) result = load(op, address);
        break;
      case Action::copy_bulk:
      case Action::copy_tensor:
      case Action::tensor_map_edit:
      case Action::texture:
        stores_.insert(kUnknown);
        result = {kUnknown, kUnknown};
        [[fallthrough]];
      case Action::copy_async: write_scratch({kUnknown, kUnknown}); break;
      default: break;
    }
    // Arithmetic takes the same time whichever lanes its guard leaves.
    if (op.action != Action::compute) steers.join(guard);
    steering_ |= steers.loads;
    result.join(guard);
    for (size_t i = 0; i < op.results; ++i) {
      if (op.guard == Slot::predicate(0)) register_of(op, i) = {};
      register_of(op, i).join(result);
    }
  }

  const Program& program_;
  const BoundCode& code_;
  std::map<u32, std::vector<Sources>> entries_;  // at each branch target; empty until it is reached
  std::set<u32> waiting_;                        // the targets to follow again
  std::vector<Sources> registers_;               // rows, then predicates
  Sources scratch_;                              // shared and local memory, taken as one value
  std::vector<RootSet> loads_;                   // loads with the same roots count as one
  std::set<RootSet> stores_;
  u64 steering_ = 0;  // a bit for each of loads_
  Steering::Accesses found_;
};

u64 value_of(const Root& root, const Launch& launch) {
  if (root.is_variable) return launch.variable_addresses[root.index];
  u64 word = 0;
  if (root.index + sizeof word <= launch.parameters.size()) std::memcpy(&word, &launch.parameters[root.index], 8);
  return word;
}

}  // namespace

Steering::Steering(const Program& program, const BoundCode& code) : accesses_(Analysis(program, code).run()) {}

std::optional<std::vector<const Region*>> Steering::buffers(const Launch& launch, const AddressSpace& memory) const {
  // False unless every access has a buffer among its roots.
  const auto collect = [&](const std::vector<RootSet>& accesses, std::vector<const Region*>& regions) {
    return std::ranges::all_of(accesses, [&](RootSet roots) {
      bool has_buffer = false;
      for (const u32 root : Bits{roots & ~kUnknown}) {
        const Region* region = memory.find(value_of(accesses_.roots[root], launch));
        has_buffer |= region != nullptr;
        if (region != nullptr && std::ranges::count(regions, region) == 0) regions.push_back(region);
      }
      return has_buffer && (roots & kUnknown) == 0;
    });
  };
  std::vector<const Region*> steering, written;
  if (!collect(accesses_.steering_loads, steering)) return std::nullopt;
  if (steering.empty()) return steering;
  if (!collect(accesses_.stores, written) || std::ranges::find_first_of(steering, written) != steering.end())
    return std::nullopt;
  return steering;
}

}  // namespace warpsim
