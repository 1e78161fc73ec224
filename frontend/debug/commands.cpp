#include "frontend/debug/commands.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "support/number.h"
#include "support/text.h"

namespace warpsim::debug {
namespace {

// Leaves the rest in `text`.
std::string_view take_word(std::string_view& text, std::string_view ends = " \t") {
  text = trimmed(text);
  const std::string_view word = text.substr(0, text.find_first_of(ends));
  text = trimmed(text.substr(word.size()));
  return word;
}

u32 number_of(std::string_view text, std::optional<u32> if_empty = {}) {
  u32 number = if_empty.value_or(0);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (text.empty() ? !if_empty : error != std::errc{} || end != text.end())
    throw InputError(fmt::format("expected a number, not '{}'", text));
  return number;
}

std::string place_text(const json::value& frame) {
  return fmt::format("{}:{}", printable(text_in(frame, "file")), whole_in(frame, "line"));
}
std::string call_text(const json::value& frame) {
  return fmt::format("{} () at {}", printable(text_in(frame, "function")), place_text(frame));
}

std::string line_text(const json::value& frame) {
  std::string text = text_in(frame, "text");
  std::ranges::replace(text, '\t', ' ');
  return fmt::format("{}\t{}\n", whole_in(frame, "line"), printable(text));
}

}  // namespace

struct Commands::Entry {
  std::string name;
  std::string short_name;
  std::string help;
  void (*run)(Commands& c, std::string_view rest);
};

const std::vector<Commands::Entry>& Commands::entries() {
  using Rest = std::string_view;
  static const std::vector<Entry> all{
      {"run", "r", "Start from the beginning", [](Commands& c, Rest) { c.restart("continue"); }},
      {"start", "", "The same, and stop at the first kernel's first instruction",
       [](Commands& c, Rest) { c.restart("start"); }},
      {"break", "b", "break LINE|FILE:LINE|FUNCTION [if CONDITION]",
       [](Commands& c, Rest rest) { c.set_breakpoint(rest, false); }},
      {"tbreak", "", "The same, for one stop", [](Commands& c, Rest rest) { c.set_breakpoint(rest, true); }},
      {"condition", "", "condition N [CONDITION]", [](Commands& c, Rest rest) { c.set_condition(rest); }},
      {"watch", "", "watch EXPRESSION: stop at each write of it", [](Commands& c, Rest rest) { c.watch(rest); }},
      {"delete", "d", "delete [N...]", [](Commands& c, Rest rest) { c.remove(rest); }},
      {"continue", "c", "Go on to the next stop", [](Commands& c, Rest rest) { c.go("continue", rest); }},
      {"next", "n", "Run the focused thread's line", [](Commands& c, Rest rest) { c.go("next", rest); }},
      {"step", "s", "The same, into calls", [](Commands& c, Rest rest) { c.go("step", rest); }},
      {"stepi", "si", "Run one PTX instruction", [](Commands& c, Rest rest) { c.go("stepi", rest); }},
      {"finish", "fin", "Run until the function returns", [](Commands& c, Rest) { c.go("finish", ""); }},
      {"reverse-continue", "rc", "Go back to the last write of what is watched, or else to the last breakpoint",
       [](Commands& c, Rest) { c.show_stop(c.debuggee_.reverse_continue()); }},
      {"print", "p", "print[/x] EXPRESSION, as in a[i], *p@8 or %r4", [](Commands& c, Rest rest) { c.print(rest); }},
      {"backtrace", "bt", "Show the thread's calls", [](Commands& c, Rest) { c.backtrace(); }},
      {"where", "", "The same", [](Commands& c, Rest) { c.backtrace(); }},
      {"frame", "f", "frame [N]", [](Commands& c, Rest rest) { c.select_frame(number_of(rest, c.frame_)); }},
      {"up", "", "Select the caller", [](Commands& c, Rest rest) { c.select_frame(c.frame_ + number_of(rest, 1)); }},
      {"down", "", "Select the callee",
       [](Commands& c, Rest rest) { c.select_frame(c.frame_ - std::min<u64>(c.frame_, number_of(rest, 1))); }},
      {"list", "l", "list [LINE]", [](Commands& c, Rest rest) { c.list(rest); }},
      {"cuda", "", "cuda [kernel N] [block X,Y,Z] [thread X,Y,Z] [warp N] [lane N]: move the focus",
       [](Commands& c, Rest rest) { c.focus(rest); }},
      {"info", "i", "info locals|args|registers|breakpoints, or info cuda warps|threads|blocks|kernels",
       [](Commands& c, Rest rest) { c.info(rest); }},
      {"set", "", "set cuda break_on_launch application|none", [](Commands& c, Rest rest) { c.set(rest); }},
      {"kill", "", "End the program", [](Commands& c, Rest) { c.debuggee_.kill(); }},
      {"help", "h", "Show this", [](Commands& c, Rest) { c.help(); }},
      {"quit", "q", "Leave", nullptr}};
  return all;
}

bool Commands::run(std::string_view line) {
  const std::string_view name = take_word(line, " \t/");
  if (name.empty() || name.starts_with('#')) return true;
  std::vector<std::string> names;
  for (const Entry& entry : entries()) {
    names.push_back(entry.name);
    if (entry.short_name != name && entry.name != name && (name.size() < 4 || !entry.name.starts_with(name))) continue;
    if (entry.run != nullptr) entry.run(*this, line);
    return entry.run != nullptr;
  }
  const std::string guess = did_you_mean(name, names);
  throw InputError(fmt::format("unknown command '{}'", printable(name)), guess.empty() ? "'help' lists them" : guess);
}

void Commands::help() {
  std::vector<std::vector<std::string>> rows;
  for (const Entry& entry : entries()) rows.push_back({entry.name, entry.short_name, entry.help});
  say_(table_text(rows, "lll"));
}

void Commands::restart(std::string_view how) {
  debuggee_.kill();
  focus_.clear();
  run_to_stop(how, 1);
}

void Commands::go(std::string_view how, std::string_view times) {
  if (!debuggee_.is_stopped()) throw InputError("no kernel is stopped", "set a breakpoint, and 'run'");
  run_to_stop(how, number_of(times, 1));
}

void Commands::run_to_stop(std::string_view how, u32 times) {
  for (u32 left = times; left > 0; --left) {
    debuggee_.resume(how, frame_);
    std::optional<json::object> stop;
    // Ctrl-C pauses a kernel. If that is not where the program is, a second ends it.
    for (u32 interrupts = 0; !(stop = debuggee_.wait()); debuggee_.pause()) {
      if (++interrupts == 2) return debuggee_.kill();
    }
    show_stop(*stop, how == "stepi");
    if (text_in(*stop, "reason") != (how == "continue" ? "breakpoint" : "step")) break;
  }
}

void Commands::show_stop(const json::object& stop, bool shows_instruction) {
  const std::string reason = text_in(stop, "reason"), message = text_in(stop, "message");
  const u64 id = whole_in(stop, "id");
  frame_ = 0;
  if (reason == "exit") {
    const u64 status = whole_in(stop, "status");
    focus_.clear();
    return say_(status == 0 ? "[The program exited normally]\n"
                            : fmt::format("[The program exited with status {}]\n", status));
  }
  const json::value& position = stop.at("position");
  const std::string focus = text_in(position, "focus");
  const bool has_moved = std::exchange(focus_, focus) != focus;
  if (has_moved && !focus.empty()) say_(fmt::format("[Switching focus to CUDA {}]\n", focus));
  if (!message.empty()) say_(message + '\n');
  if (reason == "watchpoint") {
    say_(fmt::format("Watchpoint {}: {}{}\nOld value = {}\nNew value = {}\n", id,
                     text_in(*point_numbered(std::to_string(id)), "place"),
                     whole_in(stop, "by_kernel") != 0 ? "" : ", written by the host or a copy before this launch",
                     text_in(stop, "old"), text_in(stop, "new")));
  } else if (reason == "breakpoint") {
    auto* const point = point_numbered(std::to_string(id));
    if (whole_in(*point, "is_temporary") != 0) debuggee_.points.erase(point);
    say_(fmt::format("Breakpoint {}, ", id));
  } else if (reason == "start") {
    say_("At the start of the first kernel.\n");
  }
  show_position(position, reason != "step" || has_moved);
  if (shows_instruction) say_(fmt::format("=> {}\n", printable(trimmed(text_in(position, "instruction")))));
}

void Commands::show_position(const json::value& position, bool shows_function) {
  const json::array frames = list_in(position, "frames");
  if (frames.empty()) return;
  const std::string function = text_in(frames[0], "function");
  if (std::exchange(function_, function) != function || shows_function) say_(call_text(frames[0]) + '\n');
  say_(line_text(frames[0]));
}

json::array::iterator Commands::point_numbered(std::string_view number) {
  auto* const point = std::ranges::find(debuggee_.points, number_of(number),
                                        [](const json::value& one) { return whole_in(one, "id"); });
  if (point == debuggee_.points.end()) throw InputError(fmt::format("there is no breakpoint {}", number));
  return point;
}

void Commands::set_breakpoint(std::string_view rest, bool is_temporary) {
  const size_t split = (' ' + std::string(rest)).find(" if ");
  std::string place(trimmed(rest.substr(0, split)));
  if (place.empty()) place = place_text(list_in(debuggee_.ask({{"ask", "position"}}), "frames").at(frame_));
  const std::string_view condition = split == std::string_view::npos ? "" : trimmed(rest.substr(split + 3));
  const u64 id = debuggee_.add_point({{"place", place}, {"condition", condition}, {"is_temporary", is_temporary}});
  say_(fmt::format("Breakpoint {} at {}\n", id, place));
}

void Commands::set_condition(std::string_view rest) {
  json::object& point = point_numbered(take_word(rest))->as_object();
  if (point.contains("watched")) throw InputError("a watchpoint takes no condition");
  point["condition"] = rest;
}

void Commands::watch(std::string_view rest) {
  if (rest.starts_with("-l ") || rest.starts_with("-location ")) take_word(rest);
  // A bare address stands for the word there.
  const std::string expression = (rest.starts_with("0x") ? "*" : "") + std::string(rest);
  const json::object value = debuggee_.ask({{"ask", "evaluate"}, {"expression", expression}, {"frame", frame_}});
  if (!value.contains("place"))
    throw InputError(fmt::format("'{}' is in no memory, and so cannot be watched", rest),
                     "a breakpoint's condition can test it");
  say_(fmt::format("Watchpoint {}: {}\n", debuggee_.add_point({{"place", expression}, {"watched", value.at("place")}}),
                   expression));
}

void Commands::remove(std::string_view rest) {
  if (rest.empty()) debuggee_.points.clear();
  while (!rest.empty()) debuggee_.points.erase(point_numbered(take_word(rest)));
}

void Commands::print(std::string_view rest) {
  const std::string_view format = rest.starts_with('/') ? take_word(rest) : "/d";
  if (format != "/x" && format != "/d")
    throw InputError(fmt::format("unknown format '{}'", printable(format)), "/x prints the bits in hex");
  const json::object value =
      debuggee_.ask({{"ask", "evaluate"}, {"expression", rest}, {"frame", frame_}, {"hex", format == "/x"}});
  say_(fmt::format("${} = {}\n", ++values_, text_in(value, "value")));
}

void Commands::show_frame(const json::array& frames, size_t frame) {
  say_(fmt::format("#{:<2} {}\n", frame, call_text(frames[frame])));
}

void Commands::backtrace() {
  const json::array frames = list_in(debuggee_.ask({{"ask", "position"}}), "frames");
  for (size_t frame = 0; frame < frames.size(); ++frame) show_frame(frames, frame);
}

void Commands::select_frame(u64 frame) {
  const json::array frames = list_in(debuggee_.ask({{"ask", "position"}}), "frames");
  if (frame >= frames.size()) throw InputError(fmt::format("the thread has only {}", plural(frames.size(), "frame")));
  show_frame(frames, frame_ = frame);
  say_(line_text(frames[frame]));
}

void Commands::list(std::string_view rest) {
  for (const json::value& line :
       list_in(debuggee_.ask({{"ask", "source"}, {"frame", frame_}, {"line", number_of(rest, 0)}}), "items"))
    say_(line_text(line));
}

void Commands::focus(std::string_view rest) {
  std::string words(rest);
  std::ranges::replace_if(words, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
  json::object request{{"ask", "focus"}};
  std::string key;
  for (rest = trimmed(words); !rest.empty();) {
    const std::string_view word = take_word(rest);
    if (word == "kernel" || word == "block" || word == "thread" || word == "warp" || word == "lane") {
      key = word;
    } else if (key.empty() || list_in(request, key).size() == 3) {
      throw InputError(fmt::format("cannot read '{}'", printable(word)),
                       "write, for example, 'cuda block 1 thread (3,0,0)'");
    } else {
      request.emplace(key, json::array()).first->value().as_array().emplace_back(number_of(word));
    }
  }
  const json::object position = debuggee_.ask(request);
  focus_ = text_in(position, "focus");
  if (request.size() == 1) return say_(focus_ + '\n');
  frame_ = 0;
  say_(fmt::format("[Switching focus to CUDA {}]\n", focus_));
  show_position(position, true);
}

void Commands::list_points() {
  for (const json::value& point : debuggee_.points) {
    const std::string condition = text_in(point, "condition");
    say_(fmt::format("{:<3} {} {}{}\n", whole_in(point, "id"),
                     point.as_object().contains("watched") ? "watchpoint" : "breakpoint", text_in(point, "place"),
                     condition.empty() ? "" : " if " + condition));
  }
}

// Kernels and blocks are shown by their first warps.
void Commands::list_warps(std::string_view what) {
  constexpr size_t kMostRows = 200;
  if (what != "warps" && what != "lanes" && what != "threads" && what != "blocks" && what != "kernels")
    throw InputError("'info cuda' takes warps, threads, blocks or kernels");
  std::vector<std::vector<std::string>> rows{
      {"", "Kernel", "Block", "Warp", "Active lanes", "Divergent lanes", "First thread", "State", "At"}};
  std::set<std::string> shown;
  for (const json::value& warp :
       list_in(debuggee_.ask({{"ask", "warps"}, {"all", what != "warps" && what != "lanes"}}), "items")) {
    const std::string kernel = fmt::format("{} {}", whole_in(warp, "launch"), printable(text_in(warp, "kernel")));
    if ((what == "kernels" || what == "blocks") &&
        !shown.insert(kernel + (what == "blocks" ? text_in(warp, "block") : "")).second)
      continue;
    rows.push_back({whole_in(warp, "has_focus") != 0 ? "*" : "", kernel, text_in(warp, "block"),
                    std::to_string(whole_in(warp, "warp")), fmt::format("{:#010x}", whole_in(warp, "active")),
                    fmt::format("{:#010x}", whole_in(warp, "divergent")), text_in(warp, "thread"),
                    text_in(warp, "state"), place_text(warp)});
  }
  const size_t more = rows.size() - std::min(rows.size(), kMostRows);
  rows.resize(rows.size() - more);
  say_(table_text(rows, "lllrlllll", "") + (more != 0 ? fmt::format("and {} more\n", more) : ""));
}

void Commands::info(std::string_view rest) {
  const std::string_view what = take_word(rest);
  if (what == "cuda") return list_warps(rest);
  if (what == "warps" || what == "threads") return list_warps(what);
  if (what.starts_with('b') || what == "watchpoints") return list_points();
  if (what != "locals" && what != "args" && what != "registers")
    throw InputError("'info' takes locals, args, registers, breakpoints or cuda");
  const json::array items = list_in(debuggee_.ask({{"ask", "variables"}, {"kind", what}, {"frame", frame_}}), "items");
  for (const json::value& item : items)
    say_(fmt::format("{} = {}\n", printable(text_in(item, "name")), text_in(item, "value")));
  if (items.empty()) say_(what == "registers" ? "None is set yet.\n" : "None. Source variables need nvcc's -G.\n");
}

void Commands::set(std::string_view rest) {
  const std::string_view what = take_word(rest);
  // Scripts for gdb start with these, which are always as they would set them.
  if (what == "pagination" || what == "confirm" || what == "breakpoint") return;
  if (what != "cuda" || take_word(rest) != "break_on_launch")
    throw InputError("only 'cuda break_on_launch' can be set");
  json::array& points = debuggee_.points;
  points.erase(std::remove_if(points.begin(), points.end(),
                              [](const json::value& point) { return text_in(point, "place") == "*"; }),
               points.end());
  if (rest != "none") debuggee_.add_point({{"place", "*"}});
}

}  // namespace warpsim::debug
