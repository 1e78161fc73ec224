#include "sim/exec/fault_message.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include "isa/syntax/readable_name.h"
#include "isa/syntax/source_file.h"
#include "support/number.h"
#include "support/text.h"

namespace warpsim {
namespace {

constexpr size_t kMostPlacesShown = 12;
constexpr size_t kLongestSourceLine = 160;

std::string describe_source(const ptx::Module& module, const ptx::SourcePosition* position) {
  std::string text;
  for (; position != nullptr; position = position->inlined_at) {
    const auto file = std::ranges::find(module.files, position->file, &ptx::SourceFile::number);
    text += fmt::format("{}{}:{}", text.empty() ? "" : ", inlined at ", file != module.files.end() ? file->path : "?",
                        position->line);
  }
  return text;
}

// The text of the source line, indented on a line of its own, or nothing if the file is not at hand.
std::string quote_source(const ptx::Module& module, const ptx::SourcePosition& position) {
  const auto file = std::ranges::find(module.files, position.file, &ptx::SourceFile::number);
  if (file == module.files.end() || position.line == 0) return {};
  const std::optional<SourceText> source = read_source_file(file->path, module.source.name);
  if (!source) return {};
  std::string_view rest = source->text;
  for (u32 line = 1; line < position.line; ++line) {
    const size_t end = rest.find('\n');
    if (end == std::string_view::npos) return {};
    rest.remove_prefix(end + 1);
  }
  const std::string_view text = trimmed(rest.substr(0, rest.find('\n')));
  return text.empty() ? "" : "\n    " + printable(text, kLongestSourceLine);
}

// "at k.cu:7, inlined at k.cu:20", then the first of those lines and the last: a fault inside a header's function
// means most at the kernel's own line.
std::string source_lines(const ptx::Module& module, const Origin& origin) {
  if (origin.position == nullptr) return {};
  const ptx::SourcePosition* const innermost = origin.position;
  const ptx::SourcePosition* outermost = innermost;
  while (outermost->inlined_at != nullptr) outermost = outermost->inlined_at;
  const std::string first = quote_source(module, *innermost), last = quote_source(module, *outermost);
  return "\n  at " + describe_source(module, origin.position) + first + (last != first ? last : "");
}

// "kernel k", or "function f of kernel k".
std::string describe_function(const Warp& warp, const Program& program) {
  const std::string kernel = "kernel " + readable_name(program.kernel->name);
  // A fault that is found at a commit may outlive its threads.
  const u32 function = warp.paths.all().empty() ? 0 : warp.frames[warp.paths.current().frame].function;
  return function == 0 ? kernel
                       : fmt::format("function {} of {}", readable_name(program.functions[function].name), kernel);
}

// A merged access stands for several instructions. This picks the one whose bytes were at fault.
u32 origin_of(const FaultSite& site) {
  const Op& op = site.op;
  const u32 parts = site.warp.block->grid->program.origins[op.origin].parts;
  const u32 bytes = op.access.elements * ptx::bytes_of(op.access.type);
  return op.origin + std::min(parts - 1, site.byte * parts / std::max(bytes, 1U));
}

std::string describe_wait(const Warp& warp, const Path& path) {
  switch (path.wait) {
    case Wait::none: return warp.idle_periods != 0 ? "spinning" : "running";
    case Wait::lanes: return "waiting for the other lanes of a .sync operation";
    case Wait::tensor_memory: return "waiting for tensor memory";
    case Wait::warpgroup: return "waiting for the wgmma of the other warps of its group";
    case Wait::mbarrier: return "waiting on an mbarrier";
    case Wait::cluster: return "waiting at the cluster barrier";
    case Wait::barrier: break;
  }
  if (path.barrier >= warp.block->barriers.size()) return "arriving at the cluster barrier";
  const Barrier& barrier = warp.block->barriers[path.barrier];
  return fmt::format("waiting at barrier {}, where {} of {} warps have arrived", path.barrier, barrier.arrived,
                     barrier.expected != 0 ? barrier.expected : warp.block->live_warps);
}

}  // namespace

std::string describe(Dim3 id) { return fmt::format("({},{},{})", id.x, id.y, id.z); }

std::string describe_origin(const Program& program, u32 origin) {
  const Origin& from = program.origins[origin];
  const std::string source = describe_source(*program.module, from.position);
  return fmt::format("{}:{}{}", program.module->source.name, from.where.line,
                     source.empty() ? "" : " (" + source + ')');
}

std::string describe_thread(const Grid& grid, u32 thread) {
  const std::array<Row, 3>& ids = grid.thread_ids[thread / kWarpSize];
  const u32 lane = thread % kWarpSize;
  return "thread " + describe({ids[0][lane], ids[1][lane], ids[2][lane]});
}

std::string thread_message(const FaultSite& site, std::string_view severity, std::string_view cause,
                           std::string_view hint) {
  const Block& block = *site.warp.block;
  const Program& program = block.grid->program;
  const Origin& origin = program.origins[origin_of(site)];
  std::string message = located_message(program.module->source, origin.where, severity, cause);
  message += fmt::format("\n  in {}, block {}, {}", describe_function(site.warp, program), describe(block.coordinates),
                         describe_thread(*block.grid, site.warp.index * kWarpSize + site.lane));
  message += source_lines(*program.module, origin);
  if (!hint.empty()) message.append("\nhint: ").append(hint);
  return message;
}

std::string whereabouts_message(std::span<const Block* const> blocks, std::string_view cause, std::string_view hint) {
  // The warps that are doing the same thing at the same place.
  struct Group {
    const Warp* first;
    LaneMask lanes;
    u64 warps = 0;
  };
  std::map<std::pair<u32, std::string>, Group> groups;
  const Program& program = blocks.front()->grid->program;
  for (const Block* block : blocks) {
    for (const Warp& warp : block->warps) {
      LaneMask reconverging = warp.paths.alive();
      for (const Path& path : warp.paths.all()) reconverging &= ~path.lanes;
      for (const Path& path : warp.paths.all()) {
        std::string doing = describe_wait(warp, path);
        if (reconverging != 0) doing += ", while other lanes wait to reconverge";
        ++groups.try_emplace({program.ops[path.pc].origin, doing}, Group{&warp, path.lanes}).first->second.warps;
      }
    }
  }
  const Location first = groups.empty() ? program.kernel->where : program.origins[groups.begin()->first.first].where;
  std::string message = located_message(program.module->source, first, "error", cause);
  message += "\n  in kernel " + readable_name(program.kernel->name);
  if (!groups.empty()) message += source_lines(*program.module, program.origins[groups.begin()->first.first]);
  size_t shown = 0;
  for (const auto& [place, group] : groups) {
    if (shown++ == kMostPlacesShown) {
      message += fmt::format("\n  and at {} more places", groups.size() - kMostPlacesShown);
      break;
    }
    message += fmt::format("\n  block {} warp {} (lanes {:#010x}){}: {}, at {}",
                           describe(group.first->block->coordinates), group.first->index, group.lanes,
                           group.warps > 1 ? fmt::format(" and {} more", group.warps - 1) : "", place.second,
                           describe_origin(program, place.first));
  }
  if (!hint.empty()) message.append("\nhint: ").append(hint);
  return message;
}

}  // namespace warpsim
