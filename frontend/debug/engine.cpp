#include "frontend/debug/engine.h"

#include <algorithm>

#include "frontend/debug/expression.h"
#include "frontend/debug/watchpoint.h"
#include "sim/exec/stepper.h"

namespace warpsim::debug {
namespace {

constexpr u64 kMomentsBetweenLooks = 1U << 14U;  // for a request to pause

struct Breakpoint {
  u64 id = 0;
  std::string place;
  std::string condition;
};

// Time is counted in moments: the start of a round, the end of an op, a fault. Every run has the same ones.
class Engine final : public Stepper {
 public:
  Engine(Channel channel, BufferTypes buffers) : channel_(std::move(channel)), inspector_(std::move(buffers)) {
    serve();
  }

  void before_round(std::span<const Block* const> blocks, const AddressSpace& memory) override {
    inspector_.begin_round(blocks, memory);
    if (!inspector_.first_thread()) return;
    ++moment_;
    bool has_stopped = false;
    // NOLINTNEXTLINE(modernize-loop-convert): a stop may change the list
    for (size_t i = 0; i < watchpoints_.size(); ++i) {
      if (watchpoints_[i].refresh(inspector_) && !has_stopped)
        has_stopped = hit_watchpoint(watchpoints_[i], nullptr, 0);
    }
    if (has_stopped || hit_breakpoint() || ended_step()) return;
    if (how_ == "start") stop({{"reason", "start"}});
    if (is_replaying()) return reach_goal();
    if (moment_ < next_look_) return;
    next_look_ = moment_ + kMomentsBetweenLooks;
    if (channel_.has_message()) stop({{"reason", "pause"}});
  }

  void before_op(const Executor& executor, const Op& op, LaneMask active) override {
    const Warp& warp = executor.warp();
    const auto pc = static_cast<u32>(&op - executor.grid().ops.data());
    trail_ = trail_ * 31 + pc + active;
    registers_ = &inspector_.registers_of(warp);
    code_ = &inspector_.code_of(executor.grid());
    registers_->before(*code_, warp, pc);
    written_.reset();
    for (size_t i = 0; i < watchpoints_.size() && !written_; ++i) {
      if (const std::optional<u32> lane = watchpoints_[i].writer_in(executor, op, active))
        written_.emplace(watchpoints_[i].id(), *lane);
    }
  }

  void after_op(const Executor& executor, const Op& op, LaneMask active) override {
    ++moment_;
    registers_->after(*code_, executor.warp(), active);
    for (size_t i = 0; i < watchpoints_.size() && op.action >= Action::store && active != 0; ++i) {
      const bool is_written = written_ && written_->first == watchpoints_[i].id();
      if ((watchpoints_[i].refresh(inspector_) || is_written) &&
          hit_watchpoint(watchpoints_[i], &executor.warp(), is_written ? written_->second : std::countr_zero(active)))
        return;
    }
    if (is_replaying()) reach_goal();
  }

  void on_fault(std::string_view message, const Warp* warp, u32 lane) override {
    if (std::exchange(last_fault_, message) == message) return;
    ++moment_;
    if (moment_ < goal_) return;
    if (how_ == "scan") return reach_goal();
    stop({{"reason", "fault"}, {"message", message}}, warp, lane, true);
  }

 private:
  bool is_replaying() const { return goal_ != 0; }

  // Whether a stop that has a cause is to happen now. A scan only notes it.
  bool is_due() {
    if (how_ == "scan" && moment_ < goal_) channel_.send({{"hit", moment_}});
    return how_ != "scan" && moment_ >= goal_;
  }

  void reach_goal() {
    if (moment_ >= goal_) stop({{"reason", "replayed"}});
  }

  bool hit_watchpoint(const Watchpoint& watchpoint, const Warp* warp, u32 lane) {
    if (!is_due()) return false;
    stop({{"reason", "watchpoint"},
          {"id", watchpoint.id()},
          {"old", watchpoint.old_text()},
          {"new", watchpoint.new_text()},
          {"by_kernel", warp != nullptr}},
         warp, lane, true);
    return true;
  }

  const std::multimap<u32, const Breakpoint*>& breakpoints_in(const Grid& grid) {
    const auto [entry, is_new] = placed_.try_emplace(&grid.program);
    for (const Breakpoint& breakpoint : is_new ? std::span(breakpoints_) : std::span<Breakpoint>()) {
      for (const u32 pc : inspector_.code_of(grid).ops_at(breakpoint.place)) entry->second.emplace(pc, &breakpoint);
    }
    return entry->second;
  }

  // All the warps that come to it in one round make one stop. While a thread is stepped, only its own hits count.
  bool hit_breakpoint() {
    const Warp* stepped = is_stepping() ? inspector_.warp_of(inspector_.focus) : nullptr;
    for (const Block* block : breakpoints_.empty() ? std::span<const Block* const>() : inspector_.blocks()) {
      const auto& placed = breakpoints_in(*block->grid);
      for (const Warp& warp : block->warps) {
        if (warp.state != WarpState::ready || (stepped != nullptr && stepped != &warp)) continue;
        const LaneMask lanes =
            warp.paths.current().lanes & (stepped != nullptr ? 1U << inspector_.focus.lane() : kAllLanes);
        for (auto [at, end] = placed.equal_range(warp.paths.current().pc); at != end; ++at) {
          std::string problem;
          const std::optional<u32> lane = first_lane_that_holds(at->second->condition, warp, lanes, problem);
          if (!lane) continue;
          if (!is_due()) return false;
          stop({{"reason", "breakpoint"}, {"id", at->second->id}, {"message", problem}}, &warp, *lane);
          return true;
        }
      }
    }
    return false;
  }

  // A condition that cannot be evaluated holds, as in gdb.
  std::optional<u32> first_lane_that_holds(const std::string& condition, const Warp& warp, LaneMask lanes,
                                           std::string& problem) {
    for (const u32 lane : Bits{lanes}) {
      try {
        if (condition.empty() || evaluate(condition, inspector_.view_of(warp, lane)).real() != 0) return lane;
      } catch (const InputError& error) {
        problem = InputError("in the breakpoint's condition: " + error.cause(), error.hint()).what();
        return lane;
      }
    }
    return std::nullopt;
  }

  bool is_stepping() const { return how_ == "step" || how_ == "next" || how_ == "finish" || how_ == "stepi"; }

  // The outermost first.
  std::vector<SourceLine> lines_of_focus(const Warp& warp, bool just_ran = false) {
    const ThreadView thread = inspector_.view_of(warp, inspector_.focus.lane(), just_ran);
    std::vector<SourceLine> lines(thread.calls().size());
    std::ranges::transform(thread.calls(), lines.rbegin(), &Call::line);
    return lines;
  }

  bool ended_step() {
    if (!is_stepping()) return false;
    const Warp* warp = inspector_.warp_of(inspector_.focus);
    if (warp == nullptr) {
      stop({{"reason", "step"}, {"message", "The thread has exited."}});
      return true;
    }
    if (warp->state != WarpState::ready || (warp->paths.current().lanes >> inspector_.focus.lane() & 1U) == 0)
      return false;
    std::vector<SourceLine> lines = lines_of_focus(*warp);
    const bool has_line =
        lines.back().line != 0 && !inspector_.code_of(*warp->block->grid).is_in_prologue(warp->paths.current().pc);
    if (how_ == "next" && lines.size() > step_from_.size()) lines.resize(step_from_.size());
    while (how_ == "step" && lines.size() > step_from_.size() && is_toolkit_file(lines.back().file)) lines.pop_back();
    if (how_ != "stepi" && !(has_line && (how_ == "finish" ? lines.size() < step_from_.size() : lines != step_from_)))
      return false;
    stop({{"reason", "step"}});
    return true;
  }

  void stop(json::object event, const Warp* warp = nullptr, u32 lane = 0, bool has_run = false) {
    inspector_.culprit.reset();
    if (warp != nullptr) inspector_.focus = Focus::on(*warp, lane);
    if (warp != nullptr && has_run) inspector_.culprit = inspector_.focus;
    if (inspector_.warp_of(inspector_.focus) == nullptr) inspector_.focus = inspector_.first_thread().value_or(Focus{});
    event["moment"] = moment_;
    event["trail"] = trail_;
    event["position"] = inspector_.position();
    std::fflush(nullptr);
    channel_.send(event);
    serve();
  }

  // Until it is told to go on.
  void serve() {
    for (;;) {
      const std::optional<json::object> request = channel_.receive();
      if (!request) std::_Exit(1);
      if (request->contains("how")) return resume(*request);
      if (!request->contains("ask")) continue;  // to pause
      try {
        channel_.send(inspector_.answer(*request));
      } catch (const InputError& error) {
        channel_.send({{"error", error.cause()}, {"hint", error.hint()}});
      }
    }
  }

  void resume(const json::object& request) {
    how_ = text_in(request, "how");
    goal_ = whole_in(request, "goal");
    breakpoints_.clear();
    placed_.clear();
    watchpoints_.clear();
    for (const json::value& point : list_in(request, "points")) {
      if (const json::value* place = point.as_object().if_contains("watched")) {
        watchpoints_.emplace_back(whole_in(point, "id"), *place);
        if (moment_ != 0) watchpoints_.back().refresh(inspector_);
      } else {
        breakpoints_.push_back({whole_in(point, "id"), text_in(point, "place"), text_in(point, "condition")});
      }
    }
    const Warp* warp = inspector_.warp_of(inspector_.focus);
    if (warp == nullptr || !is_stepping()) return;
    step_from_ = lines_of_focus(*warp, inspector_.culprit == inspector_.focus);
    step_from_.resize(step_from_.size() - std::min<u64>(whole_in(request, "frame"), step_from_.size() - 1));
  }

  Channel channel_;
  Inspector inspector_;
  u64 moment_ = 0;
  u64 trail_ = 0;  // a hash of what has run, by which a second run is known to be the same
  u64 next_look_ = 0;
  std::string last_fault_;

  // Of the op that is running.
  const CodeMap* code_ = nullptr;
  PtxRegisters* registers_ = nullptr;
  std::optional<std::pair<u64, u32>> written_;  // a watchpoint, and the lane that writes it

  std::string how_;
  u64 goal_ = 0;  // a moment before which nothing stops it
  std::vector<SourceLine> step_from_;
  std::vector<Breakpoint> breakpoints_;
  std::unordered_map<const Program*, std::multimap<u32, const Breakpoint*>> placed_;  // by op
  std::vector<Watchpoint> watchpoints_;
};

}  // namespace

void attach_if_asked(SimOptions& options, BufferTypes buffers) {
  const char* path = std::getenv(kSocketVariable);
  Descriptor socket = path != nullptr ? connect_to(path) : Descriptor();
  // Of a program's processes, only the first to use the GPU gets through.
  if (socket.get() >= 0) options.stepper = new Engine(Channel(std::move(socket)), std::move(buffers));
}

}  // namespace warpsim::debug
