#include "isa/lower/graph.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {

void mark_convergence(Routine& routine) {
  const std::vector<u32> meeting_points = find_meeting_points(routine);
  const std::vector<std::vector<u32>> in_loops = find_meetings_in_loops(routine, meeting_points);
  const Dominators dominators(routine);
  const Loops loops(routine, dominators);
  std::vector<bool> is_marked(routine.blocks.size());
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    const u32 meeting = in_loops[b].empty() ? meeting_points[b] : in_loops[b].back();
    if (!routine.blocks[b].branches() || !routine.blocks[b].divergent || meeting == kNone || is_marked[meeting])
      continue;
    BasicBlock& end = routine.blocks[meeting];
    if (end.successors.empty() && end.code.size() == 1) continue;
    is_marked[meeting] = true;
    // The stretch opens outside any loop that the lanes leave in order to meet.
    u32 opening = dominators.parent(meeting);
    while (loops.innermost(opening) != kNone && !loops.contains(loops.innermost(opening), meeting)) {
      opening = dominators.parent(loops.innermost(opening));
    }
    BasicBlock& start = routine.blocks[opening];
    const Origin origin = routine.blocks[b].origin;
    start.code.insert(start.body_end(),
                      make_step({.opcode = Sass::bssy, .op_class = OpClass::converge, .pinned = true}, {}, {}, origin));
    end.code.insert(
        end.code.begin(),
        make_step({.opcode = Sass::bsync, .op_class = OpClass::converge, .detail = AlwaysJumps{}, .pinned = true}, {},
                  {}, origin));
  }
}

}  // namespace warpsim::ir
