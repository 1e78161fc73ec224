#include "frontend/debug/debuggee.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "support/process.h"

namespace warpsim::debug {
namespace {

constexpr int kFaultStatus = 3, kSignalStatus = 128;

[[noreturn]] void fail_with_errno(const char* what) { throw std::system_error(errno, std::generic_category(), what); }

bool is_watchpoint(const json::value& point) { return point.as_object().contains("watched"); }

}  // namespace

Debuggee::Debuggee(std::vector<std::string> arguments, std::function<void(std::string_view, bool)> on_output)
    : arguments(std::move(arguments)), on_output_(std::move(on_output)) {}

Debuggee::~Debuggee() { kill(); }

u64 Debuggee::add_point(json::object point) {
  point["id"] = next_id_;
  points.emplace_back(std::move(point));
  return next_id_++;
}

void Debuggee::start() {
  folder_ = std::filesystem::absolute(std::filesystem::temp_directory_path() / "warpsim-XXXXXX");
  if (mkdtemp(folder_.data()) == nullptr) fail_with_errno("cannot make a temporary folder");
  const std::string socket = folder_ + "/debugger";
  listener_ = listen_at(socket);
  std::array<Descriptor, 2> written;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("cannot make a pipe");
    outputs_[i] = Descriptor(ends[0]);
    written[i] = Descriptor(ends[1]);
  }
  std::string program = executable_path();
  std::vector<char*> words{program.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);

  const pid_t child = fork();
  if (child < 0) fail_with_errno("cannot start the program");
  if (child == 0) {
    // Ctrl-C is for us, our input is not for it, and its pinned and managed memory must lie alike in every run.
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    personality(ADDR_NO_RANDOMIZE);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(written[0].get(), STDOUT_FILENO);
    dup2(written[1].get(), STDERR_FILENO);
    setenv(kSocketVariable, socket.c_str(), 1);
    setenv("TMPDIR", folder_.c_str(), 1);  // which goes even if it is killed
    execv(words[0], words.data());
    _exit(kSignalStatus - 1);
  }
  process_ = child;
  status_ = 0;
}

json::object Debuggee::reap() {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(std::exchange(process_, 0), &status, 0));
  listener_ = Descriptor();
  channel_ = Channel();
  outputs_ = {};
  is_running_ = false;
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
  return {{"reason", "exit"}, {"status", WIFSIGNALED(status) ? kSignalStatus + WTERMSIG(status) : WEXITSTATUS(status)}};
}

void Debuggee::kill() {
  if (!is_started()) return;
  ::kill(-process_, SIGKILL);
  ::kill(process_, SIGKILL);
  reap();
}

void Debuggee::send_resume(json::object request) {
  if (!is_started()) start();
  is_running_ = true;
  if (listener_.get() >= 0) {
    unsent_ = std::move(request);
  } else {
    channel_.send(request);
  }
}

void Debuggee::resume(std::string_view how, u64 frame) {
  if (!is_started()) stops_.clear();
  send_resume({{"how", how}, {"frame", frame}, {"points", points}});
}

void Debuggee::pass_output_on() {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    while (is_readable(outputs_[i].get())) {
      std::string text;
      if (!read_more(outputs_[i].get(), text)) outputs_[i] = Descriptor();
      if (!is_muted_ && !text.empty()) on_output_(text, i == 1);
    }
  }
}

std::optional<json::object> Debuggee::wait(int other) {
  for (;;) {
    std::array<pollfd, 5> wanted{{{outputs_[0].get(), POLLIN},
                                  {outputs_[1].get(), POLLIN},
                                  {listener_.get(), POLLIN},
                                  {channel_.descriptor(), POLLIN},
                                  {other, POLLIN}}};
    if (!channel_.has_message() && poll(wanted.data(), wanted.size(), -1) < 0) return std::nullopt;
    const bool has_message = channel_.has_message();
    pass_output_on();
    if (is_readable(listener_.get())) {
      channel_ = Channel(Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)));
      listener_ = Descriptor();
      channel_.send(*unsent_);
    }
    if (std::optional<json::object> stop = has_message ? channel_.receive() : std::nullopt) {
      if (stop->contains("hit")) {
        latest_hit_ = whole_in(*stop, "hit");
        continue;
      }
      is_running_ = false;
      if (text_in(*stop, "reason") == "fault") status_ = kFaultStatus;
      while (!stops_.empty() && whole_in(stops_.back(), "moment") >= whole_in(*stop, "moment")) stops_.pop_back();
      return stops_.emplace_back(*stop);
    }
    if (has_message) channel_ = Channel();
    if (outputs_[0].get() < 0 && outputs_[1].get() < 0) {
      json::object end = reap();
      status_ = static_cast<int>(whole_in(end, "status"));
      return end;
    }
    if (wanted.back().revents != 0) return std::nullopt;
  }
}

json::object Debuggee::run_again(std::string_view how, u64 goal, const json::array& with) {
  kill();
  is_muted_ = true;
  send_resume({{"how", how}, {"goal", goal}, {"points", with}});
  const std::optional<json::object> stop = wait();
  is_muted_ = false;
  if (stop) return *stop;
  kill();
  throw InputError("interrupted; 'run' starts the program again");
}

json::object Debuggee::reverse_continue() {
  if (stops_.empty() && is_started()) throw InputError("no kernel has run yet");
  // Once the program has ended, everything lies behind.
  const json::object present = is_started() ? stops_.back() : json::object{{"moment", ~u64{0} >> 1U}};
  json::array with;
  std::ranges::copy_if(points, std::back_inserter(with), is_watchpoint);
  if (with.empty()) with = points;
  latest_hit_ = 0;
  const json::object scanned = run_again("scan", whole_in(present, "moment"), with);
  if (whole_in(scanned, "trail") != whole_in(present, "trail")) {
    throw InputError("the program did not do the same when it was run again, so its past cannot be found",
                     "does it read the time, a random seed, or a file that it writes?");
  }
  const u64 moment = latest_hit_;
  return run_again(moment != 0 ? "continue" : "start", moment, moment != 0 ? with : json::array());
}

json::object Debuggee::step_back() {
  return stops_.size() < 2 ? run_again("start", 0, {})
                           : run_again("continue", whole_in(stops_.end()[-2], "moment"), points);
}

json::object Debuggee::ask(const json::object& request) {
  if (!is_stopped()) throw InputError("no kernel is stopped", "set a breakpoint, and 'run'");
  channel_.send(request);
  const std::optional<json::object> answer = channel_.receive();
  if (!answer) throw InputError("the program has ended");
  if (answer->contains("error")) throw InputError(text_in(*answer, "error"), text_in(*answer, "hint"));
  return *answer;
}

}  // namespace warpsim::debug
