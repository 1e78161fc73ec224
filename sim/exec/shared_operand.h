// Where the tensor cores find an operand in shared memory, given its descriptor.
#pragma once

#include "sim/exec/matrix_rows.h"

namespace warpsim {

// PTX ISA, "Matrix Descriptor Format". The operand is made of matrices of eight 16-byte rows.
class SharedOperand {
 public:
  SharedOperand(u64 descriptor, bool transposed)
      : start_(field(descriptor, 0)),
        leading_(field(descriptor, 16)),
        stride_(field(descriptor, 32)),
        phase_(descriptor >> 49U & 7U),
        pitch_(descriptor >> 62U == 0 ? kMatrixRowBytes : 256U >> (descriptor >> 62U)),
        transposed_(transposed),
        has_wide_atoms_(descriptor >> 61U == 1) {}

  // The rows of the matrix that is `outer`-th along M or N and `inner`-th along K, as offsets into the block's memory.
  void find_rows(u32 outer, u32 inner, u32* offsets) const {
    const u32 first = start_ + distance_to(outer, inner), pitch = pitch_, phase = phase_;
    for (u32 row = 0, address = first; row < kMatrixRows; ++row, address += pitch) {
      offsets[row] = swizzled(address, pitch, phase);
    }
  }

  // The `piece`-th 16 bytes of a line: a row of A or a column of B, or if it is transposed a step along K.
  u32 offset_of(u32 line, u32 piece) const {
    if (has_wide_atoms_) {
      constexpr u32 kLines = 4, kPieces = 8;  // of an atom
      return swizzled_in_atoms(start_ + line / kLines * stride_ + line % kLines * kLineBytes +
                                   piece / kPieces * leading_ + piece % kPieces * kMatrixRowBytes,
                               32);
    }
    const u32 matrix = transposed_ ? distance_to(piece, line / kMatrixRows) : distance_to(line / kMatrixRows, piece);
    return swizzled(start_ + matrix + line % kMatrixRows * pitch_, pitch_, phase_);
  }

  bool transposed() const { return transposed_; }

 private:
  static u32 field(u64 descriptor, u32 shift) { return static_cast<u32>(descriptor >> shift & 0x3fffU) << 4U; }

  u32 distance_to(u32 outer, u32 inner) const {
    if (!transposed_ || pitch_ == kMatrixRowBytes) return outer * stride_ + along_rows(inner);
    return inner * stride_ + along_rows(outer);
  }
  u32 along_rows(u32 matrix) const {
    const u32 bytes = matrix * kMatrixRowBytes;
    return (bytes & (pitch_ - 1)) + (bytes >> std::countr_zero(pitch_)) * leading_;
  }

  u32 start_, leading_, stride_, phase_, pitch_;
  bool transposed_;
  bool has_wide_atoms_;  // only for tcgen05
};

}  // namespace warpsim
