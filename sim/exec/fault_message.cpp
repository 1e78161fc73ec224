#include "sim/exec/fault_message.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace warpsim {
namespace {

constexpr size_t kMostPlacesShown = 12;

std::string describe(Dim3 id) { return fmt::format("({},{},{})", id.x, id.y, id.z); }

std::string describe_source(const ptx::Module& module, std::optional<u32> position) {
  std::string text;
  for (size_t depth = 0; position && depth < module.positions.size(); ++depth) {
    const ptx::SourcePosition& place = module.positions[*position];
    const auto file = std::ranges::find(module.files, place.file, &ptx::SourceFile::number);
    text += fmt::format("{}{}:{}", text.empty() ? "" : ", inlined at ", file != module.files.end() ? file->path : "?",
                        place.line);
    position = place.inlined_at;
  }
  return text;
}

u32 origin_of(const Culprit& culprit) {
  const Op& op = culprit.op;
  const u32 parts = culprit.warp.block->grid->program.origins[op.origin].parts;
  const u32 bytes = op.access.elements * ptx::bytes_of(op.access.type);
  return op.origin + std::min(parts - 1, culprit.byte * parts / std::max(bytes, 1U));
}

std::string describe_wait(const Warp& warp, const Path& path) {
  switch (path.wait) {
    case Wait::none: return warp.idle_periods != 0 ? "spinning" : "running";
    case Wait::lanes: return "waiting for the other lanes of a .sync operation";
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

std::string thread_message(const Culprit& culprit, std::string_view severity, std::string_view cause,
                           std::string_view hint) {
  const Block& block = *culprit.warp.block;
  const Program& program = block.grid->program;
  const Origin& origin = program.origins[origin_of(culprit)];
  std::string message = located_message(program.module->source, origin.where, severity, cause);
  message += fmt::format("\n  in kernel {}, block {}, {}", program.kernel->name, describe(block.coordinates),
                         describe_thread(*block.grid, culprit.warp.index * kWarpSize + culprit.lane));
  if (origin.position) message += "\n  at " + describe_source(*program.module, origin.position);
  if (!hint.empty()) message.append("\nhint: ").append(hint);
  return message;
}

std::string whereabouts_message(std::span<const Block* const> blocks, std::string_view cause, std::string_view hint) {
  struct Crowd {
    const Warp* first;
    LaneMask lanes;
    u64 warps = 0;
  };
  std::map<std::pair<u32, std::string>, Crowd> crowds;
  const Program& program = blocks.front()->grid->program;
  for (const Block* block : blocks) {
    for (const Warp& warp : block->warps) {
      LaneMask reconverging = warp.paths.alive();
      for (const Path& path : warp.paths.all()) reconverging &= ~path.lanes;
      for (const Path& path : warp.paths.all()) {
        std::string doing = describe_wait(warp, path);
        if (reconverging != 0) doing += ", while other lanes wait to reconverge";
        ++crowds.try_emplace({program.ops[path.pc].origin, doing}, Crowd{&warp, path.lanes}).first->second.warps;
      }
    }
  }
  const Location first = crowds.empty() ? program.kernel->where : program.origins[crowds.begin()->first.first].where;
  std::string message = located_message(program.module->source, first, "error", cause);
  message += "\n  in kernel " + program.kernel->name;
  size_t shown = 0;
  for (const auto& [place, crowd] : crowds) {
    if (shown++ == kMostPlacesShown) {
      message += fmt::format("\n  and at {} more places", crowds.size() - kMostPlacesShown);
      break;
    }
    message += fmt::format("\n  block {} warp {} (lanes {:#010x}){}: {}, at {}",
                           describe(crowd.first->block->coordinates), crowd.first->index, crowd.lanes,
                           crowd.warps > 1 ? fmt::format(" and {} more", crowd.warps - 1) : "", place.second,
                           describe_origin(program, place.first));
  }
  if (!hint.empty()) message.append("\nhint: ").append(hint);
  return message;
}

}  // namespace warpsim
