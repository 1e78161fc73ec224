// The f32 .approx functions. They are closer to the truth than the ISA asks of the card.
//
// No include guard: this is compiled for one lane in isa/ops and for vectors in isa/simd, so that every host gives the
// same bits. The including namespace supplies Floats and Words, `splat`, `splat_bits`, `to_bits` and `from_bits`, and
// Highway's names for the operations used here. A NaN result may be any NaN.

// Horner's rule, from the highest coefficient. The coefficients below are least-squares fits at Chebyshev nodes.
template <class... Rest>
inline Floats polynomial(Floats x, float highest, Rest... rest) {
  Floats sum = splat(highest);
  ((sum = MulAdd(sum, x, splat(rest))), ...);
  return sum;
}

// Adding this leaves the nearest integer in the low bits.
constexpr float kRounder = 0x1.8p23F;

inline Floats approximate_ex2(Floats x) {
  const auto vanishes = x < splat(-151);
  x = IfThenElse(vanishes, splat(0), IfThenElse(x > splat(129), splat(129), x));
  const Floats shifted = x + splat(kRounder);
  const Floats fraction = x - (shifted - splat(kRounder));
  const Floats power = polynomial(fraction, 0.000154614478F, 0.00133908668F, 0.00961805694F, 0.0555035695F,
                                  0.240226507F, 0.693147182F, 1.0F);
  // In two steps, since the whole power of two may not be a float.
  const Words biased_twice = to_bits(shifted) - to_bits(splat(kRounder)) + splat_bits(2 * 127);
  const Words half = ShiftRight<1>(biased_twice);
  return IfThenElse(vanishes, splat(0),
                    power * from_bits(ShiftLeft<23>(half)) * from_bits(ShiftLeft<23>(biased_twice - half)));
}

inline Floats approximate_lg2(Floats x) {
  constexpr u32 kRootOfHalf = 0x3f35'04f3;
  const auto is_subnormal = x < splat(0x1p-126F);
  // Splits x into a power of two and a factor between the square roots of 1/2 and 2.
  const Words shifted =
      to_bits(IfThenElse(is_subnormal, x * splat(0x1p24F), x)) + splat_bits(0x3f80'0000 - kRootOfHalf);
  const Floats exponent = from_bits(ShiftRight<23>(shifted) + to_bits(splat(kRounder))) -
                          IfThenElse(is_subnormal, splat(kRounder + 127 + 24), splat(kRounder + 127));
  const Floats rest = from_bits((shifted & splat_bits(0x7f'ffff)) + splat_bits(kRootOfHalf)) - splat(1);
  const Floats result = MulAdd(rest,
                               polynomial(rest, -0.110201597F, 0.186312094F, -0.191024974F, 0.204575285F, -0.239619046F,
                                          0.288568884F, -0.360696644F, 0.480898201F, -0.721347332F, 1.44269502F),
                               exponent);
  const Floats infinity = from_bits(splat_bits(0x7f80'0000));
  const Floats not_positive = IfThenElse(x == splat(0), splat(0) - infinity, from_bits(splat_bits(0x7fff'ffff)));
  return IfThenElse(x > splat(0), IfThenElse(x == infinity, x, result), not_positive);
}

// An angle as a part of a turn, from -1/2 to 1/2.
inline Floats turns_of(Floats x) {
  const Floats per_radian = splat(0.159154937F);
  const Floats turns = MulAdd(x, splat(6.42063833e-9F), MulAdd(x, per_radian, splat(0) - Round(x * per_radian)));
  return turns - Round(turns);
}

// From -1/4 to 1/4 of a turn.
inline Floats sine_of_turns(Floats turns) {
  return turns * polynomial(turns * turns, 39.7607231F, -76.5812836F, 81.602478F, -41.3416824F, 6.28318548F);
}

inline Floats approximate_sin(Floats x) {
  const Floats turns = turns_of(x);
  const Floats folded = IfThenElse(Abs(turns) > splat(0.25F), CopySign(splat(0.5F), turns) - turns, turns);
  return IfThenElse(x == splat(0), x, sine_of_turns(folded));
}

inline Floats approximate_cos(Floats x) { return sine_of_turns(splat(0.25F) - Abs(turns_of(x))); }

inline Floats approximate_tanh(Floats x) {
  const Floats near_zero = x * polynomial(x * x, 0.016597202F, -0.0528583564F, 0.133256033F, -0.333332479F, 1.0F);
  const Floats elsewhere = splat(1) - splat(2) / (approximate_ex2(Abs(x) * splat(2.88539008F)) + splat(1));
  return IfThenElse(Abs(x) < splat(0.6F), near_zero, CopySign(elsewhere, x));
}

// One step of Newton's method takes back the two roundings.
inline Floats approximate_rsqrt(Floats x) {
  const Floats root = Sqrt(x);
  const Floats estimate = splat(1) / root;
  const Floats root_error = NegMulAdd(root, root, x) * estimate * estimate;
  const Floats refined =
      MulAdd(estimate, NegMulAdd(root_error, splat(0.5F), NegMulAdd(root, estimate, splat(1))), estimate);
  return IfThenElse(refined > splat(0), refined, estimate);
}

inline Floats approximate_rcp(Floats x) { return splat(1) / x; }
inline Floats approximate_sqrt(Floats x) { return Sqrt(x); }
inline Floats approximate_full_div(Floats a, Floats b) { return a / b; }

// div.approx multiplies by a reciprocal, which is zero for a divisor above 2^126.
inline Floats approximate_div(Floats a, Floats b) {
  return IfThenElse(Abs(b) > splat(0x1p126F), a * CopySign(splat(0), b), a / b);
}
