// Constant expressions, which have C's operators and 64-bit values.
#pragma once

#include "isa/syntax/lexer.h"
#include "isa/syntax/module.h"

namespace warpsim::ptx {

// An integer, f32 or f64 operand.
Operand parse_constant(Lexer& lexer);
// `what` completes "... must be an integer".
s64 parse_integer(Lexer& lexer, std::string_view what);
// The "+4" or "-4" after a name, or 0 if there is none.
s64 parse_offset(Lexer& lexer);

// The bits of a literal as a value of `type`. An integer is taken as raw bits by every type but f32 and f64.
u64 literal_bits(const Operand& literal, Type type);

}  // namespace warpsim::ptx
