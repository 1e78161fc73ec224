#include "frontend/cuda/cublas/values/operands.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "sim/exec/bad_address.h"
#include "sim/exec/fault.h"
#include "support/diagnostic.h"

namespace warpsim::cublas {
namespace {

constexpr u64 kTileColumns = 32;

// In elements, of X itself.
s64 offset_of(const Matrix& matrix, u64 row, u64 column) {
  if (matrix.tiling == Tiling::none) return static_cast<s64>(row + column * matrix.leading);
  const u64 x = column % kTileColumns;
  u64 within = row * kTileColumns + x;
  if (matrix.tiling == Tiling::col4_4r2_8c) {
    within = row / 8 * 256 + row % 2 * 128 + x / 4 * 16 + row % 8 / 2 * 4 + x % 4;
  } else if (matrix.tiling == Tiling::col32_2r_4r4) {
    within = (row / 32 * 32 + (row % 8 / 2 * 4 + row % 32 / 8) * 2 + row % 2) * kTileColumns + x;
  }
  return static_cast<s64>(within + column / kTileColumns * matrix.leading);
}

// No allocation is so large, and a few such sizes can be added safely.
u64 bounded_product(u64 a, u64 b) {
  constexpr u64 kBound = u64{1} << 56U;
  return b != 0 && a > kBound / b ? kBound : a * b;
}

// A memcpy whose size is known when it is compiled.
void copy_part(u8* to, const u8* from, u32 bytes) {
  switch (bytes) {
    case 1: *to = *from; return;
    case 2: std::memcpy(to, from, 2); return;
    case 4: std::memcpy(to, from, 4); return;
    default: std::memcpy(to, from, 8);
  }
}

}  // namespace

Matrix Matrix::vector(const char* name, u64 address, ElementType type, u64 length, s64 step) {
  if (step == 1) return {name, address, type, length, 1, static_cast<s64>(length)};
  return {.name = name, .address = address, .type = type, .rows = length, .leading = step, .is_transposed = true};
}

Matrix Matrix::transposed() const {
  Matrix turned = *this;
  std::swap(turned.rows, turned.columns);
  turned.is_transposed = !is_transposed;
  return turned;
}

Matrix::Runs Matrix::runs() const {
  if (tiling == Tiling::none) return {stored_columns(), stored_rows()};
  const u64 tile_rows = tiling == Tiling::col32 ? 1 : tiling == Tiling::col4_4r2_8c ? 8 : 32;
  return {ceil_div(stored_columns(), kTileColumns), round_up(stored_rows(), tile_rows) * kTileColumns};
}

Number decode(ElementType type, const u8* bytes) {
  std::array<double, 2> parts{};
  widen(type.format, bytes, type.parts(), parts.data());
  return {parts[0], parts[1]};
}

void encode(ElementType type, Number value, u8* bytes) {
  const std::array parts{value.real(), value.imag()};
  narrow(type.format, parts.data(), type.parts(), bytes);
}

u8* View::at(u64 row, u64 column) const {
  if (matrix_->is_transposed) std::swap(row, column);
  return first_ + offset_of(*matrix_, row, column) * matrix_->element_bytes();
}

bool View::is_dense(const Line& line) const {
  return line.is_across == matrix_->is_transposed && matrix_->tiling == Tiling::none &&
         matrix_->element_bytes() == matrix_->type.part_bytes();
}

template <class Visit>
void View::visit_parts(const Line& line, u32 part, Visit visit) const {
  const s64 part_offset = part == 0                    ? 0
                          : matrix_->plane_offset != 0 ? matrix_->plane_offset
                                                       : matrix_->type.part_bytes();
  if (matrix_->tiling == Tiling::none) {
    const s64 step = (line.is_across == matrix_->is_transposed ? 1 : matrix_->leading) * matrix_->element_bytes();
    u8* const first = at(line.row, line.column) + part_offset;
    for (s64 i = 0; i < line.count; ++i) visit(i, first + i * step);
    return;
  }
  for (s64 i = 0; i < line.count; ++i) {
    visit(i, (line.is_across ? at(line.row, line.column + i) : at(line.row + i, line.column)) + part_offset);
  }
}

template <class T>
void View::read(const Line& line, T* to, u32 part) const {
  const ElementType type = matrix_->type;
  if (part >= type.parts()) {
    std::fill_n(to, line.count, T{0});
  } else if (is_dense(line)) {
    widen(type.format, at(line.row, line.column) + part * matrix_->plane_offset, line.count, to);
  } else {
    alignas(double) std::array<u8, kLongestLine * sizeof(double)> packed;
    const u32 bytes = type.part_bytes();
    visit_parts(line, part, [&](s64 i, const u8* place) { copy_part(&packed[i * bytes], place, bytes); });
    widen(type.format, packed.data(), line.count, to);
  }
  if (part == 1 && matrix_->is_conjugated) std::transform(to, to + line.count, to, std::negate());
}

template <class T>
void View::write(const Line& line, const T* from, u32 part) const {
  const ElementType type = matrix_->type;
  if (part >= type.parts()) return;
  if (is_dense(line)) {
    return narrow(type.format, from, line.count, at(line.row, line.column) + part * matrix_->plane_offset);
  }
  alignas(double) std::array<u8, kLongestLine * sizeof(double)> packed;
  const u32 bytes = type.part_bytes();
  narrow(type.format, from, line.count, packed.data());
  visit_parts(line, part, [&](s64 i, u8* place) { copy_part(place, &packed[i * bytes], bytes); });
}

template void View::read(const Line&, float*, u32) const;
template void View::read(const Line&, double*, u32) const;
template void View::write(const Line&, const float*, u32) const;
template void View::write(const Line&, const double*, u32) const;

void View::prefetch(const Line& line) const {
  constexpr u32 kCacheLine = 64;
  if (!is_dense(line) || line.row >= matrix_->rows || line.column >= matrix_->columns) return;
  const u8* const first = at(line.row, line.column);
  for (u32 byte = 0; byte < line.count * matrix_->element_bytes(); byte += kCacheLine) __builtin_prefetch(first + byte);
}

u8* Memory::find(u64 address, u64 bytes, const char* name, bool is_written) const {
  const Region* region = space_.find(address);
  if (region != nullptr && region->holds(address, bytes) && !(is_written && region->kind == RegionKind::constant)) {
    return region->host_of(address);
  }
  const BadAddress bad = explain_global(space_, {}, address, bytes);
  const std::string cause = fmt::format("{} {} {} bytes of {} at {:#x}, {}", call_, is_written ? "writes" : "reads",
                                        bytes, name, address, bad.where);
  throw KernelFault(FaultKind::illegal_address, InputError(cause, bad.hint).what());
}

u8* Memory::reach(u64 address, u64 bytes, const char* name, bool is_written) const {
  u8* const host = find(address, bytes, name, is_written);
  if (is_written) space_.mark_written(address, bytes);
  return host;
}

View Memory::bind(const Matrix& matrix, u64 item, bool is_written) const {
  const u64 element = matrix.element_bytes();
  u64 address = matrix.address + item * matrix.batch_stride * element;
  if (matrix.is_pointer_array) {
    const std::string name = fmt::format("the pointers to {}", matrix.name);
    std::memcpy(&address, find(matrix.address + item * sizeof address, sizeof address, name.c_str(), false),
                sizeof address);
  }
  if (address % matrix.type.part_bytes() != 0) {
    const std::string cause = fmt::format("{} was given {} at {:#x}, which is not aligned to its elements' {} bytes",
                                          call_, matrix.name, address, matrix.type.part_bytes());
    throw KernelFault(FaultKind::misaligned_address, InputError(cause).what());
  }

  const auto magnitude = [](s64 value) { return value < 0 ? 0 - static_cast<u64>(value) : static_cast<u64>(value); };
  const Matrix::Runs runs = matrix.runs();
  const u64 run_bytes = bounded_product(runs.length, element);
  const u64 to_last_run = bounded_product(bounded_product(runs.count - 1, magnitude(matrix.leading)), element);
  const u64 to_plane = bounded_product(magnitude(matrix.plane_offset), 1);
  if (matrix.leading < 0) address += to_last_run;
  const u64 before = (matrix.leading < 0 ? to_last_run : 0) + (matrix.plane_offset < 0 ? to_plane : 0);
  u8* const lowest = find(address - before, to_last_run + run_bytes + to_plane, matrix.name, is_written);

  if (is_written && space_.find(address)->written != nullptr) {
    for (u64 run = 0; run < runs.count; ++run) {
      const u64 start = address + run * matrix.leading * element;
      for (const u64 plane : {start, start + matrix.plane_offset}) space_.mark_written(plane, run_bytes);
    }
  }
  return {matrix, lowest + before};
}

Number Memory::read(const Scalar& scalar, const char* name) const {
  return scalar.address == 0 ? scalar.value
                             : decode(scalar.type, find(scalar.address, scalar.type.bytes(), name, false));
}

void Memory::write(u64 address, ElementType type, Number value, const char* name) const {
  encode(type, value, reach(address, type.bytes(), name, true));
}

}  // namespace warpsim::cublas
