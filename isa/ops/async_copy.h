// The operands and flags of bulk copies, tensor copies and edits of tensor maps.
#pragma once

#include "isa/ops/op.h"

namespace warpsim {

// Action::copy_bulk and copy_tensor have these inputs. Each address is two planes and then an offset to add to them.
enum BulkInput : u8 {
  kBulkDestination = 0,  // or the tensor map, for a tensor that is written
  kBulkSource = 3,       // likewise, for one that is read
  kBulkMbarrier = 6,
  kBulkRanks = 9,    // of a multicast
  kBulkExtent = 10,  // the bytes; a tensor's coordinates; or the values of st.async and red.async
};

enum class BulkDirection : u8 {
  global_to_shared,
  shared_to_global,
  shared_to_cluster,
  registers_to_cluster,
  zeros_to_shared
};

struct BulkFlags {
  BulkDirection direction = BulkDirection::global_to_shared;
  AtomicOp reduction = AtomicOp::add;  // on elements of Access::type, or of the tensor's
  bool reduces = false;
  bool multicast : 1 = false;
  bool signals_in_pair : 1 = false;  // the mbarrier may be that of the destination's peer
  bool of_four_rows : 1 = false;     // gather4 and scatter4: the coordinates are a column, then four rows
  u8 unused : 5 = 0;

  static BulkFlags of(const Op& op) { return std::bit_cast<BulkFlags>(op.flags); }
};

bool can_reduce(AtomicOp reduction, ptx::Type type);

// Action::tensor_map_edit is `<- the map's address, two planes of value`.
enum class TensorMapField : u16 {
  address,
  rank,
  box,
  dimension,
  stride,
  element_stride,
  type,  // the value is a ptx::Type
  interleave,
  swizzle,
  fill,
  swizzle_atom,
  all,  // tensormap.cp_fenceproxy: the value is a map's shared address, and then comes an offset
};

struct TensorMapEdit {
  TensorMapField field = TensorMapField::all;
  u16 dimension = 0;
};

}  // namespace warpsim
