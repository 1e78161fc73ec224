// Questions about algorithms. There is one, which does every matmul that cuBLASLt can, with no workspace.
#include "frontend/cuda/cublas/lt/matmul.h"

using namespace warpsim;
using namespace warpsim::cublas;

namespace {

Algorithm algorithm_for(ElementType input, cublasComputeType_t compute) {
  u64 flags = CUBLASLT_NUMERICAL_IMPL_FLAGS_HMMA | CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_32F;
  switch (input.format) {
    case Format::f16: flags |= CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_16F; break;
    case Format::bf16: flags |= CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_16BF; break;
    case Format::e4m3: flags |= CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_8F_E4M3; break;
    case Format::e5m2: flags |= CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_8F_E5M2; break;
    case Format::f64:
      flags = CUBLASLT_NUMERICAL_IMPL_FLAGS_DMMA | CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_64F |
              CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_64F;
      break;
    case Format::s8:
      flags = CUBLASLT_NUMERICAL_IMPL_FLAGS_IMMA | CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_32I |
              CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_8I;
      break;
    default:
      flags = is_fast(compute) ? flags | CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_TF32
                               : CUBLASLT_NUMERICAL_IMPL_FLAGS_FMA | CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_32F |
                                     CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_32F;
  }
  return {.numerical_flags = flags};
}

cublasLtMatmulHeuristicResult_t result_for(const Call& call, cublasLtMatmulDesc_t descriptor, LaidOut a, LaidOut b,
                                           LaidOut c, LaidOut d) {
  const MatmulDescriptor& matmul = inside<MatmulDescriptor>(descriptor);
  const Multiplication product = describe_matmul(call, matmul, a, b, c, d);
  cublasLtMatmulHeuristicResult_t result{.state = CUBLAS_STATUS_SUCCESS};
  inside<Algorithm>(&result.algo) = algorithm_for(product.a.type, static_cast<cublasComputeType_t>(matmul.compute));
  if (const std::vector<KernelPlan> plans = call.plan(product); !plans.empty()) {
    result.wavesCount =
        static_cast<float>(plans[0].grid.volume()) / static_cast<float>(call.context.config().layout.sm_count());
  }
  return result;
}

bool are_supported(const Call& call, cublasComputeType_t compute, std::array<cudaDataType, 5> types) {
  if (!std::ranges::all_of(types, [](cudaDataType type) { return find_type(type).has_value(); })) return false;
  return MatmulTypes{compute,           type_of(types[0]), type_of(types[1]),
                     type_of(types[2]), type_of(types[3]), type_of(types[4])}
      .are_supported(call.context.config());
}

Field find_setting(Algorithm& algorithm, cublasLtMatmulAlgoConfigAttributes_t attribute) {
  switch (attribute) {
    case CUBLASLT_ALGO_CONFIG_ID: return field_of(algorithm.id);
    case CUBLASLT_ALGO_CONFIG_TILE_ID: return field_of(algorithm.tile);
    case CUBLASLT_ALGO_CONFIG_SPLITK_NUM: return field_of(algorithm.splits);
    case CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME: return field_of(algorithm.reduction);
    case CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING: return field_of(algorithm.swizzle);
    case CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION: return field_of(algorithm.option);
    case CUBLASLT_ALGO_CONFIG_STAGES_ID: return field_of(algorithm.stages);
    case CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID: return field_of(algorithm.inner_shape);
    case CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID: return field_of(algorithm.cluster_shape);
    default: return {};
  }
}

// Those that are one 32-bit number.
u32 capability(int attribute) {
  constexpr int kPointerArrays = 21, kEmulation = 22;  // not in the headers of CUDA 12.8
  switch (attribute) {
    case CUBLASLT_ALGO_CAP_SPLITK_SUPPORT:
    case CUBLASLT_ALGO_CAP_REDUCTION_SCHEME_MASK:
    case CUBLASLT_ALGO_CAP_CTA_SWIZZLING_SUPPORT:
    case CUBLASLT_ALGO_CAP_UPLO_SUPPORT:
    case CUBLASLT_ALGO_CAP_CUSTOM_OPTION_MAX:
    case CUBLASLT_ALGO_CAP_CUSTOM_MEMORY_ORDER:
    case CUBLASLT_ALGO_CAP_LD_NEGATIVE:
    case kEmulation: return 0;
    case CUBLASLT_ALGO_CAP_STRIDED_BATCH_SUPPORT:
    case CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_C_BYTES:
    case CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES:
    case kPointerArrays: return 1;
    case CUBLASLT_ALGO_CAP_POINTER_MODE_MASK: return 2 * CUBLASLT_POINTER_MODE_MASK_ALPHA_DEVICE_VECTOR_BETA_HOST - 1;
    case CUBLASLT_ALGO_CAP_EPILOGUE_MASK: return 2 * CUBLASLT_EPILOGUE_BGRADB - 1;
    default: throw cuda::Failure{cudaErrorInvalidValue};
  }
}

}  // namespace

extern "C" {

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t* results, int* found) {
  return with_lt_handle(__func__, handle, [&](const Call& call) {
    cuda::require(preference != nullptr && results != nullptr && wanted > 0);
    at(found) = 0;
    results[0] = result_for(call, matmul, {a}, {b}, {c}, {d});
    for (int i = 1; i < wanted; ++i) results[i].state = CUBLAS_STATUS_NOT_INITIALIZED;
    *found = 1;
  });
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul, cublasLtMatrixLayout_t a,
                                       cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                       const cublasLtMatmulAlgo_t* algorithm, cublasLtMatmulHeuristicResult_t* result) {
  return with_lt_handle(__func__, handle, [&](const Call& call) {
    cuda::require(algorithm != nullptr);
    cublasLtMatmulHeuristicResult_t checked = result_for(call, matmul, {a}, {b}, {c}, {d});
    checked.algo = at(result).algo;
    *result = checked;
  });
}

cublasStatus_t cublasLtMatmulAlgoGetIds(cublasLtHandle_t handle, cublasComputeType_t compute, cudaDataType scale,
                                        cudaDataType a, cudaDataType b, cudaDataType c, cudaDataType d, int wanted,
                                        int* ids, int* found) {
  return with_lt_handle(__func__, handle, [&](const Call& call) {
    cuda::require(wanted > 0);
    at(ids) = Algorithm().id;
    at(found) = are_supported(call, compute, {scale, a, b, c, d}) ? 1 : 0;
  });
}

// Programs keep the numbers of the card's algorithms, so any number is taken.
cublasStatus_t cublasLtMatmulAlgoInit(cublasLtHandle_t handle, cublasComputeType_t compute, cudaDataType scale,
                                      cudaDataType a, cudaDataType b, cudaDataType c, cudaDataType d, int id,
                                      cublasLtMatmulAlgo_t* algorithm) {
  return with_lt_handle(__func__, handle, [&](const Call& call) {
    cuda::require(id >= 0);
    Algorithm& made = inside<Algorithm>(algorithm);
    Call::needs(are_supported(call, compute, {scale, a, b, c, d}));
    made = algorithm_for(type_of(a), compute);
    made.id = id;
  });
}

cublasStatus_t cublasLtMatmulAlgoConfigSetAttribute(cublasLtMatmulAlgo_t* algorithm,
                                                    cublasLtMatmulAlgoConfigAttributes_t attribute, const void* from,
                                                    size_t bytes) {
  return without_device([&] {
    cuda::require(attribute != CUBLASLT_ALGO_CONFIG_ID);
    set_field(find_setting(inside<Algorithm>(algorithm), attribute), from, bytes);
  });
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algorithm,
                                                    cublasLtMatmulAlgoConfigAttributes_t attribute, void* to,
                                                    size_t bytes, size_t* written) {
  return without_device([&] {
    Algorithm copy = inside<Algorithm>(algorithm);
    get_field(find_setting(copy, attribute), to, bytes, written);
  });
}

cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t* algorithm,
                                                 cublasLtMatmulAlgoCapAttributes_t attribute, void* to, size_t bytes,
                                                 size_t* written) {
  return without_device([&] {
    u64 flags = inside<Algorithm>(algorithm).numerical_flags;
    if (attribute == CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS) return get_field(field_of(flags), to, bytes, written);
    // The lists of tiles and of stages to choose among are empty.
    if (attribute == CUBLASLT_ALGO_CAP_TILE_IDS || attribute == CUBLASLT_ALGO_CAP_STAGES_IDS)
      return cuda::offer(written, 0);
    u32 value = capability(attribute);
    get_field(field_of(value), to, bytes, written);
  });
}
}
