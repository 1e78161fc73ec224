// Where in a host program a call came from.
#pragma once

#include <string>
#include <vector>

namespace warpsim {

class CallStack {
 public:
  static CallStack here();
  // In a signal handler: from the instruction that was interrupted.
  static CallStack from(const void* instruction);

  // "app.cu:12, called from app.cu:40". It leaves out our libraries, headers and nvcc's stubs, and names functions
  // instead if the program was built without -g.
  std::string describe() const;
  // Whether the call came from the program's own file, and not from a library that it uses.
  bool starts_in_program() const;
  auto operator<=>(const CallStack&) const = default;

 private:
  std::vector<const char*> calls_;  // an address within each instruction, the innermost first
};

}  // namespace warpsim
