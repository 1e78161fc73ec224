// The passes that rewrites are made of. Each changes one function, and may leave dead code behind.
#pragma once

#include "frontend/optimize/function_edit.h"

namespace warpsim {

// These change results.

// libdevice's f64 exp, exp2, exp10, log, log2, log10, pow, sin and cos go to the f32 special-function unit. A power
// with a small whole exponent becomes products. With setting 1, so do expf, logf, powf, sinf and cosf.
void use_float_functions(FunctionEdit& code);
// Computes in f32 each web of f64 arithmetic that starts from f32 values, integers and literals, and ends in f32 values
// and comparisons. A web that touches memory, a call or a value's bits stays as it is.
void demote_doubles(FunctionEdit& code);
// The same for any web that saves more than the conversions at its edges cost.
void narrow_doubles(FunctionEdit& code);
// With setting 1, shared arrays of f64 hold an f32 in each element.
void narrow_shared_arrays(FunctionEdit& code);
// Like chains of f32 arithmetic run two at a time: in f16, in f16 for every other pair, or in bf16, by setting.
void pair_halves(FunctionEdit& code);
// A float divisor that is constant, or that serves many divisions, is inverted once.
void multiply_by_reciprocals(FunctionEdit& code);
// Makes f32 division, reciprocals and square roots approximate.
void approximate_division(FunctionEdit& code);

// These do not.

// 32-bit division by a constant, or by a parameter that has had only one value, becomes a product. With setting 1,
// any other divisor is tested for being a power of two.
void simplify_integer_division(FunctionEdit& code);
// Compares f64 values by their bits.
void compare_as_integers(FunctionEdit& code);
// Loads from what the kernel never writes become ld.global.nc, which may pass stores.
void mark_read_only_loads(FunctionEdit& code);
// Addresses in a block that lie a constant apart share a register.
void share_addresses(FunctionEdit& code);
// Neighbouring global loads, or stores, become one.
void vectorise_accesses(FunctionEdit& code);
// Hot loops with no inner branches, but perhaps several exits, run many trips at a time with their loads first.
void unroll_loops(FunctionEdit& code);
// Setting N gives an SM N + 1 more steps of blocks.
void cap_registers(FunctionEdit& code);
// For a kernel that cannot tell how its threads are grouped.
void resize_blocks(FunctionEdit& code);

// Drops what cannot run, what nothing reads, and branches that choose nothing.
void remove_dead_statements(FunctionEdit& code);

}  // namespace warpsim
