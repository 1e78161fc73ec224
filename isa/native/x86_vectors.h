// Arithmetic on Vectors. Each function writes the instructions that will compute its result, and folds known words.
#pragma once

#include "isa/native/x86_assembler.h"

namespace warpsim::native {

// The two planes of a 64-bit value.
struct Wide {
  Vector low, high;
};

// Immediates of vshufps: the even words of two vectors, and the odd ones.
constexpr u8 kEvenWords = 0x88, kOddWords = 0xdd;

Vector operator+(Vector a, Vector b);
Vector operator-(Vector a, Vector b);
Vector operator*(Vector a, Vector b);
Vector operator&(Vector a, Vector b);
Vector operator|(Vector a, Vector b);
Vector operator^(Vector a, Vector b);
Vector operator&(Vector a, u32 b);
Vector operator^(Vector a, u32 b);
// An amount past the width shifts every bit out.
Vector operator<<(Vector a, Vector amount);
Vector operator>>(Vector a, Vector amount);
Vector shift_signed(Vector a, Vector amount);
Vector operator<<(Vector a, u32 amount);
Vector operator>>(Vector a, u32 amount);
Vector shift_signed(Vector a, u32 amount);

Wide multiply_wide(Vector a, Vector b, bool is_signed);
Vector absolute(Vector a);
Vector extreme(Vector a, Vector b, bool is_signed, bool greatest);
// Bit 4a + 2b + c of the table, for each bit of the three.
Vector look_up(Vector a, Vector b, Vector c, u8 table);
// Each byte of the selector names a byte of the lane, or with its top bit asks for zero.
Vector pick_bytes(Vector a, u32 selector);

// The word at each of the places, of which only the low bits count.
Vector pick_from_vector(Vector places, Vector words);
// The same in `low`, or with AVX-512 in `low` and then `high`.
Vector pick_words(Vector places, Vector low, Vector high);

// `relations` is a set of Relation.
Mask compare_integers(Vector a, Vector b, u32 relations, bool is_signed);
Mask compare_floats(Vector a, Vector b, u32 relations);
Mask operator&(Mask a, Mask b);
Mask operator|(Mask a, Mask b);
Mask operator~(Mask mask);  // only with AVX-512
Vector select(Mask mask, Vector if_true, Vector if_false);
Vector ones_where(Mask mask);
// Of a LaneMask in memory.
Mask part_of_mask(Assembler& code, const Xbyak::RegExp& word, u32 part, bool negated = false);
// Sets the zero flag if every bit is 0.
void test_for_zero(Vector a);
// Leaves the LaneMask of all the parts in eax, and overwrites ecx.
void gather_bits(std::span<Mask> parts);

// A NaN result may be any NaN.
Vector add_floats(Vector a, Vector b);
Vector subtract_floats(Vector a, Vector b);
Vector multiply_floats(Vector a, Vector b);
Vector divide_floats(Vector a, Vector b);
Vector multiply_add_floats(Vector a, Vector b, Vector c);
Vector square_root(Vector a);
Vector extreme_floats(Vector a, Vector b, bool greatest);  // b, if either is a NaN or they are equal
Vector float_of_integer(Vector a);
Vector float_of_half(Vector a);
Vector half_of_float(Vector a);
// With each subnormal made a zero of its sign.
Vector flushed(Vector a);
// With each NaN made the card's.
Vector canonical(Vector a);

}  // namespace warpsim::native
