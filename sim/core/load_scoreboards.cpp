#include "sim/core/load_scoreboards.h"

#include <algorithm>
#include <map>

namespace warpsim {
namespace {

constexpr size_t kUnused = ~size_t{0};

struct Scoreboard {
  size_t awaited_at;
  std::vector<u16> registers;
};

// For each far load, the first instruction of its stretch that reads what it loads.
std::vector<size_t> first_uses(const std::vector<MachineInstruction>& code, const std::vector<bool>& is_target) {
  std::vector<size_t> uses(code.size(), kUnused);
  std::map<u16, size_t> loader_of;
  for (size_t pc = 0; pc < code.size(); ++pc) {
    if (is_target[pc]) loader_of.clear();
    for (const u16 read : code[pc].reads) {
      if (const auto load = loader_of.find(read); load != loader_of.end())
        uses[load->second] = std::min(uses[load->second], pc);
    }
    for (const u16 write : code[pc].writes) {
      loader_of.erase(write);
      if (code[pc].is_far_load) loader_of[write] = pc;
    }
  }
  return uses;
}

}  // namespace

// As in ptxas, loads with one user share, and once all scoreboards are taken the rest join the one that is needed last.
std::vector<std::vector<u16>> loads_awaited_together(const std::vector<MachineInstruction>& code,
                                                     const std::vector<bool>& is_target, u32 scoreboards) {
  const std::vector<size_t> uses = first_uses(code, is_target);
  std::vector<std::vector<u16>> awaited(code.size());
  std::vector<Scoreboard> taken;
  for (size_t pc = 0; pc < code.size(); ++pc) {
    std::erase_if(taken, [&](const Scoreboard& board) {
      if (board.awaited_at == pc) awaited[pc].insert(awaited[pc].end(), board.registers.begin(), board.registers.end());
      return board.awaited_at == pc;
    });
    if (uses[pc] == kUnused) continue;
    auto board = std::ranges::find(taken, uses[pc], &Scoreboard::awaited_at);
    if (board == taken.end()) {
      board = taken.size() < scoreboards ? taken.insert(taken.end(), {uses[pc], {}})
                                         : std::ranges::max_element(taken, {}, &Scoreboard::awaited_at);
    }
    board->awaited_at = std::min(board->awaited_at, uses[pc]);
    board->registers.push_back(code[pc].writes.front());  // all of a load's results come at once
  }
  return awaited;
}

}  // namespace warpsim
