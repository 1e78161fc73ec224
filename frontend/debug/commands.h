// The debugger's commands, under cuda-gdb's names.
#pragma once

#include <functional>
#include <string>

#include "frontend/debug/debuggee.h"

namespace warpsim::debug {

class Commands {
 public:
  Commands(Debuggee& debuggee, std::function<void(const std::string&)> say)
      : debuggee_(debuggee), say_(std::move(say)) {}

  // False for `quit`. Throws InputError.
  bool run(std::string_view line);

 private:
  struct Entry;
  static const std::vector<Entry>& entries();

  void run_to_stop(std::string_view how, u32 times);
  void go(std::string_view how, std::string_view times);
  void show_stop(const json::object& stop, bool shows_instruction = false);
  void show_position(const json::value& position, bool shows_function);
  void show_frame(const json::array& frames, size_t frame);
  json::array::iterator point_numbered(std::string_view number);

  void restart(std::string_view how);
  void set_breakpoint(std::string_view rest, bool is_temporary);
  void set_condition(std::string_view rest);
  void watch(std::string_view rest);
  void remove(std::string_view rest);
  void print(std::string_view rest);
  void backtrace();
  void select_frame(u64 frame);
  void list(std::string_view rest);
  void focus(std::string_view rest);
  void info(std::string_view rest);
  void list_points();
  void list_warps(std::string_view what);
  void set(std::string_view rest);
  void help();

  Debuggee& debuggee_;
  std::function<void(const std::string&)> say_;
  u64 values_ = 0;
  u64 frame_ = 0;
  std::string focus_;
  std::string function_;
};

}  // namespace warpsim::debug
