#include "frontend/cuda/cublas/lt/matmul.h"

#include "frontend/cuda/cublas/lt/epilogue.h"

namespace warpsim::cublas {
namespace {

// The modes of cublasLtMatmulMatrixScale_t, not all of which are in the headers of CUDA 12.8.
enum ScaleMode : u8 { kWhole, kBlocksOf16, kBlocksOf32, kEachRow, kBlocksOf128, kSquaresOf128 };

// `input` is A, or B's transpose.
InputScales scales_of(const Call& call, const ScaleAttributes& given, const Matrix& input, const char* name) {
  constexpr u64 kBlock = 128;
  call.expect(is_within(given.mode, kSquaresOf128), "there is no such scale mode");
  if (given.mode == kWhole) return {.whole = {.address = given.address}};
  const bool is_hopper = call.context.config().compute_capability == 90;
  if (given.mode == kBlocksOf16 || given.mode == kBlocksOf32) {
    Call::needs(call.context.config().compute_capability >= 100);
    throw cuda::Unsupported{"cublasLtMatmul with a scale for each 16 or 32 elements"};
  }
  Call::needs(is_hopper);
  if (given.mode == kEachRow) {
    return {.blocks = Matrix::vector(name, given.address, {}, input.rows),
            .block_depth = std::max<u64>(input.columns, 1)};
  }
  const u64 depth = ceil_div(input.columns, kBlock);
  Matrix blocks{name, given.address, {}, input.rows, depth, static_cast<s64>(input.rows)};
  if (given.mode == kBlocksOf128) return {.blocks = blocks, .block_depth = kBlock};
  blocks.rows = ceil_div(input.rows, kBlock);
  blocks.leading = static_cast<s64>(round_up(depth, 4));
  blocks.is_transposed = true;
  return {.blocks = blocks, .block_rows = kBlock, .block_depth = kBlock};
}

void add_scales(const Call& call, const MatmulDescriptor& matmul, Multiplication& product) {
  if (!product.a.type.is_fp8()) {
    const u64 pointers = matmul.a_scale.address | matmul.b_scale.address | matmul.c_scale.address |
                         matmul.d_scale.address | matmul.d_amax;
    return call.expect(pointers == 0, "only a matmul of 8-bit floats has scales or an amax");
  }
  product.a_scales = scales_of(call, matmul.a_scale, product.a, "A's scales");
  product.b_scales = scales_of(call, matmul.b_scale, product.b.transposed(), "B's scales");
  call.expect(product.a_scales.blocks.has_value() == product.b_scales.blocks.has_value(),
              "the scale modes of A and B must go together");
  call.expect(matmul.d_scale.address == 0 || product.d.type.is_fp8(), "only a D of 8-bit floats has a scale");
  Call::needs(matmul.c_scale.mode == kWhole && matmul.d_scale.mode == kWhole && matmul.d_out_scale.address == 0);
  Epilogue& epilogue = product.epilogue;
  epilogue.c_scale.address = matmul.c_scale.address;
  epilogue.d_scale.address = matmul.d_scale.address;
  epilogue.d_amax = matmul.d_amax;
  epilogue.auxiliary_scale.address = matmul.auxiliary_scale.address;
  epilogue.auxiliary_amax = matmul.auxiliary_amax;
}

// The tensor cores take 8-bit inputs only with their depth contiguous.
void check_arrangement(const Call& call, const Multiplication& product) {
  const bool is_depth_first = product.a.is_transposed && !product.b.is_transposed;
  const bool has_tiles = std::ranges::any_of(std::array{product.a.tiling, product.b.tiling, product.d.tiling},
                                             [](Tiling tiling) { return tiling != Tiling::none; });
  Call::needs(!has_tiles || product.a.type == ElementType{Format::s8});
  if (product.a.type.is_fp8()) {
    Call::needs(is_depth_first || call.context.config().compute_capability / 10 == 10);
    for (const Matrix* matrix : {&product.a, &product.b, &product.d}) Call::needs(is_aligned(*matrix, 16));
    Call::needs(product.a.stored_rows() % 16 == 0 && product.b.stored_rows() % 16 == 0);
  } else if (product.a.type == ElementType{Format::s8} && product.d.type.format != Format::f32) {
    Call::needs(is_aligned(product.a, 4) && is_aligned(product.b, 4));
  }
}

void add_factors(const Call& call, const MatmulDescriptor& matmul, const void* alpha, const void* beta,
                 Multiplication& product) {
  const ElementType type = type_of(static_cast<cudaDataType>(matmul.scale_type));
  const auto for_each_row = [&](const char* name, const void* pointer, s64 batch_stride) {
    call.expect(pointer != nullptr, "a vector of factors must not be null");
    return vector_of(name, {{pointer, static_cast<cudaDataType>(matmul.scale_type)}, 1, batch_stride},
                     static_cast<s64>(product.d.rows));
  };
  if (matmul.pointer_mode <= CUBLASLT_POINTER_MODE_DEVICE) {
    call.settings.pointer_mode = static_cast<cublasPointerMode_t>(matmul.pointer_mode);
    product.alpha = call.scalar(alpha, type, "alpha");
    product.beta = call.scalar(beta, type, "beta");
    return;
  }
  product.epilogue.alphas = for_each_row("alpha", alpha, matmul.alpha_stride);
  if (matmul.pointer_mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR) {
    product.epilogue.betas = for_each_row("beta", beta, 0);
  } else if (matmul.pointer_mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST) {
    product.beta = call.host_scalar(beta, type, "beta");
  } else {
    product.beta = {0};
  }
}

}  // namespace

bool MatmulTypes::are_supported(const Config& config) const {
  constexpr ElementType kFloat;
  const std::optional<Format> sums = sum_format(compute);
  if (a.is_fp8() && b.is_fp8()) {
    const bool c_is_half = c == ElementType{Format::f16} || c == ElementType{Format::bf16};
    const bool has_e5m2 = a.format == Format::e5m2 || b.format == Format::e5m2;
    const bool narrows = c_is_half && (d.format == Format::e4m3 || (d.format == Format::e5m2 && has_e5m2));
    return config.compute_capability >= 89 && sums == Format::f32 && scale == kFloat &&
           (a.format == Format::e4m3 || b.format == Format::e4m3) &&
           (narrows || (c == d && (c_is_half || c == kFloat)));
  }
  if (!sums || a != b || c != d) return false;
  if (sums == Format::s32 && scale == kFloat) return a == ElementType{Format::s8} && d == a;
  // Complex halves, which lie in planes, go with what real ones do.
  if (a.is_complex && a.part_bytes() == 2 && sums == Format::f32) {
    return d.is_complex && scale == ElementType{Format::f32, true} && can_multiply(compute, {a.format}, {d.format});
  }
  return scale == ElementType{*sums, d.is_complex} && can_multiply(compute, a, d);
}

Multiplication describe_matmul(const Call& call, const MatmulDescriptor& matmul, LaidOut a, LaidOut b, LaidOut c,
                               LaidOut d) {
  const auto matrix = [&](const char* name, LaidOut given, s32 operation) {
    return matrix_of(call, name, given.pointer, inside<Layout>(given.layout), operation);
  };
  Multiplication product{.batch = static_cast<u64>(inside<Layout>(d.layout).batch),
                         .a = matrix("A", a, matmul.op_a),
                         .b = matrix("B", b, matmul.op_b),
                         .c = matrix("C", c, CUBLAS_OP_N),
                         .d = matrix("D", d, CUBLAS_OP_N)};
  const u64 m = product.d.rows, n = product.d.columns;
  call.expect(product.a.rows == m && product.b.columns == n && product.a.columns == product.b.rows &&
                  product.c.rows == m && product.c.columns == n,
              "the matrices' sizes must agree");
  for (const LaidOut& other : {a, b, c}) {
    call.expect(static_cast<u64>(inside<Layout>(other.layout).batch) == product.batch, "the batch counts must agree");
  }
  call.expect(is_within(matmul.pointer_mode, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST),
              "there is no such pointer mode");

  const auto compute = static_cast<cublasComputeType_t>(matmul.compute);
  const MatmulTypes types{compute,        type_of(static_cast<cudaDataType>(matmul.scale_type)),
                          product.a.type, product.b.type,
                          product.c.type, product.d.type};
  Call::needs(types.are_supported(call.context.config()) && matmul.op_c == CUBLAS_OP_N);
  Call::needs(!types.d.is_complex ||
              (matmul.epilogue == CUBLASLT_EPILOGUE_DEFAULT && matmul.pointer_mode <= CUBLASLT_POINTER_MODE_DEVICE));
  if (matmul.fill_mode != CUBLAS_FILL_MODE_FULL) throw cuda::Unsupported{"cublasLtMatmul with a fill mode"};
  check_arrangement(call, product);
  product.math = math_of(call, compute, product);
  product.epilogue = describe_epilogue(call, matmul, product);
  add_scales(call, matmul, product);
  return product;
}

extern "C" cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor, const void* alpha,
                                         const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                                         cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                                         cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                                         const cublasLtMatmulAlgo_t* /*algorithm*/, void* /*workspace*/,
                                         size_t /*workspace_bytes*/, cudaStream_t stream) {
  return with_lt_handle(__func__, handle, [&](const Call& call) {
    const MatmulDescriptor& matmul = inside<MatmulDescriptor>(descriptor);
    Multiplication product = describe_matmul(call, matmul, {a_layout, a}, {b_layout, b}, {c_layout, c}, {d_layout, d});
    for (const auto* used : {&product.epilogue.bias, &product.epilogue.auxiliary}) {
      call.expect(!*used || (*used)->address != 0, "the epilogue's pointers must be set");
    }
    add_factors(call, matmul, alpha, beta, product);
    call.settings.stream = stream;
    call.launch(product);
  });
}

extern "C" cublasStatus_t cublasLtMatrixTransform(cublasLtHandle_t handle, cublasLtMatrixTransformDesc_t descriptor,
                                                  const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                                                  const void* beta, const void* b, cublasLtMatrixLayout_t b_layout,
                                                  void* c, cublasLtMatrixLayout_t c_layout, cudaStream_t stream) {
  return with_lt_handle(__func__, handle, [&](const Call& call) {
    const TransformDescriptor& transform = inside<TransformDescriptor>(descriptor);
    Call::needs(is_within(transform.pointer_mode, CUBLASLT_POINTER_MODE_DEVICE));
    call.settings = {stream, static_cast<cublasPointerMode_t>(transform.pointer_mode)};
    const Layout& layout = inside<Layout>(c_layout);
    Combination sum{.batch = static_cast<u64>(layout.batch), .c = matrix_of(call, "C", c, layout, CUBLAS_OP_N)};
    // Either term may be left out.
    const auto term = [&](const char* name, const void* factor, LaidOut given, s32 operation) {
      if (given.pointer == nullptr) return std::pair(Scalar{0}, Matrix());
      const Matrix matrix = matrix_of(call, name, given.pointer, inside<Layout>(given.layout), operation);
      call.expect(matrix.rows == sum.c.rows && matrix.columns == sum.c.columns, "the matrices' sizes must agree");
      return std::pair(call.scalar(factor, type_of(static_cast<cudaDataType>(transform.scale_type)), "a factor"),
                       matrix);
    };
    std::tie(sum.alpha, sum.a) = term("A", alpha, {a_layout, a}, transform.op_a);
    std::tie(sum.beta, sum.b) = term("B", beta, {b_layout, b}, transform.op_b);
    // As the headers say, this call counts the stride of a batch in planes in whole complex numbers.
    for (Matrix* matrix : {&sum.a, &sum.b, &sum.c}) matrix->batch_stride *= matrix->plane_offset != 0 ? 2 : 1;
    call.launch(sum);
  });
}

}  // namespace warpsim::cublas
