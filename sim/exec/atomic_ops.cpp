#include "sim/exec/atomic_ops.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "isa/ops/float_formats.h"

namespace warpsim {
namespace {

using ptx::Type;

template <class Value>
Value read(const u8* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class Value>
void write(u8* bytes, Value value) {
  std::memcpy(bytes, &value, sizeof value);
}

template <class Integer>
void update_integer(AtomicOp operation, u8* target, const u8* operand) {
  using Unsigned = std::make_unsigned_t<Integer>;
  const auto old = read<Integer>(target), value = read<Integer>(operand);
  switch (operation) {
    case AtomicOp::add: return write<Unsigned>(target, static_cast<Unsigned>(old) + static_cast<Unsigned>(value));
    case AtomicOp::min: return write(target, std::min(old, value));
    case AtomicOp::max: return write(target, std::max(old, value));
    case AtomicOp::inc: return write<Unsigned>(target, old >= value ? 0 : static_cast<Unsigned>(old) + 1);
    case AtomicOp::dec:
      return write<Unsigned>(target, old == 0 || old > value ? value : static_cast<Unsigned>(old) - 1);
    case AtomicOp::bit_and: return write<Integer>(target, old & value);
    case AtomicOp::bit_or: return write<Integer>(target, old | value);
    default: return write<Integer>(target, old ^ value);
  }
}

float flush(float value) { return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value; }

void add_f32(bool in_shared, u8* target, const u8* operand) {
  const auto old = read<float>(target), value = read<float>(operand);
  const float sum = in_shared ? old + value : flush(flush(old) + flush(value));
  write(target, std::isnan(sum) ? kF32.nan() : std::bit_cast<u32>(sum));
}

void add_f64(bool in_shared, u8* target, const u8* operand) {
  constexpr u64 kQuiet = u64{1} << 51U, kInvalid = 0xfff8'0000'0000'0000;
  const auto old = read<double>(target), value = read<double>(operand);
  const double sum = old + value;
  if (!std::isnan(sum)) return write(target, sum);
  if (!std::isnan(old) && !std::isnan(value)) return write(target, kInvalid);
  write(target, std::bit_cast<u64>(std::isnan(value) ? value : old) | (in_shared ? kQuiet : 0));
}

void update_half(AtomicOp operation, FloatFormat format, u8* target, const u8* operand) {
  const float old = widen_float(format, read<u16>(target)), value = widen_float(format, read<u16>(operand));
  const bool old_is_less = old < value || (old == value && std::signbit(old));
  const bool keeps_old = std::isnan(value) || (!std::isnan(old) && old_is_less == (operation == AtomicOp::min));
  const double result = operation == AtomicOp::add ? double{old + value} : keeps_old ? old : value;
  write(target, static_cast<u16>(narrow_float(format, result)));
}

template <class Word>
void update_indivisibly(AtomicOp operation, Type type, u8* target, const u8* operand, const u8* compared, u8* old) {
  const std::atomic_ref<Word> word(*reinterpret_cast<Word*>(target));
  Word before = word.load(), after = 0;
  do {
    after = before;
    apply_atomic(operation, type, false, reinterpret_cast<u8*>(&after), operand, compared);
  } while (after != before && !word.compare_exchange_weak(before, after));
  write(old, before);
}

}  // namespace

void apply_atomic(AtomicOp operation, Type type, bool in_shared, u8* target, const u8* operand, const u8* compared) {
  if (operation == AtomicOp::exchange || operation == AtomicOp::compare_and_swap) {
    const u32 bytes = ptx::bytes_of(type);
    if (operation == AtomicOp::exchange || std::memcmp(target, compared, bytes) == 0)
      std::memcpy(target, operand, bytes);
    return;
  }
  switch (type) {
    case Type::s32: return update_integer<s32>(operation, target, operand);
    case Type::s64: return update_integer<s64>(operation, target, operand);
    case Type::b64:
    case Type::u64: return update_integer<u64>(operation, target, operand);
    case Type::f32: return add_f32(in_shared, target, operand);
    case Type::f64: return add_f64(in_shared, target, operand);
    case Type::f16x2: update_half(operation, kF16, target + 2, operand + 2); [[fallthrough]];
    case Type::f16: return update_half(operation, kF16, target, operand);
    case Type::bf16x2: update_half(operation, kBf16, target + 2, operand + 2); [[fallthrough]];
    case Type::bf16: return update_half(operation, kBf16, target, operand);
    default: return update_integer<u32>(operation, target, operand);
  }
}

void apply_atomic_beside_host(AtomicOp operation, Type type, u8* target, const u8* operand, const u8* compared,
                              u8* old) {
  switch (const u32 bytes = ptx::bytes_of(type); bytes) {
    case 2: return update_indivisibly<u16>(operation, type, target, operand, compared, old);
    case 4: return update_indivisibly<u32>(operation, type, target, operand, compared, old);
    case 8: return update_indivisibly<u64>(operation, type, target, operand, compared, old);
    default: std::memcpy(old, target, bytes); apply_atomic(operation, type, false, target, operand, compared);
  }
}

}  // namespace warpsim
