#include "frontend/cuda/cublas/values/multiplication.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "frontend/cuda/cublas/values/tile_sums.h"
#include "sim/workers.h"

namespace warpsim::cublas {
namespace {

// cuBLASLt's GELU is x (1 + tanh(kGeluScale (x + kGeluCubic x^3))) / 2.
constexpr double kGeluScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = 0.044715;

double gelu_tanh(double x) { return std::tanh(kGeluScale * (x + kGeluCubic * x * x * x)); }
double gelu(double x) { return x * (1 + gelu_tanh(x)) / 2; }
double gelu_slope(double x) {
  const double t = gelu_tanh(x);
  return (1 + t + x * (1 - t * t) * kGeluScale * (1 + 3 * kGeluCubic * x * x)) / 2;
}

// The matrices of one product of the batch. Those that it does not use are empty.
struct Item {
  Factor a, b;
  View c, d, alphas, betas, bias, auxiliary;
};

struct Largest {
  double d = 0;
  double auxiliary = 0;
};

// Sums are of type T.
template <class T>
class Multiplier {
 public:
  Multiplier(const Multiplication& product, const Memory& memory)
      : product_(product),
        epilogue_(product.epilogue),
        memory_(memory),
        alpha_(memory.read(product.alpha, "alpha") * real(product.a_scales.whole, "A's scale") *
               real(product.b_scales.whole, "B's scale")),
        beta_(memory.read(product.beta, "beta") * real(epilogue_.c_scale, "C's scale")),
        auxiliary_scale_(real(epilogue_.auxiliary_scale, "the auxiliary matrix's scale")),
        d_scale_(real(epilogue_.d_scale, "D's scale")) {}

  void run(Workers& workers) {
    // Items are bound a few at a time, and on this thread, where a bad operand may throw.
    constexpr u64 kItemsAtOnce = 1024;
    std::vector<std::optional<TileSums<T>>> sums(workers.count());
    std::vector<Largest> largest(workers.count());
    const u64 tiles = row_tiles_ * column_tiles_;
    for (u64 first = 0; first < product_.batch; first += kItemsAtOnce) {
      std::vector<Item> items;
      for (u64 i = first; i < std::min(product_.batch, first + kItemsAtOnce); ++i) items.push_back(bind(i));
      std::vector<T> row_sums(epilogue_.gradient == GradientOf::d ? items.size() * tiles * Tile::kRows : 0);
      workers.for_each(items.size() * tiles, is_worth_sharing(items.size()), [&](size_t index, u32 worker) {
        if (!sums[worker]) sums[worker].emplace(product_);
        const Item& item = items[index / tiles];
        const Tile tile = tile_at(index % tiles);
        sums[worker]->compute(tile, item.a, item.b);
        if (product_.d.type.is_complex) return finish_complex(item, tile, *sums[worker]);
        finish(item, tile, *sums[worker], largest[worker], row_sums.empty() ? nullptr : &row_sums[index * Tile::kRows]);
      });
      for (u64 i = 0; i < items.size() && !row_sums.empty(); ++i) {
        write_gradient(items[i].bias, &row_sums[i * tiles * Tile::kRows]);
      }
    }
    const auto report = [&](u64 address, double Largest::* which, const char* name) {
      if (address != 0) memory_.write(address, {}, std::ranges::max(largest, {}, which).*which, name);
    };
    report(epilogue_.d_amax, &Largest::d, "D's amax");
    report(epilogue_.auxiliary_amax, &Largest::auxiliary, "the auxiliary matrix's amax");
  }

 private:
  using Column = std::array<T, Tile::kRows>;

  double real(const Scalar& scalar, const char* name) const { return memory_.read(scalar, name).real(); }

  // Results that share a place are written by one thread, so that the last one wins.
  bool is_worth_sharing(u64 items) const {
    constexpr double kLeastSteps = 1 << 20;
    const Matrix& d = product_.d;
    if (product_.batch > 1 && d.batch_stride == 0 && !d.is_pointer_array) return false;
    return static_cast<double>(items * d.rows) * static_cast<double>(d.columns + 8) *
               static_cast<double>(product_.a.columns + 8) >
           kLeastSteps;
  }

  Item bind(u64 index) const {
    const auto optional = [&](const std::optional<Matrix>& matrix, bool is_written = false) {
      return !matrix ? View() : is_written ? memory_.output(*matrix, index) : memory_.input(*matrix, index);
    };
    Item item;
    if (alpha_ != std::complex<T>() && product_.a.columns != 0) {
      item.a = {memory_.input(product_.a, index), optional(product_.a_scales.blocks)};
      item.b = {memory_.input(product_.b, index), optional(product_.b_scales.blocks)};
    }
    if (beta_ != std::complex<T>()) item.c = memory_.input(product_.c, index);
    item.d = memory_.output(product_.d, index);
    item.alphas = optional(epilogue_.alphas);
    item.betas = optional(epilogue_.betas);
    item.bias = optional(epilogue_.bias, !epilogue_.adds_bias());
    item.auxiliary = optional(epilogue_.auxiliary, !epilogue_.is_backward());
    return item;
  }

  Tile tile_at(u64 index) const {
    const u64 row = index % row_tiles_ * Tile::kRows, column = index / row_tiles_ * Tile::kColumns;
    return {row, column, static_cast<u32>(std::min<u64>(product_.d.rows - row, Tile::kRows)),
            static_cast<u32>(std::min<u64>(product_.d.columns - column, Tile::kColumns))};
  }

  void finish_complex(const Item& item, const Tile& tile, TileSums<T>& sums) const {
    Column c_real{}, c_imaginary{};
    for (u32 j = 0; j < tile.columns; ++j) {
      const Line line{tile.row, tile.column + j, tile.rows};
      T *const real = sums.column(j, 0), *const imaginary = sums.column(j, 1);
      if (item.c) {
        item.c.read(line, c_real.data(), 0);
        item.c.read(line, c_imaginary.data(), 1);
      }
      for (u32 i = 0; i < tile.rows; ++i) {
        const auto value =
            alpha_ * std::complex(real[i], imaginary[i]) + beta_ * std::complex(c_real[i], c_imaginary[i]);
        real[i] = value.real();
        imaginary[i] = value.imag();
      }
      item.d.write(line, real, 0);
      item.d.write(line, imaginary, 1);
    }
  }

  void finish(const Item& item, const Tile& tile, TileSums<T>& sums, Largest& largest, T* row_sums) const {
    const auto for_each_row = [&](const View& vector, T factor) {
      Column values;
      std::fill_n(values.begin(), tile.rows, T{1});
      if (vector) vector.read({tile.row, 0, tile.rows}, values.data());
      scale(values.data(), tile.rows, factor);
      return values;
    };
    const Column alphas = for_each_row(item.alphas, alpha_.real()), betas = for_each_row(item.betas, beta_.real());
    const Column bias = for_each_row(epilogue_.adds_bias() ? item.bias : View(), 1);
    for (u32 j = 0; j < tile.columns; ++j) {
      const Line line{tile.row, tile.column + j, tile.rows};
      T* const values = sums.column(j);
      for (u32 i = 0; i < tile.rows; ++i) values[i] *= alphas[i];
      if (item.c) {
        Column c;
        item.c.read(line, c.data());
        for (u32 i = 0; i < tile.rows; ++i) values[i] += betas[i] * c[i];
      }
      if (epilogue_.adds_bias()) add(values, tile.rows, bias.data());
      activate(item.auxiliary, line, values, largest.auxiliary);
      if (row_sums != nullptr) add(row_sums, tile.rows, values);
      if (epilogue_.d_amax != 0) note_largest(values, tile.rows, largest.d);
      scale(values, tile.rows, d_scale_);
      item.d.write(line, values);
    }
  }

  void activate(const View& auxiliary, const Line& line, T* values, double& largest) const {
    const auto signs = [&](u32 i) -> u8& { return *auxiliary.at((line.row + i) / 8, line.column); };
    Column arguments;
    switch (epilogue_.activation) {
      case Activation::none: return;
      case Activation::relu:
        for (u32 i = 0; i < line.count && auxiliary; ++i) {
          signs(i) = (i % 8 == 0 ? 0 : signs(i)) | (values[i] >= 0 ? 1U << i % 8 : 0);
        }
        for (u32 i = 0; i < line.count; ++i) values[i] = values[i] < 0 ? 0 : values[i];
        return;
      case Activation::relu_gradient:
        for (u32 i = 0; i < line.count; ++i) values[i] = (signs(i) >> i % 8 & 1U) != 0 ? values[i] : 0;
        return;
      case Activation::gelu:
        if (auxiliary) {
          note_largest(values, line.count, largest);
          for (u32 i = 0; i < line.count; ++i) arguments[i] = values[i] * auxiliary_scale_;
          auxiliary.write(line, arguments.data());
        }
        for (u32 i = 0; i < line.count; ++i) values[i] = static_cast<T>(gelu(values[i]));
        return;
      case Activation::gelu_gradient:
        auxiliary.read(line, arguments.data());
        for (u32 i = 0; i < line.count; ++i) values[i] *= static_cast<T>(gelu_slope(arguments[i] * auxiliary_scale_));
    }
  }

  // From the sums of each tile's rows.
  void write_gradient(const View& gradient, T* row_sums) const {
    for (u64 index = 0; index < row_tiles_; ++index) {
      const Tile tile = tile_at(index);
      T* const total = row_sums + index * Tile::kRows;
      for (u64 j = 1; j < column_tiles_; ++j) add(total, tile.rows, total + j * row_tiles_ * Tile::kRows);
      gradient.write({tile.row, 0, tile.rows}, total);
    }
  }

  static void scale(T* values, u32 count, T factor) {
    for (u32 i = 0; i < count; ++i) values[i] *= factor;
  }
  static void add(T* values, u32 count, const T* terms) {
    for (u32 i = 0; i < count; ++i) values[i] += terms[i];
  }
  static void note_largest(const T* values, u32 count, double& largest) {
    for (u32 i = 0; i < count; ++i) largest = std::max<double>(largest, std::abs(values[i]));
  }

  const Multiplication& product_;
  const Epilogue& epilogue_;
  const Memory& memory_;
  std::complex<T> alpha_;
  std::complex<T> beta_;
  T auxiliary_scale_;
  T d_scale_;
  u64 row_tiles_ = ceil_div(product_.d.rows, Tile::kRows);
  u64 column_tiles_ = ceil_div(product_.d.columns, Tile::kColumns);
};

// The bias's gradient, where it is that of an input: the sums of the rows of A, or of B's transpose.
void sum_rows(const Matrix& input, double scale, const View& values, const View& gradient) {
  std::array<double, kLongestLine> terms;
  for (u64 row = 0; row < input.rows; row += kLongestLine) {
    const auto count = static_cast<u32>(std::min<u64>(input.rows - row, kLongestLine));
    std::array<double, kLongestLine> sums{};
    for (u64 column = 0; column < input.columns; ++column) {
      values.read({row, column, count}, terms.data());
      for (u32 i = 0; i < count; ++i) sums[i] += scale * terms[i];
    }
    gradient.write({row, 0, count}, sums.data());
  }
}

}  // namespace

void multiply(const Multiplication& product, const Memory& memory, Workers& workers) {
  const Epilogue& epilogue = product.epilogue;
  if (const bool of_a = epilogue.gradient == GradientOf::a; of_a || epilogue.gradient == GradientOf::b) {
    const Matrix input = of_a ? product.a : product.b.transposed();
    const double scale = memory.read((of_a ? product.a_scales : product.b_scales).whole, "an input's scale").real();
    for (u64 item = 0; item < product.batch; ++item) {
      sum_rows(input, scale, input.columns != 0 ? memory.input(input, item) : View(),
               memory.output(*epilogue.bias, item));
    }
  }
  // Doubles hold every sum of 8-bit integers exactly.
  if (product.math == ProductMath::f64 || product.math == ProductMath::i8) {
    Multiplier<double>(product, memory).run(workers);
  } else {
    Multiplier<float>(product, memory).run(workers);
  }
}

}  // namespace warpsim::cublas
