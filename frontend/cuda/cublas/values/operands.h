// Matrices and scalars as a call names them, and the way from there to their bytes.
#pragma once

#include <complex>
#include <string>

#include "frontend/cuda/cublas/values/elements.h"

namespace warpsim {
class AddressSpace;
}

namespace warpsim::cublas {

using Number = std::complex<double>;

// All but the first are cuBLASLt's orders of those names, which keep 32 columns together.
enum class Tiling : u8 { none, col32, col4_4r2_8c, col32_2r_4r4 };

// A batch of op(X), where X is column-major.
struct Matrix {
  const char* name = "";  // for messages
  u64 address = 0;
  ElementType type;
  u64 rows = 1;
  u64 columns = 1;
  s64 leading = 0;  // in elements, as is the stride; if it is negative, the last column is the one at `address`
  s64 batch_stride = 0;
  bool is_transposed = false;
  bool is_conjugated = false;
  bool is_pointer_array = false;  // `address` then has a pointer for each of the batch
  Tiling tiling = Tiling::none;
  s64 plane_offset = 0;  // in bytes, to the imaginary parts; 0 if each lies beside its real part

  // One column.
  static Matrix vector(const char* name, u64 address, ElementType type, u64 length, s64 step = 1);

  Matrix transposed() const;
  u64 stored_rows() const { return is_transposed ? columns : rows; }
  u64 stored_columns() const { return is_transposed ? rows : columns; }
  u32 element_bytes() const { return plane_offset != 0 ? type.part_bytes() : type.bytes(); }

  // It lies in runs of elements, which are `leading` apart.
  struct Runs {
    u64 count;
    u64 length;
  };
  Runs runs() const;
};

// A value that the host gave, or one that lies on the device.
struct Scalar {
  Number value = 1;
  u64 address = 0;
  ElementType type;

  bool is_known_zero() const { return address == 0 && value == 0.0; }
};

Number decode(ElementType type, const u8* bytes);
void encode(ElementType type, Number value, u8* bytes);

// Up to kLongestLine neighbouring elements.
struct Line {
  u64 row = 0;
  u64 column = 0;
  u32 count = 1;
  bool is_across = false;  // along a row, rather than down a column
};

// One matrix of a batch, in the host's memory. Part 0 is the real one; a real matrix has zeros for part 1.
class View {
 public:
  View() = default;
  View(const Matrix& matrix, u8* first) : matrix_(&matrix), first_(first) {}

  explicit operator bool() const { return matrix_ != nullptr; }
  const Matrix& matrix() const { return *matrix_; }
  u8* at(u64 row, u64 column) const;

  template <class T>
  void read(const Line& line, T* to, u32 part = 0) const;
  template <class T>
  void write(const Line& line, const T* from, u32 part = 0) const;
  void prefetch(const Line& line) const;

 private:
  bool is_dense(const Line& line) const;
  template <class Visit>
  void visit_parts(const Line& line, u32 part, Visit visit) const;

  const Matrix* matrix_ = nullptr;
  u8* first_ = nullptr;
};

// The program's memory, for one call. An operand that does not lie within an allocation is a KernelFault.
class Memory {
 public:
  Memory(const AddressSpace& space, const std::string& call) : space_(space), call_(call) {}

  View input(const Matrix& matrix, u64 item = 0) const { return bind(matrix, item, false); }
  View output(const Matrix& matrix, u64 item = 0) const { return bind(matrix, item, true); }
  Number read(const Scalar& scalar, const char* name) const;
  void write(u64 address, ElementType type, Number value, const char* name) const;
  u8* reach(u64 address, u64 bytes, const char* name, bool is_written) const;

 private:
  View bind(const Matrix& matrix, u64 item, bool is_written) const;
  u8* find(u64 address, u64 bytes, const char* name, bool is_written) const;

  const AddressSpace& space_;
  const std::string& call_;
};

}  // namespace warpsim::cublas
