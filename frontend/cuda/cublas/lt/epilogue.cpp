#include "frontend/cuda/cublas/lt/epilogue.h"

namespace warpsim::cublas {
namespace {

struct EpilogueForm {
  cublasLtEpilogue_t name;
  Activation activation = Activation::none;
  bool has_bias = false;
  bool has_auxiliary = false;
  GradientOf gradient = GradientOf::nothing;
};

constexpr EpilogueForm kEpilogueForms[] = {
    {CUBLASLT_EPILOGUE_DEFAULT},
    {CUBLASLT_EPILOGUE_BIAS, Activation::none, true},
    {CUBLASLT_EPILOGUE_RELU, Activation::relu},
    {CUBLASLT_EPILOGUE_RELU_BIAS, Activation::relu, true},
    {CUBLASLT_EPILOGUE_RELU_AUX, Activation::relu, false, true},
    {CUBLASLT_EPILOGUE_RELU_AUX_BIAS, Activation::relu, true, true},
    {CUBLASLT_EPILOGUE_GELU, Activation::gelu},
    {CUBLASLT_EPILOGUE_GELU_BIAS, Activation::gelu, true},
    {CUBLASLT_EPILOGUE_GELU_AUX, Activation::gelu, false, true},
    {CUBLASLT_EPILOGUE_GELU_AUX_BIAS, Activation::gelu, true, true},
    {CUBLASLT_EPILOGUE_DRELU, Activation::relu_gradient, false, true},
    {CUBLASLT_EPILOGUE_DRELU_BGRAD, Activation::relu_gradient, true, true, GradientOf::d},
    {CUBLASLT_EPILOGUE_DGELU, Activation::gelu_gradient, false, true},
    {CUBLASLT_EPILOGUE_DGELU_BGRAD, Activation::gelu_gradient, true, true, GradientOf::d},
    {CUBLASLT_EPILOGUE_BGRADA, Activation::none, true, false, GradientOf::a},
    {CUBLASLT_EPILOGUE_BGRADB, Activation::none, true, false, GradientOf::b},
};

ElementType type_or(s32 given, ElementType otherwise) {
  const ElementType type = given == -1 ? otherwise : type_of(static_cast<cudaDataType>(given));
  Call::needs(!type.is_complex);
  return type;
}

ElementType usual_bias_type(const Multiplication& product) {
  const ElementType output = product.d.type;
  if (output.format == Format::s8) return {Format::f32};
  if (!product.a.type.is_fp8()) return output;
  return {product.c.type.format == Format::f16 ? Format::f16 : Format::bf16};
}

Matrix auxiliary_of(const Call& call, const MatmulDescriptor& matmul, const Matrix& d, Activation activation) {
  const bool has_bits = activation == Activation::relu || activation == Activation::relu_gradient;
  const s64 unit = has_bits ? 128 : 8, packing = has_bits ? 8 : 1;
  call.expect_at_least(matmul.auxiliary_leading, static_cast<s64>(d.rows), "the auxiliary leading dimension");
  call.expect(matmul.auxiliary_leading % unit == 0 && matmul.auxiliary_stride % unit == 0,
              "the auxiliary leading dimension and stride must be multiples of 128 for ReLU, and of 8 for GELU");
  return {"the auxiliary matrix",
          matmul.auxiliary,
          has_bits ? ElementType{Format::s8} : type_or(matmul.auxiliary_type, d.type),
          ceil_div(d.rows, packing),
          d.columns,
          matmul.auxiliary_leading / packing,
          matmul.auxiliary_stride / packing};
}

}  // namespace

Epilogue describe_epilogue(const Call& call, const MatmulDescriptor& matmul, const Multiplication& product) {
  // The default's own bit may go with any other.
  const auto* form = std::ranges::find_if(kEpilogueForms, [&](const EpilogueForm& row) {
    return cuda::has_only(row.name ^ matmul.epilogue, CUBLASLT_EPILOGUE_DEFAULT);
  });
  call.expect(form != std::end(kEpilogueForms), "there is no such epilogue");
  Epilogue epilogue{.activation = form->activation, .gradient = form->gradient};
  if (form->has_bias) {
    const u64 length = form->gradient == GradientOf::b ? product.d.columns : product.d.rows;
    epilogue.bias =
        Matrix::vector("the bias", matmul.bias, type_or(matmul.bias_type, usual_bias_type(product)), length);
    epilogue.bias->batch_stride = matmul.bias_stride;
  }
  if (form->has_auxiliary) epilogue.auxiliary = auxiliary_of(call, matmul, product.d, form->activation);
  return epilogue;
}

}  // namespace warpsim::cublas
