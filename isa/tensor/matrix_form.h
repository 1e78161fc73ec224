// What the forms of mma, wmma and wgmma have in common.
#pragma once

#include "isa/ops/form.h"
#include "isa/tensor/matrix_product.h"

namespace warpsim {

using ptx::MatrixShape;

void take_sync_aligned(Form& form);
// .row or .col
bool take_is_row_major(Form& form);
ptx::Type take_multiplicand_type(Form& form);

// Checks that the four types go together and that the GPU has them, and takes .satfinite, .popc and roundings.
MatrixFlags take_product(Form& form, ptx::Type d, ptx::Type a, ptx::Type b, ptx::Type c);
// The selector of a sparse form, whose depth is already in `flags`.
void take_sparsity(Form& form, const ptx::Operand& selector, MatrixFlags& flags);
[[noreturn]] void refuse_shape(const Form& form, MatrixShape shape, ptx::Type type);

// Append a vector of `count` registers that hold elements of that type. Only the first `used` become inputs.
void fragment_result(Form& form, const ptx::Operand& operand, u32 count, ptx::Type type);
void fragment_input(Form& form, const ptx::Operand& operand, u32 count, ptx::Type type, u32 used = ~0U);
// The registers that each of 32 lanes needs for its share of the elements.
u32 fragment_registers(u32 elements, ptx::Type type);

// The lower half of A or C, where a form has only 8 rows.
void append_zeros(Form& form, u32 count);

// An mma with a .kind, of 4-, 6- and 8-bit floats. False if it has none.
bool decode_narrow_mma(Form& form);
// How many scales each row of A has in one instruction, from .scale_vec or .block, or what the kind implies.
u32 take_scale_count(Form& form, Modifier kind);

// Those of f64 are left as they are.
MultiplyAdds as_f16_multiply_adds(u32 multiply_adds, ptx::Type type);

}  // namespace warpsim
