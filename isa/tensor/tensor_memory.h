// The operands and flags of tcgen05. An address in tensor memory is one plane, a lane over a column, and then an
// offset.
#pragma once

#include "isa/ops/op.h"

namespace warpsim {

// Action::tensor_allocate is `<- an address, its offset, columns`. The address is shared when columns are allocated.
struct TensorAllocation {
  enum class Kind : u8 { allocate, free, relinquish };
  Kind kind = Kind::allocate;
  bool is_paired = false;
  u16 unused = 0;
};

// Action::tensor_move is `registers <- address` or `<- address, registers`.
constexpr size_t kMovedValues = 2;
struct TensorMove {
  enum class Shape : u8 { of_32x32b, of_16x64b, of_16x128b, of_16x256b, of_16x32bx2 };
  Shape shape = Shape::of_32x32b;
  bool in_halves = false;  // each register is the low halves of two columns
  u16 second_half = 0;     // of_16x32bx2: how many columns on the upper lanes are
};

// The inputs of Action::tensor_work. A copy and a shift have those that they need in the same places.
enum TensorInput : u8 {
  kProductD = 0,            // an address; of a commit, the mbarrier's
  kProductA = 2,            // a descriptor or an address
  kProductB = 4,            // a descriptor; of a commit, the ranks to tell
  kProductDescriptor = 6,   // of the instruction
  kProductKeepsSums = 7,    // a predicate
  kProductScaleOfSums = 8,  // D is first multiplied by two to the minus this
  kProductRest = 9,         // the addresses of A's and B's scales, or any masks of lanes to leave alone
};

struct TensorWork {
  enum class Step : u8 { multiply, copy, shift, commit };
  enum class Kind : u8 { f16, tf32, f8f6f4, i8, mxf8f6f4, mxf4, mxf4nvf4 };
  enum class CopyShape : u8 { of_128x256b, of_128x128b, of_4x256b, to_02_13, to_01_23, to_all_warps };

  Step step = Step::multiply;
  Kind kind = Kind::f16;
  CopyShape copy_shape = CopyShape::of_128x256b;
  u8 count : 3 = 0;  // of a product, its scales along K; of a copy, the bits of the elements that it widens
  bool is_paired : 1 = false;
  bool a_in_tensor_memory : 1 = false;
  bool keeps_weights : 1 = false;  // .ws, which spreads a low product over all the lanes
  bool multicast : 1 = false;
  u8 unused : 1 = 0;
};

}  // namespace warpsim
