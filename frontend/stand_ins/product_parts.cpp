#include "frontend/stand_ins/product_parts.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpsim::product {
namespace {

constexpr u64 kWorkspaceBytes = u64{32} << 20U;      // what cuBLAS's manual recommends
constexpr u64 kMostAlwaysSliced = u64{4} * 64 * 64;  // elements of D
constexpr u64 kMostSlicedWithBias = u64{12} * 64 * 64;
constexpr u32 kMostSlicesWithBias = 8;
constexpr double kTrialCycles = 8000;  // longer than DRAM's rhythms of refresh and write batches
constexpr u64 kMostOperandBytes = u64{1} << 37U;

// `rows` by `columns`, after any transposition.
Matrix matrix_of(const Product::Matrix& given, u32 operand, u64 rows, u64 columns, u64 batch, bool rows_are_k) {
  if (given.is_transposed) std::swap(rows, columns);
  Matrix matrix{.address = StandIn::address_of(operand) + given.address % 256,
                .pitch = columns > 1 ? given.leading * given.element_bytes : round_up(rows * given.element_bytes, 16),
                .batch_pitch = batch > 1 ? given.batch_stride * given.element_bytes : 0,
                .line_bytes = static_cast<u32>(rows * given.element_bytes),
                .lines = static_cast<u32>(columns),
                .lines_run_along_k = rows_are_k != given.is_transposed ? 1U : 0U};
  // No kernel copies less than a word of bytes, so their lines are timed as if padded to that.
  if (given.element_bytes == 1 && operand != kD) {
    matrix.address = round_up(matrix.address, 4);
    matrix.pitch = round_up(matrix.pitch, 4);
    matrix.batch_pitch = round_up(matrix.batch_pitch, 4);
    matrix.line_bytes = round_up(matrix.line_bytes, 4);
  }
  // The matrices of a batch may lie anywhere, and in any order.
  if (matrix.batch_pitch > kMostOperandBytes / batch) matrix.batch_pitch = matrix.pitch * matrix.lines;
  return matrix;
}

}  // namespace

Problem::Problem(const Product& product, const Config& config)
    : config(config),
      math(product.math),
      is_complex(product.is_complex),
      m(product.m * (product.is_complex ? 2 : 1)),
      n(product.n),
      k(product.k * (product.is_complex ? 2 : 1)),
      batch(product.batch),
      element_bytes(product.a.element_bytes / (product.is_complex ? 2 : 1)),
      d_element_bytes(product.d.element_bytes / (product.is_complex ? 2 : 1)),
      sum_bytes(math == ProductMath::f64 ? 8 : 4),
      a(matrix_of(product.a, kA, product.m, product.k, batch, false)),
      b(matrix_of(product.b, kB, product.k, product.n, batch, true)),
      d(matrix_of(product.d, kD, product.m, product.n, batch, false)),
      whole_epilogue{product.reads_c, product.adds_bias, product.has_gelu, product.has_auxiliary} {
  if (!product.d.is_transposed) return;
  // Its transpose is the product of theirs, the other way round.
  std::swap(m, n);
  std::swap(a, b);
}

Matrix Problem::results(u32 slices) const {
  if (slices == 1) return d;
  const u64 line_bytes = round_up(m * sum_bytes, 16);
  return {StandIn::address_of(kD), line_bytes, line_bytes * n, static_cast<u32>(line_bytes), static_cast<u32>(n)};
}

// cuBLAS adds the slices of plain floats almost one by one, and quite so in its kernels for A transposed.
u32 Problem::slices_at_once() const {
  if (math != ProductMath::f32) return kMostSlicesAtOnce;
  return a.lines_run_along_k != 0 ? 1 : 2;
}

std::vector<u32> Problem::slice_counts(u64 tiles, u64 steps) const {
  std::vector<u32> counts{1};
  if (batch != 1 || tiles >= 2 * u64{config.layout.sm_count()}) return counts;
  // Given a bias, cuBLASLt slices a product of plain floats only if D is very small, and then coarsely.
  if (math == ProductMath::f32 && whole_epilogue.adds_bias != 0)
    steps = m * n <= kMostSlicedWithBias ? std::min<u64>(steps, kMostSlicesWithBias) : 1;
  for (u32 slices = 2; slices <= steps; slices += 1 + slices / 8) {
    if (slices * results(slices).batch_pitch <= kWorkspaceBytes) counts.push_back(slices);
  }
  // cuBLAS slices a tf32 product that has very few tiles, even where the second launch costs more than that saves.
  if (math == ProductMath::tf32 && counts.size() > 1 && m * n <= kMostAlwaysSliced) counts.erase(counts.begin());
  return counts;
}

double Problem::dram_cycles() const {
  const u64 bytes = batch * ((m + n) * k * element_bytes + m * n * d_element_bytes);
  if (bytes <= config.l2.size.count) return 0;
  return static_cast<double>(bytes) / config.dram.peak_bytes_per_second() * config.sm.clock_mhz * 1e6;
}

double Problem::with_memory(double kernel_cycles, u32 slices) const {
  // Where memory sets the pace, the kernel that keeps ahead of it most easily still comes closest.
  const double cycles = std::max(kernel_cycles, dram_cycles()) + kernel_cycles / 4;
  if (slices == 1) return cycles;
  const double l2_bytes_per_cycle =
      config.l2.partitions * config.l2.slices_per_partition * config.l2.write_bytes_per_cycle;
  const Cycle launch = config.clocks().whole_cycles(config.dispatch.start_ns + config.dispatch.end_ns -
                                                    Nanoseconds(config.host.overlap_ns));
  return cycles + static_cast<double>(launch) + static_cast<double>(slices * m * n * sum_bytes) / l2_bytes_per_cycle +
         static_cast<double>(2 * ceil_div(slices, slices_at_once()) * config.near_l2_round_trip());
}

u32 alignment_of(const Matrix& matrix) {
  return 1U << std::countr_zero(matrix.address | matrix.pitch | matrix.batch_pitch | matrix.line_bytes | 16U);
}

Divisor divisor_of(u64 value) {
  const auto shift = static_cast<u32>(std::bit_width(value - 1));
  return {static_cast<u32>(value), static_cast<u32>((((u64{1} << shift) - value) << 32U) / value + 1), shift};
}

// Tiles that run at once share most when they make a square. A band's height divides the rows, so that none is empty.
TileOrder order_of(u64 rows, u64 columns, u32 slices, u64 at_once) {
  const double wanted = std::max(std::sqrt(at_once), static_cast<double>(at_once) / static_cast<double>(columns));
  const auto misfit = [wanted](u64 height) { return std::abs(std::log(static_cast<double>(height) / wanted)); };
  u64 band = 1;
  for (u64 height = 2; height <= std::min(rows, 4 * at_once); ++height) {
    if (rows % height == 0 && misfit(height) < misfit(band)) band = height;
  }
  return {divisor_of(band), divisor_of(columns), divisor_of(rows / band), divisor_of(slices)};
}

u64 tiles_in(const TileOrder& order, u64 batch) {
  return batch * order.rows_in_band.value * order.columns.value * order.bands.value * order.slices.value;
}

std::vector<StandIn::Loop> loops_of(const Problem& problem, const Pace& pace) {
  const double waves = std::max(static_cast<double>(pace.tiles) / static_cast<double>(pace.wave), 1.0);
  const auto steps = static_cast<double>(std::max<u64>(pace.steps, 1));
  const double wave_cycles = std::max(steps * pace.step_cycles + pace.other_cycles, problem.dram_cycles() / waves);
  const auto enough = [](double cycles) { return static_cast<u32>(std::ceil(kTrialCycles / std::max(cycles, 1.0))); };
  // Where stores matter, the first wave is unlike the rest: nothing overlaps it, and L2 has room for what it writes.
  // And a part of a wave spreads evenly over empty SMs, where after a whole one it crowds onto those that end first.
  const bool shares_sms = pace.wave > problem.config.layout.sm_count();
  const auto wave = static_cast<u32>(pace.wave),
             settling = shares_sms || 8 * pace.other_cycles > wave_cycles ? wave : 0;
  return {{pace.tiles_offset, enough(wave_cycles) * wave, settling + 1},
          {pace.steps_offset, enough((wave_cycles - pace.other_cycles) / steps), pace.stages + 1}};
}

}  // namespace warpsim::product
