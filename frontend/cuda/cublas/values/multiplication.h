// The values of D = alpha A B + beta C, with all that cuBLASLt can do to the result.
#pragma once

#include <optional>

#include "frontend/cuda/cublas/values/operands.h"
#include "frontend/stand_ins/product.h"

namespace warpsim::cublas {

// What a narrow input is multiplied by: one value, and one for each block of A, or of B's transpose.
struct InputScales {
  Scalar whole;
  std::optional<Matrix> blocks;
  u64 block_rows = 1;
  u64 block_depth = 1;
};

enum class Activation : u8 { none, relu, gelu, relu_gradient, gelu_gradient };

// What is summed for the bias's gradient: the rows of D or of A, or the columns of B.
enum class GradientOf : u8 { nothing, d, a, b };

// In the order of its steps. Only real products have one.
struct Epilogue {
  std::optional<Matrix> alphas;  // for each row
  std::optional<Matrix> betas;
  Scalar c_scale;
  std::optional<Matrix> bias;  // written, if there is a `gradient`
  Activation activation = Activation::none;
  // GELU's argument or, in bytes of eight rows, the signs of ReLU's. A gradient reads it.
  std::optional<Matrix> auxiliary;
  Scalar auxiliary_scale;
  u64 auxiliary_amax = 0;  // the address of a float, as is `d_amax`
  GradientOf gradient = GradientOf::nothing;
  u64 d_amax = 0;
  Scalar d_scale;

  bool is_backward() const { return activation >= Activation::relu_gradient; }
  bool adds_bias() const { return bias && gradient == GradientOf::nothing; }
};

struct Multiplication {
  ProductMath math = ProductMath::f32;
  u64 batch = 1;
  Matrix a;
  Matrix b;
  Matrix c;
  Matrix d;
  Scalar alpha;
  Scalar beta;
  InputScales a_scales;
  InputScales b_scales;
  Epilogue epilogue;
};

// A and B are not read if alpha is 0, nor C if beta is. The bits do not depend on the workers.
void multiply(const Multiplication& product, const Memory& memory, Workers& workers);

}  // namespace warpsim::cublas
