// Lays a program's ops out in order, with the ways in and out, the branches, and the calls of handlers.
#include "isa/native/x86_compiler.h"

#include <deque>

#include <hwy/detect_targets.h>

#include <utility>

#include "isa/native/load_groups.h"
#include "isa/native/x86_arithmetic.h"
#include "isa/native/x86_global_loads.h"
#include "isa/native/x86_registers.h"
#include "isa/native/x86_shared_runs.h"

namespace warpsim::native {
namespace {

using namespace Xbyak::util;
using Kind = Step::Kind;

bool writes_any_predicate(const Op& op) {
  return op.results >= 64 || (op.predicate_operands & ((u64{1} << op.results) - 1)) != 0;
}

class Compiler {
 public:
  Compiler(const Program& program, std::span<const Step> steps, const Liveness& live, bool for_whole_warps,
           bool has_avx512)
      : ops_(program.ops),
        steps_(steps),
        for_whole_warps_(for_whole_warps),
        code_(has_avx512),
        arithmetic_(code_, program, live, for_whole_warps),
        groups_(find_load_groups(program, steps, arithmetic_.most_loaded_planes())),
        entries_(ops_.size()) {
    for (const Op& op : ops_) {
      if (op.action == Action::branch) targets_[op.target];
    }
  }

  std::unique_ptr<Code> run() {
    write_entry();
    for (u32 pc = 0; pc < ops_.size(); ++pc) {
      begin_op(pc);
      if (pc >= guarded_end_) begin_guarded_stretch(pc);
      write_op(pc);
      if (pc + 1 == guarded_end_) end_guarded_stretch();
    }
    write_exits();
    return std::make_unique<Code>(code_.finish(), std::move(entries_));
  }

 private:
  // The way that a load of a group takes if its lanes lie too far apart for a window.
  struct SlowLoad {
    u32 pc = 0;
    Xbyak::Label begin, end;
    Arithmetic::LoadRegisters registers;
  };

  static std::array<Xbyak::Reg64, 7> saved() {
    return {rbx, rbp, r12, r13, r14, r15, rax};
  }  // the last aligns the stack

  void write_entry() {
    for (const Xbyak::Reg64& reg : saved()) code_.push(reg);
    code_.mov(kRun, rdi);
    code_.mov(kRows, qword[kRun + offsetof(Run, seat.rows)]);
    code_.mov(kConstants, qword[kRun + offsetof(Run, constants)]);
    code_.mov(kPredicates, qword[kRun + offsetof(Run, seat.predicates)]);
    code_.mov(kMachineBias, dword[kRun + offsetof(Run, machine_bias)]);
    code_.mov(kOpBias, dword[kRun + offsetof(Run, op_bias)]);
    code_.jmp(rsi);
  }

  void write_exits() {
    for (SlowLoad& load : slow_loads_) write_slow_load(load);
    for (auto& [pc, label] : stops_) {
      code_.L(label);
      write_stop(pc);
    }
    code_.L(leave_);
    code_.mov(dword[kRun + offsetof(Run, machine_bias)], kMachineBias);
    code_.mov(dword[kRun + offsetof(Run, op_bias)], kOpBias);
    code_.vzeroupper();
    code_.pop(rcx);
    for (size_t i = saved().size() - 1; i-- != 0;) code_.pop(saved()[i]);
    code_.ret();
  }

  void write_stop(u32 pc) {
    code_.mov(eax, pc);
    code_.jmp(leave_);
  }

  void store_all(u32 pc) {
    arithmetic_.store_all(pc);
    all_are_stored_ = true;
  }

  // A run can start wherever no value is held in the host's registers, and no window is in use.
  void begin_op(u32 pc) {
    const auto target = targets_.find(pc);
    if (target != targets_.end() || steps_[pc].is_join) store_all(pc);
    if (target != targets_.end()) {
      code_.L(target->second);
      has_used_vectors_ = true;
    }
    if (steps_[pc].is_join && !for_whole_warps_) {
      code_.cmp(dword[kRun + offsetof(Run, join)], pc);
      code_.je(stops_[pc]);
      code_.cmp(dword[kRun + offsetof(Run, join)], kAnyJoin);
      code_.je(stops_[pc]);
    }
    if (all_are_stored_ && pc >= windows_end_ && steps_[pc].kind < Kind::barrier)
      entries_[pc] = static_cast<u32>(code_.getSize());
  }

  // Where a branch has been turned into guards, most warps may have no lane to run. So ops under one guard are passed
  // over together, if they lead up to a call, for which all rows must be stored anyway.
  void begin_guarded_stretch(u32 first) {
    if (!is_guarded(ops_[first]) || first < searched_end_) return;
    const Slot guard = ops_[first].guard;
    u32 last_call = first;
    for (u32& pc = searched_end_ = first; steps_[pc].kind <= Kind::straight && ops_[pc].guard == guard; ++pc) {
      const bool is_entered = pc != first && (targets_.contains(pc) || steps_[pc].is_join);
      if (is_entered || writes_any_predicate(ops_[pc])) break;
      if (steps_[pc].kind == Kind::straight && steps_[pc].call != nullptr && ops_[pc].action != Action::read_special)
        last_call = pc;
    }
    if (last_call == first) return;
    store_all(first);
    arithmetic_.load_active_lanes(ops_[first]);
    code_.jz(after_guarded_.emplace());
    guarded_end_ = last_call + 1;
  }

  void end_guarded_stretch() {
    code_.L(*after_guarded_);
    has_used_vectors_ = true;
  }

  void write_op(u32 pc) {
    const Kind kind = steps_[pc].kind;
    if (kind == Kind::nothing) return;
    if (groups_[pc]) write_grouped_load(pc, *groups_[pc]);
    if (groups_[pc] || (kind <= Kind::collective && arithmetic_.try_to_write(pc))) {
      all_are_stored_ = false;
      has_used_vectors_ = true;
      return;
    }
    store_all(pc);
    if (kind == Kind::barrier && for_whole_warps_) return write_barrier(pc);
    if (kind >= Kind::barrier) return write_stop(pc);
    if (kind == Kind::branch) return write_branch(pc);
    if (kind == Kind::stop_if_active) {
      arithmetic_.load_active_lanes(ops_[pc]);
      return code_.jnz(stops_[pc]);
    }
    if (kind == Kind::collective && !for_whole_warps_) {
      code_.cmp(byte[kRun + offsetof(Run, is_converged)], 0);
      code_.je(stops_[pc]);
    }
    write_call(pc);
  }

  void write_call(u32 pc) {
    Xbyak::Label after;
    arithmetic_.load_active_lanes(ops_[pc]);
    if (is_guarded(ops_[pc])) code_.jz(after);
    const bool has_shortcut = steps_[pc].shortcut != Shortcut::none;
    if (has_shortcut) write_shortcut(pc, after);
    // Code that is not compiled for AVX is slow while the upper halves of the registers are in use.
    if (has_used_vectors_ || has_shortcut) code_.vzeroupper();
    has_used_vectors_ = has_shortcut || (has_used_vectors_ && is_guarded(ops_[pc]));
    call_handler(pc);
    if (steps_[pc].call != nullptr) {
      code_.test(al, al);
      code_.jnz(stops_[pc + 1]);
    }
    code_.L(after);
  }

  // Where it does not serve, the code that follows is to make the call.
  void write_shortcut(u32 pc, const Xbyak::Label& done) {
    const Step& step = steps_[pc];
    const bool has_all_lanes = for_whole_warps_ && !is_guarded(ops_[pc]);
    if (step.shortcut == Shortcut::load_shape)
      return write_shaped_load(code_, ops_[pc], shaped_loads_++ % std::tuple_size_v<LoadShapes>, has_all_lanes, done);
    Xbyak::Label unfit;
    write_shared_run(code_, ops_[pc], has_all_lanes, unfit);
    if (step.heading != 0) {
      code_.mov(edx, step.note_of_run);
      write_note_on_trail(pc);
    }
    code_.jmp(done);
    code_.L(unfit);
  }

  // For the lanes in edx.
  void call_handler(u32 pc) {
    code_.mov(rdi, qword[kRun + offsetof(Run, ops)]);
    code_.add(rdi, pc * sizeof(Op));
    code_.mov(rsi, qword[kRun + offsetof(Run, frame)]);
    if (steps_[pc].call == nullptr) return code_.call(qword[rdi + offsetof(Op, run)]);
    code_.mov(rax, reinterpret_cast<std::uintptr_t>(steps_[pc].call));
    code_.call(rax);
  }

  void write_grouped_load(u32 pc, const LoadGroup& group) {
    const Xbyak::RegExp window = kRun + offsetof(Run, windows) + group.window * sizeof(Window);
    if (pc == group.first) write_aim(group, window);
    SlowLoad& slow = slow_loads_.emplace_back();
    slow.pc = pc;
    slow.registers = arithmetic_.write_load(pc, window, ops_[pc].offset - group.lowest_offset, slow.begin);
    if (steps_[pc].heading != 0) {
      code_.mov(edx, dword[window + offsetof(Window, note)]);
      write_note_on_trail(pc);
    }
    code_.L(slow.end);
  }

  // If any of the group's loads may fault, the interpreter runs them.
  void write_aim(const LoadGroup& group, const Xbyak::RegExp& window) {
    const Op& op = ops_[group.first];
    store_all(group.first);
    windows_end_ = std::max(windows_end_, group.last + 1);
    code_.lea(rdi, ptr[address_of_row(op.input(0))]);
    code_.mov(rsi, qword[kRun + offsetof(Run, frame)]);
    arithmetic_.load_active_lanes(op);
    code_.mov(ecx, group.lowest_offset);
    code_.mov(r8d, group.highest_offset - group.lowest_offset);
    code_.lea(r9, ptr[window]);
    code_.mov(rax, reinterpret_cast<std::uintptr_t>(steps_[group.first].aim));
    code_.call(rax);
    code_.test(al, al);
    code_.jz(stops_[group.first]);
  }

  void write_slow_load(SlowLoad& load) {
    const auto& [kept, results] = load.registers;
    const u32 vector_bytes = code_.lanes * sizeof(u32), room = kept.size() * vector_bytes;
    code_.L(load.begin);
    code_.sub(rsp, room);
    for (size_t i = 0; i < kept.size(); ++i) code_.vmovups(ptr[rsp + i * vector_bytes], kept[i]);
    arithmetic_.load_active_lanes(ops_[load.pc]);
    call_handler(load.pc);
    for (size_t i = 0; i < kept.size(); ++i) code_.vmovups(kept[i], ptr[rsp + i * vector_bytes]);
    code_.add(rsp, room);
    for (size_t i = 0; i < results.size(); ++i) {
      const Slot row = ops_[load.pc].result(i / code_.parts);
      code_.vmovaps(results[i], ptr[address_of_row(row) + i % code_.parts * vector_bytes]);
    }
    code_.jmp(load.end);
  }

  void write_barrier(u32 pc) {
    const auto abreast = [](size_t member) { return kRun + offsetof(Run, abreast) + member; };
    // The first warp to come to a barrier makes that the goal.
    Xbyak::Label is_goal;
    code_.cmp(dword[abreast(offsetof(Abreast, goal))], pc);
    code_.je(is_goal);
    code_.cmp(dword[abreast(offsetof(Abreast, goal))], Abreast::kAnyGoal);
    code_.jne(stops_[pc]);
    code_.mov(dword[abreast(offsetof(Abreast, goal))], pc);
    code_.L(is_goal);
    code_.mov(rax, qword[abreast(offsetof(Abreast, next))]);
    code_.cmp(rax, qword[abreast(offsetof(Abreast, end))]);
    code_.je(stops_[pc]);
    code_.lea(ecx, ptr[kMachineBias + ops_[pc + 1].machine]);
    code_.cmp(ecx, dword[abreast(offsetof(Abreast, machine_limit))]);
    code_.jae(stops_[pc]);
    code_.sub(ecx, dword[abreast(offsetof(Abreast, first_machine))]);
    code_.mov(kMachineBias, ecx);
    code_.mov(kOpBias, dword[abreast(offsetof(Abreast, first_op_bias))]);
    code_.add(qword[abreast(offsetof(Abreast, next))], sizeof(Seat));

    code_.vmovaps(ymm0, ptr[rax]);
    code_.vmovaps(ptr[kRun + offsetof(Run, seat)], ymm0);
    code_.mov(kRows, qword[rax + offsetof(Seat, rows)]);
    code_.mov(kPredicates, qword[rax + offsetof(Seat, predicates)]);
    code_.mov(rcx, qword[kRun + offsetof(Run, frame)]);
    code_.mov(qword[rcx + Frame::kRowsOffset], kRows);
    code_.mov(qword[rcx + Frame::kPredicatesOffset], kPredicates);
    code_.mov(rax, qword[rax + offsetof(Seat, occupant)]);
    code_.mov(rcx, qword[kRun + offsetof(Run, occupant)]);
    code_.mov(qword[rcx], rax);
    code_.jmp(qword[abreast(offsetof(Abreast, start))]);
    has_used_vectors_ = true;
  }

  // Into rax, and its next word's address into rcx.
  void load_trail() {
    code_.mov(rax, qword[kRun + offsetof(Run, trail)]);
    code_.mov(rcx, qword[rax + offsetof(Trail, next)]);
  }

  void write_on_trail(u32 pc, u32 words) {
    code_.mov(dword[rcx], steps_[pc].heading);
    code_.add(rcx, words * sizeof(u32));
    code_.mov(qword[rax + offsetof(Trail, next)], rcx);
  }

  // From edx.
  void write_note_on_trail(u32 pc) {
    load_trail();
    code_.mov(dword[rcx + sizeof(u32)], edx);
    write_on_trail(pc, Trail::kAccessWords);
  }

  void write_jump_on_trail(u32 pc) {
    load_trail();
    code_.cmp(rcx, qword[rax + offsetof(Trail, full)]);
    code_.jae(stops_[pc]);
    code_.mov(rdx, qword[rax + offsetof(Trail, latest_jump)]);
    code_.mov(dword[rdx + sizeof(u32)], ops_[pc + 1].machine);
    code_.mov(qword[rax + offsetof(Trail, latest_jump)], rcx);
    for_whole_warps_ ? code_.mov(edx, kAllLanes) : code_.mov(edx, dword[kRun + offsetof(Run, lanes)]);
    code_.mov(dword[rcx + 2 * sizeof(u32)], edx);
    write_on_trail(pc, Trail::kJumpWords);
  }

  void write_branch(u32 pc) {
    const Op& op = ops_[pc];
    Xbyak::Label not_taken;
    if (is_guarded(op)) {
      arithmetic_.load_active_lanes(op);
      code_.jz(not_taken);
      for_whole_warps_ ? code_.cmp(edx, kAllLanes) : code_.cmp(edx, dword[kRun + offsetof(Run, lanes)]);
      code_.jne(stops_[pc]);
    }
    if (op.target <= pc) {
      code_.cmp(kOpBias, ~pc);  // which is -(pc + 1)
      code_.jge(stops_[pc]);
    }
    if (steps_[pc].heading != 0) write_jump_on_trail(pc);
    code_.add(kMachineBias, ops_[pc + 1].machine - ops_[op.target].machine);
    code_.add(kOpBias, pc + 1 - op.target);
    code_.jmp(targets_[op.target]);
    code_.L(not_taken);
  }

  const std::vector<Op>& ops_;
  const std::span<const Step> steps_;
  const bool for_whole_warps_;
  Assembler code_;
  Arithmetic arithmetic_;
  const std::vector<std::optional<LoadGroup>> groups_;  // by op
  u32 windows_end_ = 0;                                 // the op after the last load of any group so far
  u32 guarded_end_ = 0;                                 // likewise of any stretch that is passed over
  u32 searched_end_ = 0;                                // and of the search for one
  u32 shaped_loads_ = 0;
  std::optional<Xbyak::Label> after_guarded_;
  std::deque<SlowLoad> slow_loads_;
  std::vector<u32> entries_;
  std::map<u32, Xbyak::Label> targets_;  // by op
  std::map<u32, Xbyak::Label> stops_;    // each ends the run before that op
  Xbyak::Label leave_;
  bool all_are_stored_ = true;
  bool has_used_vectors_ = false;  // perhaps, since the last call
};

}  // namespace

std::unique_ptr<Code> compile_for_x86(const Program& program, std::span<const Step> steps, bool for_whole_warps,
                                      simd::InstructionSet set) {
  const std::optional<Liveness> live = Liveness::of(program);
  return live ? Compiler(program, steps, *live, for_whole_warps, set == HWY_AVX3).run() : nullptr;
}

}  // namespace warpsim::native
