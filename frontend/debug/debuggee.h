// The process that is being debugged, from the side of `warpsim debug`.
#pragma once

#include <sys/types.h>

#include <functional>

#include "frontend/debug/channel.h"

namespace warpsim::debug {

// A stop is a JSON object with a "reason", which is "exit" once the program has ended.
class Debuggee {
 public:
  Debuggee(std::vector<std::string> arguments, std::function<void(std::string_view text, bool is_error)> on_output);
  Debuggee(const Debuggee&) = delete;
  Debuggee& operator=(const Debuggee&) = delete;
  ~Debuggee();

  std::vector<std::string> arguments;  // that make warpsim run it
  json::array points;                  // breakpoints and watchpoints, which take effect when it next goes on

  u64 add_point(json::object point);
  bool is_started() const { return process_ != 0; }
  bool is_stopped() const { return is_started() && !is_running_; }
  // Of the latest run: 3 if it has faulted, and otherwise its exit status once it has ended.
  int status() const { return status_; }

  void kill();
  // Starts it if need be. `how` is continue, step, next, finish, stepi, or start, which stops at the first instruction.
  void resume(std::string_view how, u64 frame = 0);
  void pause() const { channel_.send({}); }
  // Nothing if a signal comes first, or input on the `other` descriptor.
  std::optional<json::object> wait(int other = -1);
  // To the last write of what is watched, or if nothing is, to the last hit of a breakpoint. It runs the program again
  // twice: to find that moment, and to stop there.
  json::object reverse_continue();
  // To the stop before this one.
  json::object step_back();

  // Of the stopped program. Throws InputError.
  json::object ask(const json::object& request);

 private:
  void start();
  void send_resume(json::object request);
  void pass_output_on();
  json::object reap();
  json::object run_again(std::string_view how, u64 goal, const json::array& with);

  std::function<void(std::string_view, bool)> on_output_;
  std::string folder_;
  u64 next_id_ = 1;

  pid_t process_ = 0;
  Descriptor listener_;
  std::array<Descriptor, 2> outputs_;  // its stdout and stderr
  Channel channel_;
  std::optional<json::object> unsent_;  // until it uses the GPU
  bool is_running_ = false;
  bool is_muted_ = false;
  int status_ = 0;
  u64 latest_hit_ = 0;               // the moment that a scan has last told of
  std::vector<json::object> stops_;  // that lie behind it, and the present one
};

}  // namespace warpsim::debug
