// cuBLASLt's descriptors. Each lies in the opaque structure that the headers give it, which a program may own and copy.
// Their fields are plain integers, since a program can set any bits.
#pragma once

#include "frontend/cuda/cublas/types.h"

namespace warpsim::cublas {

struct Layout {
  s32 type = 0;
  s32 order = CUBLASLT_ORDER_COL;
  u64 rows = 0;
  u64 columns = 0;
  s64 leading = 0;
  s32 batch = 1;
  u32 is_pointer_array = 0;
  s64 batch_stride = 0;
  s64 plane_offset = 0;
};

struct ScaleAttributes {
  u64 address = 0;
  s32 mode = 0;
};

struct MatmulDescriptor {
  s32 compute = 0;
  s32 scale_type = 0;
  s32 pointer_mode = CUBLASLT_POINTER_MODE_HOST;
  s32 op_a = CUBLAS_OP_N;
  s32 op_b = CUBLAS_OP_N;
  s32 op_c = CUBLAS_OP_N;
  s32 fill_mode = CUBLAS_FILL_MODE_FULL;
  u32 epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  u64 bias = 0;
  s64 bias_stride = 0;
  u64 auxiliary = 0;
  s64 auxiliary_leading = 0;
  s64 auxiliary_stride = 0;
  s64 alpha_stride = 0;
  ScaleAttributes a_scale, b_scale, c_scale, d_scale, auxiliary_scale, d_out_scale;
  u64 d_amax = 0;
  u64 auxiliary_amax = 0;
  u64 emulation = 0;
  s32 bias_type = -1;
  s32 auxiliary_type = -1;
  s32 sm_count_target = 0;
  s8 fast_accumulation = 0;
};

struct TransformDescriptor {
  s32 scale_type = 0;
  s32 pointer_mode = CUBLASLT_POINTER_MODE_HOST;
  s32 op_a = CUBLAS_OP_N;
  s32 op_b = CUBLAS_OP_N;
};

// There is one algorithm, which chooses its kernel by the shape. A program's settings for it are only kept.
struct Algorithm {
  s32 id = 0;
  u32 tile = 0;
  s32 splits = 1;
  u32 reduction = 0;
  u32 swizzle = 0;
  u32 option = 0;
  u32 stages = 0;
  u16 inner_shape = 0;
  u16 cluster_shape = 0;
  u64 numerical_flags = 0;
};

template <class Descriptor, class Opaque>
auto& inside(Opaque* opaque) {
  static_assert(sizeof(Descriptor) <= sizeof(Opaque));
  return at(reinterpret_cast<std::conditional_t<std::is_const_v<Opaque>, const Descriptor, Descriptor>*>(opaque));
}

// The ends of every SetAttribute and GetAttribute. An empty field is an attribute that does not exist.
using Field = std::span<std::byte>;
template <class T>
Field field_of(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}
void set_field(Field field, const void* from, size_t bytes);
void get_field(Field field, void* to, size_t bytes, size_t* written);

// op(X), for the matrix at `pointer`. Checks the layout.
Matrix matrix_of(const Call& call, const char* name, const void* pointer, const Layout& layout, s32 operation);

// Any of cuBLAS's handles serves too, and none holds anything that these calls need.
cublasStatus_t with_lt_handle(const char* name, cublasLtHandle_t handle, const Body& body);

}  // namespace warpsim::cublas
