// flags: -lcublas -lcublasLt
// What cuBLAS says to odd and bad arguments, which types it multiplies, and how it rounds. NVIDIA's also prints
// complaints of its own, which a recording leaves out: ./program | grep -v 'On entry to'
#include "../cublas_matmul.h"
#include "answers.h"

constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
constexpr cudaDataType F32 = CUDA_R_32F, F16 = CUDA_R_16F, BF16 = CUDA_R_16BF, E4M3 = CUDA_R_8F_E4M3, I8 = CUDA_R_8I;
const float one = 1, zero = 0;
cublasHandle_t h;
float *x, *y, *z;

void start() {
  DO(cublasCreate(&h));
  for (float** array : {&x, &y, &z}) *array = Array(Numbers(1 << 16, 1), F32);
}

void settings() {
  start();
  int number;
  cublasMath_t mode;
  ASK(cublasGetVersion(nullptr, &number));
  ASK(cublasGetVersion(h, nullptr));
  ASK(cublasGetProperty(libraryPropertyType(5), &number));
  ASK(cublasDestroy(nullptr));
  ASK(cublasSetStream(nullptr, nullptr));
  ASK(cublasGetStream(h, nullptr));
  ASK(cublasSetPointerMode(h, cublasPointerMode_t(2)));
  ASK(cublasSetAtomicsMode(h, cublasAtomicsMode_t(2)));
  ASK(cublasSetSmCountTarget(h, -1));
  ASK(cublasSetSmCountTarget(h, 1000));
  ASK(cublasSetWorkspace(h, x + 1, 1024));
  ASK(cublasSetWorkspace(h, x + 4, 1024));
  ASK(cublasSetWorkspace(h, nullptr, 0));
  for (const int value : {1, 2, 3, 4, 7, 16, 19, 32}) {
    std::printf("math mode %d -> %d\n", value, cublasSetMathMode(h, cublasMath_t(value)));
  }
  ASK((cublasGetMathMode(h, &mode), mode));
  float host[8];
  ASK(cublasSetVector(-1, 4, host, 1, x, 1));
  ASK(cublasSetVector(0, 4, host, 0, x, 1));
  ASK(cublasSetVector(2, 4, host, 0, x, 1));
  ASK(cublasSetVector(2, 0, host, 1, x, 1));
  ASK(cublasSetVector(2, 4, host, 1, nullptr, 1));
  ASK(cublasSetMatrix(2, 2, 4, host, 1, x, 2));
  ASK(cublasGetMatrix(-1, 2, 4, x, 2, host, 2));
}

void products() {
  start();
  ASK(cublasSgemm(nullptr, N, N, 4, 4, 4, &one, x, 4, y, 4, &zero, z, 4));
  ASK(cublasSgemm(h, cublasOperation_t(3), N, 4, 4, 4, &one, x, 4, y, 4, &zero, z, 4));
  ASK(cublasSgemm(h, N, N, -1, 4, 4, &one, x, 4, y, 4, &zero, z, 4));
  ASK(cublasSgemm(h, N, N, 4, 4, 4, &one, x, 3, y, 4, &zero, z, 4));
  ASK(cublasSgemm(h, N, T, 4, 8, 4, &one, x, 4, y, 4, &zero, z, 4));
  ASK(cublasSgemm(h, N, N, 4, 1, 4, &one, x, 4, y, 4, &zero, z, 3));
  ASK(cublasSgemm(h, N, N, 0, 4, 4, &one, x, 0, y, 4, &zero, z, 0));
  ASK(cublasSgemm(h, N, N, 0, 4, 4, &one, x, 1, y, 3, &zero, z, 1));
  ASK(cublasSgemm(h, N, N, 4, 4, 0, &one, x, 4, y, 0, &zero, z, 4));
  ASK(cublasSgemm(h, N, N, 0, 4, 4, nullptr, nullptr, 1, nullptr, 4, nullptr, nullptr, 1));
  ASK(cublasSgemm(h, N, N, 4, 4, 4, nullptr, x, 4, y, 4, &zero, z, 4));
  ASK(cublasSgemmStridedBatched(h, N, N, 4, 4, 4, &one, x, 4, 0, y, 4, 0, &zero, z, 4, 16, -1));
  ASK(cublasSgemmStridedBatched(h, N, N, 4, 4, 4, &one, x, 4, 0, y, 4, 0, &zero, z, 4, 16, 0));
  ASK(cublasSgemmStridedBatched(h, N, N, 4, 4, 4, &one, x + 16, 4, -16, y, 4, 0, &zero, z, 4, 16, 2));
  const auto ex = [](cudaDataType a, cudaDataType b, int compute, int algorithm) {
    return cublasGemmEx(h, N, N, 4, 4, 4, &one, x, a, 4, y, b, 4, &zero, z, F32, 4, cublasComputeType_t(compute),
                        cublasGemmAlgo_t(algorithm));
  };
  ASK(ex(F32, F32, CUBLAS_COMPUTE_32F, 5));
  ASK(ex(F32, F32, CUBLAS_COMPUTE_32F, 50));
  ASK(ex(F32, F16, CUBLAS_COMPUTE_32F, -1));
  ASK(ex(F32, F32, 1000, -1));
  ASK(ex(F32, F32, CUDA_R_32F, -1));
  const int whole[] = {1, 0};
  const auto bytes = [&](cublasOperation_t op_a, cublasOperation_t op_b, int size, int leading) {
    return cublasGemmEx(h, op_a, op_b, size, size, size, whole, x, I8, leading, y, I8, leading, whole + 1, z, CUDA_R_32I,
                        leading, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
  };
  ASK(bytes(T, N, 5, 5));
  ASK(bytes(T, N, 5, 8));
  ASK(bytes(N, N, 8, 8));
  ASK(bytes(N, T, 8, 8));
  ASK(cublasSgemv(h, N, 4, 4, &one, x, 4, y, 0, &zero, z, 1));
  ASK(cublasSgemv(h, T, 4, 2, &one, x, 3, y, 1, &zero, z, 1));
  ASK(cublasSgemv(h, N, 0, 4, &one, x, 0, y, 1, &zero, z, 1));
  ASK(cublasSgeam(h, T, N, 4, 4, &one, z, 4, &one, y, 4, z, 4));
  Array untouched({7}, F32);
  ASK(cublasSgemv(h, N, 1, 0, &one, x, 1, y, 1, &zero, untouched, 1));
  ASK(untouched.download()[0].real());
}

void level_1() {
  start();
  float result = 7;
  int place = 7;
  ASK(cublasSdot(h, -1, x, 1, y, 1, &result));
  ASK(result);
  ASK((cublasSdot(h, 4, x, 0, y, -1, &result), result));
  ASK((cublasSnrm2(h, 4, x, -1, &result), result));
  ASK((cublasSnrm2(h, 4, x, 0, &result), result));
  ASK((cublasSasum(h, 4, x, -1, &result), result));
  ASK((cublasIsamax(h, 4, x, -1, &place), place));
  Array odd({1, NAN, 5, INFINITY}, F32), first_is_nan({NAN, 1, 5}, F32), plain({7}, F32);
  ASK((cublasIsamax(h, 3, odd, 1, &place), place));
  ASK((cublasIsamax(h, 3, first_is_nan, 1, &place), place));
  ASK((cublasSaxpy(h, 1, &zero, first_is_nan, 1, plain, 1), plain.download()[0] == 7.0));
  ASK((cublasSscal(h, 4, &zero, odd, -1), odd.download()[0].real()));
  ASK((cublasSscal(h, 4, &zero, odd, 1), std::isnan(odd.download()[1].real())));
  ASK(cublasDotEx(h, 4, x, F16, 1, y, F16, 1, &result, F32, F32));
  ASK(cublasDotEx(h, 4, x, F16, 1, y, F16, 1, &result, F16, F16));
  ASK(cublasDotEx(h, 4, x, F16, 1, y, F32, 1, &result, F32, F32));
  ASK(cublasNrm2Ex(h, 4, x, BF16, 1, &result, BF16, F32));
  ASK(cublasNrm2Ex(h, 4, x, F16, 1, &result, F32, F32));
  ASK(cublasAsumEx(h, 4, x, F16, 1, &result, F16, F32));
  ASK(cublasAsumEx(h, 4, x, F16, 1, &result, F32, F32));
  ASK(cublasIamaxEx(h, 4, x, F16, 1, &place));
  ASK(cublasScalEx(h, 4, &one, F16, z, F16, 1, F32));
  ASK(cublasAxpyEx(h, 4, &one, F16, x, F16, 1, z, F16, 1, F32));
  ASK(cublasAxpyEx(h, 4, &one, F32, x, F16, 1, z, F32, 1, F32));
  ASK(cublasCopyEx(h, 4, x, F16, 1, z, F32, 1));
  ASK(cublasCopyEx(h, 4, x, I8, 1, z, I8, 1));
  ASK(cublasRotEx(h, 4, y, F16, 1, z, F16, 1, &one, &one, F32, F32));

  cudaStream_t stream;
  cudaGraph_t graph;
  DO(cudaStreamCreate(&stream) || cublasSetStream(h, stream));
  DO(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ASK(cublasSdot(h, 4, x, 1, y, 1, &result));
  ASK(cudaStreamEndCapture(stream, &graph));
}

// Each line has the input and output types that go with a compute type.
void types() {
  start();
  const cudaDataType all[] = {F16, BF16, F32, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, I8, CUDA_C_8I, CUDA_R_32I, E4M3};
  const double factors[2] = {};
  for (const int compute : {64, 65, 68, 69, 70, 72, 74, 75, 77}) {
    std::printf("GemmEx %d:", compute);
    for (const cudaDataType in : all) {
      for (const cudaDataType out : all) {
        const cublasStatus_t status = cublasGemmEx(h, T, N, 16, 16, 16, factors, x, in, 16, y, in, 16, factors, z, out, 16,
                                                   cublasComputeType_t(compute), CUBLAS_GEMM_DEFAULT);
        if (status == CUBLAS_STATUS_SUCCESS) std::printf(" %d>%d", in, out);
      }
    }
    std::printf("\n");
  }

  Matmul p{{F32}};
  const auto is_found = [&](std::initializer_list<cudaDataType> of_each) {
    for (int i = 0; i < 4; ++i) set(p.layouts[i], CUBLASLT_MATRIX_LAYOUT_TYPE, of_each.begin()[i]);
    cublasLtMatmulHeuristicResult_t result;
    return p.find_algorithm(result) == CUBLAS_STATUS_SUCCESS;
  };
  for (const int compute : {64, 68, 70, 72}) {
    p.set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute);
    std::printf("Lt %d:", compute);
    for (const cudaDataType scale : all) {
      p.set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, scale);
      for (const cudaDataType in : all) {
        for (const cudaDataType out : all) {
          if (is_found({in, in, out, out})) std::printf(" %d*%d>%d", scale, in, out);
        }
      }
    }
    std::printf("\n");
  }
  p.set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLAS_COMPUTE_32F);
  p.set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, F32);
  for (const auto& [a, b] : {std::pair{E4M3, E4M3}, {E4M3, CUDA_R_8F_E5M2}, {CUDA_R_8F_E5M2, CUDA_R_8F_E5M2}, {BF16, BF16}}) {
    std::printf("Lt's C and D for %d by %d:", a, b);
    for (const cudaDataType c : {F16, BF16, F32, E4M3}) {
      for (const cudaDataType d : {F16, BF16, F32, E4M3, CUDA_R_8F_E5M2}) {
        if (is_found({a, b, c, d})) std::printf(" %d>%d", c, d);
      }
    }
    std::printf("\n");
  }
}

// A's elements are 1 + steps / 2^12, and B picks one of them. TF32 keeps multiples of four steps, and bf16 of 32.
void rounding() {
  start();
  const auto show = [](const char* what, int n, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    constexpr int kSide = 256;
    Numbers values(kSide * kSide), picks(kSide * kSide);
    for (int i = 0; i < kSide; ++i) values[i * kSide] = picks[i * kSide] = 1;
    for (int i = 0; i < 8; ++i) values[i * kSide] += i / 4096.0;
    Array a(values, F32), b(picks, F32), c(F32, kSide * kSide);
    DO(cublasGemmEx(h, T, N, kSide, n, kSide, &one, a, F32, kSide, b, F32, kSide, &zero, c, F32, kSide, compute, algorithm));
    std::printf("%s:", what);
    values = c.download();
    for (int i = 0; i < 8; ++i) std::printf(" %g", (values[i].real() - 1) * 4096);
    std::printf("\n");
  };
  show("32F", 256, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  show("32F, an algorithm for the tensor cores", 256, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT_TENSOR_OP);
  show("FAST_TF32", 256, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT);
  show("FAST_TF32, one column", 1, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT);
  show("FAST_TF32, two columns", 2, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT);
  show("FAST_TF32, 17 columns", 17, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT);
  show("FAST_16F", 256, CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_GEMM_DEFAULT);
  show("FAST_16BF", 256, CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_GEMM_DEFAULT);
  DO(cublasSetMathMode(h, CUBLAS_TF32_TENSOR_OP_MATH));
  show("32F in TF32's mode", 256, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  show("32F_PEDANTIC in TF32's mode", 256, CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_GEMM_DEFAULT);
  DO(cublasSetMathMode(h, CUBLAS_TENSOR_OP_MATH));
  show("32F in the old tensor mode", 256, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  DO(cublasSetMathMode(h, CUBLAS_PEDANTIC_MATH));
  show("FAST_TF32 in the pedantic mode", 256, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT);
}

void descriptors() {
  start();
  Matmul p{{F32}};
  int number = 99;
  int64_t wide = 0;
  size_t written = 0;
  ASK(cublasLtMatmulDescSetAttribute(p.descriptor, CUBLASLT_MATMUL_DESC_TRANSA, &wide, sizeof wide));
  ASK(cublasLtMatmulDescSetAttribute(p.descriptor, CUBLASLT_MATMUL_DESC_TRANSA, nullptr, sizeof number));
  ASK(cublasLtMatmulDescSetAttribute(p.descriptor, cublasLtMatmulDescAttributes_t(999), &number, sizeof number));
  ASK(cublasLtMatmulDescSetAttribute(p.descriptor, CUBLASLT_MATMUL_DESC_TRANSA, &number, sizeof number));
  ASK(cublasLtMatmulDescGetAttribute(p.descriptor, CUBLASLT_MATMUL_DESC_TRANSA, &wide, sizeof wide, &written));
  ASK((cublasLtMatmulDescGetAttribute(p.descriptor, CUBLASLT_MATMUL_DESC_FAST_ACCUM, nullptr, 0, &written), written));
  ASK((cublasLtMatmulDescGetAttribute(p.descriptor, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, &number, 4, nullptr), number));
  ASK(cublasLtMatrixLayoutSetAttribute(p.layouts[0], CUBLASLT_MATRIX_LAYOUT_LD, &number, sizeof number));
  ASK(cublasLtMatrixLayoutSetAttribute(p.layouts[0], CUBLASLT_MATRIX_LAYOUT_ROWS, &number, sizeof number));
  ASK(cublasLtMatrixLayoutDestroy(nullptr));
}

void matmuls() {
  start();
  // The status of the search for an algorithm, and that of a call without one.
#define TRY(types, ...)                                                                                              \
  do {                                                                                                               \
    Matmul p{types};                                                                                                 \
    __VA_ARGS__;                                                                                                     \
    cublasLtMatmulHeuristicResult_t result;                                                                          \
    const int search = p.find_algorithm(result);                                                                     \
    std::printf("%s: %s -> %d %d\n", #types, #__VA_ARGS__, search,                                                   \
                cublasLtMatmul(lt_handle(), p.descriptor, &one, p.a, p.layouts[0], p.b, p.layouts[1], &zero, p.c,    \
                               p.layouts[2], p.d, p.layouts[3], nullptr, nullptr, 0, nullptr));                      \
  } while (0)
  const MatmulTypes floats{F32}, halves{BF16}, bytes{E4M3, BF16};
  TRY(floats, );
  TRY(floats, set(p.layouts[0], CUBLASLT_MATRIX_LAYOUT_LD, int64_t{8}));
  TRY(floats, set(p.layouts[1], CUBLASLT_MATRIX_LAYOUT_ROWS, int64_t{8}));
  TRY(floats, set(p.layouts[2], CUBLASLT_MATRIX_LAYOUT_COLS, int64_t{8}));
  TRY(floats, set(p.layouts[0], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2));
  TRY(floats, for (int i : {1, 2, 3}) set(p.layouts[i], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2));
  TRY(floats, p.set(CUBLASLT_MATMUL_DESC_TRANSC, T));
  TRY(floats, p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, 3));
  TRY(halves, p.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, x));
  TRY(halves, p.set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, z));
  TRY(floats, for (int i : {2, 3}) set(p.layouts[i], CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW), set(p.layouts[i], CUBLASLT_MATRIX_LAYOUT_LD, int64_t{32}); p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU));
  TRY(bytes, );
  TRY(bytes, p.set(CUBLASLT_MATMUL_DESC_TRANSB, T));
  TRY(bytes, for (int i : {1, 2, 3}) set(p.layouts[i], CUBLASLT_MATRIX_LAYOUT_COLS, int64_t{3}));
  TRY(bytes, for (int i : {0, 1}) set(p.layouts[i], CUBLASLT_MATRIX_LAYOUT_ROWS, int64_t{24}));
  TRY(bytes, p.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, x), p.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, y), p.set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, 3));

  // What scales do where C and D are wider than 8 bits.
  for (const auto attribute : {CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER}) {
    Matmul p{bytes};
    p.c.host[0] = 1;
    p.c.upload();
    p.set(attribute, Array({4}, F32).data);
    const int status = p.run(0, 1);
    std::printf("scale %d -> %d %g\n", attribute, status, status == 0 ? p.d.download()[0].real() : 0);
  }

  // ReLU's bits, of -1, 0 and 1 in turn.
  Matmul p{halves};
  for (size_t i = 0; i < p.c.host.size(); ++i) p.c.host[i] = int(i % 3) - 1;
  p.c.upload();
  Array bits(CUDA_R_32I, 4 * p.n);
  p.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU_AUX);
  p.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, bits.data);
  p.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{64});
  ASK(p.run(0, 1));
  p.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t{128});
  ASK(p.run(0, 1));
  std::printf("bits: %x\n", int(bits.download()[0].real()));
}

int main(int, char** argv) {
  return ask_all(argv, {{"settings", settings},
                        {"products", products},
                        {"level_1", level_1},
                        {"types", types},
                        {"rounding", rounding},
                        {"descriptors", descriptors},
                        {"matmuls", matmuls}});
}
