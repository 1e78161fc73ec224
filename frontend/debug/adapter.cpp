#include "frontend/debug/adapter.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "frontend/debug/adapter_messages.h"
#include "frontend/debug/commands.h"

namespace warpsim::debug {
namespace {

constexpr u64 kMostFramesInThread = 1000;  // a frame's id is its thread's, times this, plus its own number

class Adapter {
 public:
  Adapter(std::vector<std::string> flags, std::vector<std::string> subject)
      : flags_(std::move(flags)), subject_(std::move(subject)) {}

  void serve() {
    while (!is_done_) {
      if (const std::optional<json::value> request = take_message(unread_)) {
        handle(*request);
      } else if (const auto stop =
                     debuggee_.is_started() && !debuggee_.is_stopped() ? debuggee_.wait(STDIN_FILENO) : std::nullopt) {
        report(*stop);
      } else if (!read_more(STDIN_FILENO, unread_)) {
        return;
      }
    }
  }

 private:
  // What a variablesReference stands for: a scope's `kind`, or the `children` of a value.
  struct Group {
    u64 frame_id = 0;
    std::string kind;
    json::array children;
  };

  void send(json::object message) {
    message["seq"] = ++sent_;
    fmt::print("{}", framed(message));
    std::fflush(stdout);
  }

  void announce(std::string_view event, json::object body = {}) {
    send({{"type", "event"}, {"event", event}, {"body", std::move(body)}});
  }

  void handle(const json::value& request) {
    const std::string command = text_in(request, "command");
    const json::value* arguments = request.is_object() ? request.get_object().if_contains("arguments") : nullptr;
    json::object response{
        {"type", "response"}, {"request_seq", whole_in(request, "seq")}, {"command", command}, {"success", true}};
    try {
      response["body"] = answer(command, arguments != nullptr ? *arguments : json::value());
    } catch (const InputError& error) {
      response["success"] = false;
      response["message"] = error.cause();
    }
    send(std::move(response));
    if (command == "initialize") announce("initialized");
    if (const auto stop = std::exchange(stop_to_report_, std::nullopt)) report(*stop);
  }

  void report(const json::object& stop) {
    const std::string reason = text_in(stop, "reason"), message = text_in(stop, "message");
    groups_.clear();
    if (reason == "exit") {
      announce("exited", {{"exitCode", whole_in(stop, "status")}});
      return announce("terminated");
    }
    if (!message.empty()) announce("output", {{"category", "console"}, {"output", message + '\n'}});
    json::object body{{"reason", reason == "fault"        ? "exception"
                                 : reason == "watchpoint" ? "data breakpoint"
                                 : reason == "start"      ? "entry"
                                 : reason == "replayed"   ? "step"
                                                          : reason.c_str()},
                      {"threadId", whole_in(stop.at("position"), "warp") + 1},
                      {"allThreadsStopped", true}};
    if (reason == "fault") body["text"] = message;
    if (stop.contains("id")) body["hitBreakpointIds"] = json::array{stop.at("id")};
    announce("stopped", std::move(body));
  }

  json::object answer(const std::string& command, const json::value& arguments) {
    if (command == "initialize") {
      return {{"supportsConfigurationDoneRequest", true},
              {"supportsConditionalBreakpoints", true},
              {"supportsFunctionBreakpoints", true},
              {"supportsDataBreakpoints", true},
              {"supportsStepBack", true},
              {"supportsEvaluateForHovers", true},
              {"supportsTerminateRequest", true}};
    }
    if (command == "launch" || command == "configurationDone") return launch(command == "launch", arguments);
    if (command == "setBreakpoints" || command == "setFunctionBreakpoints" || command == "setDataBreakpoints")
      return set_points(command, arguments);
    if (command == "dataBreakpointInfo") return describe_data(arguments);
    if (command == "threads") return threads();
    if (command == "stackTrace") return stack(whole_in(arguments, "threadId"));
    if (command == "scopes") return scopes(whole_in(arguments, "frameId"));
    if (command == "variables") return variables(whole_in(arguments, "variablesReference"));
    if (command == "evaluate") return evaluate_request(arguments);
    if (command == "setExceptionBreakpoints") return {};
    if (command == "pause") {
      debuggee_.pause();
    } else if (command == "terminate" || command == "disconnect") {
      debuggee_.kill();
      is_done_ = command == "disconnect";
      if (!is_done_) announce("terminated");
    } else {
      go(command, whole_in(arguments, "threadId"));
    }
    return {};
  }

  void go(const std::string& command, u64 thread) {
    const std::map<std::string, std::string> ways{
        {"continue", "continue"}, {"next", "next"}, {"stepIn", "step"}, {"stepOut", "finish"}};
    const bool is_backwards = command == "reverseContinue" || command == "stepBack";
    if (!is_backwards && !ways.contains(command)) throw InputError(fmt::format("'{}' is not supported", command));
    if (!debuggee_.is_stopped()) throw InputError("no kernel is stopped");
    if (is_backwards) {
      stop_to_report_ = command == "stepBack" ? debuggee_.step_back() : debuggee_.reverse_continue();
      return;
    }
    if (command != "continue") focus_on(thread);
    debuggee_.resume(ways.at(command));
  }

  // The program starts once it has both been named and had its breakpoints set, in either order.
  json::object launch(bool names_it, const json::value& arguments) {
    const auto append = [&](std::string_view key, std::vector<std::string>& words) {
      for (const json::value& word : list_in(arguments, key))
        words.emplace_back(word.is_string() ? word.get_string().c_str() : compact_json(word));
    };
    if (names_it) {
      const std::string program = text_in(arguments, "program"), workload = text_in(arguments, "workload"),
                        folder = text_in(arguments, "cwd");
      if (!workload.empty()) subject_ = {workload};
      if (!program.empty())
        subject_ = program.ends_with(".yaml") ? std::vector{program} : std::vector<std::string>{"--", program};
      if (subject_.empty()) throw InputError("the launch request names no program and no workload");
      if (!folder.empty() && chdir(folder.c_str()) != 0)
        throw InputError(fmt::format("there is no folder '{}'", folder));
      debuggee_.arguments = flags_;
      append("options", debuggee_.arguments);
      debuggee_.arguments.insert(debuggee_.arguments.end(), subject_.begin(), subject_.end());
      append("args", debuggee_.arguments);
      stops_on_entry_ = whole_in(arguments, "stopOnEntry") != 0;
    }
    is_configured_ |= !names_it;
    if (is_configured_ && !debuggee_.arguments.empty() && !debuggee_.is_started())
      debuggee_.resume(stops_on_entry_ ? "start" : "continue");
    return {};
  }

  // Each request replaces all that the same request has set before, for the same file.
  json::object set_points(const std::string& command, const json::value& arguments) {
    const json::value* source = arguments.is_object() ? arguments.get_object().if_contains("source") : nullptr;
    const std::string path = source != nullptr ? text_in(*source, "path") : "", owner = command + path;
    json::array& points = debuggee_.points;
    points.erase(std::remove_if(points.begin(), points.end(),
                                [&](const json::value& point) { return text_in(point, "owner") == owner; }),
                 points.end());
    json::array answers;
    for (const json::value& wanted : list_in(arguments, "breakpoints")) {
      json::object point{{"owner", owner},
                         {"condition", text_in(wanted, "condition")},
                         {"place", source != nullptr ? fmt::format("{}:{}", path, whole_in(wanted, "line"))
                                                     : text_in(wanted, "name")}};
      if (command == "setDataBreakpoints") point["watched"] = parse_json({"dataId", text_in(wanted, "dataId")});
      json::object& answer =
          answers.emplace_back(json::object{{"id", debuggee_.add_point(std::move(point))}, {"verified", true}})
              .as_object();
      if (source != nullptr) answer["line"] = whole_in(wanted, "line");
    }
    return {{"breakpoints", std::move(answers)}};
  }

  json::object describe_data(const json::value& arguments) {
    std::string expression = text_in(arguments, "name");
    u64 frame_id = whole_in(arguments, "frameId");
    if (const u64 reference = whole_in(arguments, "variablesReference"); reference != 0) {
      frame_id = group(reference).frame_id;
      for (const json::value& child : group(reference).children) {
        if (text_in(child, "name") == text_in(arguments, "name")) expression = text_in(child, "expression");
      }
    }
    const json::object value = value_of(expression, frame_id);
    if (!value.contains("place")) return {{"dataId", nullptr}, {"description", "it is in a register"}};
    return {{"dataId", compact_json(value.at("place"))},
            {"description", expression},
            {"accessTypes", json::array{"write"}}};
  }

  json::object focus_on(u64 thread) {
    return debuggee_.ask(thread == 0 ? json::object{{"ask", "position"}}
                                     : json::object{{"ask", "focus"}, {"warp", json::array{thread - 1}}});
  }

  json::object threads() {
    json::array threads;
    for (const json::value& warp :
         debuggee_.is_stopped() ? list_in(debuggee_.ask({{"ask", "warps"}}), "items") : json::array())
      threads.push_back({{"id", whole_in(warp, "warp") + 1},
                         {"name", fmt::format("block {}, warp {}", text_in(warp, "block"), whole_in(warp, "warp"))}});
    if (threads.empty()) threads.push_back({{"id", 1}, {"name", "GPU"}});
    return {{"threads", std::move(threads)}};
  }

  json::object stack(u64 thread) {
    json::array frames;
    for (const json::value& frame : list_in(focus_on(thread), "frames")) {
      const std::filesystem::path file = std::filesystem::absolute(text_in(frame, "file")).lexically_normal();
      if (frames.size() == kMostFramesInThread) break;
      frames.push_back({{"id", thread * kMostFramesInThread + frames.size()},
                        {"name", text_in(frame, "function")},
                        {"line", whole_in(frame, "line")},
                        {"column", 1},
                        {"source", {{"name", file.filename().string()}, {"path", file.string()}}}});
    }
    return {{"stackFrames", frames}, {"totalFrames", frames.size()}};
  }

  u64 add_group(Group added) {
    groups_.push_back(std::move(added));
    return groups_.size();
  }

  const Group& group(u64 reference) const {
    if (reference == 0 || reference > groups_.size()) throw InputError("those variables are of an earlier stop");
    return groups_[reference - 1];
  }

  json::object scopes(u64 frame_id) {
    json::array scopes;
    for (const auto& [name, kind] :
         {std::pair("Locals", "locals"), {"Arguments", "args"}, {"PTX registers", "registers"}})
      scopes.push_back({{"name", name}, {"variablesReference", add_group({frame_id, kind})}, {"expensive", false}});
    return {{"scopes", std::move(scopes)}};
  }

  json::object value_of(const std::string& expression, u64 frame_id) {
    focus_on(frame_id / kMostFramesInThread);
    return debuggee_.ask({{"ask", "evaluate"}, {"expression", expression}, {"frame", frame_id % kMostFramesInThread}});
  }

  json::object variable_of(const json::value& item, const std::string& name, u64 frame_id) {
    const json::array children = list_in(item, "children");
    return {{"name", name},
            {"value", text_in(item, "value")},
            {"type", text_in(item, "type")},
            {"evaluateName", text_in(item, "name")},
            {"variablesReference", children.empty() ? 0 : add_group({frame_id, "", children})}};
  }

  json::object variables(u64 reference) {
    const Group own = group(reference);  // NOLINT(performance-unnecessary-copy-initialization): groups are added below
    json::array variables;
    for (const json::value& child : own.children)
      variables.push_back(
          variable_of(value_of(text_in(child, "expression"), own.frame_id), text_in(child, "name"), own.frame_id));
    if (!own.kind.empty()) {
      focus_on(own.frame_id / kMostFramesInThread);
      for (const json::value& item : list_in(
               debuggee_.ask({{"ask", "variables"}, {"kind", own.kind}, {"frame", own.frame_id % kMostFramesInThread}}),
               "items"))
        variables.push_back(variable_of(item, text_in(item, "name"), own.frame_id));
    }
    return {{"variables", std::move(variables)}};
  }

  json::object evaluate_request(const json::value& arguments) {
    const std::string expression = text_in(arguments, "expression");
    if (expression.starts_with("cuda ") || expression.starts_with("info ")) {
      std::string said;
      Commands(debuggee_, [&said](const std::string& text) { said += text; }).run(expression);
      if (expression.starts_with("cuda "))
        stop_to_report_ = json::object{{"reason", "pause"}, {"position", focus_on(0)}};
      return {{"result", said}, {"variablesReference", 0}};
    }
    const u64 frame_id = whole_in(arguments, "frameId");
    const json::object variable = variable_of(value_of(expression, frame_id), expression, frame_id);
    return {{"result", variable.at("value")},
            {"type", variable.at("type")},
            {"variablesReference", variable.at("variablesReference")}};
  }

  std::vector<std::string> flags_;
  std::vector<std::string> subject_;
  Debuggee debuggee_{{}, [this](std::string_view text, bool is_error) {
                       announce("output", {{"category", is_error ? "stderr" : "stdout"}, {"output", text}});
                     }};
  std::string unread_;
  u64 sent_ = 0;
  bool is_configured_ = false;
  bool stops_on_entry_ = false;
  bool is_done_ = false;
  std::optional<json::object> stop_to_report_;  // once the response has gone
  std::vector<Group> groups_;
};

}  // namespace

void serve_adapter(const std::vector<std::string>& flags, const std::vector<std::string>& subject) {
  Adapter(flags, subject).serve();
}

}  // namespace warpsim::debug
