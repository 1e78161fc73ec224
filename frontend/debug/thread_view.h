// One thread of a stopped kernel: its calls, its variables and its memory. What cannot be read throws InputError.
#pragma once

#include "frontend/debug/ptx_registers.h"

namespace warpsim::debug {

// A workload's buffers, which an expression may name.
using BufferTypes = std::map<std::string, ptx::Type, std::less<>>;

// A call, or a function that was inlined into one.
struct Call {
  u32 frame = 0;  // index into Warp::frames
  u32 pc = 0;
  std::string function;
  SourceLine line;
};

// At a generic address, as that lane sees it. False if some of the bytes are nowhere.
bool read_memory(const AddressSpace& memory, const Warp* warp, u32 lane, u64 address, std::span<u8> to);

class ThreadView {
 public:
  // `just_ran` shows the thread at the op that it has just run, and not at its next.
  ThreadView(const CodeMap& code, const PtxRegisters& registers, const AddressSpace& memory, const BufferTypes& buffers,
             const Warp& warp, u32 lane, bool just_ran = false);

  // The innermost first.
  const std::vector<Call>& calls() const { return calls_; }
  // Names are then those of that call.
  void select(size_t call);

  // A source variable, a PTX register or variable, a workload's buffer, or threadIdx and its kin.
  Value named(std::string_view name) const;
  std::vector<SourceVariable> variables() const { return code_.variables_at(selected().pc); }
  Value value_of(const SourceVariable& variable) const;
  std::vector<std::pair<std::string, Value>> registers() const;
  // With its bytes, if it is in memory.
  Value loaded(Value value) const;

 private:
  const Call& selected() const { return calls_[selected_]; }
  std::optional<Value> ptx_register(std::string_view name) const;
  std::optional<Value> ptx_variable(std::string_view name) const;
  std::optional<Value> built_in(std::string_view name) const;
  Value piece_of(const SourceVariable& variable, const Piece& piece) const;

  const CodeMap& code_;
  const PtxRegisters& registers_;
  const AddressSpace& memory_;
  const BufferTypes& buffers_;
  const Warp& warp_;
  u32 lane_;
  std::vector<Call> calls_;
  size_t selected_ = 0;
};

}  // namespace warpsim::debug
