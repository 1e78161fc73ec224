// One tcgen05.mma, with all that it took from registers, so that it can be computed later.
#pragma once

#include "sim/exec/shared_operand.h"
#include "sim/exec/tensor_allocation.h"

namespace warpsim {

class TensorProduct {
 public:
  // Checks the descriptors and all that it will touch, and faults if they are wrong.
  TensorProduct(Executor& executor, const Op& op, u32 lane);

  void describe(TensorRecord& record) const;
  void compute() const;

 private:
  struct Factor {
    ptx::Type type = ptx::Type::f16;
    SharedOperand shared{0, false};
    u32 lines = 0;  // rows of A or columns of B, in each block
    TensorAddress scales;
    u32 first_scale = 0;  // a byte of a cell
  };

  void read_descriptor(Executor& executor, const Op& op, u32 lane);
  void check_shared_operand(Executor& executor, const Op& op, u32 lane, const Factor& factor, Block& block) const;
  void check_tensor_memory(Executor& executor, const Op& op, u32 lane, Block& block) const;

  bool is_packed() const { return work_.kind >= TensorWork::Kind::mxf4; }
  u32 elements_in_piece(ptx::Type type) const { return is_packed() ? 32 : 128 / std::max(bits_of(type), 8U); }
  // Calls `visit(line, piece, offset)` for each 16 bytes; see SharedOperand::offset_of.
  template <class Visit>
  void for_each_piece(const Factor& factor, Visit visit) const;
  void read_shared(const Factor& factor, const Block& block, double* values) const;
  double scale_of(const Factor& factor, Block& block, u32 lane, u32 line, u32 k) const;
  void multiply_eight_lanes(u32 side, u32 first_lane, const double* row_values, const double* b) const;

  TensorWork work_;
  std::vector<Block*> blocks_;
  Factor a_, b_;
  TensorAddress d_, a_address_;
  ptx::Type sums_ = ptx::Type::f32, scale_type_ = ptx::Type::ue8m0;
  u32 depth_ = 0;
  u32 parts_ = 1;    // of N, which lie in different lanes
  u32 columns_ = 0;  // of D in tensor memory
  bool negates_ = false, saturates_ = false;
  double scale_of_sums_ = 0;  // 0 if D is not read
  std::array<u32, 8> lanes_left_alone_{};
};

}  // namespace warpsim
