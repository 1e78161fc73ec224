// Register pressure, and what is done when there is too much of it.
#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "isa/lower/graph.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// Walks a block backwards, telling `live` of each register of the file that becomes live or dead, and of each point.
template <class Live>
void walk_back(const Routine& routine, RegisterFile file, const BasicBlock& block, const std::vector<Reg>& live_out,
               Live& live) {
  const auto add = [&](Reg reg) {
    if (routine.files[reg] == file) live.add(reg);
  };
  live.clear();
  std::ranges::for_each(live_out, add);
  live.check();
  for (const Instruction& instruction : block.code | std::views::reverse) {
    for (const Result& result : instruction.results) live.remove(result.reg);
    for_each_read(instruction, add);
    live.check();
  }
}

struct Peak {
  std::set<Reg> registers;
  size_t most = 0;

  void clear() { registers.clear(); }
  void add(Reg reg) { registers.insert(reg); }
  void remove(Reg reg) { registers.erase(reg); }
  void check() { most = std::max(most, registers.size()); }
};

// Wherever too many are live, gives up those that cost least for the room that they make.
struct SpillChooser {
  const std::vector<double>& costs;
  size_t limit;
  std::vector<u32> slots;  // by register, or kNone
  u32 spilled = 0;
  std::set<std::pair<double, Reg>> registers;

  void clear() { registers.clear(); }
  void add(Reg reg) {
    if (slots[reg] == kNone) registers.emplace(costs[reg], reg);
  }
  void remove(Reg reg) { registers.erase({costs[reg], reg}); }
  void check() {
    for (; registers.size() > limit; registers.erase(registers.begin())) slots[registers.begin()->second] = spilled++;
  }
};

// How often each register is named, over how much code it is live.
std::vector<double> spill_costs(const Routine& routine, const Liveness& liveness) {
  const Loops loops(routine, Dominators(routine));
  std::vector<double> costs(routine.registers()), firsts(routine.registers(), -1), lasts(routine.registers());
  double position = 0;
  const auto cover = [&](Reg reg) {
    if (firsts[reg] < 0) firsts[reg] = position;
    lasts[reg] = position;
  };
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    const double weight = loops.runs_assumed(b);
    const auto name = [&](Reg reg) {
      cover(reg);
      costs[reg] += weight;
    };
    std::ranges::for_each(liveness.in[b], cover);
    for (const Instruction& instruction : routine.blocks[b].code) {
      ++position;
      for_each_read(instruction, name);
      for (const Result& result : instruction.results) name(result.reg);
    }
    std::ranges::for_each(liveness.out[b], cover);
  }
  for (Reg reg = 0; reg < costs.size(); ++reg) costs[reg] /= lasts[reg] - firsts[reg] + 1;
  return costs;
}

// `home` is an offset in local memory, or for a predicate the general register that keeps it.
Instruction make_transfer(Action action, RegisterFile file, Reg reg, u32 home, const Origin& origin) {
  const bool fills = action == Action::fill;
  if (file == RegisterFile::predicate) {
    return fills ? make_step({Sass::isetp}, {reg}, {Value::reg(home)}, origin)
                 : make_step({Sass::p2r}, {home}, {Value::reg(reg)}, origin);
  }
  Instruction transfer = fills ? make_step({Sass::ldl, OpClass::memory}, {reg}, {}, origin)
                               : make_step({Sass::stl, OpClass::memory}, {}, {Value::reg(reg)}, origin);
  transfer.op = {.action = action, .access = {.space = ptx::Space::local}, .offset = static_cast<s32>(home)};
  return transfer;
}

// A spilled register is stored after each write, and loaded for each read unless it was at hand a moment ago.
void add_transfers(Routine& routine, RegisterFile file, BasicBlock& block, const std::vector<u32>& homes) {
  constexpr size_t kStaysFor = 12;  // instructions: long enough to serve one expression, too short to add much pressure
  std::map<Reg, std::pair<Reg, size_t>> at_hand;
  std::vector<Instruction> code;
  for (size_t position = 0; position < block.code.size(); ++position) {
    Instruction& instruction = block.code[position];
    const Origin origin = instruction.origin;
    for_each_use(instruction, [&](Value& value) {
      if (!value.is_reg() || homes[value.index] == kNone) return;
      auto& [copy, until] = at_hand[value.index];
      if (until <= position) {
        copy = routine.add_register(file);
        code.push_back(make_transfer(Action::fill, file, copy, homes[value.index], origin));
      }
      until = position + kStaysFor;
      value.index = copy;
    });
    std::vector<Instruction> stores;
    for (Result& result : instruction.results) {
      if (homes[result.reg] == kNone) continue;
      const Reg copy = result.prior.is_reg() ? result.prior.index : routine.add_register(file);
      stores.push_back(make_transfer(Action::spill, file, copy, homes[result.reg], origin));
      at_hand[std::exchange(result.reg, copy)] = {copy, position + kStaysFor};
    }
    code.push_back(std::move(instruction));
    code.insert(code.end(), stores.begin(), stores.end());
  }
  block.code = std::move(code);
}

}  // namespace

u32 peak_pressure(const Routine& routine, RegisterFile file) {
  const Liveness liveness(routine);
  Peak peak;
  for (u32 b = 0; b < routine.blocks.size(); ++b) walk_back(routine, file, routine.blocks[b], liveness.out[b], peak);
  return static_cast<u32>(peak.most);
}

u32 spill(Routine& routine, RegisterFile file, u32 limit, u32 first_offset) {
  const Liveness liveness(routine);
  const std::vector<double> costs = spill_costs(routine, liveness);
  SpillChooser chooser{costs, limit, std::vector(routine.registers(), kNone)};
  for (u32 b = 0; b < routine.blocks.size(); ++b) walk_back(routine, file, routine.blocks[b], liveness.out[b], chooser);
  if (chooser.spilled == 0) return 0;
  std::vector<u32> homes = chooser.slots;
  for (u32& home : homes) {
    if (home == kNone) continue;
    home = file == RegisterFile::predicate ? routine.add_register(RegisterFile::general) : first_offset + 4 * home;
  }
  for (BasicBlock& block : routine.blocks) add_transfers(routine, file, block, homes);
  return 4 * chooser.spilled;
}

}  // namespace warpsim::ir
