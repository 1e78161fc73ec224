// Chooses and shapes the kernels that stand in for a matrix product, as a tuned library would for this GPU.
#pragma once

#include "frontend/stand_ins/kernel_plan.h"
#include "sim/config/config.h"

namespace warpsim {

// How elements are multiplied. `f32` is without the tensor cores.
enum class ProductMath : u8 { f64, f32, tf32, f16, bf16, f8, i8 };

// D = op(A) op(B) + C, column-major, where D is m by n. A GEMV is one with n = 1.
struct Product {
  struct Matrix {
    u64 address = 0;
    u32 element_bytes = 0;  // of both parts, if complex
    u64 leading = 0;        // in elements, as is the stride
    u64 batch_stride = 0;
    bool is_transposed = false;
  };

  ProductMath math = ProductMath::f32;
  bool is_complex = false;
  u64 m = 0;
  u64 n = 0;
  u64 k = 0;
  u64 batch = 1;
  Matrix a;
  Matrix b;
  Matrix d;
  bool reads_c = false;  // which is laid out as D is
  bool adds_bias = false;
  bool has_gelu = false;
  bool has_auxiliary = false;  // a second matrix like D, which the epilogue writes or reads
};

// One launch or more, to be run in order. None of m, n and batch may be 0.
std::vector<KernelPlan> plan_product(const Product& product, const Config& config);

}  // namespace warpsim
