#include "frontend/views/logs.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/code/modules.h"
#include "support/number.h"
#include "support/text.h"

namespace warpsim {
namespace {

constexpr auto kAccessNames = std::to_array<std::string_view>({"load", "store", "atomic"});
constexpr auto kServerNames = std::to_array<std::string_view>(
    {"shared", "remote_shared", "constant_cache", "l1", "l2", "far_l2", "dram", "host", "peer"});

const Origin& origin_of(const Program& program, u32 pc) { return program.origins[program.machine[pc].origin]; }

std::string source_line(const ptx::Module& module, const Origin& origin) {
  if (origin.position == nullptr) return {};
  const ptx::SourcePosition& position = *origin.position;
  const auto file = std::ranges::find(module.files, position.file, &ptx::SourceFile::number);
  if (file == module.files.end()) return {};
  return fmt::format("{}:{}", printable(file->path.substr(file->path.find_last_of("/\\") + 1)), position.line);
}

// The type of an instruction's result, as far as its name tells.
ptx::Type result_type(std::string_view instruction) {
  if (instruction.starts_with('@')) instruction.remove_prefix(instruction.find(' ') + 1);
  std::string_view name = instruction.substr(0, instruction.find(' '));
  const bool widens = name.find(".wide.") != std::string_view::npos;
  for (size_t dot = 0; (dot = name.find('.')) != std::string_view::npos;) {
    name.remove_prefix(dot + 1);
    const auto type = ptx::type_named(name.substr(0, name.find('.')));
    if (type) return widens && bits_of(*type) == 32 ? ptx::Type::b64 : *type;
  }
  return ptx::Type::b32;
}

std::string value_text(u64 bits, ptx::Type type) {
  if (type == ptx::Type::f32) return fmt::format("{}", std::bit_cast<float>(static_cast<u32>(bits)));
  if (type == ptx::Type::f64) return fmt::format("{}", std::bit_cast<double>(bits));
  if (type == ptx::Type::s32) return std::to_string(static_cast<s32>(bits));
  if (bits_of(type) == 8 || bits_of(type) == 16) bits &= (1U << 16U) - 1;
  return bits < 1U << 24U && !is_float(type) ? std::to_string(bits) : fmt::format("{:#x}", bits);
}

// The active lanes' values; a run of equal steps is abridged.
std::string lanes_text(const std::vector<u64>& values, ptx::Type type) {
  if (std::ranges::count(values, values[0]) == std::ssize(values)) return value_text(values[0], type);
  bool is_run = values.size() > 4 && !is_float(type);
  for (size_t i = 2; is_run && i < values.size(); ++i) is_run = values[i] - values[i - 1] == values[1] - values[0];
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), [&](u64 value) { return value_text(value, type); });
  if (is_run) texts = {texts[0], texts[1], "...", texts.back()};
  return '[' + join(texts, " ") + ']';
}

std::string written_text(const IssueEvent& event, ptx::Type type) {
  std::vector<std::string> results;
  for (size_t i = 0; i < event.written.size() && event.active != 0; ++i) {
    const Row& low = event.written[i].lanes;
    if (event.written[i].is_predicate) {
      results.push_back(fmt::format("true in {:08x}", low[0] & event.active));
      continue;
    }
    const bool is_wide = bits_of(type) == 64 && i + 1 < event.written.size() && !event.written[i + 1].is_predicate;
    const Row* high = is_wide ? &event.written[++i].lanes : nullptr;
    std::vector<u64> values;
    for (const u32 lane : Bits{event.active}) values.push_back(low[lane] | (is_wide ? u64{(*high)[lane]} << 32U : 0));
    results.push_back(lanes_text(values, bits_of(type) == 64 && !is_wide ? ptx::Type::b32 : type));
  }
  return results.empty() ? "" : "  -> " + join(results, ", ");
}

}  // namespace

void WarpLog::start_launch(const IssueEvent& event) {
  launch_ = event.warp.launch;
  if (module_ != event.program->module) {
    module_ = event.program->module;
    lines_.clear();
    for (std::string_view rest = module_->source.text; !rest.empty();) {
      lines_.push_back(rest.substr(0, rest.find('\n')));
      rest.remove_prefix(std::min(lines_.back().size() + 1, rest.size()));
    }
  }
  sink_(fmt::format("launch {}, {}: block {}, warp {}, on SM {}\n", *launch_,
                    readable_name(event.program->kernel->name), block_, warp_, event.warp.sm));
  sink_(fmt::format("{:>9} {:>6}  {:18}  {:8}  {:16}  {:8} {:>5}  {}\n", "cycle", "waited", "stall", "lanes", "source",
                    "machine", "line", "PTX, and the values written"));
}

std::string WarpLog::instruction_at(Location where) const {
  if (where.line == 0 || where.line > lines_.size()) return {};
  std::string_view line = lines_[where.line - 1];
  line.remove_prefix(std::min<size_t>(std::max(where.column, 1U) - 1, line.size()));
  std::string text = printable(trimmed(line.substr(0, line.find(';'))));
  const auto repeats = std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == ' '; });
  text.erase(repeats.begin(), repeats.end());
  return text;
}

void WarpLog::on_issue(const IssueEvent& event) {
  if (!watches(event.warp)) return;
  if (launch_ != event.warp.launch) start_launch(event);
  const Origin& origin = origin_of(*event.program, event.pc);
  const std::string instruction = instruction_at(origin.where);
  const std::string_view stall = event.stall == Stall::selected ? "" : kStallNames[static_cast<size_t>(event.stall)];
  sink_(fmt::format("{:9} {:6}  {:18}  {:08x}  {:16}  {:8} {:5}  {}{}\n", event.cycle, event.waited, stall,
                    event.active, source_line(*module_, origin), event.program->machine[event.pc].name,
                    origin.where.line, instruction, written_text(event, result_type(instruction))));
}

MemoryLog::MemoryLog(LogSink sink) : sink_(std::move(sink)) {
  sink_("launch,cycle,done,sm,block,warp,pc,ptx_line,kind,address,sectors,served_by\n");
}

void MemoryLog::on_access(const AccessEvent& event) {
  sink_(fmt::format("{},{},{},{},{},{},{},{},{},{:#x},{:#x},{}\n", event.warp.launch, event.issued, event.done,
                    event.warp.sm, event.warp.block, event.warp.warp, event.pc,
                    origin_of(*event.program, event.pc).where.line, kAccessNames[static_cast<size_t>(event.kind)],
                    event.physical_address, event.sectors, kServerNames[static_cast<size_t>(event.served_by)]));
}

}  // namespace warpsim
