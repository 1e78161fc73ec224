// flags: -lcublas -lcublasLt
// cuBLASLt's matmul, with its epilogues, scales and orders.
#include "cublas_matmul.h"

double gelu(double x) { return x * (1 + std::tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))) / 2; }

void bias_and_batches() {
  for (const cudaDataType type : {CUDA_R_32F, CUDA_R_16BF}) {
    Matmul p{{type}, 48, 32, 32, 2, CUBLAS_OP_N, CUBLAS_OP_T};
    Array bias(type, 2 * p.m);
    p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU_BIAS);
    p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
    p.set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, int64_t{p.m});
    BLAS(p.run(2, -1));
    p.expect([&](int at, double sum) {
      return std::max(2 * sum - p.c.host[at].real() + bias.host[at / (p.m * p.n) * p.m + at % p.m].real(), 0.0);
    });
    p.d.check("RELU_BIAS");
  }
}

// Forward, and then backward with what the forward pass kept. The gradient spans more than one tile each way.
void activations(bool is_gelu) {
  Matmul p{{CUDA_R_32F}, 264, 392, 8, 1, CUBLAS_OP_N};
  const int64_t leading = is_gelu ? p.m : 384;
  Array bias(CUDA_R_32F, p.m), kept(CUDA_R_32F, leading * p.n);
  p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, is_gelu ? CUBLASLT_EPILOGUE_GELU_AUX_BIAS : CUBLASLT_EPILOGUE_RELU_AUX_BIAS);
  p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
  p.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, kept.data);
  p.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, leading);
  for (Number& value : bias.host) value += 1.0 / 16;  // so that no argument is 0
  bias.upload();
  BLAS(p.run(0.125));
  p.expect([&](int at, double sum) {
    const double x = sum / 8 + bias.host[at % p.m].real();
    kept.host[at] = x;
    return is_gelu ? gelu(x) : std::max(x, 0.0);
  });
  p.d.check("forward", is_gelu ? 1e-3 : 0);
  if (is_gelu) kept.check("GELU's argument");

  p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, is_gelu ? CUBLASLT_EPILOGUE_DGELU_BGRAD : CUBLASLT_EPILOGUE_DRELU_BGRAD);
  BLAS(p.run(0.125));
  bias.host.assign(p.m, 0);
  p.expect([&](int at, double sum) {
    const double x = kept.host[at].real(), slope = is_gelu ? (gelu(x + 1e-6) - gelu(x - 1e-6)) / 2e-6 : x > 0;
    bias.host[at % p.m] += sum / 8 * slope;
    return sum / 8 * slope;
  });
  p.d.check("backward", is_gelu ? 1e-3 : 0);
  bias.check("the bias's gradient", is_gelu ? 1e-2 : 0);
}

void gradients_of_inputs() {
  for (const bool of_a : {true, false}) {
    Matmul p{{CUDA_R_16F}, 48, 32, 32, 1, CUBLAS_OP_N, CUBLAS_OP_T};
    const int length = of_a ? p.m : p.n;
    Array gradient(CUDA_R_16F, length);
    p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, of_a ? CUBLASLT_EPILOGUE_BGRADA : CUBLASLT_EPILOGUE_BGRADB);
    p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, gradient.data);
    BLAS(p.run());
    p.expect([](int, double sum) { return sum; });
    p.d.check("BGRAD's product");
    gradient.host.assign(length, 0);
    for (int i = 0; i < length * p.k; ++i) gradient.host[i % length] += (of_a ? p.a : p.b).host[i];
    gradient.check("BGRAD");
  }
}

void vectors_of_factors() {
  Matmul p{{CUDA_R_8I, CUDA_R_8I, CUDA_R_8I, CUDA_R_8I, CUBLAS_COMPUTE_32I}};
  Array alphas(CUDA_R_32F, p.m);
  p.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
  const float half = 0.5;
  BLAS(p.run_with(alphas, &half));
  p.expect([&](int at, double sum) {
    return std::clamp(std::nearbyint(alphas.host[at % p.m].real() * sum + p.c.host[at].real() / 2), -128.0, 127.0);
  });
  p.d.check("int8 with a factor for each row");
}

void scaled_bytes() {
  Matmul p{{CUDA_R_8F_E4M3, CUDA_R_16BF, CUDA_R_8F_E4M3, CUDA_R_8F_E5M2}};
  Array a_scale({2}, CUDA_R_32F), b_scale({0.25}, CUDA_R_32F), d_scale({16}, CUDA_R_32F), amax({0}, CUDA_R_32F);
  Array bias(CUDA_R_16BF, p.m);
  p.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, a_scale.data);
  p.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, b_scale.data);
  p.set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, d_scale.data);
  p.set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, amax.data);
  p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  p.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
  BLAS(p.run(1, 1));
  p.expect([&](int at, double sum) {
    const double value = sum / 2 + p.c.host[at].real() + bias.host[at % p.m].real();
    amax.host[0] = std::max(amax.host[0].real(), std::abs(value));
    return 16 * value;
  });
  p.d.check("fp8");
  amax.check("amax");
}

#if CUBLAS_VERSION >= 120900
void scaled_blocks(cublasLtMatmulMatrixScale_t a_mode, cublasLtMatmulMatrixScale_t b_mode) {
  Matmul p{{CUDA_R_8F_E4M3, CUDA_R_32F}, 32, 256, 256};
  Array a_scales(CUDA_R_32F, 512), b_scales(CUDA_R_32F, 512);
  p.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, a_scales.data);
  p.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, b_scales.data);
  p.set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, a_mode);
  p.set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, b_mode);
  BLAS(p.run());
  const auto scale = [](const Array& scales, int mode, int line, int lines, int depth) {
    return scales.host[mode == CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F ? line
                       : mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F  ? line + depth / 128 * lines
                                                                          : depth / 128 + line / 128 * 4];
  };
  p.expect([&](int at, double) {
    Number sum = 0;
    for (int i = 0; i < p.k; ++i) {
      sum += p.term(at, i) * scale(a_scales, a_mode, at % p.m, p.m, i) * scale(b_scales, b_mode, at / p.m, p.n, i);
    }
    return sum;
  });
  p.d.check("scaled blocks");
}
#endif

void rows_first() {
  Matmul p{{CUDA_R_32F}};
  // The same bytes of A, as its transpose.
  p.set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N);
  p.layouts[0] = make_layout(CUDA_R_32F, p.m, p.k, p.k);
  p.layouts[2] = p.layouts[3] = make_layout(CUDA_R_32F, p.m, p.n, p.n);
  for (const int i : {0, 3}) set(p.layouts[i], CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW);
  BLAS(p.run());
  p.expect([](int, double sum) { return sum; });
  const Numbers by_columns = p.d.host;
  for (int at = 0; at < p.m * p.n; ++at) p.d.host[at % p.m * p.n + at / p.m] = by_columns[at];
  p.d.check("row-major");
}

void transforms() {
  constexpr int kSide = 64;
  cublasLtMatrixTransformDescOpaque_t descriptor;
  BLAS(cublasLtMatrixTransformDescInit(&descriptor, CUDA_R_32F));
  const float two = 2, zero = 0;
  Array from(CUDA_R_8I, kSide * kSide), to(CUDA_R_8I, kSide * kSide);
  for (const cublasLtOrder_t order : {CUBLASLT_ORDER_COL32, CUBLASLT_ORDER_COL4_4R2_8C, CUBLASLT_ORDER_COL32_2R_4R4}) {
    const cublasLtMatrixLayout_t tiled = make_layout(CUDA_R_8I, kSide, kSide, 32 * kSide);
    set(tiled, CUBLASLT_MATRIX_LAYOUT_ORDER, order);
    BLAS(cublasLtMatrixTransform(lt_handle(), &descriptor, &two, from, make_layout(CUDA_R_8I, kSide, kSide, kSide), &zero,
                                 nullptr, nullptr, to, tiled, nullptr));
    for (int at = 0; at < kSide * kSide; ++at) {
      const int y = at % kSide, x = at / kSide % 32;
      const int place = order == CUBLASLT_ORDER_COL32        ? y * 32 + x
                        : order == CUBLASLT_ORDER_COL4_4R2_8C ? y / 8 * 256 + y % 2 * 128 + x / 4 * 16 + y % 8 / 2 * 4 + x % 4
                                                              : y / 32 * 1024 + ((y % 8 / 2 * 4 + y % 32 / 8) * 2 + y % 2) * 32 + x;
      to.host[at / kSide / 32 * 32 * kSide + place] = 2.0 * from.host[at];
    }
    to.check("a transform");
  }
}

int main() {
  bias_and_batches();
  activations(false);
  activations(true);
  gradients_of_inputs();
  vectors_of_factors();
  scaled_bytes();
#if CUBLAS_VERSION >= 120900
  scaled_blocks(CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
  scaled_blocks(CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F, CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F);
#endif
  rows_first();
  transforms();
  BLAS(cublasLtDestroy(lt_handle()));
  return verdict();
}
