#include "frontend/debug/inspector.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "frontend/debug/expression.h"
#include "isa/syntax/readable_name.h"
#include "sim/exec/fault_message.h"

namespace warpsim::debug {
namespace {

constexpr u64 kMostChildren = 256;

// The expressions for its parts, each with a label.
json::array children_of(const std::string& expression, const Type& type) {
  json::array children;
  for (const Member& member : type.members)
    children.push_back({{"name", member.name}, {"expression", fmt::format("({}).{}", expression, member.name)}});
  const u64 each = type.target() ? type.target()->bytes : 0, count = each == 0 ? 0
                                                                     : type.kind == Type::Kind::pointer
                                                                         ? 1
                                                                         : type.bytes / each;
  for (u64 i = 0; i < std::min(count, kMostChildren); ++i)
    children.push_back({{"name", fmt::format("[{}]", i)}, {"expression", fmt::format("({})[{}]", expression, i)}});
  return children;
}

json::object item_of(const std::string& name, const std::function<Value()>& read, bool in_hex = false) {
  try {
    const Value value = read();
    return {{"name", name},
            {"value", value_text(value, in_hex)},
            {"type", value.type->name},
            {"children", children_of(name, *value.type)}};
  } catch (const InputError& error) {
    return {{"name", name}, {"value", '<' + error.cause() + '>'}};
  }
}

std::string_view state_of(const Warp& warp) {
  switch (warp.paths.current().wait) {
    case Wait::none: return "ready";
    case Wait::lanes: return "waits for lanes";
    case Wait::tensor_memory: return "waiting for tensor memory";
    case Wait::warpgroup: return "waits for its warpgroup";
    case Wait::mbarrier: return "at an mbarrier";
    default: return "at a barrier";
  }
}

// From one to three numbers, of which those that are missing stay as they were.
u64 place_in(Dim3 shape, u64 now, const json::array& wanted, std::string_view what) {
  Dim3 id = unflatten(now, shape);
  for (size_t i = 0; i < wanted.size(); ++i) (i == 0 ? id.x : i == 1 ? id.y : id.z) = wanted[i].to_number<u32>();
  if (id.x >= shape.x || id.y >= shape.y || id.z >= shape.z)
    throw InputError(fmt::format("there is no {} {}, as the launch has {}", what, describe(id), describe(shape)));
  return id.x + u64{shape.x} * (id.y + u64{shape.y} * id.z);
}

}  // namespace

void Inspector::begin_round(std::span<const Block* const> blocks, const AddressSpace& memory) {
  memory_ = &memory;
  blocks_.assign(blocks.begin(), blocks.end());
  if (registers_.size() <= 2 * blocks.size()) return;
  std::set<std::pair<u32, u64>> running;
  for (const Block* block : blocks) running.emplace(block->grid->launch.id, block->index);
  std::erase_if(registers_, [&](const auto& entry) { return !running.contains(entry.first); });
}

const CodeMap& Inspector::code_of(const Grid& grid) {
  const auto known = code_.find(&grid.program);
  return (known != code_.end() ? known
                               : code_.try_emplace(&grid.program, grid.launch.program, grid.config.target()).first)
      ->second;
}

PtxRegisters& Inspector::registers_of(const Warp& warp) {
  const Block& block = *warp.block;
  return registers_.try_emplace({block.grid->launch.id, block.index}, block.warps.size()).first->second[warp.index];
}

const Warp* Inspector::warp_of(const Focus& thread) const {
  for (const Block* block : blocks_) {
    if (block->grid->launch.id != thread.launch || block->index != thread.block ||
        thread.thread >= block->grid->threads)
      continue;
    const Warp& warp = block->warps[thread.thread / kWarpSize];
    if (warp.state != WarpState::done && (warp.paths.alive() >> thread.lane() & 1U) != 0) return &warp;
  }
  return nullptr;
}

std::optional<Focus> Inspector::first_thread() const {
  for (const Block* block : blocks_) {
    for (const Warp& warp : block->warps) {
      if (warp.state != WarpState::done && !warp.paths.all().empty())
        return Focus::on(warp, std::countr_zero(warp.paths.current().lanes));
    }
  }
  return std::nullopt;
}

ThreadView Inspector::view_of(const Warp& warp, u32 lane, bool just_ran) {
  const CodeMap& code = code_of(*warp.block->grid);
  registers_of(warp).catch_up(code, warp);
  return {code, registers_of(warp), *memory_, buffers_, warp, lane, just_ran};
}

ThreadView Inspector::focused(const json::object& request) {
  const Warp* warp = warp_of(focus);
  if (warp == nullptr) throw InputError("no thread is running");
  ThreadView thread = view_of(*warp, focus.lane(), culprit == focus);
  thread.select(whole_in(request, "frame"));
  return thread;
}

json::object Inspector::describe(const ThreadView& thread, size_t call) {
  const Call& own = thread.calls()[call];
  return {{"function", own.function},
          {"file", own.line.file},
          {"line", own.line.line},
          {"text", code_of(*warp_of(focus)->block->grid).text_of(own.line)}};
}

json::object Inspector::position() {
  const Warp* warp = warp_of(focus);
  if (warp == nullptr) return {};
  const ThreadView thread = focused({});
  json::array frames;
  for (size_t call = 0; call < thread.calls().size(); ++call) frames.push_back(describe(thread, call));
  const Grid& grid = *warp->block->grid;
  const u32 line = grid.program.origins[grid.ops[thread.calls()[0].pc].origin].where.line;
  return {{"focus", fmt::format("kernel {}, block {}, {}, warp {}, lane {}", focus.launch,
                                warpsim::describe(warp->block->coordinates), describe_thread(grid, focus.thread),
                                warp->index, focus.lane())},
          {"warp", warp->index},
          {"instruction", code_of(grid).text_of({grid.program.module->source.name, line})},
          {"frames", std::move(frames)}};
}

json::object Inspector::evaluate_for(const json::object& request) {
  const std::string expression = text_in(request, "expression");
  Value value = evaluate(expression, focused(request));
  json::object item = item_of(expression, [&] { return value; }, whole_in(request, "hex") != 0);
  if (!value.address) return item;
  item["place"] = {{"address", *value.address},
                   {"bytes", value.type->bytes},
                   {"launch", focus.launch},
                   {"block", focus.block},
                   {"thread", focus.thread},
                   {"number", value.type->kind == Type::Kind::number ? name_of(value.type->number) : ""}};
  return item;
}

json::object Inspector::list_variables(const json::object& request) {
  const ThreadView thread = focused(request);
  const std::string kind = text_in(request, "kind");
  json::array items;
  if (kind == "registers") {
    for (const auto& entry : thread.registers()) items.push_back(item_of(entry.first, [&] { return entry.second; }));
    return {{"items", std::move(items)}};
  }
  for (const SourceVariable& variable : thread.variables()) {
    if (!variable.is_global && variable.is_argument == (kind == "args"))
      items.push_back(item_of(variable.name, [&] { return thread.loaded(thread.value_of(variable)); }));
  }
  return {{"items", std::move(items)}};
}

json::object Inspector::list_source(const json::object& request) {
  constexpr u32 kLinesEachWay = 5;
  const SourceLine own = focused(request).calls()[whole_in(request, "frame")].line;
  const auto middle = static_cast<u32>(whole_in(request, "line") != 0 ? whole_in(request, "line") : own.line);
  json::array lines;
  for (u32 line = std::max(middle, kLinesEachWay + 1) - kLinesEachWay; line < middle + kLinesEachWay; ++line)
    lines.push_back({{"line", line}, {"text", code_of(*warp_of(focus)->block->grid).text_of({own.file, line})}});
  return {{"items", std::move(lines)}};
}

json::object Inspector::list_warps(const json::object& request) {
  json::array warps;
  for (const Block* block : blocks_) {
    const bool has_focus = block->grid->launch.id == focus.launch && block->index == focus.block;
    for (const Warp& warp : block->warps) {
      if ((!has_focus && whole_in(request, "all") == 0) || warp.state == WarpState::done || warp.paths.all().empty())
        continue;
      const Path& path = warp.paths.current();
      const SourceLine line = code_of(*block->grid).lines_at(path.pc).front();
      warps.push_back({{"launch", block->grid->launch.id},
                       {"kernel", readable_name(block->grid->program.kernel->name)},
                       {"block", warpsim::describe(block->coordinates)},
                       {"warp", warp.index},
                       {"active", path.lanes},
                       {"divergent", warp.paths.alive() & ~path.lanes},
                       {"state", state_of(warp)},
                       {"file", line.file},
                       {"line", line.line},
                       {"thread", warpsim::describe(unflatten(warp.index * kWarpSize + std::countr_zero(path.lanes),
                                                              block->grid->launch.block))},
                       {"has_focus", has_focus && warp.index == focus.thread / kWarpSize}});
    }
  }
  return {{"items", std::move(warps)}};
}

json::object Inspector::move_focus(const json::object& request) {
  const auto number = [&](std::string_view key, u32 otherwise) {
    const json::array given = list_in(request, key);
    return given.empty() ? otherwise : given[0].to_number<u32>();
  };
  Focus wanted{number("kernel", focus.launch)};
  const auto any = std::ranges::find(blocks_, wanted.launch, [](const Block* block) { return block->grid->launch.id; });
  if (any == blocks_.end())
    throw InputError(fmt::format("kernel {} is not running", wanted.launch),
                     "'info cuda kernels' lists those that are");
  const Launch& launch = (*any)->grid->launch;
  const Focus from = wanted.launch == focus.launch ? focus : Focus{wanted.launch, (*any)->index};
  wanted.block = place_in(launch.grid, from.block, list_in(request, "block"), "block");
  wanted.thread = static_cast<u32>(place_in(launch.block, from.thread, list_in(request, "thread"), "thread"));
  wanted.thread = number("warp", wanted.thread / kWarpSize) * kWarpSize + number("lane", wanted.lane());
  // With only a block or a warp named, any of its lanes will do.
  const bool is_any_lane = !request.contains("thread") && !request.contains("lane");
  for (u32 lane = 0; is_any_lane && lane < kWarpSize && warp_of(wanted) == nullptr; ++lane)
    wanted.thread = wanted.thread / kWarpSize * kWarpSize + lane;
  if (warp_of(wanted) == nullptr)
    throw InputError("that thread has exited, or its block has not started",
                     "a breakpoint can wait for it, as in 'break 12 if blockIdx.x == 900'");
  focus = wanted;
  return position();
}

json::object Inspector::answer(const json::object& request) {
  const std::string asked = text_in(request, "ask");
  if (asked == "evaluate") return evaluate_for(request);
  if (asked == "variables") return list_variables(request);
  if (asked == "source") return list_source(request);
  if (asked == "warps") return list_warps(request);
  return asked == "focus" ? move_focus(request) : position();
}

}  // namespace warpsim::debug
