// Writes the ops that need no handler, one after another, with their results kept in the host's registers.
#pragma once

#include "isa/native/live_rows.h"
#include "isa/native/x86_forms.h"
#include "isa/native/x86_row_cache.h"

namespace warpsim::native {

struct Liveness {
  static std::optional<Liveness> of(const Program& program);

  LiveRows any;
  LiveRows exact;  // read by an op that can tell one NaN from another
};

class Arithmetic {
 public:
  Arithmetic(Assembler& code, const Program& program, const Liveness& live, bool for_whole_warps);

  // False, with nothing written, if the op needs its handler.
  bool try_to_write(u32 pc);
  // What the slower way of a load must keep, and where it must leave its results: by plane, then by part.
  struct LoadRegisters {
    std::vector<Xbyak::Xmm> kept, results;
  };
  // A load of shared memory through a Window, `distance` bytes past its starts. It jumps to `unfit` if that has none.
  LoadRegisters write_load(u32 pc, const Xbyak::RegExp& window, u32 distance, const Xbyak::Label& unfit);
  u32 most_loaded_planes() const { return code_.has_avx512 ? 4 : 2; }
  // Afterwards every row that is live before that op is in memory.
  void store_all(u32 pc);
  // Leaves in edx the lanes that are running and that the op's guard lets through. The flags say if there are none.
  void load_active_lanes(const Op& op);

 private:
  class PartOfInputs;

  bool write_special(const Op& op);
  bool write_shuffle(const Op& op);
  Vector pick_lanes(Slot row, const Assembler::Words& sources) const;
  bool write_predicate_logic(const Op& op);
  bool write_form(const Op& op);
  template <class Compute>
  void write_rows(const Op& op, bool leaves_nans, Compute compute);
  void write_predicate(const Op& op, u32 result = 0);
  void keep_free(u32 registers);
  void store_oldest();
  void load_predicate(const Xbyak::Reg32& to, Slot slot);
  Mask read_predicate(Slot slot, u32 part) const;
  Vector read(Slot slot, u32 part) const;
  void store(Slot row, u32 part, Vector value);

  Assembler& code_;
  const Program& program_;
  const Liveness& live_;
  const bool for_whole_warps_;
  RowCache cache_;
  // The latest comparison, while it is still in mask registers. The way through its word in memory is a long one.
  struct Truths {
    Slot predicate;
    std::array<Mask, Assembler::kMostParts> parts;
  };
  std::optional<Truths> latest_truths_;
  u32 pc_ = 0;  // the op that is being written
};

}  // namespace warpsim::native
