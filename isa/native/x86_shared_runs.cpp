#include "isa/native/x86_shared_runs.h"

#include "isa/address_map.h"
#include "isa/native/x86_registers.h"
#include "isa/native/x86_vectors.h"

namespace warpsim::native {

void write_shared_run(Assembler& code, const Op& op, bool has_all_lanes, const Xbyak::Label& unfit) {
  using namespace Xbyak::util;
  const Xbyak::RegExp addresses = address_of_row(op.input(0)), active = kRun + offsetof(Run, active);
  code.mov(esi, dword[addresses]);
  code.add(esi, static_cast<u32>(op.offset) - address_map::kSharedBegin);
  code.cmp(esi, dword[kRun + offsetof(Run, shared_run_starts)]);
  code.jae(unfit);
  code.test(esi, 3);
  code.jnz(unfit);
  if (!has_all_lanes) code.mov(dword[active], edx);

  const Vector first = code.broadcast(dword[addresses]);
  Vector astray = code.splat(0);
  for (u32 part = 0; part < code.parts; ++part) {
    Assembler::Words steps{};
    for (u32 lane = 0; lane < code.lanes; ++lane) steps[lane] = 4 * (part * code.lanes + lane);
    Vector wrong = (first + code.constant(steps)) ^ code.part_of_row(addresses, part);
    if (!has_all_lanes) wrong = select(part_of_mask(code, active, part), std::move(wrong), code.splat(0));
    astray = std::move(astray) | std::move(wrong);
  }
  test_for_zero(std::move(astray));
  code.jnz(unfit);

  code.add(rsi, qword[kRun + offsetof(Run, shared)]);
  const bool loads = op.action == Action::load;
  for (u32 part = 0; part < code.parts; ++part) {
    const Vector to = code.part_of_row(loads ? address_of_row(op.result(0)) : Xbyak::RegExp(rsi), part);
    Vector words =
        code.load_unaligned(*code.part_of_row(loads ? Xbyak::RegExp(rsi) : address_of_row(op.input(2)), part).memory);
    if (!has_all_lanes) words = select(part_of_mask(code, active, part, true), to, std::move(words));
    code.vmovups(*to.memory, code.register_of(words));
  }
}

}  // namespace warpsim::native
