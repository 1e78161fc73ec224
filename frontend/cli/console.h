// What commands show on stderr: messages, and one line of progress.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "sim/options.h"

namespace warpsim {

// A whole message, such as an InputError's, with its severity in colour on a terminal.
void print_message(std::string_view message);
void warn(std::string_view cause);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Appears only on a terminal, and only once the work has proved long.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear_progress(); }

  // Whether it is time for another `show`.
  bool due() const { return on_terminal_ && watch_.seconds() >= next_seconds_; }
  // `seconds` is how long the `done` have taken, which gives the time left.
  void show(std::string_view label, u64 done, u64 total, std::string_view unit, double seconds);
  // For SimOptions::on_progress.
  std::function<void(const Progress&)> for_launches();

  // Safe in a signal handler.
  static void clear_progress();

 private:
  bool on_terminal_;
  Stopwatch watch_;
  double next_seconds_ = 0.5;
};

// From here on, Ctrl-C ends the process at once, stops its children, and leaves no half-written file.
void handle_interrupts();

}  // namespace warpsim
