#include "frontend/cuda/cublas/values/vectors.h"

#include <algorithm>
#include <cmath>

namespace warpsim::cublas {
namespace {

// The numbers of one line. An empty view gives zeros.
class Numbers {
 public:
  Numbers(const View& view, const Line& line) : line_(line) {
    for (u32 part = 0; part < 2; ++part) {
      if (view) {
        view.read(line, parts_[part].data(), part);
      } else {
        std::fill_n(parts_[part].begin(), line.count, 0);
      }
    }
  }
  Number operator[](u32 i) const { return {parts_[0][i], parts_[1][i]}; }
  void set(u32 i, Number value) { parts_[0][i] = value.real(), parts_[1][i] = value.imag(); }
  void write(const View& view) const {
    for (u32 part = 0; part < 2; ++part) view.write(line_, parts_[part].data(), part);
  }

 private:
  Line line_;
  std::array<std::array<double, kLongestLine>, 2> parts_;
};

template <class Visit>
void for_each_line(const View& view, Visit visit) {
  const Matrix& matrix = view.matrix();
  for (u64 column = 0; column < matrix.columns; ++column) {
    for (u64 row = 0; row < matrix.rows; row += kLongestLine) {
      visit(Line{row, column, static_cast<u32>(std::min<u64>(matrix.rows - row, kLongestLine))});
    }
  }
}

template <class Visit>
void for_each_number(const View& view, Visit visit) {
  for_each_line(view, [&](const Line& line) {
    const Numbers numbers(view, line);
    for (u32 i = 0; i < line.count; ++i) visit(numbers[i]);
  });
}

// A real factor leaves the two parts apart, even if one is infinite.
Number times(Number factor, Number x) { return factor.imag() == 0 ? factor.real() * x : factor * x; }

// factor x + y. Of real numbers it is rounded once, as on the card.
Number times_plus(Number factor, Number x, Number y) {
  if (factor.imag() != 0 || x.imag() != 0) return times(factor, x) + y;
  return {std::fma(factor.real(), x.real(), y.real()), y.imag()};
}

// to = alpha a + beta b
void write_sum(Number alpha, const View& a, Number beta, const View& b, const View& to) {
  for_each_line(to, [&](const Line& line) {
    Numbers sums(a, line);
    const Numbers terms(b, line);
    for (u32 i = 0; i < line.count; ++i) {
      sums.set(i, b ? times_plus(alpha, sums[i], times(beta, terms[i])) : times(alpha, sums[i]));
    }
    sums.write(to);
  });
}

}  // namespace

void scale(Number alpha, const View& x) { write_sum(alpha, x, 0, {}, x); }

void add_multiple(Number alpha, const View& x, const View& y) { write_sum(alpha, x, 1, y, y); }

void copy(const View& x, const View& y) {
  for (u64 i = 0; i < x.matrix().rows; ++i) std::copy_n(x.at(i, 0), x.matrix().type.bytes(), y.at(i, 0));
}

void exchange(const View& x, const View& y) {
  for (u64 i = 0; i < x.matrix().rows; ++i) {
    std::swap_ranges(x.at(i, 0), x.at(i, 0) + x.matrix().type.bytes(), y.at(i, 0));
  }
}

void map_pairs(const PlaneMap& h, const View& x, const View& y) {
  for_each_line(x, [&](const Line& line) {
    Numbers xs(x, line), ys(y, line);
    for (u32 i = 0; i < line.count; ++i) {
      const Number first = xs[i], second = ys[i];
      xs.set(i, times_plus(h[0], first, times(h[1], second)));
      ys.set(i, times_plus(h[2], first, times(h[3], second)));
    }
    xs.write(x);
    ys.write(y);
  });
}

Number dot(const View& x, const View& y) {
  Number total;
  for_each_line(x, [&](const Line& line) {
    const Numbers xs(x, line), ys(y, line);
    Number sum;
    for (u32 i = 0; i < line.count; ++i) sum += times(xs[i], ys[i]);
    total += sum;
  });
  return total;
}

// A long double holds the square of any double.
double norm(const View& x) {
  long double sum = 0;
  for_each_number(
      x, [&](std::complex<long double> value) { sum += value.real() * value.real() + value.imag() * value.imag(); });
  return static_cast<double>(std::sqrt(sum));
}

double sum_of_magnitudes(const View& x) {
  long double sum = 0;
  for_each_number(x, [&](Number value) { sum += magnitude_of(value); });
  return static_cast<double>(sum);
}

u64 place_of_extreme(const View& x, bool largest) {
  u64 place = 0, found = 1;
  double extreme = largest ? -1 : HUGE_VAL;
  for_each_number(x, [&](Number value) {
    const double magnitude = magnitude_of(value);
    if (++place; !(largest ? magnitude > extreme : magnitude < extreme)) return;
    found = place;
    extreme = magnitude;
  });
  return found;
}

void combine(const Combination& sum, const Memory& memory) {
  const Number alpha = memory.read(sum.alpha, "alpha"), beta = memory.read(sum.beta, "beta");
  for (u64 item = 0; item < sum.batch; ++item) {
    const View a = alpha != 0.0 ? memory.input(sum.a, item) : View(),
               b = beta != 0.0 ? memory.input(sum.b, item) : View();
    write_sum(alpha, a, beta, b, memory.output(sum.c, item));
  }
}

}  // namespace warpsim::cublas
