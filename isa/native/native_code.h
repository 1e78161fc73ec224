// A program's ops as the host's own vector code. It works on the same rows and predicates as the handlers do and gives
// the same bits, so a warp can pass between the two at any entry. docs/performance.md describes the design.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "isa/lower/program.h"
#include "isa/native/load_shape.h"
#include "isa/native/trail.h"
#include "isa/simd/hot_forms.h"

namespace warpsim::native {

// Takes the place of a Handler that may throw, since nothing can unwind through native code. True stops the run.
using Call = bool (*)(const Op& op, Frame& frame, LaneMask active) noexcept;

// Where a warp's lanes find their words of shared memory, if those of each vector lie within one or two of the host's.
struct alignas(64) Window {
  std::array<u32, kWarpSize> places;  // in words from their vector's start
  std::array<const u8*, 4> starts;    // by vector; the first is null if the lanes lie too far apart
  u32 note;                           // see Trail
};

// Sets a window for loads at `addresses` plus the offset, and up to `range` bytes further. False if any of them would
// be misaligned, or outside the block's shared variables.
using Aim = bool (*)(const Row& addresses, Frame& frame, LaneMask active, s32 offset, u32 range,
                     Window& window) noexcept;

// What an access tries in line, before its call.
enum class Shortcut : u8 {
  none,
  load_shape,  // of global memory; the call sets Run::shape_in_hand for the next time
  shared_run,  // a word for each lane, in a row
};

// What is to be made of one op.
struct Step {
  enum class Kind : u8 {
    nothing,
    straight,
    collective,      // straight while the warp is converged, and otherwise a stop
    branch,          // followed if all the lanes agree, and otherwise a stop
    stop_if_active,  // passed over if its guard leaves no lane
    barrier,         // a stop, unless the run goes on with the next of its Abreast
    stop,            // the run ends before it
  };
  Kind kind = Kind::stop;
  bool is_join = false;  // Run::join may be this op
  Call call = nullptr;   // null: its handler throws nothing, and is inlined or called as it is
  Aim aim = nullptr;     // of a load of shared memory that may be inlined
  u32 heading = 0;       // of such a load or a branch, if it is to be written on the Trail
  Shortcut shortcut = Shortcut::none;
  u32 note_of_run = 0;  // for the Trail, with Shortcut::shared_run
};

// What is one warp's own in a Run.
struct alignas(32) Seat {
  Row* rows = nullptr;
  LaneMask* predicates = nullptr;
  const Row* thread_ids = nullptr;  // %tid.x, y and z
  void* occupant = nullptr;
};

// Whole warps that are each to go from one place to the same barrier. When one gets there, the next takes its seat.
struct Abreast {
  static constexpr u32 kNoGoal = ~0U, kAnyGoal = ~1U;

  const Seat* next = nullptr;
  const Seat* end = nullptr;
  const u8* start = nullptr;  // see Code::entry_of
  u32 goal = kNoGoal;
  u32 first_machine = 0;  // Op::machine at the start
  u32 machine_limit = 0;  // the run ends at the barrier if passing it would bring their count to this
  u32 first_op_bias = 0;
};

// One warp's run through the code.
struct Run {
  static constexpr u32 kWindows = 6;

  Seat seat;
  Frame* frame = nullptr;    // of that seat and these constants
  void* occupant = nullptr;  // the address of the caller's copy of the seat's
  const Row* constants = nullptr;
  const Op* ops = nullptr;
  Trail* trail = nullptr;
  Dim3 block_id;
  LoadShape* load_shapes = nullptr;    // the first of the host thread's LoadShapes
  LoadShape* shape_in_hand = nullptr;  // see Shortcut
  u64 generation = 0;                  // changes whenever memory is freed or closed
  const ByteRange* written = nullptr;  // by zone: where there may be stores that have yet to reach memory
  u8* shared = nullptr;                // the block's variables
  u32 shared_run_starts = 0;           // a row of words lies within them if its offset is less
  LaneMask active = 0;                 // of the access in hand
  // Code for whole warps reads none of these three.
  LaneMask lanes = 0;
  u32 join = kNoReconvergence;  // the run ends there
  bool is_converged = false;
  // Only a jump changes these, by what it passes over. Add Op::machine, or the pc, to have the true count.
  u32 machine_bias = 0;
  u32 op_bias = 0;  // once the count is not negative, the run ends before the next backward jump
  Abreast abreast;
  std::array<Window, kWindows> windows;  // see load_groups.h
};

class Code {
 public:
  // Null if this host cannot have any, or the program is too large. `steps` lie beside the program's ops.
  static std::unique_ptr<Code> compile(const Program& program, std::span<const Step> steps, bool for_whole_warps,
                                       simd::InstructionSet set);

  // The bytes start with a function of the Run and the entry's address. An entry of 0 is none.
  Code(std::span<const u8> bytes, std::vector<u32> entries);
  ~Code();
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  bool starts_at(u32 pc) const { return entries_[pc] != 0; }
  const u8* entry_of(u32 pc) const { return pages_ + entries_[pc]; }
  // Returns the op before which it has stopped. Rows that no later op can read may be left unwritten.
  u32 run(u32 pc, Run& run) const { return reinterpret_cast<u32 (*)(Run*, const u8*)>(pages_)(&run, entry_of(pc)); }

 private:
  u8* pages_;
  size_t size_;
  std::vector<u32> entries_;  // by op
};

}  // namespace warpsim::native
