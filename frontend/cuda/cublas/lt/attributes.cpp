// Making descriptors, and setting and getting their attributes.
#include "frontend/cuda/cublas/lt/descriptors.h"

using namespace warpsim;
using namespace warpsim::cublas;

namespace {

// With one algorithm, which needs no workspace, there is nothing to prefer.
struct Preference {
  u32 search_mode = CUBLASLT_SEARCH_BEST_FIT;
  u32 reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
  u64 workspace_bytes = 0;
  std::array<u32, 4> alignments{256, 256, 256, 256};
  float waves = 0;
  u64 numerical_flags = ~u64{0};
};

// Emulation is a way to be faster and no less exact, so it changes no value that matters.
struct Emulation {
  std::array<s32, 5> settings{0, 0xffff};
  u64 mantissa_bits = 0;
};

// Attributes that the headers of CUDA 12.8 lack.
constexpr int kBatchMode = 8;
constexpr int kEmulationDescriptor = 38;

Field find_field(Layout& layout, int attribute) {
  switch (attribute) {
    case CUBLASLT_MATRIX_LAYOUT_TYPE: return field_of(layout.type);
    case CUBLASLT_MATRIX_LAYOUT_ORDER: return field_of(layout.order);
    case CUBLASLT_MATRIX_LAYOUT_ROWS: return field_of(layout.rows);
    case CUBLASLT_MATRIX_LAYOUT_COLS: return field_of(layout.columns);
    case CUBLASLT_MATRIX_LAYOUT_LD: return field_of(layout.leading);
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return field_of(layout.batch);
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return field_of(layout.batch_stride);
    case CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET: return field_of(layout.plane_offset);
    case kBatchMode: return field_of(layout.is_pointer_array);
    default: return {};
  }
}

Field find_field(MatmulDescriptor& matmul, int attribute) {
  switch (attribute) {
    case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE: return field_of(matmul.compute);
    case CUBLASLT_MATMUL_DESC_SCALE_TYPE: return field_of(matmul.scale_type);
    case CUBLASLT_MATMUL_DESC_POINTER_MODE: return field_of(matmul.pointer_mode);
    case CUBLASLT_MATMUL_DESC_TRANSA: return field_of(matmul.op_a);
    case CUBLASLT_MATMUL_DESC_TRANSB: return field_of(matmul.op_b);
    case CUBLASLT_MATMUL_DESC_TRANSC: return field_of(matmul.op_c);
    case CUBLASLT_MATMUL_DESC_FILL_MODE: return field_of(matmul.fill_mode);
    case CUBLASLT_MATMUL_DESC_EPILOGUE: return field_of(matmul.epilogue);
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return field_of(matmul.bias);
    case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE: return field_of(matmul.bias_stride);
    case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: return field_of(matmul.bias_type);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER: return field_of(matmul.auxiliary);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD: return field_of(matmul.auxiliary_leading);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE: return field_of(matmul.auxiliary_stride);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE: return field_of(matmul.auxiliary_type);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER: return field_of(matmul.auxiliary_amax);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER: return field_of(matmul.auxiliary_scale.address);
    case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE: return field_of(matmul.auxiliary_scale.mode);
    case CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE: return field_of(matmul.alpha_stride);
    case CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET: return field_of(matmul.sm_count_target);
    case CUBLASLT_MATMUL_DESC_A_SCALE_POINTER: return field_of(matmul.a_scale.address);
    case CUBLASLT_MATMUL_DESC_A_SCALE_MODE: return field_of(matmul.a_scale.mode);
    case CUBLASLT_MATMUL_DESC_B_SCALE_POINTER: return field_of(matmul.b_scale.address);
    case CUBLASLT_MATMUL_DESC_B_SCALE_MODE: return field_of(matmul.b_scale.mode);
    case CUBLASLT_MATMUL_DESC_C_SCALE_POINTER: return field_of(matmul.c_scale.address);
    case CUBLASLT_MATMUL_DESC_C_SCALE_MODE: return field_of(matmul.c_scale.mode);
    case CUBLASLT_MATMUL_DESC_D_SCALE_POINTER: return field_of(matmul.d_scale.address);
    case CUBLASLT_MATMUL_DESC_D_SCALE_MODE: return field_of(matmul.d_scale.mode);
    case CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER: return field_of(matmul.d_out_scale.address);
    case CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE: return field_of(matmul.d_out_scale.mode);
    case CUBLASLT_MATMUL_DESC_AMAX_D_POINTER: return field_of(matmul.d_amax);
    case CUBLASLT_MATMUL_DESC_FAST_ACCUM: return field_of(matmul.fast_accumulation);
    case kEmulationDescriptor: return field_of(matmul.emulation);
    default: return {};
  }
}

Field find_field(TransformDescriptor& transform, int attribute) {
  switch (attribute) {
    case CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE: return field_of(transform.scale_type);
    case CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE: return field_of(transform.pointer_mode);
    case CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA: return field_of(transform.op_a);
    case CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB: return field_of(transform.op_b);
    default: return {};
  }
}

Field find_field(Preference& preference, int attribute) {
  switch (attribute) {
    case CUBLASLT_MATMUL_PREF_SEARCH_MODE: return field_of(preference.search_mode);
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return field_of(preference.workspace_bytes);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return field_of(preference.reductions);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: return field_of(preference.alignments[0]);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES: return field_of(preference.alignments[1]);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: return field_of(preference.alignments[2]);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: return field_of(preference.alignments[3]);
    case CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT: return field_of(preference.waves);
    case CUBLASLT_MATMUL_PREF_IMPL_MASK: return field_of(preference.numerical_flags);
    default: return {};
  }
}

[[maybe_unused]] Field find_field(Emulation& emulation, u32 attribute) {
  if (attribute < emulation.settings.size()) return field_of(emulation.settings[attribute]);
  return attribute == emulation.settings.size() ? field_of(emulation.mantissa_bits) : Field();
}

template <class Opaque, class Descriptor>
cublasStatus_t initialise(Opaque* opaque, size_t bytes, const Descriptor& descriptor) {
  return without_device([&] {
    cuda::require(bytes >= sizeof descriptor, cudaErrorMemoryAllocation);
    inside<Descriptor>(opaque) = descriptor;
  });
}

template <class Opaque, class Descriptor>
cublasStatus_t create(Opaque** handle, const Descriptor& descriptor) {
  if (handle == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  *handle = new Opaque{};
  return initialise(*handle, sizeof(Opaque), descriptor);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIM_DESCRIPTOR(Name, Descriptor, Attribute)                                                               \
  cublasStatus_t Name##Destroy(Name##_t opaque) {                                                                     \
    delete opaque;                                                                                                    \
    return CUBLAS_STATUS_SUCCESS;                                                                                     \
  }                                                                                                                   \
  cublasStatus_t Name##SetAttribute(Name##_t opaque, Attribute attribute, const void* from, size_t bytes) {           \
    return without_device([&] { set_field(find_field(inside<Descriptor>(opaque), attribute), from, bytes); });        \
  }                                                                                                                   \
  cublasStatus_t Name##GetAttribute(Name##_t opaque, Attribute attribute, void* to, size_t bytes, size_t* written) {  \
    return without_device([&] { get_field(find_field(inside<Descriptor>(opaque), attribute), to, bytes, written); }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

WARPSIM_DESCRIPTOR(cublasLtMatrixLayout, Layout, cublasLtMatrixLayoutAttribute_t)
cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leading) {
  return create(layout, Layout{.type = type, .rows = rows, .columns = columns, .leading = leading});
}
cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, size_t bytes, cudaDataType type,
                                                 uint64_t rows, uint64_t columns, int64_t leading) {
  return initialise(layout, bytes, Layout{.type = type, .rows = rows, .columns = columns, .leading = leading});
}

WARPSIM_DESCRIPTOR(cublasLtMatmulDesc, MatmulDescriptor, cublasLtMatmulDescAttributes_t)
cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* matmul, cublasComputeType_t compute, cudaDataType scale) {
  return create(matmul, MatmulDescriptor{compute, scale});
}
cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t matmul, size_t bytes, cublasComputeType_t compute,
                                               cudaDataType scale) {
  return initialise(matmul, bytes, MatmulDescriptor{compute, scale});
}

WARPSIM_DESCRIPTOR(cublasLtMatrixTransformDesc, TransformDescriptor, cublasLtMatrixTransformDescAttributes_t)
cublasStatus_t cublasLtMatrixTransformDescCreate(cublasLtMatrixTransformDesc_t* transform, cudaDataType scale) {
  return create(transform, TransformDescriptor{scale});
}
cublasStatus_t cublasLtMatrixTransformDescInit_internal(cublasLtMatrixTransformDesc_t transform, size_t bytes,
                                                        cudaDataType scale) {
  return initialise(transform, bytes, TransformDescriptor{scale});
}

WARPSIM_DESCRIPTOR(cublasLtMatmulPreference, Preference, cublasLtMatmulPreferenceAttributes_t)
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return create(preference, Preference{});
}
cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t preference, size_t bytes) {
  return initialise(preference, bytes, Preference{});
}

#if CUBLAS_VERSION >= 130100
WARPSIM_DESCRIPTOR(cublasLtEmulationDesc, Emulation, cublasLtEmulationDescAttributes_t)
cublasStatus_t cublasLtEmulationDescCreate(cublasLtEmulationDesc_t* emulation) {
  return create(emulation, Emulation{});
}
cublasStatus_t cublasLtEmulationDescInit_internal(cublasLtEmulationDesc_t emulation, size_t bytes) {
  return initialise(emulation, bytes, Emulation{});
}
#endif
}
