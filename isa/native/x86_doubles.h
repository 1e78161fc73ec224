// Arithmetic on f64, for which the two planes of each value are first brought together. NaNs come out as the card's.
#pragma once

#include "isa/native/x86_vectors.h"

namespace warpsim::native {

Wide add_doubles(const Wide& a, const Wide& b);
Wide subtract_doubles(const Wide& a, const Wide& b);
Wide multiply_doubles(const Wide& a, const Wide& b);
Wide multiply_add_doubles(const Wide& a, const Wide& b, const Wide& c);
Wide double_of_float(Vector a);
Vector float_of_double(const Wide& a);

}  // namespace warpsim::native
