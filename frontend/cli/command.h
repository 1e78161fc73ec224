// A command is one file: a class with its flags, and a RegisterCommand at namespace scope.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "frontend/cli/flags.h"

namespace warpsim {

// Exit statuses. InputError and KernelFault, if they escape a command, become the last two.
constexpr int kDone = 0;
constexpr int kCheckFailed = 1;
constexpr int kBadInput = 2;
constexpr int kKernelFaulted = 3;

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Flags& flags) = 0;
  virtual int run() = 0;
};

struct CommandEntry {
  std::string summary;
  std::unique_ptr<Command> (*make)();
};

std::map<std::string, CommandEntry>& commands();

template <class Implementation>
struct RegisterCommand {
  RegisterCommand(const std::string& name, const std::string& summary) {
    commands()[name] = {summary, []() -> std::unique_ptr<Command> { return std::make_unique<Implementation>(); }};
  }
};

}  // namespace warpsim
