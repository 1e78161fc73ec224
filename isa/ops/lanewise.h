// Makes a warp's handler out of a function that gives one thread's result.
#pragma once

#include <type_traits>
#include <utility>

#include "isa/ops/form.h"

namespace warpsim {
namespace lanes {

// A bool is a predicate, a number is one or two planes, and a struct is the operation's flags.
template <class T>
constexpr size_t kSlots = std::is_class_v<T> ? 0 : (sizeof(T) + 3) / 4;

template <class T>
using Raw = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
T read(const Op& op, const Frame& frame, size_t first, u32 lane) {
  if constexpr (std::is_class_v<T>) {
    return std::bit_cast<T>(op.flags);
  } else if constexpr (std::is_same_v<T, bool>) {
    return (frame.test(op.input(first)) >> lane & 1U) != 0;
  } else if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(frame.in(op.input(first))[lane] | u64{frame.in(op.input(first + 1))[lane]} << 32U);
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(frame.in(op.input(first))[lane]);
  } else {
    return static_cast<T>(frame.in(op.input(first))[lane]);
  }
}

template <class T>
void write(const Op& op, const Frame& frame, size_t first, u32 lane, T value) {
  if constexpr (std::is_class_v<T>) {
    write(op, frame, first, lane, value.first);
    write(op, frame, first + kSlots<typename T::first_type>, lane, value.second);
  } else if constexpr (std::is_same_v<T, bool>) {
    frame.set(op.result(first), value ? kAllLanes : 0, 1U << lane);
  } else if constexpr (sizeof(T) < 4) {
    frame.out(op.result(first))[lane] = static_cast<u32>(value);
  } else {
    const u64 bits = std::bit_cast<Raw<T>>(value);
    frame.out(op.result(first))[lane] = static_cast<u32>(bits);
    if constexpr (sizeof(T) == 8) frame.out(op.result(first + 1))[lane] = static_cast<u32>(bits >> 32U);
  }
}

template <class T>
constexpr ptx::Type type_of() {
  if (std::is_same_v<T, bool>) return ptx::Type::pred;
  if (std::is_floating_point_v<T>) return sizeof(T) == 8 ? ptx::Type::f64 : ptx::Type::f32;
  return sizeof(T) == 8 ? ptx::Type::b64 : sizeof(T) == 4 ? ptx::Type::b32 : ptx::Type::b16;
}

template <auto kFunction>
struct Signature;

template <class Result, class... Inputs, Result (*kFunction)(Inputs...)>
struct Signature<kFunction> {
  static constexpr size_t first_slot(size_t input) {
    size_t place = 0, slots = 0;
    ((slots += place++ < input ? kSlots<Inputs> : 0), ...);
    return slots;
  }

  static void run(const Op& op, Frame& frame, LaneMask active) {
    [&]<size_t... kInput>(std::index_sequence<kInput...>) {
      for (const u32 lane : Bits{active}) {
        write(op, frame, 0, lane, kFunction(read<Inputs>(op, frame, first_slot(kInput), lane)...));
      }
    }(std::index_sequence_for<Inputs...>{});
  }

  static constexpr ptx::Type kTypes[] = {type_of<Result>(), type_of<Inputs>()...};
  static constexpr size_t kOperands = (1 + ... + (std::is_class_v<Inputs> ? 0 : 1));
};

}  // namespace lanes

// `kFunction` returns a value or a std::pair of them. Flags, if it has any, are its last parameter.
template <auto kFunction>
constexpr Handler lanewise = lanes::Signature<kFunction>::run;

// Unlike Form's own, these refuse a register that is wider than the type.
void exact_result(Form& form, const ptx::Operand& operand, ptx::Type type);
void exact_input(Form& form, const ptx::Operand& operand, ptx::Type type);

// Reads all the operands of "d, a, b...", which have these types.
void read_operands(Form& form, std::span<const ptx::Type> types);
inline void read_operands(Form& form, std::initializer_list<ptx::Type> types) { read_operands(form, std::span(types)); }
void read_operands(Form& form, ptx::Type type, size_t count);

// Reads the results "d" or "d|p". The second is a sink if it is not written.
void read_result_pair(Form& form, ptx::Type first);

template <class Flags = u32>
void set_handler(Form& form, Handler handler, OpClass op_class, Flags flags = {}) {
  form.decoded.op.run = handler;
  form.decoded.op.flags = std::bit_cast<u32>(flags);
  form.decoded.op_class = op_class;
}

// A whole form, whose operands are those of the function.
template <auto kFunction, class Flags = u32>
void define(Form& form, OpClass op_class, Flags flags = {}) {
  using Signature = lanes::Signature<kFunction>;
  read_operands(form, std::span(Signature::kTypes, Signature::kOperands));
  set_handler(form, lanewise<kFunction>, op_class, flags);
}

// Calls `visit` with a zero of the C++ type for an integer or bit type of 16, 32 or 64 bits.
template <class Visit>
void with_integer(ptx::Type type, Visit visit) {
  const bool is_signed = ptx::is_signed(type);
  switch (bits_of(type)) {
    case 16: return is_signed ? visit(s16{}) : visit(u16{});
    case 32: return is_signed ? visit(s32{}) : visit(u32{});
    default: return is_signed ? visit(s64{}) : visit(u64{});
  }
}

// Likewise where the sign makes no difference.
template <class Visit>
void with_bits(ptx::Type type, Visit visit) {
  const u32 bits = bits_of(type);
  return bits == 16 ? visit(u16{}) : bits == 32 ? visit(u32{}) : visit(u64{});
}

template <class T>
constexpr u32 kWidth = sizeof(T) * 8;

using s128 = __int128;
using u128 = unsigned __int128;

// The low `bits` of a value, extended. `bits` is from 1 to 64.
constexpr s64 extend(u64 value, u32 bits, bool is_signed) {
  const u64 top = value << (64 - bits);
  return is_signed ? static_cast<s64>(top) >> (64 - bits) : static_cast<s64>(top >> (64 - bits));
}

// The nearest value that an integer of that width holds.
constexpr s128 saturate(s128 value, u32 bits, bool is_signed) {
  const s128 most = (s128{1} << (bits - (is_signed ? 1 : 0))) - 1;
  const s128 least = is_signed ? -most - 1 : 0;
  return value < least ? least : value > most ? most : value;
}

// The half of the whole product that mul.hi gives.
template <class T>
constexpr T multiply_high(T a, T b) {
  return static_cast<T>(static_cast<u128>(s128{a}) * static_cast<u128>(s128{b}) >> kWidth<T>);
}

}  // namespace warpsim
