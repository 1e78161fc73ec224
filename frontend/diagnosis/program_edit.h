// Changes to how a program is timed. Its operations, and so its values, stay as they are.
#pragma once

#include <functional>

#include "frontend/diagnosis/profile.h"

namespace warpsim {

// Dropping an instruction makes it take no time. Those that waited for its result wait for its inputs instead.
class ProgramEdit {
 public:
  explicit ProgramEdit(const Program& original);

  void drop(Role role);
  // Keeps that share of the chosen instructions, evenly spaced.
  void thin(const std::function<bool(const MachineInstruction&)>& chosen, double kept);
  void shorten_divisions();
  // Its arithmetic and plain accesses; what it waits for stays.
  void drop_epilogue();
  void reclassify(OpClass from, OpClass to);
  void reclassify(Role role, OpClass to);
  // Lets more blocks fit an SM. Unlike a real cap, it causes no spills.
  void cap_registers(u32 most);

  std::shared_ptr<const Program> finish();

 private:
  std::shared_ptr<Program> program_;
  std::vector<Role> roles_;
  std::vector<bool> dropped_;
};

}  // namespace warpsim
